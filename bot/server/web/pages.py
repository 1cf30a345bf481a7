"""Read-only pages, rendered from what jobs have stored. A view never calls GitHub."""

import hmac
import re
from dataclasses import replace
from urllib.parse import quote, urlencode

from flask import Blueprint, Response, abort, redirect, render_template, request
from markupsafe import Markup
from werkzeug.wrappers import Response as Redirect

from bot.base.names import LARGEST_NUMBER
from bot.base.privacy import without_paths
from bot.messages.as_written import as_written
from bot.messages.differences import LEGEND
from bot.messages.highlight import highlighted
from bot.messages.rebase import LEFT_BEHIND_TITLES, LOST_TITLE, NAMED_TITLES, NEW_TITLE
from bot.messages.text import pull_url
from bot.messages.theme import theme
from bot.messages.written_order import code_markup, in_written_order
from bot.project.config.policy import Policy
from bot.server.features.feature import Read
from bot.server.features.job import Page
from bot.server.features.registry import COMMANDS, PAGES, commands_of, jobs_of, reads_of
from bot.server.jobs.job import Job
from bot.server.jobs.pushes import unchecked_pushes
from bot.server.jobs.service import Service
from bot.server.jobs.store import UNAUTHENTICATED, Failure, Remembered
from bot.server.jobs.sweep import listed_pulls
from bot.server.jobs.visibility import is_public
from bot.server.jobs.waits import postponed_jobs, waits
from bot.server.web.rows import FILTERS, Delays, matching, moment, row_of, rows_of, wait_in_words

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_PRIVATE_PAGE = re.compile(rf"pulls/[\w-]+/[\w.-]+/\d+|(?:{'|'.join(PAGES)})/[\w-]+/[\w.-]+", re.ASCII)


def _isolated(text: object) -> Markup:
    """Wrap the text so that its direction does not reorder what stands beside it."""
    return Markup("<bdi>{}</bdi>").format(as_written(text))


def _root() -> str:
    """Links are relative, so that the pages work below any path of a proxy."""
    return "../" * (request.path.count("/") - 1) or "./"


def pages(service: Service) -> Blueprint:
    routes = Blueprint("pages", __name__, template_folder="templates")
    settings = service.runtime.github.settings
    password = settings.backport_bot_pages_password
    store = service.store

    def policy_of(repository: str) -> Policy:
        return service.config.current.repositories[repository]

    def signed_in() -> bool:
        given = (request.authorization.password if request.authorization else None) or ""
        return bool(password and hmac.compare_digest(given.encode(), password.get_secret_value().encode()))

    def ask_for_password() -> Response:
        return Response("A password is needed.\n", 401, {"WWW-Authenticate": 'Basic realm="backport-bot"'})

    def may_see(repository: str, threads: dict[int, Remembered]) -> bool:
        return signed_in() or is_public(store, repository, threads.values())

    def visible() -> dict[str, dict[int, Remembered]]:
        known = {name: store.threads(name) for name in service.config.current.repositories}
        return {name: threads for name, threads in known.items() if may_see(name, threads)}

    def failures_now() -> list[Failure]:
        return [replace(failure, error=without_paths(failure.error)) for failure in service.failures()]

    def delays_of(repository: str, failures: list[Failure]) -> Delays:
        jobs = ((Job.of_key(failure.key), failure) for failure in failures if failure.repository == repository)
        return Delays(
            repository,
            unchecked_pushes(store, repository),
            {job.number: failure for job, failure in jobs if job and job.number},
            waits(store).get(service.runtime.github.credential_name(repository)),
            postponed_jobs(store, repository),
        )

    def pages_of(repository: str) -> list[Page]:
        declared = (job.page for job in jobs_of(policy_of(repository)) if job.page)
        return [each for each in declared if password or not each.is_secret]

    def page(template: str, **values: object) -> str:
        can_sign_in = bool(password) and not signed_in()
        return render_template(
            f"{template}.html", root=_root(), github=settings.server_url, can_sign_in=can_sign_in, **values
        )

    def unless_visible(repository: str) -> Redirect | None:
        if repository in service.config.current.repositories and may_see(repository, store.threads(repository)):
            return None
        return to_sign_in()

    def to_sign_in() -> Redirect:
        if not password or signed_in():
            abort(404)
        # A browser sends a password unasked only below the folder that asked for it, so the root must ask.
        return redirect(f"{_root()}sign-in?{urlencode({'then': request.path[1:].lower()})}")

    @routes.app_errorhandler(404)
    def not_found(_error: Exception) -> Response:
        return lock_down(Response(page("not_found"), 404))

    @routes.get("/")
    def overview() -> str:
        policies = service.config.current.repositories
        show = request.args.get("show", "")
        failures = failures_now()
        credentials = set(map(service.runtime.github.credential_name, policies))
        if show not in FILTERS:
            abort(404)
        rows = {}
        unlisted = []
        for name, threads in visible().items():
            delays = delays_of(name, failures)
            listed = listed_pulls(store, name)
            rows[name] = rows_of(threads, listed or [], delays)
            unlisted += [name] if listed is None else []
        shown = [failure for failure in failures if failure.repository in rows]
        return page(
            "overview",
            repositories={name: matching(found, show) for name, found in rows.items()},
            filters=FILTERS,
            counts={name: sum(len(matching(found, name)) for found in rows.values()) for name in FILTERS},
            show=show,
            without_checks=[name for name in rows if Read.CHECKS not in reads_of(policy_of(name))],
            links={name: pages_of(name) for name in rows},
            unlisted=unlisted,
            wait=max(waits(store).values(), key=lambda wait: (not wait.is_for_reserve, wait.until), default=None),
            refused_at=max(
                (at for name, at in store.moments(UNAUTHENTICATED).items() if name in credentials), default=None
            ),
            failures=shown,
            hidden_failures=len(failures) - len(shown),
        )

    @routes.get(f"/pulls/<owner>/<name>/<int(max={LARGEST_NUMBER}):number>")
    def pull(owner: str, name: str, number: int) -> str | Redirect:
        repository = f"{owner}/{name}".lower()
        if refusal := unless_visible(repository):
            return refusal
        stored = store.page(repository, number)
        if stored and stored["private"] and not signed_in():  # written for the readers of a private repository
            stored = None
        if not stored:  # closed, or not read yet: comments still link here
            return redirect(f"{settings.server_url}/{repository}/pull/{number}")
        return page(
            "pull",
            repository=repository,
            number=number,
            pull=stored,
            row=row_of(number, stored, delays_of(repository, failures_now())),
            pull_url=pull_url,
            legend=LEGEND,
            titles={"lost": LOST_TITLE, "new": NEW_TITLE, "left_behind": LEFT_BEHIND_TITLES, **NAMED_TITLES},
        )

    @routes.get(f"/<any({', '.join(PAGES)}):path>/<owner>/<name>")
    def page_of_a_job(path: str, owner: str, name: str) -> str | Redirect:
        repository = f"{owner}/{name}".lower()
        job = PAGES[path]
        assert job.page
        if refusal := to_sign_in() if job.page.is_secret and not signed_in() else unless_visible(repository):
            return refusal
        policy = policy_of(repository)
        stored = store.document(repository, job.name)
        if job not in jobs_of(policy) or (values := job.page.view(stored, request.args, policy, signed_in())) is None:
            abort(404)
        if stored.get("problem"):
            stored["problem"] = without_paths(stored["problem"])
        return page(path, repository=repository, stored=stored, **values)

    @routes.get("/commands")
    def commands() -> str:
        forks = list(visible())
        fork = request.args.get("fork", "").lower()
        if fork and fork not in forks:
            abort(404)
        on = {name: commands_of(policy_of(name)) for name in ([fork] if fork else forks)} or {"": commands_of(Policy())}
        listed = [command for command in COMMANDS if any(command in each for each in on.values())]
        partly = [command for command in listed if not all(command in each for each in on.values())]
        return page("commands", commands=listed, partly=partly, forks=forks, fork=fork)

    @routes.get("/sign-in")
    def sign_in() -> Redirect:
        then = request.args.get("then", "")
        return (
            redirect(then if _PRIVATE_PAGE.fullmatch(then) else "./")
            if signed_in() or not password
            else ask_for_password()
        )

    @routes.after_request
    def lock_down(response: Response) -> Response:
        response.headers |= {
            "Content-Security-Policy": _POLICY,
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        return response

    routes.add_app_template_filter(_isolated, "printable")
    routes.add_app_template_filter(code_markup, "as_code")
    routes.add_app_template_filter(in_written_order)
    routes.add_app_template_filter(wait_in_words)
    routes.add_app_template_global(theme)
    routes.add_app_template_filter(moment, "time")
    routes.add_app_template_filter(lambda path: quote(path, errors="replace"), "url_path")
    routes.add_app_template_global(highlighted)
    return routes

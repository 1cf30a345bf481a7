"""Read-only pages, rendered from what jobs have stored. A view never calls GitHub."""

import hmac
from datetime import UTC, datetime
from urllib.parse import quote

from flask import Blueprint, Response, abort, redirect, render_template, request
from werkzeug.wrappers import Response as Redirect

from bot.base.names import LARGEST_NUMBER
from bot.features.registry import COMMANDS
from bot.jobs.service import Service
from bot.jobs.store import Remembered
from bot.messages.differences import LEGEND
from bot.messages.highlight import highlighted
from bot.messages.rebase import LEFT_BEHIND_TITLE, LOST_TITLE, NEW_TITLE
from bot.messages.text import printable, pull_url

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"


def pages(service: Service) -> Blueprint:
    routes = Blueprint("pages", __name__, template_folder="templates")
    settings = service.runtime.github.settings
    password = settings.backport_bot_pages_password

    def signed_in() -> bool:
        given = (request.authorization.password if request.authorization else None) or ""
        return bool(password and hmac.compare_digest(given.encode(), password.get_secret_value().encode()))

    def ask_for_password() -> Response:
        return Response("A password is needed.\n", 401, {"WWW-Authenticate": 'Basic realm="backport-bot"'})

    def may_see(threads: dict[int, Remembered]) -> bool:
        """A repository counts as private unless the latest look at it showed otherwise."""
        latest = max((t for t in threads.values() if t.summary), key=lambda thread: thread.seen, default=None)
        return signed_in() or bool(latest and not latest.summary["private"])

    def page(template: str, **values: object) -> str:
        # Links are relative, so that the pages work below any path of a proxy.
        root = "../" * (request.path.count("/") - 1) or "./"
        can_sign_in = bool(password) and not signed_in()
        return render_template(
            f"{template}.html", root=root, github=settings.server_url, can_sign_in=can_sign_in, **values
        )

    @routes.get("/")
    def overview() -> str:
        known = {name: service.store.threads(name) for name in service.config.current.repositories}
        visible = {
            name: [thread for _, thread in sorted(threads.items(), reverse=True) if thread.is_open_pull]
            for name, threads in known.items()
            if may_see(threads)
        }
        failures = service.store.failures()
        shown = [failure for failure in failures if failure.repository in visible]
        return page("overview", repositories=visible, failures=shown, hidden_failures=len(failures) - len(shown))

    @routes.get(f"/pulls/<owner>/<name>/<int(max={LARGEST_NUMBER}):number>")
    def pull(owner: str, name: str, number: int) -> str | Response:
        repository = f"{owner}/{name}".lower()
        if repository not in service.config.current.repositories or not may_see(service.store.threads(repository)):
            return ask_for_password() if password and not signed_in() else abort(404)
        stored = service.store.page(repository, number)
        if not stored:  # closed: old comments still link here
            return Response(status=302, headers={"Location": f"{settings.server_url}/{repository}/pull/{number}"})
        return page(
            "pull",
            repository=repository,
            number=number,
            pull=stored,
            pull_url=pull_url,
            legend=LEGEND,
            titles={"lost": LOST_TITLE, "new": NEW_TITLE, "left_behind": LEFT_BEHIND_TITLE},
        )

    @routes.get("/commands")
    def commands() -> str:
        return page("commands", commands=COMMANDS)

    @routes.get("/sign-in")
    def sign_in() -> Redirect:
        return redirect("./") if signed_in() or not password else ask_for_password()

    @routes.after_request
    def lock_down(response: Response) -> Response:
        response.headers |= {
            "Content-Security-Policy": _POLICY,
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        return response

    routes.add_app_template_filter(lambda text: printable(str(text), 2000), "printable")
    routes.add_app_template_filter(lambda at: f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC", "time")
    routes.add_app_template_filter(lambda path: quote(path, errors="replace"), "url_path")
    routes.add_app_template_global(highlighted)
    return routes

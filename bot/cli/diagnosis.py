"""Checking a set-up before the first pull request does. It changes nothing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from bot.base.errors import BotError
from bot.git.diffs import changed_paths
from bot.git.remote import Remote
from bot.git.run import EMPTY_TREE
from bot.git.workbench import Workbench
from bot.github.auth import GitHub
from bot.github.client import expected_shape
from bot.github.registration import registration_url
from bot.github.repository import may_create_labels, read_app_name, read_installation, read_own_login, read_repository
from bot.github.sources import Sources
from bot.messages.text import listed
from bot.project.config.environment import OWN_ACCOUNT, Settings
from bot.project.config.policy import Config, Policy
from bot.server.features.feature import Read
from bot.server.features.registry import needs_of, reads_of
from bot.tasks.follow.target import find_target, has_reached
from bot.tasks.validate.advisories import read_catalogue
from bot.threads.needs import MERGE_QUEUE, lacking
from bot.threads.owners.load import load_owners

_OLDEST_GIT = (2, 38)
_WHY_WORKFLOWS = (
    "GitHub can refuse a backport to an older branch without it, even one that changes no workflow, "
    "because that branch's workflows differ from the default branch's."
)


@dataclass(frozen=True)
class Diagnosis:
    level: Literal["ok", "warning", "problem"]
    text: str
    remedy: str = ""


def examine_set_up(settings: Settings, config: Config) -> Iterator[Diagnosis]:
    yield _git_version()
    if not settings.github_webhook_secret:
        yield Diagnosis("warning", "GITHUB_WEBHOOK_SECRET is not set", "`serve` needs it; `handle` and `sweep` do not.")
    if not settings.backport_bot_pages_password and any(p.has("advisories") for p in config.repositories.values()):
        text = "BACKPORT_BOT_PAGES_PASSWORD is not set, so nobody can open the page about advisories"
        yield Diagnosis("warning", text, "Set it to a password. The page says what is unfixed, so it is never public.")
    if settings.backport_bot_database_url:
        yield _database(settings)
    if not settings.has_credentials:
        organisation = next(iter(config.repositories)).partition("/")[0]
        needs = needs_of(config.repositories.values(), MERGE_QUEUE)
        link = partial(registration_url, settings.server_url, organisation, needs, config.public_url)
        remedy = (
            "Set GITHUB_TOKEN; or register an App and set GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY_FILE.\n"
            f"If {organisation} is an organisation:\n{link()}\n"
            f"If it is your personal account:\n{link(personal=True)}"
        )
        yield Diagnosis("problem", "there are no credentials", remedy)
        return
    try:
        github = GitHub(settings)
        with expected_shape():
            name = f"the App {read_app_name(github.app)}" if github.app else read_own_login(github.client(""))
    except BotError as error:
        yield Diagnosis(
            "problem", f"the credentials do not work: {error}", f"Check that they are for {settings.api_url}."
        )
        return
    yield Diagnosis("ok", f"signed in to {settings.server_url} as {name}")
    if settings.acts_as_a_person:
        yield Diagnosis(
            "warning", OWN_ACCOUNT, f"If a person uses {name}, give the bot an App or an account of its own."
        )
    for fork, policy in config.repositories.items():
        try:
            with expected_shape():
                yield from _fork(github, fork, policy)
        except BotError as error:
            remedy = "Install the App on it" if github.app else "Give the token access to it"
            yield Diagnosis("problem", f"{fork}: {error}", f"Check the name. {remedy}.")


def _git_version() -> Diagnosis:
    with Workbench() as bench:
        version = bench.git.text("version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        return Diagnosis("problem", f"{version} is too old", "Install git 2.38 or later.")
    return Diagnosis("ok", version)


def _database(settings: Settings) -> Diagnosis:
    from bot.server.jobs.database import database_url, try_database

    try:
        try_database(database_url(settings.backport_bot_database_url, Path()))
    except BotError as error:
        return Diagnosis("problem", str(error), "Correct BACKPORT_BOT_DATABASE_URL, or unset it to use SQLite.")
    return Diagnosis("ok", "the database answers")


def _fork(github: GitHub, fork: str, policy: Policy) -> Iterator[Diagnosis]:
    repository = read_repository(github.client(fork), fork)
    if repository["full_name"].lower() != fork:
        yield Diagnosis("problem", f"{fork} is now {repository['full_name']}", "Use the new name in the configuration.")
    if repository.get("archived"):
        yield Diagnosis("problem", f"{fork} is archived", "Unarchive it, or remove it from the configuration.")
    if policy.has("advisories") and policy.advisories.issue:
        yield from _advisory_issue(fork, repository)
    if policy.has("follow") and policy.follow.issue and repository.get("has_issues") is False:
        remedy = "Turn issues on in its settings, or set `follow.issue: false`. The page works without them."
        yield Diagnosis("warning", f"{fork} has issues turned off, so there will be no issue with the digest", remedy)
    if policy.follow.branches and not policy.has("follow"):
        yield Diagnosis("warning", f"{fork}: `follow.branches` has no effect", "Add `follow` to `features`.")
    yield from _app_permissions(github, fork, policy) if github.app else _token_permissions(fork, policy, repository)
    if not github.app:
        yield _labels(github, fork)
        yield from _token_limits(github, fork, policy)
    readable = True
    upstreams = [(name, github.upstream_client(fork)) for name in policy.upstreams if name != fork]
    for name, client in ((fork, github.client(fork)), *upstreams):
        try:
            with Workbench() as bench:
                Remote(github.settings.server_url, name, client.token).try_reading(bench.git)
            yield Diagnosis("ok", f"git can read {name}")
        except BotError as error:
            readable = False
            remedy = "Check the name. A private upstream may need BACKPORT_BOT_UPSTREAM_TOKEN."
            yield Diagnosis("problem", str(error), remedy if name != fork else "Grant read access to Contents.")
    if readable and policy.is_own_upstream:
        yield _release_branches(github, fork, policy, repository["default_branch"])
    if readable and policy.advisories.source:
        yield _advisories(github, fork, policy)
    if readable and policy.has("follow"):
        yield from _following(github, fork, policy, repository)
    if readable and Read.OWNERS in reads_of(policy):
        yield from _owners(github, fork, policy, repository["default_branch"])


def _app_permissions(github: GitHub, fork: str, policy: Policy) -> Iterator[Diagnosis]:
    assert github.app
    installation = read_installation(github.app, fork)
    needs = needs_of([policy])
    missing = lacking(needs, installation["permissions"])
    if (installation.get("account") or {}).get("type") == "User":
        missing.pop("members", None)
    for name, level in missing.items():
        remedy = "Add it under the App's 'Permissions & events', then accept the change for the installation."
        yield Diagnosis("problem", f"{fork}: the App lacks the permission {name}: {level}", remedy)
    if events := [event for event in needs.events if event not in installation["events"]]:
        remedy = "Subscribe under the App's 'Permissions & events'. Until then, only the sweep notices them."
        yield Diagnosis("warning", f"{fork}: the App gets no events for {', '.join(events)}", remedy)
    if Read.MERGE_QUEUE in reads_of(policy) and (
        lacking(MERGE_QUEUE, installation["permissions"]) or "merge_group" not in installation["events"]
    ):
        remedy = "If a branch has a merge queue, add the permission merge_queues: read and the event merge_group."
        yield Diagnosis("warning", f"{fork}: the App would not hear from a merge queue", remedy)
    if needs.permissions.get("contents") == "write" and installation["permissions"].get("workflows") != "write":
        yield Diagnosis("warning", f"{fork}: the App lacks the permission workflows: write", _WHY_WORKFLOWS)
    if not missing:
        yield Diagnosis("ok", f"{fork}: the App has the permissions that its features need")


def _token_permissions(fork: str, policy: Policy, repository: dict[str, object]) -> Iterator[Diagnosis]:
    rights = repository.get("permissions")
    # An installation's token, as in Actions, is told that it has no rights at all, not even to read.
    if isinstance(rights, dict) and rights.get("pull") and not rights.get("push"):
        yield Diagnosis(
            "problem", f"{fork}: the token's account may not write", "Make it a collaborator with write access."
        )
    else:
        wanted = ", ".join(f"{name}: {level}" for name, level in needs_of([policy]).permissions.items())
        yield Diagnosis(
            "ok", f"{fork} is there. GitHub does not tell what a fine-grained token may do; it needs {wanted}"
        )


def _token_limits(github: GitHub, fork: str, policy: Policy) -> Iterator[Diagnosis]:
    if Read.CHECKS in reads_of(policy) and (github.client(fork).token() or "").startswith("github_pat_"):
        remedy = "Use an App or a classic token, or turn off the features `ci` and `merge`."
        yield Diagnosis("problem", f"{fork}: a fine-grained token cannot use GitHub's Checks API", remedy)
    if needs_of([policy]).permissions.get("contents") == "write":
        text = f"{fork}: check that the token may write workflows, which that of GitHub Actions never may"
        yield Diagnosis("warning", text, _WHY_WORKFLOWS)


def _advisory_issue(fork: str, repository: dict[str, object]) -> Iterator[Diagnosis]:
    if repository.get("has_issues") is False:
        remedy = "Turn issues on in its settings, or set `advisories.issue: false`. The page works without them."
        yield Diagnosis("warning", f"{fork} has issues turned off, so there will be no issue about advisories", remedy)
    elif not repository.get("private"):
        remedy = "If that is not wanted, set `advisories.issue: false`."
        yield Diagnosis("warning", f"{fork} is public, so anybody can read in its issue what is unfixed", remedy)


def _advisories(github: GitHub, fork: str, policy: Policy) -> Diagnosis:
    try:
        with Sources(github, fork, policy) as sources:
            sources.upstream().open()
            found = read_catalogue(sources.upstream(), policy, sources.cache_dir)
    except BotError as error:
        return Diagnosis("problem", f"{fork}: {error}", "Correct `advisories.source` in the policy.")
    text = f"{fork}: advisories about upstream in the source: {len(found.advisories)}"
    if found.advisories:
        return Diagnosis("ok", text)
    return Diagnosis("warning", text, "Check that the source covers its ecosystem, or set `advisories.packages`.")


def _following(github: GitHub, fork: str, policy: Policy, repository: dict[str, object]) -> Iterator[Diagnosis]:
    with Sources(github, fork, policy) as sources:
        sources.upstream().open()
        sources.mirror.fetch_branches(sources.fork_remote)
        refs = sources.upstream().refs()
        tips = sources.fork_branches()
    for name, followed in policy.follow.branches.items():
        remedy = "Correct `follow.branches` in the policy."
        if name not in tips:
            yield Diagnosis("problem", f"{fork} has no branch {name} to keep up with upstream", remedy)
        elif target := find_target(refs, followed):
            state = (
                "has" if has_reached(sources.mirror.git, refs, tips[name], target) else "will get a pull request for"
            )
            yield Diagnosis("ok", f"{fork}, branch {name}: it {state} upstream's {target.name}")
        else:
            wanted = f"release that matches {followed.tags}" if followed.tags else f"branch {followed.upstream_branch}"
            yield Diagnosis("problem", f"{fork}, branch {name}: upstream has no {wanted}", remedy)
    if policy.follow.branches and policy.regenerate:
        remedy = "Run `backport-bot follow` on a schedule, as config/follow-workflow.yaml does."
        yield Diagnosis("warning", f"{fork}: a server runs no `regenerate`, so it opens each rebase as a draft", remedy)
    if policy.follow.branches and repository.get("allow_merge_commit") is False:
        remedy = "Allow merge commits in its settings. A squash would cut the fork off from upstream's history."
        yield Diagnosis("warning", f"{fork} does not allow merge commits", remedy)


def _labels(github: GitHub, fork: str) -> Diagnosis:
    if may_create_labels(github.client(fork), fork):
        return Diagnosis("ok", f"{fork}: the token may create labels")
    return Diagnosis("problem", f"{fork}: the token may not create labels", "Give it the permission issues: write.")


def _release_branches(github: GitHub, fork: str, policy: Policy, default_branch: str) -> Diagnosis:
    with Sources(github, fork, policy) as sources:
        sources.mirror.fetch_branches(sources.fork_remote)
        refs = sources.mirror.refs(sources.fork_remote)
    branches = [ref.removeprefix("heads/") for ref in refs if ref.startswith("heads/")]
    if checked := [branch for branch in branches if policy.checks(branch, default_branch)]:
        names = listed(checked, 5)
        return Diagnosis("ok", f"{fork}: backports to {names} are compared with {default_branch}, and no others")
    remedy = "Set `release_branches`; or, if it is a fork, `upstream`."
    return Diagnosis("warning", f"{fork} is its own upstream and has no release branch, so nothing is checked", remedy)


def _owners(github: GitHub, fork: str, policy: Policy, default_branch: str) -> Iterator[Diagnosis]:
    """Every file of the default branch, and the root's file on release branches."""
    with Sources(github, fork, policy) as sources:
        sources.mirror.fetch_branches(sources.fork_remote)
        git = sources.mirror.git
        refs = sources.mirror.refs(sources.fork_remote)
    branches_with: dict[str, list[str]] = {}
    for ref, sha in refs.items():
        branch = ref.removeprefix("heads/")
        is_default = branch == default_branch
        if ref == branch or not (is_default or policy.is_release(branch)):
            continue
        owners = load_owners(git, sha, changed_paths(git, EMPTY_TREE, sha) if is_default else [], policy.owners)
        root = owners.files.get("")
        problems = list(owners.problems)
        if root and not root.broken and not any(rule.names["approvers"] for rule in root.rules):
            problems.append(f"{root.path}: names no approver")
        for problem in problems:
            branches_with.setdefault(problem, []).append(branch)
        if is_default and not problems:
            yield Diagnosis("ok", f"{fork}, branch {branch}: read {len(owners.files)} owners files")
    for problem, branches in branches_with.items():
        branches.sort(key=lambda branch: branch != default_branch)
        where = f"branch {branches[0]}" if len(branches) == 1 else f"branches {listed(branches, 3)}"
        remedy = "Correct the file there, or set `owners.filename`."
        yield Diagnosis("problem" if default_branch in branches else "warning", f"{fork}, {where}: {problem}", remedy)

"""From a webhook's payload to the jobs that it calls for."""

import logging
import re
import time
from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, Field, StringConstraints, ValidationError

from bot.base.errors import BotError
from bot.base.names import LARGEST_NUMBER, repository_name
from bot.project.config.policy import Config, Policy
from bot.server.commands.declaration import EVERYWHERE, Command
from bot.server.commands.parse import may_hold_command, parse_commands
from bot.server.features.feature import Read
from bot.server.features.job import RepositoryJob
from bot.server.features.registry import (
    COMMANDS,
    base_interests,
    commands_of,
    enabled,
    follows_issues,
    jobs_of,
    reads_of,
)
from bot.server.jobs.job import Job
from bot.threads.backports import MOST_BRANCHES
from bot.threads.checklist import ticks_in
from bot.threads.markers import has_marker

log = logging.getLogger(__name__)

_HEAD_MOVES = ("opened", "reopened", "synchronize")
_VALIDATION_ACTIONS = (*_HEAD_MOVES, "closed", "labeled", "unlabeled", "ready_for_review", "converted_to_draft")
_ABOUT_THREADS = ("pull_request", "pull_request_review", "issue_comment", "issues")
_ABOUT_CHECKS = ("workflow_run", "check_run", "check_suite", "status")
_QUEUED_PULL = re.compile(r"/pr-([0-9]{1,9})-[0-9a-f]+$")

Sha = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40}$")]


class _Account(BaseModel):
    login: str = ""


class _RepositoryPayload(BaseModel):
    full_name: str
    default_branch: str = ""


class _CommitPayload(BaseModel):
    sha: Sha


class _Issue(BaseModel):
    number: int = Field(gt=0, le=LARGEST_NUMBER)
    body: str | None = None
    pull_request: dict[str, Any] | None = None
    head: _CommitPayload | None = None
    updated_at: AwareDatetime | None = None


class _Comment(BaseModel):
    body: str | None = None


class _Review(_Comment):
    state: str = ""


class _CheckPayload(BaseModel):
    head_sha: Sha
    head_ref: str = ""
    status: str | None = None
    conclusion: str | None = None


class _Payload(BaseModel):
    """Only what is needed to know where to look."""

    repository: _RepositoryPayload
    action: str | None = None
    sender: _Account | None = None
    pull_request: _Issue | None = None
    issue: _Issue | None = None
    comment: _Comment | None = None
    review: _Review | None = None
    changes: dict[str, Any] | None = None
    workflow_run: _CheckPayload | None = None
    check_run: _CheckPayload | None = None
    check_suite: _CheckPayload | None = None
    merge_group: _CheckPayload | None = None
    sha: Sha | None = None
    state: str | None = None
    ref: str = ""
    forced: bool = False
    deleted: bool = False

    @property
    def text(self) -> str:
        return (self.comment or self.review or self.issue or _Comment()).body or ""

    @property
    def is_routine(self) -> bool:
        """Whether a check has only started or passed."""
        if not (check := self.workflow_run or self.check_run or self.check_suite):
            return self.state in ("pending", "success")
        # A workflow's run may be announced as queued, and then be held.
        started = ("in_progress",) if self.workflow_run else ("queued", "in_progress")
        return check.conclusion in ("success", "neutral", "skipped") or (
            not check.conclusion and check.status in started
        )

    @property
    def wants_an_answer(self) -> bool:
        """Whether it holds, or held until this edit, a command that is answered in any fork."""
        text = f"{self.text} {self.changes}".lower()
        return any(f"/{name}" in text for command in COMMANDS if command.always_answered for name in command.names)

    def asks_again(self, commands: Iterable[Command]) -> bool:
        """Whether one of the commands asks for the commits to be checked again."""
        names = {name for command in commands if command.rechecks for name in command.names}
        on_pull = bool(self.issue and self.issue.pull_request is not None)
        return on_pull and may_hold_command(self.text) and any(call.name in names for call in parse_commands(self.text))


def jobs_for(
    event: str, payload: object, config: Config, me: str | None, delivery: str = "", *, alone: bool = False
) -> list[Job]:
    """`alone`: other events of the same thread may have been dropped for this one, as GitHub Actions does."""
    event = event.removesuffix("_target")
    if event not in (*_ABOUT_THREADS, *_ABOUT_CHECKS, "push", "merge_group"):
        return []
    try:
        parsed = _Payload.model_validate(payload)
        repository = repository_name(parsed.repository.full_name)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise BotError(f"not a {event} payload: {where}: {error.errors()[0]['msg']}") from None
    except ValueError as error:
        raise BotError(f"not a {event} payload: {error}") from None
    if parsed.sender and parsed.sender.login.lower() == me and _is_own_write(event, parsed):
        return []
    policy = config.repositories.get(repository)
    if not policy:
        _note_unconfigured(repository, int(time.time() // 3600))
    fields = _job_fields(event, parsed, policy) if policy else _unconfigured(event, parsed)
    subject = parsed.pull_request or parsed.issue
    if alone and policy and subject and not fields and (parsed.pull_request or subject.pull_request is not None):
        fields = {"kind": "thread", "number": subject.number}
    declared = jobs_of(policy) if policy else []
    wanted = [fields, *(_feature_job_fields(event, parsed, policy, each) for each in declared if policy)]
    return [Job(repository=repository, delivery=delivery, **each) for each in wanted if each]


def _feature_job_fields(event: str, payload: _Payload, policy: Policy, job: RepositoryJob) -> dict[str, Any]:
    branch = payload.ref.removeprefix("refs/heads/")
    if event == "push" and job.follows_branch(policy, branch, payload.repository.default_branch):
        return {"kind": job.name}
    if not payload.issue or not has_marker(payload.issue.body or "", job.name):
        return {}
    if event == "issue_comment":
        return {"kind": job.name} if payload.action != "created" or may_hold_command(payload.text) else {}
    match payload.changes:
        case {"body": {"from": str(before)}} if payload.sender:
            new = sorted(ticks_in(payload.text) - ticks_in(before))[:MOST_BRANCHES]
            return {"kind": job.name, "ticks": tuple(f"{key} {payload.sender.login.lower()}" for key in new)}
    return {"kind": job.name}


@lru_cache(maxsize=1024)
def _note_unconfigured(repository: str, _hour: int) -> None:
    """Warn at most once an hour for each repository."""
    log.warning("ignoring events of %s, which is not configured; a renamed one needs its new name there", repository)


def _is_own_write(event: str, payload: _Payload) -> bool:
    """What the bot opens, merges or reruns has consequences. Its labels, comments and statuses have none."""
    if event in ("pull_request", "issues"):
        return payload.action not in (*_HEAD_MOVES, "closed")
    return event in ("issue_comment", "status")


def _unconfigured(event: str, payload: _Payload) -> dict[str, Any]:
    asked = event == "issue_comment" and payload.action == "created" and payload.asks_again(commands_of(Policy()))
    return {"kind": "unconfigured", "number": payload.issue.number} if asked and payload.issue else {}


def _job_fields(event: str, payload: _Payload, policy: Policy) -> dict[str, Any]:
    if event in _ABOUT_CHECKS:
        head = payload.workflow_run or payload.check_run or payload.check_suite
        sha = head.head_sha if head else payload.sha
        matters = sha and Read.CHECKS in reads_of(policy)
        return {"kind": "head", "target": sha, "routine": payload.is_routine} if matters else {}
    if event == "push":
        branch = payload.ref.removeprefix("refs/heads/")
        moved = branch != payload.ref and not payload.deleted and not branch.startswith("gh-readonly-queue/")
        # A forced push can put commits into a pull request that were not part of it.
        matters = payload.forced or bool(base_interests(policy))
        return {"kind": "branch", "target": branch} if moved and matters else {}
    if group := payload.merge_group:
        queued = _QUEUED_PULL.search(group.head_ref) if payload.action == "checks_requested" else None
        return {"kind": "merge-group", "target": group.head_sha, "number": int(queued[1])} if queued else {}
    subject = payload.pull_request or payload.issue
    if not subject or not _matters(event, payload, policy):
        return {}
    pushed = event == "pull_request" and payload.action in _HEAD_MOVES
    pusher = payload.sender.login.lower() if payload.sender and payload.action == "synchronize" else ""
    fields = {"kind": "thread", "number": subject.number, "pushed": pushed, "pusher": pusher}
    if pushed and subject.head and subject.updated_at:
        # Nothing comes before the opening, so a comment of that same second is about its head too.
        fields |= {
            "head": subject.head.sha,
            "pushed_at": int(subject.updated_at.timestamp()) - (payload.action == "opened"),
        }
    return fields


def _matters(event: str, payload: _Payload, policy: Policy) -> bool:
    if event == "pull_request":
        is_shown = not {"base", "title"}.isdisjoint(payload.changes or {})
        return bool(policy.features) or payload.action in _VALIDATION_ACTIONS or is_shown
    if event == "pull_request_review":
        decides = payload.review is not None and payload.review.state.lower() in ("approved", "changes_requested")
        return bool(policy.features) or decides or payload.action == "dismissed" or payload.wants_an_answer
    if payload.issue and payload.issue.pull_request is None:
        takes_commands = any(command.place == EVERYWHERE for command in commands_of(policy))
        return follows_issues(policy) or (takes_commands and may_hold_command(payload.text))
    any_comment = any(feature.follows_comments for feature in enabled(policy))
    if policy.features and (payload.action != "created" or any_comment or may_hold_command(payload.text)):
        return True
    # Someone else has edited or deleted a comment of the bot's.
    ours = payload.action != "created" and "<!-- backport-bot:" in f"{payload.text}{payload.changes}"
    return ours or payload.asks_again(COMMANDS) or payload.wants_an_answer

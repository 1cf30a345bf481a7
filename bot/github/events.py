"""From a webhook's payload to the jobs that it calls for."""

from typing import Any

from pydantic import BaseModel, Field, ValidationError

from bot.commands.parse import may_hold_command, parse_commands
from bot.config import Config, Policy
from bot.errors import BotError
from bot.jobs.job import Job
from bot.names import LARGEST_NUMBER, repository_name

_HEAD_MOVES = ("opened", "reopened", "synchronize")
_PULL_ACTIONS = (*_HEAD_MOVES, "closed", "labeled", "unlabeled")
_KNOWN_EVENTS = ("pull_request", "issue_comment")


class _Account(BaseModel):
    login: str = ""


class _Repository(BaseModel):
    full_name: str


class _Issue(BaseModel):
    number: int = Field(gt=0, le=LARGEST_NUMBER)
    pull_request: dict[str, Any] | None = None


class _Comment(BaseModel):
    body: str | None = None


class _Payload(BaseModel):
    """Only what is needed to know where to look."""

    repository: _Repository
    action: str | None = None
    sender: _Account | None = None
    pull_request: _Issue | None = None
    issue: _Issue | None = None
    comment: _Comment | None = None
    changes: dict[str, Any] | None = None


def jobs_for(event: str, payload: object, config: Config, me: str | None, delivery: str = "") -> list[Job]:
    event = event.removesuffix("_target")
    if event not in _KNOWN_EVENTS:
        return []
    try:
        parsed = _Payload.model_validate(payload)
        repository = repository_name(parsed.repository.full_name)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise BotError(f"not a {event} payload: {where}: {error.errors()[0]['msg']}") from None
    except ValueError as error:
        raise BotError(f"not a {event} payload: {error}") from None
    subject = parsed.pull_request or parsed.issue
    # The bot may open, push to or merge a pull request. Its other writes call for nothing.
    own = bool(parsed.sender and parsed.sender.login.lower() == me)
    if not subject or (own and parsed.action not in (*_HEAD_MOVES, "closed")):
        return []
    policy = config.repositories.get(repository)
    if not policy:
        asked = event == "issue_comment" and parsed.action == "created" and _asks(parsed, "validate-backports")
        return [Job(kind="unconfigured", repository=repository, number=subject.number, delivery=delivery)] * asked
    if not _matters(event, parsed, policy):
        return []
    pushed = event == "pull_request" and parsed.action in _HEAD_MOVES
    return [Job(kind="thread", repository=repository, number=subject.number, pushed=pushed, delivery=delivery)]


def _matters(event: str, payload: _Payload, policy: Policy) -> bool:
    if event == "pull_request":
        return payload.action in _PULL_ACTIONS or "base" in (payload.changes or {})
    body = (payload.comment.body or "") if payload.comment else ""
    # Someone else has edited or deleted a comment of the bot's.
    ours = payload.action != "created" and "<!-- backport-bot:" in f"{body}{payload.changes}"
    return ours or _asks(payload, "validate-backports", "retest")


def _asks(payload: _Payload, *names: str) -> bool:
    body = (payload.comment.body or "") if payload.comment else ""
    on_pull = bool(payload.issue and payload.issue.pull_request is not None)
    return on_pull and may_hold_command(body) and any(call.name in names for call in parse_commands(body))

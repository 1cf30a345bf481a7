"""Which backports a thread has asked for, and what became of them. One comment of the bot's shows and stores that."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from fnmatch import fnmatchcase
from typing import Literal

from bot.base.names import CHERRY_PICK_BRANCH
from bot.threads.markers import marker_data, own_comment, with_marker, words_in_marker
from bot.threads.model import Thread

PURPOSE = "backports"
MOST_BRANCHES = 50
RowState = Literal["requested", "open", "merged", "conflict", "closed", "already there"]


@dataclass(frozen=True)
class Backport:
    # In a request, this may be a pattern.
    branch: str
    # Upstream's pull request; None for a copy of this one.
    upstream_number: int | None = None
    # The further upstream that has it; None for the main one.
    repository: str | None = None
    # In place of a pull request: the id of one of upstream's commits, perhaps abbreviated.
    upstream_commit: str | None = None
    # Patterns for the branches that have been cancelled since.
    cancelled: tuple[str, ...] = ()
    # In place of a pull request: a security advisory, which stands for its fixes.
    advisory: str | None = None

    @property
    def is_copy(self) -> bool:
        return self.upstream_number is None and self.upstream_commit is None and self.advisory is None

    @property
    def change(self) -> "Backport":
        """The same for every branch."""
        return replace(self, branch="", cancelled=())

    def is_cancelled(self, branch: str) -> bool:
        return any(fnmatchcase(branch.lower(), pattern.lower()) for pattern in self.cancelled)


@dataclass(frozen=True)
class Request:
    """A standing wish for a copy of the pull request, by a command or by a label."""

    backport: Backport
    requester: str
    at: int
    label: str = ""
    # Whoever set the label may not ask for backports.
    is_refused: bool = False


@dataclass(frozen=True)
class BackportRow:
    """One change and one branch. Its texts are Markdown."""

    backport: Backport
    requester: str
    state: RowState = "requested"
    # What an upstream change is called.
    name: str = ""
    pull: int | None = None
    note: str = ""
    # How to resolve its conflict, or what else a person must do.
    advice: str = ""
    # When the label was set that was last acted on.
    label_at: int = 0

    @property
    def has_landed(self) -> bool:
        return self.state in ("merged", "already there")

    def now(self, state: RowState, pull: int | None = None, note: str = "", advice: str = "") -> "BackportRow":
        return replace(self, state=state, pull=pull, note=note, advice=advice)


@dataclass(frozen=True)
class WatchedFile:
    """A row is true of its branch at this tip, and stays so until a push touches a file of this name."""

    branch: str
    tip: str
    # Empty if any push counts.
    file: str


@dataclass(frozen=True)
class Table:
    rows: tuple[BackportRow, ...] = ()
    # The `digest` of the requests that it answers.
    answers: str = ""


def digest(thread: Thread, requests: Sequence[Request]) -> str:
    return hashlib.sha256(ascii((thread.state, requests)).encode()).hexdigest()[:12]


def read_table(thread: Thread) -> Table:
    """What somebody else has edited is not believed. The rows are then worked out again."""
    comment = own_comment(thread, PURPOSE)
    if not comment or comment.tampered:
        return Table()
    try:
        data = json.loads(marker_data(comment))
        rows = (BackportRow(**row | {"backport": Backport(**row["backport"])}) for row in data["rows"])
        return Table(tuple(rows), data["answers"])
    except (ValueError, KeyError, TypeError):
        return Table()


def table_body(thread: Thread, text: str, table: Table) -> str:
    def filled(fields: Iterable[tuple[str, object]]) -> dict[str, object]:
        return {name: value for name, value in fields if value or name == "requester"}

    data = asdict(table, dict_factory=filled) | {"answers": table.answers}
    if (comment := own_comment(thread, PURPOSE)) and comment.tampered:
        data["reset"] = comment.edited_at  # an edit that changes nothing would not make the comment ours again
    return with_marker(text, PURPOSE, json.dumps(data, separators=(",", ":")).replace(">", "\\u003e"))


def needs_update(thread: Thread, requests: Sequence[Request], since: int) -> bool:
    """Whether the table may be untrue. Labels from before `since` were meant for whatever ran until then."""
    if not own_comment(thread, PURPOSE):
        is_new = any(request.label and max(request.at, thread.closed_at or 0) >= since for request in requests)
        return bool(requests) and (thread.state == "open" or (thread.state == "merged" and is_new))
    table = read_table(thread)
    following = (row for row in table.rows if row.pull and not row.has_landed)
    has_moved = any((row.pull in thread.neighbours) == (row.state == "closed") for row in following)
    return has_moved or table.answers != digest(thread, requests)


@dataclass(frozen=True)
class Provenance:
    """What the description of a backport that the bot opened says of it."""

    requester: str
    asked_in: int = 0
    # The commit with conflict markers that the bot pushed, if it is a draft.
    conflicted: str = ""

    def marking(self, text: str) -> str:
        return with_marker(text, "backport", f"{self.requester} {self.asked_in} {self.conflicted}".strip())

    @classmethod
    def of(cls, body: str) -> "Provenance":
        requester, number, conflicted = (*words_in_marker(body), "", "", "")[:3]
        return cls(requester, int(number) if re.fullmatch(r"[0-9]{1,9}", number) else 0, conflicted)


def asked_in(thread: Thread) -> int | None:
    """For a backport that the bot opened, the thread that has its row."""
    if not thread.is_pull or not thread.opening.mine:
        return None
    copied = re.match(rf"{CHERRY_PICK_BRANCH}([0-9]{{1,9}})-to-", thread.head_ref)
    return int(copied[1]) if copied else Provenance.of(thread.opening.body).asked_in or None

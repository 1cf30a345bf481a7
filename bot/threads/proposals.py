"""A pull request that the bot opens: what it should be, and what it is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Proposal:
    """The intent that a branch has a pull request."""

    branch: str
    base: str
    title: str
    body: str
    is_draft: bool = False


@dataclass(frozen=True)
class Pushed:
    head: str
    # GitHub was asked to sign the commits, and did not.
    lacks_signature: bool = False


@dataclass(frozen=True)
class Pull:
    number: int
    node_id: str
    # `open`, `closed` or `merged`.
    state: str
    head: str
    head_ref: str
    base: str
    body: str
    url: str
    closed_at: int
    is_assigned: bool
    labels: tuple[str, ...]
    # Its number and title.
    milestone: tuple[int, str] | None
    merge_commit: str | None
    title: str
    is_draft: bool

"""A job says only where to look. It rereads GitHub, so it is safe to run twice or late."""

import time
from typing import Literal
from urllib.parse import quote, unquote

from pydantic import BaseModel, ConfigDict, Field

JobKind = Literal["thread", "unconfigured", "sweep", "head", "branch", "merge-group", "backports", "advisories"]


_MAKE_BACKPORTS = ("backports", "advisories")


class Job(BaseModel):
    """Stored as JSON. New fields need defaults, since older releases' jobs lack them."""

    model_config = ConfigDict(frozen=True)

    version: int = 1
    kind: JobKind
    repository: str
    number: int = 0
    # The commit or the branch whose pull requests are meant, or a merge group's commit.
    target: str = ""
    # One of many visits that another job asked for. Only a sweep's may close a thread for its age.
    caused_by: JobKind | None = None
    # The head has just moved, so fetching need not wait for the API to say so.
    pushed: bool = False
    delivery: str = ""
    created: float = Field(default_factory=time.time)
    # A retry counts only while it is the one that the stored failure names.
    retry_token: str = ""
    # How often it has failed so far.
    failures: int = 0
    # A check has only started or passed, which changes nothing for most pull requests.
    routine: bool = False
    # The pull request has been told that it waits for a fetch.
    announced: bool = False
    # Who made the push that the delivery told of.
    pusher: str = ""
    # The head after that push, and GitHub's time for it.
    head: str = ""
    pushed_at: int = 0
    # The boxes that the delivery told of being ticked, each as its key and a login.
    ticks: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        """Jobs with one key never overlap, and the later can stand in for the earlier."""
        if self.kind in ("thread", "unconfigured"):
            return f"{self.repository}#{self.number}"
        if self.kind in _MAKE_BACKPORTS:
            return f"{self.repository}:backports:{self.number or self.kind}"
        return f"{self.repository}:{self.kind}" + (f":{quote(self.target, safe='')}" if self.target else "")

    @property
    def turn(self) -> str:
        """Jobs with one turn never overlap either. Two threads may ask for the same backport at once."""
        return f"{self.repository}:backports:" if self.kind in _MAKE_BACKPORTS else f"{self.key}|"

    @classmethod
    def of_key(cls, key: str) -> "Job | None":
        """None where the key does not say all that the job needs."""
        match key.replace("#", ":thread:").split(":"):
            case repository, "backports", "advisories":
                return cls(kind="advisories", repository=repository)
            case repository, "thread" | "backports" as kind, number:
                return cls.model_validate({"kind": kind, "repository": repository, "number": number})
            case repository, "branch" | "head" as kind, target:
                return cls.model_validate({"kind": kind, "repository": repository, "target": unquote(target)})
        return None

    @property
    def urgent(self) -> bool:
        """Somebody has just done something, and is waiting."""
        return bool(self.delivery) and not {self.kind, self.caused_by} & {"branch", "head"}

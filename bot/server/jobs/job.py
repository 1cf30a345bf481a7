"""A job says only where to look. It rereads GitHub, so it is safe to run twice or late."""

import time
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from pydantic import BaseModel, ConfigDict, Field

from bot.github.writes import Write
from bot.server.features.job import Remark
from bot.server.visit.reconcile import Outcome

# Any other kind is the name of a feature's job for the repository.
_OWN_KINDS = ("thread", "unconfigured", "sweep", "head", "branch", "merge-group", "backports")
# A refusal that may pass is shown on the pull request only if it outlasts this many attempts.
PATIENT_ATTEMPTS = 3


class Job(BaseModel):
    """Stored as JSON. New fields need defaults, since older releases' jobs lack them."""

    model_config = ConfigDict(frozen=True)

    version: int = 1
    kind: str
    repository: str
    number: int = 0
    # The commit or the branch whose pull requests are meant, or a merge group's commit.
    target: str = ""
    # One of many visits that another job asked for. Only a sweep's may close a thread for its age.
    caused_by: str | None = None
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
        if self._may_push:
            return f"{self.repository}:backports:{self.number or self.kind}"
        return f"{self.repository}:{self.kind}" + (f":{quote(self.target, safe='')}" if self.target else "")

    @property
    def lock_key(self) -> str:
        """Jobs with one lock key never overlap either. Two threads may ask for the same backport at once."""
        return f"{self.repository}:backports:" if self._may_push else f"{self.key}|"

    @property
    def is_a_features(self) -> bool:
        return self.kind not in _OWN_KINDS

    @property
    def _may_push(self) -> bool:
        return self.kind == "backports" or self.is_a_features

    @property
    def is_patient(self) -> bool:
        return self.failures < PATIENT_ATTEMPTS

    @classmethod
    def of_key(cls, key: str) -> "Job | None":
        """The job with this key, or None if the key does not say all that the job needs."""
        match key.replace("#", ":thread:").split(":"):
            case repository, "backports", kind if not kind.isdecimal():
                return cls(kind=kind, repository=repository)
            case repository, "thread" | "backports" as kind, number:
                return cls.model_validate({"kind": kind, "repository": repository, "number": number})
            case repository, "branch" | "head" as kind, target:
                return cls.model_validate({"kind": kind, "repository": repository, "target": unquote(target)})
        return None

    @property
    def urgent(self) -> bool:
        """Somebody has just done something, and is waiting."""
        return bool(self.delivery) and not {self.kind, self.caused_by} & {"branch", "head"}


@dataclass(frozen=True)
class Result:
    """What came of a job."""

    follow_ups: list[Job] = field(default_factory=list)
    # Why the job must run again.
    unfinished: str | None = None
    outcome: Outcome | None = None
    # Why there is no outcome, and would be none on another try.
    refusal: str | None = None
    # Of a job that writes without a visit.
    writes: tuple[Write, ...] = ()
    remarks: tuple[Remark, ...] = ()

    @property
    def obstacle(self) -> str | None:
        return self.outcome.obstacle if self.outcome else self.refusal

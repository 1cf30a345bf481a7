"""A job says only where to look. It rereads GitHub, so it is safe to run twice or late."""

import time
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Kind = Literal["thread", "unconfigured", "sweep"]


class Job(BaseModel):
    """Stored as JSON. New fields need defaults, since older releases' jobs lack them."""

    model_config = ConfigDict(frozen=True)

    version: int = 1
    kind: Kind
    repository: str
    number: int = 0
    # The head has just moved, so fetching need not wait for the API to say so.
    pushed: bool = False
    delivery: str = ""
    created: float = Field(default_factory=time.time)
    # A retry counts only while it is the one that the stored failure names.
    retry_token: str = ""

    @property
    def key(self) -> str:
        """Jobs with one key never overlap, and the later can stand in for the earlier."""
        return f"{self.repository}#{self.number}" if self.number else f"{self.repository}:{self.kind}"

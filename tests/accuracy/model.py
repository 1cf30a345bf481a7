"""What every group of questions is made of."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any, Generic, TypeVar

from tests.accuracy.product import Product
from tests.accuracy.repository import Repository


@dataclass(frozen=True)
class Case:
    """A real commit about which the truth is known."""

    repository: str
    upstream: str
    commit: str

    @property
    def needed_commits(self) -> tuple[str, ...]:
        """What the repository's mirror must hold."""
        return (self.commit,)

    @property
    def other_repositories(self) -> tuple[str, ...]:
        """Further mirrors that its trial reads."""
        return ()


@dataclass(frozen=True)
class Mark:
    question: Enum
    right: bool
    detail: str = ""


@dataclass(frozen=True)
class LeftOut:
    """Why a case is missing from a total in which a reader could expect it."""

    reason: str


Marks = Iterator[Mark | LeftOut]


@dataclass(frozen=True)
class Site:
    """Where a case is tried. Only `clone` may be written to."""

    clone: Repository
    upstream: Repository
    product: Product
    others: Mapping[str, Repository]


C = TypeVar("C", bound=Case)


@dataclass(frozen=True)
class Group(Generic[C]):
    name: str
    # The values are the table's rows. One member is named RAN, and counts the trials that gave an answer.
    questions: type[Enum]
    score: Callable[[Site, C], Marks]
    # None if the cases are BackportBench's.
    cases: Callable[[], list[C]] | None
    # A run that needs more processor time than this has failed.
    seconds: int | None = 30


def labelled(name: str) -> list[dict[str, Any]]:
    file = Path(__file__).with_name("labels") / f"{name}.jsonl"
    return [json.loads(line) for line in file.read_text().splitlines()]

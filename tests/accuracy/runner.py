"""Trying a group's cases in worker processes, and counting the marks."""

import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from tests.accuracy.clones import Clones
from tests.accuracy.model import C, Group, LeftOut, Mark, Site
from tests.accuracy.product import Product
from tests.accuracy.repository import GitFailed


@dataclass
class Tally:
    right: Counter[Enum] = field(default_factory=Counter)
    total: Counter[Enum] = field(default_factory=Counter)

    def add(self, mark: Mark) -> None:
        self.right[mark.question] += mark.right
        self.total[mark.question] += 1


def measure(group: Group[C], cases: Sequence[C], clones: Clones, jobs: int) -> Tally:
    batches = defaultdict(list)
    for case in cases:
        batches[case.repository, case.upstream].append(case)
    tally = Tally()
    for position, ((name, upstream_name), batch) in enumerate(batches.items(), 1):
        _say(f"{group.name}, repository {position} of {len(batches)}: {name} (cases: {len(batch)})")
        upstream = clones.mirror(upstream_name)
        others = {other: clones.mirror(other) for case in batch for other in case.other_repositories}
        with clones.mirror(name).scratch_clone() as clone, tempfile.TemporaryDirectory() as cache:
            site = Site(clone, upstream, Product(clone.path, upstream.path, Path(cache), group.seconds), others)
            # Processes and not threads, because each run forks, which is safe only with one thread.
            with ProcessPoolExecutor(jobs, get_context("fork")) as pool:
                for case, marks in zip(batch, pool.map(partial(_try, group, site), batch), strict=True):
                    _record(f"{name} {case.commit[:10]}", marks, tally)
    return tally


def _try(group: Group[C], site: Site, case: C) -> list[Mark | LeftOut]:
    try:
        return list(group.score(site, case))
    except GitFailed as error:
        return [Mark(group.questions["RAN"], False, f"the trial could not be made or marked: {error}")]


def _record(case: str, marks: list[Mark | LeftOut], tally: Tally) -> None:
    for mark in marks:
        if isinstance(mark, LeftOut):
            _say(f"  Left out {case}: {mark.reason}")
            continue
        tally.add(mark)
        if not mark.right:
            _say(f"  Missed {case}: {mark.question.value}" + (f" ({mark.detail})" if mark.detail else ""))


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)

"""Judged commits, kept between jobs for as long as nothing that the verdicts rest on has changed."""

import pickle
import zlib
from collections.abc import Hashable
from dataclasses import dataclass

from bot.base.errors import BotError
from bot.base.memo import Memo
from bot.github.sources import Sources
from bot.project.upstream.model import UpstreamPull
from bot.tasks.validate.model import Report

_ROOM_BYTES = 16 << 20


@dataclass(frozen=True)
class Judged:
    report: Report
    # The tips of the fork's branches, if a verdict asked for them.
    fork_tips: list[str] | None


class KeptReports:
    """Packed, so that their size is known and no job can change another's."""

    def __init__(self) -> None:
        self._kept: Memo[bytes] = Memo(_ROOM_BYTES)

    def keep(self, key: Hashable, judged: Judged, sources: Sources) -> None:
        """The key must stand for the commits and the whole policy."""
        upstreams = sources.upstreams_in_use
        if judged.report.problem or any(upstream.made_do for upstream in upstreams.values()):
            return
        seen = {name: upstream.seen for name, upstream in upstreams.items()}
        packed = zlib.compress(pickle.dumps((judged, seen)), 1)
        self._kept.put(key, packed, len(packed))

    def recall(self, key: Hashable, sources: Sources) -> Judged | None:
        if not (packed := self._kept.get(key)):
            return None
        judged: Judged
        judged, seen = pickle.loads(zlib.decompress(packed))
        if judged.fork_tips is not None and judged.fork_tips != sources.fork_branch_tips():
            return None
        return judged if all(_is_as_seen(sources, name, *seen[name]) for name in seen) else None


def _is_as_seen(sources: Sources, name: str, refs: str, pulls: dict[int, UpstreamPull]) -> bool:
    upstream = sources.upstream(name)
    try:
        upstream.open()
    except BotError:
        return False
    return upstream.seen[0] == refs and upstream.pulls(pulls) == pulls

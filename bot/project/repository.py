"""What judging needs of a fork and its upstreams, whether they are a clone or the server's mirrors."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from bot.git.run import Git
from bot.project.upstream.source import Upstream

# The name under which the fork's main upstream is asked for when only its clone is known.
UNNAMED = ""

UpstreamFor = Callable[[str], Upstream]


@dataclass(frozen=True)
class ForkRepository:
    git: Git
    # The tips of its default and release branches: what its maintainers have let in.
    branch_tips: Callable[[], Iterable[str]]
    # Where to keep what is fetched about its dependencies.
    cache: Path | None = None

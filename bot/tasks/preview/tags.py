"""The tags with which a fork starts its subjects, such as `[nrf noup]`, where citations are trailers."""

import re
from collections import defaultdict
from dataclasses import dataclass

from bot.git.lineage import own_commits
from bot.git.workbench import Workbench
from bot.project.config.policy import Policy
from bot.project.conventions import convention_of
from bot.project.project import Project

# A tag with a digit names a branch or a ticket.
_TAG = re.compile(r"\[[^\]\d]{2,30}\](?= )")
_PROPOSED = re.compile(r"^upstream[ -](?:pr|pull request)\b", re.I | re.M)
_COMMITS = 300
_LEAST = 3


@dataclass(frozen=True)
class SubjectTags:
    # Those of the fork's own changes, the commonest first, and that of its picks.
    own: list[str]
    pick: str | None


def subject_tags(project: Project, tip: str) -> SubjectTags:
    """A rebase leaves `-x` lines in the fork's own commits too, so only a citation of upstream's counts."""
    upstream = project.upstream()
    upstream.open()
    kinds: dict[str, list[str]] = defaultdict(list)
    with Workbench(project.clone.git, upstream.git) as bench:
        commits = own_commits(bench.git, tip, upstream.tips.all).commits[-_COMMITS:]
    for commit in commits:
        if tag := _TAG.match(commit.subject):
            reading = convention_of(Policy(convention="trailer")).read(commit.message)
            is_pick = any(map(upstream.history.named, reading.commits))
            # Its pull request may have yet to merge, so it is neither.
            kinds[tag[0]].append("pick" if is_pick else "proposed" if _PROPOSED.search(commit.message) else "own")
    common = sorted((tag for tag in kinds if len(kinds[tag]) >= _LEAST), key=lambda tag: -len(kinds[tag]))

    def mostly(kind: str) -> list[str]:
        return [tag for tag in common if 2 * kinds[tag].count(kind) > len(kinds[tag])]

    return SubjectTags(mostly("own"), next(iter(mostly("pick")), None))

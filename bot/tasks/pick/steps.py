"""The steps that an upstream pull request comes to."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.git.objects import Commit, read_commits
from bot.git.patches import Span
from bot.git.replay import Replay
from bot.git.workbench import Workbench
from bot.project.conventions import DEFAULT_CONVENTION
from bot.project.conventions.model import Convention
from bot.project.conventions.trailers import co_authors
from bot.project.upstream.model import Landing
from bot.project.upstream.source import Upstream

# GitHub's subject for the merge of a fix that was prepared in private, under a security advisory.
PRIVATE_FIX = "Merge commit from fork"
_LONGEST_TITLE = 120
_NO_PROSE = re.compile(r"$|\w+(?:-\w+)+: |\(cherry picked|-{3,}$")
_CLOSES = re.compile(r"(\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+)(?:#|GH-)(?=[0-9]+\b)", re.IGNORECASE)
_ORDER = re.compile(
    r"(?:Add|Avoid|Check|Enforce|Ensure|Escape|Fix|Limit|Prevent|Reject|Remove|Restrict|Stop|Validate) "
)


@dataclass(frozen=True)
class Step:
    """Apply `commit.parent..commit.sha`, keep its author, and use this message."""

    commit: Commit
    message: str
    # The whole change that the step is part of. Where a branch has that, the step is not tried.
    whole: Span | None = None
    # The commit to take the author from instead: a merge's own author only pressed the button.
    authored_as: str | None = None
    # Squash into the previous commit, and use this message.
    folds: bool = False
    # It edits vendored code by hand, so a conflict there is a conflict in source.
    patches_vendor: bool = False
    # In these files it only repeats what the branch has from upstream, so at a conflict the branch's file stays.
    yields: tuple[str, ...] = ()
    # Its whole change is in generated files, so nothing would be left of it to generate them from.
    is_all_generated: bool = False

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def author_source(self) -> str:
        return self.authored_as or self.commit.sha


def steps_for(
    upstream: Upstream, landing: Landing, repository: str | None = None, convention: Convention = DEFAULT_CONVENTION
) -> list[Step]:
    """What landed, oldest first. Give `repository` if the subjects must name it, as for a further upstream."""
    landed = read_commits(upstream.git, landing.commits)
    number = landing.pull.number or None

    def step(commit: Commit, message: str) -> Step:
        return Step(
            commit,
            convention.cite(naming_upstream(retitled(message), upstream), commit.sha, number, repository),
            landing.span,
        )

    if not landing.is_merge:
        return [step(landed[sha], landed[sha].exact_message) for sha in landing.commits]
    merge = landed[landing.after]
    originals = upstream.originals(landing)
    if _add_up(upstream, originals, merge):
        return [step(commit, commit.exact_message) for commit in originals]
    whole = step(merge, joint_message(landing.pull.title, merge, originals))
    return [replace(whole, authored_as=originals[0].sha if originals else None)]


def naming_upstream(message: str, upstream: Upstream) -> str:
    """GitHub reads `Fixes #7` as an order to close issue 7 of the repository in which the commit lands."""
    place = f"{upstream.name}#" if upstream.name else "upstream's issue "
    return message if upstream.is_own else _CLOSES.sub(lambda keyword: keyword[1] + place, message)


def _add_up(upstream: Upstream, commits: Sequence[Commit], merge: Commit) -> bool:
    with Workbench(upstream.git) as bench:
        replay = Replay(bench, merge.parent)
        return replay.apply(commit.span for commit in commits) and replay.tree == merge.tree


def joint_message(title: str, merge: Commit, originals: Sequence[Commit]) -> str:
    if len(originals) == 1:
        return originals[0].exact_message
    return "\n\n".join(
        [
            title or title_of(merge),
            *(f"* {commit.exact_message.rstrip()}" for commit in originals),
            co_authors(originals),
        ]
    )


def title_of(commit: Commit) -> str:
    """GitHub puts a pull request's title below the subject of its merge, and a copy of that keeps both."""
    if commit.subject.startswith(PRIVATE_FIX):
        return _what_it_does(commit.message) or commit.subject
    is_githubs = commit.subject.startswith("Merge pull request ")
    title = commit.message.partition("\n")[2].strip().partition("\n")[0].strip() if is_githubs else ""
    return title.removeprefix("* ") if title and not title.startswith("(cherry picked") else commit.subject


def retitled(message: str) -> str:
    """With a subject that says what the commit does, if GitHub gave it the subject of a private fix."""
    subject, _, body = message.partition("\n")
    if not subject.startswith(PRIVATE_FIX):
        return message
    title = _what_it_does(message) or "Fix a vulnerability that was reported in private"
    first, _, rest = body.strip().partition("\n\n")
    return f"{title}\n\n{rest if first.removeprefix('* ').rstrip('.') == title else body.strip()}"


def _what_it_does(message: str) -> str:
    """A title from the body: its first line if that stands alone, or else a sentence such as "Fix ..."."""
    paragraphs = [
        text for text in re.split(r"\n\s*\n", message.partition("\n")[2].strip()) if not _NO_PROSE.match(text)
    ]
    sentences = [re.split(r"(?<=\.) ", " ".join(text.split()).removeprefix("* "))[0].rstrip(".") for text in paragraphs]
    if not sentences or "\n" not in paragraphs[0]:
        return textwrap.shorten("".join(sentences[:1]), _LONGEST_TITLE, placeholder="...")
    return textwrap.shorten(next(filter(_ORDER.match, sentences), sentences[0]), _LONGEST_TITLE, placeholder="...")

"""The commits that an upstream pull request comes to, and writing them without a work tree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.conventions import DEFAULT_CONVENTION
from bot.conventions.model import Convention
from bot.conventions.trailers import co_authors
from bot.git.objects import Commit, read_commits
from bot.git.patches import Span
from bot.git.replay import Replay
from bot.git.workbench import Workbench
from bot.git.write import write_commit
from bot.upstream.model import Landing
from bot.upstream.source import Upstream

# GitHub's subject for the merge of a fix that was prepared in private, under a security advisory.
PRIVATE_FIX = "Merge commit from fork"


@dataclass(frozen=True)
class Step:
    """Apply `commit.parent..commit.sha`, keep its author, and use this message."""

    commit: Commit
    message: str
    # The whole change that the step is part of. Where a branch has that, the step is not tried.
    whole: Span | None = None
    # The commit to take the author from instead: a merge's own author only pressed the button.
    authored_as: str | None = None

    @property
    def author_source(self) -> str:
        return self.authored_as or self.commit.sha


@dataclass(frozen=True)
class Applied:
    """`head` has every step before `failed`. If nothing failed and it has not moved, the change was already there."""

    head: str
    conflicts: tuple[str, ...]
    failed: Step | None


def steps_for(
    upstream: Upstream, landing: Landing, repository: str | None = None, convention: Convention = DEFAULT_CONVENTION
) -> list[Step]:
    """What landed, oldest first. Give `repository` if the subjects must name it, as for a further upstream."""
    landed, number = read_commits(upstream.git, landing.commits), landing.pull.number or None

    def step(commit: Commit, message: str) -> Step:
        return Step(commit, convention.cite(message, commit.sha, number, repository), landing.span)

    if not landing.is_merge:
        return [step(landed[sha], landed[sha].message) for sha in landing.commits]
    merge, originals = landed[landing.after], upstream.originals(landing)
    if _add_up(upstream, originals, merge):
        return [step(commit, commit.message) for commit in originals]
    whole = step(merge, joint_message(landing.pull.title, merge, originals))
    return [replace(whole, authored_as=originals[0].sha if originals else None)]


def apply_steps(bench: Workbench, steps: Sequence[Step], onto: str, committer: str | None = None) -> Applied:
    """Write the commits in `bench.git`, up to the first conflict. Steps that change nothing are skipped."""
    replay, head = Replay(bench, onto), onto
    start_tree = replay.tree
    present: dict[Span, bool] = {}
    done = 0
    for position, step in enumerate(steps):
        if step.whole and step.whole not in present:
            present[step.whole] = replay.has(step.whole)
        if position < done or (step.whole and present[step.whole]):
            continue
        merged = replay.attempt(step.commit.span)
        if not merged.clean:
            if not (run := _run_already_applied(replay, steps[position:])):
                return Applied(head, merged.conflicts, step)
            done = position + run
        elif not replay.is_idle(merged):
            replay.keep(merged)
            head = write_commit(bench.git, replay.tree, head, step.message, step.author_source, committer)
    return Applied(onto if replay.tree == start_tree else head, (), None)


def _run_already_applied(replay: Replay, steps: Sequence[Step]) -> int:
    """How many steps the tree has as a whole. The first conflicts there if a later one rewrote its lines."""
    for position in range(1, len(steps)):
        if steps[position].commit.parent != steps[position - 1].commit.sha:
            break
        if replay.has((steps[0].commit.parent, steps[position].commit.sha)):
            return position + 1
    return 0


def _add_up(upstream: Upstream, commits: Sequence[Commit], merge: Commit) -> bool:
    with Workbench(upstream.git) as bench:
        replay = Replay(bench, merge.parent)
        return replay.apply(commit.span for commit in commits) and replay.tree == merge.tree


def joint_message(title: str, merge: Commit, originals: Sequence[Commit]) -> str:
    if len(originals) == 1:
        return originals[0].message
    return "\n\n".join(
        [title or title_of(merge), *(f"* {commit.message.rstrip()}" for commit in originals), co_authors(originals)]
    )


def title_of(commit: Commit) -> str:
    """GitHub puts a pull request's title below the subject of its merge."""
    is_githubs = commit.is_merge and commit.subject.startswith(("Merge pull request ", PRIVATE_FIX))
    return (is_githubs and commit.message.partition("\n")[2].strip().partition("\n")[0].strip()) or commit.subject

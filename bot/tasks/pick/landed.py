"""What a merged pull request of the fork put on its base, as steps to copy."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from bot.git.objects import Commit, commits_between, iter_commits, merge_base, read_commits
from bot.git.replay import Replay
from bot.git.workbench import Workbench
from bot.project.conventions.trailers import with_origin
from bot.tasks.pick.steps import Step, joint_message

# Those of some commits of the base that other pull requests put there.
Others = Callable[[list[str]], Collection[str]]


@dataclass(frozen=True)
class Landed:
    steps: list[Step]
    # What to give `git cherry-pick` for the same change.
    by_hand: list[str]
    # Its separate commits do not add up to what landed, so one commit stands for them.
    is_joined: bool = False

    @property
    def references(self) -> tuple[str, ...]:
        """What to give `pick`, which needs no word on a merge's parents."""
        return tuple(self.by_hand[2:] if self.by_hand[0] == "-m" else self.by_hand)


def what_landed(bench: Workbench, title: str, base: str, head: str, merged_as: str | None, others: Others) -> Landed:
    """`base` is a tip of the base branch from before the merge. GitHub does not name the commit of every merge."""
    last = read_commits(bench.git, [merged_as or head])[merged_as or head]
    if last.sha == head or (last.is_merge and head not in last.parents):  # pushed, or merged as part of something else
        before = merge_base(bench.git, base if last.sha == head else last.parent, head) or base
        last = replace(read_commits(bench.git, [head])[head], parents=(before,))
        on_base = True
    else:
        on_base = last.is_merge
    originals = [commit for commit in commits_between(bench.git, last.parent, head) if not commit.is_merge]
    if not on_base and (rebased := _rebased(bench, last, base, originals, others)):
        steps = [Step(commit, with_origin(commit.exact_message, commit.sha)) for commit in rebased]
        return Landed(steps, [commit.sha[:12] for commit in rebased])
    whole = ["-m", "1", last.sha[:12]] if last.is_merge else [last.sha[:12]]
    if separate := _as_they_landed(bench, originals, last):
        steps = [
            Step(c, with_origin(c.exact_message, sha if on_base else last.sha), authored_as=sha) for sha, c in separate
        ]
        return Landed(steps, [sha[:12] for sha, _ in separate] if on_base else whole)
    message = joint_message(title, last, originals) if on_base or len(originals) == 1 else last.exact_message
    author = originals[0].sha if on_base and originals else None
    return Landed([Step(last, with_origin(message, last.sha), authored_as=author)], whole, is_joined=True)


def _rebased(bench: Workbench, last: Commit, base: str, originals: Sequence[Commit], others: Others) -> list[Commit]:
    """The commits that a rebase merge made, which keep their authors, dates and messages. None after a squash."""

    def identity(commit: Commit) -> tuple[str, int, str]:
        return commit.email, commit.authored_at, commit.message.strip()

    known = set(map(identity, originals))
    if identity(last) not in known:
        return []
    earlier = list(iter_commits(bench.git, [last.sha], "--first-parent", f"--max-count={len(originals)}"))[1:]
    alike = list(takewhile(lambda commit: commit.sha != base and identity(commit) in known, earlier))
    # The pull request below it in a stack landed commits that look the same.
    foreign = others([commit.sha for commit in alike]) if alike else ()
    return [*reversed(list(takewhile(lambda commit: commit.sha not in foreign, alike))), last]


def _as_they_landed(bench: Workbench, originals: Sequence[Commit], last: Commit) -> list[tuple[str, Commit]]:
    """Each commit's id, and what it added to the base. Nothing unless these add up to what landed."""
    replay = Replay(bench, last.parent)
    parent = last.parent
    found = []
    for commit in originals:
        merged = replay.attempt(commit.span)
        if not merged.clean:
            return []
        if merged.tree != replay.tree:
            replay.keep(merged)
            sha = bench.commit(merged.tree, parent)
            found.append((commit.sha, replace(commit, sha=sha, parents=(parent,), tree=merged.tree)))
            parent = sha
    return found if replay.tree == last.tree else []

"""Finding how somebody resolved the same conflict for another branch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.base.diff import Line, signed
from bot.base.linediff import edits, meaningful
from bot.changes import Locator, Presence, files_with_markers, read_conflicts, read_texts
from bot.git.objects import Commit, object_ids
from bot.git.patches import NO_BLOB, Span
from bot.project.branches import Branch
from bot.project.conventions.trailers import with_origin
from bot.tasks.pick.copies import Copies
from bot.tasks.pick.executor import applies
from bot.tasks.pick.settle import PickSettler
from bot.tasks.pick.steps import Step

# Different resolutions for one branch. If the nearest ones do not apply, a more distant one hardly will.
_MOST_TRIED = 3


@dataclass(frozen=True)
class Reuse:
    # A release branch, a local branch, or a pull request named as `#12`.
    branch: Branch
    commits: tuple[Commit, ...]
    steps: tuple[Step, ...]
    # Whoever committed the resolution. The author is usually the original's.
    committer: str


@dataclass(frozen=True)
class _PickedHunk:
    """One part of the change, as git's cherry-pick puts it before a person."""

    removes: tuple[str, ...]
    adds: tuple[str, ...]
    # In a conflict, what the branch has there. None if the hunk applies.
    conflicts_with: tuple[str, ...] | None = None

    @property
    def lines(self) -> set[Line]:
        lines = (*signed("-", meaningful(self.removes)), *signed("+", meaningful(self.adds)))
        return {line.squeezed for line in lines}


def find_resolution(copies: Copies, onto: str, others: Sequence[Branch]) -> Reuse | None:
    """The commits by which one of the other branches got the change, if those apply where the original does not."""
    locator = copies.locator
    tried = set[object]()
    found = copies.presences(branch.sha for branch in others)
    for branch in others:
        presences = [each[branch.sha] for each in found]
        commits = _copy_on(copies, branch.sha, presences)
        if not commits or (blobs := copies.blobs_changed_by(commits)) in tried:
            continue
        if any(files_with_markers(locator.bench.git, commits).values()):
            continue  # a draft that nobody has resolved yet
        if len(tried) >= _MOST_TRIED:
            break
        tried.add(blobs)
        steps = tuple(Step(commit, _message(copies, commit)) for commit in commits)
        settler = PickSettler(locator.bench, locator.rules)
        is_whole = all(presence.is_proved for presence in presences)
        if applies(locator.bench, steps, onto, settler) and _fits(copies, commits, onto, is_whole):
            committer = locator.bench.git.text("log", "-1", "--format=%cn", commits[-1].sha, "--")
            return Reuse(branch, commits, steps, committer)
    return None


def _copy_on(copies: Copies, tip: str, presences: list[Presence]) -> tuple[Commit, ...]:
    if not presences or any(presence.undone_by or presence.state == "reverted" for presence in presences):
        return ()
    own = copies.locator.lineages([tip])[tip].commits
    if not copies.wanted and (citing := copies.citing(own)):
        return tuple(citing)
    shas = [commit.sha for presence in presences if presence.how in ("pick", "twin") for commit in presence.commits]
    return tuple(copies.locator.commits(dict.fromkeys(shas)))


def _fits(copies: Copies, commits: Sequence[Commit], onto: str, is_whole: bool) -> bool:
    """A resolution may leave out only what its author had before them too: the same hunk, or the same conflict.

    So a hunk that was dropped because that branch lacks the code is never dropped for a branch that has the code.
    """
    locator = copies.locator
    theirs, ours = (set(_hunks(locator, copies.span, tip)) for tip in (commits[0].parent, onto))
    if not is_whole and all(hunk.conflicts_with is None for hunk in theirs):
        return False  # there was nothing to resolve, so it is simply half a pick
    made = {line for commit in commits for hunk in _hunks(locator, commit.span, commit.parent) for line in hunk.lines}
    return all(hunk.lines <= made if hunk.conflicts_with is None else hunk.lines & made for hunk in ours - theirs)


def _hunks(locator: Locator, change: Span, onto: str) -> Iterator[_PickedHunk]:
    """The change's hunks in source files, as they fall on `onto`."""
    bench = locator.bench
    rules = locator.rules
    trial = locator.trial(change, onto)
    paths = [path for path in trial.paths if not (rules.looks_like_a_test(path) or rules.is_note(path))]
    trees = onto, bench.merge(*trial.sides, to_read=True).tree if trial.conflicts else trial.tree
    blobs = object_ids(bench.git, (f"{tree}:{path}" for tree in trees for path in paths))
    texts = read_texts(bench.git, blobs.values())
    for path in paths:
        before, after = (blobs.get(f"{tree}:{path}", NO_BLOB) for tree in trees)
        ours = texts.get(before) or ()
        expected = read_conflicts(texts.get(after) or ())
        if texts.get(after) is None or (path in trial.conflicts and not expected.conflicts):
            # Not a matter of lines: a binary file, or one that either side lacks.
            yield _PickedHunk((), (f"{path} {after}",), (before,) if path in trial.conflicts else None)
            continue
        for conflict in expected.conflicts.values():
            yield _PickedHunk(tuple(conflict.removes), tuple(conflict.adds), tuple(conflict.ours))
        clean = [expected.lines[place] for place in expected.as_ours]
        for edit in edits(ours, clean):
            yield _PickedHunk(tuple(ours[edit.start : edit.end]), tuple(clean[edit.new_start : edit.new_end]))


def _message(copies: Copies, commit: Commit) -> str:
    """Its own, if that cites the change, since it may explain the resolution. Otherwise the one that a pick gets."""
    if copies.citing([commit]) and copies.locator.convention.read(commit.message).well_formed:
        return with_origin(commit.exact_message, commit.sha)
    alike = next((step for step in copies.steps if step.commit.subject in commit.subject), copies.steps[0])
    return with_origin(alike.message, commit.sha)

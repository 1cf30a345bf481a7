"""Which of upstream's pull requests touched the lines at which a commit conflicts."""

from collections.abc import Sequence

from bot.base.linediff import clashes, split_lines
from bot.changes import significant, significant_lines
from bot.git.objects import Commit, iter_commits, read_file
from bot.git.patches import read_patches
from bot.git.run import Git
from bot.project.upstream.history import History, LaterCommit

_MOST_COMMITS = 200
_MOST_NAMED = 5


def culprits(git: Git, history: History, commit: Commit, path: str, target: str) -> list[LaterCommit]:
    """Upstream's changes that wrote the conflicting lines, newest first, or else the last to touch the file."""
    options = ("--no-merges", f"--max-count={_MOST_COMMITS}", "--", f":(top,literal){path}")
    touching = list(iter_commits(git, [target, f"^{commit.sha}"], *options))
    base, ours, theirs = (split_lines(read_file(git, tip, path) or b"") for tip in (commit.parent, target, commit.sha))
    contested = _contested(base, ours, theirs)
    patches = read_patches(git, [other.span for other in touching], lambda _: False, [f":(top,literal){path}"])

    def wrote_them(other: Commit) -> bool:
        hunks = (hunk for file in patches[other.span].files for hunk in file.hunks)
        return any(line.text in contested for hunk in hunks for line in significant_lines(hunk))

    found: dict[int | str, LaterCommit] = {}
    for other in list(filter(wrote_them, touching)) or touching[:1]:
        entry = history.get(other.sha)
        number = history.number_of(entry) if entry else None
        found.setdefault(number or other.sha, LaterCommit(other.sha, other.subject, number))
    return list(found.values())[:_MOST_NAMED]


def _contested(base: Sequence[str], ours: Sequence[str], theirs: Sequence[str]) -> set[str]:
    """The lines of those of upstream's edits that meet one of the commit's."""
    meeting = {edit for edit, _ in clashes(base, ours, theirs)}
    return {line for e in meeting for line in significant([*base[e.start : e.end], *ours[e.new_start : e.new_end]])}

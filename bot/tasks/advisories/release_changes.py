"""The changes that one release brought, as text that can be searched."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from bot.changes import PathRules
from bot.git.objects import Commit, iter_commits
from bot.git.patches import FileChange, Patch, Span, read_patches
from bot.git.run import Git
from bot.project.deps.manifests import kind_of

MOST_COMMITS = 1500
# A merge of more commits joins two lines of development, and each of those is a change of its own.
_LONGEST_PULL = 30
_MOST_LINES = 400
_LONGEST_MESSAGE = 10_000
_NOT_BUILT = re.compile(r"(?:.*/)?\.[^/]*(?:/.*)?|(?:.*/)?(?:Makefile|Vagrantfile|LICENSE|OWNERS|CODEOWNERS)", re.S)


@dataclass(frozen=True)
class ReleaseChange:
    # The commit that landed it, and those that this one merges.
    commit: Commit
    members: tuple[Commit, ...]
    # Its code, without tests, documents, manifests and generated files.
    paths: tuple[str, ...]
    lines: tuple[str, ...]
    test_lines: tuple[str, ...]

    @property
    def messages(self) -> list[str]:
        return [each.message[:_LONGEST_MESSAGE] for each in (self.commit, *self.members)]

    @property
    def titles(self) -> list[str]:
        return [each.subject[:200] for each in (self.commit, *self.members)]


def changes_in(git: Git, rules: PathRules, span: Span) -> list[ReleaseChange]:
    """The newest first."""
    listed = iter_commits(git, [span[1], f"^{span[0]}"], "--topo-order", f"--max-count={MOST_COMMITS}")
    landed = list(_landed({commit.sha: commit for commit in listed}, span[1]))
    spans = [commit.span for commit, _ in landed]
    patches = read_patches(git, spans, rules.is_generated, rules.not_vendored, ("--no-renames",)) if spans else {}
    return [_change(rules, commit, members, patches[commit.span]) for commit, members in landed]


def _landed(commits: Mapping[str, Commit], tip: str) -> Iterator[tuple[Commit, list[Commit]]]:
    taken: set[str] = set()
    tips = [tip]
    while tips:
        line = list(_reached(commits, tips.pop(0), taken, first_parents=True))
        taken.update(commit.sha for commit in line)
        found = []
        for commit in reversed(line):
            members = [x for parent in commit.parents[1:2] for x in _reached(commits, parent, taken)]
            if len(members) > _LONGEST_PULL:
                tips.append(commit.parents[1])
            else:
                taken.update(member.sha for member in members)
                found.append((commit, members))
        yield from reversed(found)


def _reached(
    commits: Mapping[str, Commit], sha: str, taken: set[str], *, first_parents: bool = False
) -> Iterator[Commit]:
    waiting = [sha]
    seen = set()
    while waiting:
        if (sha := waiting.pop()) in commits and sha not in taken and sha not in seen:
            seen.add(sha)
            yield commits[sha]
            waiting += commits[sha].parents[: 1 if first_parents else None]


def _change(rules: PathRules, commit: Commit, members: Sequence[Commit], patch: Patch) -> ReleaseChange:
    def is_code(file: FileChange) -> bool:
        path = file.path
        return not (file.generated or rules.looks_unlike_code(path) or kind_of(path) or _NOT_BUILT.fullmatch(path))

    def lines_of(files: Sequence[FileChange]) -> tuple[str, ...]:
        hunks = [hunk for file in files[:_MOST_LINES] for hunk in file.hunks][:_MOST_LINES]
        return tuple(line.text[:200] for hunk in hunks for line in hunk.lines)[:_MOST_LINES]

    code = list(filter(is_code, patch.files))
    tests = [file for file in patch.files if rules.looks_like_a_test(file.path)]
    return ReleaseChange(commit, tuple(members), tuple(file.path for file in code), lines_of(code), lines_of(tests))

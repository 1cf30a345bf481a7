"""What kind of conflict each file has. It only chooses the advice."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from bot.base.linediff import edits, split_lines, squeezed
from bot.changes import NOT_VENDORED, PathRules, read_conflicts, read_texts
from bot.git.objects import decode_path
from bot.git.run import GitError, lines
from bot.git.trial import Stages, is_absent
from bot.git.workbench import Workbench

ConflictKind = Literal["content", "formatting", "absent", "generated", "other"]
# The budgets: how many files are read, and how many of those are looked for elsewhere, each by how many lines.
_MOST_READ = 100
_MOST_SOUGHT = 5
_MOST_LINES = 40
_CONTEXT = 6
_TELLING = re.compile(r"\w{4}.*\w{3}")
_SHORTEST_LINE = 20


@dataclass(frozen=True)
class ConflictedFile:
    path: str
    kind: ConflictKind
    # For an absent file: the branch's files that have the lines around the change's edits, the likeliest first.
    moved_to: tuple[str, ...] = ()
    # The change removes the file, and the branch has edited it.
    is_removed: bool = False


def describe_conflicts(
    bench: Workbench, rules: PathRules, conflicts: Mapping[str, Stages], base: str, onto: str
) -> tuple[ConflictedFile, ...]:
    """`base` is the commit before the change, and `onto` the branch."""
    found: list[ConflictedFile] = []
    for path, stages in conflicts.items():
        if is_absent(stages):
            is_sought = sum(each.kind == "absent" for each in found) < _MOST_SOUGHT
            found.append(ConflictedFile(path, "absent", _moved_to(bench, stages, base, onto) if is_sought else ()))
        elif rules.is_generated(path):
            found.append(ConflictedFile(path, "generated"))
        else:
            kind = _kind(bench, stages) if len(found) < _MOST_READ else "content" if len(stages) == 3 else "other"
            found.append(ConflictedFile(path, kind, is_removed=stages.keys() == {1, 2}))
    return tuple(found)


def _kind(bench: Workbench, stages: Stages) -> ConflictKind:
    if stages.keys() == {2, 3}:
        texts = read_texts(bench.git, (blob for mode, blob in stages.values() if mode.startswith("100")))
        return "content" if all(texts.get(blob) is not None for _, blob in stages.values()) else "other"
    merged = bench.merge_blobs(stages)
    if not merged or not (conflicts := read_conflicts(split_lines(merged)).conflicts.values()):
        return "other"
    is_formatting = all(squeezed("".join(each.ours)) == squeezed("".join(each.base)) for each in conflicts)
    return "formatting" if is_formatting else "content"


def _moved_to(bench: Workbench, stages: Stages, base: str, onto: str) -> tuple[str, ...]:
    """A file that has those lines in upstream's tree too is only a relative."""
    texts = read_texts(bench.git, (blob for _, blob in stages.values()))
    before, after = (texts.get(stages[stage][1]) or () for stage in (1, 3))
    near = (
        x.strip() for edit in edits(before, after) for x in before[max(edit.start - _CONTEXT, 0) : edit.end + _CONTEXT]
    )
    sought = [line for line in dict.fromkeys(near) if len(line) >= _SHORTEST_LINE and _TELLING.search(line)][
        :_MOST_LINES
    ]
    if not sought:
        return ()
    try:
        own, upstreams = (_lines_by_file(bench, commit, sought) for commit in (onto, base))
    except GitError:  # a partial clone lacks some files
        return ()
    counts = Counter(path for path, _ in own - upstreams)
    ranked = sorted(counts, key=lambda path: (-counts[path], path))
    return tuple(path for path in ranked[:3] if counts[path] >= max(min(2, len(sought)), len(sought) / 3))


def _lines_by_file(bench: Workbench, commit: str, sought: list[str]) -> set[tuple[str, bytes]]:
    options = ("-F", "-I", "-z", "--only-matching", f"--max-count={_MOST_LINES}", "-f", "-")
    output = bench.git.run("grep", *options, commit, "--", *NOT_VENDORED, stdin=lines(sought), ok=(0, 1))
    records = (record.partition(b"\0") for record in output.split(b"\n") if record)
    return {(decode_path(name).partition(":")[2], line) for name, _, line in records}

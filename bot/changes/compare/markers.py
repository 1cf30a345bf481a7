"""Conflict markers that a commit leaves in its files."""

import re
from collections import Counter
from collections.abc import Sequence

from bot.base.diff import texts_of
from bot.git.objects import Commit
from bot.git.patches import FileChange, read_patches
from bot.git.run import Git

_MARKER = re.compile(r"(?:<{7}|>{7}|\|{7})(?: |\r?$)")
# With a `conflict-marker-size`. These could be a banner, so they count only as a pair with labels.
_LONG_MARKER = re.compile(r"(<{8,}|>{8,}) [^<>]+$")


def markers_in(file: FileChange) -> Counter[str]:
    lines = texts_of("+", file.lines)
    long = {match[1]: match[0] for match in map(_LONG_MARKER.match, lines) if match}
    paired = (line for run, line in long.items() if {"<" * len(run), ">" * len(run)} <= long.keys())
    return Counter([*filter(_MARKER.match, lines), *paired])


def files_with_markers(git: Git, commits: Sequence[Commit]) -> dict[str, tuple[str, ...]]:
    """Each commit's files with conflict markers. A merge answers only for those that its parents lacked."""
    spans = {c.sha: [(parent, c.sha) for parent in c.parents or [c.parent]] for c in commits}
    options = ("-M", r"-G^(<{7}|>{7}|\|{7})")
    patches = read_patches(git, (span for each in spans.values() for span in each), lambda _: False, options=options)
    found = {
        sha: [{f.path for f in patches[span].files if markers_in(f)} for span in each] for sha, each in spans.items()
    }
    return {sha: tuple(sorted(set.intersection(*paths))) for sha, paths in found.items()}

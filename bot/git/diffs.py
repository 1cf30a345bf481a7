"""Which paths differ between two trees, from git's raw diff. No blob is read."""

import codecs
from collections.abc import Sequence
from typing import NamedTuple

from bot.git.objects import decode_path
from bot.git.run import Git, lines

# A mode and a blob.
Entry = tuple[str, str]
RAW_DIFF = ("diff-tree", "-r", "--raw", "--no-abbrev", "--ignore-submodules=none")


class RawChange(NamedTuple):
    path: str
    old_path: str
    old: Entry
    new: Entry


def parse_raw(line: bytes) -> RawChange:
    """A line has a colon, two modes, two ids, a letter and one path. A rename has two paths."""
    facts, *names = line[1:].rstrip(b"\n").split(b"\t")
    old_mode, new_mode, old_blob, new_blob, _ = facts.decode().split()
    paths = list(map(_unquoted, names))
    return RawChange(paths[-1], paths[0], (old_mode, old_blob), (new_mode, new_blob))


def _unquoted(name: bytes) -> str:
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return decode_path(name)


def changed_entries(git: Git, old: str, new: str, pathspec: Sequence[str] = ()) -> dict[str, tuple[Entry, Entry]]:
    """The old and the new entry of every path that differs between two trees."""
    changes = map(parse_raw, git.run(*RAW_DIFF, "--no-renames", old, new, "--", *pathspec).splitlines())
    return {change.path: (change.old, change.new) for change in changes}


def changed_paths(git: Git, old: str, new: str) -> list[str]:
    """Every path that differs, so both paths of a rename."""
    return list(changed_entries(git, old, new))


def first_wider_than(git: Git, shas: Sequence[str], most_files: int) -> str | None:
    """The first of the commits that changes more files than that. The rest of its files are never listed."""
    if not shas:
        return None
    sha = b""
    files = 0
    with git.start(*RAW_DIFF, "--stdin", "--root", "--no-renames", stdin=lines(shas)) as process:
        for line in process.stdout:
            sha, files = (sha, files + 1) if line.startswith(b":") else (line, 0)
            if files > most_files:
                return sha.decode().strip()
    return None

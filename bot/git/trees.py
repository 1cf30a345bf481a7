"""Reading the entries of trees, without their content."""

from collections.abc import Collection, Iterator, Sequence, Set

from bot.git.objects import decode_path
from bot.git.patches import ABSENT, NO_BLOB
from bot.git.run import Git

# A mode and a blob.
Entry = tuple[str, str]
NO_ENTRY: Entry = (ABSENT, NO_BLOB)
_MOST_PATHSPECS = 60


def pathspec_if_few(paths: Collection[str]) -> list[str]:
    """Empty for many paths: git tries every pathspec on every path, so it is quicker to list all and filter them."""
    return [f":(top,literal){path}" for path in paths] if len(paths) <= _MOST_PATHSPECS else []


def changed_entries(git: Git, old: str, new: str, pathspec: Sequence[str] = ()) -> dict[str, tuple[Entry, Entry]]:
    """The old and the new entry of every path that differs between two trees."""
    options = ("-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
    fields = git.run("diff-tree", *options, old, new, "--", *pathspec).split(b"\0")
    facts = (entry[1:].decode().split() for entry in fields[:-1:2])
    return {decode_path(path): ((e[0], e[2]), (e[1], e[3])) for e, path in zip(facts, fields[1::2], strict=True)}


def list_entries(git: Git, commit: str, paths: Collection[str] = ()) -> Iterator[tuple[str, Entry]]:
    """Every file at or below these paths, or else in the whole tree."""
    return _entries(git, commit, [f":(literal){path}" for path in paths])


def files_among(git: Git, commit: str, paths: Set[str]) -> set[str]:
    """Those of the paths that are files of the commit."""
    if not paths:
        return set()
    tops = pathspec_if_few({path.partition("/")[0] for path in paths})
    return {path for path, _ in _entries(git, commit, tops) if path in paths}


def list_files(git: Git, commit: str, folder: str) -> dict[str, str]:
    """The blob of each ordinary file below a folder, by its path from there. Any other entry has an empty id."""
    entries = list_entries(git, commit, [folder] if folder else [])
    return {path.removeprefix(folder): blob if mode.startswith("100") else "" for path, (mode, blob) in entries}


def _entries(git: Git, commit: str, pathspec: Sequence[str]) -> Iterator[tuple[str, Entry]]:
    for line in decode_path(git.run("ls-tree", "-r", "-z", commit, "--", *pathspec)).split("\0")[:-1]:
        facts, _, path = line.partition("\t")
        yield path, (facts[:6], facts[-40:])

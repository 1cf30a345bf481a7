"""Reading the entries of trees, without their content."""

from collections.abc import Collection, Iterator, Sequence, Set

from bot.git.diffs import Entry
from bot.git.objects import decode_path
from bot.git.patches import ABSENT, NO_BLOB
from bot.git.run import Git

NO_ENTRY: Entry = (ABSENT, NO_BLOB)
_MOST_PATHSPECS = 60


def pathspec_if_few(paths: Collection[str]) -> list[str]:
    """A pathspec for the paths, or none if they are many. It is then quicker to list all and filter them."""
    return [f":(top,literal){path}" for path in paths] if len(paths) <= _MOST_PATHSPECS else []


def list_entries(git: Git, commit: str, paths: Collection[str] = ()) -> Iterator[tuple[str, Entry]]:
    """Every file at or below these paths, or else in the whole tree."""
    return _entries(git, commit, [f":(literal){path}" for path in paths])


def top_entries(git: Git, tree: str) -> list[tuple[str, str, str]]:
    """The name, the mode and the id of each file and folder at the top."""
    records = (decode_path(record).partition("\t") for record in git.run("ls-tree", "-z", tree).split(b"\0")[:-1])
    return [(name, facts.split()[0], facts.split()[2]) for facts, _, name in records]


def files_among(git: Git, commit: str, paths: Set[str]) -> set[str]:
    """The paths that are files of the commit."""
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

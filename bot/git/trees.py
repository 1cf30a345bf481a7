"""Reading the entries of trees, without their content."""

from bot.git.objects import decode_path
from bot.git.run import Git


def changed_entries(git: Git, old: str, new: str) -> dict[str, tuple[str, str]]:
    """The new mode and blob of every path that differs between two trees."""
    fields = git.run("diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", old, new).split(
        b"\0"
    )
    facts = (entry.decode().split() for entry in fields[:-1:2])
    return {decode_path(path): (entry[1], entry[3]) for entry, path in zip(facts, fields[1::2], strict=True)}


def list_files(git: Git, commit: str, folder: str) -> dict[str, str]:
    """The blob of each ordinary file below a folder, by its path from there. Any other entry has an empty id."""
    found = {}
    for entry in git.run("ls-tree", "-r", "-z", commit, "--", *([f":(literal){folder}"] if folder else [])).split(
        b"\0"
    )[:-1]:
        facts, _, path = entry.partition(b"\t")
        mode, _, blob = facts.decode().split()
        found[decode_path(path).removeprefix(folder)] = blob if mode.startswith("100") else ""
    return found

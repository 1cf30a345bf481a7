"""Writing commits in somebody else's name, and carrying them into another repository."""

from collections.abc import Iterable, Sequence

from bot.git.run import Git, lines


def write_commit(git: Git, tree: str, parent: str, message: str, authored_as: str, committer: str | None = None) -> str:
    """With the author and date of the commit `authored_as`. `committer` is a line from `git var`."""
    # Not commit-tree, which trims names such as "Jr." and refuses some that old commits have.
    author = git.text("log", "-1", "--encoding=UTF-8", "--date=raw", "--format=%an <%ae> %ad", authored_as, "--")
    committer = committer or git.text("var", "GIT_COMMITTER_IDENT")
    return _write(git, tree, [parent], message, author, committer)


def write_own_commit(git: Git, tree: str, parents: Sequence[str], message: str, committer: str) -> str:
    return _write(git, tree, parents, message, committer, committer)


def _write(git: Git, tree: str, parents: Sequence[str], message: str, author: str, committer: str) -> str:
    headers = [
        f"tree {tree}",
        *(f"parent {parent}" for parent in parents),
        f"author {author}",
        f"committer {committer}",
    ]
    text = "\n".join([*headers, "", message.rstrip(), ""])
    return git.text("hash-object", "-t", "commit", "-w", "--stdin", stdin=text.encode(errors="replace"))


def copy_objects(source: Git, target: Git, tips: Iterable[str], known: str) -> None:
    """What the tips add to the commit `known`. No ref changes."""
    options = ("--revs", "--stdout", "--quiet", "--missing=allow-any")
    pack = source.run("pack-objects", *options, stdin=lines([*tips, f"^{known}"]))
    target.run("index-pack", "--stdin", stdin=pack)

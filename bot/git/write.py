"""Writing commits in somebody else's name, and carrying them into another repository. Their text is bytes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from bot.base.errors import BotError
from bot.git.run import Git, GitError, lines


def write_commit(git: Git, tree: str, parent: str, message: str, authored_as: str, committer: str | None = None) -> str:
    """Write a commit with the author and date of `authored_as`. `committer` is a line from `git var`."""
    # Not commit-tree, which trims names such as "Jr." and refuses some that old commits have.
    [author] = _fields(git, authored_as, "%an <%ae> %ad")
    # Some old commits have a time zone such as +051800, which a newer git and GitHub both refuse.
    author = re.sub(r" [+-]\d{5,}$", " +0000", author)
    committer = committer or git.text("var", "GIT_COMMITTER_IDENT")
    return _write(git, tree, [parent], message, author, committer)


def write_own_commit(git: Git, tree: str, parents: Sequence[str], message: str, committer: str) -> str:
    return _write(git, tree, parents, message, committer, committer)


def _write(git: Git, tree: str, parents: Sequence[str], message: str, author: str, committer: str) -> str:
    headers = [f"tree {tree}", *(f"parent {sha}" for sha in parents), f"author {author}", f"committer {committer}"]
    return write_raw_commit(git, lines([*headers, "", message.rstrip()]))


def write_raw_commit(git: Git, text: bytes) -> str:
    """Since 2.40, git checks what it writes, and would refuse to copy an old commit's odd author line."""
    return git.text("hash-object", "-t", "commit", "-w", "--literally", "--stdin", stdin=text)


def copy_objects(source: Git, target: Git, tips: Iterable[str], known: str) -> None:
    """What the tips add to the commit `known`. No ref changes."""
    options = ("--revs", "--stdout", "--quiet", "--missing=allow-any")
    pack = source.run("pack-objects", *options, stdin=lines([*tips, f"^{known}"]))
    target.run("index-pack", "--stdin", stdin=pack)


def signs_commits(clone: Git) -> bool:
    return clone.text("config", "--type=bool", "commit.gpgSign", ok=(0, 1)) == "true"


def signed_if_wanted(clone: Git, head: str, *known: str) -> str:
    """`head`, or if the clone signs its commits, a signed copy of all that it adds to the commits `known`."""
    if not signs_commits(clone):
        return head
    revisions = lines([head, *(f"^{sha}" for sha in known)])
    copies = dict[str, str]()
    listed = clone.text("rev-list", "--reverse", "--topo-order", "--parents", "--stdin", stdin=revisions)
    for sha, *parents in map(str.split, listed.splitlines()):
        copies[sha] = signed(clone, sha, [copies.get(parent, parent) for parent in parents])
    return copies.get(head, head)


def signed(clone: Git, sha: str, parents: Sequence[str]) -> str:
    tree, name, email, date, message = _fields(clone, sha, "%T", "%an", "%ae", "@%ad", "%B")
    author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": date}
    git = replace(clone, config={**clone.config, "i18n.commitEncoding": "UTF-8"}, env={**clone.env, **author})
    try:
        options = (word for parent in parents for word in ("-p", parent))
        return git.text("commit-tree", "--gpg-sign", *options, tree, stdin=lines([message.rstrip()]))
    except GitError as error:
        raise BotError(f"commit.gpgSign is set, and a commit could not be signed: {error}") from None


def _fields(git: Git, sha: str, *formats: str) -> list[str]:
    """git recodes a commit that declares its encoding. Any other bytes stay as they are."""
    options = ("--encoding=UTF-8", "--date=raw", "--no-notes", f"--format=format:{'%x00'.join(formats)}")
    return git.run("log", "-1", *options, sha, "--").decode(errors="surrogateescape").split("\0")

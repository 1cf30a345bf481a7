"""Giving commits new subjects or citations. Trees, authors and the work tree stay as they are."""

import re
from collections.abc import Callable, Mapping, Sequence

from bot.base.errors import BotError, Remedy
from bot.git.objects import Commit, resolve
from bot.git.run import Git
from bot.git.write import signed, signs_commits, write_raw_commit

_SIGNATURE = re.compile(rb"^gpgsig(?:-sha256)? .*\n(?: .*\n)*", re.M)
_PARENT = re.compile(rb"^parent ([0-9a-f]+)$", re.M)
_ENCODING = re.compile(rb"^encoding (\S+)$", re.M)


def reword(
    git: Git,
    commits: Sequence[Commit],
    subjects: Mapping[str, str],
    edits: Mapping[str, Callable[[str], str]],
) -> tuple[str, int]:
    """Write the new commits, parents first. Returns the new head, and how many signatures could not be kept.

    `edits` change whole messages, and may add only ASCII, since a message keeps its encoding.
    """
    renamed: dict[bytes, bytes] = {}
    unsigned = 0
    signs = signs_commits(git)
    for commit in commits:
        if (
            commit.sha not in subjects
            and commit.sha not in edits
            and not any(parent.encode() in renamed for parent in commit.parents)
        ):
            continue
        headers, _, message = git.run("cat-file", "commit", commit.sha).partition(b"\n\n")
        headers, signatures = _SIGNATURE.subn(b"", headers + b"\n")
        headers = _PARENT.sub(lambda match: b"parent " + renamed.get(match[1], match[1]), headers)
        if commit.sha in subjects:
            old, newline, body = message.lstrip(b"\n").partition(b"\n")
            message = _encode(subjects[commit.sha], old, headers) + (newline or b"\n") + body
        if edit := edits.get(commit.sha):
            message = edit(message.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        new = write_raw_commit(git, headers + b"\n" + message)
        if signs:
            new = signed(git, new, [parent.decode() for parent in _PARENT.findall(headers)])
        renamed[commit.sha.encode()] = new.encode()
        unsigned += bool(signatures) and not signs
    last = commits[-1].sha.encode()
    return renamed.get(last, last).decode(), unsigned


def move_ref(git: Git, ref: str, old: str, new: str) -> None:
    """Move the ref if it still points where it did. The reflog keeps the old commits."""
    git.run("update-ref", "--create-reflog", "-m", "backport-bot fix", ref, new, old)


def require_no_operation_under_way(git: Git) -> None:
    operations = {
        "rebase-merge": "rebase",
        "rebase-apply": "rebase",
        "MERGE_HEAD": "merge",
        "CHERRY_PICK_HEAD": "cherry-pick",
        "REVERT_HEAD": "revert",
    }
    for marker, operation in operations.items():
        # git keeps these two as refs, which need not be files.
        is_ref = marker in ("CHERRY_PICK_HEAD", "REVERT_HEAD")
        if resolve(git, marker) if is_ref else (git.directory / marker).exists():
            raise BotError(
                f"a {operation} is under way; finish it first",
                remedy=Remedy("To give it up instead", f"git {operation} --abort"),
            )


def _encode(subject: str, old: bytes, headers: bytes) -> bytes:
    declared = _ENCODING.search(headers)
    subject = with_bytes_of(old.decode(errors="surrogateescape"), subject)
    try:
        return subject.encode(declared[1].decode() if declared else "utf-8", errors="surrogateescape")
    except (LookupError, UnicodeError):
        return subject.encode(errors="surrogateescape")


def with_bytes_of(old: str, new: str) -> str:
    """Bytes that were not UTF-8 were read as U+FFFD. Put back what stood there."""
    for lost in re.findall("[\udc80-\udcff]+", old):
        new = new.replace(lost.encode(errors="surrogateescape").decode(errors="replace"), lost, 1)
    return new

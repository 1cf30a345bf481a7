"""Reading commits, refs and blobs."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from bot.base.limits import MESSAGE_BYTES, RANGE_COMMITS, TooLarge
from bot.git.run import EMPTY_TREE, Git, lines

_FORMAT = "--format=%H%n%P%n%T%n%an%n%ae%n%at%n%ct%n%B"


@dataclass(frozen=True, slots=True)
class Commit:
    sha: str
    parents: tuple[str, ...]
    tree: str
    author: str
    email: str
    authored_at: int
    committed_at: int
    message: str
    # Only if the message is not UTF-8.
    undecoded: bytes | None = field(default=None, compare=False, repr=False)

    @property
    def exact_message(self) -> str:
        """The message to copy into another commit. It keeps bytes that are not UTF-8, so JSON cannot hold it."""
        return self.undecoded.decode(errors="surrogateescape") if self.undecoded else self.message

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0].rstrip("\r")

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1

    @property
    def has_root_author(self) -> bool:
        return self.email.lower().startswith("root@")

    @property
    def parent(self) -> str:
        return self.parents[0] if self.parents else EMPTY_TREE

    @property
    def span(self) -> tuple[str, str]:
        """The commit's own change."""
        return self.parent, self.sha


def iter_commits(git: Git, revisions: Iterable[str], *options: str) -> Iterator[Commit]:
    """The commits that `git log` lists. `^sha` excludes, and no revision gives no commit."""
    return map(_commit, _records(git, revisions, _FORMAT, *options, cut_short=False))


def iter_messages(git: Git, revisions: Iterable[str]) -> Iterator[tuple[str, int, str, str]]:
    """Each commit's id, time, parents and message, for a whole history. An oversized message is cut short."""
    for record in _records(git, revisions, "--format=%H%n%ct%n%P%n%B", cut_short=True):
        sha, time, parents, message = record.decode(errors="replace").split("\n", 3)
        yield sha, int(time[:18]) if time.isdigit() else 0, parents, message.lstrip("\n")


def _records(git: Git, revisions: Iterable[str], *options: str, cut_short: bool) -> Iterator[bytes]:
    wanted = lines(revisions)
    if not wanted:
        return
    command = ("log", "-z", "--stdin", "--no-notes", "--no-color", "--encoding=UTF-8", *options)
    with git.stream(*command, stdin=wanted) as output:
        rest = b""
        while chunk := output.read(1 << 15):
            first, *others = chunk.split(b"\0")
            rest += first if len(rest) <= MESSAGE_BYTES else b""
            if len(rest) > MESSAGE_BYTES and not cut_short:
                sha = rest[:10].decode()
                raise TooLarge(f"the message of commit {sha} is over the limit of {MESSAGE_BYTES >> 20} MB; shorten it")
            if others:
                *records, rest = rest, *others
                yield from records


def _commit(record: bytes) -> Commit:
    sha, parents, tree, author, email, authored, committed, message = record.decode(errors="replace").split("\n", 7)
    authored_at = int(authored) if authored.isdigit() else 0
    committed_at = int(committed) if committed.isdigit() else 0
    message = message.lstrip("\n")
    undecoded = record.split(b"\n", 7)[7].lstrip(b"\n") if "\ufffd" in message else None
    return Commit(sha, tuple(parents.split()), tree, author, email, authored_at, committed_at, message, undecoded)


def commits_between(git: Git, base: str, head: str) -> list[Commit]:
    """What `head` adds to `base`, parents first."""
    options = ("--topo-order", "--reverse", f"--max-count={RANGE_COMMITS + 1}")
    commits = list(iter_commits(git, [head, f"^{base}"], *options))
    if len(commits) > RANGE_COMMITS:
        raise TooLarge(f"the range is over the limit of {RANGE_COMMITS:,} commits; is its base the right one?")
    return commits


def read_commits(git: Git, shas: Iterable[str]) -> dict[str, Commit]:
    return {commit.sha: commit for commit in iter_commits(git, shas, "--no-walk=unsorted")}


def resolve(git: Git, revision: str) -> str | None:
    """The commit that a name stands for."""
    found = git.text("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}", ok=(0, 1, 128))
    return found if found.isalnum() else None


def merge_base(git: Git, one: str, other: str) -> str | None:
    return git.text("merge-base", one, other, ok=(0, 1)) or None


def tree_of(git: Git, commit: str) -> str:
    return git.text("rev-parse", "--verify", f"{commit}^{{tree}}")


def is_ancestor(git: Git, older: str, newer: str) -> bool:
    with git.start("merge-base", "--is-ancestor", older, newer) as process:
        process.check(ok=(0, 1))
        return process.wait() == 0


def ancestors_among(git: Git, shas: Iterable[str], newer: str) -> set[str]:
    """Those of the commits that `newer` descends from, found in one walk."""
    if not (known := existing(git, shas)):
        return set()
    return known - set(git.text("rev-list", "--stdin", stdin=lines([*known, f"^{newer}"])).split())


def is_shallow(git: Git) -> bool:
    return git.text("rev-parse", "--is-shallow-repository") == "true"


def existing(git: Git, names: Iterable[str]) -> set[str]:
    """Those of the object names, such as an id or `commit:path`, that the repository has."""
    return {name for name, _, _ in _read_objects(git, names, "--batch-check")}


def object_ids(git: Git, names: Iterable[str]) -> dict[str, str]:
    """The id behind each `commit:path` that there is, through any symlink. A broken link has git's word for that."""
    return {name: facts[0] for name, facts, _ in _read_objects(git, names, "--batch-check", "--follow-symlinks")}


def iter_blobs(git: Git, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """The content of each blob in turn, behind any symlink in its tree. What is missing is passed over."""
    found = _read_objects(git, names, "--batch", "--follow-symlinks")
    return ((name, data) for name, facts, data in found if facts[1] == "blob")


def _read_objects(git: Git, names: Iterable[str], *options: str) -> Iterator[tuple[str, list[str], bytes]]:
    """Each name that there is, with its id, type and size. `--batch` gives its content too."""
    asked = [name for name in dict.fromkeys(names) if "\n" not in name]
    if not asked:
        return
    with git.objects_only.stream("cat-file", *options, "--buffer", stdin=lines(asked)) as output:
        for name in asked:
            facts = decode_path(output.readline()).split()
            if not facts or not facts[-1].isdecimal():  # missing, ambiguous, or a submodule
                continue
            # A link that leads nowhere has only a word and a size, and is followed by its name.
            has_content = "--batch" in options or len(facts) == 2
            data = output.read(int(facts[-1])) if has_content else b""
            output.read(has_content)
            yield name, facts, data


def read_file(git: Git, commit: str, path: str) -> bytes | None:
    return dict(iter_blobs(git, [f"{commit}:{path}"])).get(f"{commit}:{path}")


def read_refs(git: Git, *prefixes: str) -> dict[str, str]:
    """The commit behind each ref, with tags peeled."""
    fields = "%(refname) %(objecttype) %(objectname) %(*objecttype) %(*objectname)"
    refs = {}
    for line in git.run("for-each-ref", f"--format={fields}", *prefixes).splitlines():
        name, *_, kind, sha = map(os.fsdecode, line.split())
        if commit := sha if kind == "commit" else resolve(git, sha) if kind == "tag" else None:
            refs[name] = commit
    return refs


def decode_path(path: bytes) -> str:
    """Lossless, so that two paths which are not UTF-8 never become one."""
    return path.decode(errors="surrogateescape")

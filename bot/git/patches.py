"""What commits change, read for many commits in one git process and in bounded memory."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from bot.base.diff import Line
from bot.git.diffs import RAW_DIFF, parse_raw
from bot.git.objects import existing
from bot.git.run import EMPTY_TREE, Git, MissingObjects, lines

MEGABYTE = 1 << 20
# Text beyond these limits is kept as digests only.
SOURCE_LIMIT = 5 * MEGABYTE
GENERATED_LIMIT = 1 * MEGABYTE
BATCH_LIMIT = 48 * MEGABYTE

ABSENT = "000000"
NO_BLOB = "0" * 40
PLAIN_FILE = "100644"
SYMLINK = "120000"
SUBMODULE = "160000"

Span = tuple[str, str]  # from one commit to another

_SIGNED = re.compile(r"^([+-])(.*)", re.M)
_RAW = (*RAW_DIFF, "--stdin", "--always", "--root")
_TEXT = ("-p", "-U0", "-l1000", "--no-ext-diff", "--no-textconv", "--no-color", "--indent-heuristic")


@dataclass(frozen=True, slots=True)
class Hunk:
    """One run of removed and added lines. Equal hunks have the same bytes, wherever they stand."""

    digest: bytes
    size: int = field(compare=False)
    text: bytes | None = field(compare=False)

    @property
    def written(self) -> str:
        """The lines as git writes them, each behind its sign."""
        return (self.text or b"").decode(errors="surrogateescape")

    @property
    def lines(self) -> list[Line]:
        return [Line(sign, text) for sign, text in _SIGNED.findall(self.written)]


@dataclass(slots=True)
class FileChange:
    path: str
    old_path: str
    old_mode: str
    new_mode: str
    old_blob: str
    new_blob: str
    hunks: list[Hunk] = field(default_factory=list)
    generated: bool = False
    # The clone lacks one of the blobs.
    unreadable: bool = False

    @property
    def opaque(self) -> bool:
        """The content changed, but not as lines of text."""
        emptied = {self.old_blob.strip("0"), self.new_blob.strip("0")} <= {"", _EMPTY_BLOB}
        return not self.hunks and self.old_blob != self.new_blob and not emptied

    @property
    def paths(self) -> set[str]:
        return {self.path, self.old_path}

    @property
    def lines(self) -> list[Line]:
        return [line for hunk in self.hunks for line in hunk.lines]

    @property
    def entries(self) -> tuple[tuple[str, str], tuple[str, str]]:
        """The mode and the blob, before and after."""
        return (self.old_mode, self.old_blob), (self.new_mode, self.new_blob)


_EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"


@dataclass(slots=True)
class Patch:
    files: list[FileChange] = field(default_factory=list)
    too_large: bool = False

    @property
    def paths(self) -> set[str]:
        return {path for file in self.files for path in file.paths}


def read_patches(
    git: Git,
    spans: Iterable[Span],
    is_generated: Callable[[str], bool],
    pathspec: Sequence[str] = (),
    options: Sequence[str] = ("-M",),
) -> dict[Span, Patch]:
    """`options` are for `git diff-tree`."""
    wanted = list(dict.fromkeys(spans))
    try:
        return _read(git, wanted, is_generated, *options, "--", *pathspec)
    except MissingObjects:
        listed = dict(iter_changed_files(git, wanted, pathspec))
    present = existing(git, (blob for files in listed.values() for file in files for blob in blobs_of(file)))
    lacking = {span: [file for file in listed[span] if not present.issuperset(blobs_of(file))] for span in wanted}
    patches = _read(git, [span for span in wanted if not lacking[span]], is_generated, *options, "--", *pathspec)
    for span in filter(lacking.get, wanted):
        without = (f":(top,literal,exclude){file.path}" for file in lacking[span])
        patches |= _read(git, [span], is_generated, *options, "--", *pathspec, *without)
        patches[span].files += (replace(f, unreadable=True, generated=is_generated(f.path)) for f in lacking[span])
    return patches


def iter_changed_files(
    git: Git, spans: Sequence[Span], pathspec: Sequence[str] = ()
) -> Iterator[tuple[Span, list[FileChange]]]:
    """Paths and blob ids alone, for which no blob is read."""
    with git.stream(*_RAW, "--no-renames", "--", *pathspec, stdin=_requests(spans)) as output:
        patches = parse_patches(output, lambda _: False)
        yield from ((span, patch.files) for patch, span in zip(patches, spans, strict=False))


def _read(git: Git, spans: list[Span], is_generated: Callable[[str], bool], *words: str) -> dict[Span, Patch]:
    if not spans:
        return {}
    bounded = replace(git, config={**git.config, "core.bigFileThreshold": "8m"})
    with bounded.stream(*_RAW, *_TEXT, *words, stdin=_requests(spans)) as output:
        patches = list(parse_patches(output, is_generated))
    if len(patches) != len(spans):
        raise git.failure(f"git diff-tree failed: missing object among {spans[0][1]} and others")
    return dict(zip(spans, patches, strict=True))


def blobs_of(file: FileChange) -> list[str]:
    return [blob for mode, blob in file.entries if mode not in (ABSENT, SUBMODULE)]


def _requests(spans: Iterable[Span]) -> bytes:
    return lines(new if old == EMPTY_TREE else f"{new} {old}" for old, new in spans)


def parse_patches(output: Iterable[bytes], is_generated: Callable[[str], bool]) -> Iterator[Patch]:
    """Parse `diff-tree --stdin --raw -p -U0`: a commit's id, a raw line per file, then each file's hunks."""
    reader = _Reader(is_generated)
    body: list[bytes] | None = None
    for line in output:
        if body is not None:
            if line[:1] in b"+-\\":
                body.append(line)
                continue
            reader.add_hunk(body)
            body = None
        if line.startswith(b"@@"):
            body = []
        elif line.startswith(b":"):
            reader.add_file(line)
        elif line.startswith(b"diff --git "):
            reader.enter_file(line)
        elif line.rstrip(b"\n").isalnum():
            yield from reader.finish_patch()
            reader.start_patch()
    if body is not None:
        reader.add_hunk(body)
    yield from reader.finish_patch()


class _Reader:
    def __init__(self, is_generated: Callable[[str], bool]) -> None:
        self._is_generated = is_generated
        self._batch_room = BATCH_LIMIT
        self.start_patch()
        self._started = False

    def start_patch(self) -> None:
        self._patch = Patch()
        self._started = True
        self._room = {False: SOURCE_LIMIT, True: GENERATED_LIMIT}
        self._position = -1
        self._header = b""

    def finish_patch(self) -> list[Patch]:
        return [self._patch] if self._started else []

    def add_file(self, line: bytes) -> None:
        path, old_path, (old_mode, old_blob), (new_mode, new_blob) = parse_raw(line)
        # Moving a file into vendor/ or out of it changes source.
        generated = self._is_generated(path) and self._is_generated(old_path)
        self._patch.files.append(FileChange(path, old_path, old_mode, new_mode, old_blob, new_blob, [], generated))

    def enter_file(self, header: bytes) -> None:
        # A file that becomes a symlink has one raw line and two sections with the same header.
        if header != self._header:
            self._position = self._position + 1
            self._header = header

    def add_hunk(self, body: list[bytes]) -> None:
        file = self._patch.files[self._position]
        text = b"".join(body)
        self._room[file.generated] -= len(text)
        # Generated text must not use up the room that later commits need for their source.
        reserve = BATCH_LIMIT // 2 if file.generated else 0
        fits = self._room[file.generated] >= 0 and self._batch_room - len(text) >= reserve
        if fits:
            self._batch_room -= len(text)
        elif not file.generated:
            self._patch.too_large = True
        file.hunks.append(Hunk(hashlib.sha256(text).digest(), len(body), text if fits else None))

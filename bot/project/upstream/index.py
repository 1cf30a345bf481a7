"""Keeping an SQLite index of upstream's history in step with git. It is a cache: losing it costs only time."""

import json
import logging
import re
import sqlite3
import struct
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from bot.base.errors import Unavailable
from bot.base.locks import file_lock
from bot.base.progress import progress
from bot.git.objects import existing, iter_messages
from bot.git.run import Git, lines
from bot.project.upstream.mentions import mentions, plain_title, pull_number
from bot.project.upstream.tips import Tips
from bot.project.upstream.touches import RECORD, scan

log = logging.getLogger(__name__)
T = TypeVar("T")

# Part of the file's name, so that a release with another schema builds an index of its own.
VERSION = 2
# How a commit is reached: along first parents, through a plain merge, or inside a pull request.
MAINLINE = 0
SIDELINE = 1
INSIDE = 2
# The commit that brought it in, how directly, and whether the default branch has it.
_Position = tuple[str, int, int]
# Files are noted for this many commits at a time.
_BATCH = 100_000
# Less work than this is over before anybody could read of it.
_WORTH_TELLING = 5000
_TIPS = re.compile(r'\["[0-9a-f]{40}"(?:, "[0-9a-f]{40}")*\]')
_SCHEMA = """
PRAGMA page_size=16384;
PRAGMA journal_mode=WAL;
PRAGMA synchronous=NORMAL;
PRAGMA cache_size=-32000;
CREATE TABLE IF NOT EXISTS state (tips TEXT);
CREATE TABLE IF NOT EXISTS commits (
    sha TEXT PRIMARY KEY, parents TEXT, subject TEXT, title INTEGER, at INTEGER, number INTEGER,
    landing TEXT, depth INTEGER, on_default INTEGER
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS mentions (
    start TEXT, target TEXT, relation TEXT, sha TEXT, PRIMARY KEY (start, target, relation, sha)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS unscanned (commits TEXT);
CREATE TABLE IF NOT EXISTS touches (name BLOB, folder BLOB, records BLOB);
CREATE INDEX IF NOT EXISTS by_path ON touches (name, folder);
"""
# Made after the first filling, which is several times quicker than keeping them up.
_LATER_INDEXES = (
    "by_number ON commits (number) WHERE number IS NOT NULL",
    "by_landing ON commits (landing) WHERE landing != sha",
    "by_title ON commits (title)",
    "by_mentioner ON mentions (sha)",
)
# These say nothing against the file: the disk is full, or someone else has it.
_NO_DAMAGE = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_PROTOCOL,
)


class Index:
    """Damage that shows at any point is mended there, by building the file again."""

    def __init__(self, git: Git, stem: Path) -> None:
        self._git = git
        self._path = stem.with_name(f"{stem.name}-v{VERSION}.sqlite")
        self._lock = self._path.with_suffix(".lock")
        self._read_tips: Callable[[], Tips] | None = None
        self._inode: int | None = None
        self.db = sqlite3.connect(":memory:", check_same_thread=False)
        self._mending(self._connect)

    def _connect(self) -> None:
        self.db.close()
        with file_lock(self._lock):
            self.db = sqlite3.connect(self._path, timeout=60, check_same_thread=False)
            self._inode = self._path.stat().st_ino
            self.db.executescript(_SCHEMA)

    def _discard(self) -> None:
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)

    def update(self, read_tips: Callable[[], Tips]) -> Tips:
        """Tips are read under the lock, so that a slow job cannot take the index back in time."""
        self._read_tips = read_tips
        return self._mending(lambda: self._update(read_tips))

    def rows(self, query: str, *values: object) -> list[Any]:
        return self._mending(lambda: self.db.execute(query, values).fetchall())

    def touches(self, path: str, *, anywhere: bool = False) -> list[tuple[int, bytes, bytes, bytes]]:
        """The time, commit, old blob and new blob of each change to the path, or to its name `anywhere`."""
        name, folder = split_path(path)

        def read() -> list[tuple[int, bytes, bytes, bytes]]:
            self._scan_paths()
            clause, values = ("", [name]) if anywhere else (" AND folder = ?", [name, folder])
            rows = self.db.execute(f"SELECT records FROM touches WHERE name = ?{clause}", values)
            return [record for (records,) in rows for record in RECORD.iter_unpack(records)]

        return self._mending(read)

    def _mending(self, work: Callable[[], T]) -> T:
        try:
            try:
                return work()
            except (sqlite3.Error, UnicodeDecodeError, json.JSONDecodeError, struct.error) as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in _NO_DAMAGE:
                    raise
                log.warning("rebuilding the damaged index of upstream's history: %s", error)
            with file_lock(self._lock):
                if self._path.exists() and self._path.stat().st_ino == self._inode:  # or another job was quicker
                    self._discard()
            self._connect()
            if self._read_tips:
                self._update(self._read_tips)
            return work()
        except sqlite3.Error as error:
            raise Unavailable(f"cannot use the index {self._path}: {error}") from None

    def _update(self, read_tips: Callable[[], Tips]) -> Tips:
        with file_lock(self._lock), self.db:
            tips = read_tips()
            old = self._stored_tips()
            if tips == old:
                return tips
            if old and not self._forget_lost(old, tips):
                old = None
            if old:
                self._add(tips.default, [], known=[old.default])
                self._add(None, sorted(tips.others - old.all), known=[tips.default, *old.all])
            else:
                for table in ("commits", "unscanned", "touches"):
                    self.db.execute(f"DELETE FROM {table}")
                self._add(tips.default, sorted(tips.others), known=[])
            for index in _LATER_INDEXES:
                self.db.execute(f"CREATE INDEX IF NOT EXISTS {index}")
            self.db.execute("DELETE FROM state")
            self.db.execute("INSERT INTO state VALUES (?)", [json.dumps([tips.default, *tips.others])])
        return tips

    def _scan_paths(self) -> None:
        """Note the files of commits not yet scanned. Left until a search needs it."""
        if not self.db.execute("SELECT 1 FROM unscanned LIMIT 1").fetchall():
            return
        with file_lock(self._lock), self.db:
            commits = self._unscanned()
            with progress("indexing the files of upstream's commits", len(commits), least=_WORTH_TELLING) as advance:
                for start in range(0, len(commits), _BATCH):
                    found = scan(self._git, commits[start : start + _BATCH], advance)
                    rows = ((path.rpartition(b"/"), records) for path, records in found)
                    self.db.executemany(
                        "INSERT INTO touches VALUES (?, ?, ?)",
                        ((name, folder, records) for (folder, _, name), records in rows),
                    )
            self.db.execute("DELETE FROM unscanned")

    def _unscanned(self) -> list[tuple[str, int]]:
        """Ids and times, in the order of the history."""
        rows = self.db.execute("SELECT commits FROM unscanned ORDER BY rowid").fetchall()
        return [(sha, at) for (commits,) in rows for sha, at in json.loads(commits)]

    def _stored_tips(self) -> Tips | None:
        row = self.db.execute("SELECT tips FROM state").fetchone()
        if not row:
            return None
        if not isinstance(row[0], str) or not _TIPS.fullmatch(row[0]):
            raise sqlite3.DatabaseError("its record of the tips is spoilt")
        default, *others = json.loads(row[0])
        return Tips(default, frozenset(others))

    def _forget_lost(self, old: Tips, tips: Tips) -> bool:
        """Drop what a force-push or a deleted ref took away. False if the old tips are gone altogether."""
        moved = old.all - tips.all
        if not moved:
            return True
        if existing(self._git, moved) != moved:
            return False
        lost = self._git.text("rev-list", "--stdin", stdin=lines([*moved, *(f"^{sha}" for sha in tips.all)])).split()
        self.db.execute("DELETE FROM commits WHERE sha IN (SELECT value FROM json_each(?))", [json.dumps(lost)])
        if lost:
            gone = set(lost)
            kept = [commit for commit in self._unscanned() if commit[0] not in gone]
            self.db.execute("DELETE FROM unscanned")
            self.db.execute("INSERT INTO unscanned VALUES (?)", [json.dumps(kept)])
        return True

    def _add(self, default: str | None, others: list[str], known: Iterable[str]) -> None:
        tips = [default, *others] if default else others
        if not tips:
            return
        parents: dict[str, str] = {}
        facts: dict[str, tuple[str, int, int, int | None]] = {}
        mentioned = []
        with progress("indexing upstream's commits", least=_WORTH_TELLING) as advance:
            for sha, at, parents[sha], message in iter_messages(self._git, [*tips, *(f"^{sha}" for sha in known)]):
                subject = message.partition("\n")[0].rstrip("\r")
                facts[sha] = subject[:300], title_key(subject), at, pull_number(subject)
                for relation, target in mentions(message):
                    start = (target.partition("@")[0] if target.startswith("#") else target)[:7]
                    mentioned.append((start, target, relation, sha))
                if not len(facts) % 1000:
                    advance(1000)
            numbered = {sha for sha, fact in facts.items() if fact[-1]}
            places: dict[str, _Position] = {}
            _place(places, parents, numbered, [default] if default else [], on_default=1)
            _place(places, parents, numbered, others, on_default=0)
            # In the table's own order, so that SQLite only ever appends.
            self.db.executemany(
                "INSERT OR REPLACE INTO commits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                ((sha, parents[sha], *facts[sha], *places[sha]) for sha in sorted(facts)),
            )
        self.db.executemany("INSERT OR IGNORE INTO mentions VALUES (?, ?, ?, ?)", sorted(mentioned))
        plain = [(sha, facts[sha][2]) for sha, above in parents.items() if " " not in above]
        self.db.execute("INSERT INTO unscanned VALUES (?)", [json.dumps(plain)])


def title_key(subject: str) -> int:
    """A short stand-in for the title. Two titles may share one."""
    return zlib.crc32(plain_title(subject).encode(errors="replace"))


def split_path(path: str) -> tuple[bytes, bytes]:
    folder, _, name = path.encode(errors="surrogateescape").rpartition(b"/")
    return name, folder


def _place(
    placed: dict[str, _Position], parents: Mapping[str, str], numbered: set[str], tips: list[str], on_default: int
) -> None:
    """Note for each commit that the tips reach, and that has no place yet, how it came onto a branch."""
    # Depth first with first parents on top, so that the oldest merge to contain a commit claims it.
    stack: list[tuple[str, str | None, int]] = [(tip, None, MAINLINE) for tip in tips]
    while stack:
        sha, merge, depth = stack.pop()
        while sha in parents and sha not in placed:
            placed[sha] = (merge or sha, depth, on_default)
            first, _, others = parents[sha].partition(" ")
            if others:
                owner = merge or (sha if sha in numbered else None)
                stack += [(other, owner, INSIDE if owner else SIDELINE) for other in others.split()]
            sha = first

"""Keeping an SQLite index of upstream's history in step with git. It is a cache: losing it costs only time."""

import json
import logging
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from bot.base.locks import file_lock
from bot.git.objects import existing, iter_commits
from bot.git.patches import iter_changed_files
from bot.git.run import EMPTY_TREE, Git, lines
from bot.upstream.mentions import mentions, plain_title, pull_number
from bot.upstream.tips import Tips

log = logging.getLogger(__name__)

# Part of the file's name, so that a release with another schema builds an index of its own.
VERSION = 1
# How a commit is reached: along first parents, through a plain merge, or inside a pull request.
MAINLINE, SIDELINE, INSIDE = 0, 1, 2
_BULK_FILES = 300

_SCHEMA = """
CREATE TABLE IF NOT EXISTS state (tips TEXT);
CREATE TABLE IF NOT EXISTS commits (
    sha TEXT PRIMARY KEY, parents TEXT, subject TEXT, title TEXT, at INTEGER, number INTEGER,
    landing TEXT, depth INTEGER, on_default INTEGER
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_number ON commits (number) WHERE number IS NOT NULL;
CREATE INDEX IF NOT EXISTS by_landing ON commits (landing);
CREATE INDEX IF NOT EXISTS by_title ON commits (title);
CREATE TABLE IF NOT EXISTS mentions (
    start TEXT, target TEXT, relation TEXT, sha TEXT, PRIMARY KEY (start, target, relation, sha)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_mentioner ON mentions (sha);
CREATE TABLE IF NOT EXISTS unscanned (sha TEXT PRIMARY KEY, parent TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS touches (
    name BLOB, folder BLOB, sha BLOB, old BLOB, new BLOB, PRIMARY KEY (name, folder, sha)
) WITHOUT ROWID;
"""


class Index:
    def __init__(self, git: Git, stem: Path) -> None:
        self._git = git
        self._path = stem.with_name(f"{stem.name}-v{VERSION}.sqlite")
        self._lock = self._path.with_suffix(".lock")
        with file_lock(self._lock):
            try:
                self.db = self._connect()
            except sqlite3.DatabaseError:
                self.discard()
                self.db = self._connect()

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._path, timeout=60, check_same_thread=False)
        db.executescript(f"PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; {_SCHEMA}")
        return db

    def discard(self) -> None:
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)

    def update(self, read_tips: Callable[[], Tips]) -> Tips:
        """Tips are read under the lock, so that a slow job cannot take the index back in time."""
        with file_lock(self._lock), self.db:
            tips, old = read_tips(), self._stored_tips()
            if tips == old:
                return tips
            if old and not self._forget_lost(old, tips):
                old = None
                self.db.execute("DELETE FROM commits")
            self._add([tips.default], [old.default] if old else [], on_default=True)
            known = old.all if old else frozenset()
            self._add(sorted(tips.others - known), [tips.default, *known], on_default=False)
            self.db.execute("DELETE FROM state")
            self.db.execute("INSERT INTO state VALUES (?)", [json.dumps([tips.default, *tips.others])])
        return tips

    def scan_paths(self) -> None:
        """Note the files of commits not yet scanned. Left until a search needs it, and reads no blob."""
        while self.db.execute("SELECT 1 FROM unscanned").fetchone():
            with file_lock(self._lock), self.db:
                spans = self.db.execute("SELECT parent, sha FROM unscanned LIMIT 5000").fetchall()
                if len(spans) == 5000:
                    log.info("indexing the files of upstream's commits, once")
                for (_, sha), files in iter_changed_files(self._git, spans):
                    if len(files) > _BULK_FILES:
                        files = [file for file in files if "vendor/" not in file.path]
                    self.db.executemany(
                        "INSERT OR IGNORE INTO touches VALUES (?, ?, ?, ?, ?)",
                        [(*split_path(f.path), *map(bytes.fromhex, (sha, f.old_blob, f.new_blob))) for f in files],
                    )
                self.db.executemany("DELETE FROM unscanned WHERE sha = ?", [(sha,) for _, sha in spans])

    def _stored_tips(self) -> Tips | None:
        row = self.db.execute("SELECT tips FROM state").fetchone()
        if not row:
            return None
        default, *others = json.loads(row[0])
        return Tips(default, frozenset(others))

    def _forget_lost(self, old: Tips, tips: Tips) -> bool:
        """Drop what a force-push or a deleted ref took away. False if the old tips are gone altogether."""
        moved = old.all - tips.all
        if not moved:
            return True
        if existing(self._git, moved) != moved:
            self.db.execute("DELETE FROM unscanned")
            return False
        lost = self._git.text("rev-list", "--stdin", stdin=lines([*moved, *(f"^{sha}" for sha in tips.all)]))
        for table in ("commits", "unscanned"):
            self.db.executemany(f"DELETE FROM {table} WHERE sha = ?", [(sha,) for sha in lost.split()])
        return True

    def _add(self, tips: list[str], known: Iterable[str], on_default: bool) -> None:
        if not tips:
            return
        parents: dict[str, tuple[str, ...]] = {}
        numbered: set[str] = set()
        for commit in iter_commits(self._git, [*tips, *(f"^{sha}" for sha in known)]):
            sha, subject, number = commit.sha, commit.subject[:300], pull_number(commit.subject)
            parents[sha] = commit.parents
            if number:
                numbered.add(sha)
            self.db.execute(
                "INSERT OR REPLACE INTO commits VALUES (?, ?, ?, ?, ?, ?, NULL, NULL, ?)",
                (
                    sha,
                    " ".join(commit.parents),
                    subject,
                    plain_title(subject),
                    commit.committed_at,
                    number,
                    on_default,
                ),
            )
            for relation, target in mentions(commit.message):
                start = (target.partition("@")[0] if target.startswith("#") else target)[:7]
                self.db.execute("INSERT OR IGNORE INTO mentions VALUES (?, ?, ?, ?)", (start, target, relation, sha))
        self.db.executemany(
            "INSERT OR IGNORE INTO unscanned VALUES (?, ?)",
            ((sha, (above or [EMPTY_TREE])[0]) for sha, above in parents.items() if len(above) < 2),
        )
        self.db.executemany(
            "UPDATE commits SET landing = ?, depth = ? WHERE sha = ?",
            ((*place, sha) for sha, place in _landings(parents, numbered, tips).items()),
        )


def split_path(path: str) -> tuple[bytes, bytes]:
    folder, _, name = path.encode(errors="surrogateescape").rpartition(b"/")
    return name, folder


def _landings(
    parents: Mapping[str, tuple[str, ...]], numbered: set[str], tips: list[str]
) -> dict[str, tuple[str, int]]:
    """For each commit, the commit that brought it onto a branch, and how directly."""
    placed: dict[str, tuple[str, int]] = {}
    # Depth first with first parents on top, so that the oldest merge to contain a commit claims it.
    stack: list[tuple[str, str | None, int]] = [(tip, None, MAINLINE) for tip in tips]
    while stack:
        sha, merge, depth = stack.pop()
        if sha in placed or sha not in parents:
            continue
        placed[sha] = (merge or sha, depth)
        first, others = parents[sha][:1], parents[sha][1:]
        owner = merge or (sha if sha in numbered else None)
        stack += [(other, owner, INSIDE if owner else SIDELINE) for other in others]
        stack += [(parent, merge, depth) for parent in first]
    return placed

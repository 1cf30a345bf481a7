"""Questions about the commits that upstream's default branch, release branches and tags reach."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from bot.base.names import SHORTEST_ID
from bot.git.run import EMPTY_TREE
from bot.project.upstream.index import INSIDE, Index, title_key
from bot.project.upstream.mentions import Relation, is_revert, plain_title

_COLUMNS = "c.sha, c.parents, c.subject, c.at, c.number, c.landing, c.on_default"
_DEEPEST_REVERT = 6


@dataclass(frozen=True)
class HistoryEntry:
    sha: str
    parents: tuple[str, ...]
    subject: str
    at: int
    # The pull request that its own subject names.
    number: int | None
    # The merge that brought it in, or itself.
    landing: str
    on_default: bool

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1

    @property
    def span(self) -> tuple[str, str]:
        """The commit's own change. That of a merge is what it landed."""
        return self.parents[0] if self.parents else EMPTY_TREE, self.sha

    @property
    def title(self) -> str:
        return plain_title(self.subject)


@dataclass(frozen=True)
class Touch:
    sha: str
    old_blob: str
    new_blob: str


@dataclass(frozen=True)
class LaterCommit:
    """An upstream commit that says it reverts or fixes something."""

    sha: str
    subject: str
    number: int | None


class History:
    def __init__(self, index: Index, repository: str | None = None) -> None:
        self._index = index
        # Without the owner, which changes over the years. If it is not known, any repository may be meant.
        self._name = repository.partition("/")[2] if repository else "%"

    def get(self, sha: str) -> HistoryEntry | None:
        """The commit with this full or abbreviated id."""
        return next(iter(self._select("WHERE sha >= ? AND sha < ? LIMIT 1", sha, f"{sha}g")), None)

    def named(self, sha: str) -> HistoryEntry | None:
        """The commit, if the id names exactly one."""
        found = self._select("WHERE sha >= ? AND sha < ? LIMIT 2", sha, f"{sha}g")
        return found[0] if len(found) == 1 and len(sha) >= SHORTEST_ID else None

    def landing_of(self, number: int) -> HistoryEntry | None:
        """The merge or squash commit that names the number. Imported histories can name it too."""
        # Inside a pull request, `(#12)` after a subject is as likely to be an issue.
        landed = f"(depth < {INSIDE} OR parents LIKE '% %')"
        order = "depth, length(parents) DESC, on_default DESC, at DESC"
        return next(iter(self._select(f"WHERE number = ? AND {landed} ORDER BY {order} LIMIT 1", number)), None)

    def hinted(self, hint: str) -> HistoryEntry | None:
        """The commit that a hint names, as `#50` or by an id."""
        return self.landing_of(int(hint[1:])) if hint.startswith("#") else self.named(hint)

    def nearest_number(self, number: int) -> int | None:
        query = "SELECT number FROM commits WHERE number IS NOT NULL ORDER BY abs(number - ?) LIMIT 1"
        return next((found for (found,) in self._index.rows(query, number)), None)

    def members(self, landing: str) -> list[HistoryEntry]:
        brought = self._select("WHERE landing = ? AND landing != sha", landing)
        return sorted(
            [*brought, *self._select("WHERE sha = ? AND landing = sha", landing)], key=lambda e: (e.at, e.sha)
        )

    def number_of(self, entry: HistoryEntry) -> int | None:
        landing = self.get(entry.landing)
        return landing.number if landing else None

    def titled(self, title: str, most: int) -> list[HistoryEntry]:
        alike = self._select("WHERE title = ? ORDER BY on_default DESC, at DESC LIMIT ?", title_key(title), most + 10)
        return [entry for entry in alike if plain_title(entry.subject) == plain_title(title)][:most]

    def touches(self, path: str, most: int) -> list[Touch]:
        """The newest changes to this path; if it has none, to files of its name elsewhere."""
        return self._newest(self._index.touches(path), most) or self._newest(
            self._index.touches(path, anywhere=True), most // 4
        )

    def _newest(self, records: list[tuple[int, bytes, bytes, bytes]], most: int) -> list[Touch]:
        """Without the commits that a force-push has taken away since."""
        records = sorted(set(records), reverse=True)
        found = list[Touch]()
        while records and (room := most - len(found)):
            touches = [Touch(sha.hex(), old.hex(), new.hex()) for _, sha, old, new in records[:room]]
            query = "SELECT sha FROM commits WHERE sha IN (SELECT value FROM json_each(?))"
            present = {sha for (sha,) in self._index.rows(query, json.dumps([touch.sha for touch in touches]))}
            found += [touch for touch in touches if touch.sha in present]
            del records[:room]
        return found

    def reverts(self, number: int | None, landed: Collection[str]) -> list[LaterCommit]:
        """Reverts that still stand, of the pull request that landed as these commits."""
        return [self._later(entry) for entry in self._standing_reverts(number, landed, _DEEPEST_REVERT)]

    def fixes(self, number: int | None, landed: Collection[str]) -> list[LaterCommit]:
        return [self._later(entry) for entry in self._mentioning("fixes", number, landed)]

    def reverts_of(self, entry: HistoryEntry) -> list[LaterCommit]:
        """Reverts that still stand, of this commit or of its whole pull request."""
        return [self._later(revert) for revert in self._standing(self._about("reverts", entry), _DEEPEST_REVERT)]

    def fixes_of(self, entry: HistoryEntry) -> list[LaterCommit]:
        return [self._later(fix) for fix in self._about("fixes", entry)]

    def _about(self, relation: Relation, entry: HistoryEntry) -> list[HistoryEntry]:
        """What mentions only another commit of the same pull request is not about this one."""
        if entry.landing == entry.sha:
            return self._mentioning(relation, entry.number, [entry.sha])
        merge = self.get(entry.landing) or entry
        return self._mentioning_any(relation, merge.number, [entry, merge], merge.at)

    def _standing_reverts(self, number: int | None, landed: Collection[str], depth: int) -> list[HistoryEntry]:
        return self._standing(self._mentioning("reverts", number, landed), depth)

    def _standing(self, reverts: list[HistoryEntry], depth: int) -> list[HistoryEntry]:
        def undone(revert: HistoryEntry) -> bool:
            # Code that came back inside another change came with the mending that a pick would lack.
            later = self._standing_reverts(self.number_of(revert), [revert.landing], depth - 1) if depth else []
            return any(is_revert(entry.subject) for entry in later)

        return [revert for revert in reverts if not undone(revert)]

    def _mentioning(self, relation: Relation, number: int | None, landed: Collection[str]) -> list[HistoryEntry]:
        """One commit for each later landing that mentions any part of this one."""
        own = [entry for sha in landed for entry in self.members(sha) or filter(None, [self.get(sha)])]
        landed_at = min((entry.at for entry in own if entry.sha in landed), default=0)
        return self._mentioning_any(relation, number, own, landed_at)

    def _mentioning_any(
        self, relation: Relation, number: int | None, own: list[HistoryEntry], landed_at: int
    ) -> list[HistoryEntry]:
        join = "JOIN mentions m ON m.sha = c.sha WHERE m.relation = ? AND m.start = ? AND"

        def naming(name: str) -> list[HistoryEntry]:
            clause = f"{join} (m.target = ? OR m.target LIKE ?)"
            return self._select(clause, relation, name[:7], name, f"{name}@{self._name}" if name[0] == "#" else "")

        by_title = [later for entry in own for later in naming(f"title:{plain_title(entry.subject)}")]
        found = [*naming(f"#{number}"), *(later for later in by_title if not self._names_a_commit(later))]
        found = [entry for entry in found if (self.get(entry.landing) or entry).at >= landed_at]
        for entry in own:
            found += self._select(f"{join} ? LIKE m.target || '%'", relation, entry.sha[:7], entry.sha)
        if relation == "reverts" and own and all(entry.on_default for entry in own):
            # What a release branch takes back still stands on the default branch.
            found = [entry for entry in found if entry.on_default]
        return _one_per_landing(entry for entry in found if entry not in own)

    def _names_a_commit(self, revert: HistoryEntry) -> bool:
        """Titles repeat, so one counts only where the reverted id is of no use, as after a squash merge."""
        query = "SELECT target FROM mentions WHERE sha = ? AND relation = 'reverts'"
        return any(self.get(target) for (target,) in self._index.rows(query, revert.sha))

    def _later(self, entry: HistoryEntry) -> LaterCommit:
        return LaterCommit(entry.sha, entry.subject, self.number_of(entry))

    def _select(self, clause: str, *values: Any) -> list[HistoryEntry]:
        rows = self._index.rows(f"SELECT {_COLUMNS} FROM commits c {clause}", *values)
        return [
            HistoryEntry(sha, tuple(parents.split()), subject, at, number, landing, bool(on_default))
            for sha, parents, subject, at, number, landing, on_default in rows
        ]


def _one_per_landing(entries: Iterable[HistoryEntry]) -> list[HistoryEntry]:
    """Oldest first, and a commit with a subject of its own in preference to its merge."""
    chosen: dict[str, HistoryEntry] = {}
    for entry in sorted(entries, key=lambda entry: (len(entry.parents), entry.at, entry.sha)):
        chosen.setdefault(entry.landing, entry)
    return list(chosen.values())

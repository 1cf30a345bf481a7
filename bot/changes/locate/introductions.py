"""Which commits of a branch brought a change, and which have touched its lines since. Likeness finds them."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field

from bot.base.diff import Line
from bot.changes.compare.model import Comparison
from bot.changes.compare.similarity import LEAST_SHARE
from bot.changes.diff import net_significant_lines
from bot.changes.locate.ancestry import Ancestry
from bot.changes.locate.file_history import FileHistory, FileVersion
from bot.changes.locate.files import Files
from bot.changes.locate.model import Contents, Places
from bot.changes.locate.query import Query
from bot.git.patches import FileChange
from bot.project.deps.bumps import ModuleChange, reaches
from bot.project.deps.likeness import subjects_of
from bot.project.deps.manifests import kind_of
from bot.project.deps.vendoring import holds_versions

# Commits that do not cite the change must have this many of its lines, or a whole hunk in its place.
LEAST_LINES = 3
# Unless they have nothing else, they must also have this much of it together. Less is chance.
_LEAST_UNCITED_SHARE = 0.25
_MOST_LEADS = 40


@dataclass
class Introduction:
    # Oldest first.
    shas: list[str] = field(default_factory=list)
    # It came as a part of a larger commit.
    inside: bool = False
    adapted: bool = False
    impostors: list[str] = field(default_factory=list)


def subjects(query: Query) -> list[ModuleChange]:
    """The modules that the change seems to be about."""
    names = subjects_of(query.modules, query.change.title)
    return sorted((x for x in query.modules if x.name in names), key=lambda module: kind_of(module.manifest) == "lock")


def paths_to_follow(contents: Contents, files: Files) -> set[str]:
    query = contents.query
    tip = contents.tip
    aside = (path for file in query.aside if not file.generated for path in files.homes_of(file, tip))
    manifests = (path for module in subjects(query)[:1] for path in files.homes(tip, module.manifest)[:1])
    return {*aside, *manifests, *(path for state in contents.code for path in (state.path, *state.file.paths))}


class Introductions:
    def __init__(
        self, ancestry: Ancestry, history: FileHistory, files: Files, places: Places, *, explain: bool
    ) -> None:
        self._places = places
        self._ancestry = ancestry
        self._history = history
        self._files = files
        self._explain = explain

    def find(self, contents: Contents, compared: Mapping[str, Comparison], namesakes: Container[str]) -> Introduction:
        """`compared` has what `check` makes of the commits that cite the change. `namesakes` have its title."""
        query = contents.query
        tip = contents.tip
        cited = {sha for sha, comparison in compared.items() if comparison.related}
        leads = self._leads(query, tip, contents)
        found = Introduction(impostors=[sha for sha, each in compared.items() if each.content == "unrelated"])
        self._files.read(e for each in leads.values() for version in each for e in version.file.entries)
        telling = self._telling_lines(query) if leads else set()
        covered = set[Line]()
        is_exact_part = False
        for sha, versions in leads.items():
            shared = set().union(*(version.lines & query.lines for version in versions))
            # Of a pick that was made several times, the newest counts.
            if shared <= covered and shared:
                cited.discard(sha)
            elif sha not in cited and (len(shared & telling) >= LEAST_LINES or self._makes_a_hunk(versions, contents)):
                holds_it = len(shared) >= LEAST_SHARE * len(query.lines)
                # What else such a commit does is only read to say how the change came.
                whole = (
                    net_significant_lines(self._source_files(versions[0]))
                    if self._explain or not holds_it
                    else query.lines
                )
                own = len(whole - query.lines)
                is_part = own <= LEAST_SHARE * len(whole)
                if not (is_part or holds_it or sha in namesakes):
                    continue
                found.shas.append(sha)
                is_part = is_part or sha in namesakes
                found.inside = found.inside or not is_part
                found.adapted = found.adapted or (is_part and own > 0)
                is_exact_part = is_exact_part or not own
            elif sha not in cited:
                continue
            covered |= shared
        if not cited and not is_exact_part and len(covered) < _LEAST_UNCITED_SHARE * len(query.lines):
            return Introduction(impostors=found.impostors)
        found.shas = sorted({*found.shas, *cited}, key=self._ancestry.age, reverse=True)
        found.adapted = found.adapted or not all(compared[sha].exact for sha in cited)
        found.impostors = [sha for sha in found.impostors if sha not in found.shas]
        return found

    def commit_that_passed_version(self, query: Query, tip: str, *, upwards: bool) -> list[str]:
        """The last commit that took the change's first module up to its version, or back below it."""
        for module in subjects(query)[:1]:
            for path in self._files.homes(tip, module.manifest)[:1]:
                versions = self._history.versions(tip, path)
                if path.endswith("go.mod"):  # a module's name is on the line of its version
                    versions = [each for each in versions if any(module.name in line.text for line in each.all_lines)]
                # What came before the change cannot have undone it.
                versions = [x for x in versions if upwards or not self._ancestry.precedes(x.sha, query.change.span[0])]
                self._files.read(entry for each in versions for entry in each.file.entries)
                for each in versions:
                    sides = (self._files.manifest(path, entry) for entry in each.file.entries)
                    if [reaches(module, x.pins.get(module.name) if x else None) for x in sides] == [
                        not upwards,
                        upwards,
                    ]:
                        return [each.sha]
        return []

    def _telling_lines(self, query: Query) -> set[Line]:
        """The change's lines, without the boilerplate that it adds once more to a file."""
        files = [file for file in (*query.code, *query.aside) if not file.unreadable]
        had = ((self._files.text(file.entries[0]).squeezed, net_significant_lines([file])) for file in files)
        return {line for before, lines in had for line in lines if line.is_removed or line.text not in before}

    def _source_files(self, version: FileVersion) -> list[FileChange]:
        files = (each.file for each in self._history.of_commit(version.span))
        return [file for file in files if not file.generated and not holds_versions(file.path)] or [version.file]

    def _leads(self, query: Query, tip: str, contents: Contents) -> dict[str, list[FileVersion]]:
        """The commits that share a line with the change, or make one of its files. Newest first."""
        results = {file.entries[1] for file in query.code}
        leads = defaultdict(list)
        for path in paths_to_follow(contents, self._files) - query.versions.keys():
            for version in self._history.versions(tip, path):
                if version.lines & query.lines or version.file.entries[1] in results:
                    leads[version.sha].append(version)
        # What came before the change cannot be a copy of it.
        later = (sha for sha in leads if not self._ancestry.precedes(sha, query.change.span[0]))
        return {sha: leads[sha] for sha in sorted(later, key=self._ancestry.age)[:_MOST_LEADS]}

    def _makes_a_hunk(self, versions: Iterable[FileVersion], contents: Contents) -> bool:
        for version, state in ((v, s) for v in versions for s in contents.code if v.file.path == s.path):
            if version.file.entries[1] == state.file.entries[1]:
                return True
            old, new = (self._places(*state.file.entries, entry) for entry in version.file.entries)
            if any(new[hunk] and not old[hunk] for hunk in new):
                return True
        return False

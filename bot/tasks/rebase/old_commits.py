"""The fork's commits from before a rebase: their lines, their vendored patches, and which of them the target has."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from bot.changes import NOT_VENDORED, Change, Departure, Locator, Prover, compare_replay
from bot.git.objects import Commit, ancestors_among, existing
from bot.git.patches import PLAIN_FILE, FileChange, Span, iter_changed_files, read_patches
from bot.git.trees import NO_ENTRY, pathspec_if_few
from bot.project.deps.vendoring import is_vendored, patched_by_hand, read_manifests
from bot.project.repository import UNNAMED
from bot.tasks.pick.wanted import change_of, wanted_commit
from bot.tasks.rebase.fates import FileLine, OldCommit, lines_of
from bot.tasks.validate.model import Evidence


class OldCommits:
    def __init__(self, locator: Locator, commits: Sequence[Commit], undo_rebases: Collection[str]) -> None:
        self._locator = locator
        self._git = locator.bench.git
        own = [commit.span for commit in commits if commit.sha not in undo_rebases]
        self._listed = dict(iter_changed_files(self._git, own))
        patches = self.read(own)
        self.all = []
        for commit in commits:
            claim = locator.convention.read(commit.message).claim
            files = patches.get(commit.span, [])
            is_drop = commit.sha in undo_rebases or bool(claim and claim.kind == "drop" and not claim.revert)
            paths = {file.path for file in self._listed.get(commit.span, ())}
            self.all.append(OldCommit(commit, files, paths, is_drop, lines=lines_of(files)))

    def read(self, spans: Iterable[Span], pathspec: Sequence[str] = NOT_VENDORED) -> dict[Span, list[FileChange]]:
        """A rename counts as the lines that it removes and adds, so that a lost one can be traced."""
        patches = read_patches(self._git, spans, lambda _: False, pathspec, options=("--no-renames",))
        return {span: patch.files for span, patch in patches.items()}

    def read_vendored(self, paths: set[str]) -> list[FileChange]:
        """Count the lines of these vendored files among their commits'."""
        touching = [old for old in self.all if not paths.isdisjoint(old.paths)]
        patches = self.read([old.commit.span for old in touching], pathspec_if_few(paths))
        found = list[FileChange]()
        for old in touching:
            files = [file for file in patches[old.commit.span] if file.path in paths]
            old.files = old.files + files
            old.lines = old.lines + lines_of(files)
            found = found + files
        return found

    def lost_patches(self, regenerated: set[str], old_tip: str, result: str, prover: Prover) -> list[Departure]:
        """Edits by hand to vendored files, which the old branch had and the result lacks."""
        found: list[Departure] = []
        vendored = set(filter(is_vendored, regenerated))
        for old in (old for old in self.all if not old.is_drop and not vendored.isdisjoint(old.paths)):
            span = old.commit.span
            manifests = read_manifests(self._git, old.paths, span)
            by_hand = patched_by_hand(self._git, span, self._listed[span], manifests) & vendored
            is_bump = any(map(manifests.is_in_changed_module, vendored.intersection(old.paths)))
            originals = prover.patches_beside_bump(span) if is_bump else {}
            originals = {path: blob for path, blob in originals.items() if path in vendored}
            old.patched = originals.keys()
            for patch, paths in ((span, by_hand), self._patch_alone(old, originals)):
                if paths and (had := paths - {each.path for each in self._lacking(patch, paths, old_tip)}):
                    found += self._lacking(patch, had, result)
        return found

    def _patch_alone(self, old: OldCommit, originals: Mapping[str, str]) -> tuple[Span, set[str]]:
        """The change from the modules' own files to the commit's. A file that only a proxy has counts as new."""
        if not originals:
            return old.commit.span, set()
        bench = self._locator.bench
        known = existing(self._git, filter(None, originals.values()))
        entries = {path: (PLAIN_FILE, blob) if blob in known else NO_ENTRY for path, blob in originals.items()}
        return bench.change_between(bench.with_entries(old.commit.sha, entries), old.commit.sha), set(originals)

    def _lacking(self, change: Span, paths: set[str], tip: str) -> list[Departure]:
        findings = compare_replay(self._locator.bench, change, (tip, tip), lambda differing: differing - paths).findings
        return [
            replace(each, own=()) for x in findings.values() for each in x.departures if each.lacking or each.is_cut
        ]

    def note_what_the_target_has(self, suspects: Sequence[OldCommit], picks: Sequence[Evidence], target: str) -> None:
        """`picks` is what `check` found out about those of them that cite upstream."""
        locator = self._locator
        by_sha = {old.commit.sha: old for old in suspects}
        cited = {}
        in_target = ancestors_among(self._git, (sha for evidence in picks for sha in evidence.landed_as), target)
        for evidence in picks:
            landed = evidence.landed_as if evidence.repository == (locator.policy.upstream or UNNAMED) else ()
            is_sound = landed and not evidence.reverts and not evidence.inherited
            if not (is_sound and evidence.comparison and evidence.comparison.related):
                continue
            if in_target.issuperset(landed):
                origins = [change_of(locator, wanted_commit(locator.upstream, locator.commit(sha))) for sha in landed]
                cited[evidence.commit.sha] = evidence.comparison, origins
        own = {old.commit.sha: Change(old.commit, old.commit.subject) for old in suspects}
        changes = [*own.values(), *(change for _, each in cited.values() for change in each)]
        at = {
            c: found[target] for c, found in zip(changes, locator.locate(changes, [target], explain=False), strict=True)
        }
        for sha, old in by_sha.items():
            if sha in cited and all(at[change].is_proved for change in cited[sha][1]):
                old.is_upstream = True
                old.own_lines = {FileLine(each.path, line) for each in cited[sha][0].foreign for line in each.lines}
            elif at[own[sha]].is_proved:
                old.is_upstream = True
                old.own_lines = {line for line in old.lines if line.path in at[own[sha]].lacking}

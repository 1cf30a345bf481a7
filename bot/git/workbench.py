"""Trial merges that see several repositories' objects and write to none of them."""

import tempfile
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

from bot.base.scratch import scratch_folder
from bot.git.diffs import Entry, changed_entries
from bot.git.objects import Commit, decode_path, existing, iter_blobs
from bot.git.patches import ABSENT, SUBMODULE, Span
from bot.git.run import EMPTY_TREE, Git, MissingObjects, create_bare
from bot.git.trees import NO_ENTRY
from bot.git.trial import Stages, Trial

# Long enough that no line of a file is taken for a marker.
MARKER_SIZE = 123
_KEPT_TRIALS = 1000
IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "backport-bot"), ("EMAIL", "backport-bot@localhost"))
}
# Fixed, so that a conflict's markers are the same each time. Late, since git walks history from the newest commit.
_TRIAL_DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "@4000000000 +0000")


class Workbench:
    """A scratch repository, made at first use and removed on leaving the `with` block."""

    def __init__(self, *sources: Git) -> None:
        self._sources = sources
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        # A plan and its steps make the same trials.
        self._picked = lru_cache(_KEPT_TRIALS)(self._pick)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._folder:
            self._folder.cleanup()

    @cached_property
    def git(self) -> Git:
        self._folder = scratch_folder()
        directory = Path(self._folder.name)
        create_bare(directory)
        stores = dict.fromkeys(f"{source.object_store}\n" for source in self._sources)
        (directory / "objects/info/alternates").write_text("".join(stores))
        config = {"merge.renames": "true", "merge.directoryRenames": "conflict", "merge.default": "text"}
        return Git(directory, config, IDENTITY)

    def merge(self, ours: str, theirs: str, *, to_read: bool = False) -> Trial:
        """With `to_read`, each conflict has the base's lines too, between markers of `MARKER_SIZE`."""
        try:
            return self._merge(ours, theirs, find_renames=True, to_read=to_read)
        except MissingObjects:  # looking for renames reads files that neither side touched
            return self._merge(ours, theirs, find_renames=False, to_read=to_read)

    def _merge(self, ours: str, theirs: str, *, find_renames: bool, to_read: bool) -> Trial:
        config = dict(self.git.config) | ({} if find_renames else {"merge.renameLimit": "1"})
        if to_read:
            config |= {"merge.conflictStyle": "diff3", "core.attributesFile": str(self._long_markers)}
        git = replace(self.git, config=config)
        options = ("-z", "--no-messages", "--allow-unrelated-histories")
        with git.start("merge-tree", "--write-tree", *options, ours, theirs) as process:
            tree, *records = process.stdout.read().split(b"\0")
            process.check(ok=(0, 1))
            if not tree:
                raise git.failure(f"git merge-tree failed: {process.complaint()}")
            stages: dict[str, dict[int, Entry]] = {}
            for facts, _, path in (decode_path(record).partition("\t") for record in records if record):
                mode, blob, stage = facts.split()
                stages.setdefault(path, {})[int(stage)] = mode, blob
            return Trial(self.git, ours, (ours, theirs), tree.decode(), process.wait() == 0, stages, not find_renames)

    def pick(self, change: Span, onto: str, *, despite_missing_blobs: bool = False) -> Trial:
        """What `git cherry-pick` makes of the change on a commit or a tree. The change ends after its start.

        With `despite_missing_blobs`, a file that must be merged, and that a partial clone lacks, is a conflict.
        """
        try:
            return self._picked(change, onto)
        except MissingObjects:
            if not despite_missing_blobs or not (lacking := self._unmergeable(change, onto)):
                raise
        start, end = change
        rest = self.with_entries(end, {path: stages.get(1, NO_ENTRY) for path, stages in lacking.items()})
        trial = self._picked((start, self.commit(rest, start)), onto)
        return replace(trial, clean=False, conflicts={**trial.conflicts, **lacking})

    def changes_nothing(self, change: Span, onto: str) -> bool:
        try:
            return self.pick(change, onto).is_no_op
        except MissingObjects:
            return False

    def change_between(self, old: str, new: str) -> Span:
        """A change that can be picked, from any commit or tree to any other."""
        start = self.commit(old)
        return start, self.commit(new, start)

    def _pick(self, change: Span, onto: str) -> Trial:
        # merge-tree takes a base only since git 2.40, so our side is made to descend from the change's start.
        return replace(self.merge(self.commit(onto, change[0]), change[1]), onto=onto)

    def _unmergeable(self, change: Span, onto: str) -> dict[str, Stages]:
        ours = changed_entries(self.git, change[0], onto)
        theirs = changed_entries(self.git, *change)
        both = {
            path: (*ours[path], theirs[path][1]) for path in ours.keys() & theirs.keys() if ours[path] != theirs[path]
        }
        blobs = {
            path: {blob for mode, blob in sides if mode not in (ABSENT, SUBMODULE)} for path, sides in both.items()
        }
        present = existing(self.git, set().union(*blobs.values()))
        return {
            path: {stage: entry for stage, entry in enumerate(sides, 1) if entry != NO_ENTRY}
            for path, sides in both.items()
            if not present >= blobs[path]
        }

    @cached_property
    def _long_markers(self) -> Path:
        path = self.git.directory / "attributes"
        path.write_text(f"* conflict-marker-size={MARKER_SIZE}\n")
        return path

    def with_entries(self, tree: str, entries: Mapping[str, Entry]) -> str:
        """The tree, with these paths set or removed."""
        git = replace(self.git, env={**self.git.env, "GIT_INDEX_FILE": str(self.git.directory / uuid.uuid4().hex)})
        records = "".join(f"{mode} {blob}\t{path}\0" for path, (mode, blob) in sorted(entries.items()))
        git.run("read-tree", tree)
        git.run("update-index", "-z", "--index-info", stdin=records.encode(errors="surrogateescape"))
        return git.text("write-tree", "--missing-ok")

    def merge_blobs(self, stages: Stages, *options: str) -> bytes | None:
        """What `merge_texts` makes of a conflict. None unless all three sides are text."""
        data = dict(iter_blobs(self.git, (blob for mode, blob in stages.values() if mode.startswith("100"))))
        if len(stages) < 3 or not all(blob in data for _, blob in stages.values()):
            return None
        return self.merge_texts([data[stages[stage][1]] for stage in (1, 2, 3)], *options)

    def merge_texts(self, sides: Sequence[bytes], *options: str) -> bytes | None:
        """Of the base's, ours and theirs. None for binary data.

        Without `options`, conflicts are marked as `merge` marks them with `to_read`.
        """
        options = (*(options or ("--diff3", f"--marker-size={MARKER_SIZE}")), "--stdout")
        with tempfile.TemporaryDirectory(dir=self.git.directory) as folder:
            paths = [Path(folder, name) for name in ("base", "ours", "theirs")]
            for path, data in zip(paths, sides, strict=True):
                path.write_bytes(data)
            with self.git.start("merge-file", *options, *(str(paths[side]) for side in (1, 0, 2))) as process:
                merged = process.stdout.read()
                # The status is the number of conflicts.
                return merged if 0 <= process.wait() < 128 else None

    def write_blob(self, data: bytes) -> str:
        return self.git.text("hash-object", "-w", "--stdin", stdin=data)

    def is_clean_merge(self, commit: Commit) -> bool:
        merged = self.merge(*commit.parents) if len(commit.parents) == 2 else None
        return bool(merged and merged.clean and merged.tree == commit.tree)

    def commit(self, tree: str, parent: str = EMPTY_TREE) -> str:
        parents = () if parent == EMPTY_TREE else ("-p", parent)
        return replace(self.git, env={**self.git.env, **_TRIAL_DATES}).text(
            "commit-tree", f"{tree}^{{tree}}", *parents, "-m", "trial"
        )

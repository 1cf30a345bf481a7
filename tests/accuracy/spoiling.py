"""Trees that are a real backport but for one mistake of the kind that people make."""

import re
import tempfile
from pathlib import Path

from tests.accuracy.backportbench import Backport
from tests.accuracy.baseline import is_code
from tests.accuracy.repository import Repository

# `git merge-file` exits with the number of conflicts, up to 127.
_MERGED_OR_CONFLICTED = range(128)


class Spoiler:
    def __init__(self, clone: Repository, backport: Backport) -> None:
        self._clone, self._fix, self._real, self._branch = clone, backport.fix, backport.commit, f"{backport.commit}^"
        self._changed = clone.changed_paths("--no-renames", self._branch, self._real)
        self._code = list(filter(is_code, self._changed))

    def without_code(self) -> str | None:
        """Only the tests and notes are left. None unless the backport has both those and code."""
        if not self._code or self._code == self._changed:
            return None
        return self._clone.tree_with(self._real, {path: self._clone.blob(self._branch, path) for path in self._code})

    def without_a_hunk(self) -> str | None:
        """The last hunk that adds code of the fix is forgotten. None unless another such hunk remains."""
        original = self._clone.lines("diff", "--unified=0", f"{self._fix}^", self._fix)
        telling = set(filter(_adds_a_statement, original))
        candidates = []
        for path in self._code:
            patch = self._clone.text("diff", "--unified=0", self._branch, self._real, "--", path)
            header, *hunks = patch.split("\n@@ ")
            if "\nnew file" not in header:
                candidates += [f"{header}\n@@ {hunk}\n" for hunk in hunks if telling.intersection(hunk.split("\n"))]
        return self._clone.tree_without(self._real, candidates[-1]) if len(candidates) > 1 else None

    def with_blind_resolutions(self) -> list[str]:
        """Each conflict in the code keeps the branch's side, the fix's, or both. Empty if there is no conflict."""
        resolutions: dict[str, dict[str, str]] = {"--ours": {}, "--theirs": {}, "--union": {}}
        for path in self._code:
            found = [self._clone.blob(commit, path) for commit in (self._branch, f"{self._fix}^", self._fix)]
            versions = [blob for blob in found if blob]
            if versions == found and self._merge(versions) is None:
                for side, blobs in resolutions.items():
                    blobs[path] = self._clone.store(self._merge(versions, side) or "")
        return [self._clone.tree_with(self._real, blobs) for blobs in resolutions.values() if blobs]

    def _merge(self, versions: list[str], *options: str) -> str | None:
        """The merged text, or None at a conflict."""
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, str(position)) for position in range(len(versions))]
            for file, blob in zip(files, versions, strict=True):
                file.write_bytes(self._clone.run("cat-file", "blob", blob).stdout)
            done = self._clone.run("merge-file", "--stdout", *options, *map(str, files), ok=_MERGED_OR_CONFLICTED)
        return None if done.returncode else done.stdout.decode(errors="surrogateescape")


def _adds_a_statement(line: str) -> bool:
    """A fix can be whole without one of its comments, imports, annotations or braces."""
    text = line[1:].lstrip()
    is_incidental = text.startswith(("#", "//", "/*", "*", "@", "import ", "from "))
    return line.startswith("+") and not is_incidental and len(text) >= 12 and bool(re.search(r"\w{3}", text))

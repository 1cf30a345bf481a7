"""Paths that get special treatment in a comparison."""

import re
from collections.abc import Iterable
from fnmatch import translate
from typing import Self

from bot.git.patches import SUBMODULE, SYMLINK, FileChange
from bot.project.config.policy import Policy
from bot.project.deps.manifests import kind_of
from bot.project.deps.vendoring import is_vendored

_LOCK_FILES = ("go.sum", "go.work.sum", "*.lock", "package-lock.json", "pnpm-lock.yaml")
GENERATED = (
    "vendor/",
    "node_modules/",
    "Godeps/",
    *_LOCK_FILES,
    "zz_generated*",
    "*_generated.go",
    "*.generated.go",
    "*.pb.go",
    "*.pb.gw.go",
    "*_pb2.py",
    "*_pb2_grpc.py",
    "generated.proto",
    "bindata.go",
    "swagger.json",
    "*.swagger.json",
    "openapi-spec/",
    "bill-of-materials.json",
)
NOT_VENDORED = (":(top,glob,exclude)**/vendor/**", ":(top,glob,exclude)**/node_modules/**")
_OWNERS = re.compile(r"(\w+_)?OWNERS(_ALIASES)?")
_CODEOWNERS = {"CODEOWNERS", ".github/CODEOWNERS", "docs/CODEOWNERS"}
_TESTS = re.compile(
    r".*/(?:(?:tests?|testing|__tests__|testdata)/.*|test_[^/]*\.py"
    r"|[^/]*(?:_test\.(?:go|py|rb)|_spec\.rb|\.(?:test|spec)\.[cm]?[jt]sx?))\Z",
    re.S,
)
_DOCUMENTS = re.compile(r".*/(?:docs?/.*|[^/]*\.(?:md|rst|adoc))\Z", re.S)
# Only files of prose: `history.py` and `changes/compare/model.py` are code. `news/12.bugfix` is a fragment.
_NOTES = re.compile(
    r".*/(?:(?:change-?log|changes|news|history|release[-_]?notes|releases)(?:[-_]v?\d+(?:\.[\dx]+)*)?(?:\.(?:md|rst|txt|adoc))?"
    r"|docs/changelog\.xml|releasenotes/notes/[^/]*\.yaml"
    r"|(?:changelogs?|changes|news|newsfragments|release[-_]?notes|releases|whatsnew|\.changeset)(?:\.d)?/"
    r"(?:.*\.(?:md|rst|txt|adoc)|\d+\.(?:bugfix|feature|doc|removal|misc|security)))\Z",
    re.S | re.I,
)
_AUTOMATION = (".github/workflows/", ".github/actions/")


class PathRules:
    def __init__(
        self, generated: Iterable[str] = (), owners_filenames: Iterable[str] = (), notes: Iterable[str] = ()
    ) -> None:
        patterns = [*GENERATED, *generated]
        self._generated = _any_of(pattern for pattern in patterns if not pattern.startswith("!"))
        self._exempt = _any_of(pattern[1:] for pattern in patterns if pattern.startswith("!"))
        # For git, to pass over vendored trees, which are large. Where the fork exempts a path, it must read them.
        self.not_vendored = () if any(pattern.startswith("!") for pattern in patterns) else NOT_VENDORED
        self._listed = _any_of(pattern for pattern in patterns[len(GENERATED) :] if not pattern.startswith("!"))
        self._owners_filenames = frozenset(owners_filenames)
        self._notes = _any_of(notes)

    @classmethod
    def of(cls, policy: Policy) -> Self:
        return cls(policy.generated, policy.owners_filenames, policy.notes)

    def is_note(self, path: str) -> bool:
        """A changelog, a news fragment or release notes."""
        return bool(self._notes.match(f"/{path}") or (_NOTES.match(f"/{path}") and not is_read_by_tools(path)))

    def looks_like_a_test(self, path: str) -> bool:
        """A guess, for advice. `code.not_code` has the rule that proofs go by."""
        return bool(_TESTS.match(f"/{path}"))

    def looks_unlike_code(self, path: str) -> bool:
        """The same guess, for documents and notes too."""
        return self.looks_like_a_test(path) or self.is_note(path) or bool(_DOCUMENTS.match(f"/{path}"))

    def is_generated(self, path: str) -> bool:
        return bool(self._generated.match(f"/{path}")) and not self._exempt.match(f"/{path}")

    def is_listed(self, path: str) -> bool:
        """Whether the fork itself says that it is generated."""
        return bool(self._listed.match(f"/{path}")) and not self._exempt.match(f"/{path}")

    def guard(self, file: FileChange) -> str | None:
        """What kind of file this is, if a change to it can grant rights or run code."""
        modes = {file.old_mode, file.new_mode}
        names = {path.rpartition("/")[2] for path in file.paths}
        if SYMLINK in modes:
            return "symlink"
        if SUBMODULE in modes or ".gitmodules" in file.paths:
            return "submodule"
        if any(path.startswith(_AUTOMATION) for path in file.paths):
            return "workflow"
        if names & self._owners_filenames or file.paths & _CODEOWNERS or any(map(_OWNERS.fullmatch, names)):
            return "owners file"
        return None


def is_read_by_tools(path: str) -> bool:
    """Whether a file goes into the build, although its name may look like prose."""
    return bool(kind_of(path)) or is_vendored(path) or path.rpartition("/")[2] == "CMakeLists.txt"


def shared_tail(one: str, other: str) -> int:
    """How many parts two paths have in common, from the end."""
    tails = list(zip(reversed(one.split("/")), reversed(other.split("/")), strict=False))
    return next((count for count, (a, b) in enumerate(tails) if a != b), len(tails))


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    """A pattern matches at any depth unless it starts with a slash, and covers all below a folder."""
    globs = []
    for pattern in patterns:
        glob = pattern.rstrip("/") if pattern.startswith("/") else f"*/{pattern.removeprefix('**/').rstrip('/')}"
        globs += [f"{glob}/*"] if pattern.endswith("/") else [glob, *([] if "*" in pattern else [f"{glob}/*"])]
    return re.compile("|".join(map(translate, globs)) or "(?!)")

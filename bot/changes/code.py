"""Which files are code. Only a test, a document or a note is not, and a folder's name alone makes none of them."""

import posixpath
import re
from collections.abc import Collection, Mapping

from bot.changes.paths import PathRules, is_read_by_tools
from bot.git.objects import existing
from bot.git.run import Git

# Tests that their language's own tools know by name, and leave out of a build.
_TESTS = re.compile(
    r".*/(?:(?:src/test|__tests__|testdata)/.*|test_[^/]*\.py|conftest\.py"
    r"|[^/]*(?:_test\.(?:go|py|rb)|_spec\.rb|\.(?:test|spec)\.[cm]?[jt]sx?))\Z",
    re.S,
)
_PROSE = (".md", ".rst", ".adoc")
_FOLDERS = ("test", "tests", "doc", "docs")
# A folder with one of these is the root of a package.
_PACKAGE_FILES = (
    *("go.mod", "package.json", "Cargo.toml", "pyproject.toml", "setup.py", "setup.cfg"),
    *("pom.xml", "build.gradle", "build.gradle.kts", "Rakefile", "composer.json"),
)


def not_code(git: Git, commit: str, paths: Collection[str], rules: PathRules) -> set[str]:
    """The paths that are tests, documents or notes. The commit shows where packages have their roots."""
    return not_code_by_commit(git, {commit: paths}, rules)[commit]


def not_code_by_commit(git: Git, paths: Mapping[str, Collection[str]], rules: PathRules) -> dict[str, set[str]]:
    """The same for many commits, in one process."""
    own = {commit: [path for path in each if not rules.is_generated(path)] for commit, each in paths.items()}
    found = {commit: {path for path in each if _is_by_its_name(path, rules)} for commit, each in own.items()}
    holders = {(commit, path): _holders(path) for commit in own for path in own[commit] if path not in found[commit]}
    asked = {
        f"{commit}:{posixpath.join(folder, name)}": (commit, folder)
        for (commit, _), folders in holders.items()
        for folder in folders - {""}
        for name in _PACKAGE_FILES
    }
    roots = {asked[name] for name in existing(git, asked)}
    for (commit, path), folders in holders.items():
        if any(not folder or (commit, folder) in roots for folder in folders):
            found[commit].add(path)
    return found


def _is_by_its_name(path: str, rules: PathRules) -> bool:
    is_prose = path.endswith(_PROSE) and not is_read_by_tools(path)
    return is_prose or rules.is_note(path) or bool(_TESTS.match(f"/{path}"))


def _holders(path: str) -> set[str]:
    """The folders that hold one named for tests or documents, such as `app` for `app/docs/views.py`."""
    folders = path.split("/")[:-1]
    return {"/".join(folders[:place]) for place, name in enumerate(folders) if name in _FOLDERS}

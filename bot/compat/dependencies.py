"""Reading single lines of manifests, which no parser of whole files can do."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from bot.git.patches import FileChange

_GO = re.compile(
    r"(?:require\s+|replace\s+)?\"?(?P<name>[^\s\"]+)\"?(?:\s+(?P<version>(?:v|go)?\d\S*))?"
    r"(?:\s*=>\s*\"?(?P<source>[^\s\"]+)\"?(?:\s+(?P<pinned>v\S+))?)?\s*(?://.*)?"
)
_VERSIONED = {
    "package.json": r'"(?P<name>[@\w./-]+)":\s*"[~^=]?(?P<version>\d[\w.+-]*)",?',
    "Cargo.toml": r'(?P<name>[\w-]+)\s*=\s*(?:\{\s*version\s*=\s*)?"[~^=]?(?P<version>\d[\w.+-]*)"'
    r'(?:\s*,\s*(?:default-features|features|optional)\s*=[\w\s\[\]",-]*)*\s*\}?',
    "requirements.txt": r"(?P<name>[\w.-]+)(?:\[[\w,-]*\])?\s*[=~>]=\s*(?P<version>\d[\w.+-]*)",
}
_REQUIREMENTS = re.compile(r"[\w-]*requirements[\w-]*\.txt")


@dataclass(frozen=True)
class Dependency:
    name: str
    version: str
    # Where a `replace` takes it from, if not from its own name.
    source: str | None = None


def manifest_kind(path: str) -> str | None:
    name = path.rpartition("/")[2]
    if _REQUIREMENTS.fullmatch(name):
        return "requirements.txt"
    return name if name == "go.mod" or name in _VERSIONED else None


def parse_dependency(path: str, line: bytes) -> Dependency | None:
    """The dependency on a changed line of a manifest."""
    kind = manifest_kind(path)
    if not kind or len(line) > 400:
        return None
    text = line[1:].decode(errors="replace").strip()
    if kind != "go.mod":
        match = re.fullmatch(_VERSIONED[kind], text)
        return Dependency(match["name"].lower(), match["version"]) if match else None
    match = _GO.fullmatch(text)
    if not match or not (match["version"] or match["source"]):
        return None
    source = match["source"] if match["source"] != match["name"] else None
    return Dependency(match["name"], match["pinned"] or match["version"] or "", source)


def _on_lines(files: Iterable[FileChange], sign: bytes) -> set[Dependency]:
    manifests = [file for file in files if not file.generated and manifest_kind(file.path)]
    changed = ((file.path, line) for file in manifests for hunk in file.hunks for line in hunk.lines)
    return {found for path, line in changed if line.startswith(sign) and (found := parse_dependency(path, line))}


def sources(path: str, manifest: bytes) -> set[tuple[str, str]]:
    """Each module that a whole manifest takes from elsewhere, with that place."""
    found = (parse_dependency(path, b"+" + line) for line in manifest.splitlines() if b"=>" in line)
    return {(dependency.name, dependency.source) for dependency in found if dependency and dependency.source}


def redirected(ours: FileChange, theirs: Iterable[FileChange]) -> set[tuple[str, str]]:
    """Modules that our change takes from a source which neither upstream's change nor the file had."""
    known = {(d.name, d.source) for d in (*_on_lines(theirs, b"+"), *_on_lines([ours], b"-"))}
    return {(d.name, d.source) for d in _on_lines([ours], b"+") if d.source and (d.name, d.source) not in known}

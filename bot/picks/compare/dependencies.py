"""Reading manifests by module."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from bot.base.versions import version_key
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
_BLOCK = re.compile(r"(\w+)\s*\((?!\s*\))")
MANIFEST_NAMES = ("go.mod", "package.json", "Cargo.toml", "*requirements*.txt")
_REQUIREMENTS = re.compile(r"[\w-]*requirements[\w-]*\.txt")


@dataclass(frozen=True)
class Dependency:
    name: str
    version: str
    # Where a `replace` takes it from, if not from its own name.
    source: str | None = None


@dataclass(frozen=True)
class Pin:
    """All that a manifest says of one module."""

    required: str = ""
    # What a `replace` puts in its place: a module and its version, or a folder.
    replacement: tuple[str, str] | None = None
    indirect: bool = field(default=False, compare=False)

    @property
    def version(self) -> str:
        """The one in effect."""
        return self.replacement[1] if self.replacement else self.required

    def __str__(self) -> str:
        return " ".join(filter(None, (self.required, "=>", *self.replacement))) if self.replacement else self.required


def read_manifest(path: str, lines: Iterable[str]) -> dict[str, Pin]:
    if manifest_kind(path) == "go.mod":
        return _read_go_mod(lines)
    found = (parse_dependency(path, f"+{line}".encode(errors="replace")) for line in lines)
    return {dependency.name: Pin(dependency.version) for dependency in found if dependency}


def read_modules_txt(lines: Iterable[str]) -> dict[str, Pin]:
    """The modules that `vendor/modules.txt` says are vendored. A line without a version only records a `replace`."""
    found = (_GO.fullmatch(line[2:].strip()) for line in lines if line.startswith("# ") and len(line) <= 400)
    return {
        match["name"]: Pin(match["version"], (match["source"], match["pinned"] or "") if match["source"] else None)
        for match in found
        if match and match["version"]
    }


def _read_go_mod(lines: Iterable[str]) -> dict[str, Pin]:
    pins: dict[str, Pin] = {}
    replacements: dict[tuple[str, str | None], tuple[str, str]] = {}
    block = ""
    for line in map(str.strip, lines):
        if opening := _BLOCK.match(line):
            block = opening[1]
        elif line.startswith(")"):
            block = ""
        elif block in ("", "require", "replace") and len(line) <= 400 and (match := _GO.fullmatch(line)):
            if match["source"]:
                replacements[match["name"], match["version"]] = match["source"], match["pinned"] or ""
            elif match["version"] and match["name"] not in ("retract", "//"):
                listed = Pin(match["version"], indirect="// indirect" in line)
                # Of two requirements for one module, Go takes the higher.
                other = pins.get(match["name"])
                is_lower = other and version_key(listed.required) <= version_key(other.required)
                pins[match["name"]] = other if other and is_lower else listed
    for name in {name for name, _ in replacements}:
        pin = pins.get(name, Pin(indirect=True))
        if replacement := replacements.get((name, pin.required)) or replacements.get((name, None)):
            pins[name] = replace(pin, replacement=replacement)
    return pins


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

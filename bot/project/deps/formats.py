"""The manifests of Cargo, npm, Python and Maven, and the base images of a Dockerfile.

Each reader takes the versions out of the parsed document. What is left of it are the file's settings.
"""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any
from xml.etree import ElementTree

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from bot.project.deps.model import Manifest, Pin, by_name, flattened
from bot.project.versions.constraints import (
    Constraint,
    cargo_range,
    exactly,
    maven_range,
    npm_range,
    poetry_range,
    python_range,
)

# A module's name, where it stands, and its version.
_Found = Iterator[tuple[str, str, Pin]]
_CARGO_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")
_NPM_TABLES = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")


def read_cargo(text: str) -> Manifest:
    document = tomllib.loads(text)
    scopes = {"": document, "workspace": document.get("workspace", {}), **document.get("target", {})}
    tables = {f"{name} {key}".strip(): scope.get(key, {}) for name, scope in scopes.items() for key in _CARGO_TABLES}
    return _manifest(_take_ranges(tables, cargo_range), document)


def read_package_json(text: str) -> Manifest:
    document = json.loads(text)
    tables = {key: document.get(key, {}) for key in (*_NPM_TABLES, "overrides", "resolutions")}
    return _manifest(_take_ranges(tables, npm_range), document)


def read_pyproject(text: str) -> Manifest:
    document = tomllib.loads(text)
    project = document.get("project", {})
    poetry = document.get("tool", {}).get("poetry", {})
    groups = {**project.get("optional-dependencies", {}), **document.get("dependency-groups", {})}
    lists = {"": project.get("dependencies", []), "build": document.get("build-system", {}).get("requires", [])}
    tables = {name: group.get("dependencies", {}) for name, group in {"": poetry, **poetry.get("group", {})}.items()}
    pins = [pin for label, lines in (*lists.items(), *groups.items()) for pin in _take_requirements(label, lines)]
    return _manifest([*pins, *_take_ranges(tables, poetry_range)], document)


def read_requirements(text: str) -> Manifest:
    lines = []
    checksums = {}
    for line in re.sub(r"\\\r?\n", " ", text).splitlines():
        requirement, *hashes = re.sub(r"(^|\s)#.*", "", line).split("--hash")
        lines.append(requirement.strip())
        checksums[requirement.strip()] = " ".join(sorted(each.strip("= ") for each in hashes))
    lines = list(filter(None, lines))
    return replace(_manifest(_take_requirements("", lines), {"the file": lines}), checksums=checksums)


def read_pom(text: str) -> Manifest:
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    root = ElementTree.fromstring(text, parser)
    pins = []
    values = {f"${{{_tag(each)}}}": each for each in root.findall("{*}properties/*")}
    used = set()
    for element in root.iter():
        version = element.find("{*}version")
        if version is not None and _tag(element) in ("dependency", "plugin", "parent", "extension"):
            holder = values.get((version.text or "").strip(), version)
            required = (holder.text or "").strip()
            if constraint := maven_range(required):
                pins.append((_artifact(element), _tag(element), Pin(required, constraint=constraint)))
                used.add(holder)

    def settings(element: ElementTree.Element, path: str) -> Iterator[str]:
        # A dependency that comes or goes is a row in the table of modules, and its coordinates are that row's name.
        is_pinned = any(child in used or values.get((child.text or "").strip()) in used for child in element)
        path = f"{path}/{_artifact(element) or _tag(element)}"
        if element not in used and (element.attrib or (element.text or "").strip()):
            yield f"{path} = {(element.text or '').strip()} {element.attrib or ''}".strip()
        for child in element:
            if not (is_pinned and _tag(child) in ("groupId", "artifactId")):
                yield from settings(child, path)

    return Manifest(by_name(pins), frozenset(settings(root, "")))


@dataclass(frozen=True)
class _ImageTag:
    """`1.22-alpine` comes after `1.21-alpine`, and has no order with `1.21-bookworm`."""

    words: tuple[str, ...]
    versions: tuple[tuple[int, ...], ...]

    def __gt__(self, other: "_ImageTag") -> bool:
        pairs = zip(self.versions, other.versions, strict=False)
        return self.words == other.words and self != other and all(mine >= theirs for mine, theirs in pairs)


def read_dockerfile(text: str) -> Manifest:
    """The order of its instructions matters, so all the rest is one setting."""
    pins = []
    lines = text.splitlines()
    for place, words in enumerate(map(str.split, lines)):
        image = next((word for word in words[1:] if not word.startswith("--")), "")
        name, _, tag = image.rpartition(":")
        if name and words[0].upper() == "FROM" and not re.search("[/@$]", tag) and "@" not in name:
            parts = re.split(r"(\d+(?:\.\d+)*)", tag)
            versions = tuple(tuple(map(int, part.split("."))) for part in parts[1::2])
            pins.append((name, "a later stage", Pin(tag, constraint=exactly(_ImageTag(tuple(parts[::2]), versions)))))
            lines[place] = lines[place].replace(image, name)
    return Manifest(by_name(pins), frozenset(["\n".join(lines)]))


def _manifest(pins: Iterable[tuple[str, str, Pin]], document: Any) -> Manifest:
    found = by_name(pins)  # first, since taking them changes the document
    return Manifest(found, frozenset(flattened(document)))


def _take_ranges(tables: dict[str, dict[str, Any]], read: Callable[[str], Constraint | None]) -> _Found:
    """From entries such as `tls = "1.2"` and `tls = { version = "1.2", features = [...] }`."""
    for place, (label, table) in enumerate(tables.items()):
        for name, entry in list(table.items()):
            holder, key = (entry, "version") if isinstance(entry, dict) else (table, name)
            if isinstance(holder.get(key), str) and (constraint := read(holder[key])):
                yield f"{name} ({label})" if place else name, label, Pin(holder.pop(key), constraint=constraint)


def _take_requirements(label: str, lines: list[Any]) -> _Found:
    """Python's requirements. Of each, only its extras and its marker stay in the list."""
    rest = []
    for line in lines:
        try:
            wanted = Requirement(line if isinstance(line, str) else "")
        except InvalidRequirement:  # an option, a path or another group
            wanted = None
        if not wanted or wanted.url:
            rest.append(line)
            continue
        name = canonicalize_name(wanted.name)
        condition = str(wanted.marker or "")
        specifier = str(wanted.specifier)
        if wanted.extras or condition:
            rest.append(f"{name} {sorted(wanted.extras)} {condition}")
        pin = Pin(specifier.removeprefix("==") or "any", constraint=python_range(specifier))
        yield f"{name} ({label})" if label else name, condition, pin
    lines[:] = rest


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else "comment"


def _artifact(element: ElementTree.Element) -> str:
    return ":".join(filter(None, (element.findtext(f"{{*}}{tag}", "").strip() for tag in ("groupId", "artifactId"))))

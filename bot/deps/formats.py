"""The manifests of Cargo, npm, Python and Maven, and the base images of a Dockerfile.

Each reader takes the versions out of the parsed document. What is left of it are the file's settings.
"""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any
from xml.etree import ElementTree

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from bot.base.versions import version_key
from bot.deps.model import Manifest, Pin, by_name, flattened

# A module's name, where it stands, and its version.
_Found = Iterator[tuple[str, str, Pin]]
_CARGO_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")
_NPM_TABLES = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_COMPARATOR = re.compile(r"([<>=~^!]*)\s*v?(\d[\w.+*-]*|[*xX]),?\s*")


def read_cargo(text: str) -> Manifest:
    document = tomllib.loads(text)
    scopes = {"": document, "workspace": document.get("workspace", {}), **document.get("target", {})}
    tables = {f"{name} {key}".strip(): scope.get(key, {}) for name, scope in scopes.items() for key in _CARGO_TABLES}
    return _manifest(_take_ranges(tables), document)


def read_package_json(text: str) -> Manifest:
    document = json.loads(text)
    tables = {key: document.get(key, {}) for key in (*_NPM_TABLES, "overrides", "resolutions")}
    return _manifest(_take_ranges(tables), document)


def read_pyproject(text: str) -> Manifest:
    document = tomllib.loads(text)
    project, poetry = document.get("project", {}), document.get("tool", {}).get("poetry", {})
    groups = {**project.get("optional-dependencies", {}), **document.get("dependency-groups", {})}
    lists = {"": project.get("dependencies", []), "build": document.get("build-system", {}).get("requires", [])}
    tables = {name: group.get("dependencies", {}) for name, group in {"": poetry, **poetry.get("group", {})}.items()}
    pins = [pin for label, lines in (*lists.items(), *groups.items()) for pin in _take_requirements(label, lines)]
    return _manifest([*pins, *_take_ranges(tables)], document)


def read_requirements(text: str) -> Manifest:
    lines, checksums = [], {}
    for line in re.sub(r"\\\r?\n", " ", text).splitlines():
        requirement, *hashes = re.sub(r"(^|\s)#.*", "", line).split("--hash")
        lines.append(requirement.strip())
        checksums[requirement.strip()] = " ".join(sorted(each.strip("= ") for each in hashes))
    lines = list(filter(None, lines))
    return replace(_manifest(_take_requirements("", lines), {"the file": lines}), checksums=checksums)


def read_pom(text: str) -> Manifest:
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    root, pins = ElementTree.fromstring(text, parser), []
    values = {f"${{{_tag(each)}}}": each for each in root.findall("{*}properties/*")}
    used = set()
    for element in root.iter():
        version = element.find("{*}version")
        if version is not None and _tag(element) in ("dependency", "plugin", "parent", "extension"):
            holder = values.get((version.text or "").strip(), version)
            if pin := _range((holder.text or "").strip().lstrip("[(").partition(",")[0].rstrip("]")):
                pins.append((_artifact(element), _tag(element), replace(pin, required=(holder.text or "").strip())))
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
    versions: tuple[Any, ...]

    def __gt__(self, other: "_ImageTag") -> bool:
        pairs = zip(self.versions, other.versions, strict=False)
        return self.words == other.words and self != other and all(mine >= theirs for mine, theirs in pairs)


def read_dockerfile(text: str) -> Manifest:
    """The order of its instructions matters, so all the rest is one setting."""
    pins, lines = [], text.splitlines()
    for place, words in enumerate(map(str.split, lines)):
        image = next((word for word in words[1:] if not word.startswith("--")), "")
        name, _, tag = image.rpartition(":")
        if name and words[0].upper() == "FROM" and not re.search("[/@$]", tag) and "@" not in name:
            parts = re.split(r"(\d+(?:\.\d+)*)", tag)
            order = _ImageTag(tuple(parts[::2]), tuple(map(version_key, parts[1::2])))
            pins.append((name, "a later stage", Pin(tag, order=order)))
            lines[place] = lines[place].replace(image, name)
    return Manifest(by_name(pins), frozenset(["\n".join(lines)]))


def _manifest(pins: Iterable[tuple[str, str, Pin]], document: Any) -> Manifest:
    found = by_name(pins)  # first, since taking them changes the document
    return Manifest(found, frozenset(flattened(document)))


def _take_ranges(tables: dict[str, dict[str, Any]]) -> _Found:
    """From entries such as `tls = "1.2"` and `tls = { version = "1.2", features = [...] }`."""
    for place, (label, table) in enumerate(tables.items()):
        for name, entry in list(table.items()):
            holder, key = (entry, "version") if isinstance(entry, dict) else (table, name)
            if isinstance(holder.get(key), str) and (pin := _range(holder[key])):
                del holder[key]
                yield f"{name} ({label})" if place else name, label, pin


def _range(text: str) -> Pin | None:
    """A version or a range of them. None for anything else, such as a URL or a tag."""
    lowest = []
    for choice in text.split("||"):
        start = choice.partition(" - ")[0].strip()
        if not start or _COMPARATOR.sub("", start):
            return None
        bounds = [version for sign, version in _COMPARATOR.findall(start) if sign[:1] not in ("<", "!")]
        lowest.append(max(version_key(re.sub(r"\.[*xX].*", "", version)) for version in ["", *bounds]))
    return Pin(text, order=min(lowest))


def _take_requirements(label: str, lines: list[Any]) -> _Found:
    """Python's requirements. Of each, only its extras and its marker stay in the list."""
    for line in list(lines):
        try:
            wanted = Requirement(line if isinstance(line, str) else "")
        except InvalidRequirement:  # an option, a path or another group
            continue
        if not wanted.url:
            name, condition = canonicalize_name(wanted.name), str(wanted.marker or "")
            lines.remove(line)
            if wanted.extras or condition:
                lines.append(f"{name} {sorted(wanted.extras)} {condition}")
            lower = (each.version for each in wanted.specifier if each.operator in ("==", "~=", ">=", ">"))
            order = max(Version(version.removesuffix(".*")) for version in ["0", *lower])
            text = str(wanted.specifier).removeprefix("==") or "any"
            yield f"{name} ({label})" if label else name, condition, Pin(text, order=order)


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else "comment"


def _artifact(element: ElementTree.Element) -> str:
    return ":".join(filter(None, (element.findtext(f"{{*}}{tag}", "").strip() for tag in ("groupId", "artifactId"))))

"""The lock files of Cargo, Python, npm, Yarn and pnpm."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import yaml

from bot.base.limits import YAML_DEPTH
from bot.base.yaml_file import FastTextLoader
from bot.project.deps.model import LockEntry, Manifest, Pin, by_name, flattened
from bot.project.versions import order
from bot.project.versions.constraints import locked_at

# `name@1.0.0(peer@2.0.0)`, and before pnpm 8 `/name/1.0.0_peer@2.0.0`.
_PNPM_KEY = re.compile(r"/?(?P<name>(?:@[^/]+/)?[^@/]+)[@/](?P<version>[^(_]*).*")
_YARN_LINE = re.compile(r'(?P<indent>  |    )(?P<key>"[^"\\]+"|[^\s":]+)(?::| (?P<value>"[^"\\]*"|[^\s"]+))')


@dataclass(frozen=True)
class _LockedPackage:
    place: str
    name: str
    version: str
    source: Any
    checksum: str
    # Its whole record.
    record: Any


def read_cargo_lock(text: str) -> Manifest:
    return _read_toml_lock(text, order.semantic)


def read_python_lock(text: str) -> Manifest:
    return _read_toml_lock(text, order.python)


def _read_toml_lock(text: str, parse: order.VersionOrder) -> Manifest:
    """`Cargo.lock`, `poetry.lock`, `uv.lock` and `pdm.lock` all list their packages alike."""

    def locked(record: dict[str, Any]) -> _LockedPackage:
        files = [*record.get("files", ()), *record.get("wheels", ()), record.get("sdist", {})]
        checksum = record.get("checksum") or " ".join(sorted(file.get("hash", "") for file in files))
        name = record["name"]
        return _LockedPackage(name, name, record.get("version", ""), record.get("source"), checksum, record)

    document = tomllib.loads(text)
    packages = list(map(locked, document.pop("package", ())))
    metadata = document.pop("metadata", {})
    for digest_of_the_manifest in ("content-hash", "content_hash"):
        metadata.pop(digest_of_the_manifest, None)
    return _lock(packages, document, {"metadata": metadata}, parse)


def read_package_lock(text: str) -> Manifest:
    """Its second format has the first one's table too, which older versions of npm still read."""

    def locked(path: str, record: dict[str, Any]) -> _LockedPackage:
        name = path.rpartition("node_modules/")[2]
        version = record.get("version", "")
        source = _npm_source(name, version, record.get("resolved"))
        return _LockedPackage(path, name, version, source, record.get("integrity", ""), record)

    def nested(table: dict[str, Any], folder: str) -> Iterator[_LockedPackage]:
        for name, record in table.items():
            path = f"{folder}/node_modules/{name}"
            yield from nested(record.pop("dependencies", {}), path)
            yield locked(path, record)

    document = json.loads(text)
    records = document.pop("packages", {})
    project = records.pop("", {})
    packages = [*nested(document.pop("dependencies", {}), ""), *(locked(*each) for each in records.items())]
    return _lock(packages, document, {"project": project})


def read_yarn_lock(text: str) -> Manifest:
    """One record answers for several ranges. From Yarn 2 on, the file is YAML."""

    def locked(wanted: str, record: dict[str, Any]) -> _LockedPackage:
        name = wanted[: wanted.index("@", 1)]
        version = record["version"]
        if resolution := record.get("resolution"):
            source = "npm" if resolution == f"{name}@npm:{version}" else resolution
        else:
            source = _npm_source(name, version, record.get("resolved", "").partition("#")[0])
        return _LockedPackage(
            wanted, name, version, source, record.get("integrity") or record.get("checksum", ""), record
        )

    document = _read_yaml(text) if re.search("(?m)^__metadata:", text) else _read_first_yarn_format(text)
    rest = {"__metadata": document.pop("__metadata", {})}
    packages = [locked(wanted.strip('" '), record) for key, record in document.items() for wanted in key.split(",")]
    return _lock(packages, rest, {})


def read_pnpm_lock(text: str) -> Manifest:
    def locked(section: str, key: str, record: dict[str, Any]) -> _LockedPackage:
        if not (match := _PNPM_KEY.fullmatch(key)):
            raise ValueError(f"{key} names no package")
        name = record.get("name") or match["name"]
        version = record.get("version") or match["version"]
        resolution = records["packages"].get(key.partition("(")[0], record).get("resolution", {})
        source = _npm_source(name, version, resolution.get("tarball") or resolution.get("repo"))
        return _LockedPackage(
            f"{section} {name}", name, version, source, resolution.get("integrity", ""), [key, record]
        )

    document = _read_yaml(text)
    records = {section: document.pop(section, {}) for section in ("packages", "snapshots")}
    packages = [locked(section, key, record) for section, table in records.items() for key, record in table.items()]
    asked_for = ("importers", "specifiers", "dependencies", "devDependencies", "optionalDependencies", "catalogs")
    project = {key: document.pop(key, {}) for key in asked_for}
    return _lock(packages, document, project)


def _lock(
    packages: Iterable[_LockedPackage],
    settings: dict[str, Any],
    derived: dict[str, Any],
    parse: order.VersionOrder = order.semantic,
) -> Manifest:
    """`derived` follows from the versions. Of several versions of a package, the highest has the bare name."""
    packages = list(packages)
    versions = sorted(
        {(x.name, x.version) for x in packages}, key=lambda pair: order.sort_key(parse, pair[1]), reverse=True
    )
    pins = (
        (name, re.split(r"(?<=[1-9])\.", version)[0], Pin(version, indirect=True, constraint=locked_at(version, parse)))
        for name, version in versions
    )
    sources = {f"a package from {json.dumps(package.source)}" for package in packages}
    checksums = {f"{x.name} {x.version}": f"{json.dumps(x.source)} {x.checksum}" for x in packages}
    entries = {
        LockEntry(x.place, x.name, x.version, json.dumps(x.record, sort_keys=True, default=str)) for x in packages
    }
    entries |= {LockEntry(line.partition(" = ")[0], "", "", line) for line in flattened(settings | derived)}
    return Manifest(by_name(pins), frozenset([*flattened(settings), *sources]), checksums, frozenset(entries), parse)


def _npm_source(name: str, version: str, url: str | None) -> str | None:
    """The registry's host, if the address has a registry's usual form."""
    usual = f"/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
    return urlsplit(url).netloc if url and url.endswith(usual) else url


def _read_first_yarn_format(text: str) -> dict[str, Any]:
    document: dict[str, Any] = {}
    record = table = None
    for line in text.splitlines():
        if not line or line.startswith("#"):
            continue
        match = _YARN_LINE.fullmatch(line)
        if not line[0].isspace() and line.endswith(":") and line[:-1] not in document:
            record = document[line[:-1]] = dict[str, Any]()
            table = None
        elif match and (holder := record if match["indent"] == "  " else table) is not None:
            value = {} if match["value"] is None else match["value"].strip('"')
            if holder.setdefault(match["key"].strip('"'), value) is not value:
                raise ValueError(f"a key appears twice: {line}")
            table = value if isinstance(value, dict) else table
        else:
            raise ValueError(f"not a line of a lock file: {line}")
    return document


def _read_yaml(text: str) -> Any:
    """No package manager writes an alias or nests deeply, and either could exhaust the parser."""
    depth = 0
    try:
        for event in yaml.parse(text, FastTextLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > YAML_DEPTH or isinstance(event, yaml.AliasEvent):
                raise ValueError("not a lock file")
        return yaml.load(text, FastTextLoader)
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from None

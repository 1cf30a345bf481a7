"""The names under which a project is published, as its own manifests give them."""

import configparser
import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from xml.etree import ElementTree

from packaging.utils import canonicalize_name

from bot.base.yaml_file import decode_text
from bot.git.objects import iter_blobs
from bot.git.run import Git
from bot.git.trees import list_entries
from bot.project.deps.go import directives

_MANIFESTS = ("go.mod", "package.json", "pyproject.toml", "setup.cfg", "Cargo.toml", "pom.xml")
_OTHER_PROJECTS = re.compile(
    r"(?:^|/)(?:vendor|_vendor|node_modules|third.party|Godeps|testdata|fixtures|examples?|tests?|playground)/"
)
_MOST_MANIFESTS = 300
_MOST_MAJORS = 100
# gopkg.in has a dot where other hosts have a slash.
_MAJOR = re.compile(r"[/.]v(?P<major>\d{1,9})$")


@dataclass(frozen=True, order=True)
class Package:
    # As OSV names it: Go, npm, PyPI, crates.io, Maven and so on.
    ecosystem: str
    name: str
    # Where its manifest is. A package in a folder may have versions of its own.
    folder: str = field(default="", compare=False)

    @property
    def key(self) -> tuple[str, str]:
        """The same for every spelling, and for every major version of a Go module."""
        name = canonicalize_name(self.name) if self.ecosystem == "PyPI" else self.name.lower()
        return self.ecosystem.lower(), _MAJOR.sub("", name) if self.ecosystem == "Go" else name

    @property
    def major(self) -> int | None:
        """The major version that a Go module's path names."""
        match = _MAJOR.search(self.name) if self.ecosystem == "Go" else None
        return int(match["major"]) if match else None

    @property
    def earlier_majors(self) -> list["Package"]:
        """The paths of earlier major versions, such as `widgets` and `widgets/v2` for `widgets/v3`."""
        stem = self.name.removesuffix(str(self.major))
        names = [f"{stem}{major}" for major in range(1, min(self.major or 0, _MOST_MAJORS))]
        return [Package(self.ecosystem, name.removesuffix("/v1"), self.folder) for name in names]


def published_packages(git: Git, commit: str) -> list[Package]:
    """The packages that the commit's manifests declare. Those nearest to the root come first."""
    entries = ((path, blob) for path, (_, blob) in list_entries(git, commit) if path.rpartition("/")[2] in _MANIFESTS)
    own = sorted((each for each in entries if not _OTHER_PROJECTS.search(each[0])), key=lambda each: each[0].count("/"))
    data = dict(iter_blobs(git, (blob for _, blob in own[:_MOST_MANIFESTS])))
    found: list[Package] = []
    for path, blob in own:
        # A manifest that cannot be parsed names no package.
        with suppress(ValueError, SyntaxError, TypeError, AttributeError, KeyError, RecursionError, configparser.Error):
            folder, _, name = path.rpartition("/")
            found += (replace(package, folder=folder) for package in _named_in(name, decode_text(data[blob])))
    return list(dict.fromkeys(package for package in found if isinstance(package.name, str)))


def _named_in(file: str, text: str) -> Iterator[Package]:
    match file:
        case "go.mod":
            yield from (
                Package("Go", x.words[0]) for x in directives(text.splitlines()) if x.verb == "module" and x.words
            )
        case "package.json" if not (document := json.loads(text)).get("private"):
            yield Package("npm", document["name"])
        case "pyproject.toml":
            document = tomllib.loads(text)
            yield Package("PyPI", (document.get("project") or document["tool"]["poetry"])["name"])
        case "setup.cfg":
            parser = configparser.ConfigParser(interpolation=None)
            parser.read_string(text)
            yield Package("PyPI", parser["metadata"]["name"])
        case "Cargo.toml":
            yield Package("crates.io", tomllib.loads(text)["package"]["name"])
        case "pom.xml":
            root = ElementTree.fromstring(text)
            group = root.findtext("{*}groupId") or root.findtext("{*}parent/{*}groupId")
            yield Package("Maven", f"{group}:{root.findtext('{*}artifactId')}")

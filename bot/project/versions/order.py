"""Reading a version so that it compares as its own ecosystem orders it. No I/O."""

import re
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any

import packaging.version
import semver
from univers import gem, maven, nuget

# It can only be compared with others of the same order.
Version = Any
# It gives None for a text that is no version of its ecosystem.
VersionOrder = Callable[[str], Version]
LONGEST_TEXT = 256

_START = re.compile(r"(?:v|go)?\d")
_GO_RELEASE = re.compile(r"(?:go)?(\d+)\.(\d+)(?:\.(\d+)|(alpha|beta|rc)(\d+))?(?:-.+)?")
# From Go 1.21 on, the first release is called 1.21.0, and 1.21 names the language.
_FIRST_WITH_ZERO = (1, 21)
_GO_STAGES = ("language", "alpha", "beta", "rc", "release")


def _order(parse: Callable[[str], Version]) -> VersionOrder:
    @lru_cache(4096)
    @wraps(parse)
    def read(text: str) -> Version:
        try:
            return parse(text) if _START.match(text) and len(text) <= LONGEST_TEXT else None
        except (ValueError, nuget.InvalidNuGetVersion):
            return None

    return read


@_order
def semantic(text: str) -> Version:
    """Semantic Versioning, which Go's modules, npm and Cargo use. Tags often have a `v`, or only two numbers."""
    return semver.Version.parse(text.removeprefix("v"), optional_minor_and_patch=True)


@_order
def python(text: str) -> Version:
    return packaging.version.Version(text)


@_order
def java(text: str) -> Version:
    """univers lacks two of Maven's rules: RELEASE is another word for Final, and `.RC1` is the same as `-RC1`."""
    text = re.sub(r"(?<![a-z])release(?![a-z])", "final", text.lower())
    return maven.Version(re.sub(r"\.(?=[a-z])", "-", text))


@_order
def ruby(text: str) -> Version:
    return gem.GemVersion(text)


@_order
def dotnet(text: str) -> Version:
    return nuget.Version.from_string(text)


@_order
def go_release(text: str) -> Version:
    """The versions of Go itself, in which 1.22 comes before 1.22rc1, and that before 1.22.0."""
    if not (match := _GO_RELEASE.fullmatch(text)):
        raise ValueError(text)
    major, minor, patch, stage, number = match.groups()
    language = int(major), int(minor)
    if not stage:
        stage = "language" if patch is None and language >= _FIRST_WITH_ZERO else "release"
    return *language, _GO_STAGES.index(stage), int(patch or number or 0)


# By the names that OSV gives the ecosystems.
ECOSYSTEMS: dict[str, VersionOrder] = {
    **dict.fromkeys(("Go", "npm", "crates.io", "Hex", "SwiftURL", "GitHub Actions"), semantic),
    "PyPI": python,
    "Maven": java,
    "RubyGems": ruby,
    "NuGet": dotnet,
}


def sort_key(order: VersionOrder, text: str) -> tuple[Version, ...]:
    """A text that is no version sorts first."""
    version = order(text)
    return () if version is None else (version,)

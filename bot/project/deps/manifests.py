"""Which files hold versions, and reading them."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from pkgutil import resolve_name
from typing import Literal

from bot.base.yaml_file import decode_text
from bot.project.deps.model import Manifest

LISTING = "vendor/modules.txt"
ManifestKind = Literal["manifest", "lock", "image"]

# Each reader by its module and name: importing them all takes a while, and most changes touch none of these files.
_FORMATS: dict[str, tuple[ManifestKind, tuple[str, ...]]] = {
    "go.read_go_mod": ("manifest", ("go.mod", "go.work")),
    "go.read_go_sum": ("lock", ("go.sum", "go.work.sum")),
    "go.read_modules_txt": ("lock", (LISTING,)),
    "formats.read_cargo": ("manifest", ("Cargo.toml",)),
    "formats.read_package_json": ("manifest", ("package.json",)),
    "formats.read_pyproject": ("manifest", ("pyproject.toml",)),
    "formats.read_pom": ("manifest", ("pom.xml",)),
    "locks.read_cargo_lock": ("lock", ("Cargo.lock",)),
    "locks.read_python_lock": ("lock", ("poetry.lock", "uv.lock", "pdm.lock")),
    "locks.read_package_lock": ("lock", ("package-lock.json", "npm-shrinkwrap.json")),
    "locks.read_yarn_lock": ("lock", ("yarn.lock",)),
    "locks.read_pnpm_lock": ("lock", ("pnpm-lock.yaml",)),
    "formats.read_requirements": (
        "manifest",
        tuple(
            f"{name}.{end}" for name in ("*requirements*", "*constraints*", "requirements/*") for end in ("txt", "in")
        ),
    ),
    "formats.read_dockerfile": ("image", ("Dockerfile*", "*.Dockerfile", "Containerfile*")),
}
_COMMENT = re.compile(r"//(?!\s*indirect\s*$)|#")


def kind_of(path: str) -> ManifestKind | None:
    reader = _reader(path)
    return _FORMATS[reader][0] if reader else None


def read_manifest(path: str, data: bytes) -> Manifest | None:
    """The parsed file, or None if it cannot be parsed. It then counts as source."""
    return _parse(_reader(path), data) if data.strip() else Manifest()


def has_comment(line: str) -> bool:
    """Parsers pass over comments, so a line with one must be shown."""
    return bool(_COMMENT.search(line))


@lru_cache(4096)
def _reader(path: str) -> str:
    def matches(pattern: str) -> bool:
        return fnmatchcase("/".join(path.split("/")[-1 - pattern.count("/") :]), pattern)

    return next((reader for reader, (_, patterns) in _FORMATS.items() if any(map(matches, patterns))), "")


@lru_cache(32)
def _parse(reader: str, data: bytes) -> Manifest | None:
    read = resolve_name(f"bot.project.deps.{reader}")
    try:
        manifest: Manifest = read(decode_text(data))
    # A document can parse, and still have a list where its format has a table.
    except (ValueError, SyntaxError, TypeError, AttributeError, KeyError, RecursionError):
        return None
    return manifest

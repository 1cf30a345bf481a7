"""Which files hold versions, and reading them."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Literal

from bot.base.yaml_file import decode_text
from bot.deps import go
from bot.deps.model import Manifest

LISTING = "vendor/modules.txt"
Kind = Literal["manifest", "lock", "image"]

# Each reader by its name: importing `formats` takes a while, and most changes touch none of its files.
_FORMATS: dict[str, tuple[Kind, tuple[str, ...]]] = {
    "read_go_mod": ("manifest", ("go.mod", "go.work")),
    "read_go_sum": ("lock", ("go.sum", "go.work.sum")),
    "read_modules_txt": ("lock", (LISTING,)),
    "read_cargo": ("manifest", ("Cargo.toml",)),
    "read_package_json": ("manifest", ("package.json",)),
    "read_pyproject": ("manifest", ("pyproject.toml",)),
    "read_pom": ("manifest", ("pom.xml",)),
    "read_toml_lock": ("lock", ("Cargo.lock", "poetry.lock", "uv.lock", "pdm.lock")),
    "read_package_lock": ("lock", ("package-lock.json", "npm-shrinkwrap.json")),
    "read_requirements": (
        "manifest",
        tuple(
            f"{name}.{end}" for name in ("*requirements*", "*constraints*", "requirements/*") for end in ("txt", "in")
        ),
    ),
    "read_dockerfile": ("image", ("Dockerfile*", "*.Dockerfile", "Containerfile*")),
}
_COMMENT = re.compile(r"//(?!\s*indirect\s*$)|#")


def kind_of(path: str) -> Kind | None:
    reader = _reader(path)
    return _FORMATS[reader][0] if reader else None


def read_manifest(path: str, data: bytes) -> Manifest | None:
    """None if the file cannot be parsed. It then counts as source."""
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
    if not (read := getattr(go, reader, None)):
        from bot.deps import formats

        read = getattr(formats, reader)
    try:
        manifest: Manifest = read(decode_text(data))
    # A document can parse, and still have a list where its format has a table.
    except (ValueError, SyntaxError, TypeError, AttributeError, KeyError, RecursionError):
        return None
    return manifest

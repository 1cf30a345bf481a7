"""Fetching a module from one Go proxy, or from where that proxy redirects to. Of a zip, only digests are kept."""

import base64
import hashlib
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO, TypeVar

from bot.base.cache_file import CacheFile
from bot.base.download import download
from bot.base.errors import Unavailable
from bot.git.patches import MEGABYTE
from bot.project.deps.module_source import ModuleFile, ModuleSource, NotOffered

LARGEST_ZIP = 200 * MEGABYTE
LARGEST_CONTENT = 500 * MEGABYTE
_LARGEST_TEXT = 20 * MEGABYTE
_SECONDS_IN_ALL = 300
_MODULE = re.compile(r"\w[\w.~-]*(?:/[\w~-][\w.~+-]*)*@v[\w.+-]+", re.ASCII)
_IGNORED = re.compile(rb"^//(?:go:build| ?\+build) .*\bignore\b", re.M)
_BUILT = (".go", ".s", ".S", ".c", ".cc", ".cpp", ".h", ".m", ".syso")
T = TypeVar("T", ModuleSource, ModuleFile)


class Proxy:
    def __init__(self, url: str, cache: Path | None) -> None:
        self._url = url.rstrip("/")
        self._cache = cache

    def source(self, module: str, version: str) -> ModuleSource:
        return self._fetch(ModuleSource, module, version, "zip", _read_zip)

    def module_file(self, module: str, version: str) -> ModuleFile:
        return self._fetch(ModuleFile, module, version, "mod", _read_mod)

    def _fetch(self, kind: type[T], module: str, version: str, suffix: str, read: Callable[[IO[bytes], str], T]) -> T:
        name = f"{module}@{version}"
        if not _MODULE.fullmatch(name):
            raise NotOffered(f"{name} is no module's name")
        url = f"{self._url}/{_escaped(module)}/@v/{_escaped(version)}.{suffix}"
        kept = CacheFile(self._cache / "modules" if self._cache else None, f"3 {url}")
        with suppress(TypeError):
            return kind(**kept.read())
        with tempfile.TemporaryFile() as file:
            _download(url, name, file, LARGEST_ZIP if suffix == "zip" else _LARGEST_TEXT)
            found = read(file, name)
        kept.write(asdict(found))
        return found


def _escaped(text: str) -> str:
    return re.sub("[A-Z]", lambda letter: f"!{letter[0].lower()}", text)


def _download(url: str, name: str, file: IO[bytes], largest: int) -> None:
    try:
        answer = download(url, file, largest, _SECONDS_IN_ALL, follow=True)
    except Unavailable as error:
        raise Unavailable(f"the Go proxy did not send {name}: {error}") from None
    if answer.status in (404, 410):
        raise NotOffered(f"the Go proxy does not have {name}")
    if answer.status != 200:
        raise Unavailable(f"the Go proxy answered {answer.status} for {name}")
    if answer.is_too_large:
        raise NotOffered(f"the download of {name} is over {largest // MEGABYTE} MB")


def _read_mod(file: IO[bytes], _name: str) -> ModuleFile:
    file.seek(0)
    data = file.read()
    summary = hashlib.sha256(f"{hashlib.sha256(data).hexdigest()}  go.mod\n".encode())
    return ModuleFile(f"h1:{base64.b64encode(summary.digest()).decode()}", data.decode(errors="replace"))


def _read_zip(file: IO[bytes], name: str) -> ModuleSource:
    summary = hashlib.sha256()
    blobs = {}
    needed = []
    normalised = {}
    try:
        with zipfile.ZipFile(file) as archive:
            members = sorted((m for m in archive.infolist() if not m.is_dir()), key=lambda member: member.filename)
            if sum(member.file_size for member in members) > LARGEST_CONTENT:
                raise NotOffered(f"{name} unpacks to over {LARGEST_CONTENT // MEGABYTE} MB")
            for member in members:
                path = member.filename.removeprefix(f"{name}/")
                blob = hashlib.sha1(b"blob %d\0" % member.file_size)
                digest = hashlib.sha256()
                with archive.open(member) as content:
                    start = chunk = content.read(1 << 16)
                    while chunk:
                        blob.update(chunk)
                        digest.update(chunk)
                        chunk = content.read(1 << 16)
                summary.update(f"{digest.hexdigest()}  {member.filename}\n".encode())
                blobs[path] = blob.hexdigest()
                if b"\r\n" in start and b"\0" not in start and member.file_size <= _LARGEST_TEXT:
                    text = archive.read(member).replace(b"\r\n", b"\n")
                    normalised[path] = hashlib.sha1(b"blob %d\0%b" % (len(text), text)).hexdigest()
                if _is_built(path, start):
                    needed.append(path)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError):
        raise Unavailable(f"what the Go proxy sent for {name} is no sound zip") from None
    return ModuleSource(f"h1:{base64.b64encode(summary.digest()).decode()}", blobs, needed, normalised)


def _is_built(path: str, start: bytes) -> bool:
    name = path.rpartition("/")[2]
    return (
        name.endswith(_BUILT) and not name.endswith("_test.go") and name[0] not in "._" and not _IGNORED.search(start)
    )

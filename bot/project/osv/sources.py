"""Reading the records about one project from a folder, a zip or a query service. What cannot be read is an error."""

import hashlib
import io
import json
import os
import time
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from bot import __version__
from bot.base.cache_file import CacheFile
from bot.base.download import download
from bot.base.errors import BotError, Unavailable
from bot.base.references import without_credentials
from bot.base.yaml_file import FastTextLoader, decode_text, parse_yaml
from bot.project.osv.records import OsvRecord, Subject, is_record, plain

_MEGABYTE = 1 << 20
LARGEST_RECORD = 16 * _MEGABYTE
LARGEST_SOURCE = 4096 * _MEGABYTE
MOST_FILES = 500_000
LARGEST_ANSWER = 64 * _MEGABYTE
MOST_PAGES = 100
MOST_QUERIES = 150
SERVICE_SECONDS = 120
# Of the records that mention the subject, which are all held in memory.
LARGEST_SELECTION = 64 * _MEGABYTE
CACHE_SECONDS = 3600
_ENDINGS = (".json", ".yaml", ".yml")


@dataclass(frozen=True)
class SourceContents:
    # Those that mention the subject.
    records: tuple[OsvRecord, ...]
    # As in `2030-01-31T12:00:00Z`. It is the time of the newest record, or of the newest file, or of the answer.
    as_of: str
    dated_by: Literal["record", "file", "service"]


def read_source(source: str, subject: Subject, cache: Path) -> SourceContents:
    folder = cache / "advisories"
    is_service = source.lower().startswith(("http://", "https://"))
    found = (
        _from_service(source, subject, folder) if is_service else _from_disk(Path(source).expanduser(), subject, folder)
    )
    return SourceContents(tuple(_record(each, source) for each in found["records"]), found["as_of"], found["dated_by"])


def _record(document: Any, source: str) -> OsvRecord:
    try:
        return OsvRecord.model_validate(document)
    except ValidationError as error:
        problem = error.errors()[0]
        name = document.get("id") if isinstance(document, dict) else None
        where = ".".join(map(str, problem["loc"]))
        raise BotError(
            f"{without_credentials(source)}: the record {name!r} is not valid: {where}: {problem['msg']}"
        ) from None


def _from_disk(path: Path, subject: Subject, cache: Path) -> dict[str, Any]:
    try:
        files = _files_below(path) if path.is_dir() else [path]
        stamp = [(str(file), (facts := file.stat()).st_size, facts.st_mtime_ns, facts.st_ctime_ns) for file in files]
        kept = CacheFile(cache, ascii((path.absolute(), sorted(subject.words))))
        state = hashlib.sha256(ascii((__version__, stamp)).encode()).hexdigest()
        found: dict[str, Any] = kept.read() or {}
        if found.get("state") != state:
            kept.write(found := _mentioning(_contents(path, files), subject, path) | {"state": state})
        # Go's database gives its records their dates only when it publishes them.
        if found["as_of"] < "1970":
            return found | {"as_of": _stamp(max(written for _, _, written, _ in stamp) / 1e9), "dated_by": "file"}
        return found | {"dated_by": "record"}
    except OSError as error:
        raise BotError(f"cannot read the advisories in {error.filename or path}: {error.strerror}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise BotError(
            f"cannot read the advisories in {path}: it is no folder, record or sound zip ({error})"
        ) from None


def _stamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def _files_below(top: Path) -> list[Path]:
    def fail(error: OSError) -> None:
        raise error

    found: list[Path] = []
    visited = set[Path]()
    for folder, inside, names in os.walk(top, onerror=fail, followlinks=True):
        if Path(folder).resolve() in visited:  # links may form a loop
            inside.clear()
            continue
        visited.add(Path(folder).resolve())
        inside[:] = sorted(filter(_is_visible, inside))
        found += [Path(folder, name) for name in sorted(names) if _holds_record(name)]
        if len(found) > MOST_FILES:
            raise BotError(f"{top} has over {MOST_FILES:,} files; name the folder of one ecosystem")
    return found


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "__MACOSX"))


def _holds_record(path: str) -> bool:
    return path.lower().endswith(_ENDINGS) and all(map(_is_visible, path.split("/")))


def _contents(path: Path, files: list[Path]) -> Iterator[tuple[str, bytes]]:
    """Each file's content, cut one byte past the limit."""
    if path.is_dir() or _holds_record(path.name):
        for file in files:
            with file.open("rb") as opened:
                yield str(file), opened.read(LARGEST_RECORD + 1)
        return
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if _holds_record(member.filename.removeprefix("./"))]
        if len(members) > MOST_FILES or sum(member.file_size for member in members) > LARGEST_SOURCE:
            raise BotError(f"{path} unpacks to over {MOST_FILES:,} files or {LARGEST_SOURCE // _MEGABYTE:,} MB")
        for member in members:
            # Python unpacks the other methods without a limit.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise BotError(f"{path}: {member.filename} is not packed with deflate; unpack the zip into a folder")
            with archive.open(member) as content:
                yield f"{path}: {member.filename}", content.read(LARGEST_RECORD + 1)


def _mentioning(contents: Iterator[tuple[str, bytes]], subject: Subject, path: Path) -> dict[str, Any]:
    """Every file is parsed, since one that is cut short could be about the subject."""
    words = subject.words
    records = []
    newest = None
    room = LARGEST_SELECTION
    for name, data in contents:
        if len(data) > LARGEST_RECORD:
            raise BotError(f"{name} is larger than the limit of {LARGEST_RECORD // _MEGABYTE} MB")
        text = decode_text(data)
        try:
            document = json.loads(text) if name.lower().endswith(".json") else parse_yaml(data, name, FastTextLoader)
        except (ValueError, RecursionError) as error:
            raise BotError(f"{name} is not valid JSON: {error}") from None
        found = _records_in(document, name)
        newest = max(newest or "", *(str(each.get("modified") or "") for each in found)) if found else newest
        if found and any(map(plain(text).__contains__, words)):
            records += found
            if (room := room - len(data)) < 0:
                raise BotError(f"{path} has over {LARGEST_SELECTION // _MEGABYTE} MB of records that mention upstream")
    if newest is None:
        raise BotError(f"{path} holds no OSV record; name a folder or a zip of their JSON or YAML files")
    return {"records": records, "as_of": newest}


def _records_in(document: Any, name: str) -> list[dict[str, Any]]:
    """A file may hold one record, a list of them, or a query service's answer. An index only names records."""
    if isinstance(document, dict) and document.get("next_page_token"):
        raise BotError(f"{name} is only one page of a service's answer; name the service itself as the source")
    listed = document.get("vulns") if isinstance(document, dict) else document
    entries = [x for x in listed if isinstance(x, dict) and "affected" in x] if isinstance(listed, list) else [document]
    if any(isinstance(each, dict) and "affected" in each and not is_record(each) for each in entries):
        raise BotError(f"{name} has no `id`, so it is no OSV record")
    return list(filter(is_record, entries))


def _from_service(address: str, subject: Subject, cache: Path) -> dict[str, Any]:
    url = f"{address.rstrip('/').removesuffix('/v1/query').removesuffix('/v1')}/v1/query"
    packages = dict.fromkeys(each for package in subject.packages for each in (package, *package.earlier_majors))
    # Many records name only the repository, whatever packages it has.
    names = [("GIT", f"https://github.com/{name}.git") for name in subject.repositories]
    names += [(package.ecosystem, package.name) for package in packages]
    if len(names) > MOST_QUERIES:
        raise BotError(
            f"upstream has {len(names)} names, and a service is asked about at most {MOST_QUERIES}; "
            "name those that matter under `advisories.packages` in the policy"
        )
    kept = CacheFile(cache, ascii((url, names)))
    if not isinstance(found := kept.read(since=time.time() - CACHE_SECONDS), dict):
        deadline = time.monotonic() + SERVICE_SECONDS
        queries = ({"package": {"ecosystem": ecosystem, "name": name}} for ecosystem, name in names)
        records = {str(each.get("id")): each for query in queries for each in _pages(url, query, deadline)}
        found = {"records": list(records.values()), "as_of": _stamp(time.time()), "dated_by": "service"}
        for each in records.values():
            _record(each, address)
        kept.write(found)
    return found


def _pages(url: str, query: dict[str, Any], deadline: float) -> Iterator[dict[str, Any]]:
    shown = without_credentials(url)
    token = None
    room = LARGEST_ANSWER
    for _ in range(MOST_PAGES):
        body = io.BytesIO()
        post = query | ({"page_token": token} if token else {})
        answer = download(url, body, room, max(0, deadline - time.monotonic()), post=post)
        if answer.status != 200 or answer.is_too_large:
            why = f"over {LARGEST_ANSWER // _MEGABYTE} MB" if answer.is_too_large else answer.status
            raise Unavailable(f"the advisories could not be read: {shown} answered {why}")
        room -= body.tell()
        try:
            page = json.loads(body.getvalue())
            # An answer without records is `{}`. Any other object is some other service's.
            if page and page.keys().isdisjoint({"vulns", "next_page_token"}):
                raise ValueError
            records = list(map(dict, page.get("vulns") or ()))
            token = page.get("next_page_token")
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise Unavailable(f"the advisories could not be read: {shown} is no OSV query service") from None
        yield from records
        if not token:
            return
    raise Unavailable(f"the advisories could not be read: {shown} has over {MOST_PAGES} pages of them")

"""Every record of Go's vulnerability database, held against the releases that it names as fixed.

Each module gets a made-up history with a tag for each of its versions. A pseudo-version has no commit there, so
those are left out.
"""

import json
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from enum import Enum
from pathlib import Path
from typing import Any

import semver

from bot.git.run import Git
from bot.project.deps.packages import Package
from bot.project.osv.records import OsvRecord, Subject, advisories_about
from bot.project.upstream.releases import Releases
from bot.tasks.advisories.numbering import Numbering
from tests.accuracy.model import Mark
from tests.accuracy.repository import Repository
from tests.accuracy.runner import Tally

NAME, DATABASE = "versions", "golang/vulndb"
Json = dict[str, Any]


class Question(Enum):
    CLEAR = "A release that a Go advisory names as fixed is not called affected, unless another range says so"
    FIXED = "That release is called `fixed`, if the advisory's ranges have no version but tags"


def measure(database: Repository, jobs: int) -> Tally:
    paths = database.lines("ls-tree", "--name-only", "HEAD", "data/osv/")
    by_module: dict[str, list[Json]] = defaultdict(list)
    for record in (json.loads(database.text("cat-file", "blob", f"HEAD:{path}")) for path in paths):
        for module in {entry["package"]["name"] for entry in record["affected"] if not record.get("withdrawn")}:
            by_module[module].append(record)
    tally = Tally()
    with ProcessPoolExecutor(jobs) as pool:
        for mark in (mark for marks in pool.map(_marks, by_module, by_module.values(), chunksize=8) for mark in marks):
            tally.add(mark)
            if not mark.right:
                print(f"  Missed {mark.detail}: {mark.question.value}", file=sys.stderr)
    return tally


def _marks(module: str, records: list[Json]) -> list[Mark]:
    events = [event for record in records for span in _ranges(record, module) for event in span]
    versions = sorted({x for event in events for x in event.values() if _is_a_tag(x)}, key=semver.Version.parse)
    if not versions:
        return []
    repositories = tuple(re.findall(r"^github\.com/([^/]+/[^/]+)", module.lower()))
    subject, marks = Subject(repositories, (Package("Go", module),)), []
    with tempfile.TemporaryDirectory() as folder:
        tags = _history(Repository(Path(folder)), module, versions)
        git = Git(Path(folder))
        numbering = Numbering(git, Releases(git, tags), subject, tags[f"tags/v{versions[-1]}"])
        for record in records:
            [advisory] = advisories_about(subject, [OsvRecord.model_validate(record)])
            ranges = list(_ranges(record, module))
            has_commits = any(
                x != "0" and not _is_a_tag(x) for span in ranges for event in span for x in event.values()
            )
            for version in {event["fixed"] for span in ranges for event in span if _is_a_tag(event.get("fixed", ""))}:
                status = numbering.judge(advisory, tags[f"tags/v{version}"]).status
                name = f"{record['id']} {module} {version}, which is {status}"
                is_listed = any(_covers(span, version) for span in ranges)
                marks.append(Mark(Question.CLEAR, status != "affected" or is_listed, name))
                marks += [] if is_listed or has_commits else [Mark(Question.FIXED, status == "fixed", name)]
    return marks


def _ranges(record: Json, module: str) -> Iterator[list[Json]]:
    """Where the database has ranges of its own, its standard range may only stand in for them."""
    for entry in (entry for entry in record["affected"] if entry["package"]["name"] == module):
        custom = [each["events"] for each in entry.get("ecosystem_specific", {}).get("custom_ranges", ())]
        standard = (each["events"] for each in entry.get("ranges", ()))
        yield from (*custom, *(events for events in standard if not custom or events != [{"introduced": "0"}]))


def _is_a_tag(version: str) -> bool:
    return semver.Version.is_valid(version) and not re.search(r"\d{14}-[0-9a-f]{12}", version)


def _covers(events: list[Json], version: str) -> bool:
    """The database sorts its events, so the last one that the version has reached decides."""
    ours = semver.Version.parse(version)
    reached = [
        kind
        for event in events
        for kind, at in event.items()
        if at == "0" or (semver.Version.is_valid(at) and at <= ours)
    ]
    return reached[-1:] == ["introduced"]


def _history(repository: Repository, module: str, versions: list[str]) -> dict[str, str]:
    manifest = f"module {module}\n"
    commits = (
        f"commit refs/heads/main\nmark :{place}\ncommitter Scorer <scorer@example.com> {place} +0000\ndata 0\n"
        f"M 100644 inline go.mod\ndata {len(manifest)}\n{manifest}\nreset refs/tags/v{version}\nfrom :{place}\n\n"
        for place, version in enumerate(versions, 1)
    )
    repository.run("init", "--quiet", "--bare", "--template=")
    repository.run("fast-import", "--quiet", stdin="".join(commits))
    listed = repository.lines("for-each-ref", "--format=%(refname:lstrip=1) %(objectname)", "refs/tags")
    return dict(line.split() for line in listed)

"""Security fixes and their backports, from the user's own clone of BackportBench. None of its rows is kept here."""

import json
from dataclasses import dataclass

from tests.accuracy.clones import Unusable
from tests.accuracy.model import Case
from tests.accuracy.repository import GitFailed, Repository

NAME = "BackportBench/BackportBench"
CREDIT = (
    f"The security fixes and their backports are from [BackportBench](https://github.com/{NAME}) "
    "(arXiv 2512.01396, MIT licence), whose authors collected and labelled them."
)
# The data names a project without its owner.
PROJECTS = {
    name.partition("/")[2]: name
    for name in (
        "apache/tomcat",
        "cloudfoundry/uaa",
        "isaacs/node-tar",
        "ljharb/qs",
        "openstack/nova",
        "urllib3/urllib3",
        "vitejs/vite",
        "wagtail/wagtail",
    )
}
_FILE = "high_quality_backports.jsonl"
# The manual's figures are for this commit, so later edits of the data do not move them.
_REVISION = "a7bb4ed2632305f1c7ef0bc81cf6b751e5d4c292"


@dataclass(frozen=True)
class Backport(Case):
    """The commit is the maintainers' own backport of `fix`."""

    fix: str

    @property
    def needed_commits(self) -> tuple[str, ...]:
        return self.commit, self.fix


def read(clone: Repository) -> list[Backport]:
    """One pair of nova's is listed twice, and so counts twice."""
    try:
        revision = "HEAD" if clone.lacking([_REVISION]) else _REVISION
        rows = [json.loads(line) for line in clone.lines("cat-file", "blob", f"{revision}:{_FILE}")]
        return [
            Backport(name, name, commit=row["target_commit"], fix=row["source_commit"])
            for row in rows
            if (name := PROJECTS.get(row["repo"]))
        ]
    except (GitFailed, ValueError, KeyError) as error:
        raise Unusable(f"{_FILE} cannot be read from the clone at {clone.path}: {error}") from None

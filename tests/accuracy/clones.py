"""The user's folder of clones, which is only ever read."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tests.accuracy.model import Case
from tests.accuracy.repository import GitFailed, Repository


class Unusable(Exception):
    """The figures cannot be had from what the user gave."""


@dataclass(frozen=True)
class Clones:
    folder: Path

    def find(self, name: str, *, any_clone: bool = False) -> Repository | None:
        """An ordinary clone lacks most branches and every pull request, so it counts only with `any_clone`."""
        nested = self._place(name)
        places = [nested, nested.parent, *((nested / ".git", nested.parent / ".git") if any_clone else ())]
        return next((Repository(at) for at in places if (at / "HEAD").is_file() and (at / "objects").is_dir()), None)

    def mirror(self, name: str) -> Repository:
        if not (found := self.find(name)):
            raise Unusable(f"There is no mirror of {name} in {self.folder}.")
        return found

    def command(self, name: str) -> str:
        return shlex.join(["git", "clone", "--mirror", f"https://github.com/{name}.git", str(self._place(name))])

    def commands_for_lacking(self, names: Iterable[str]) -> list[str]:
        return [self.command(name) for name in sorted(set(names)) if not self.find(name)]

    def require(self, cases: list[Case]) -> None:
        """Refuse now what would otherwise spoil a total much later."""
        if commands := self.commands_for_lacking(repositories_of(cases)):
            raise Unusable("\n".join(["Some mirrors are lacking. These commands make them:", *commands]))
        for name in sorted({case.repository for case in cases}):
            needed = {sha for case in cases if case.repository == name for sha in case.needed_commits}
            try:
                lacking = self.mirror(name).lacking(sorted(needed))
            except GitFailed as error:
                raise Unusable(f"The mirror of {name} cannot be read: {error}") from None
            if lacking:
                raise Unusable(f"The mirror of {name} lacks these commits. Fetch them: {' '.join(lacking)}")

    def _place(self, name: str) -> Path:
        return self.folder / name.replace("/", "+") / "repo"


def repositories_of(cases: Iterable[Case]) -> set[str]:
    return {name for case in cases for name in (case.repository, case.upstream, *case.other_repositories)}

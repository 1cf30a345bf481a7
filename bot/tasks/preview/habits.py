"""What a clone's history and files show of how the project works."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from bot.base.errors import BadArgument
from bot.base.names import RELEASES, is_release_branch, repository_name
from bot.changes import PathRules
from bot.git.diffs import changed_paths
from bot.git.objects import Commit, iter_commits, read_file, read_refs
from bot.git.patches import iter_changed_files
from bot.git.run import EMPTY_TREE
from bot.project.config.discovery import COMMITCHECKER, commitchecker_policy
from bot.project.config.policy import Policy
from bot.project.conventions import convention_of
from bot.project.deps.manifests import LISTING, kind_of
from bot.project.order import age_key
from bot.project.project import Project
from bot.project.upstream.tips import own_default_branch

_COMMITS = 200
_BRANCHES = 30
_COMMITS_OF_A_BRANCH = 20
_OWNERS = re.compile(r"\w+_OWNERS")
_ON_GITHUB = re.compile(r"(?m)^(?:module |repository = \"https://)github\.com/([\w-]+/[\w.-]+)")
_VERSION = re.compile(r"\d\.\d")
_LONG_LIVED = re.compile(r"\b(?:branch|stable|lts|maint\w*)\b", re.I)
_PROSE = (".md", ".rst", ".txt", ".adoc")


@dataclass
class Habits:
    # The policy's keys that need another value than their default.
    keys: dict[str, Any] = field(default_factory=dict)
    # For each key that is set or proposed: what was seen, as a sentence.
    seen: dict[str, str] = field(default_factory=dict)
    # Keys that the user must fill in, each with an example.
    proposed: dict[str, str] = field(default_factory=dict)
    default_branch: str = ""

    def note(self, key: str, seen: str, value: Any = None) -> None:
        """Without a value, the key keeps its default."""
        if value:
            self.seen[key] = seen
            self.keys[key] = value

    def propose(self, key: str, seen: str, example: str) -> None:
        self.seen[key] = seen
        self.proposed[key] = example


class HabitReader:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._git = project.clone.git
        self._habits = Habits()
        remotes = project.clone.remotes
        # A contributor's own copy may lack the release branches, and lag behind.
        remote = next(
            (r for r in ("upstream", "origin", *remotes) if r in remotes.keys() - project.upstream_remotes), None
        )
        self._habits.default_branch, self._tip = own_default_branch(self._git, remote)
        prefix = f"refs/remotes/{remote}/" if remote else "refs/heads/"
        self._branches = {ref.removeprefix(prefix): sha for ref, sha in read_refs(self._git, prefix).items()}
        self._branches.pop("HEAD", None)
        self._releases = sorted(filter(is_release_branch, self._branches), key=age_key)

    def read(self) -> Habits:
        tips = [self._tip, *(self._branches[name] for name in self._releases[-3:])]
        recent = {c.sha: c for tip in tips for c in iter_commits(self._git, [tip], f"--max-count={_COMMITS}")}
        is_fork = self._note_convention(list(recent.values()))
        self._note_upstream(tips, is_fork)
        self._note_release_branches()
        files = changed_paths(self._git, EMPTY_TREE, self._tip)
        self._note_notes([commit for commit in recent.values() if not commit.is_merge][:_COMMITS])
        self._note_generated(tips)
        self._note_go_proxy(files)
        self._note_owners(tips)
        return self._habits

    def _note_convention(self, commits: list[Commit]) -> bool:
        convention = convention_of(Policy())
        chosen = self._project.choices.convention
        # A rebase puts thousands of upstream's commits between the fork's own, so those are looked for as well.
        tips = [self._tip, *(self._branches[name] for name in self._releases[-3:])]
        marked = iter_commits(self._git, tips, "--grep=^UPSTREAM: ", f"--max-count={_COMMITS}")
        newest = min((commit.committed_at for commit in commits), default=0)
        count = sum(convention.read(c.message).well_formed for c in marked if c.committed_at >= newest)
        name = chosen or ("prefix" if count else "trailer")
        seen = f"{count or 'No'} recent commit{'' if count == 1 else 's'} of the project start with `UPSTREAM: `."
        self._habits.note("convention", f"{seen} You chose {name}." if chosen else seen, name == "trailer" and name)
        return name == "prefix"

    def _note_upstream(self, tips: list[str], is_fork: bool) -> None:
        project = self._project
        found = [(project.choices.upstream, "You named it.")]
        if is_fork:
            found += [(commitchecker_policy(self._read(tips, COMMITCHECKER)).upstream, f"{COMMITCHECKER} names it.")]
            if "upstream" in project.upstream_remotes:
                found += [(project.remote_names.get("upstream"), "The remote `upstream` is that repository.")]
            for manifest in ("go.mod", "Cargo.toml"):
                named = _ON_GITHUB.search(self._read(tips, manifest).decode(errors="replace"))
                name = repository_name(named[1]) if named else None
                found += [(name if name != project.remote_names.get("origin") else None, f"{manifest} names it.")]
        name, seen = next((each for each in found if each[0]), (None, "Backports come from the default branch."))
        if is_fork and not name:
            raise BadArgument("cannot tell which repository is upstream; run `backport-bot init --upstream OWNER/NAME`")
        self._habits.note("upstream", seen, name)

    def _note_release_branches(self) -> None:
        others = {name: sha for name, sha in self._branches.items() if name not in self._releases and sha != self._tip}
        # A branch such as `backport-12-to-lts` holds a pull request for another.
        work = {name for name in others if any(name[-len(x) - 1 :] in (f"-{x}", f"/{x}") for x in self._branches)}
        others = {name: sha for name, sha in others.items() if name not in work}
        ages = {c.sha: c.committed_at for c in iter_commits(self._git, set(others.values()), "--no-walk")}
        newest = sorted(others, key=lambda name: -ages[others[name]])[:_BRANCHES]
        taking = {name for name in newest if self._takes_backports(others[name])}
        series: dict[str, list[str]] = defaultdict(list)
        for name in sorted(filter(_VERSION.search, others)):
            series[re.sub(r"\d+(?:\.\d+)*", "*", name)].append(name)
        patterns = [
            pattern
            for pattern, names in series.items()
            if names[1:] and (taking.intersection(names) or _LONG_LIVED.search(pattern))
            if not any(fnmatchcase(name, pattern) for name in work)
        ]
        # Beside a series, a branch that fits none is a snapshot or somebody's work.
        further = patterns or sorted(taking)
        seen = f"The branches {', '.join(further)} take backports, or are a series of releases."
        self._habits.note("release_branches", seen, further and [RELEASES, *further])

    def _takes_backports(self, tip: str) -> bool:
        """At least three, and half, of the commits that no other long-lived branch has cite another commit."""
        usual = (f"^{sha}" for sha in (self._tip, *map(self._branches.__getitem__, self._releases)))
        own = list(iter_commits(self._git, [tip, *usual], "--no-merges", f"--max-count={_COMMITS_OF_A_BRANCH}"))
        citing = [c for c in own if self._cites(c)] if len(own) >= 3 else []
        return len(citing) >= max(3, len(own) / 2)

    def _cites(self, commit: Commit) -> bool:
        reading = convention_of(Policy(convention="trailer")).read(commit.message)
        return bool(reading.commits or (reading.hints and "backport" in commit.message.lower()))

    def _note_notes(self, commits: list[Commit]) -> None:
        rules = PathRules()
        spans = [commit.span for commit in commits if commit.parents]
        touched = Counter(file.path for _, changed in iter_changed_files(self._git, spans) for file in changed)
        # Prose that changes with every fifth commit is a changelog, whatever it is called.
        busy = (path for path, count in touched.items() if count >= max(5, len(spans) / 5) and path.endswith(_PROSE))
        further = sorted(path for path in busy if not rules.is_note(path) and not kind_of(path))
        self._habits.note("notes", f"Many commits write in {', '.join(further)}.", [f"/{path}" for path in further])

    def _note_generated(self, tips: list[str]) -> None:
        rows = (line.split() for line in self._read(tips, ".gitattributes").decode(errors="replace").splitlines())
        marked = [row[0] for row in rows if {"linguist-generated", "linguist-generated=true"} & {*row[1:]}]
        marked = [pattern for pattern in marked if not pattern.startswith("#")]
        seen = f".gitattributes marks {', '.join(marked)} as generated."
        if marked:  # the key would exempt these files from the proof, which is for the team to choose
            risk = "If you remove the `#` below, a pick may differ in them and still be valid."
            self._habits.propose("generated", f"{seen} {risk}", json.dumps(marked))

    def _note_go_proxy(self, files: list[str]) -> None:
        """Only propose a proxy, since nothing may contact one that the user has not named."""
        if listing := next((path for path in files if f"/{path}".endswith(f"/{LISTING}")), None):
            seen = f"{listing} shows that Go modules are vendored. A proxy can prove a bump without a reviewer."
            seen += " To use one, remove the `#` below, and put in the first address that `go env GOPROXY` prints."
            self._habits.propose("go_proxy", seen, "https://proxy.example.com")

    def _note_owners(self, tips: list[str]) -> None:
        names = {name for tip in tips for name in self._git.text("ls-tree", "--name-only", tip).splitlines()}
        own = min(filter(_OWNERS.fullmatch, names), default=None)
        self._habits.note("owners", f"The root has {own}.", own and {"filename": own})

    def _read(self, tips: Iterable[str], path: str) -> bytes:
        return next(filter(None, (read_file(self._git, tip, path) for tip in tips)), b"")

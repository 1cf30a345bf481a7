"""An upstream, whether a clone on disk or a mirror of GitHub's."""

import hashlib
import logging
import shlex
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Protocol

from bot.base.cache_file import CacheFile
from bot.base.errors import BotError, Remedy
from bot.base.names import LARGEST_NUMBER
from bot.git.mirror import Mirror
from bot.git.objects import Commit, existing, is_shallow, iter_commits, merge_base, read_refs, resolve, tree_of
from bot.git.remote import Remote
from bot.git.run import EMPTY_TREE, Git, GitError
from bot.git.workbench import Workbench
from bot.project.upstream.history import History, HistoryEntry
from bot.project.upstream.index import Index
from bot.project.upstream.model import Landing, UpstreamPull
from bot.project.upstream.tips import Tips, clone_refs, own_default_branch, own_refs, vouching_tips

log = logging.getLogger(__name__)

MOST_ORIGINALS = 250
_MOST_NAMESAKES = 3
DESCRIPTION_SECONDS = 86400


class PullLookup(Protocol):
    def pulls(self, repository: str, numbers: Collection[int]) -> dict[int, UpstreamPull]: ...

    def merged_by(self, repository: str, shas: Collection[str]) -> dict[str, int]: ...


class Upstream(ABC):
    """Call `open` first and `close` last. One job uses it at a time."""

    def __init__(
        self, name: str | None, git: Git, branches: Sequence[str] | None, index_stem: Path, *, own: bool = False
    ) -> None:
        """`own`: it is the very repository whose release branches are checked."""
        self.name = name
        self.git = git
        self._branches = branches
        self.is_own = own
        self._index_stem = index_stem.with_name(f"{index_stem.name}-{_digest(repr(branches))}{'-own' if own else ''}")
        self._index: Index | None = None
        self._is_open = False
        self.tips: Tips
        # Whether something could not be fetched, and an answer was given without it.
        self.made_do = False
        self._branch_folders = ["refs/heads", "refs/remotes"]

    @abstractmethod
    def refs(self) -> dict[str, str]:
        """By names such as `default`, `heads/main` and `tags/v1`."""

    @abstractmethod
    def pulls(self, numbers: Iterable[int]) -> dict[int, UpstreamPull]: ...

    @abstractmethod
    def _heads(self, pulls: Collection[UpstreamPull]) -> dict[int, str]:
        """The last commit of each pull request's own branch, where it can be had."""

    def open(self) -> None:
        if not self._is_open:
            self._refresh()
            self._is_open = True

    def _refresh(self) -> None:
        self._index = self._index or Index(self.git, self._index_stem)
        self.tips = self._index.update(lambda: vouching_tips(self.refs(), self._branches, own=self.is_own))

    def close(self) -> None:
        if self._index:
            self._index.db.close()
        self._index = None
        self._is_open = False

    @property
    def history(self) -> History:
        assert self._index, "not open"
        return History(self._index, self.name)

    def branches_with(self, sha: str) -> list[str]:
        """The branches that have the commit, trusted or not."""
        full = resolve(self.git, sha)
        if not full or not full.startswith(sha):
            return []
        tips = self.git.text(
            "for-each-ref", "--format=%(objectname)", "--contains", full, *self._branch_folders
        ).split()
        return [
            ref.removeprefix("heads/") for ref, tip in self.refs().items() if ref.startswith("heads/") and tip in tips
        ]

    def tip_with(self, entry: HistoryEntry) -> str:
        """The tip of the default branch if that has the commit, or else of the first trusted branch that has it."""
        if entry.on_default:
            return self.tips.default
        refs = self.refs()
        tips = (refs[f"heads/{branch}"] for branch in sorted(self.branches_with(entry.sha)))
        return next((tip for tip in tips if tip in self.tips.all), entry.sha)

    def numbers_of(self, entries: Iterable[HistoryEntry]) -> dict[str, int]:
        """The pull request that brought each commit in, where that is known."""
        return {entry.sha: number for entry in entries if (number := self.history.number_of(entry))}

    def landings(self, pulls: Iterable[UpstreamPull]) -> dict[int, Landing]:
        """Leaves out what has not merged, or has merged only into a branch that is not trusted."""
        pulls = [self._as_landed(pull) if pull.state == "closed" else pull for pull in pulls]
        tips = {pull: tip for pull in pulls if (tip := self._merge_of(pull))}
        perhaps_rebased = [
            pull
            for pull, tip in tips.items()
            if pull.commit_count > 1 and len(tip.parents) == 1 and tip.number != pull.number
        ]
        heads = self._heads(perhaps_rebased) if perhaps_rebased else {}
        landings = {}
        for pull, tip in tips.items():
            before = (tip.parents or [EMPTY_TREE])[0]
            commits = (tip.sha,)
            rebased = self._rebased(pull, tip.sha, heads[pull.number]) if pull.number in heads else []
            landings[pull.number] = Landing(
                pull,
                rebased[0].parent if rebased else before,
                tuple(commit.sha for commit in rebased) or commits,
                len(tip.parents) > 1,
                tip.on_default,
            )
        return landings

    def proposal(self, pull: UpstreamPull) -> tuple[str, str] | None:
        """The span of what an unmerged pull request would change."""
        head = self._heads([pull]).get(pull.number) if pull.state in ("open", "closed") else None
        start = head and merge_base(self.git, head, self.refs().get(f"heads/{pull.branch}", self.tips.default))
        return (start, head) if head and start else None

    def originals(self, landing: Landing) -> list[Commit]:
        """The pull request's separate commits, oldest first, without its merges of other branches."""
        head = landing.after
        if not landing.is_merge and len(landing.commits) == 1:
            try:
                head = self._heads([landing.pull]).get(landing.pull.number, head)
            except GitError as error:  # they only explain a squashed change, which is here in any case
                log.warning("%s", error)
                self.made_do = True
        revisions = [head] if landing.before == EMPTY_TREE else [head, f"^{landing.before}"]
        options = ("--no-merges", "--topo-order", "--reverse", f"--max-count={MOST_ORIGINALS}")
        return list(iter_commits(self.git, revisions, *options))

    def _as_landed(self, closed: UpstreamPull) -> UpstreamPull:
        """Some projects' robots push a pull request's change themselves, and then close it."""
        entry = self.history.landing_of(closed.number)
        alike = [] if entry else self.history.titled(closed.title, _MOST_NAMESAKES)
        if alike and (proposed := self.proposal(closed)):
            with Workbench(self.git) as bench:
                # The title only finds the commit. It counts if the pull request makes exactly that commit's files.
                trials = ((each, bench.pick(proposed, each.span[0])) for each in alike if each.parents)
                entry = next((x for x, made in trials if made.clean and made.tree == tree_of(self.git, x.sha)), None)
        return replace(closed, state="merged", merge_commit=entry.sha) if entry else closed

    def _merge_of(self, pull: UpstreamPull) -> HistoryEntry | None:
        if pull.merge_commit:
            return self.history.get(pull.merge_commit)
        # GitHub does not name the commit of every merge.
        return self.history.landing_of(pull.number) if pull.state == "merged" else None

    def _rebased(self, pull: UpstreamPull, tip: str, head: str) -> list[Commit]:
        """GitHub names only a rebase's last commit. The others kept their author, date and subject."""
        line = list(iter_commits(self.git, [tip], "--first-parent", f"--max-count={pull.commit_count}"))
        branch = line if head == tip else iter_commits(self.git, [head, f"^{tip}"])
        unmatched = [(commit.email, commit.authored_at, commit.subject) for commit in branch]
        rebased = []
        for commit in line:
            identity = (commit.email, commit.authored_at, commit.subject)
            if commit.is_merge or identity not in unmatched:
                break
            unmatched.remove(identity)
            rebased.append(commit)
        return rebased[::-1]


class ClonedUpstream(Upstream):
    """Offline: pull requests are known by the subjects of merge and squash commits."""

    def __init__(
        self, folder: Path, name: str | None, branches: Sequence[str] | None, cache: Path, *, own: bool = False
    ) -> None:
        git = Git.find(folder)
        if git.directory.parent in folder.resolve().parents and git.directory != folder.resolve():
            raise BotError(f"{folder} is a folder inside {git.directory.parent}, not a clone of upstream")
        if is_shallow(git):
            raise BotError(
                f"{folder} is a shallow clone",
                remedy=Remedy(
                    "To fetch its whole history", shlex.join(["git", "-C", str(folder), "fetch", "--unshallow"])
                ),
            )
        super().__init__(name, git, branches, cache / "indexes" / _digest(str(git.directory)), own=own)

    def refs(self) -> dict[str, str]:
        return clone_refs(self.git)

    def pulls(self, numbers: Iterable[int]) -> dict[int, UpstreamPull]:
        found = {}
        for number in numbers:
            entry = self.history.landing_of(number) if number <= LARGEST_NUMBER else None
            if entry:
                found[number] = UpstreamPull(number, "merged", merge_commit=entry.sha)
            else:
                found[number] = UpstreamPull(number, "unlisted" if 0 < number <= LARGEST_NUMBER else "absent")
        return found

    def _heads(self, pulls: Collection[UpstreamPull]) -> dict[int, str]:
        refs = read_refs(self.git, *(f"refs/pull/{pull.number}/head" for pull in pulls))
        return {int(name.split("/")[2]): sha for name, sha in refs.items()}


class OwnUpstream(ClonedUpstream):
    """The clone that the work is done in, where the project's default branch is upstream."""

    def __init__(
        self, git: Git, remote: str | None, name: str | None, branches: Sequence[str] | None, cache: Path
    ) -> None:
        Upstream.__init__(self, name, git, branches, cache / "indexes" / _digest(str(git.directory)), own=True)
        self._remote = remote

    def refs(self) -> dict[str, str]:
        return own_refs(self.git, self._remote)

    @property
    def default_branch(self) -> str:
        return own_default_branch(self.git, self._remote)[0]


class MirroredUpstream(Upstream):
    """Online: GitHub says what became of a pull request, and the mirror shows what landed."""

    def __init__(
        self,
        mirror: Mirror,
        remote: Remote,
        branches: Sequence[str] | None,
        lookup: PullLookup,
        since: float,
        fresh_descriptions: bool = False,
        *,
        own: bool = False,
    ) -> None:
        super().__init__(remote.name, mirror.git, branches, mirror.directory / "index", own=own)
        self._mirror = mirror
        self._remote = remote
        self._lookup = lookup
        self._known: dict[int, UpstreamPull] = {}
        self._wanted_since = since
        self._refetched = False
        self._described_since = since if fresh_descriptions else since - DESCRIPTION_SECONDS
        self._refs_digest = ""
        self._branch_folders = [f"{remote.namespace}/heads"]

    @property
    def has_fetched(self) -> bool:
        return self._mirror.has_fetched(self._remote)

    def _refresh(self) -> None:
        self._mirror.fetch_branches(self._remote, self._wanted_since, tags=True)
        super()._refresh()

    def tidy(self) -> None:
        self._mirror.tidy(self._remote, ())

    def refs(self) -> dict[str, str]:
        refs = self._mirror.refs(self._remote)
        if "default" not in refs:
            raise GitError(f"the mirror of {self.name} has broken refs")
        self._refs_digest = _digest(repr([item for item in refs.items() if not item[0].startswith(("pull/", "kept/"))]))
        return refs

    @property
    def seen(self) -> tuple[str, dict[int, UpstreamPull]]:
        """All that answers so far rest on: a digest of the branches and tags, and the pull requests looked up."""
        return self._refs_digest, dict(self._known)

    def pulls(self, numbers: Iterable[int]) -> dict[int, UpstreamPull]:
        """Needs no `open`, so it can overlap the fetch."""
        wanted = set(numbers)
        self._known |= self._recall(wanted - self._known.keys(), self._described_since)
        if missing := wanted - self._known.keys():
            fresh = self._lookup.pulls(self._remote.name, missing)
            for pull in fresh.values():
                if pull.state == "merged" and pull.merge_commit:
                    self._kept(pull.number).write(asdict(pull))
            self._known |= fresh | self._recall(n for n, pull in fresh.items() if pull.state == "unknown")
        return {number: self._known[number] for number in wanted}

    def _kept(self, number: int) -> CacheFile:
        return CacheFile(self._mirror.directory.with_suffix(".merged"), str(number))

    def _recall(self, numbers: Iterable[int], since: float = 0) -> dict[int, UpstreamPull]:
        """Merged pull requests stay merged, so each is looked up again only for its description."""
        found = {}
        for number in numbers:
            with suppress(TypeError):
                found[number] = UpstreamPull(**self._kept(number).read(since))
        return found

    def numbers_of(self, entries: Iterable[HistoryEntry]) -> dict[str, int]:
        entries = list(entries)
        numbers = super().numbers_of(entries)
        # A rebase merge leaves no number in the history.
        unnamed = {entry.sha for entry in entries} - numbers.keys()
        return numbers | (self._lookup.merged_by(self._remote.name, unnamed) if unnamed else {})

    def landings(self, pulls: Iterable[UpstreamPull]) -> dict[int, Landing]:
        pulls = list(pulls)
        if not self._refetched and not all(self._merge_of(pull) for pull in pulls if pull.state == "merged"):
            # It may have merged between the fetch and the lookup.
            self._wanted_since = time.time()
            self._refetched = True
            self._refresh()
        return super().landings(pulls)

    def _heads(self, pulls: Collection[UpstreamPull]) -> dict[int, str]:
        heads = {
            pull.number: pull.head for pull in pulls if pull.head and (pull.commit_count > 1 or not pull.merge_commit)
        }
        if heads:
            self._mirror.fetch_pulls(self._remote, heads)
        present = existing(self.git, heads.values())
        return {number: sha for number, sha in heads.items() if sha in present}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]

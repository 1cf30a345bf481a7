"""A clone, with its policy and its upstream."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Protocol, Self, TypeVar

from bot.base.errors import BadArgument, BotError
from bot.base.names import repository_name
from bot.base.yaml_file import TextLoader, parse_yaml
from bot.git.clone import Clone, Range
from bot.git.mirror import Mirror
from bot.git.objects import iter_commits, merge_base, read_file
from bot.git.workbench import Workbench
from bot.project.config.discovery import COMMITCHECKER, CONFIG_IN_REPOSITORY, Choices, discover_policy
from bot.project.config.environment import Settings
from bot.project.config.policy import Policy
from bot.project.conventions import DEFAULT_CONVENTION
from bot.project.home import Home, HomeFinder
from bot.project.repository import UNNAMED, ForkRepository
from bot.project.upstream.source import ClonedUpstream, OwnUpstream, Upstream
from bot.project.upstream.tips import own_default_branch

T = TypeVar("T")
_RECENT_COMMITS = 200


class Online(Protocol):
    """Upstreams as GitHub has them, with the mirror that holds their history."""

    mirror: Mirror

    def upstream(self, name: str = UNNAMED) -> Upstream: ...

    def close(self) -> None: ...


class Project:
    """Call `settle` with the base commit before asking for the policy or the upstream."""

    def __init__(
        self, folder: Path, settings: Settings, choices: Choices, connect: "Callable[[Project], Online]"
    ) -> None:
        self.clone = Clone(folder)
        self.settings = settings
        self.choices = choices = _with_draft(choices, self.clone, folder)
        self.remote_names = {remote: _name_or_none(url) for remote, url in self.clone.remotes.items()}
        self._names = set(filter(None, self.remote_names.values()))
        self.fork, self.policy = discover_policy(choices, self._names, lambda _: None)
        self._homes = HomeFinder(self.clone, self.remote_names, choices)
        self._home: Home | None = None
        self._offline: ClonedUpstream | None = None
        self._connect = connect
        self._sources: Online | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    @property
    def is_own_upstream(self) -> bool:
        return self.policy.is_own_upstream

    @property
    def trusted_branch(self) -> str | None:
        """Where a branch of this very clone stands for upstream."""
        return self._offline.default_branch if isinstance(self._offline, OwnUpstream) else None

    @property
    def upstream_remotes(self) -> set[str]:
        """Remotes whose branches are not the fork's: upstream, or contributors' copies of a project that is its own."""
        if self._home:
            return self.remote_names.keys() - {self._home.remote} if self._home.remote else set()
        upstream = self.choices.upstream or self.policy.upstream
        named = {remote for remote, name in self.remote_names.items() if upstream and name == upstream}
        is_unknown = not upstream or not self.remote_names.get("upstream")
        return named | ({"upstream"} if is_unknown and not self._upstream_remote_is_the_fork else set())

    @property
    def own_remote(self) -> str:
        """The remote that gets pull requests, as opposed to upstream and to a contributor's copy."""
        ours = [remote for remote in self.remote_names if remote not in self.upstream_remotes]
        is_named = self.fork and self.fork != self.remote_names.get("origin")
        named = [remote for remote in ours if is_named and self.remote_names[remote] == self.fork]
        return next((remote for remote in (*named, "upstream", "origin", *ours) if remote in ours), "origin")

    @cached_property
    def _upstream_remote_is_the_fork(self) -> bool:
        """Contributors often call the fork `upstream`, and their own copy `origin`. Its commits give it away."""
        if "upstream" not in self.clone.remotes:
            return False
        branches = self.clone.long_lived_branches(self.clone.remotes.keys() - {"upstream"})
        tips = [sha for name, sha in branches.items() if name.startswith("upstream/")]
        recent = iter_commits(self.clone.git, tips, f"--max-count={_RECENT_COMMITS}")
        return any(DEFAULT_CONVENTION.read(commit.message).well_formed for commit in recent)

    def range(self, start: str | None, end: str) -> Range:
        if not start:
            # What the branch says of upstream only helps to tell the remotes apart; the base has the last word.
            with suppress(BotError):
                self._read_policy(self.clone.commit(end))
        found = self.clone.range(start, end, self.upstream_remotes)
        self.settle(found.base)
        return found

    def settle(self, base: str) -> None:
        choices = self.choices
        self._read_policy(base)
        if self._home:
            self._settle_at_home(self._home)
            return
        upstream = choices.upstream or self.policy.upstream
        has_remote = not upstream and "upstream" in self.upstream_remotes
        upstream = self.remote_names.get("upstream") if has_remote else upstream
        self.policy = choices.override(self.policy, upstream).following(upstream, itself=False)
        folder = choices.upstream_dir
        remote = Path(self.clone.remotes.get("upstream", "-").removeprefix("file://"))
        if not folder and has_remote and not upstream and remote.is_absolute():
            folder = remote
        if folder:
            self._offline = ClonedUpstream(folder, upstream, self.policy.trusted_branches, self.settings.cache_dir)
        elif not upstream and not has_remote:
            raise BadArgument(
                "the remote `upstream` has UPSTREAM: commits, so it is the fork, and not what the fork follows; "
                "pass --upstream OWNER/NAME, or run `backport-bot init`"
            )
        elif not upstream:
            raise BadArgument(
                "cannot tell which repository is upstream; pass --upstream OWNER/NAME or --upstream-dir PATH, "
                "or add a remote named upstream; for a project's own release branches, pass --convention trailer"
            )
        self.fork = self.fork or self.remote_names.get("origin")

    def policy_at(self, commit: str) -> Policy:
        """The policy as the commit's files describe it. Upstream is not needed for that."""
        self._read_policy(commit)
        return self.policy

    def _settle_at_home(self, home: Home) -> None:
        choices = self.choices
        cache = self.settings.cache_dir
        self.fork = home.name
        self.policy = choices.override(self.policy, home.name).following(home.name, itself=True)
        branches = self.policy.trusted_branches
        if choices.upstream_dir:
            self._offline = ClonedUpstream(choices.upstream_dir, home.name, branches, cache, own=True)
        elif not choices.upstream and (home.remote or not self.clone.remotes):
            self._offline = OwnUpstream(self.clone.git, home.remote, home.name, branches, cache)

    def _read_policy(self, commit: str) -> None:
        self.fork, self.policy = self._described(commit)
        if self.policy == Policy() and not self.choices.policy:
            self.policy = self._homes.policy_on_default_branch(commit) or self.policy
        if self.policy == Policy() and not self.choices.policy:
            self.fork, self.policy = self._described_on_the_forks_default_branch() or (self.fork, self.policy)
        self.clone.is_release = self.policy.is_release
        self._home = self._homes.find(self.policy, commit)

    def upstream(self, name: str = UNNAMED) -> Upstream:
        if self._offline:
            if name not in (UNNAMED, self.policy.upstream):
                raise BadArgument(f"{name} cannot be looked up offline; run without --upstream-dir")
            return self._offline
        if not self._sources:
            self._sources = self._connect(self)
        return self._sources.upstream(name)

    @property
    def repository(self) -> ForkRepository:
        clone = self.clone
        cache = self.settings.cache_dir
        return ForkRepository(clone.git, lambda: clone.long_lived_branches(self.upstream_remotes).values(), cache)

    def repairing(self, work: Callable[[], T]) -> T:
        """Do the work; if the cached mirror turns out damaged, rebuild it and do the work again."""
        self.upstream()
        return self._sources.mirror.repairing(work, self._sources.close) if self._sources else work()

    def merge_base_problem(self, head: str) -> str | None:
        """commitchecker's `expectedMergeBase`. It is read from the head, since a rebase updates it."""
        described = parse_yaml(read_file(self.clone.git, head, COMMITCHECKER) or b"", COMMITCHECKER, TextLoader)
        expected = str(described.get("expectedMergeBase") or "").strip().lower()
        if not expected:
            return None
        upstream = self.upstream()
        branch = described.get("upstreamBranch")
        upstream.open()
        tip = upstream.refs().get(f"heads/{branch}" if branch else "default")
        if not tip:
            raise BotError(f"{COMMITCHECKER}: upstreamBranch: upstream has no branch {branch!r}")
        with Workbench(self.clone.git, upstream.git) as bench:
            found = merge_base(bench.git, head, tip) or "nothing"
        if len(expected) >= 7 and found.startswith(expected):
            return None
        return f"{COMMITCHECKER}: expectedMergeBase is {expected}, but the merge base with upstream is {found}"

    def _described(self, commit: str) -> tuple[str | None, Policy]:
        return discover_policy(self.choices, self._names, lambda path: read_file(self.clone.git, commit, path))

    def _described_on_the_forks_default_branch(self) -> tuple[str | None, Policy] | None:
        """A fork's release branch may be older than its policy. The branch is read as the remote has it."""
        remote = self.own_remote
        with suppress(BotError):
            _, tip = own_default_branch(self.clone.git, remote)
            data = read_file(self.clone.git, tip, CONFIG_IN_REPOSITORY)
            fork, policy = discover_policy(self.choices, self._names, {CONFIG_IN_REPOSITORY: data}.get)
            if policy.upstream and not policy.is_own_upstream and policy.upstream != self.remote_names.get(remote):
                return fork, policy
        return None

    def _close(self) -> None:
        for source in (self._offline, self._sources):
            if source:
                source.close()


def _with_draft(choices: Choices, clone: Clone, folder: Path) -> Choices:
    """A policy that `init` has just written counts. No pull request can bring one that is not committed."""
    top = next((each for each in (folder.absolute(), *folder.absolute().parents) if (each / ".git").exists()), None)
    if choices.config or choices.policy or not top or not (top / CONFIG_IN_REPOSITORY).is_file():
        return choices
    # A submodule or a symlink in the place of `.github` could hold one too.
    tracked = clone.git.text("ls-tree", "-r", "HEAD", "--", ".github", ok=(0, 128)).splitlines()
    is_committed = any(line.endswith(("\t.github", f"\t{CONFIG_IN_REPOSITORY}")) for line in tracked)
    return choices if is_committed else choices.with_file(top / CONFIG_IN_REPOSITORY)


def _name_or_none(url: str) -> str | None:
    with suppress(ValueError):
        return repository_name(url) if ":" in url and not url.startswith("file:") else None
    return None

"""Working in a clone: finding its policy and its upstream, and judging its commits."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from bot.config import Config, Policy
from bot.config_file import parse_config
from bot.errors import BotError
from bot.git.clone import Clone, Range
from bot.git.objects import commits_between, merge_base, read_file
from bot.git.workbench import Workbench
from bot.names import repository_name
from bot.picks.examine import UNNAMED, Fork, examine
from bot.picks.model import Report
from bot.settings import Settings
from bot.upstream.source import ClonedUpstream, Upstream
from bot.upstream.tips import RELEASES
from bot.yaml_file import TextLoader, parse_yaml

if TYPE_CHECKING:
    from bot.sources import Sources

T = TypeVar("T")

CONFIG_IN_REPOSITORY = ".github/backport-bot.yaml"
COMMITCHECKER = "commitchecker.yaml"


@dataclass(frozen=True)
class Choices:
    """What the command line says. It overrides what the clone says."""

    config: Config | None = None
    upstream: str | None = None
    upstream_dir: Path | None = None
    content: str | None = None
    prefixes: tuple[str, ...] = ()

    def override(self, policy: Policy, upstream: str | None) -> Policy:
        prefixes = (*policy.prefixes, *filter(None, map(str.strip, self.prefixes)))
        return policy.model_copy(
            update={"upstream": upstream, "content": self.content or policy.content, "prefixes": prefixes}
        )


class Workspace:
    """Call `settle` with the base commit before asking for the policy or the upstream."""

    def __init__(self, folder: Path, settings: Settings, choices: Choices) -> None:
        self.clone, self.settings, self._choices = Clone(folder), settings, choices
        self._remote_names = {remote: _name_or_none(url) for remote, url in self.clone.remotes.items()}
        self.fork: str | None
        self.fork, self.policy = self._entry(choices.config) if choices.config else (None, Policy())
        self._offline: ClonedUpstream | None = None
        self._sources: Sources | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    @property
    def upstream_remotes(self) -> set[str]:
        """Remotes whose branches are not the fork's."""
        upstream = self._choices.upstream or self.policy.upstream
        if upstream:
            # Contributors often call the fork `upstream`, and their own copy `origin`.
            return {r for r, name in self._remote_names.items() if name == upstream or (r, name) == ("upstream", None)}
        return {"upstream"}

    def range(self, start: str | None, end: str) -> Range:
        if not start and not self._choices.upstream and not self.policy.upstream:
            # What the branch says of upstream only helps to tell the remotes apart; the base has the last word.
            with suppress(BotError):
                self.policy = self._described(self.clone.commit(end))[1]
        found = self.clone.range(start, end, self.upstream_remotes)
        self.settle(found.base)
        return found

    def settle(self, base: str) -> None:
        """Files are read from the base, so that a branch cannot choose who vouches for it."""
        choices = self._choices
        if not choices.config:
            self.fork, self.policy = self._described(base)
        upstream = choices.upstream or self.policy.upstream or self._remote_names.get("upstream")
        self.policy = choices.override(self.policy, upstream)
        folder = choices.upstream_dir
        remote = Path(self.clone.remotes.get("upstream", "-").removeprefix("file://"))
        if not folder and not upstream and remote.is_absolute():
            folder = remote
        if folder:
            self._offline = ClonedUpstream(folder, upstream, self.policy.upstream_branches, self.settings.cache_dir)
        elif not upstream:
            raise BotError(
                "cannot tell which repository is upstream; pass --upstream OWNER/NAME or --upstream-dir PATH, "
                "or add a remote named upstream"
            )
        self.fork = self.fork or self._remote_names.get("origin")

    def upstream(self, name: str = UNNAMED) -> Upstream:
        if self._offline:
            if name not in (UNNAMED, self.policy.upstream):
                raise BotError(f"{name} cannot be looked up offline; run without --upstream-dir")
            return self._offline
        if not self._sources:
            from bot.github.auth import GitHub
            from bot.github.cli_token import with_cli_token
            from bot.sources import Sources

            fork = self.fork if self.settings.github_app_id and self._choices.config else None
            self._sources = Sources(GitHub(with_cli_token(self.settings)), fork, self.policy)
        return self._sources.upstream(name)

    def judge(self, commits: Range) -> Report:
        git = self.clone.git
        fork = Fork(git, lambda: self.clone.long_lived_branches(self.upstream_remotes).values())
        listed = commits_between(git, commits.base, commits.head)
        return self.repairing(lambda: examine(fork, listed, self.policy, self.upstream))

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
        upstream, branch = self.upstream(), described.get("upstreamBranch")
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
        if data := read_file(self.clone.git, commit, CONFIG_IN_REPOSITORY):
            return self._entry(parse_config(data, CONFIG_IN_REPOSITORY))
        return None, commitchecker_policy(read_file(self.clone.git, commit, COMMITCHECKER) or b"")

    def _entry(self, config: Config) -> tuple[str, Policy]:
        """By the clone's remotes; a contributor's own copy has the fork's name under another owner."""
        names = set(filter(None, self._remote_names.values()))
        tests = (
            lambda fork: fork in names,
            lambda fork: config.repositories[fork].upstream == self._choices.upstream,
            lambda fork: fork.partition("/")[2] in {name.partition("/")[2] for name in names},
            lambda _: True,
        )
        for test in tests:
            if len(forks := list(filter(test, config.repositories))) == 1:
                return forks[0], config.repositories[forks[0]]
        raise BotError(f"cannot tell which of {', '.join(config.repositories)} this is a clone of; add it as a remote")

    def _close(self) -> None:
        for source in (self._offline, self._sources):
            if source:
                source.close()


def commitchecker_policy(data: bytes) -> Policy:
    described = parse_yaml(data, COMMITCHECKER, TextLoader)
    if not described.get("upstreamOrg") or not described.get("upstreamRepo"):
        return Policy()
    try:
        upstream = repository_name(f"{described['upstreamOrg']}/{described['upstreamRepo']}")
    except ValueError as error:
        raise BotError(f"{COMMITCHECKER}: upstreamOrg and upstreamRepo: {error}") from None
    branch = described.get("upstreamBranch")
    return Policy(upstream=upstream, upstream_branches=(RELEASES, str(branch)) if branch else None)


def _name_or_none(url: str) -> str | None:
    with suppress(ValueError):
        return repository_name(url) if ":" in url and not url.startswith("file:") else None
    return None

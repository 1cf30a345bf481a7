"""Finding a fork's policy: from the command line, a configuration file, or the files on the fork's base."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from bot.base.errors import BadArgument, BotError
from bot.base.names import RELEASES, repository_name
from bot.base.references import PullReference
from bot.base.yaml_file import TextLoader, parse_yaml
from bot.project.config.file import load_config_or_policy, parse_config_or_policy
from bot.project.config.policy import Config, Policy

CONFIG_IN_REPOSITORY = ".github/backport-bot.yaml"
COMMITCHECKER = "commitchecker.yaml"

# The content of a file on the base; None if there is no such file.
ReadFile = Callable[[str], bytes | None]


@dataclass(frozen=True)
class Choices:
    """What the command line says. It overrides what the clone says."""

    config: Config | None = None
    upstream: str | None = None
    upstream_dir: Path | None = None
    content: str | None = None
    prefixes: tuple[str, ...] = ()
    go_proxy: str | None = None
    # In place of `config`, if that file holds just a policy.
    policy: Policy | None = None
    convention: str | None = None
    advisories: str | None = None

    def with_file(self, path: Path | None) -> "Choices":
        """The file may hold a whole configuration, or just one fork's policy."""
        found = load_config_or_policy(path) if path else None
        return replace(self, policy=found) if isinstance(found, Policy) else replace(self, config=found)

    def override(self, policy: Policy, upstream: str | None) -> Policy:
        prefixes = (*policy.prefixes, *filter(None, map(str.strip, self.prefixes)))
        chosen: dict[str, object] = {
            "content": self.content or policy.content,
            "go_proxy": self.go_proxy or policy.go_proxy,
        }
        chosen["convention"] = self.convention or policy.convention
        if self.advisories:
            chosen["advisories"] = policy.advisories.model_copy(update={"source": self.advisories})
        return policy.model_copy(update={"upstream": upstream, "prefixes": prefixes, **chosen})


def discover_policy(choices: Choices, known_as: Collection[str], read: ReadFile) -> tuple[str | None, Policy]:
    """The fork's name, if a configuration gives it, and its policy before the command line overrides any of it.

    `known_as` has the names that the repository goes by. Files come from the base, so that a branch cannot choose
    the upstream that it is checked against.
    """
    if choices.policy:
        return None, choices.policy
    if choices.config:
        return _entry(choices.config, known_as, choices.upstream)
    if data := read(CONFIG_IN_REPOSITORY):
        found = parse_config_or_policy(data, CONFIG_IN_REPOSITORY)
        return (None, found) if isinstance(found, Policy) else _entry(found, known_as, choices.upstream)
    return None, commitchecker_policy(read(COMMITCHECKER) or b"")


def own_policy(data: bytes | None, repository: str | None) -> Policy | None:
    """The policy in a repository's file, if that makes it its own upstream. The name may be unknown."""
    found = parse_config_or_policy(data, CONFIG_IN_REPOSITORY) if data else Policy()
    if isinstance(found, Config):
        own = [policy for fork, policy in found.repositories.items() if repository in (None, fork)]
        return own[0] if len(own) == 1 and own[0].is_own_upstream else None
    return found if found.may_be_own_upstream and found.upstream in (None, repository) else None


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


def _entry(config: Config, known_as: Collection[str], upstream: str | None) -> tuple[str, Policy]:
    """A contributor's own copy has the fork's name under another owner."""
    tests: tuple[Callable[[str], bool], ...] = (
        lambda fork: fork in known_as,
        lambda fork: config.repositories[fork].upstream == upstream,
        lambda fork: fork.partition("/")[2] in {name.partition("/")[2] for name in known_as},
        lambda _: True,
    )
    for test in tests:
        if len(forks := list(filter(test, config.repositories))) == 1:
            return forks[0], config.repositories[forks[0]]
    raise BadArgument(
        f"cannot tell which of {', '.join(config.repositories)} this is a copy of; "
        "in a clone, add it as a remote, or pass --upstream"
    )


def upstream_named(reference: PullReference, policy: Policy, fork: str | None, server_url: str) -> str | None:
    """The further upstream that the reference is to; None for the main one."""
    named = reference.repository
    # A clone of upstream comes without a name or a server to hold the reference against.
    if policy.upstream and not reference.may_be_on(server_url):
        raise BotError(
            f"that URL is not on {urlsplit(server_url).netloc}; set GITHUB_SERVER_URL, or give the number alone"
        )
    if named in policy.other_upstreams:
        return named
    if not named or named == policy.upstream or (not policy.upstream and named != fork):
        return None
    raise BadArgument(f"{named} is not this repository's upstream, nor listed under other_upstreams")

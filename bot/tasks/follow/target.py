"""The commit of upstream's that a followed branch should move to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from bot.git.objects import is_ancestor, read_refs
from bot.git.run import Git
from bot.project.config.policy import FollowedBranch
from bot.project.upstream.releases import Release, by_numbers, releases_in

# Words after a version that do not make it a pre-release.
_FINAL_WORDS = {"release", "final", "ga", "post"}


@dataclass(frozen=True)
class Target:
    # A tag or a branch of upstream's.
    name: str
    sha: str
    is_release: bool


def find_target(refs: Mapping[str, str], followed: FollowedBranch) -> Target | None:
    """`refs` are upstream's. None if it has no such branch or release."""
    if followed.upstream_branch:
        sha = refs.get(f"heads/{followed.upstream_branch}")
        return Target(followed.upstream_branch, sha, is_release=False) if sha else None
    releases = final_releases(refs, followed.tags or "")
    return Target(releases[-1].tag, releases[-1].sha, is_release=True) if releases else None


def final_releases(refs: Mapping[str, str], pattern: str = "*") -> list[Release]:
    """The matching releases, lowest first. `v*` stands for `v1.2.0`, but not for `v1.3.0-rc.1` or `vault-3.0`."""
    allowed = _FINAL_WORDS | _words(pattern)
    matching = [each for each in releases_in(refs) if fnmatchcase(each.tag, pattern)]
    family = min((each.family for each in matching), key=lambda words: (len(words), words), default=())
    final = (each for each in matching if each.family == family and _is_final(each.version, allowed))
    return sorted(final, key=lambda release: _numbers(release.version))


def has_reached(git: Git, refs: Mapping[str, str], tip: str, target: Target) -> bool:
    """Whether the branch has the target, or a higher release of its kind. `git` is the mirror, which has the tags."""
    if is_ancestor(git, target.sha, tip):
        return True
    if not target.is_release:
        return False
    [wanted] = releases_in({f"tags/{target.name}": target.sha})
    higher = [
        x for x in releases_in(refs) if x.family == wanted.family and by_numbers(x.version) > by_numbers(wanted.version)
    ]
    under = set(read_refs(git, f"--merged={tip}", "refs/mirrors/*/tags/**").values()) if higher else set()
    # A project may have renumbered, so a higher number counts only if the target does not come after it.
    return any(not is_ancestor(git, each.sha, target.sha) for each in higher if each.sha in under)


def _is_final(version: str, allowed: set[str]) -> bool:
    suffix = re.sub(r"^[\d.]+", "", version.partition("+")[0])
    return not suffix or (bool(_words(suffix)) and _words(suffix) <= allowed)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]+", text.lower()))


def _numbers(version: str) -> list[int]:
    return [int(digits[:18]) for digits in re.findall(r"\d+", version)]

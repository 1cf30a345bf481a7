"""Which of upstream's refs vouch for a commit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from bot.base.errors import BotError
from bot.base.names import RELEASES, is_release_branch
from bot.git.objects import read_refs
from bot.git.run import Git


@dataclass(frozen=True)
class Tips:
    default: str
    others: frozenset[str]

    @property
    def all(self) -> frozenset[str]:
        return self.others | {self.default}


def vouching_tips(refs: Mapping[str, str], patterns: Sequence[str] | None) -> Tips:
    """From refs named `default`, `heads/...` and `tags/...`."""

    def vouches(ref: str) -> bool:
        kind, _, name = ref.partition("/")
        if kind != "heads":
            return kind == "tags"
        wanted = [RELEASES] if patterns is None else patterns
        return any(is_release_branch(name) if p == RELEASES else fnmatchcase(name, p) for p in wanted)

    return Tips(refs["default"], frozenset(sha for ref, sha in refs.items() if vouches(ref)))


def clone_refs(git: Git) -> dict[str, str]:
    """Upstream's refs as a clone has them. Its owner's local branches are not upstream's."""
    refs = read_refs(git, "refs/heads", "refs/tags", "refs/remotes")
    bare = git.text("config", "--type=bool", "core.bare", ok=(0, 1)) != "false"
    remotes = [] if bare else ["refs/remotes/upstream/", "refs/remotes/origin/"]
    prefix = next((p for p in remotes if any(name.startswith(p) for name in refs)), "refs/heads/")
    branches = {name.removeprefix(prefix): sha for name, sha in refs.items() if name.startswith(prefix)}
    usual = ["HEAD", "main", "master"]
    current = git.text("symbolic-ref", "-q", "HEAD", ok=(0, 1)).removeprefix("refs/heads/")
    default = next((name for name in ([current, *usual] if bare else [*usual, current]) if name in branches), None)
    if not default:
        raise BotError(f"{git.directory} has no default branch; is it a clone of upstream?")
    return {
        "default": branches[default],
        **{f"heads/{name}": sha for name, sha in branches.items() if name != "HEAD"},
        **{name.removeprefix("refs/"): sha for name, sha in refs.items() if name.startswith("refs/tags/")},
    }

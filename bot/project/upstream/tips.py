"""Upstream's trusted refs. A commit counts as merged if one of them has it."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bot.base.errors import BotError, Remedy
from bot.base.names import RELEASES, is_release_branch, matches_branch
from bot.git.objects import read_refs
from bot.git.run import Git


@dataclass(frozen=True)
class Tips:
    default: str
    others: frozenset[str]

    @property
    def all(self) -> frozenset[str]:
        return self.others | {self.default}


def vouching_tips(refs: Mapping[str, str], patterns: Sequence[str] | None, *, own: bool = False) -> Tips:
    """From refs named `default`, `heads/...` and `tags/...`. A project's `own` releases are what is being checked."""
    usual = [] if own else [RELEASES]

    def is_trusted(ref: str) -> bool:
        kind, _, name = ref.partition("/")
        if kind != "heads":
            return kind == "tags" and not own
        return matches_branch(name, usual if patterns is None else patterns)

    return Tips(refs["default"], frozenset(sha for ref, sha in refs.items() if is_trusted(ref)))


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
    return _named(refs, prefix, branches[default])


def own_refs(git: Git, remote: str | None) -> dict[str, str]:
    """A project's refs in its own clone: as that remote has them, so that nothing unpushed counts as merged."""
    prefix = _prefix(remote)
    return _named(read_refs(git, prefix, "refs/tags"), prefix, own_default_branch(git, remote)[1])


def own_default_branch(git: Git, remote: str | None) -> tuple[str, str]:
    """The default branch's name as a person would type it, and its tip."""
    prefix = _prefix(remote)
    branches = {name.removeprefix(prefix): sha for name, sha in read_refs(git, prefix).items()}
    branches.pop("HEAD", None)
    head = git.text("symbolic-ref", "-q", f"{prefix}HEAD", ok=(0, 1, 128)).removeprefix(prefix) if remote else ""
    # A clone of one branch, or of somebody's work tree, has that branch as its remote's HEAD.
    names = ["main", "master", head] if is_release_branch(head) else [head, "main", "master"]
    default = next((name for name in names if name in branches and (name != head or len(branches) > 1)), None)
    default = default or next((name for name in ("main", "master") if name in branches), None)
    if not default:
        name = shlex.quote(remote or "")
        remedy = f"git remote set-branches {name} '*' && git fetch {name} && git remote set-head {name} --auto"
        problem = "this clone lacks the project's default branch, with which backports are compared"
        if not remote:
            raise BotError(f"{problem}; add the project as a remote, and fetch it")
        raise BotError(problem, remedy=Remedy("To fetch it", remedy))
    return f"{remote}/{default}" if remote else default, branches[default]


def _prefix(remote: str | None) -> str:
    return f"refs/remotes/{remote}/" if remote else "refs/heads/"


def _named(refs: Mapping[str, str], prefix: str, default: str) -> dict[str, str]:
    branches = {name.removeprefix(prefix): sha for name, sha in refs.items() if name.startswith(prefix)}
    return {
        "default": default,
        **{f"heads/{name}": sha for name, sha in branches.items() if name != "HEAD"},
        **{name.removeprefix("refs/"): sha for name, sha in refs.items() if name.startswith("refs/tags/")},
    }

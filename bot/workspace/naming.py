"""Branches and changes, from the words that a person types for them."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property

from bot.backport.picker import NotLanded, Wanted, look_up, wanted_commit
from bot.base.errors import BotError
from bot.base.references import PullReference, parse_commit_id, parse_pull_reference, without_credentials
from bot.branches.model import Branch
from bot.branches.order import age_key, newer_than
from bot.config.discovery import upstream_named
from bot.conventions import convention_of
from bot.git.objects import Commit, iter_commits, read_commits, read_refs, resolve
from bot.git.run import Git
from bot.messages.picking import why_not_landed
from bot.messages.text import Plain
from bot.upstream.mentions import pull_number
from bot.workspace.local import Workspace

_OF_A_REMOTE = re.compile(r"([\w.-]+)#(\d{1,9})")


class BranchNames:
    """The fork's branches in a clone. A remote's branch may be named without the remote."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._clone = workspace, workspace.clone

    def settle(self) -> None:
        """On the policy of the default branch: an old release branch may have none."""
        usual = self.usual()
        self._workspace.settle(usual[-1].sha if usual else self._clone.commit("HEAD"))
        vars(self).pop("_remote", None)

    def usual(self) -> list[Branch]:
        """The release branches, oldest first, and the default branch."""
        found = self._clone.long_lived_branches(self._workspace.upstream_remotes)
        # A contributor's own copy repeats the fork's branches.
        distinct = {(self.short(name), sha): Branch(name, sha) for name, sha in reversed(found.items())}
        return self.in_order(distinct.values())

    def in_order(self, branches: Iterable[Branch]) -> list[Branch]:
        return sorted(branches, key=lambda branch: age_key(self.short(branch.name)))

    def newer(self, branch: Branch) -> list[Branch]:
        """The nearest first."""
        usual = self.usual()
        names = [self.short(other.name) for other in usual]
        releases = list(filter(self._workspace.policy.is_release, names))
        default = next((name for name in names if name not in releases), None)
        wanted = newer_than(self.short(branch.name), releases, default)
        return [other for other, name in zip(usual, names, strict=True) if name in wanted]

    def named(self, words: Sequence[str]) -> list[Branch]:
        """In the order given, and each once."""
        return list(dict.fromkeys(branch for word in words for branch in self._matching(word)))

    def one(self, word: str) -> Branch:
        if not word:
            raise BotError("a branch's name is empty; is a variable unset?")
        if sha := resolve(self._clone.git, word):
            return Branch(word, sha)
        having = {sha: name for name, sha in reversed(self._remote.items()) if self.short(name) == word}
        if len(having) > 1:
            raise BotError(f"{word} could be {' or '.join(sorted(having.values()))}; name one")
        for sha, name in having.items():
            return Branch(name, sha)
        raise self._unknown(f"there is no branch {word!r}", word)

    def short(self, name: str) -> str:
        remote, _, rest = name.partition("/")
        return rest if rest and remote in self._clone.remotes else name

    def _matching(self, word: str) -> list[Branch]:
        if not re.search(r"[*?\[]", word):
            return [self.one(word)]
        for known in (self._remote, self._local):
            names = [name for name in known if fnmatchcase(name, word) or fnmatchcase(self.short(name), word)]
            distinct = {(self.short(name), known[name]): Branch(name, known[name]) for name in reversed(names)}
            if distinct:
                return self.in_order(distinct.values())
        raise self._unknown(f"no branch matches {word!r}", word)

    def _unknown(self, problem: str, word: str) -> BotError:
        names = (
            [*self._remote, *self._local]
            if self.short(word) != word
            else [*map(self.short, self._remote), *self._local]
        )
        near = get_close_matches(word, names, n=1, cutoff=0.5)
        return BotError(
            f"{problem}; {f'did you mean {near[0]}?' if near else 'check its spelling, or run `git fetch`'}"
        )

    @cached_property
    def _remote(self) -> dict[str, str]:
        ignored = self._workspace.upstream_remotes
        refs = {
            ref.removeprefix("refs/remotes/"): sha for ref, sha in read_refs(self._clone.git, "refs/remotes").items()
        }
        return {
            name: sha
            for name, sha in refs.items()
            if name.partition("/")[0] not in ignored and self.short(name) != "HEAD"
        }

    @cached_property
    def _local(self) -> dict[str, str]:
        return {ref.removeprefix("refs/heads/"): sha for ref, sha in read_refs(self._clone.git, "refs/heads").items()}


def changes_named(workspace: Workspace, words: Iterable[str | PullReference]) -> list[Wanted]:
    """Each once. Call it inside `Workspace.repairing`."""
    return list(dict.fromkeys(_change_named(workspace, word) for word in words))


def _change_named(workspace: Workspace, word: str | PullReference) -> Wanted:
    workspace.upstream().open()
    if isinstance(word, PullReference):
        return _pull_named(workspace, word)
    if (own := _OF_A_REMOTE.fullmatch(word)) and own[1] in workspace.clone.remotes:
        number = int(own[2])
        is_upstream = workspace.is_own_upstream or own[1] in workspace.upstream_remotes
        return _pull_named(workspace, PullReference(number)) if is_upstream else _own_pull(workspace, number)
    reference = parse_pull_reference(word)
    sha = parse_commit_id(word)
    if (sha or not reference) and (commit := _commit_named(workspace, sha or word)):
        return wanted_commit(workspace.upstream(), commit)
    if reference:
        return _pull_named(workspace, reference)
    raise BotError(
        f"{without_credentials(word)!r} is not a pull request or a known commit: "
        "give a number, OWNER/NAME#N, a URL, or a commit's id"
    )


def _commit_named(workspace: Workspace, word: str) -> Commit | None:
    """A name is the clone's. An id may be upstream's too."""
    stores: list[Git] = [workspace.clone.git]
    if re.fullmatch(r"[0-9a-fA-F]{4,40}", word):
        stores.append(workspace.upstream().git)
    for git in stores:
        if sha := resolve(git, word):
            is_own = git is workspace.clone.git
            if not is_own and not workspace.upstream().history.get(sha):
                raise BotError(f"{sha[:10]} is on none of upstream's branches that vouch; has it merged?")
            return read_commits(git, [sha])[sha]
    return None


def _pull_named(workspace: Workspace, reference: PullReference) -> Wanted:
    policy = workspace.policy
    if reference.repository != policy.upstream and _is_the_forks(workspace, reference.repository):
        return _own_pull(workspace, reference.number)
    repository = upstream_named(reference, policy, workspace.fork, workspace.settings.server_url)
    try:
        return look_up(workspace.upstream, repository, reference.number)
    except NotLanded as error:
        # The pull requests into a project's release branches have numbers from the same series.
        if policy.is_own_upstream and (own := _own_merge(workspace, reference.number)):
            return wanted_commit(workspace.upstream(), own)
        name = Plain().pull(error.upstream, error.pull.number)
        is_unknown = error.pull.state in ("absent", "unlisted")
        near = workspace.upstream(repository or "").history.nearest_number(reference.number) if is_unknown else None
        hint = f"; the nearest that has merged is {near}" if near else ""
        raise BotError(f"{name} {why_not_landed(error.pull)}{hint}") from None


def _is_the_forks(workspace: Workspace, repository: str | None) -> bool:
    """A remote on disk has no name, but its path may end in one."""
    urls = (url for name, url in workspace.clone.remotes.items() if name not in workspace.upstream_remotes)
    paths = (url.lower().rstrip("/").removesuffix(".git") for url in urls)
    return bool(repository) and (repository == workspace.fork or any(p.endswith(f"/{repository}") for p in paths))


def _own_pull(workspace: Workspace, number: int) -> Wanted:
    if commit := _own_merge(workspace, number):
        return wanted_commit(workspace.upstream(), commit)
    raise BotError(
        f"no default or release branch has a merge of the fork's pull request {number}; "
        "give its commit's id, or for upstream's pull request the number alone"
    )


def _own_merge(workspace: Workspace, number: int) -> Commit | None:
    """By the subject of its merge or squash, among the commits that are not upstream's. A pick keeps upstream's."""
    history, convention = workspace.upstream().history, convention_of(workspace.policy)
    tips = [branch.sha for branch in BranchNames(workspace).usual()]
    mentioning = list(iter_commits(workspace.clone.git, tips, "--fixed-strings", f"--grep=#{number}"))
    found = [c for c in mentioning if pull_number(c.subject) == number and not history.get(c.sha)]
    claims = ((commit, convention.read(commit.message).claim) for commit in found)
    # The oldest: a rebase may have replayed a squash.
    return next((c for c, claim in reversed(list(claims)) if not claim or claim.number != number), None)

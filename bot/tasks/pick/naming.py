"""Changes, from the words that a person types for them."""

import re
from collections.abc import Iterable

from bot.base.errors import BadArgument, BotError
from bot.base.references import (
    PullReference,
    is_advisory_name,
    parse_commit_id,
    parse_pull_reference,
    without_credentials,
)
from bot.git.objects import Commit, iter_commits, read_commits, resolve
from bot.git.run import Git
from bot.project.branches import BranchNames
from bot.project.config.discovery import upstream_named
from bot.project.conventions import convention_of
from bot.project.project import Project
from bot.project.upstream.mentions import pull_number
from bot.tasks.pick.security_fixes import fixes_to_pick
from bot.tasks.pick.wanted import NotLanded, Wanted, look_up, wanted_commit
from bot.tasks.validate.advisories import read_catalogue

_OF_A_REMOTE = re.compile(r"([\w.-]+)#(\d{1,9})")


def changes_named(project: Project, words: Iterable[str | PullReference]) -> list[Wanted]:
    """The changes that the words name, each once. Call it inside `Project.repairing`."""
    return list(dict.fromkeys(change for word in words for change in _changes_named(project, word)))


def names_an_advisory(project: Project, word: str | PullReference) -> bool:
    """A branch or a tag may have such a name too."""
    if not isinstance(word, str) or not is_advisory_name(word):
        return False
    return bool(project.policy.advisories.source) or not resolve(project.clone.git, word)


def _changes_named(project: Project, word: str | PullReference) -> list[Wanted]:
    if not names_an_advisory(project, word):
        return [_change_named(project, word)]
    project.upstream().open()
    return fixes_to_pick(read_catalogue(project.upstream(), project.policy, project.settings.cache_dir), str(word))


def _change_named(project: Project, word: str | PullReference) -> Wanted:
    project.upstream().open()
    if isinstance(word, PullReference):
        return _pull_named(project, word)
    if (own := _OF_A_REMOTE.fullmatch(word)) and own[1] in project.clone.remotes:
        number = int(own[2])
        is_upstream = project.is_own_upstream or own[1] in project.upstream_remotes
        return _pull_named(project, PullReference(number)) if is_upstream else _own_pull(project, number)
    reference = parse_pull_reference(word)
    sha = parse_commit_id(word)
    if (sha or not reference) and (commit := _commit_named(project, sha or word)):
        return wanted_commit(project.upstream(), commit)
    if reference:
        return _pull_named(project, reference)
    raise BadArgument(
        f"{without_credentials(word)!r} is not a pull request or a known commit: "
        "give a number, OWNER/NAME#N, a URL, or a commit's id"
    )


def _commit_named(project: Project, word: str) -> Commit | None:
    """A name is the clone's. An id may be upstream's too."""
    stores: list[Git] = [project.clone.git]
    if re.fullmatch(r"[0-9a-fA-F]{4,40}", word):
        stores.append(project.upstream().git)
    for git in stores:
        if sha := resolve(git, word):
            is_own = git is project.clone.git
            if not is_own and not project.upstream().history.get(sha):
                raise BadArgument(f"{sha[:10]} is not on a trusted upstream branch; has it merged?")
            return read_commits(git, [sha])[sha]
    return None


def _pull_named(project: Project, reference: PullReference) -> Wanted:
    policy = project.policy
    if reference.repository != policy.upstream and _is_the_forks(project, reference.repository):
        return _own_pull(project, reference.number)
    repository = upstream_named(reference, policy, project.fork, project.settings.server_url)
    try:
        return look_up(project.upstream, repository, reference.number)
    except NotLanded as error:
        # The pull requests into a project's release branches have numbers from the same series.
        if policy.is_own_upstream and (own := _own_merge(project, reference.number)):
            return wanted_commit(project.upstream(), own)
        name = f"{error.upstream}#{reference.number}" if error.upstream else f"upstream pull request {reference.number}"
        is_unknown = error.pull.state in ("absent", "unlisted")
        near = project.upstream(repository or "").history.nearest_number(reference.number) if is_unknown else None
        hint = f"; the nearest that has merged is {near}" if near else ""
        raise BotError(f"{name} {error.why}{hint}") from None


def _is_the_forks(project: Project, repository: str | None) -> bool:
    """A remote on disk has no name, but its path may end in one."""
    urls = (url for name, url in project.clone.remotes.items() if name not in project.upstream_remotes)
    paths = (url.lower().rstrip("/").removesuffix(".git") for url in urls)
    return bool(repository) and (repository == project.fork or any(p.endswith(f"/{repository}") for p in paths))


def _own_pull(project: Project, number: int) -> Wanted:
    if commit := _own_merge(project, number):
        return wanted_commit(project.upstream(), commit)
    raise BadArgument(
        f"no default or release branch has a merge of this repository's pull request {number}; "
        "give its commit's id, or for upstream's pull request the number alone"
    )


def _own_merge(project: Project, number: int) -> Commit | None:
    """By the subject of its merge or squash, among the commits that are not upstream's. A pick keeps upstream's."""
    history = project.upstream().history
    convention = convention_of(project.policy)
    tips = [branch.sha for branch in BranchNames(project).usual()]
    mentioning = list(iter_commits(project.clone.git, tips, "--fixed-strings", f"--grep=#{number}"))
    found = [c for c in mentioning if pull_number(c.subject) == number and not history.get(c.sha)]
    claims = ((commit, convention.read(commit.message).claim) for commit in found)
    # The oldest: a rebase may have replayed a squash.
    return next((c for c, claim in reversed(list(claims)) if not claim or claim.number != number), None)

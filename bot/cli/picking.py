"""What `pick` does in a clone, and what it says."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

import click

from bot.errors import BotError
from bot.git.clone import Clone
from bot.git.lineage import own_commits
from bot.git.objects import Commit, commits_between, is_ancestor, read_commits
from bot.git.rewrite import require_no_operation_under_way
from bot.git.sequence import Progress, Sequence, stand_in
from bot.git.workbench import Workbench
from bot.git.worktree import WorkTree
from bot.local import Workspace
from bot.messages.text import Plain, counted, listed, printable, sentence
from bot.picks.comparer import Case, Comparer
from bot.picks.create import Step, apply_steps, steps_for
from bot.picks.mend import read_subject
from bot.picks.paths import PathRules
from bot.upstream.model import Landing
from bot.upstream.source import Upstream

_NOT_LANDED = {
    "open": "has not yet merged",
    "closed": "has not yet merged, and was closed",
    "issue": "is an issue; give the pull request that fixed it",
    "absent": "does not exist",
    "unlisted": "has not yet merged as far as the clone shows; fetch it, or work online, which also sees rebase merges",
    "merged": "went into a branch that is neither a release branch nor the default branch",
}


@dataclass(frozen=True)
class _Wanted:
    name: str
    upstream: Upstream
    landing: Landing
    # Set for a further upstream, which subjects must name.
    repository: str | None


def require_clean(clone: Clone, files: WorkTree) -> None:
    require_no_operation_under_way(clone.git)
    if changed := files.changed():
        raise BotError(f"there are uncommitted changes in {listed(map(printable, changed))}; commit or stash them")


def begin(workspace: Workspace, sequence: Sequence, pulls: list[re.Match[str]], committer: str) -> Progress:
    """Everything is looked up and tried in a scratch repository before the clone is touched."""
    start = head = workspace.clone.commit("HEAD")
    workspace.settle(start)
    asked = dict.fromkeys((_repository(pull, workspace), int(pull["number"])) for pull in pulls)
    wanted = workspace.repairing(lambda: [_look_up(workspace, *pull) for pull in asked])
    main = workspace.upstream()
    main.open()
    pending: list[Step] = []
    with Workbench(workspace.clone.git, main.git, *(pull.upstream.git for pull in wanted)) as bench:
        own = own_commits(bench.git, start, main.tips.all).commits
        for pull in wanted:
            steps = steps_for(pull.upstream, pull.landing, pull.repository)
            applied = apply_steps(bench, steps, head, committer)
            earlier = _citing(own, pull.repository, pull.landing.pull.number, workspace)
            if _adapted_before(earlier, steps, pull, workspace, bench) if applied.failed else applied.head == head:
                click.echo(f"{pull.name} is already there{f', as {earlier[-1].sha[:10]}' if earlier else ''}.")
            elif pending:
                pending += steps
            else:
                head, pending = applied.head, steps[steps.index(applied.failed) :] if applied.failed else []
            along = {number for repository, number in asked if repository == pull.repository}
            _warn_of_sequels(pull, along, own, workspace, bench, start)
        stand_ins = [stand_in(bench, step.commit, step.message, step.author_source, head) for step in pending]
        return sequence.begin(bench, start, head, stand_ins)


def resume(clone: Clone, sequence: Sequence, progress: Progress) -> Progress:
    after = sequence.resume(progress)
    [stuck] = read_commits(clone.git, progress.pending[:1]).values()
    made = commits_between(clone.git, progress.head, after.head)
    if progress.stopped and all(commit.subject != stuck.subject for commit in made):
        click.echo(f"Left out {printable(stuck.subject)}: it was skipped, or its resolution changes nothing.")
    return after


def _repository(pull: re.Match[str], workspace: Workspace) -> str | None:
    """None for the main upstream."""
    policy, named = workspace.policy, (pull["name"] or pull["linked"] or "").lower()
    server = urlsplit(workspace.settings.server_url).netloc
    if pull["host"] and policy.upstream and pull["host"].lower() not in (server, f"www.{server}", f"redirect.{server}"):
        raise BotError(f"that URL is not on {server}; set GITHUB_SERVER_URL, or give the number alone")
    if named in policy.other_upstreams:
        return named
    # A clone of upstream comes without a name to hold the URL against.
    if not named or named == policy.upstream or (not policy.upstream and named != workspace.fork):
        return None
    raise BotError(f"{named} is not this fork's upstream, nor listed under other_upstreams")


def _look_up(workspace: Workspace, repository: str | None, number: int) -> _Wanted:
    upstream = workspace.upstream(repository or "")
    upstream.open()
    name, pull = Plain().pull(upstream.name, number), upstream.pulls([number])[number]
    if landing := upstream.landings([pull]).get(number):
        return _Wanted(sentence(name), upstream, landing, repository)
    problem = _NOT_LANDED.get(pull.state, f"could not be looked up: {pull.problem}")
    raise BotError(f"{name} {problem}. Nothing was changed.")


def _citing(own: Iterable[Commit], repository: str | None, number: int, workspace: Workspace) -> list[Commit]:
    """The branch's picks of the pull request, since it last reverted one."""
    policy = workspace.policy
    found: list[Commit] = []
    for commit in own:
        claim = read_subject(commit.subject, policy.prefixes, policy.upstream).claim
        if claim and claim.number == number and not commit.is_merge:
            same = (claim.repository or policy.upstream or "").lower() == (repository or policy.upstream or "")
            found = found if not same else [] if claim.revert else [*found, commit]
    return found


def _adapted_before(
    earlier: list[Commit], steps: list[Step], pull: _Wanted, workspace: Workspace, bench: Workbench
) -> bool:
    """A pick whose conflicts were resolved would only conflict again."""
    if not earlier:
        return False
    if all(any(f"from commit {step.commit.sha}" in commit.message for commit in earlier) for step in steps):
        return True
    comparer = Comparer(workspace.clone.git, pull.upstream, PathRules(workspace.policy.generated), bench)
    [found] = comparer.compare([Case(earlier, pull.landing.span, pull.landing)])
    return all(one.related and one.content != "partial" and not one.missing_commits for one in found)


def _warn_of_sequels(
    pull: _Wanted, along: set[int], own: Iterable[Commit], workspace: Workspace, bench: Workbench, head: str
) -> None:
    history, landing, voice = pull.upstream.history, pull.landing, Plain()
    reverts = history.reverts(landing.pull.number, landing.commits)
    for later in dict.fromkeys([*reverts, *history.fixes(landing.pull.number, landing.commits)]):
        number = later.number
        place = f"{voice.place(pull.upstream.name, number, later.sha)} ({printable(later.subject)})"
        picked = number and (number in along or _citing(own, pull.repository, number, workspace))
        if later in reverts:
            click.echo(f"warning: {pull.name} was reverted in {place}, so its pick needs approval", err=True)
        elif not picked and not is_ancestor(bench.git, later.sha, head):
            click.echo(f"warning: {pull.name} has a follow-up fix in {place}; consider picking that too", err=True)


def report(clone: Clone, files: WorkTree, progress: Progress) -> None:
    made = commits_between(clone.git, progress.start, progress.head)
    for commit in made:
        click.echo(f"{commit.sha[:10]}  {printable(commit.subject)}")
        if commit.has_root_author:
            click.echo(f"warning: the author of {commit.sha[:10]} is root@, which `check` refuses", err=True)
    if not progress.pending:
        undo = f"To undo: git reset --keep {progress.start[:12]}"
        click.echo(f"Made {counted(len(made), 'commit')}. {undo}" if made else "Nothing was changed.")
        return
    [stuck] = read_commits(clone.git, progress.pending[:1]).values()
    click.secho(f"Conflict in {printable(stuck.subject)}", fg="red")
    for path in files.unmerged():
        click.echo(f"  {printable(path, 1000)}")
    click.echo("Resolve these files and `git add` them, then run: backport-bot pick --continue")
    click.echo("To give up and put the branch back: backport-bot pick --abort")
    raise SystemExit(1)

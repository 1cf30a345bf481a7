"""Picking onto the branch that a clone has checked out."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.base.errors import BotError
from bot.base.references import PullReference
from bot.config.discovery import upstream_named
from bot.git.clone import Clone
from bot.git.patches import Patch, iter_changed_files
from bot.git.rewrite import require_no_operation_under_way
from bot.git.run import Git
from bot.git.sequence import Progress, Sequence, stand_in
from bot.git.workbench import Workbench
from bot.git.worktree import WorkTree
from bot.messages.content import stale_vendor
from bot.messages.picking import sequel_warnings, why_not_landed
from bot.messages.text import Plain, listed, printable, sentence
from bot.picks.compare.reading import read_manifests
from bot.picks.picker import NotLanded, Picker, Wanted, look_up
from bot.workspace.local import Workspace


@dataclass(frozen=True)
class Begun:
    progress: Progress
    # Sentences about pull requests that the branch already has.
    already_there: tuple[str, ...]
    warnings: tuple[str, ...]


def require_clean(clone: Clone, files: WorkTree) -> None:
    require_no_operation_under_way(clone.git)
    if changed := files.changed():
        raise BotError(f"there are uncommitted changes in {listed(map(printable, changed))}; commit or stash them")


def begin_picks(workspace: Workspace, sequence: Sequence, references: Iterable[PullReference], committer: str) -> Begun:
    """Everything is looked up and tried in a scratch repository before the clone is touched."""
    start = workspace.clone.commit("HEAD")
    workspace.settle(start)
    wanted = _look_up_all(workspace, references)
    main = workspace.upstream()
    main.open()
    already_there, warnings = [], []
    with Workbench(workspace.clone.git, main.git, *(pull.upstream.git for pull in wanted)) as bench:
        picker = Picker(bench, main, workspace.policy, start, committer)
        for pull in wanted:
            if not picker.pick(pull):
                name = sentence(Plain().pull(pull.upstream.name, pull.number))
                earlier = picker.earlier_picks(pull.repository, pull.number)
                already_there.append(f"{name} is already there{f', as {earlier[-1].sha[:10]}' if earlier else ''}.")
            warnings += sequel_warnings(pull, picker.sequels(pull, wanted), Plain())
        stand_ins = [stand_in(bench, s.commit, s.message, s.author_source, picker.head) for s in picker.pending]
        return Begun(sequence.begin(bench, start, picker.head, stand_ins), tuple(already_there), tuple(warnings))


def _look_up_all(workspace: Workspace, references: Iterable[PullReference]) -> list[Wanted]:
    policy, server = workspace.policy, workspace.settings.server_url
    asked = dict.fromkeys((upstream_named(ref, policy, workspace.fork, server), ref.number) for ref in references)
    try:
        return workspace.repairing(lambda: [look_up(workspace.upstream, *pull) for pull in asked])
    except NotLanded as error:
        name = Plain().pull(error.upstream, error.pull.number)
        raise BotError(f"{name} {why_not_landed(error.pull)}. Nothing was changed.") from None


def vendoring_warnings(git: Git, start: str, head: str) -> list[str]:
    """Upstream may not vendor what the fork does, so a pick can leave the old code there."""
    [(span, files)] = iter_changed_files(git, [(start, head)]) if start != head else [((start, head), [])]
    mismatches = read_manifests(git, Patch(files), span).mismatches
    return [f"{stale_vendor(mismatches, Plain())}: git add --all && git commit --amend --no-edit"] if mismatches else []

"""Making the commits that move a branch to its target, without a work tree. No conflict in source is ever settled."""

from dataclasses import dataclass, field, replace

from bot.base.errors import Unavailable
from bot.changes import Locator
from bot.git.objects import Commit, commits_between, tree_of
from bot.git.patches import PLAIN_FILE
from bot.git.scratch_checkout import CommandFailed, tree_after
from bot.git.write import write_own_commit
from bot.project.branches import Branch
from bot.project.config.policy import FollowedBranch
from bot.project.repository import ForkRepository, UpstreamFor
from bot.project.upstream.history import LaterCommit
from bot.tasks.follow.target import Target
from bot.tasks.pick.generated import GeneratedSettler
from bot.tasks.pick.stale import Stale, generated_roots
from bot.tasks.pick.steps import Step
from bot.tasks.rebase.assemble import REGENERATED_TITLE, assemble, rebase_in_memory
from bot.tasks.rebase.culprits import culprits
from bot.tasks.rebase.model import Action, Audit, Item, Revision
from bot.tasks.rebase.plan import steps_of
from bot.tasks.rebase.planner import plan_rebase
from bot.tasks.rebase.review import examine_range
from bot.tasks.rebase.stale import find_stale
from bot.tasks.validate.model import Report

UNFINISHED_FILE = "UNFINISHED_REBASE"
# A commit with conflict markers is invalid, so the pull request cannot pass while it has this file.
_UNFINISHED = b"<<<<<<< A person must finish this\nThe pull request's description says how.\n=======\n>>>>>>> end\n"
_MOST_EXPLAINED = 10


@dataclass(frozen=True)
class Conflict:
    path: str
    # The fork's commit that conflicts there. None in a merge.
    commit: Commit | None
    # Upstream's changes that touched the same lines.
    causes: tuple[LaterCommit, ...]


@dataclass(frozen=True)
class Update:
    branch: Branch
    target: Target
    head: str
    # The commit of upstream's that the branch was based on.
    upstream_base: str
    regenerated_subject: str
    # The plan of a rebase. None for a merge.
    audit: Audit | None
    notes: dict[str, list[str]] = field(default_factory=dict)
    conflicts: tuple[Conflict, ...] = ()
    stale: Stale = field(default_factory=Stale)
    # The policy's command has yet to run, and why, if it was tried.
    awaits_command: bool = False
    command_failure: str = ""
    # None after a conflict, whose markers would fill the review.
    report: Report | None = None

    @property
    def to_review(self) -> list[Item]:
        return [item for item in self.audit.items if item.action is Action.REVIEW] if self.audit else []

    @property
    def is_ready(self) -> bool:
        return not (self.conflicts or self.to_review or self.stale or self.awaits_command)


class Updater:
    def __init__(self, locator: Locator, fork: ForkRepository, upstream_for: UpstreamFor, identity: str) -> None:
        """`identity` is the bot's name and address, as git writes them."""
        self._locator = locator
        self._bench = locator.bench
        self._git = locator.bench.git
        self._policy = locator.policy
        self._fork = fork
        self._upstream_for = upstream_for
        self._identity = identity
        self._regenerated_subject = locator.convention.own(REGENERATED_TITLE, "drop")

    def make(self, branch: Branch, followed: FollowedBranch, target: Target, *, may_run_command: bool) -> Update:
        """The same branch and target give the same commits, so a second attempt knows the first one's branch."""
        newest = max(commit.committed_at for commit in self._locator.commits([branch.sha, target.sha]))
        committer = f"{self._identity} {newest + 1} +0000"
        update = (self._merge if followed.method == "merge" else self._rebase)(branch, target, committer)
        if self._policy.regenerate:
            update = replace(update, awaits_command=True)
            if may_run_command and not update.conflicts:
                update = self._regenerated(update, self._policy.regenerate, committer)
        if not update.conflicts:
            commits = commits_between(self._git, branch.sha, update.head)
            update = replace(
                update, report=examine_range(self._fork, branch.sha, commits, self._policy, self._upstream_for)
            )
        if update.report and update.report.problem:
            raise Unavailable(f"the result could not be checked: {update.report.problem}")
        return update if update.is_ready else replace(update, head=self._blocked(update.head, committer))

    def _rebase(self, branch: Branch, target: Target, committer: str) -> Update:
        revisions = Revision(branch.name, branch.sha), Revision(target.name, target.sha)
        audit = plan_rebase(
            self._bench,
            self._fork,
            self._upstream_for,
            self._policy,
            *revisions,
            earlier=(),
            fork_name=None,
            server_url="",
        )
        if audit.problem:
            raise Unavailable(f"some commits could not be checked: {audit.problem}")
        state = assemble(self._bench, self._policy, audit, steps_of(audit), committer)
        assert state.rebase
        rebased = rebase_in_memory(self._bench, state, committer)
        places = [(path, self._locator.commit(sha)) for sha, paths in rebased.stops.items() for path in paths]
        conflicts = tuple(
            Conflict(path, commit, self._causes(commit, path, target) if place < _MOST_EXPLAINED else ())
            for place, (path, commit) in enumerate(places)
        )
        stale = find_stale(self._git, self._locator.rules, branch.sha, target.sha, rebased.head, state.rebase.stale)
        return Update(
            branch, target, rebased.head, audit.base, self._regenerated_subject, audit, state.notes, conflicts, stale
        )

    def _merge(self, branch: Branch, target: Target, committer: str) -> Update:
        merged = self._bench.merge(branch.sha, target.sha)
        tip = self._locator.commit(branch.sha)
        conflicted: list[str] = []
        # Nobody knows here which vendored files the fork has patched, so the review must show a lost patch.
        settled = GeneratedSettler(self._bench, self._locator.rules, conflicted)(Step(tip, ""), (), merged)
        tree = self._bench.with_entries(merged.tree, settled) if settled else merged.tree
        head = write_own_commit(self._git, tree, [branch.sha, target.sha], f"Merge upstream's {target.name}", committer)
        paths = [path for path in merged.conflicts if path not in settled]
        paths += [] if merged.clean or merged.conflicts else ["a renamed folder"]
        # The fork's side of the merge, as one commit.
        own = replace(tip, parents=(self._git.text("merge-base", branch.sha, target.sha),))
        conflicts = tuple(
            Conflict(path, None, self._causes(own, path, target) if place < _MOST_EXPLAINED else ())
            for place, path in enumerate(paths)
        )
        stale = find_stale(self._git, self._locator.rules, branch.sha, target.sha, head, conflicted)
        return Update(
            branch, target, head, own.parent, self._regenerated_subject, None, conflicts=conflicts, stale=stale
        )

    def _causes(self, commit: Commit, path: str, target: Target) -> tuple[LaterCommit, ...]:
        return tuple(culprits(self._git, self._locator.upstream.history, commit, path, target.sha))

    def _regenerated(self, update: Update, command: str, committer: str) -> Update:
        rules = self._locator.rules
        head = update.head
        try:
            tree = tree_after(self._git, head, command, generated_roots(self._git, rules, update.branch.sha))
        except CommandFailed as failure:
            return replace(update, command_failure=str(failure))
        if tree != tree_of(self._git, head):
            head = write_own_commit(self._git, tree, [head], update.regenerated_subject, committer)
        stale = find_stale(self._git, rules, update.branch.sha, update.target.sha, head, ())
        return replace(update, head=head, stale=stale, awaits_command=False)

    def _blocked(self, head: str, committer: str) -> str:
        tree = self._bench.with_entries(head, {UNFINISHED_FILE: (PLAIN_FILE, self._bench.write_blob(_UNFINISHED))})
        subject = self._locator.convention.own("Do not merge: a person must finish this", "drop")
        return write_own_commit(self._git, tree, [head], subject, committer)

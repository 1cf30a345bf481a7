"""Keeping the one pull request that moves each followed branch to its target."""

import hashlib
from dataclasses import replace
from functools import partial

from bot.base.errors import BotError
from bot.base.names import FOLLOW_BRANCH
from bot.git.claims import BranchClaim
from bot.git.damage import is_damage
from bot.git.objects import is_ancestor
from bot.messages.follow.pull import WITHDRAWN, Description, newer_note, title_of, what_is_left
from bot.project.branches import Branch
from bot.project.config.policy import FollowedBranch
from bot.server.features.job import FetchedFork, JobContext, Remark, RepositoryJob
from bot.tasks.follow.security import security_fixes
from bot.tasks.follow.target import Target, find_target, has_reached
from bot.tasks.follow.update import Update, Updater
from bot.tasks.validate.advisories import read_catalogue
from bot.threads.following import PURPOSE, Made, Situation, next_step, title_for
from bot.threads.proposals import Proposal, Pull


def run(context: JobContext) -> list[Remark]:
    return context.with_fork(partial(_follow_all, context)) if context.policy.follow.branches else []


def _follow_all(context: JobContext, fork: FetchedFork) -> list[Remark]:
    """A branch that fails holds up no other."""
    remarks = []
    for name, followed in context.policy.follow.branches.items():
        try:
            remark = _Follower(context, fork, name, followed).run()
        except BotError as error:
            if is_damage(error):
                raise
            remark = Remark(str(error), error=error)
        remarks.append(replace(remark, text=f"{name}: {remark.text}"))
    return remarks


class _Follower:
    def __init__(self, context: JobContext, fork: FetchedFork, name: str, followed: FollowedBranch) -> None:
        if name not in fork.tips:
            raise BotError("there is no such branch; correct `follow.branches` in the policy")
        self._context = context
        self._fork = fork
        self._followed = followed
        self._branch = Branch(name, fork.tips[name])
        self._git = fork.locator.bench.git
        self._publisher = fork.publisher
        policy = context.policy
        shaping = (followed.method, policy.regenerate, policy.generated, policy.convention)
        self._settings = hashlib.sha256(ascii(shaping).encode()).hexdigest()[:12]

    def run(self) -> Remark:
        refs = self._fork.locator.upstream.refs()
        if not (target := find_target(refs, self._followed)):
            if self._followed.upstream_branch:
                raise BotError(f"upstream has no branch {self._followed.upstream_branch!r} to follow")
            return Remark(f"upstream has no release that matches {self._followed.tags!r}.", needs_a_person=True)
        pull = self._publisher.latest_pull(FOLLOW_BRANCH + self._branch.name, self._branch.name)
        head = self._fork.tips.get(pull.head_ref) if pull else None
        situation = Situation(
            target,
            self._branch.sha,
            has_reached(self._fork.locator.upstream.git, refs, self._branch.sha, target),
            self._settings,
            pull,
            head,
            self._fork.locator.commit(target.sha).committed_at,
            self._context.may_run_commands,
            self._context.now(),
        )
        step = next_step(situation)
        if step == "nothing":
            return Remark(f"it has {target.name} or something later.")
        if step == "open" or not pull:
            return self._open(target, pull, head)
        if step == "rest":
            return Remark(f"#{pull.number} was {pull.state}, so no other is opened yet.")
        made = Made.of(pull.body)
        if step == "yield" or not made or not head:
            return self._yield_to_a_person(target, pull, head, is_needed=not situation.has_reached)
        if step == "withdraw":
            self._publisher.close(pull, replace(made, is_withdrawn=True).marking(WITHDRAWN, pull.body))
            return Remark(f"it has {target.name} by now, so #{pull.number} is closed.")
        if step == "keep":
            return Remark(f"#{pull.number} is current{', and is a draft' if made.is_draft else ''}.", made.is_draft)
        return self._remake(target, pull, head, made)

    def _yield_to_a_person(self, target: Target, pull: Pull, head: str | None, *, is_needed: bool) -> Remark:
        is_behind = is_needed and bool(head) and not is_ancestor(self._git, target.sha, head or "")
        note = newer_note(target, self._context.policy.upstream, self._context.markup()) if is_behind else None
        self._context.keep_comment(pull.number, PURPOSE, note)
        newer = f" It lacks upstream's latest, {target.name}." if is_behind else ""
        return Remark(f"somebody has taken over #{pull.number}, so it is left alone.{newer}", is_behind)

    def _open(self, target: Target, last: Pull | None, head: str | None) -> Remark:
        update = self._update(target)
        if last and last.state == "merged" and head == last.head:
            # Its commits stay with the merged pull request, so the name can be used again.
            claim = BranchClaim(last.head_ref, last.head)
        else:
            claim = self._publisher.claim(FOLLOW_BRANCH + self._branch.name, self._branch.name, update.head.__eq__)
        return self._publish(update, claim, None, None)

    def _remake(self, target: Target, pull: Pull, head: str, made: Made) -> Remark:
        update = self._update(target)
        if update.head not in made.heads:
            # The new head is recorded first, so that after a crash it is not taken for a person's.
            body = replace(made, heads=(head, update.head)).replacing_marker(pull.body)
            pull = (
                self._publisher.propose(Proposal(pull.head_ref, pull.base, pull.title, body, pull.is_draft), pull)
                or pull
            )
        return self._publish(update, BranchClaim(pull.head_ref, head, is_current=head == update.head), pull, made)

    def _update(self, target: Target) -> Update:
        fork = self._fork
        updater = Updater(fork.locator, fork.repository, fork.upstream_for, self._context.identity())
        return updater.make(self._branch, self._followed, target, may_run_command=self._context.may_run_commands)

    def _publish(self, update: Update, claim: BranchClaim, pull: Pull | None, before: Made | None) -> Remark:
        context = self._context
        target = update.target
        text = Description(update, context.policy, context.markup(), context.repository, claim.branch).text(
            self._fixes(target)
        )
        self._publisher.push(claim, [self._fork.locator.commit(update.head)])
        title = title_of(update)
        awaits_command = update.awaits_command and not update.conflicts
        made = Made(
            target.sha,
            target.name,
            self._branch.sha,
            (update.head,),
            title,
            self._settings,
            not update.is_ready,
            awaits_command,
        )
        # One that a person has made a draft stays so.
        is_draft = made.is_draft or bool(pull and before and pull.is_draft and not before.is_draft)
        body = made.marking(text, pull.body if pull else "")
        proposal = Proposal(claim.branch, self._branch.name, title_for(title, target, pull, before), body, is_draft)
        opened = self._publisher.propose(proposal, pull)
        name = f"#{opened.number}" if opened else "a new pull request"
        left = f" It is a draft, because {what_is_left(update)}." if made.is_draft else ""
        return Remark(f"{name} moves it to {target.name}.{left}", made.is_draft)

    def _fixes(self, target: Target) -> list[str]:
        """In a public repository, the list would tell everybody which flaws the branch still has."""
        fork = self._fork
        policy = self._context.policy
        if not fork.is_private:
            return []
        catalogue = read_catalogue(fork.locator.upstream, policy, fork.cache_dir) if policy.advisories.source else None
        return security_fixes(fork.locator, catalogue, self._branch.sha, target.sha)


JOB = RepositoryJob("follow", run, lambda policy, branch, _default: branch in policy.follow.branches)

"""Bringing one change to one branch, or finding that somebody already has.

The backport's branch is named after the change, so each step can see whether an earlier attempt got that far.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import zip_longest

from bot.base.names import CHERRY_PICK_BRANCH, PICK_BRANCH
from bot.changes import Locator
from bot.git.claims import BranchClaim, are_alike
from bot.git.objects import Commit, commits_between, iter_commits
from bot.github.apply import Writer
from bot.github.publisher import AsTheBot, Publisher, identity_of
from bot.github.pulls import read_milestones, read_pull
from bot.github.writes import hand_over_writes
from bot.messages.backports import backport_title
from bot.messages.picking import (
    about_reuse,
    cause_warnings,
    follow_up_warnings,
    remark_warnings,
    rewrite_warnings,
    why_skipped,
)
from bot.messages.render import render
from bot.messages.text import Markdown, code, listed, printable
from bot.project.branches import Branch
from bot.project.upstream.model import UpstreamPull
from bot.server.visit.backports.habits import labels_to_copy, milestone_for
from bot.server.visit.backports.originals import Original, how_to_regenerate, how_to_resolve, read_original
from bot.server.visit.gather import Gatherer
from bot.tasks.branches.newer import newer_branches
from bot.tasks.pick.copies import Copies, OpenPull
from bot.tasks.pick.drafts import commit_with_conflicts
from bot.tasks.pick.picker import Picker, Skipped
from bot.tasks.pick.resolutions import Reuse, find_resolution
from bot.tasks.pick.wanted import Wanted
from bot.threads.backports import BackportRow, Provenance, RowState
from bot.threads.facts import Facts
from bot.threads.proposals import Proposal, Pull

_LOST = "The branch had the change, and has lost it. To backport it anew, ask again."
_STALE = "I opened it as a draft, since generated files must be made again. Its description says how."
_UNSIGNED = "GitHub did not sign these commits. It signs them only for an App, or for the token of GitHub Actions"


@dataclass(frozen=True)
class Branches:
    """The repository at one moment. Pull requests are listed first, so one that merges meanwhile is in either."""

    open_pulls: dict[str, list[OpenPull]]
    # By names such as `heads/main`.
    refs: dict[str, str]


class BackportMaker:
    """Backports one change: the parts of upstream's that are `wanted`, or else the thread's own pull request."""

    def __init__(
        self, gatherer: Gatherer, writer: Writer, facts: Facts, locator: Locator, seen: Branches, wanted: list[Wanted]
    ) -> None:
        self._gatherer = gatherer
        self._writer = writer
        self._facts = facts
        self._locator = locator
        self._seen = seen
        self._wanted = wanted
        self._options = facts.policy.cherry_pick
        self._thread = facts.thread
        self._sources = gatherer.sources
        self._client = gatherer.client
        self._markup = Markdown(
            facts.server_url, withholds_upstream=gatherer.withholds_upstream(is_private=facts.thread.private)
        )
        self._open_copy = cache(self._find_open_copy)
        self._has_advised = False
        self._heads = {ref.removeprefix("heads/"): sha for ref, sha in seen.refs.items() if ref.startswith("heads/")}
        pusher = AsTheBot(locator.bench.git, self._sources.fork_remote, writer, signed=self._options.verified)
        self._publisher = Publisher(self._client, writer, self._thread.repository, pusher, self._heads)

    @property
    def file_names(self) -> set[str]:
        """The names of the changed files, without their folders, which differ between branches."""
        return set().union(*(copies.file_names for copies in self._copies))

    def settle(self, row: BackportRow, asked_at: int | None) -> BackportRow:
        """The row as it truly is. With `asked_at`, the time of a request, the backport is made if there is none."""
        target = row.backport.branch
        if row.has_landed and _are_there(self._pick(target, self._tip(target), may_reuse=False)[1].values()):
            return row
        own = self._pull_of(row)
        if own and own.state == "open" and not (asked_at and _holds_conflict(own)):
            return self._following(row, own)
        picker, skipped = self._pick(target, self._tip(target), may_reuse=bool(asked_at))
        if own and own.state == "merged" and (_are_there(skipped.values()) or not self._was_undone(own)):
            rewritten = rewrite_warnings(picker.rewritten_by, self._markup)
            return row.now("merged", own.number, "".join(f"{warning}." for warning in rewritten))
        if all(skipped.values()):
            why = max(filter(None, skipped.values()), key=lambda each: each.is_unproved)
            return row.now("conflict" if why.is_unproved else "already there", note=self._about_skipped(why))
        others = {self._open_copy(x, target, own.number if own else None) for x, why in skipped.items() if not why}
        if len(others) == 1 and (other := others.pop()):
            return row.now("open", other.number, "It was open already, so I made no other.")
        if own and own.state != "open" and (ended := self._ended(row, own, asked_at)):
            return ended
        if not asked_at:
            return row.now("closed", note=_LOST) if row.has_landed else row
        return self._make(row, picker, own if own and own.state == "open" else None)

    def _make(self, row: BackportRow, picker: Picker, draft: Pull | None) -> BackportRow:
        if picker.pending and draft and self._is_on_the_target(draft):
            return self._in_conflict(row, picker, draft.number, draft.head_ref, draft.head)
        if picker.pending and self._options.conflicts == "reply" and not draft:
            return self._in_conflict(row, picker)
        if not (opened := self._open(row, picker, draft)):
            return row  # a dry run
        if conflicted := Provenance.of(opened.body).conflicted:
            return self._in_conflict(row, picker, opened.number, opened.head_ref, conflicted)
        sources = listed(self._source_of(reuse) for reuse in picker.reused)
        notes = [_STALE if opened.is_draft else "", f"It reuses the resolution from {sources}." if sources else ""]
        return row.now("open", opened.number, " ".join(filter(None, notes)))

    def _following(self, row: BackportRow, own: Pull) -> BackportRow:
        if not own.is_assigned:
            self._hand_over(own, row)
        return following(row, own)

    def _ended(self, row: BackportRow, own: Pull, asked_at: int | None) -> BackportRow | None:
        """The row for a backport that was closed or undone, unless somebody has asked for a new one since."""
        is_asked_again = bool(asked_at and asked_at >= own.closed_at)
        if own.state == "merged":
            return None if is_asked_again else row.now("closed", own.number, _LOST)
        is_untouched = self._heads.get(own.head_ref) == own.head
        if is_asked_again and not is_untouched:
            return None
        first = f"delete the branch {code(own.head_ref)} and " if is_untouched else ""
        return row.now("closed", own.number, f"For a new one, {first}ask again.")

    def _was_undone(self, merged: Pull) -> bool:
        has_just_merged = any(pull.number == merged.number for pull in self._seen.open_pulls.get(merged.base, []))
        tip = self._tip(merged.base)
        return not has_just_merged and any(copies.was_undone(merged.merge_commit, tip) for copies in self._copies)

    def _is_on_the_target(self, draft: Pull) -> bool:
        """False if it would bring back what a forced push took off the target."""
        self._sources.mirror.fetch_pulls(self._sources.fork_remote, {draft.number: draft.head})
        steps = sum(len(copies.steps) for copies in self._copies)
        return len(commits_between(self._locator.bench.git, self._tip(draft.base), draft.head)) <= steps

    def _pull_of(self, row: BackportRow) -> Pull | None:
        """The latest from one of the bot's branches, unless the row has one of somebody else's that merged."""
        own = self._publisher.latest_pull(self._branch_for(row.backport.branch), row.backport.branch)
        if row.state == "merged" and row.pull and not (own and (own.number == row.pull or own.state == "open")):
            return read_pull(self._client, self._thread.repository, row.pull)
        return own

    def _claim(self, target: str, commits: list[Commit]) -> BranchClaim:
        def last_of(head: str) -> list[Commit]:
            options = ("--first-parent", "--reverse", f"--max-count={len(commits)}")
            return list(iter_commits(self._locator.bench.git, [head], *options))

        def is_ours(head: str) -> bool:
            """Picking onto its base again gives the same commits, so they hold nothing of anybody's."""
            found = last_of(head)
            base = found[0].parent
            return bool(found[0].parents) and are_alike(found, self._commits(self._pick(target, base)[0], base))

        return self._publisher.claim(
            self._branch_for(target), target, lambda x: are_alike(last_of(x), commits), is_ours
        )

    def _pick(self, target: str, onto: str, *, may_reuse: bool = True) -> tuple[Picker, dict[Copies, Skipped | None]]:
        picker = Picker(self._locator, onto, self._committer, signoff=self._options.signoff)
        return picker, {copies: self._apply(picker, copies, target, may_reuse=may_reuse) for copies in self._copies}

    def _commits(self, picker: Picker, onto: str) -> list[Commit]:
        bench = self._locator.bench
        last = commit_with_conflicts(bench, self._locator.rules, picker.pending, picker.head, self._committer)
        return commits_between(bench.git, onto, last)

    def _apply(self, picker: Picker, copies: Copies, target: str, *, may_reuse: bool) -> Skipped | None:
        resolve = partial(self._resolution, copies, target) if may_reuse else None
        place = self._copies.index(copies)
        return (
            picker.pick(self._wanted[place], resolve) if self._wanted else picker.copy(self._original.parts[0], resolve)
        )

    def _find_open_copy(self, copies: Copies, target: str, other_than: int | None) -> OpenPull | None:
        others = [pull for pull in self._seen.open_pulls.get(target, []) if pull.number != other_than]
        self._sources.mirror.fetch_pulls(self._sources.fork_remote, {pull.number: pull.head for pull in others})
        return copies.open_copy(others, self._tip(target))

    def _resolution(self, copies: Copies, target: str, onto: str) -> Reuse | None:
        """An outsider's pull request is never reused: the bot would push their code to where workflows get secrets."""
        others = []
        for branch in newer_branches(self._facts.policy, target, self._thread.default_branch, self._seen.refs):
            pull = self._open_copy(copies, branch.name, None)
            others += [*([Branch(f"#{pull.number}", pull.head)] if pull and self._is_trusted(pull) else []), branch]
        return find_resolution(copies, onto, others)

    def _is_trusted(self, pull: OpenPull) -> bool:
        return pull.is_own_branch or bool(pull.author and self._gatherer.is_trusted(pull.author))

    def _open(self, row: BackportRow, picker: Picker, draft: Pull | None) -> Pull | None:
        """`draft` is an earlier attempt with conflicts, to which nobody has pushed. It gets the new commits."""
        target = row.backport.branch
        warnings = self._warnings(picker)
        commits = self._commits(picker, self._tip(target))
        claim = BranchClaim(draft.head_ref, draft.head) if draft else self._claim(target, commits)
        pushed = self._publisher.push(claim, commits)
        branch = claim.branch
        head = pushed.head
        warnings += [_UNSIGNED] if pushed.lacks_signature else []
        conflicted = head if picker.pending else ""
        stale = None if conflicted else picker.stale()
        text = render(
            "backport",
            name=self._original.name,
            requester=row.requester,
            asked_in=self._thread.number,
            paragraphs=[
                *([self._advice(picker, target, branch, head)] if conflicted else []),
                *([how_to_regenerate(self._facts, self._markup, stale, branch, head)] if stale else []),
                *(f"{x}." for x in warnings),
            ],
            release_note=self._original.release_note,
        )
        body = Provenance(row.requester, self._thread.number, conflicted).marking(text)
        proposal = Proposal(
            branch, target, draft.title if draft else self._title(target), body, bool(conflicted or stale)
        )
        opened = self._publisher.propose(proposal, draft)
        if opened and not draft:
            self._hand_over(opened, row)
        return opened

    def _hand_over(self, pull: Pull, row: BackportRow) -> None:
        original = None if self._wanted else read_pull(self._client, self._thread.repository, self._thread.number)
        labels = labels_to_copy(original.labels if original else (), self._options)
        milestone = None
        if original and original.milestone:
            open_ones = read_milestones(self._client, self._thread.repository)
            milestone = milestone_for(row.backport.branch, original.milestone, open_ones)
        for write in hand_over_writes(pull.number, row.requester, labels, milestone):
            self._writer.act(write)

    def _in_conflict(
        self, row: BackportRow, picker: Picker, draft: int | None = None, branch: str = "", head: str = ""
    ) -> BackportRow:
        note = f"It conflicts in {listed(map(code, picker.conflicts), 3)}."
        note += (
            " The branch lacks the change that the fix blames, so it may not need this." if picker.lacked_causes else ""
        )
        note += "".join(f" {warning}." for warning in rewrite_warnings(picker.rewritten_by, self._markup))
        # Only the newest branch's is shown, and it takes long to find prerequisites.
        advice = "" if self._has_advised else self._advice(picker, row.backport.branch, branch, head)
        self._has_advised = True
        return row.now("conflict", draft, f"This is a draft. {note}" if draft else note, advice)

    def _advice(self, picker: Picker, target: str, branch: str, draft_head: str) -> str:
        return how_to_resolve(
            self._facts, self._markup, self._original, picker, branch or self._branch_for(target), target, draft_head
        )

    def _about_skipped(self, skipped: Skipped) -> str:
        upstream = self._locator.upstream.name
        said = why_skipped("It", skipped, self._markup, upstream)
        return "" if said == why_skipped("It", Skipped(), self._markup, upstream) else f"{said}."

    def _warnings(self, picker: Picker) -> list[str]:
        wanted = self._wanted
        markup = self._markup
        return [
            *(about_reuse(self._original.name, self._source_of(reuse), reuse, markup) for reuse in picker.reused),
            *self._original.warnings,
            *cause_warnings({} if picker.pending else picker.lacked_causes, markup),
            *rewrite_warnings(picker.rewritten_by, markup),
            *(line for each in wanted for line in follow_up_warnings(each, picker.follow_ups(each, wanted), markup)),
            *remark_warnings(picker.remarks, markup),
        ]

    def _source_of(self, reuse: Reuse) -> str:
        is_branch = reuse.branch.name in self._heads
        return f"{code(reuse.branch.name) if is_branch else reuse.branch.name} by {code(reuse.committer)}"

    def _title(self, target: str) -> str:
        original = self._original
        if self._wanted and target == self._thread.default_branch:
            return printable(original.title, 250)
        return backport_title(self._options.title, target, original.title, original.number)

    def _tip(self, branch: str) -> str:
        return self._heads[branch]

    def _branch_for(self, target: str) -> str:
        if not self._wanted:
            return f"{CHERRY_PICK_BRANCH}{self._thread.number}-to-{target}"
        name = re.sub(r"\W", "-", "-".join(each.reference for each in self._wanted[:5]))
        return f"{PICK_BRANCH}{name}-to-{target}"

    @cached_property
    def _committer(self) -> str:
        identity = identity_of(self._gatherer.login or "backport-bot", self._facts.server_url)
        return f"{identity} {int(self._facts.now)} +0000"

    @cached_property
    def _copies(self) -> list[Copies]:
        return [
            Copies(self._locator, part.steps, wanted)
            for part, wanted in zip_longest(self._original.parts, self._wanted)
        ]

    @cached_property
    def _original(self) -> Original:
        return read_original(self._gatherer, self._facts, self._locator, self._wanted)


def following(row: BackportRow, pull: Pull | UpstreamPull) -> BackportRow:
    """The row, for a pull request that is open or has merged."""
    if pull.state == "merged":
        return row.now("merged", pull.number)
    state: RowState = "conflict" if _holds_conflict(pull) else "open"
    return row if (row.state, row.pull) == (state, pull.number) else row.now(state, pull.number)


def _are_there(skipped: Iterable[Skipped | None]) -> bool:
    return all(why and not why.is_unproved for why in skipped)


def _holds_conflict(pull: Pull | UpstreamPull) -> bool:
    """Whether it is a draft of the bot's to which nobody has pushed."""
    return pull.state == "open" and Provenance.of(pull.body).conflicted == pull.head

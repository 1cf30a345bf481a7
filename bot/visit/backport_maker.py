"""Bringing one change to one branch, or finding that somebody already has.

The backport's branch has a fixed name, so each step can see whether an earlier attempt got that far.
"""

import re
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import zip_longest
from urllib.parse import urlsplit

from bot.backport.copies import Copies, OpenPull
from bot.backport.drafts import commit_with_conflicts
from bot.backport.picker import Picker, Skipped
from bot.backport.resolutions import Reuse, find_resolution
from bot.backport.wanted import Wanted
from bot.base.names import CHERRY_PICK_BRANCH, PICK_BRANCH
from bot.branches.newer import newer_branches
from bot.changes import Locator
from bot.git.objects import commits_between
from bot.github.apply import Writer
from bot.github.backports import Pull, pull_from, read_milestones, read_pull
from bot.github.repository import find_pull_from
from bot.github.writes import edit_pull_write, hand_over_writes, open_pull_write, ready_write
from bot.messages.backports import backport_title
from bot.messages.picking import (
    about_reuse,
    follow_up_warnings,
    note_warnings,
    why_skipped,
)
from bot.messages.render import render
from bot.messages.text import Markdown, code, listed, printable
from bot.project.branches import Branch
from bot.publish.branches import push_backport
from bot.publish.habits import labels_to_copy, milestone_for
from bot.thread.backports import Provenance, Row, RowState
from bot.thread.facts import Facts
from bot.visit.gather import Gatherer
from bot.visit.originals import Original, conflict_advice, read_original

_UNSIGNED = "GitHub did not sign these commits. It signs them only for an App, or for the token of GitHub Actions"


@dataclass(frozen=True)
class Branches:
    """The repository at one moment. Pull requests are listed first, so one that merges meanwhile is in either."""

    open_pulls: dict[str, list[OpenPull]]
    # By names such as `heads/main`.
    refs: dict[str, str]


class BackportMaker:
    """For one change: the parts of upstream's that are `wanted`, or else the thread's own pull request."""

    def __init__(
        self, gatherer: Gatherer, writer: Writer, facts: Facts, locator: Locator, seen: Branches, wanted: list[Wanted]
    ) -> None:
        self._gatherer, self._writer, self._facts, self._locator = gatherer, writer, facts, locator
        self._seen, self._wanted, self._options = seen, wanted, facts.policy.cherry_pick
        self._thread, self._sources, self._client = facts.thread, gatherer.sources, gatherer.client
        self._markup = Markdown(facts.server_url)
        self._open_copy, self._has_advised = cache(self._find_open_copy), False

    def settle(self, row: Row, asked_at: int | None) -> Row:
        """The row as it truly is. With `asked_at`, the time of a request, the backport is made if there is none."""
        target, branch = row.backport.branch, self._branch_for(row.backport.branch)
        found = find_pull_from(self._client, self._thread.repository, branch)
        own = pull_from(found) if found else None
        if own and own.state != "closed" and own.base == target and not (asked_at and _holds_conflict(own)):
            return self._following(row, own)
        picker = Picker(self._locator, self._tip(target), self._committer, signoff=self._options.signoff)
        skipped = {copies: self._apply(picker, copies, target, may_reuse=bool(asked_at)) for copies in self._copies}
        if all(skipped.values()):
            return row.now("already there", note=self._about_skipped(next(filter(None, skipped.values()))))
        others = {self._open_copy(x, target, own.number if own else None) for x, why in skipped.items() if not why}
        if len(others) == 1 and (other := others.pop()):
            return row.now("open", other.number, "It was open already, so I made no other.")
        if own and own.state == "closed" and not self._may_replace(own, branch, asked_at):
            return row.now("closed", own.number, f"For a new one, delete the branch {code(branch)} and ask again.")
        if not asked_at:
            return row
        draft = own if own and own.state == "open" else None
        if picker.pending and draft:
            return self._in_conflict(row, picker, draft.number, draft.head)
        is_pushed = f"heads/{branch}" in self._seen.refs and not draft
        if picker.pending and self._options.conflicts == "reply" and not is_pushed:
            return self._in_conflict(row, picker)
        opened = self._open(row, picker, branch, draft)
        if not opened:
            return row  # a dry run
        if conflicted := Provenance.of(opened.body).conflicted:
            return self._in_conflict(row, picker, opened.number, conflicted)
        sources = listed(self._source_of(reuse) for reuse in picker.reused)
        return row.now("open", opened.number, f"It reuses the resolution from {sources}." if sources else "")

    def _following(self, row: Row, own: Pull) -> Row:
        if own.state == "open" and not own.is_assigned:
            self._hand_over(own, row)
        return following(row, own)

    def _may_replace(self, closed: Pull, branch: str, asked_at: int | None) -> bool:
        """A branch with another tip is a second attempt that got no further than its push."""
        is_asked_again = bool(asked_at and asked_at >= closed.closed_at)
        return is_asked_again and self._seen.refs.get(f"heads/{branch}") != closed.head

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

    def _open(self, row: Row, picker: Picker, branch: str, draft: Pull | None) -> Pull | None:
        """`draft` is an earlier attempt with conflicts, to which nobody has pushed. It gets the new commits."""
        target, bench = row.backport.branch, self._locator.bench
        head, warnings = self._seen.refs.get(f"heads/{branch}"), self._warnings(picker)
        if draft or not head:
            last = commit_with_conflicts(bench, picker.pending, picker.head, self._committer)
            commits = commits_between(bench.git, self._tip(target), last)
            remote, signed, old = self._sources.fork_remote, self._options.verified, draft.head if draft else ""
            pushed = push_backport(bench.git, remote, self._writer, branch, commits, signed=signed, replacing=old)
            head, warnings = pushed.head, [*warnings, *([_UNSIGNED] if pushed.lacks_signature else [])]
        conflicted = head if picker.pending else ""
        text = render(
            "backport",
            name=self._original.name,
            requester=row.requester,
            asked_in=self._thread.number,
            paragraphs=[*([self._advice(picker, target, head)] if conflicted else []), *(f"{x}." for x in warnings)],
            release_note=self._original.release_note,
        )
        body = Provenance(row.requester, self._thread.number, conflicted).marking(text)
        if draft:
            self._writer.perform(edit_pull_write(draft.number, body))
            self._writer.act(ready_write(draft.node_id))
            return replace(draft, head=head, body=body)
        made = self._writer.perform(open_pull_write(self._title(target), branch, target, body, draft=bool(conflicted)))
        if not made:
            return None
        self._hand_over(opened := pull_from(made), row)
        return opened

    def _hand_over(self, pull: Pull, row: Row) -> None:
        original = None if self._wanted else read_pull(self._client, self._thread.repository, self._thread.number)
        labels, milestone = labels_to_copy(original.labels if original else (), self._options), None
        if original and original.milestone:
            open_ones = read_milestones(self._client, self._thread.repository)
            milestone = milestone_for(row.backport.branch, original.milestone, open_ones)
        for write in hand_over_writes(pull.number, row.requester, labels, milestone):
            self._writer.act(write)

    def _in_conflict(self, row: Row, picker: Picker, draft: int | None = None, head: str = "") -> Row:
        note = f"It conflicts in {listed(map(code, picker.conflicts), 3)}."
        # Only the newest branch's is shown, and it takes long to find prerequisites.
        advice = "" if self._has_advised else self._advice(picker, row.backport.branch, head)
        self._has_advised = True
        return row.now("conflict", draft, f"This is a draft. {note}" if draft else note, advice)

    def _advice(self, picker: Picker, target: str, draft_head: str) -> str:
        return conflict_advice(self._facts, self._original, picker, self._branch_for(target), target, draft_head)

    def _about_skipped(self, skipped: Skipped) -> str:
        said = why_skipped("It", skipped, self._markup)
        return "" if said == why_skipped("It", Skipped(), self._markup) else f"{said}."

    def _warnings(self, picker: Picker) -> list[str]:
        wanted, markup = self._wanted, self._markup
        return [
            *(about_reuse(self._original.name, self._source_of(reuse), reuse, markup) for reuse in picker.reused),
            *self._original.warnings,
            *(line for each in wanted for line in follow_up_warnings(each, picker.follow_ups(each, wanted), markup)),
            *note_warnings(picker.settled_notes, markup),
        ]

    def _source_of(self, reuse: Reuse) -> str:
        is_branch = f"heads/{reuse.branch.name}" in self._seen.refs
        return f"{code(reuse.branch.name) if is_branch else reuse.branch.name} by {code(reuse.committer)}"

    def _title(self, target: str) -> str:
        original = self._original
        if self._wanted and target == self._thread.default_branch:
            return printable(original.title, 250)
        return backport_title(self._options.title, target, original.title, original.number)

    def _tip(self, branch: str) -> str:
        return self._seen.refs[f"heads/{branch}"]

    def _branch_for(self, target: str) -> str:
        if not self._wanted:
            return f"{CHERRY_PICK_BRANCH}{self._thread.number}-to-{target}"
        name = re.sub(r"\W", "-", "-".join(each.reference for each in self._wanted[:5]))
        return f"{PICK_BRANCH}{name}-to-{target}"

    @cached_property
    def _committer(self) -> str:
        """With the address that GitHub gives the account, since a sign-off needs a real one."""
        login, host = self._gatherer.login or "backport-bot", urlsplit(self._facts.server_url).hostname
        return f"{login} <{login}@users.noreply.{host}> {int(self._facts.now)} +0000"

    @cached_property
    def _copies(self) -> list[Copies]:
        return [
            Copies(self._locator, part.steps, wanted)
            for part, wanted in zip_longest(self._original.parts, self._wanted)
        ]

    @cached_property
    def _original(self) -> Original:
        return read_original(self._gatherer, self._facts, self._locator, self._wanted)


def following(row: Row, pull: Pull) -> Row:
    """The row, for a pull request that is open or has merged."""
    if pull.state == "merged":
        return row.now("merged", pull.number)
    state: RowState = "conflict" if _holds_conflict(pull) else "open"
    return row if (row.state, row.pull) == (state, pull.number) else row.now(state, pull.number)


def _holds_conflict(pull: Pull) -> bool:
    """Whether it is a draft of the bot's to which nobody has pushed."""
    return pull.state == "open" and Provenance.of(pull.body).conflicted == pull.head

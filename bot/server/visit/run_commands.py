"""Carrying out a thread's commands, one post at a time. The acknowledgement comes last, so a crash loses nothing."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from bot.base.errors import Refused, Unavailable
from bot.github.apply import Writer, lacks_permission
from bot.github.writes import Write, comment_writes, dropped_assignees, write_for
from bot.messages.text import code, listed, mention
from bot.server.commands.pending import PendingPost
from bot.server.commands.result import BACKPORTED, BEGUN, DONE, QUEUED, REFUSED, CommandResult
from bot.server.features.engine import backport_requests, iter_pending_posts, respond
from bot.server.features.registry import opens_backports
from bot.server.visit.backports.backporter import Backporter
from bot.server.visit.gather import Gatherer
from bot.threads.backports import needs_update
from bot.threads.facts import Facts
from bot.threads.intents import React, after
from bot.threads.markers import BY_FAILURE, BY_RULE, COMMENT_LIMIT, with_marker
from bot.threads.model import Post, Thread

# So that one noisy thread does not keep a worker for long.
_MOST_POSTS = 40


@dataclass
class Receipts:
    """Our own record of the reactions that we gave on a thread. GitHub may not tell an App which are its own."""

    # Each is a post's node id and a reaction.
    given: set[tuple[str, str]]
    store: Callable[[str, str], None]

    def note(self, post: Post, content: str) -> None:
        self.store(post.node_id, content)
        self.given.add((post.node_id, content))

    def shown_on(self, thread: Thread) -> Thread:
        by_post: dict[str, set[str]] = defaultdict(set)
        for node_id, content in self.given:
            by_post[node_id].add(content)
        opening, *posts = (
            replace(post, reactions=post.reactions | by_post[post.node_id])
            if by_post[post.node_id] - post.reactions
            else post
            for post in (thread.opening, *thread.posts)
        )
        return replace(thread, opening=opening, posts=tuple(posts))


class CommandRunner:
    """`run` leaves backports, which can take minutes, to `run_backports`."""

    def __init__(self, gatherer: Gatherer, writer: Writer, receipts: Receipts) -> None:
        self._gatherer = gatherer
        self._writer = writer
        self._receipts = receipts
        self.has_deferred = False
        self._handled: set[int] = set()
        self.unfinished: str | None = None
        self._acknowledged: list[int] = []
        # Whether GitHub did other than a write asked, so that the thread must be read again.
        self._surprised = False
        self._backports: Backporter | None = None

    def facts(self, number: int) -> Facts:
        thread = self._gatherer.thread(number)
        # Where no reaction shows that a post is done with, the record must.
        marked = {post.id for post in (thread.opening, *thread.posts) if post.reactions - {BEGUN, QUEUED}}
        unmarked = [post_id for post_id in self._acknowledged if post_id not in marked]
        facts = self._gatherer.facts(self._receipts.shown_on(thread))
        return replace(facts, handled=frozenset(self._handled), record=facts.record.having_handled(unmarked))

    def run(self, number: int) -> Facts:
        """Returns the facts as they are afterwards. Order matters, so a failed lookup holds up later posts too."""
        facts = self.facts(number)
        is_read = True
        for _ in range(_MOST_POSTS):
            pending = next(iter_pending_posts(facts), None)
            if not pending and not is_read:
                facts = self.facts(number)
                is_read = True
                pending = next(iter_pending_posts(facts), None)
            if not pending:
                break
            facts = self._gatherer.confirming(facts, filter(None, [pending.post.author]))
            if {pending.post.author, facts.thread.author} & facts.people.unknown:
                break
            foreseen = self._take_turn(facts, pending, may_defer=True)
            facts = foreseen or self.facts(number)
            is_read = not foreseen
        return facts if is_read else self.facts(number)

    def run_backports(self, number: int) -> Backporter:
        """Only for posts with nothing else left to do, so it may run beside a visit of the thread."""
        facts = self._run_slow_posts(number)
        facts = self._gatherer.confirming(facts, (each.requester for each in backport_requests(facts) if each.label))
        backporter = self._backporter(facts)
        if facts.people.unknown:
            self.unfinished = "a permission could not be looked up"
        elif backporter.table.rows or are_backports_behind(facts):
            try:
                backporter.follow()
            except Unavailable as error:
                self.unfinished = str(error)
        return backporter

    def _backporter(self, facts: Facts) -> Backporter:
        self._backports = self._backports or Backporter(self._gatherer, self._writer, facts)
        self._backports.facts = facts
        return self._backports

    def _run_slow_posts(self, number: int) -> Facts:
        facts = self.facts(number)
        for _ in range(_MOST_POSTS):
            if not (pending := next((each for each in iter_pending_posts(facts) if each.may_wait), None)):
                return facts
            facts = self._gatherer.confirming(facts, filter(None, [pending.post.author]))
            if {pending.post.author, facts.thread.author} & facts.people.unknown:
                self.unfinished = "a permission could not be looked up"
                return facts
            if _is_slow(facts, respond(facts, pending)):
                self._take_turn(facts, pending, may_defer=False)
                facts = self.facts(number)
            else:
                self._handled.add(pending.post.id)
                facts = replace(facts, handled=frozenset(self._handled))
        self.unfinished = "more backports are waiting"
        return facts

    def _take_turn(self, facts: Facts, pending: PendingPost, *, may_defer: bool) -> Facts | None:
        """The facts afterwards, if they follow from what was written."""
        result = respond(facts, pending)
        before = len(self._writer.made)
        self._surprised = False
        is_deferred = may_defer and _is_slow(facts, result)
        if is_deferred:
            self.has_deferred = True
            pending = replace(pending, orders=[o for o in pending.orders if not o.command.may_wait])
            result = respond(facts, pending if pending.orders else replace(pending, void=[]))
        try:
            if pending.orders or not is_deferred:
                self._carry_out(facts, pending, result, is_whole=not is_deferred)
        except Unavailable as error:
            # A backport that keeps failing must not keep a later hold from taking effect.
            if is_deferred or not pending.may_wait:
                raise
            self.unfinished = str(error)
        self._handled.add(pending.post.id)
        thread = None if result.backports or self._surprised else facts.thread
        for write in self._writer.made[before:]:
            thread = after(thread, write.intent) if thread else None
        if not thread:
            return None
        facts = replace(facts, thread=self._receipts.shown_on(thread), handled=frozenset(self._handled))
        return self._gatherer.with_checks(facts) if result.one_off else facts

    def _carry_out(self, facts: Facts, pending: PendingPost, result: CommandResult, *, is_whole: bool) -> None:
        thread = facts.thread
        post = pending.post
        by_rule = len(result.refusals) + len(result.failures)
        if result.one_off:
            self._react(thread, post, BEGUN)
        for intent in (*result.intents, *result.one_off):
            self._attempt(write_for(intent, thread), result)
        if result.backports:
            self._backporter(facts).make(result.backports, post.author or "", post.written_at, result)
        has_failed = len(result.refusals) + len(result.failures) > by_rule or bool(pending.void)
        self._reply(thread, pending, result, BY_FAILURE if has_failed else BY_RULE)
        for reaction in _acknowledgement(thread, pending, result) if is_whole else [QUEUED]:
            self._react(thread, post, reaction)
        if is_whole and not self._writer.dry_run:
            self._acknowledged.append(post.id)

    def _attempt(self, write: Write, result: CommandResult) -> None:
        try:
            answer = self._writer.perform(write)
        except Refused as error:
            why = f"I lack write access to {code(write.permission)}" if lacks_permission(error) else code(error)
            result.refusals.append(f"I could not {code(write.description)}: {why}.")
            return
        if dropped := dropped_assignees(write, answer):
            self._surprised = True
            result.refusals.append(
                f"GitHub would not assign {listed(map(code, dropped))}. It takes at most ten people, "
                "who are collaborators or members, or have commented here."
            )

    def _reply(self, thread: Thread, pending: PendingPost, result: CommandResult, kind: str) -> None:
        """Nobody is told the same thing twice. A reply that only refuses is marked with its `kind`."""
        address = f"{mention(pending.post.author)}: "
        purpose = f"{'picked' if pending.after_merge or pending.is_rest else 'reply'}:{pending.post.id}"
        told = [
            post.body
            for post in thread.posts
            if post.mine and post.body.startswith(address) and f" {purpose} " not in post.body
        ]
        lines = [
            line for line in dict.fromkeys([*result.refusals, *result.notes]) if not any(line in body for body in told)
        ]
        lines = [*result.answers, *dict.fromkeys(result.failures), *lines]
        while len("".join(lines)) > COMMENT_LIMIT:
            lines.pop()
        if lines:
            body = with_marker(address + "\n\n".join(lines), purpose, "" if result.answers or result.notes else kind)
            self._writer.apply([comment_writes(thread, purpose, body)])

    def _react(self, thread: Thread, post: Post, content: str) -> None:
        if content in post.reactions:
            return
        with suppress(Refused):  # a locked thread, or a comment deleted meanwhile
            self._writer.perform(write_for(React(post, content), thread))
        if not self._writer.dry_run:
            self._receipts.note(post, content)


def are_backports_behind(facts: Facts) -> bool:
    return opens_backports(facts.policy) and needs_update(
        facts.thread, backport_requests(facts), facts.record.commands_since
    )


def _is_slow(facts: Facts, result: CommandResult) -> bool:
    """Whether the result makes a backport. Before the merge, a copy only has its branch looked for."""
    return any(not backport.is_copy or facts.thread.state == "merged" for backport in result.backports)


def _acknowledgement(thread: Thread, pending: PendingPost, result: CommandResult) -> list[str]:
    reactions = []
    if thread.state == "merged" and any(o.command.again_after_merge for o in (*pending.orders, *pending.void)):
        reactions.append(BACKPORTED)
    if result.refusals or result.failures or result.is_unmet:
        reactions.append(REFUSED)
    return reactions or [DONE]

"""Carrying out a thread's commands, one post at a time. The acknowledgement comes last, so a crash loses nothing."""

from dataclasses import replace

from bot.base.errors import Refused, Unavailable
from bot.commands.pending import PendingPost
from bot.commands.result import BACKPORTED, BEGUN, DONE, REFUSED, CommandResult
from bot.features.engine import pending_posts, respond
from bot.github.apply import Writer, lacks_permission
from bot.github.writes import comment_writes, dropped_assignees, reaction_write
from bot.messages.text import code, listed, mention
from bot.thread.facts import Facts
from bot.thread.markers import COMMENT_LIMIT, with_marker
from bot.thread.model import Post, Thread
from bot.thread.plan import Write
from bot.visit.backports import Backporter
from bot.visit.gather import Gatherer

# So that one noisy thread does not keep a worker for long.
_MOST_POSTS = 40


class CommandRunner:
    def __init__(self, gatherer: Gatherer, writer: Writer) -> None:
        self._gatherer, self._writer = gatherer, writer
        self._handled: set[int] = set()
        self.unfinished: str | None = None
        # Posts that no reaction marks as done, so the record must.
        self._unmarked: list[int] = []

    def facts(self, number: int) -> Facts:
        facts = self._gatherer.facts(self._gatherer.thread(number))
        return replace(facts, handled=frozenset(self._handled), record=facts.record.having_handled(self._unmarked))

    def run(self, number: int) -> Facts:
        """Returns the facts as they are afterwards. Order matters, so a failed lookup holds up later posts too."""
        facts = self.facts(number)
        for _ in range(_MOST_POSTS):
            pending = next(iter(pending_posts(facts)), None)
            if not pending or {pending.post.author, facts.thread.author} & facts.people.unknown:
                break
            try:
                self._carry_out(facts, pending)
            except Unavailable as error:
                # A backport that keeps failing must not keep a later hold from taking effect.
                if not all(order.command.may_wait for order in pending.orders):
                    raise
                self.unfinished = str(error)
            self._handled.add(pending.post.id)
            facts = self.facts(number)
        return facts

    def _carry_out(self, facts: Facts, pending: PendingPost) -> None:
        thread, post, result = facts.thread, pending.post, respond(facts, pending)
        if result.one_off:
            self._react(thread, post, BEGUN)
        for write in (*result.writes, *result.one_off):
            self._attempt(write, result)
        for backport in result.backports:
            Backporter(self._gatherer, self._writer, facts).make(backport, post.author or "", result)
        self._reply(thread, pending, result)
        if not all(self._react(thread, post, reaction) for reaction in _acknowledgement(thread, pending, result)):
            self._unmarked.append(post.id)

    def _attempt(self, write: Write, result: CommandResult) -> None:
        try:
            answer = self._writer.perform(write)
        except Refused as error:
            why = f"I lack write access to {code(write.permission)}" if lacks_permission(error) else code(error)
            result.refusals.append(f"I could not {code(write.description)}: {why}.")
            return
        if dropped := dropped_assignees(write, answer):
            result.refusals.append(
                f"GitHub would not assign {listed(map(code, dropped))}. It takes at most ten people, "
                "who are collaborators or members, or have commented here."
            )

    def _reply(self, thread: Thread, pending: PendingPost, result: CommandResult) -> None:
        """Nobody is told the same thing twice."""
        address = f"{mention(pending.post.author)}: "
        purpose = f"{'picked' if pending.after_merge else 'reply'}:{pending.post.id}"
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
            self._writer.apply([comment_writes(thread, purpose, with_marker(address + "\n\n".join(lines), purpose))])

    def _react(self, thread: Thread, post: Post, content: str) -> bool:
        """Whether the reaction is there for a later read to find."""
        try:
            if content not in post.reactions:
                self._writer.perform(reaction_write(thread, post, content))
        except Refused:  # a locked thread, or a comment deleted meanwhile
            return False
        return True


def _acknowledgement(thread: Thread, pending: PendingPost, result: CommandResult) -> list[str]:
    reactions = []
    if thread.state == "merged" and any(o.command.again_after_merge for o in (*pending.orders, *pending.void)):
        reactions.append(BACKPORTED)
    if result.refusals or result.failures:
        reactions.append(REFUSED)
    return reactions or [DONE]

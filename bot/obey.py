"""Carrying out a thread's commands, one post at a time. The acknowledgement comes last, so a crash loses nothing."""

from dataclasses import replace

from bot.backports import Backporter
from bot.commands.duties import Duty, duties, respond
from bot.commands.response import BACKPORTED, BEGUN, DONE, REFUSED, Response
from bot.errors import Refused, Unavailable
from bot.gather import Gatherer
from bot.github.apply import Writer, lacks_permission
from bot.messages.text import code, listed, mention
from bot.model import Post, Thread
from bot.plan import COMMENT_LIMIT, Write, comment_writes, mutation, permission_for, with_marker
from bot.review.facts import Facts

# So that one noisy thread does not keep a worker for long.
_MOST_POSTS = 40


class Obeyer:
    def __init__(self, gatherer: Gatherer, writer: Writer) -> None:
        self._gatherer, self._writer = gatherer, writer
        self._handled: set[int] = set()
        self.unfinished: str | None = None
        # Posts that no reaction marks as done, so the record must.
        self._unmarked: list[int] = []

    def facts(self, number: int) -> Facts:
        facts = self._gatherer.facts(self._gatherer.thread(number))
        return replace(facts, handled=frozenset(self._handled), record=facts.record.having_obeyed(self._unmarked))

    def obey(self, number: int) -> Facts:
        """Returns the facts as they are afterwards. Order matters, so a failed lookup holds up later posts too."""
        facts = self.facts(number)
        for _ in range(_MOST_POSTS):
            duty = next(iter(duties(facts)), None)
            if not duty or {duty.post.author, facts.thread.author} & facts.people.unknown:
                break
            try:
                self._carry_out(facts, duty)
            except Unavailable as error:
                # A backport that keeps failing must not keep a later hold from taking effect.
                if any(order.command.feature != "cherry-pick" for order in duty.orders):
                    raise
                self.unfinished = str(error)
            self._handled.add(duty.post.id)
            facts = self.facts(number)
        return facts

    def _carry_out(self, facts: Facts, duty: Duty) -> None:
        thread, post, response = facts.thread, duty.post, respond(facts, duty)
        if response.one_off:
            self._react(thread, post, BEGUN)
        for write in (*response.writes, *response.one_off):
            self._attempt(write, response)
        for backport in response.backports:
            Backporter(self._gatherer, self._writer, facts).make(backport, post.author or "", response)
        self._reply(thread, duty, response)
        picked = thread.state == "merged" and any(order.name == "cherry-pick" for order in (*duty.orders, *duty.void))
        reactions = [BACKPORTED] * picked + [REFUSED] * bool(response.refusals or response.failures)
        if not all(self._react(thread, post, reaction) for reaction in reactions or [DONE]):
            self._unmarked.append(post.id)

    def _attempt(self, write: Write, response: Response) -> None:
        try:
            answer = self._writer.perform(write)
        except Refused as error:
            why = f"I lack write access to {code(write.permission)}" if lacks_permission(error) else code(error)
            response.refusals.append(f"I could not {code(write.description)}: {why}.")
            return
        # GitHub drops an assignee that it will not take, without a word.
        if write.method == "POST" and answer and (asked := (write.body or {}).get("assignees")):
            taken = {assignee["login"].lower() for assignee in answer["assignees"]}
            if dropped := [login for login in asked if login not in taken]:
                response.refusals.append(
                    f"GitHub would not assign {listed(map(code, dropped))}. It takes at most ten people, "
                    "who are collaborators or members, or have commented here."
                )

    def _reply(self, thread: Thread, duty: Duty, response: Response) -> None:
        """Nobody is told the same thing twice."""
        address = f"{mention(duty.post.author)}: "
        purpose = f"{'picked' if duty.after_merge else 'reply'}:{duty.post.id}"
        told = [
            post.body
            for post in thread.posts
            if post.mine and post.body.startswith(address) and f" {purpose} " not in post.body
        ]
        lines = [
            line
            for line in dict.fromkeys([*response.refusals, *response.notes])
            if not any(line in body for body in told)
        ]
        lines = [*response.results, *dict.fromkeys(response.failures), *lines]
        while len("".join(lines)) > COMMENT_LIMIT:
            lines.pop()
        if lines:
            self._writer.apply([comment_writes(thread, purpose, with_marker(address + "\n\n".join(lines), purpose))])

    def _react(self, thread: Thread, post: Post, content: str) -> bool:
        """Whether the reaction is there for a later read to find."""
        given = {"subjectId": post.node_id, "content": content}
        try:
            if content not in post.reactions:
                self._writer.perform(mutation("react to a command", "addReaction", given, permission_for(thread)))
        except Refused:  # a locked thread, or a comment deleted meanwhile
            return False
        return True

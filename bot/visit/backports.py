"""Opening the pull request that a /cherry-pick or a /pick asks for.

Its branch has a fixed name, so each step can see whether an earlier attempt got that far.
"""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.backport.landed import what_landed
from bot.backport.picker import Picker, Skipped
from bot.backport.prerequisites import Part, Prerequisites
from bot.backport.wanted import NotLanded, Wanted, look_up, wanted_commit
from bot.base.errors import Refused, Unavailable
from bot.base.names import CHERRY_PICK_BRANCH, PICK_BRANCH
from bot.changes import Locator
from bot.commands.result import Backport, CommandResult
from bot.git.objects import read_commits, resolve
from bot.git.push import create_branch
from bot.git.workbench import Workbench
from bot.github.apply import Writer, lacks_permission
from bot.github.client import Json
from bot.github.lookup import GitHubLookup
from bot.github.repository import find_pull_from
from bot.github.writes import hand_over_writes, open_pull_write
from bot.messages.branches.wording import options_for, pick_command
from bot.messages.picking import (
    ONLY_TESTS,
    about_prerequisites,
    follow_up_warnings,
    name_of,
    note_warnings,
    why_skipped,
)
from bot.messages.render import render
from bot.messages.text import Markdown, code, printable, sentence
from bot.thread.description import read_note
from bot.thread.facts import Facts
from bot.thread.markers import with_marker
from bot.visit.gather import Gatherer

_JOINED = "Its separate commits do not add up to what landed, so this holds what landed as one commit."


class _Impossible(Exception):
    """The message is the reply, in Markdown."""


@dataclass(frozen=True)
class _Source:
    # As a link.
    name: str
    title: str
    # The commands that make the same commits by hand, on a branch that is already checked out.
    by_hand: list[str]
    skipped: Skipped | None
    release_note: str = ""
    warnings: list[str] = field(default_factory=list)


class Backporter:
    def __init__(self, gatherer: Gatherer, writer: Writer, facts: Facts) -> None:
        self._gatherer, self._writer, self._facts = gatherer, writer, facts
        self._thread, self._sources = facts.thread, gatherer.sources
        self._url = f"{facts.server_url}/{facts.thread.repository}.git"
        self._markup = Markdown(facts.server_url)

    def make(self, backport: Backport, requester: str, result: CommandResult) -> None:
        def work() -> str | None:
            return self._make(backport, requester)

        try:
            result.answers += filter(None, [self._sources.mirror.repairing(work, self._gatherer.commits.forget)])
        except _Impossible as reason:
            result.failures.append(str(reason))
        except Refused as error:
            why = "I lack write access to `Pull requests`" if lacks_permission(error) else code(error)
            result.failures.append(f"I could not open a pull request for {code(backport.branch)}: {why}.")

    def _make(self, backport: Backport, requester: str) -> str | None:
        target = backport.branch
        mirror, remote = self._sources.mirror, self._sources.fork_remote
        self._sources.upstream().open()
        mirror.fetch_branches(remote)
        refs = mirror.refs(remote)
        if f"heads/{target}" not in refs:
            raise _Impossible(f"There is no branch {code(target)}.")
        if backport.is_copy and self._thread.state != "merged":
            return None
        wanted = None if backport.is_copy else self._look_up(backport)
        branch = self._branch_for(wanted, target)
        pull = find_pull_from(self._gatherer.client, self._thread.repository, branch)
        # A branch with another tip is a second attempt that got no further than its push.
        if pull is None or (_was_abandoned(pull) and refs.get(f"heads/{branch}") != pull["head"]["sha"]):
            source = self._make_branch(wanted, target, branch, refs[f"heads/{target}"], f"heads/{branch}" in refs)
            pull = self._open(source, branch, target, requester)
        if not pull:
            return None  # a dry run
        if pull["state"] == "open" and not pull["assignees"]:
            kinds = [label for label in self._thread.labels if label.startswith("kind/") and not wanted]
            for write in hand_over_writes(pull["number"], requester, sorted(kinds)):
                self._writer.act(write)
        what = f"The pick of {name_of(wanted, self._markup)}" if wanted else "The copy"
        again = f", which was closed without merging. For a new one, delete the branch {code(branch)} and ask again"
        fate = again if _was_abandoned(pull) else ""
        return f"{what} for {code(target)} is #{pull['number']}{fate}."

    def _branch_for(self, wanted: Wanted | None, target: str) -> str:
        if not wanted:
            return f"{CHERRY_PICK_BRANCH}{self._thread.number}-to-{target}"
        name = re.sub(r"\W", "-", wanted.reference)
        return f"{PICK_BRANCH}{name}-to-{target}"

    def _make_branch(self, wanted: Wanted | None, target: str, branch: str, onto: str, exists: bool) -> _Source:
        main, policy = self._sources.upstream(), self._facts.policy
        with Workbench(main.git, wanted.upstream.git if wanted else main.git) as bench:
            picker = Picker(locator := Locator(bench, main, policy), onto)
            source = self._pick(picker, locator, wanted) if wanted else self._copy(picker, locator)
            source.warnings.extend(f"{line}." for line in note_warnings(picker.settled_notes, self._markup))
            if exists:
                return source
            if source.skipped:
                why = why_skipped(source.name, source.skipped, self._markup, f" on {code(target)}")
                raise _Impossible(f"{why}, so I opened nothing.")
            if picker.pending:
                raise _Impossible(self._about_conflict(picker, source, picker.prerequisites(), branch, target))
            self._push(bench, picker.head, branch, target)
        return source

    def _copy(self, picker: Picker, locator: Locator) -> _Source:
        thread, mirror, bench = self._thread, self._sources.mirror, locator.bench
        mirror.fetch_pulls(self._sources.fork_remote, {thread.number: thread.head})
        mirror.fetch_commits(self._sources.fork_remote, [thread.merge_commit or thread.base_sha])
        landed = what_landed(bench, thread.title, thread.base_sha, thread.head, thread.merge_commit, self._of_others)
        return _Source(
            f"#{thread.number}",
            re.sub(rf"^\[{re.escape(thread.base)}\]:? *", "", thread.title),
            [
                f"git fetch {self._url} {shlex.quote(f'refs/heads/{thread.base}')}",
                f"git cherry-pick -x {' '.join(landed.by_hand)}",
            ],
            picker.copy(Part(landed.references, tuple(landed.steps))),
            read_note(thread.opening.body),
            [_JOINED] if landed.is_joined else [],
        )

    def _of_others(self, shas: list[str]) -> set[str]:
        client = self._gatherer.client
        numbers = GitHubLookup(client, client).merged_by(self._thread.repository, shas)
        return {sha for sha, number in numbers.items() if number != self._thread.number}

    def _look_up(self, backport: Backport) -> Wanted:
        if sha := backport.upstream_commit:
            upstream = self._sources.upstream()
            if not (entry := upstream.history.get(resolve(upstream.git, sha) or "-")):
                raise _Impossible(f"I cannot pick {code(sha)}: it names no one commit on a branch that vouches.")
            return wanted_commit(upstream, read_commits(upstream.git, [entry.sha])[entry.sha])
        number = backport.upstream_number or 0
        try:
            return look_up(self._sources.upstream, backport.repository, number)
        except NotLanded as error:
            if error.pull.state == "unknown":
                raise Unavailable(error.pull.problem) from None
            name = self._markup.pull(error.upstream, number)
            raise _Impossible(f"I cannot pick {name}: it {error.why}.") from None

    def _pick(self, picker: Picker, locator: Locator, wanted: Wanted) -> _Source:
        pull, convention = wanted.landing.pull, locator.convention
        warnings = follow_up_warnings(wanted, picker.follow_ups(wanted), self._markup)
        return _Source(
            name_of(wanted, self._markup),
            convention.title(pull.title, pull.number or None, wanted.repository),
            [self._command([wanted.reference])],
            picker.pick(wanted),
            read_note(pull.body),
            [f"{warning}." for warning in warnings],
        )

    def _about_conflict(self, picker: Picker, source: _Source, first: Prerequisites, branch: str, target: str) -> str:
        start = [
            f"git fetch {self._url} {shlex.quote(f'refs/heads/{target}')}",
            f"git switch -c {shlex.quote(branch.partition('/')[2])} FETCH_HEAD",
        ]
        return render(
            "conflict",
            source=sentence(source.name),
            target=target,
            files=picker.conflicts,
            remark=f" {ONLY_TESTS}" if picker.only_tests_conflict else "",
            commands=[*start, *source.by_hand],
            earlier=about_prerequisites(first, self._markup),
            all_at_once=[*start, *source.by_hand[:-1], self._command(first.references)] if first.references else [],
        )

    def _command(self, references: Sequence[str]) -> str:
        return pick_command(references, *options_for(self._facts.policy))

    def _push(self, bench: Workbench, head: str, branch: str, target: str) -> None:
        try:
            if not self._writer.dry_run:
                create_branch(bench.git, self._sources.fork_remote, branch, head)
        except Refused as error:
            raise _Impossible(f"I could not push a branch for {code(target)}: {error}.") from None

    def _open(self, source: _Source, branch: str, target: str, requester: str) -> Json | None:
        is_default_pick = branch.startswith(PICK_BRANCH) and target == self._thread.default_branch
        title = printable(source.title if is_default_pick else f"[{target}] {source.title}", 250)
        text = render("backport", source=source, requester=requester, asked_in=self._thread.number)
        body = with_marker(text, "backport", requester)
        opened: Json | None = self._writer.perform(open_pull_write(title, branch, target, body))
        return opened


def _was_abandoned(pull: Json) -> bool:
    return pull["state"] == "closed" and not pull["merged_at"]

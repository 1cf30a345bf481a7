"""Opening the pull request that a /cherry-pick or a /pick asks for.

Its branch has a fixed name, so each step can see whether an earlier attempt got that far.
"""

import re
import shlex
from dataclasses import dataclass, field

from bot.commands.response import Backport, Response
from bot.errors import Refused, Unavailable
from bot.gather import Gatherer
from bot.git.objects import commits_between
from bot.git.push import create_branch
from bot.git.workbench import Workbench
from bot.github.apply import Writer, lacks_permission
from bot.github.client import Json, route
from bot.messages.render import render
from bot.messages.text import Markdown, code, listed, printable
from bot.names import CHERRY_PICK_BRANCH, PICK_BRANCH
from bot.picks.create import Step, apply_steps, steps_for, with_origin
from bot.plan import Write, with_marker
from bot.review.facts import Facts
from bot.review.release_note import read_note


class _Impossible(Exception):
    """The message is the reply, in Markdown."""


@dataclass(frozen=True)
class _Source:
    # As a link.
    name: str
    title: str
    steps: list[Step]
    # The commands that make the same commits by hand, on a branch that is already checked out.
    by_hand: list[str]
    release_note: str = ""
    warnings: list[str] = field(default_factory=list)


class Backporter:
    def __init__(self, gatherer: Gatherer, writer: Writer, facts: Facts) -> None:
        self._gatherer, self._writer, self._facts = gatherer, writer, facts
        self._thread, self._sources = facts.thread, gatherer.sources
        self._url = f"{facts.server_url}/{facts.thread.repository}.git"

    def make(self, backport: Backport, requester: str, response: Response) -> None:
        def work() -> str | None:
            return self._make(backport, requester)

        try:
            response.results += filter(None, [self._sources.mirror.repairing(work, self._gatherer.commits.forget)])
        except _Impossible as reason:
            response.failures.append(str(reason))
        except Refused as error:
            why = "I lack write access to `Pull requests`" if lacks_permission(error) else code(error)
            response.failures.append(f"I could not open a pull request for {code(backport.branch)}: {why}.")

    def _make(self, backport: Backport, requester: str) -> str | None:
        number, target = backport.upstream_number, backport.branch
        mirror, remote = self._sources.mirror, self._sources.fork_remote
        self._sources.upstream().open()
        mirror.fetch_branches(remote)
        refs = mirror.refs(remote)
        if f"heads/{target}" not in refs:
            raise _Impossible(f"There is no branch {code(target)}.")
        if number is None and self._thread.state != "merged":
            return None
        branch = f"{CHERRY_PICK_BRANCH}{self._thread.number}" if number is None else f"{PICK_BRANCH}{number}"
        branch += f"-to-{target}"
        pull = self._existing(branch)
        if pull is None:
            source = self._own_commits() if number is None else self._upstreams_commits(number)
            if f"heads/{branch}" not in refs:
                self._push(source, branch, target, refs[f"heads/{target}"])
            pull = self._open(source, branch, target, requester)
        if not pull:
            return None  # a dry run
        if pull["state"] == "open" and not pull["assignees"]:
            kinds = [label for label in self._thread.labels if label.startswith("kind/") and number is None]
            self._hand_over(pull["number"], requester, sorted(kinds))
        what = "The copy" if number is None else f"The pick of {self._link(number)}"
        closed = pull["state"] == "closed" and not pull["merged_at"]
        return f"{what} for {code(target)} is #{pull['number']}{', which was closed without merging' * closed}."

    def _existing(self, branch: str) -> Json | None:
        head = f"{self._thread.repository.partition('/')[0]}:{branch}"
        pulls = self._gatherer.client.get(route(self._thread.repository, "pulls"), head=head, state="all")
        return next((pull for pull in pulls if pull["head"]["ref"] == branch), None)

    def _own_commits(self) -> _Source:
        thread, mirror = self._thread, self._sources.mirror
        assert thread.merge_commit
        mirror.fetch_pulls(self._sources.fork_remote, {thread.number: thread.head})
        mirror.fetch_commits(self._sources.fork_remote, [thread.merge_commit])
        before = thread.base_sha if thread.merge_commit == thread.head else f"{thread.merge_commit}^"
        everything = commits_between(mirror.git, before, thread.head)
        commits = [commit for commit in everything if not commit.is_merge]
        with Workbench(mirror.git) as bench:
            lossy = [commit.sha[:10] for commit in everything if commit.is_merge and not bench.is_clean_merge(commit)]
        shas = " ".join(commit.sha[:12] for commit in commits)
        return _Source(
            f"#{thread.number}",
            re.sub(rf"^\[{re.escape(thread.base)}\]:? *", "", thread.title),
            [Step(commit, with_origin(commit.message, commit.sha)) for commit in commits],
            [f"git fetch {self._url} refs/pull/{thread.number}/head", f"git cherry-pick -x {shas}"],
            read_note(thread.opening.body),
            [
                f"**It lacks the changes made in the merge commit {sha}.** Check whether they are needed."
                for sha in lossy
            ],
        )

    def _upstreams_commits(self, number: int) -> _Source:
        upstream = self._sources.upstream()
        pull = upstream.pulls([number])[number]
        if pull.state == "unknown":
            raise Unavailable(pull.problem)
        landing = upstream.landings([pull]).get(number)
        if not landing:
            states = {"absent": "does not exist", "issue": "is an issue", "merged": "is on no branch that vouches"}
            raise _Impossible(f"I cannot pick {self._link(number)}: it {states.get(pull.state, 'has not yet merged')}.")
        later = {
            "Upstream has reverted it in": upstream.history.reverts(number, landing.commits),
            "Upstream later fixed it in": upstream.history.fixes(number, landing.commits),
        }
        voice = Markdown(self._facts.server_url)
        return _Source(
            self._link(number),
            f"UPSTREAM: {number}: {pull.title}",
            steps_for(upstream, landing),
            [f"backport-bot pick {number} --upstream {upstream.name}"],
            read_note(pull.body),
            warnings=[
                f"{words} {listed(voice.commit(upstream.name, commit.sha) for commit in commits)}."
                for words, commits in later.items()
                if commits
            ],
        )

    def _push(self, source: _Source, branch: str, target: str, onto: str) -> None:
        with Workbench(self._sources.mirror.git) as bench:
            applied = apply_steps(bench, source.steps, onto)
            if applied.failed:
                local = shlex.quote(branch.partition("/")[2])
                start = [
                    f"git fetch {self._url} {shlex.quote(f'refs/heads/{target}')}",
                    f"git switch -c {local} FETCH_HEAD",
                ]
                commands = [*start, *source.by_hand]
                raise _Impossible(
                    render("conflict", source=source.name, target=target, files=applied.conflicts, commands=commands)
                )
            if applied.head == onto:
                raise _Impossible(f"{source.name} is already there on {code(target)}, so I opened nothing.")
            try:
                if not self._writer.dry_run:
                    create_branch(bench.git, self._sources.fork_remote, branch, applied.head)
            except Refused as error:
                raise _Impossible(f"I could not push a branch for {code(target)}: {error}.") from None

    def _open(self, source: _Source, branch: str, target: str, requester: str) -> Json | None:
        is_default_pick = branch.startswith(PICK_BRANCH) and target == self._thread.default_branch
        title = printable(source.title if is_default_pick else f"[{target}] {source.title}", 250)
        text = render("backport", source=source, requester=requester, asked_in=self._thread.number)
        body = {"title": title, "head": branch, "base": target, "body": with_marker(text, "backport", requester)}
        opened: Json | None = self._writer.perform(
            Write(f"open a pull request from {branch}", "POST", ("pulls",), body)
        )
        return opened

    def _hand_over(self, number: int, requester: str, labels: list[str]) -> None:
        """The assignee comes last, since it shows that this was done."""
        for key, values in (("labels", labels), ("assignees", [requester])):
            if values:
                self._writer.act(Write(f"set the {key} of #{number}", "POST", ("issues", number, key), {key: values}))

    def _link(self, number: int) -> str:
        return Markdown(self._facts.server_url).pull(self._facts.policy.upstream, number)

"""Keeping a thread's backports, and the one comment that lists them, in line with what has been asked for."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial

from bot.base.errors import BotError, Refused, Unavailable
from bot.base.names import OWN_BRANCHES
from bot.base.privacy import without_paths
from bot.changes import Locator
from bot.git.damage import is_damage
from bot.git.objects import read_commits, resolve
from bot.git.push import PushRefused, WorkflowCheckTimedOut
from bot.git.workbench import Workbench
from bot.github.apply import Writer, lacks_permission
from bot.github.pulls import read_open_pulls
from bot.messages.picking import name_of
from bot.messages.text import Markdown, code, listed
from bot.project.order import age_key
from bot.project.upstream.model import UpstreamPull
from bot.server.commands.result import CommandResult
from bot.server.features.engine import backport_requests
from bot.server.visit.backports.maker import BackportMaker, Branches, following
from bot.server.visit.backports.table import TableComment
from bot.server.visit.gather import Gatherer
from bot.tasks.pick.security_fixes import fixes_to_pick
from bot.tasks.pick.wanted import NotLanded, Wanted, look_up, wanted_commit
from bot.tasks.validate.advisories import read_catalogue
from bot.threads.backports import MOST_BRANCHES, Backport, BackportRow, Request, WatchedFile, digest
from bot.threads.facts import Facts

_MOST_WATCHED_FILES = 20
_TIMED_OUT = (
    "GitHub refused the push, because its check for changed workflows timed out. I will keep trying, but this can "
    "last for days. To end it, an administrator can give me write access to `Workflows`, which the check is about."
)


class _Impossible(Exception):
    """The message is the reply, in Markdown."""


class Backporter:
    """Makes one job's backports. Only one job of a repository does so at a time, so none is made twice."""

    def __init__(self, gatherer: Gatherer, writer: Writer, facts: Facts) -> None:
        self._gatherer = gatherer
        self._writer = writer
        self.facts = facts
        self._sources = gatherer.sources
        self._markup = Markdown(facts.server_url)
        self.table = TableComment(writer, facts.thread)
        self._errors: list[Unavailable] = []
        self._watched_files: dict[Backport, set[WatchedFile]] = {}

    def make(self, backports: Sequence[Backport], requester: str, asked_at: int, result: CommandResult) -> None:
        """What one post asks for. Before the merge, a copy only has its branch looked for."""
        refs = self._fetch()
        asked = dict[Backport, int | None]()
        too_many = self._with_too_many_branches(backports, refs)
        for count in too_many.values():
            result.failures.append(f"That asks for {count} branches, and I take at most {MOST_BRANCHES} at a time.")
        for backport in (each for each in backports if each.change not in too_many):
            try:
                targets = self._targets(backport, refs)
                if backport.is_copy and self.facts.thread.state != "merged":
                    continue
                change, name = self._identify(backport.change)
            except _Impossible as reason:
                result.failures.append(str(reason))
                continue
            for target in (replace(change, branch=branch) for branch in targets):
                row = self.table.rows.get(target) or BackportRow(target, requester, name=name)
                self.table.rows[target] = replace(row, requester=requester)
                asked[target] = asked_at
        if asked:
            self._settle(asked)
            result.is_unmet = any(self.table.rows[target].state in ("conflict", "requested") for target in asked)
            self._save()

    def follow(self) -> None:
        """Act on labels, drop what is no longer asked for, and see what has become of the rest."""
        facts = self.facts
        rows = self.table.rows
        thread = facts.thread
        requests = backport_requests(facts)
        refs = self._fetch() if requests else {}
        by_post: dict[tuple[str, int], list[Backport]] = defaultdict(list)
        for request in (each for each in requests if not each.label):
            by_post[request.requester, request.at].append(request.backport)
        refused = {post for post, backports in by_post.items() if self._with_too_many_branches(backports, refs)}
        allowed = (each for each in requests if each.label or (each.requester, each.at) not in refused)
        standing = [(request, each) for request in allowed for each in self._copies_for(request, refs)]
        for key, row in list(rows.items()):
            if key.is_copy and not row.pull and not row.has_landed and all(key != each for _, each in standing):
                del rows[key]
        asked: dict[Backport, int | None] = dict.fromkeys(rows)
        unrecorded = set()
        for request, key in standing:
            if key not in rows:
                rows[key] = BackportRow(key, request.requester)
                asked[key] = None
                unrecorded.add(key)
            is_recent = max(request.at, thread.closed_at or 0) >= facts.record.commands_since
            if request.label and is_recent and rows[key].label_at < request.at:
                rows[key] = replace(rows[key], requester=request.requester)
                asked[key] = request.at
        if thread.state == "merged":
            self._settle(asked, by_label=True)
            # Asked for before this table was made, and nothing came of it then.
            for key in unrecorded:
                if rows[key].state == "requested" and not asked[key]:
                    del rows[key]
        else:
            self._settle({key: at for key, at in asked.items() if not key.is_copy})
            rows |= {key: self._waiting(rows[key], refs) for key in asked if key.is_copy}
        self.table.answers = digest(thread, requests)
        self._save()

    def awaited(self) -> set[str]:
        """The branches whose pull requests may change the table."""
        return {key.branch for key, row in self.table.rows.items() if not row.has_landed}

    def watched_files(self) -> set[WatchedFile]:
        """A row that no branch was read for, such as an open backport's, follows its pull request instead."""
        return set().union(*(self._watched_files.get(key, ()) for key in self.table.rows))

    def _save(self) -> None:
        self.table.refused = [request for request in backport_requests(self.facts) if request.is_refused]
        self.table.save()
        if errors := self._errors:
            self._errors = []
            raise errors[0]

    def _waiting(self, row: BackportRow, refs: Mapping[str, str]) -> BackportRow:
        if self.facts.thread.state == "closed":
            return row.now("closed", note="This pull request was closed, so there is nothing to copy.")
        if f"heads/{row.backport.branch}" not in refs:
            return row.now("requested", note="There is no such branch.")
        return row.now("requested", note="I will open it when this pull request merges.")

    def _copies_for(self, request: Request, refs: Mapping[str, str]) -> list[Backport]:
        """A command for a branch that does not exist has had a reply. A label gets a row that says so."""
        backport = request.backport
        try:
            targets = self._targets(backport, refs)
        except _Impossible:
            targets = [backport.branch] if request.label and not backport.is_cancelled(backport.branch) else []
        return [] if request.is_refused else [Backport(target) for target in targets]

    def _with_too_many_branches(self, backports: Sequence[Backport], refs: Mapping[str, str]) -> dict[Backport, int]:
        """The changes for which one post's patterns together match over the limit, each with that count."""
        targets: dict[Backport, set[str]] = defaultdict(set)
        for backport in backports:
            with suppress(_Impossible):
                targets[backport.change].update(self._targets(backport, refs))
        return {change: len(names) for change, names in targets.items() if len(names) > MOST_BRANCHES}

    def _targets(self, backport: Backport, refs: Mapping[str, str]) -> list[str]:
        """If a pattern matches any release branch, it stands for no other kind of branch."""
        word = backport.branch
        names = [ref.removeprefix("heads/") for ref in refs if ref.startswith("heads/")]
        # Labels are read in lower case.
        found = [word] if word in names else [name for name in names if fnmatchcase(name.lower(), word.lower())]
        found = [name for name in found if not name.startswith(OWN_BRANCHES)]
        found = list(filter(self.facts.policy.is_release, found)) or found
        if not found:
            raise _Impossible(
                f"{'No branch matches' if re.search(r'[*?[]', word) else 'There is no branch'} {code(word)}."
            )
        if len(found) > MOST_BRANCHES:
            raise _Impossible(f"{code(word)} matches {len(found)} branches, and I take at most {MOST_BRANCHES}.")
        own_base = self.facts.thread.base if backport.is_copy else None
        return [name for name in found if name != own_base and not backport.is_cancelled(name)]

    def _settle(self, asked: Mapping[Backport, int | None], *, by_label: bool = False) -> None:
        """Each row with the time at which it was asked for, or None if it is only to be looked at."""
        by_change: dict[Backport, dict[Backport, int | None]] = defaultdict(dict)
        rows = (self.table.rows[key] for key in asked)
        pulls = self._gatherer.own_pulls([row.pull for row in rows if row.pull and not row.has_landed])
        for key, at in asked.items():
            if not self._is_decided_by_its_pull(key, at, pulls):
                by_change[key.change][key] = at
        for change, own in by_change.items():
            work = partial(self._settle_change, change, own, by_label)
            self._sources.mirror.repairing(work, self._gatherer.commits.forget)

    def _is_decided_by_its_pull(self, key: Backport, asked_at: int | None, pulls: Mapping[int, UpstreamPull]) -> bool:
        row = self.table.rows[key]
        if not row.pull or row.has_landed:
            return False
        pull = pulls[row.pull]
        if pull.branch == key.branch and pull.state in ("open", "merged"):
            self.table.rows[key] = following(row, pull)
            return not asked_at and pull.state == "open"
        self.table.rows[key] = row if row.state == "closed" else row.now("closed", row.pull)
        return False

    def _settle_change(self, change: Backport, asked: Mapping[Backport, int | None], by_label: bool) -> None:
        """Settle one change's rows, from the newest branch to the oldest."""
        rows = self.table.rows
        facts = self.facts
        main = self._sources.upstream()
        seen = Branches(read_open_pulls(self._gatherer.client, facts.thread.repository), self._fetch())
        try:
            wanted = [] if change.is_copy else self._look_up(change)
        except _Impossible as reason:
            rows |= {key: replace(rows[key], note=str(reason)) for key in asked}
            return
        with Workbench(main.git, *(each.upstream.git for each in wanted)) as bench:
            locator = Locator(bench, main, facts.policy)
            maker = BackportMaker(self._gatherer, self._writer, facts, locator, seen, wanted)
            for key in sorted(asked, key=lambda key: age_key(key.branch), reverse=True):
                row = rows[key]
                at = asked[key]
                failures = len(self._errors)
                is_there = f"heads/{key.branch}" in seen.refs
                row = self._attempt(maker, row, at) if is_there else replace(row, note="There is no such branch.")
                is_done = by_label and at and len(self._errors) == failures
                rows[key] = replace(row, label_at=at or 0) if is_done else row
                if is_there and len(self._errors) == failures:
                    names = maker.file_names if len(maker.file_names) <= _MOST_WATCHED_FILES else {""}
                    self._watched_files[key] = {
                        WatchedFile(key.branch, seen.refs[f"heads/{key.branch}"], x) for x in names
                    }

    def _attempt(self, maker: BackportMaker, row: BackportRow, asked_at: int | None) -> BackportRow:
        """A branch that fails holds up no other."""
        try:
            return maker.settle(row, asked_at)
        except Refused as error:
            why = "I lack write access to `Pull requests`" if lacks_permission(error) else f"GitHub said {code(error)}"
            if isinstance(error, PushRefused):
                why = f"{error}. GitHub named {listed(map(code, error.rules), 5)}" if error.rules else str(error)
            return row.now("requested", note="I could not open it.", advice=f"{why}. When that is mended, ask again.")
        except WorkflowCheckTimedOut as error:
            self._errors.append(error)
            return row.now("requested", note="GitHub refuses the push for now.", advice=_TIMED_OUT)
        except Unavailable as error:
            if is_damage(error):
                raise
            self._errors.append(error)
            return row.now("requested", note="A request to GitHub failed. I will try again.") if asked_at else row

    def _fetch(self) -> dict[str, str]:
        def fetch() -> dict[str, str]:
            self._sources.upstream().open()
            self._sources.mirror.fetch_branches(self._sources.fork_remote)
            return self._sources.mirror.refs(self._sources.fork_remote)

        return self._sources.mirror.repairing(fetch, self._gatherer.commits.forget)

    def _identify(self, change: Backport) -> tuple[Backport, str]:
        """The one spelling of the change, and its name."""
        if change.is_copy:
            return change, ""
        wanted = self._sources.mirror.repairing(partial(self._look_up, change), self._gatherer.commits.forget)
        names = listed(name_of(each, self._markup) for each in wanted)
        first = wanted[0]
        if change.advisory:
            return change, f"the fix for {code(change.advisory)} ({names})"
        commit, number = (first.reference, None) if first.commit else (None, first.number)
        return Backport("", number, first.repository, commit), names

    def _look_up(self, change: Backport) -> list[Wanted]:
        if not change.advisory:
            return [self._look_up_one(change)]
        try:
            catalogue = read_catalogue(self._sources.upstream(), self.facts.policy, self._sources.cache_dir)
            return fixes_to_pick(catalogue, change.advisory)
        except Unavailable:
            raise
        except BotError as error:
            raise _Impossible(
                f"I cannot pick {code(change.advisory)}: {code(without_paths(str(error)), 600)}."
            ) from None

    def _look_up_one(self, change: Backport) -> Wanted:
        if sha := change.upstream_commit:
            upstream = self._sources.upstream()
            if not (entry := upstream.history.get(resolve(upstream.git, sha) or "-")):
                raise _Impossible(f"I cannot pick {code(sha)}: it names no one commit on a trusted upstream branch.")
            return wanted_commit(upstream, read_commits(upstream.git, [entry.sha])[entry.sha])
        number = change.upstream_number or 0
        try:
            return look_up(self._sources.upstream, change.repository, number)
        except NotLanded as error:
            if error.pull.state == "unknown":
                raise Unavailable(error.pull.problem) from None
            name = self._markup.pull(error.upstream, number)
            raise _Impossible(f"I cannot pick {name}: it {error.why}.") from None

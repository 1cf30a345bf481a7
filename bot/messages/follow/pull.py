"""The title and description of the pull request that moves a followed branch."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from bot.base.logs import redact
from bot.messages.audit.wording import reason
from bot.messages.content import stale_vendor
from bot.messages.presence import options_for
from bot.messages.rebase import review_markdown
from bot.messages.render import render
from bot.messages.text import Markdown, code, counted, listed, printable
from bot.project.config.policy import Policy
from bot.project.upstream.history import LaterCommit
from bot.tasks.advisories.flaw_words import may_name_a_flaw
from bot.tasks.follow.target import Target
from bot.tasks.follow.update import Conflict, Update
from bot.tasks.rebase.model import Action, Item
from bot.tasks.validate.comment_budget import folded
from bot.tasks.validate.publicity import for_readers
from bot.threads.markers import COMMENT_LIMIT

WITHDRAWN = "The branch has reached this version of upstream's in another way, so I closed this pull request."


def title_of(update: Update) -> str:
    target = update.target.name if update.target.is_release else f"upstream's {update.target.name}"
    branch = update.branch.name
    return printable(f"Rebase {branch} onto {target}" if update.audit else f"Merge {target} into {branch}", 200)


def newer_note(target: Target, upstream: str | None, markup: Markdown) -> str:
    news = (
        f"has released {code(target.name)}"
        if target.is_release
        else f"has moved {code(target.name)} to {markup.commit(upstream, target.sha)}"
    )
    return (
        f"Upstream {news}, which this pull request lacks. Somebody else has pushed to it, so I no longer change it. "
        "Once it has merged, I will open the next one."
    )


def what_is_left(update: Update) -> str:
    """Why it is a draft. The words follow "because"."""
    files = len({conflict.path for conflict in update.conflicts})
    commits = len(update.to_review)
    reasons = [f"{counted(files, 'file')} conflict{'s' * (files == 1)}"] if files else []
    reasons += [f"{counted(commits, 'commit')} need{'s' * (commits == 1)} a decision"] if commits else []
    if update.command_failure:
        reasons.append(f"the command to regenerate {update.command_failure}")
    elif update.awaits_command or update.stale:
        reasons.append("generated files must be made again")
    return listed(reasons)


@dataclass(frozen=True)
class Description:
    update: Update
    policy: Policy
    markup: Markdown
    fork: str
    # The pull request's own branch.
    head_ref: str

    def text(self, security_fixes: Sequence[str]) -> str:
        """Its lists are cut shorter until it fits."""
        texts = (self._render(security_fixes, most) for most in (100, 30, 10, 3, 0))
        return next((text for text in texts if len(text) <= COMMENT_LIMIT), title_of(self.update))

    def _render(self, security_fixes: Sequence[str], most: int) -> str:
        update = self.update
        report = (
            for_readers(update.report, withholds_upstream=self.markup.withholds_upstream) if update.report else None
        )
        items = update.audit.items if update.audit else ()
        stale = update.stale
        return render(
            "follow",
            update=update,
            link=self._link(),
            left=what_is_left(update),
            conflicts=list(map(self._conflict, update.conflicts)),
            to_review=[self._item(item, with_reason=True) for item in update.to_review],
            lacks_prefixes=any(item.basis == "no-prefix" for item in update.to_review),
            stale=folded(stale.paths),
            mismatches=stale_vendor(stale.mismatches, self.markup) if stale.mismatches else "",
            is_by_hand=bool(update.conflicts or update.to_review),
            has_command=bool(self.policy.regenerate),
            start=self._start_commands(),
            finish=self._push_command(),
            security_fixes=security_fixes,
            review=review_markdown(report, self.markup, self.fork, most) if report and report.rebase else "",
            lists={
                "Kept commits": [self._item(x, with_reason=False) for x in items if x.action is Action.KEEP],
                "Dropped commits": [self._item(x, with_reason=True) for x in items if x.action is Action.DROP],
                **{heading: list(map(code, lines)) for heading, lines in update.notes.items()},
            },
            most=most,
        )

    def _link(self) -> str:
        update = self.update
        start = update.upstream_base
        return f"{self.markup.server_url}/{self.policy.upstream}/compare/{start[:12]}...{update.target.sha[:12]}"

    def _conflict(self, conflict: Conflict) -> str:
        commit = conflict.commit
        ours = f", in {self.markup.commit(self.fork, commit.sha)} {code(commit.subject, 100)}" if commit else ""
        causes = f" Upstream changed it in {listed(map(self._cause, conflict.causes), 3)}." if conflict.causes else ""
        return f"{code(conflict.path)}{ours}.{causes}"

    def _cause(self, cause: LaterCommit) -> str:
        place = self.markup.place(self.policy.upstream, cause.number, cause.sha)
        return place if may_name_a_flaw(cause.subject) else self.markup.titled(place, cause.subject, most=80)

    def _item(self, item: Item, *, with_reason: bool) -> str:
        assert self.update.audit
        name = f"{self.markup.commit(self.fork, item.commit.sha)} {code(item.commit.subject, 100)}"
        return f"{name}: {code(reason(item, self.update.audit), 400)}" if with_reason else name

    def _start_commands(self) -> list[str]:
        update = self.update
        target = update.target
        command = redact(self.policy.regenerate or "")
        local = self.head_ref.partition("/")[2]
        if not update.conflicts and not update.to_review:
            commit = ["git", "commit", "--allow-empty", "-m", update.regenerated_subject]
            return [
                self._fetch(self.fork, f"refs/heads/{self.head_ref}"),
                shlex.join(["git", "switch", "--detach", "FETCH_HEAD^"]),
                command or "# Run your command that regenerates them here.",
                f"git add --all && {shlex.join(commit)}",
            ]
        fetch = self._fetch(self.fork, f"refs/heads/{update.branch.name}")
        if not update.audit:
            switch = shlex.join(["git", "switch", "--detach", update.branch.sha[:12]])
            return [fetch, switch, self._fetch(self.policy.upstream or "", target.sha), "git merge FETCH_HEAD"]
        onto = target.name if target.is_release else target.sha[:12]
        rebase = [
            "backport-bot",
            "rebase",
            update.branch.sha[:12],
            "--onto",
            onto,
            "--name",
            f"{local}-{update.head[:7]}",
        ]
        return [
            fetch,
            shlex.join([*rebase, *options_for(self.policy), *(["--regenerate", command] if command else [])]),
        ]

    def _push_command(self) -> str:
        lease = f"--force-with-lease={self.head_ref}:{self.update.head}"
        return shlex.join(["git", "push", lease, self._url(self.fork), f"HEAD:refs/heads/{self.head_ref}"])

    def _fetch(self, repository: str, ref: str) -> str:
        return shlex.join(["git", "fetch", self._url(repository), ref])

    def _url(self, repository: str) -> str:
        return f"{self.markup.server_url}/{repository}.git"

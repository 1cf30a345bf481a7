"""Reading from the mirror how a pull request's change stands on newer branches."""

import logging

from bot.base.errors import BotError
from bot.base.memo import Memo
from bot.changes import Locator
from bot.git.damage import is_damage
from bot.git.workbench import Workbench
from bot.github.client import Client
from bot.github.pulls import read_open_pulls
from bot.github.sources import Sources
from bot.project.config.policy import Policy
from bot.tasks.branches.model import NewerBranch
from bot.tasks.branches.newer import look_at_newer, newer_branches, with_open_pull
from bot.tasks.validate.model import Report
from bot.threads.model import Thread

log = logging.getLogger(__name__)

KnownNewerBranches = Memo[tuple[NewerBranch, ...]]


def read_newer(
    sources: Sources, client: Client, policy: Policy, thread: Thread, report: Report, known: KnownNewerBranches
) -> tuple[NewerBranch, ...] | None:
    """How the change stands on newer branches, or None if that is unknown. A rebase is not looked at."""
    if report.rebase or not policy.is_release(thread.base):
        return ()
    mirror = sources.mirror
    upstream = sources.upstream()
    try:
        mirror.fetch_branches(sources.fork_remote, sources.since)
        upstream.open()
        branches = newer_branches(policy, thread.base, thread.default_branch, mirror.refs(sources.fork_remote))
        commits = [judgement.commit for judgement in report.judgements]
        key = (policy.model_dump_json(), upstream.tips, *branches, *(commit.sha for commit in commits))
        if (found := known.get(key)) is None:
            with Workbench(mirror.git) as bench:
                found = look_at_newer(Locator(bench, upstream, policy), commits, branches)
            if all(one.presence.state != "unknown" for each in found for one in each.lacking):
                known.put(key, found, 1 + len(branches) * len(commits))
        return _with_open_pulls(sources, policy, thread, client, found)
    except BotError as error:
        if is_damage(error):
            raise
        log.warning("could not look at newer branches: %s", error)
        return None


def _with_open_pulls(
    sources: Sources, policy: Policy, thread: Thread, client: Client, found: tuple[NewerBranch, ...]
) -> tuple[NewerBranch, ...]:
    lacking = [each.branch.name for each in found if each.lacking]
    pulls = read_open_pulls(client, thread.repository) if lacking and thread.neighbours else {}
    if not (heads := {pull.number: pull.head for name in lacking for pull in pulls.get(name, [])}):
        return found
    sources.mirror.fetch_pulls(sources.fork_remote, heads)
    with Workbench(sources.mirror.git) as bench:
        locator = Locator(bench, sources.upstream(), policy)
        return tuple(with_open_pull(locator, each, pulls.get(each.branch.name, [])) for each in found)

"""Keeping the digest's page and its issue."""

import hashlib
from dataclasses import asdict
from functools import partial

from bot import __version__
from bot.base.errors import Unavailable
from bot.base.names import FOLLOW_BRANCH
from bot.messages.follow.digest import branch_data, checklist, page_values
from bot.project.branches import Branch
from bot.project.config.policy import Policy
from bot.project.order import active_branches
from bot.server.features.follow.not_needed import DIGEST, set_aside
from bot.server.features.job import Document, FetchedFork, JobContext, Page, RepositoryJob
from bot.tasks.follow.digest import Digester
from bot.tasks.validate.advisories import read_catalogue


def run(context: JobContext) -> None:
    document = context.update_document(partial(_digest, context))
    if context.policy.follow.issue:
        context.keep_issue(checklist(document, context.policy, context.markup(), context.page_url, context.now()))


def _digest(context: JobContext, fork: FetchedFork, before: Document) -> Document:
    """A branch's entry stays if all that it rests on is as it was."""
    policy = context.policy
    upstream = fork.locator.upstream
    catalogue = read_catalogue(upstream, policy, fork.cache_dir) if policy.advisories.source else None
    shared = (__version__, policy.model_dump_json(), catalogue and catalogue.advisories, sorted(_published(fork)))
    known = {each["basis"]: each for each in before.get("branches", ())}
    digester = None
    branches = []
    for name in active_branches(policy, fork.tips, fork.default_branch):
        branch = Branch(name, fork.tips[name])
        basis = hashlib.sha256(ascii((shared, branch)).encode()).hexdigest()
        if basis not in known:
            digester = digester or Digester(fork.locator, catalogue)
            known[basis] = branch_data(digester.digest(branch, is_default=name == fork.default_branch))
        pull = fork.publisher.latest_pull(FOLLOW_BRANCH + name, name) if name in policy.follow.branches else None
        rebase = {"number": pull.number, "is_draft": pull.is_draft} if pull and pull.state == "open" else None
        branches.append(known[basis] | {"basis": basis, "rebase": rebase})
    issue = context.issue() if policy.follow.issue else None
    if issue and issue.people.unknown:
        raise Unavailable("could not look up who may set changes aside")
    return {
        "branches": branches,
        "set_aside": [asdict(each) for each in set_aside(issue, fork.tips)] if issue else [],
        "is_private": fork.is_private,
        "withholds_upstream": context.markup().withholds_upstream,
    }


def _published(fork: FetchedFork) -> list[tuple[str, str]]:
    return [item for item in fork.locator.upstream.refs().items() if not item[0].startswith(("pull/", "kept/"))]


def _concerns_it(policy: Policy, branch: str, default_branch: str) -> bool:
    return branch.startswith(FOLLOW_BRANCH) or bool(active_branches(policy, [branch], default_branch))


JOB = RepositoryJob(DIGEST, run, _concerns_it, Page("upstream", "How each branch stands to upstream", page_values))

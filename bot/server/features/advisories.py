"""Saying which branch lacks which security fix, on a page and perhaps in an issue."""

import hashlib

from bot import __version__
from bot.messages.advisories.issue import checklist
from bot.messages.advisories.page import page_values
from bot.messages.advisories.views import as_data
from bot.messages.presence import options_for
from bot.project.branches import Branch
from bot.project.config.policy import Policy
from bot.project.order import active_branches, age_key
from bot.server.features.feature import Feature
from bot.server.features.job import Document, FetchedFork, JobContext, Page, RepositoryJob
from bot.tasks.advisories.assessor import Assessor, upstreams_commits_under
from bot.tasks.validate.advisories import read_catalogue
from bot.threads.needs import Needs


def run(context: JobContext) -> None:
    document = context.update_document(_assess)
    if context.policy.advisories.issue:
        context.keep_issue(checklist(document["data"], document["active"], context.page_url))


def _is_assessed(policy: Policy, branch: str, default_branch: str) -> bool:
    return policy.is_release(branch) or branch == default_branch or branch in policy.follow.branches


def _assess(fork: FetchedFork, before: Document) -> Document:
    """The last assessment stays if all that it rests on is as it was."""
    locator = fork.locator
    policy = locator.policy
    names = sorted((name for name in fork.tips if _is_assessed(policy, name, fork.default_branch)), key=age_key)
    branches = [Branch(name, fork.tips[name]) for name in names]
    bases = upstreams_commits_under(locator, [branch.sha for branch in branches]).values()
    catalogue = read_catalogue(locator.upstream, policy, fork.cache_dir, bases)
    facts = (__version__, policy.model_dump_json(), catalogue.advisories, sorted(locator.upstream.refs().items()))
    basis = hashlib.sha256(ascii((facts, branches)).encode()).hexdigest()
    active = active_branches(policy, names, fork.default_branch)
    if basis == before.get("basis"):
        return {"active": active, "data": before["data"] | {"as_of": catalogue.as_of}}
    assessor = Assessor(locator, catalogue)
    found = assessor.with_candidates(assessor.assess([(branch, branch.name) for branch in branches]))
    return {"basis": basis, "active": active, "data": as_data(found, options_for(policy))}


_PAGE = Page("advisories", "Which branch lacks which security fix", page_values, is_secret=True)

FEATURE = Feature(
    "advisories",
    needs=Needs({"contents": "read"}, ("push",)),
    opens_backports=lambda policy: policy.advisories.issue,
    jobs=[RepositoryJob("advisories", run, _is_assessed, _PAGE)],
)

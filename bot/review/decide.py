"""From the facts about a thread to the plan for it. Each feature has one line here."""

from dataclasses import dataclass, field, replace

from bot.commands.duties import duties
from bot.commands.registry import Who, orders_in
from bot.config import Policy
from bot.messages.report import Setting
from bot.messages.text import Markdown
from bot.model import Thread
from bot.names import COMMITS_STATUS, PICK_BRANCH
from bot.plan import Plan, marker_data
from bot.review import approval, ci, gate, lifecycle, merge, notice, rebase, release_note, validation
from bot.review.facts import Facts
from bot.review.signoffs import signing_posts


@dataclass
class Decision:
    plan: Plan = field(default_factory=Plan)
    setting: Setting | None = None
    # What keeps the pull request from merging.
    blockers: list[str] = field(default_factory=list)
    # People whom it would name or ask, and who may have left the project.
    named: list[str] = field(default_factory=list)

    @property
    def accepted(self) -> bool:
        return bool(self.setting and self.setting.accepted_by)


def author_of(thread: Thread) -> str | None:
    """Whoever asked for a pick counts as its author. The timeline keeps that name if the description loses it."""
    if not thread.opening.mine or not thread.head_ref.startswith(PICK_BRANCH):
        return thread.author
    assigned = next((event.subject for event in thread.events if event.kind == "Assigned" and event.mine), None)
    return (None if thread.opening.tampered else marker_data(thread.opening)) or assigned


def people_who_matter(thread: Thread, policy: Policy) -> set[str]:
    """Those whose permissions a decision depends on."""
    logins = set() if policy.has("approve") else {event.actor for event in validation.label_events(thread)}
    for post in (thread.opening, *thread.posts):
        commands = [order.command for order in orders_in(post)]
        if any(c.who is not Who.ANYONE and c.feature and policy.has(c.feature) for c in commands):
            logins.add(post.author)
    if policy.has("approve"):
        logins |= {post.author for post in signing_posts(thread)}
    if policy.has("approve", "ci") and thread.is_pull:
        logins |= {thread.author, author_of(thread)}
    return {login for login in logins if login}


def decide(facts: Facts) -> Decision:
    decision = Decision()
    if facts.people.unknown:
        decision.plan.unfinished = f"could not look up the permissions of {', '.join(sorted(facts.people.unknown))}"
    if facts.report:
        _decide_pull(facts, decision)
    if facts.policy.has("lifecycle"):
        lifecycle.decide(facts, decision.plan)
    return decision


def _decide_pull(facts: Facts, decision: Decision) -> None:
    policy, plan, voice = facts.policy, decision.plan, Markdown(facts.server_url)
    approved = approval.evaluate(facts) if policy.has("approve") else None
    accepters = approved.accepters if approved else validation.accepters_by_label(facts)
    decision.setting = Setting(
        voice,
        facts.thread.repository,
        None if facts.author == facts.thread.author and facts.thread.opening.mine else facts.author,
        policy.prefixes,
        accepted_by=sorted(set().union(*accepters.values())) if all(accepters.values()) else [],
        accepters=accepters,
        how_to_accept=notice.BY_COMMAND if approved else validation.BY_LABEL,
        page_url=facts.page_url,
    )
    if policy.has("release-note"):
        notes = [(voice.pull(note.repository, note.number), note.lines) for note in release_note.decide(facts, plan)]
        decision.setting = replace(decision.setting, release_notes=notes)
    validation.decide(facts, plan, decision.setting)
    if policy.has("ci"):
        ci.decide(facts, plan)
    if policy.has("needs-rebase"):
        rebase.decide(facts, plan)
    if policy.has("needs-rebase", "merge") and facts.conflicts is None:
        plan.unfinished = "could not find out whether it conflicts with its base"
    if not approved:
        status = plan.statuses[COMMITS_STATUS]
        decision.blockers = [status.description] * (status.state != "success")
        return
    notice.decide(facts, approved, plan)
    decision.named = [*approved.suggested[:10], *notice.reviewers_to_ask(facts)]
    # A command not yet carried out may be a hold.
    decision.blockers = gate.decide(facts, approved, plan, undecided=bool(duties(facts)))
    if policy.has("merge"):
        decision.blockers += merge.decide(facts, plan, gate_open=not decision.blockers)

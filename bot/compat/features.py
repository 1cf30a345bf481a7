"""Decisions that took a plan, and the table of permissions."""

from bot.features import ci, gate, lifecycle, merge, needs_rebase
from bot.features.approve import missing_sign_offs
from bot.features.approve.approval import Approval
from bot.features.feature import Decision
from bot.features.registry import SWITCHES, needs_of_switch
from bot.thread.facts import Facts
from bot.thread.plan import Plan

VALIDATION = needs_of_switch(None)
FEATURES = {name: needs_of_switch(name) for name in SWITCHES if name}


def decide_ci(facts: Facts, plan: Plan) -> None:
    ci.decide(facts, Decision(plan))


def decide_lifecycle(facts: Facts, plan: Plan) -> None:
    lifecycle.decide(facts, Decision(plan))


def decide_needs_rebase(facts: Facts, plan: Plan) -> None:
    needs_rebase.decide(facts, Decision(plan))


def decide_gate(facts: Facts, approval: Approval, plan: Plan, *, undecided: bool) -> list[str]:
    decision = Decision(plan, missing_sign_offs=missing_sign_offs(approval), commands_outstanding=undecided)
    gate.decide(facts, decision)
    return decision.blockers


def decide_merge(facts: Facts, plan: Plan, *, gate_open: bool) -> list[str]:
    closed = [] if gate_open else ["the gate"]
    decision = Decision(plan, blockers=list(closed))
    merge.decide(facts, decision)
    return decision.blockers[len(closed) :]

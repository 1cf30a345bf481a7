"""Facts made by hand, for tables of decisions. The pull request is `dev`'s, and `lead` owns everything."""

from dataclasses import replace
from itertools import count

from bot.git.objects import Commit
from bot.project.config.policy import Policy
from bot.project.conventions import DEFAULT_CONVENTION
from bot.tasks.validate.model import Evidence, Judgement, Report, Verdict
from bot.threads.facts import Facts
from bot.threads.model import Check, Event, People, Post, Thread, WorkflowRun
from bot.threads.owners.files import parse_owners
from bot.threads.owners.tree import Owners
from bot.threads.record import PullChange, Record, Sighting

DAY = 86400
OPENED = 1_700_000_000
CHANGE = PullChange("b" * 40, "c" * 40)
TRUSTED = frozenset({"lead", "reviewer"})
_ids = count(1)


def post(author, body, at=OPENED + 10, kind="comment", **more):
    return Post(kind, "node", next(_ids), author, body, at, **more)


def handled(author, body, **more):
    """A command that an earlier visit carried out."""
    return post(author, body, reactions=frozenset({"THUMBS_UP"}), **more)


def labelled(label, at=OPENED, actor="lead", **more):
    return Event("Labeled", actor, at, label, **more)


def check(name, state):
    return Check(name, state, f"https://ci.example.com/{name}", WorkflowRun(7, "tests", state, 1, OPENED), 70)


def facts(features=(), policy=None, thread=None, verdict=Verdict.VALID, posts=(), labels=(), body="", **more):
    subject = "UPSTREAM: <carry>: Brand the console"
    commit = Commit(CHANGE.head, (CHANGE.base,), "d" * 40, "Dev", "dev@example.com", OPENED, OPENED, subject)
    reason = {Verdict.VALID: "clean-merge", Verdict.NEEDS_APPROVAL: "carry", Verdict.INVALID: "no-prefix"}
    evidence = Evidence(commit, DEFAULT_CONVENTION.read(subject))
    opening = post("dev", body, OPENED, "body")
    pull = Thread("acme/widgets", 1, True, "open", "Brand", opening, tuple(posts), labels=frozenset(labels))
    usual = Facts(
        replace(pull, head=CHANGE.head, base="main", **thread or {}),
        Policy(upstream="upstream/widgets", features=features, **policy or {}),
        now=OPENED + 100,
        server_url="https://github.com",
        page_url="",
        people=People(TRUSTED, TRUSTED, frozenset({"dev", "passerby"})),
        record=Record((Sighting(CHANGE, OPENED),)),
        report=Report((Judgement(evidence, verdict, reason.get(verdict, "unchecked")),), "upstream/widgets"),
        change=CHANGE,
        author="dev",
        owners=Owners({"": parse_owners("OWNERS", b"approvers: [lead]", {})}),
        paths=("pkg/brand.py",),
        commit_paths={commit.sha: ("pkg/brand.py",)} if verdict is Verdict.NEEDS_APPROVAL else {},
        conflicts=(),
    )
    return replace(usual, **more)


SIGNED_OFF = (handled("lead", "/approve"), handled("reviewer", "/lgtm"))

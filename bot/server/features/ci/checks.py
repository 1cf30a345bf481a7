"""Naming checks, and the table of those that failed."""

import hashlib
import re
from fnmatch import fnmatchcase

from bot.messages.render import render
from bot.threads.facts import Facts
from bot.threads.markers import marker_data, own_comment, with_marker
from bot.threads.model import Check

_MOST_ROWS = 40


def short_name(check: Check) -> str:
    """What to type after /test: `unit` for `ci/prow/unit`."""
    return _slug(check.name if check.run else check.name.rstrip("/").rpartition("/")[2]) or "all"


def answers_to(check: Check, word: str) -> bool:
    return word in (short_name(check), check.name.lower(), *([_slug(check.run.name)] if check.run else []))


def is_optional(facts: Facts, check: Check) -> bool:
    names = (check.name, short_name(check), *([check.run.name] if check.run else []))
    return any(fnmatchcase(name, pattern) for name in names for pattern in facts.policy.ci.optional)


def failure_table(facts: Facts) -> str | None:
    """A pending status does not say that it failed before, so the marker remembers what the table listed."""
    earlier = own_comment(facts.thread, "failures")
    listed = marker_data(earlier).split() if earlier else []

    def key(check: Check) -> str:
        name = check.run.name if check.run else check.name
        return hashlib.sha256(f"{facts.thread.head} {name!a}".encode()).hexdigest()[:10]

    def is_rerun(check: Check) -> bool:
        return check.state == "running" and key(check) in listed and (not check.run or check.run.attempt > 1)

    rows = sorted((c for c in facts.checks if c.state == "failed" or is_rerun(c)), key=lambda c: (c.name, c.url))
    if not rows:
        return None
    shown = [(check, short_name(check), is_optional(facts, check)) for check in rows[:_MOST_ROWS]]
    text = render("failures", author=facts.author, head=facts.thread.head, rows=shown, more=len(rows) - len(shown))
    return with_marker(text, "failures", " ".join(sorted({key(check) for check in rows})[:400]))


def _slug(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name.lower()).strip("-")[:100]

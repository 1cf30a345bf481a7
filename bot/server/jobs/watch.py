"""What a pull request's verdicts took from upstream, so that a sweep can tell when that has changed."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable

from bot.changes import PathRules, TakenOut
from bot.git.patches import Span
from bot.github.sources import Sources
from bot.project.config.policy import Policy
from bot.project.upstream.history import History, LaterCommit
from bot.project.upstream.model import UpstreamPull
from bot.tasks.validate.model import Report, Verdict
from bot.tasks.validate.standing import look_at_tips
from bot.threads.description import read_note

_DEFAULT = "default"


def watched(report: Report) -> dict[str, str]:
    """Keys are `owner/name#number` for a cited pull request, and `owner/name@sha` for a commit.

    The commits of a squash are joined by `+`, and `owner/name@default` is the tip of the default branch.
    `owner/name@before..after` is a change that upstream may yet take out without saying so.
    """
    watch = {}
    for judgement in report.judgements:
        evidence = judgement.evidence
        if evidence.unvouched and not evidence.unvouched.is_ambiguous:
            watch[f"{evidence.repository}@{evidence.unvouched.cited}"] = "absent"
            watch[f"{evidence.repository}@{_DEFAULT}"] = evidence.unvouched.default_tip
        for span, gone in evidence.all_taken_out.items():
            watch[f"{evidence.repository}@{'..'.join(span)}"] = _losses(gone)
        if evidence.target:
            watch[f"{evidence.repository}@{evidence.target.sha}"] = _presence((*evidence.reverts, *evidence.all_fixes))
        elif evidence.cited:
            key = f"{evidence.repository}@{'+'.join(evidence.landed_as)}"
            watch[key] = _presence((*evidence.reverts, *evidence.all_fixes))
        elif evidence.pull:
            later = (*evidence.reverts, *evidence.all_fixes)
            watch[f"{evidence.repository}#{evidence.pull.number}"] = _standing(evidence.pull, evidence.landed, later)
        elif evidence.repository and judgement.verdict is not Verdict.VALID and not evidence.in_upstream:
            watch[f"{evidence.repository}@{judgement.commit.sha}"] = "absent"
    return watch


def present_values(sources: Sources, policy: Policy, keys: Iterable[str]) -> dict[str, str]:
    """One fetch for each upstream, and one request for each hundred unmerged pull requests."""
    numbers: dict[str, set[int]] = defaultdict(set)
    changes: dict[str, list[Span]] = defaultdict(list)
    values = {}
    for key in keys:
        repository, _, sha = key.partition("@")
        before, _, after = sha.partition("..")
        if after:
            changes[repository].append((before, after))
        elif sha:
            upstream = sources.upstream(repository)
            upstream.open()
            values[key] = upstream.tips.default if sha == _DEFAULT else _present_value(upstream.history, sha.split("+"))
        else:
            repository, _, digits = key.partition("#")
            numbers[repository].add(int(digits))
    for repository, spans in changes.items():
        upstream = sources.upstream(repository)
        upstream.open()
        found = look_at_tips(upstream, PathRules.of(policy), spans)
        values |= {f"{repository}@{'..'.join(span)}": _losses(found.get(span, ())) for span in spans}
    for repository, cited in numbers.items():
        upstream = sources.upstream(repository)
        upstream.open()
        pulls = upstream.pulls(cited)
        landings = upstream.landings(pulls.values())
        history = upstream.history
        for number, pull in pulls.items():
            commits = landings[number].commits if number in landings else ()
            later = (*history.reverts(number, commits), *history.fixes(number, commits)) if commits else ()
            if pull.state != "unknown":
                values[f"{repository}#{number}"] = _standing(pull, bool(commits), later)
    return values


def _present_value(history: History, shas: list[str]) -> str:
    entries = list(filter(None, map(history.get, shas)))
    if len(entries) < len(shas):
        return "absent"
    return _presence(later for entry in entries for later in (*history.reverts_of(entry), *history.fixes_of(entry)))


def _losses(gone: Iterable[TakenOut]) -> str:
    return " ".join(["landed", *sorted({each.by[:10] for each in gone})])


def _presence(later: Iterable[LaterCommit]) -> str:
    return " ".join(["present", *sorted({commit.sha[:10] for commit in later})])


def _standing(pull: UpstreamPull, landed: bool, later: Iterable[LaterCommit]) -> str:
    words = ["landed" if landed else pull.state, *(commit.sha[:10] for commit in later)]
    if note := read_note(pull.body):
        words.append(f"note:{hashlib.sha256(note.encode(errors='replace')).hexdigest()[:10]}")
    return " ".join(words)

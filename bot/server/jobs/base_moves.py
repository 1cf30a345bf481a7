"""Which pull requests a move of their base, or of a newer branch, may change. git says so, not GitHub's API."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from bot.git.objects import existing, is_ancestor, object_ids
from bot.git.patches import iter_changed_files
from bot.git.run import Git, lines
from bot.git.workbench import Workbench
from bot.github.sources import Sources
from bot.project.config.policy import Policy
from bot.server.features.registry import base_interests
from bot.server.jobs.store import Remembered
from bot.server.visit.pull_files import conflicts_of
from bot.server.visit.reconcile import Outcome
from bot.server.visit.runtime import Runtime
from bot.tasks.branches.newer import newer_branches


@dataclass(frozen=True)
class _BaseSnapshot:
    """What a visit took from the base. It is stored under the key `footing`."""

    tip: str
    start: str
    head: str
    # A digest of the paths.
    conflicts: str
    # False if any move may change the result.
    plain: bool


def base_snapshot_of(outcome: Outcome) -> dict[str, Any] | None:
    facts = outcome.facts
    if not facts.change:
        return None
    # A merge that was refused may be possible on another base.
    plain = bool(facts.plain_base) and not outcome.decision.plan.actions
    tip = facts.plain_base or facts.thread.base_tip or ""
    return asdict(_BaseSnapshot(tip, facts.change.base, facts.change.head, _digest(facts.conflicts or ()), plain))


def newer_tips_of(outcome: Outcome) -> dict[str, Any] | None:
    """What a visit took from the branches after the base."""
    tips = {each.branch.name: each.branch.sha for each in outcome.facts.newer or ()}
    return {"default": outcome.facts.thread.default_branch, "tips": tips} if tips else None


def stale_by_base(runtime: Runtime, repository: str, threads: Iterable[Remembered], since: float | None) -> set[int]:
    """Of these open pull requests, those whose last result may not hold on their base as it is now."""
    policy = runtime.config().repositories[repository]
    threads = list(threads)
    if not threads:
        return set()
    runtime.require_mirror(repository, policy)
    with runtime.sources(repository, policy, since) as sources:
        return sources.mirror.repairing(lambda: _stale(runtime, sources, policy, threads), sources.close)


def _stale(runtime: Runtime, sources: Sources, policy: Policy, threads: list[Remembered]) -> set[int]:
    mirror = sources.mirror
    remote = sources.fork_remote
    mirror.fetch_branches(remote, sources.since)
    refs = mirror.refs(remote)
    stale = set()
    moves: dict[tuple[str, str], dict[int, _BaseSnapshot]] = defaultdict(dict)
    for thread in threads:
        if _newer_has_moved(mirror.git, policy, thread, refs):
            stale.add(thread.number)
            continue
        stored = thread.summary.get("footing")
        tip = refs.get(f"heads/{thread.summary.get('base')}")
        snapshot = _BaseSnapshot(**stored) if stored else None
        if snapshot and snapshot.tip == tip:
            continue
        if snapshot and snapshot.plain and tip:
            moves[snapshot.tip, tip][thread.number] = snapshot
        else:
            stale.add(thread.number)
    # Another replica may have made the visit, with a mirror of its own.
    mirror.fetch_pulls(remote, {number: f.head for pulls in moves.values() for number, f in pulls.items()})
    interests = base_interests(policy)
    with Workbench(mirror.git) as bench:
        for (old, new), pulls in moves.items():
            calm = _with_same_commits(mirror.git, old, new, pulls)
            if any(interest.files for interest in interests):
                calm = _with_same_files(mirror.git, old, new, calm, policy)
            if any(interest.conflicts for interest in interests):
                now = {n: conflicts_of(bench, new, f.head, runtime.trial_merges) for n, f in calm.items()}
                calm = {n: f for n, f in calm.items() if _digest(now[n]) == f.conflicts}
            stale |= pulls.keys() - calm.keys()
    return stale


def _newer_has_moved(git: Git, policy: Policy, thread: Remembered, refs: dict[str, str]) -> bool:
    """Whether a newer branch has changed a file with the name of one of the pull request's, in any folder."""
    if not (newer := thread.summary.get("newer")):
        return False
    before = newer["tips"]
    snapshot = _BaseSnapshot(**thread.summary["footing"])
    now = {branch.name: branch.sha for branch in newer_branches(policy, thread.summary["base"], newer["default"], refs)}
    if now == before:
        return False
    needed = {snapshot.start, snapshot.head, *before.values()}
    if now.keys() != before.keys() or existing(git, needed) != needed:
        return True
    spans = [
        (snapshot.start, snapshot.head),
        *((before[name], sha) for name, sha in now.items() if sha != before[name]),
    ]
    own, *moves = ({file.path.rpartition("/")[2] for file in files} for _, files in iter_changed_files(git, spans))
    return any(own & moved for moved in moves)


def _with_same_commits(git: Git, old: str, new: str, pulls: dict[int, _BaseSnapshot]) -> dict[int, _BaseSnapshot]:
    present = existing(git, [old, *(snapshot.head for snapshot in pulls.values())])
    if old not in present or not is_ancestor(git, old, new):
        return {}
    pulls = {number: snapshot for number, snapshot in pulls.items() if snapshot.head in present}

    def beyond_old(heads: Iterable[str]) -> set[str]:
        return set(git.text("rev-list", "--stdin", stdin=lines([*heads, f"^{old}"])).split())

    landed = beyond_old([new])
    if landed.isdisjoint(beyond_old(snapshot.head for snapshot in pulls.values())):
        return pulls
    return {number: snapshot for number, snapshot in pulls.items() if landed.isdisjoint(beyond_old([snapshot.head]))}


def _with_same_files(
    git: Git, old: str, new: str, pulls: dict[int, _BaseSnapshot], policy: Policy
) -> dict[int, _BaseSnapshot]:
    """Those for which the move changes no file that a feature reads from the base."""
    readers = [interest.files for interest in base_interests(policy) if interest.files]
    spans = list({(snapshot.start, snapshot.head) for snapshot in pulls.values()})
    files = {
        span: {path for read in readers for path in read((file.path for file in changed), policy)}
        for span, changed in iter_changed_files(git, spans)
    }
    paths = {path for each in files.values() for path in each}
    ids = object_ids(git, (f"{tip}:{path}" for tip in (old, new) for path in paths))
    differing = {path for path in paths if ids.get(f"{old}:{path}") != ids.get(f"{new}:{path}")}
    return {number: f for number, f in pulls.items() if differing.isdisjoint(files[f.start, f.head])}


def _digest(paths: tuple[str, ...]) -> str:
    return hashlib.sha256(ascii(paths).encode()).hexdigest()[:16]

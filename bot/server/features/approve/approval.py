"""OWNERS approval, and acceptance by a top-level approver, from one replay of the thread."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.server.features.approve.signoffs import may_approve, replay
from bot.threads.facts import Facts
from bot.threads.model import Post
from bot.threads.owners.files import OwnerRole


@dataclass(frozen=True)
class Approval:
    approved: bool
    approvers: list[str]
    # Changed paths that no approver covers.
    unapproved: list[str]
    # Paths where an adapted pick departs from upstream, and that no approver has signed as they stand.
    unsigned: list[str]
    # For each commit that needs approval, who accepted it.
    accepters: dict[str, list[str]]
    # The commits that still need a top-level approver.
    unaccepted: list[str]
    # People who could sign all of `unsigned` between them.
    reviewers: list[str]
    lgtm: list[str]
    # People whose sign-off was for another version, where that is holding things up.
    lapsed: list[str]
    # Approvers whose request for changes stands.
    objectors: list[str]
    suggested: list[str]
    # Approvers whose approval stands although it was for an earlier head, with that head if it is known.
    earlier: dict[str, str | None]


def evaluate(facts: Facts, overriders: Sequence[str]) -> Approval:
    assert facts.owners
    assert facts.report
    owners = facts.owners
    signoffs = replay(facts)
    bound = {login for login, posts in signoffs.explicit.items() if any(map(facts.covers, posts))}
    covered = {login: _approved_paths(facts, login, posts) for login, posts in signoffs.approvals.items()}
    approvers_of = {path: owners.names(path, "approvers") for path in (*facts.paths, *facts.report.paths_to_review)}
    approving = {
        path: {who for who, own in covered.items() if who in approvers_of[path] and path in own} for path in facts.paths
    }
    unapproved = [path for path in facts.paths if not approving[path] and not owners.needs_no_approval(path)]
    top_level = {sha: owners.top_level_approvers(paths) for sha, paths in facts.commit_paths.items()}
    accepting = bound | {login for login, posts in signoffs.acceptances.items() if any(map(facts.covers, posts))}
    accepters = {sha: sorted((logins & accepting).union(overriders)) for sha, logins in top_level.items()}
    # The owners of the files that differ are enough for a pick that only differs.
    to_review = {j.commit.sha: j.paths_to_review for j in facts.report.judgements if j.paths_to_review}
    for sha, paths in to_review.items():
        if all(approvers_of[path] & bound for path in paths):
            accepters[sha] = sorted(set(accepters[sha]).union(*(approvers_of[path] & bound for path in paths)))
    compared = (j.comparison for j in facts.report.judgements if j.comparison and j.comparison.related)
    differing = set(facts.paths) & {path for comparison in compared for path in comparison.to_review}
    differing |= {path for sha, paths in to_review.items() if not accepters[sha] for path in paths}
    unsigned = sorted(path for path in differing if not approvers_of[path] & bound)
    unaccepted = [sha for sha in top_level if not accepters[sha] and sha not in to_review]
    lgtm = sorted({post.author for post in signoffs.lgtm if post.author and facts.covers(post)})

    needs = [(top_level[sha], top_level[sha]) for sha in unaccepted]
    needs += [(nearest(facts, path, "approvers"), approvers_of[path]) for path in {*unapproved, *unsigned}]
    # A pull request that changes no file has no owner but those of the whole repository.
    at_the_root = frozenset() if facts.paths else owners.top_level_approvers(())
    is_approved = not unapproved if facts.paths else bool(at_the_root & bound)
    needs += [] if facts.paths or is_approved else [(at_the_root, at_the_root)]
    awaited = frozenset().union(*(everyone for _, everyone in needs))
    lapsed = ({*signoffs.explicit, *signoffs.acceptances} - accepting) & awaited
    lapsed |= set() if lgtm else {post.author for post in signoffs.lgtm if post.author}
    entitled = at_the_root.union(*approvers_of.values(), *top_level.values())
    approvers = sorted((bound & entitled).union(*approving.values()))
    given = {login: signoffs.approvals[login] for login in approvers}
    seen = {
        login: facts.record.seen_by(posts[-1])
        for login, posts in given.items()
        if posts and not any(map(facts.covers, posts))
    }
    return Approval(
        approved=is_approved,
        approvers=approvers,
        unapproved=unapproved,
        unsigned=unsigned,
        accepters=accepters,
        unaccepted=unaccepted,
        reviewers=_fewest(facts, [(nearest(facts, path, "approvers"), approvers_of[path]) for path in unsigned]),
        lgtm=lgtm,
        lapsed=sorted(lapsed),
        # An objection grants nothing, so a failed lookup does not lift it.
        objectors=sorted(
            x for x in signoffs.objectors & entitled if may_approve(facts, x) or x in facts.people.unknown
        ),
        suggested=_fewest(facts, needs),
        earlier={login: change.head if change else None for login, change in seen.items()},
    )


def _approved_paths(facts: Facts, login: str, posts: list[Post]) -> frozenset[str]:
    options = facts.policy.owners
    if not options.bind_approval or (login == facts.author and not options.require_self_approval):
        return frozenset(facts.paths)
    return frozenset().union(*map(facts.covered_paths, posts))


def nearest(facts: Facts, path: str, role: OwnerRole) -> frozenset[str]:
    """The people of the nearest file that names somebody worth asking."""
    assert facts.owners
    return next(filter(None, (_askable(facts, level.names) for level in facts.owners.levels(path, role))), frozenset())


def shuffled(facts: Facts, logins: Iterable[str]) -> list[str]:
    """The same order each time for one pull request, and another for the next, so that the load spreads."""
    return sorted(logins, key=lambda login: hashlib.sha256(f"{facts.thread.number} {login!a}".encode()).digest())


def _askable(facts: Facts, logins: frozenset[str]) -> frozenset[str]:
    gone = frozenset() if facts.policy.owners.skip_collaborators else facts.people.outsiders
    return logins - gone - {facts.author}


def _fewest(facts: Facts, needs: list[tuple[frozenset[str], frozenset[str]]]) -> list[str]:
    """A greedy cover. Each need is the people to ask first, and everyone who could meet it."""
    assignees = facts.thread.assignees
    open_needs = {(_askable(facts, first | (everyone & assignees)), everyone) for first, everyone in needs}
    chosen = []
    while candidates := frozenset().union(*(first for first, _ in open_needs)):
        reach = Counter(login for _, everyone in open_needs for login in everyone & candidates)
        best = max(shuffled(facts, candidates), key=lambda login: (login in assignees, reach[login]))
        chosen.append(best)
        open_needs = {need for need in open_needs if best not in need[1]}
    return chosen

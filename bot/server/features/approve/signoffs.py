"""Replaying a thread to see whose approval and whose /lgtm stand."""

from dataclasses import dataclass, field

from bot.server.commands.declaration import NOT_THE_BODY, Command, Who, orders_in
from bot.server.features.accept import ACCEPT, stance_of
from bot.threads.facts import Facts
from bot.threads.model import Post, Thread

APPROVE = Command(
    "approve",
    "Approve the files that you own. From a top-level approver, also accept the commits that need it.",
    Who.APPROVER,
    "approve",
    cancelled_by=("remove-approve",),
    takes_cancel=True,
    posts=NOT_THE_BODY,
    withholds="cancelled",
    accepts=True,
)
LOOKS_GOOD = Command(
    "lgtm",
    "Say that you have reviewed the change as it stands.",
    Who.REVIEWER,
    "approve",
    cancelled_by=("remove-lgtm",),
    takes_cancel=True,
    posts=NOT_THE_BODY,
    withholds="cancelled",
)


@dataclass
class SignOffs:
    # Everyone whose approval stands, with the posts that gave it. An author's implicit approval has none.
    approvals: dict[str, list[Post]] = field(default_factory=dict)
    # Of those, the posts that said /approve or were approving reviews.
    explicit: dict[str, list[Post]] = field(default_factory=dict)
    # Those who accepted the commits with /label, and so approved no file.
    acceptances: dict[str, list[Post]] = field(default_factory=dict)
    lgtm: list[Post] = field(default_factory=list)
    # Those whose review asks for changes, and who have not signed off since.
    objectors: set[str] = field(default_factory=set)

    def approve(self, post: Post, *, explicitly: bool = True) -> None:
        assert post.author
        self.approvals.setdefault(post.author, []).append(post)
        self.objectors.discard(post.author)
        if explicitly:
            self.explicit.setdefault(post.author, []).append(post)

    def withdraw(self, login: str) -> None:
        self.approvals.pop(login, None)
        self.explicit.pop(login, None)
        self.acceptances.pop(login, None)


def signing_posts(thread: Thread) -> list[Post]:
    def signs(post: Post) -> bool:
        return (
            post.review_state == "APPROVED"
            or post.takes_back_sign_offs
            or bool(orders_in(post, APPROVE, LOOKS_GOOD, ACCEPT))
        )

    return [post for post in thread.posts if post.author and not post.by_bot and signs(post)]


def may_approve(facts: Facts, login: str | None) -> bool:
    return login in facts.people.trusted or facts.policy.owners.skip_collaborators


def may_give_lgtm(facts: Facts, login: str) -> bool:
    owners = facts.owners if facts.policy.owners.skip_collaborators else None
    owns = owners and any(login in owners.names(p, "approvers") | owners.names(p, "reviewers") for p in facts.paths)
    return login not in facts.contributors and (login in facts.people.trusted or bool(owns))


def may_cancel_lgtm(facts: Facts, login: str) -> bool:
    # Taking a sign-off away grants nothing, so a failed lookup does not stand in its way.
    return login in facts.contributors or login in facts.people.unknown or may_give_lgtm(facts, login)


def replay(facts: Facts) -> SignOffs:
    options = facts.policy.owners
    found = SignOffs()
    if facts.author and not options.require_self_approval:
        found.approvals[facts.author] = []
    for post in signing_posts(facts.thread):
        assert post.author
        if post.review_state == "APPROVED" and not options.ignore_review_state:
            found.approve(post)
        elif post.takes_back_sign_offs and not options.ignore_review_state:
            found.withdraw(post.author)
            found.lgtm = [given for given in found.lgtm if given.author != post.author]
            found.objectors.discard(post.author)
            if post.review_state == "CHANGES_REQUESTED":
                found.objectors.add(post.author)
        orders = orders_in(post, APPROVE, LOOKS_GOOD)
        if post.review_state == "DISMISSED":
            orders = [order for order in orders if order.cancel]
        for order in orders:
            if order.command is APPROVE or options.lgtm_acts_as_approve:
                if order.cancel:
                    found.withdraw(post.author)
                else:
                    found.approve(post, explicitly=order.command is APPROVE)
        if stance := stance_of(post):
            found.acceptances.setdefault(post.author, []).append(post)
        elif stance is False:
            found.acceptances.pop(post.author, None)
            found.explicit.pop(post.author, None)
        lgtms = [order for order in orders if order.command is LOOKS_GOOD]
        if not all(order.cancel for order in lgtms):
            found.lgtm += [post] if may_give_lgtm(facts, post.author) else []
        elif lgtms and may_cancel_lgtm(facts, post.author):
            found.lgtm = []
    for login in [login for login in {*found.approvals, *found.acceptances} if not may_approve(facts, login)]:
        found.withdraw(login)
    return found

"""What became of a pick, in words."""

from bot.backport.picker import FollowUps, Wanted
from bot.backport.prerequisites import Prerequisites
from bot.messages.text import Plain, sentence
from bot.upstream.history import LaterCommit
from bot.upstream.model import UpstreamPull

_NOT_LANDED = {
    "open": "has not yet merged",
    "closed": "has not yet merged, and was closed",
    "issue": "is an issue; give the pull request that fixed it",
    "absent": "does not exist",
    "unlisted": "has not yet merged as far as the clone shows; fetch it, or work online, which also sees rebase merges",
    "merged": "went into a branch that is neither a release branch nor the default branch",
}


def why_not_landed(pull: UpstreamPull) -> str:
    """To follow the pull request's name."""
    return _NOT_LANDED.get(pull.state, f"could not be looked up: {pull.problem}")


def follow_up_warnings(wanted: Wanted, follow_ups: FollowUps, markup: Plain) -> list[str]:
    upstream = wanted.upstream.name
    name = sentence(name_of(wanted, markup))

    def place(later: LaterCommit) -> str:
        return f"{markup.place(upstream, later.number, later.sha)} ({markup.code(later.subject)})"

    return [
        *(f"{name} was reverted in {place(revert)}, so its pick needs approval" for revert in follow_ups.reverts),
        *(f"{name} has a follow-up fix in {place(fix)}; consider picking that too" for fix in follow_ups.fixes),
    ]


def name_of(wanted: Wanted, markup: Plain) -> str:
    if not wanted.commit:
        return markup.pull(wanted.upstream.name, wanted.number)
    return f"commit {markup.commit(None if wanted.is_own else wanted.upstream.name, wanted.commit.sha)}"


def about_prerequisites(found: Prerequisites, markup: Plain) -> tuple[str, list[str]] | None:
    """A heading, and a line for each change."""
    if not (changes := found.needed or found.suspects):
        return None
    heading = (
        f"It applies after {'this earlier change' if len(changes) == 1 else f'these {len(changes)} earlier changes'}:"
        if found.needed
        else "No earlier changes were found that make it apply. These last touched the conflicting lines:"
    )
    return heading, [f"{name_of(each, markup)}: {markup.code(each.landing.pull.title, 100)}" for each in changes]

"""Whether a branch lacks the change that a fix blames. That is advice, and clears no branch."""

from collections.abc import Sequence

from bot.changes import Locator
from bot.git.objects import is_ancestor
from bot.git.run import MissingObjects
from bot.project.upstream.mentions import causes
from bot.tasks.pick.steps import Step
from bot.tasks.pick.wanted import Wanted, change_of, wanted_commit

_MOST_CAUSES = 5
_LONGEST_TEXT = 20_000


def lacked_causes(locator: Locator, wanted: Wanted, steps: Sequence[Step], tip: str) -> list[Wanted]:
    """Empty if the branch has anything of any cause, since it may then have the fault."""
    upstream = wanted.upstream
    own_name = (upstream.name or "").partition("/")[2]
    texts = [wanted.landing.pull.body, *(step.commit.message for step in steps)]
    named = (target.partition("@") for text in texts for target in causes(text[:_LONGEST_TEXT]))
    hints = dict.fromkeys(hint for hint, _, repository in named if not own_name or repository in ("", own_name))
    entries = [entry for hint in hints if (entry := upstream.history.hinted(hint))][:_MOST_CAUSES]
    # A number may be an issue's, which a later commit names in its subject.
    earlier = [entry for entry in entries if is_ancestor(upstream.git, entry.landing, wanted.landing.before)]
    blamed = [wanted_commit(upstream, locator.commit(entry.sha)) for entry in earlier]
    try:
        states = [locator.at(change_of(locator, each), tip).state for each in blamed]
    except MissingObjects:
        return []
    return list(dict.fromkeys(blamed)) if set(states) <= {"missing", "reverted"} else []

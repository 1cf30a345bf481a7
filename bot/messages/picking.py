"""What became of a pick, in words."""

from collections.abc import Mapping, Sequence

from bot.messages.content import mismatch
from bot.messages.presence import account, places
from bot.messages.text import Plain, counted, listed, printable, sentence
from bot.project.upstream.history import LaterCommit
from bot.tasks.pick.onto_head import PickPlan
from bot.tasks.pick.picker import Skipped
from bot.tasks.pick.prerequisites import Prerequisites
from bot.tasks.pick.resolutions import Reuse
from bot.tasks.pick.stale import Stale
from bot.tasks.pick.state import LEFT_OUT, RunState
from bot.tasks.pick.wanted import FollowUps, Wanted
from bot.tasks.validate.comment_budget import folded

ONLY_TESTS = "That commit's code applied; only tests conflict."
_NONE_FOUND = "No earlier changes were found that make it apply."
_GAVE_UP = "The search for earlier changes that make it apply ran out of its budget."


def follow_up_warnings(wanted: Wanted, follow_ups: FollowUps, markup: Plain) -> list[str]:
    upstream = wanted.upstream.name
    name = sentence(name_of(wanted, markup))

    def place(later: LaterCommit) -> str:
        return markup.titled(markup.place(upstream, later.number, later.sha), later.subject)

    return [
        *(f"{name} was reverted in {place(revert)}, so its pick needs approval" for revert in follow_ups.reverts),
        *(f"{name} has a follow-up fix in {place(fix)}; consider picking that too" for fix in follow_ups.fixes),
    ]


def about_reuse(name: str, source: str, reuse: Reuse, markup: Plain) -> str:
    commits = listed(markup.commit(None, commit.sha) for commit in reuse.commits)
    return f"{sentence(name)} conflicts, so this is its resolution from {source} ({commits}); check that it fits"


def why_skipped(name: str, skipped: Skipped, markup: Plain, upstream: str | None) -> str:
    """A sentence without its full stop."""
    if skipped.is_empty:
        return f"{sentence(name)} is empty: it changes no file"
    if skipped.open_pull:
        return f"{sentence(name)} is in the open pull request #{skipped.open_pull}"
    if skipped.is_unproved:
        accounts = "; ".join(filter(None, (account(each, markup, upstream) for each in skipped.presences)))
        said = f"{sentence(name)} changes nothing when git picks it, and yet the branch is not proved to have it"
        return f"{said}{f' ({accounts})' if accounts else ''}. Read the branch's code, and make the change by hand"
    rewriters = [commit for presence in skipped.presences for commit in presence.rewritten_by]
    lacking = [path for presence in skipped.presences for path in presence.lacking]
    said = f"{sentence(name)} is already there"
    said += f", as {markup.commit(None, skipped.picked_as)}" if skipped.picked_as else ""
    said += f", with upstream's later changes to it in {places(rewriters, markup, upstream)}" if rewriters else ""
    return said + (f", except in {listed(map(markup.code, lacking), 3)}" if lacking else "")


def rewrite_warnings(rewritten_by: Sequence[LaterCommit], markup: Plain) -> list[str]:
    commits = listed(dict.fromkeys(markup.commit(None, commit.sha) for commit in rewritten_by), 3)
    said = f"The branch had this change, and {commits} rewrote its lines; check whether it is needed again"
    return [said] if rewritten_by else []


def about_plan(plan: PickPlan) -> tuple[list[str], list[str]]:
    """What is not picked, and warnings."""
    skipped = [
        f"{why_skipped(name_of(wanted, Plain()), why, Plain(), wanted.upstream.name)}."
        for wanted, why in plan.skipped.items()
    ]
    later = [x for wanted, each in plan.follow_ups.items() for x in follow_up_warnings(wanted, each, Plain())]
    return skipped, [*rewrite_warnings(plan.rewritten_by, Plain()), *later, *remark_warnings(plan.remarks, Plain())]


def remark_warnings(remarks: Sequence[tuple[str, str]], markup: Plain) -> list[str]:
    kinds = dict.fromkeys(what for what, _ in remarks)
    return [f"{kind}: {listed(dict.fromkeys(markup.code(x) for what, x in remarks if what == kind))}" for kind in kinds]


def cause_warnings(lacked: Mapping[Wanted, Sequence[Wanted]], markup: Plain) -> list[str]:
    def titled(cause: Wanted) -> str:
        return markup.titled(name_of(cause, markup), cause.landing.pull.title, most=70)

    return [
        f"{sentence(name_of(fix, markup))} names {listed(map(titled, causes))} as the cause of its fault. "
        "The branch lacks that, so it is probably not affected, and may not need this pick"
        for fix, causes in lacked.items()
    ]


def about_notes(state: RunState, said: Sequence[tuple[str, str]] = ()) -> list[str]:
    """`said` are the plan's remarks, which a step that conflicts makes again."""
    return [
        printable(
            f"Left out {line}: it changes nothing any more." if heading == LEFT_OUT else f"{heading}: {line}", 2000
        )
        for heading, lines in state.notes.items()
        for line in lines
        if not any(what == heading and line.endswith(f", in {path}") for what, path in said)
    ]


def about_stale(stale: Stale, markup: Plain) -> str:
    """A sentence without its full stop."""
    if stale.paths:
        paths = listed(map(markup.code, folded(stale.paths)))
        return f"These generated files conflicted, so they are as the branch had them, and must be made again: {paths}"
    if stale.mismatches:
        return mismatch(stale.mismatches, markup)
    return f"The pick imports {listed(map(markup.code, stale.unvendored), 3)}, which the branch has not vendored"


def regenerating_commands(stale: Stale, own: str | None = None) -> list[str]:
    """They put the result into the last commit. `own` is the command that the policy names."""
    amend = "git add --all && git commit --amend --no-edit"
    command = own or stale.command
    return [f"{command} && {amend}"] if command else ["# Run your command that regenerates them here.", amend]


def name_of(wanted: Wanted, markup: Plain) -> str:
    if not wanted.commit:
        return markup.pull(wanted.upstream.name, wanted.number)
    return f"commit {markup.commit(None if wanted.is_own else wanted.upstream.name, wanted.commit.sha)}"


def about_prerequisites(found: Prerequisites, markup: Plain) -> tuple[str, list[str]] | None:
    """A heading, and a line for each change."""
    if not (changes := found.needed or found.suspects):
        return (_GAVE_UP, []) if found.gave_up else None
    heading = f"{_GAVE_UP if found.gave_up else _NONE_FOUND} These last touched the conflicting lines:"
    if found.needed:
        these = "this earlier change" if len(changes) == 1 else f"these {len(changes)} earlier changes"
        heading = f"It applies after {these}:"
        if found.feature_lines:
            size = counted(found.feature_lines, "line")
            heading = (
                f"It applies after {these}, but that is a whole feature, with {size} of code. "
                "Code that the branch lacks needs no fix, so resolve the conflict unless you want the feature:"
            )
    return heading, [markup.titled(name_of(each, markup), each.landing.pull.title, "{}: {}", 100) for each in changes]

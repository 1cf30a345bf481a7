"""From an audit, or a todo list that somebody has edited, to the steps of a rebase. No I/O."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace

from bot.base.errors import BotError
from bot.git.objects import Commit
from bot.git.rewrite import with_bytes_of
from bot.project.conventions.model import Convention
from bot.project.conventions.trailers import co_authors
from bot.tasks.pick.state import PlannedStep
from bot.tasks.rebase.decide import left_to_the_target
from bot.tasks.rebase.model import Action, Audit, CommitFacts, Item

JOIN_SUBJECT = "Join the history from before the rebase"
_SQUASHED_TITLE = "Add the fork's own files"
_COMMANDS = {"pick": "pick", "p": "pick", "squash": "squash", "s": "squash", "fixup": "fixup", "f": "fixup"}
_PASSED_OVER = ("drop", "d", "noop", "exec", "x")


def suggested_subject(facts: CommitFacts) -> str | None:
    if facts.judgement:
        return facts.judgement.suggested_subject
    return None if facts.commit.is_merge else facts.reading.repaired


def better_subject(facts: CommitFacts, convention: Convention) -> str | None:
    """Whoever keeps a commit without a prefix carries it."""
    if facts.claim or facts.well_formed or facts.commit.is_merge:
        return suggested_subject(facts)
    return convention.own(facts.reading.title, "carry")


def steps_of(
    audit: Audit, left_out: Container[str] = (), squash: Callable[[Item], bool] | None = None
) -> list[PlannedStep]:
    """Commits that `squash` calls routine become one, which comes first."""
    kept = [
        i for i in audit.items if i.action is not Action.DROP and not i.commit.is_merge and i.commit.sha not in left_out
    ]
    routine = _movable(kept, squash) if squash else []
    if len(routine) < 2:
        return [_step(item, audit) for item in kept]
    message = _squashed_message([item.commit for item in routine], audit.convention)
    folded = [PlannedStep(item.commit.sha, message, folds=item is not routine[0]) for item in routine]
    shas = {step.sha for step in folded}
    return [*folded, *(_step(item, audit) for item in kept if item.commit.sha not in shas)]


def steps_from_todo(text: str, name: str, audit: Audit, comment: str = "#") -> list[PlannedStep]:
    """An `exec` line is for git's own rebase, and is never run."""
    steps: list[PlannedStep] = []
    named: set[str] = set()
    for number, line in enumerate(text.split("\n"), 1):
        command, sha, subject = [*line.split(maxsplit=2), "", "", ""][:3]
        if not command or command.startswith(("#", comment)) or command.lower() in _PASSED_OVER:
            continue
        where = f"{name}, line {number}"
        action = _COMMANDS.get(command.lower())
        if not action:
            raise BotError(
                f"{where}: {command!r} is not pick, drop, squash or fixup; give what `audit --format todo` printed"
            )
        item = _item_named(sha, audit, where)
        if item.commit.sha in named:
            raise BotError(f"{where}: {sha} is listed twice")
        named.add(item.commit.sha)
        step = _step(item, audit, subject.strip())
        if action != "pick":
            if not steps:
                raise BotError(f"{where}: there is no commit before it to {action} it into")
            message = f"{steps[-1].message.rstrip()}\n\n{step.message}" if action == "squash" else steps[-1].message
            step = replace(step, message=message, folds=True)
        steps.append(step)
    if not steps and not any(item.commit.sha[:7] in text for item in audit.items) and audit.items:
        raise BotError(f"{name} names none of the fork's commits; give what `audit --format todo` printed")
    return steps


def _item_named(sha: str, audit: Audit, where: str) -> Item:
    items = [item for item in audit.items if len(sha) >= 7 and item.commit.sha.startswith(sha.lower())]
    if len(items) != 1 or items[0].commit.is_merge:
        raise BotError(f"{where}: {sha!r} is not one of the commits that {audit.branch} can replay")
    return items[0]


def _step(item: Item, audit: Audit, typed: str = "") -> PlannedStep:
    """A subject typed in the list counts if it is well formed, and not just the old one as the list shows it."""
    old, newline, body = item.commit.exact_message.partition("\n")
    is_new = typed != old.strip() and "\ufffd" not in typed and not typed.endswith("…")
    chosen = typed if is_new and audit.convention.read(typed).well_formed else None
    subject = chosen or better_subject(item.facts, audit.convention) or old
    # A better subject is made from the title as it is shown, and so gets back the bytes that are not UTF-8.
    subject = with_bytes_of(old, subject)
    return PlannedStep(
        item.commit.sha,
        f"{subject}{newline}{body}",
        patches_vendor=item.facts.patches_vendor,
        yields=left_to_the_target(item),
    )


def _movable(kept: Sequence[Item], is_routine: Callable[[Item], bool]) -> list[Item]:
    """A commit may go first only if no commit that it would pass touches its files."""
    routine: list[Item] = []
    passed: set[str] = set()
    for item in kept:
        paths = {file.path for file in item.facts.files}
        if item.basis == "carry" and is_routine(item) and passed.isdisjoint(paths):
            routine.append(item)
        else:
            passed |= paths
    return routine


def _squashed_message(commits: Sequence[Commit], convention: Convention) -> str:
    parts = [convention.own(_SQUASHED_TITLE, "carry"), *(f"* {commit.exact_message.rstrip()}" for commit in commits)]
    return "\n\n".join([*parts, co_authors(commits)]).rstrip()

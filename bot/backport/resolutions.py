"""Finding how somebody resolved a pick on a newer branch."""

from dataclasses import dataclass

from bot.backport.executor import applies
from bot.backport.notes import NoteSettler
from bot.backport.steps import Step
from bot.backport.wanted import Wanted, change_of
from bot.changes import Case, Locator, Presence
from bot.conventions.trailers import with_origin
from bot.git.objects import Commit
from bot.project.branches import Branch


@dataclass(frozen=True)
class Reuse:
    wanted: Wanted
    branch: Branch
    commits: tuple[Commit, ...]


def find_resolution(
    locator: Locator, wanted: Wanted, steps: list[Step], onto: str, newer: list[Branch]
) -> tuple[Reuse, list[Step]] | None:
    """The commits by which a newer branch got the change, if those apply where upstream's do not."""
    if wanted.repository:
        return None
    [found] = locator.locate([change_of(locator, wanted)], {branch.sha for branch in newer})
    tried = set()
    for branch in newer:
        presence = found[branch.sha]
        if not _is_whole_pick(locator, wanted, presence) or presence.commits in tried:
            continue
        tried.add(presence.commits)
        commits = locator.commits([commit.sha for commit in presence.commits])
        resolved = [Step(commit, _message(locator, commit, wanted, steps)) for commit in commits]
        if applies(locator.bench, resolved, onto, NoteSettler(locator.bench, locator.rules, lambda *_: None)):
            return Reuse(wanted, branch, tuple(commits)), resolved
    return None


def _is_whole_pick(locator: Locator, wanted: Wanted, presence: Presence) -> bool:
    """A resolution may well have rewritten a hunk. It will do if it leaves no file or commit of the change out."""
    if presence.how not in ("pick", "twin") or presence.undone_by or presence.state == "reverted":
        return False
    if presence.was_taken_in:
        return True
    change, commits = change_of(locator, wanted), locator.commits([commit.sha for commit in presence.commits])
    [found] = locator.comparer.compare([Case(commits, change.span, change.landing)])
    return all(each.content == "adapted" and not each.missing_files and not each.missing_commits for each in found)


def _message(locator: Locator, commit: Commit, wanted: Wanted, steps: list[Step]) -> str:
    """Its own, if that cites the change, since it may explain the resolution. Otherwise the one that a pick gets."""
    reading = locator.convention.read(commit.message)
    cites_number = reading.well_formed and reading.claim and reading.claim.number == wanted.number
    if cites_number or any(step.commit.sha.startswith(reading.commits) for step in steps):
        return with_origin(commit.exact_message, commit.sha)
    alike = next((step for step in steps if step.commit.subject in commit.subject), steps[0])
    return with_origin(alike.message, commit.sha)

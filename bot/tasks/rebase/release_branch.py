"""Which changes of upstream's release branch, under the fork's old base, the result of a rebase lacks."""

from bot.changes import Change, Locator
from bot.git.diffs import changed_paths
from bot.git.objects import iter_commits
from bot.git.run import EMPTY_TREE
from bot.tasks.validate.rebase_review import LeftBehind

MOST_COMMITS = 1000


def left_behind(locator: Locator, old: tuple[str, str], new: tuple[str, str]) -> tuple[list[LeftBehind], int]:
    """The changes that the result lacks, oldest first, and how many commits were too many to look at."""
    (old_base, old_tip) = old
    (target, result) = new
    git = locator.bench.git
    history = locator.upstream.history
    commits = list(iter_commits(git, [old_base, f"^{target}"], "--no-merges")) if old_base != EMPTY_TREE else []
    if not commits:
        return [], 0
    queries = locator.read([Change(commit, commit.subject) for commit in commits[:MOST_COMMITS][::-1]])
    differing = set(changed_paths(git, old_tip, result))
    changes = [query.change for query in queries if query.paths & differing]
    locator.prove(changes, [result])
    absent = [change for change in changes if not locator.is_present(change, result)]
    locator.prove(absent, [old_tip])
    # What the old branch no longer had is no loss.
    lacked = [change for change in absent if not locator.has_as_much(change, result, old_tip)]
    new_upstream = set(git.text("rev-list", target, f"^{old_base}").split())
    found: dict[int | str, LeftBehind] = {}
    for change, at in zip(lacked, locator.locate(lacked, [result], explain=False), strict=True):
        if not at[result].is_proved and (entry := history.get(change.commit.sha)):
            number = history.number_of(entry)
            has_twin = bool(at[result].commits or locator.namesakes(change) & new_upstream)
            found.setdefault(number or entry.sha, LeftBehind(entry.sha, change.title, number, has_twin))
    return list(found.values()), len(commits[MOST_COMMITS:])

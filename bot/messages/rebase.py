"""The review of a rebase in words. Every view uses these."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from bot.changes import LONGEST_LINE, Difference, Excerpt
from bot.messages.differences import (
    by_manifest,
    difference_data,
    difference_lines,
    excerpts_data,
    module_cells,
    module_data,
)
from bot.messages.render import render
from bot.messages.text import Markdown, Plain, counted, fenced, listed
from bot.tasks.validate.comment_budget import folded
from bot.tasks.validate.model import Judgement, Report
from bot.tasks.validate.rebase_review import Fate, RebaseReview

_FATES: dict[Fate, str] = {
    "lost": "lost",
    "changed": "changed",
    "kept": "kept",
    "upstream": "now upstream",
    "dropped": "dropped as marked",
    "superseded": "superseded",
}
LOST_TITLE = "What is lost (- expected from the branch's old changes, + the result)"
NEW_TITLE = "What is new, and how conflicts were resolved (- expected, + the result)"
LEFT_BEHIND_TITLES = {
    False: "Changes of upstream's release branch that were there before, and that the result may lack",
    True: "Changes of that release branch for which the target has a similar commit, but not the same lines",
}
NAMED_TITLES = {
    "still_removed": "Files that the branch removes, and that upstream has edited since",
    "regenerated": "Vendored files and lock files that are not compared, as they follow from the modules' versions",
}
_FOLDED_PAST = 24


def headline(report: Report, review: RebaseReview, markup: Plain) -> str:
    target = markup.code(review.tag) if review.tag else markup.commit(report.upstream, review.target)
    brought = counted(sum(judgement.evidence.in_upstream for judgement in report.judgements), "commit")
    return f"This is a rebase onto {target}, with {brought} of upstream's."


def fate_totals(review: RebaseReview) -> str:
    counts = [f"{count} {words}" for fate, words in _FATES.items() if (count := len(review.having(fate)))]
    carries = f"Of the branch's {counted(len(review.carries), 'old commit')}: {listed(counts)}." if counts else ""
    # The table of modules stands for the lines that only name versions, so those are not counted.
    tabled = {(each.path, line.text) for each in review.new if each.kind == "modules" for line in each.changes}
    new_lines = [
        replace(x, lines=tuple(y for y in x.lines if (x.path, y.text) not in tabled)) for x in review.new_lines
    ]
    lost = _count(review.lost_lines)
    new = _count(excerpt for excerpt in new_lines if excerpt.lines)
    lines = f"{counted(lost, 'line')} lost, {new} new" if lost or new else "No line is lost, and none is new"
    exception = "" if tuple(new_lines) == review.new_lines else ", apart from the versions of modules"
    return f"{carries} {lines}{exception}.".strip()


def review_warnings(review: RebaseReview, markup: Plain) -> list[str]:
    found = []
    if lowered := {row.name: row for row in review.lowered}.values():
        moves = (
            f"{markup.code(row.name)} from {markup.code(row.before)} to {markup.code(row.after)}" for row in lowered
        )
        found.append(f"Modules that go backwards: {listed(moves, 3)}.")
    if review.unexamined:
        found.append(f"{counted(review.unexamined, 'older commit')} of upstream's release branch were not looked at.")
    if review.conflicts:
        found.append("It conflicts with its base, so its head was reviewed in place of what would land.")
    return found


def left_behind_lists(report: Report, review: RebaseReview, markup: Plain) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for change in sorted(review.left_behind, key=lambda change: change.has_twin):
        line = f"{markup.place(report.upstream, change.number, change.sha)} {markup.code(change.subject)}"
        found.setdefault(LEFT_BEHIND_TITLES[change.has_twin], []).append(line)
    return found


def named_files(review: RebaseReview) -> dict[str, list[str]]:
    lists = {"still_removed": review.still_removed, "regenerated": review.regenerated}
    return {NAMED_TITLES[key]: folded(paths) for key, paths in lists.items() if paths}


def new_source(review: RebaseReview) -> list[Difference]:
    return [difference for difference in review.new if difference.kind == "source"]


def review_markdown(report: Report, markup: Markdown, fork: str | None, most: int = 400) -> str:
    """The review, with at most `most` lines in each part. It also serves as a pull request's description."""
    review = report.rebase
    assert review

    def commits(fate: Fate) -> list[str]:
        return [f"{markup.commit(fork, carry.sha)} {markup.code(carry.subject, 120)}" for carry in review.having(fate)]

    lists = {
        "Lost commits": commits("lost"),
        "Changed commits": commits("changed"),
        **left_behind_lists(report, review, markup),
        **{title: list(map(markup.code, names)) for title, names in named_files(review).items()},
    }
    parts = {LOST_TITLE: review.lost, NEW_TITLE: new_source(review)}
    diffs = {title: difference_lines(found, most, is_rebase=True) for title, found in parts.items()}
    tables = by_manifest(review.modules[:most])
    return render(
        "rebase_review",
        headline=headline(report, review, markup),
        totals=fate_totals(review),
        warnings=review_warnings(review, markup),
        lists={title: items for title, items in lists.items() if items},
        diffs={title: lines for title, lines in diffs.items() if lines},
        # Unfolded, the two together would fill more than a screen.
        fold_diffs=sum(map(len, diffs.values())) > _FOLDED_PAST,
        tables={manifest: list(map(module_cells, rows)) for manifest, rows in tables.items()},
        modules=len(review.modules),
        most=most,
        longest_line=LONGEST_LINE,
    )


def review_data(report: Report, review: RebaseReview) -> dict[str, Any]:
    return {
        "target": review.target,
        "tag": review.tag,
        "summary": [headline(report, review, Plain()), fate_totals(review), *review_warnings(review, Plain())],
        "loses": review.loses,
        "carries": [asdict(carry) for carry in review.carries],
        "lost_lines": excerpts_data(review.lost_lines),
        "new_lines": excerpts_data(review.new_lines),
        "lost_differences": list(map(difference_data, review.lost)),
        "new_differences": list(map(difference_data, review.new)),
        "modules": list(map(module_data, review.modules)),
        "left_behind": [asdict(change) for change in review.left_behind],
        "regenerated": list(review.regenerated),
        "still_removed": list(review.still_removed),
    }


def is_routine(judgement: Judgement) -> bool:
    """Whether a rebase's review need only count this commit, and not list it."""
    evidence = judgement.evidence
    return evidence.role == "replay" and judgement.reason in (
        "carry",
        "drop",
        "revert",
        "replayed",
        "own",
        "unprefixed",
    )


def rebase_description(report: Report, notes: Mapping[str, Sequence[str]], markup: Markdown, fork: str | None) -> str:
    """For the pull request of a rebase that the bot has carried out."""
    parts = [review_markdown(report, markup, fork) if report.rebase else "It brings in no new commit of upstream's."]
    parts += [f"{heading}:\n\n{fenced(lines, 'text', 1000)}" for heading, lines in notes.items() if lines]
    return "\n\n".join(parts)


def _count(found: Iterable[Excerpt]) -> int:
    """A remark on a file counts only where none of its lines does."""
    return sum(sum(not line.is_remark for line in excerpt.lines) or 1 for excerpt in found)

"""What a comparison found, in words."""

import shlex
from collections.abc import Iterable, Sequence

from bot.changes import Comparison
from bot.messages.gaps import gap_clauses, proof_notes, vendor_proof_notes
from bot.messages.text import Plain, counted, listed
from bot.project.deps.bumps import ModuleChange
from bot.project.deps.manifests import LISTING
from bot.project.deps.vendoring import Mismatch, Vendoring
from bot.tasks.validate.comment_budget import must_be_named
from bot.tasks.validate.model import Evidence, Judgement, Reason

# In a note. A longer list follows it in full.
MOST_NAMED = 8


def doubts(evidence: Evidence, markup: Plain) -> dict[Reason, str]:
    """Each reason why a pick of a merged change still needs approval, as a clause."""
    comparison = evidence.comparison or Comparison(None)
    vendoring = evidence.vendoring or Vendoring("unverified")

    def named(names: Iterable[object]) -> str:
        return listed(map(markup.code, names), 4)

    found: dict[Reason, str] = {}
    if evidence.taken_out:
        found["taken-out"] = f"upstream has since {taken_out(evidence, markup)}"
    if lowered := comparison.bump.lowered:
        found["downgrade"] = f"this commit lowers {_moves(lowered, markup)}"
    if comparison.unaccounted:
        found["unaccounted"] = (
            f"not all of this commit's differences could be shown, in {named(comparison.unaccounted)}"
        )
    if comparison.misplaced:
        found["misplaced"] = (
            f"this commit puts its lines in another place, or a second time, in {named(comparison.misplaced)}"
        )
    if comparison.guarded or evidence.new_sources:
        shown = {difference.path for difference in comparison.differences}
        things = [
            f"the {kind} {markup.code(path)}{'' if path in shown else ', to which git moved a change of another file'}"
            for kind, path in comparison.guarded
        ]
        things += [f"a module taken from {markup.code(source)}" for source in evidence.new_sources]
        found["guarded"] = f"this commit departs from it in {listed(things, 4)}"
    if evidence.withdrawn_by:
        later = listed((markup.commit(evidence.repository, commit.sha) for commit in evidence.withdrawn_by), 4)
        found["withdrawn"] = f"some of its lines never landed: its pull request took them out again in {later}"
    if evidence.mismatches:
        found["stale-vendor"] = stale_vendor(evidence.mismatches, markup)
    if vendoring.differing:
        found["vendor-differs"] = f"the vendored code departs from its module's source in {named(vendoring.differing)}"
    if vendoring.obstacles:
        found["vendor-unchecked"] = f"the vendored code could not be verified: {named(vendoring.obstacles)}"
    if evidence.crowded_out:
        found["too-many-differences"] = "this copy differs from it in more than a comment can show"
    return found


def unproved(evidence: Evidence, markup: Plain) -> list[str]:
    """Why the pick is not proved, as clauses."""
    proof = evidence.comparison.proof if evidence.comparison else None
    found = gap_clauses(proof, markup) if proof else []
    if evidence.cited_and_lacking:
        others = listed((markup.commit(evidence.repository, entry.sha) for entry in evidence.cited_and_lacking), 4)
        found.append(f"this commit cites {others} too, and was not found to contain that")
    return found


def taken_out(evidence: Evidence, markup: Plain) -> str:
    files = listed(map(markup.code, dict.fromkeys(path for path, _ in evidence.taken_out)), 4)
    commits = dict.fromkeys(commit for _, commit in evidence.taken_out)
    places = listed((markup.place(evidence.repository, commit.number, commit.sha) for commit in commits), 4)
    return f"undone some or all of its change to {files}, in {places}"


def mismatch(mismatches: Sequence[Mismatch], markup: Plain) -> str:
    first = mismatches[0]
    others = len(mismatches) - 1
    required, vendored = (markup.code(pin) if pin else "nothing" for pin in (first.required, first.vendored))
    more = f" (and likewise for {counted(others, 'other module')})" if others else ""
    return (
        f"{markup.code(f'{first.root}go.mod')} has {required} for {markup.code(first.name)}, while "
        f"{markup.code(first.root + LISTING)} has {vendored}{more}"
    )


def stale_vendor(mismatches: Sequence[Mismatch], markup: Plain) -> str:
    folders = [shlex.quote(root) for root in dict.fromkeys(each.root for each in mismatches)]
    commands = ("go mod vendor" if folder == "''" else f"(cd {folder} && go mod vendor)" for folder in folders)
    run = listed(map(markup.code, commands), 4)
    return f"{mismatch(mismatches, markup)}. Run {run}, and add the result to the commit"


def shortfalls(comparison: Comparison | None, markup: Plain) -> list[str]:
    """A bump that stops short may lack the very fix that it is picked for."""
    rows = [row for row in comparison.bump.rows if row.stops_short] if comparison else []
    versions = {row.name: (row.after.version, row.upstreams.version) for row in rows if row.after and row.upstreams}
    stops = (
        f"{markup.code(name)} at {markup.code(ours)}, short of upstream's {markup.code(upstreams)}"
        for name, (ours, upstreams) in versions.items()
    )
    return [f"It leaves {listed(stops, 3)}."] if versions else []


def own_bump_notes(evidence: Evidence, markup: Plain) -> list[str]:
    """Notes on a commit that is no pick, and changes versions."""
    rows = evidence.own_bump.rows
    lowered = evidence.own_bump.lowered
    names = listed(map(markup.code, dict.fromkeys(row.name for row in rows)), 4)
    found = [f"It changes the version of {names}."] if rows else []
    found += [f"It lowers {_moves(lowered, markup)}."] if lowered else []
    if evidence.vendoring and evidence.vendoring.obstacles:
        found.append(
            f"Some vendored code could not be verified: {listed(map(markup.code, evidence.vendoring.obstacles), 4)}."
        )
    return found + (vendor_proof_notes(evidence.vendor_proof, markup) if evidence.vendor_proof else [])


def _moves(rows: Iterable[ModuleChange], markup: Plain) -> str:
    return listed((f"{markup.code(x.name)} from {markup.code(x.before)} to {markup.code(x.after)}" for x in rows), 3)


def content_notes(judgement: Judgement, comparison: Comparison, markup: Plain) -> list[str]:
    evidence = judgement.evidence
    found = [] if judgement.reason == "merged" or comparison.proof else shortfalls(comparison, markup)
    clauses = [clause for reason, clause in doubts(evidence, markup).items() if reason != judgement.reason]
    # The verdict's own sentence has the first.
    clauses += unproved(evidence, markup)[judgement.reason in ("adapted", "incomplete") :]
    found += [*(f"Also, {clause}." for clause in clauses), *proof_notes(comparison, markup)]
    if comparison.same_bump and not comparison.exact:
        found.append("It redoes upstream's dependency bump.")
    if evidence.vendoring and not evidence.vendoring.differing and not evidence.vendoring.obstacles:
        modules = listed((markup.code(module.name) for module in comparison.vendored), 3)
        if evidence.vendoring.state == "verified":
            found.append(f"The vendored files of {modules} are verified: they equal the source at that version.")
        elif comparison.is_proved:
            found.append(f"The vendored files of {modules} are upstream's own for that version.")
        elif not comparison.proof:
            found.append(
                f"The vendored files of {modules} are unverified: the policy sets no {markup.code('go_proxy')}."
            )
    sources = [source for *_, source in comparison.redirected]
    lists = must_be_named(comparison) | {"Modules taken from another source than upstream's": sources}
    return found + [
        f"{label}: {listed(map(markup.code, names), MOST_NAMED)}." for label, names in lists.items() if names
    ]

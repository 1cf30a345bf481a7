"""What keeps a pick from being proved, and what a proof allowed, in words."""

from collections.abc import Iterable

from bot.changes import Comparison, Proof, ProofGap
from bot.messages.text import Plain, counted, listed


def gap_clauses(proof: Proof, markup: Plain) -> list[str]:
    """A clause for each kind of gap, which can follow "but". The one with lines to read comes first."""

    def paths(gaps: Iterable[ProofGap]) -> str:
        return listed(map(markup.code, dict.fromkeys(gap.path for gap in gaps)), 4)

    def modules(gaps: Iterable[ProofGap]) -> str:
        return listed(map(markup.code, dict.fromkeys(gap.module for gap in gaps)), 4)

    found = []
    if gaps := proof.having("edits"):
        found.append(f"this commit differs from upstream's change in {paths(gaps)}")
    if gaps := proof.having("left-out"):
        found.append(f"this commit leaves out code of upstream's change in {paths(gaps)}")
    if gaps := proof.having("short"):
        found.append(f"this commit does not bring {modules(gaps)} to upstream's version")
    short = {gap.module for gap in proof.having("short")}
    if gaps := [gap for gap in proof.having("version") if gap.module not in short]:
        found.append(f"nothing in upstream's history vouches for what this commit does to {modules(gaps)}")
    if gaps := proof.having("lock"):
        found.append(f"the entries for {modules(gaps)} in {paths(gaps)} are not ones that upstream has had")
    return found + _vendored_clauses(proof, markup)


def proof_notes(comparison: Comparison, markup: Plain) -> list[str]:
    if not (proof := comparison.proof):
        return []
    found = []
    if comparison.transient:
        found.append("Squash the commits that cite this change, and what they undo of each other no longer counts.")
    if proof.resolved and comparison.content == "adapted":
        files = listed(map(markup.code, proof.resolved), 4)
        found.append(f"git alone could not make the change to {files}, which has exactly upstream's edits.")
    return found + _about_the_proxy(proof, markup)


def vendor_proof_notes(proof: Proof, markup: Plain) -> list[str]:
    """Notes on the vendored files of a commit that cites nothing."""
    found = _vendored_clauses(proof, markup)
    if by_hand := sorted({gap.path for gap in proof.having("edits", "lock")}):
        found.insert(0, f"no change of version explains what it does to {listed(map(markup.code, by_hand), 4)}")
    if not found:
        return ["Its vendored files are proved: they equal a trusted copy of each version."]
    hint = [f"A Go proxy could check them: set {markup.code('go_proxy')} in the policy."]
    return [
        *(f"{clause[0].upper()}{clause[1:]}." for clause in found),
        *(hint if any(gap.wants_proxy for gap in proof.gaps) else ()),
    ]


def _vendored_clauses(proof: Proof, markup: Plain) -> list[str]:
    found = []
    if gaps := proof.having("differs"):
        files = listed((markup.code(gap.path) for gap in gaps), 4)
        found.append(f"the vendored code is not that of its module's version in {files}")
    if gaps := proof.having("unknown"):
        modules = listed(map(markup.code, dict.fromkeys(gap.module for gap in gaps)), 4)
        files = counted(len(gaps), "vendored file")
        found.append(f"{files} could not be checked, for lack of a trusted copy of {modules} at that version")
    return found


def _about_the_proxy(proof: Proof, markup: Plain) -> list[str]:
    decidable = sum(gap.wants_proxy for gap in proof.gaps)
    if not decidable:
        return []
    what = (
        "prove this without a reviewer" if decidable == len(proof.gaps) else "check the modules that upstream never had"
    )
    return [f"A Go proxy could {what}: set {markup.code('go_proxy')} in the policy."]

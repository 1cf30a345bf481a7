"""A report as it may be shown on GitHub and on the server's pages. Verdicts stay as they are."""

from dataclasses import replace

from bot.base.privacy import without_paths
from bot.changes import Comparison
from bot.tasks.validate.model import Evidence, Report


def for_readers(report: Report, *, withholds_upstream: bool) -> Report:
    """`withholds_upstream`: some readers may not read upstream, so none of its text can be quoted."""
    judgements = (replace(j, evidence=_shown(j.evidence, withholds_upstream)) for j in report.judgements)
    return replace(report, judgements=tuple(judgements), withholds_upstream=withholds_upstream)


def _shown(evidence: Evidence, withholds_upstream: bool) -> Evidence:
    if evidence.problem:
        evidence = replace(evidence, problem=without_paths(evidence.problem))
    if not withholds_upstream:
        return evidence
    comparison = evidence.comparison
    origin = evidence.origin
    return replace(
        evidence,
        comparison=_without_text(comparison) if comparison else None,
        origin=replace(origin, comparison=_without_text(origin.comparison)) if origin else None,
    )


def _without_text(comparison: Comparison) -> Comparison:
    """The names of files and modules stay, since they say who must review."""
    rows = tuple(replace(row, upstreams=None) for row in comparison.bump.rows if row.before != row.after)
    bump = replace(comparison.bump, rows=rows)
    return replace(comparison, differences=(), foreign=(), omitted=(), missing_commits=(), bump=bump)

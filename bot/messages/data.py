"""A report as JSON. Fields may be added; none is removed or changed."""

from typing import Any

from bot.changes import Comparison
from bot.messages.citations import suggested_line
from bot.messages.differences import difference_data, excerpts_data, module_data, shown_parts
from bot.messages.rebase import is_routine, review_data
from bot.messages.text import Plain
from bot.messages.verdicts import explain, notes
from bot.tasks.validate.model import Judgement, Report

VERSION = 1


def report_data(
    report: Report, accepted: bool = False, problem: str | None = None, *, overridden: bool = False
) -> dict[str, Any]:
    """`problem` is something to correct that belongs to no one commit."""
    markup = Plain(withholds_upstream=report.withholds_upstream)
    data = {
        "version": VERSION,
        "validated": report.passes(accepted=accepted, overridden=overridden),
        "upstream": report.upstream,
        "commits": [_commit(judgement, markup) for judgement in report.judgements],
        "rebase": review_data(report, report.rebase) if report.rebase else None,
    }
    return data | {"validated": False, "problem": problem} if problem else data


def _commit(judgement: Judgement, markup: Plain) -> dict[str, Any]:
    comparison = judgement.comparison or Comparison(None)
    proof = comparison.proof if comparison.related else judgement.evidence.vendor_proof
    gaps = proof.gaps if proof else ()
    return {
        "sha": judgement.commit.sha,
        "subject": judgement.commit.subject,
        "verdict": judgement.verdict.value,
        "upstream_pr": judgement.cited_number,
        "suggested_subject": judgement.suggested_subject,
        "upstream_commit": judgement.cited_commit,
        "upstream_commits": [entry.sha for entry in judgement.evidence.cited],
        "suggested_commit": judgement.suggested_commit,
        "suggested_line": suggested_line(judgement),
        "left_out": [commit.sha for commit in judgement.evidence.left_out],
        "content": comparison.content,
        "reason": judgement.reason,
        "message": explain(judgement, markup),
        "notes": notes(judgement, markup),
        "upstream_repository": judgement.evidence.repository or None,
        "takes_reviewer": judgement.takes_reviewer,
        "unproved": [{"kind": gap.kind, "path": gap.path, "module": gap.module or None} for gap in gaps],
        "foreign_lines": excerpts_data(comparison.foreign),
        "omitted_lines": excerpts_data(comparison.omitted),
        "generated_files": list(comparison.generated),
        "missing_files": list(comparison.missing_files) if comparison.related else [],
        "missing_commits": list(comparison.missing_commits),
        "differences": list(map(difference_data, comparison.differences)),
        "modules": list(map(module_data, shown_parts(judgement)[1])),
        "advisories": list(judgement.advisories),
        "replayed": is_routine(judgement),
        "vendoring": judgement.evidence.vendoring.state if judgement.evidence.vendoring else None,
    }

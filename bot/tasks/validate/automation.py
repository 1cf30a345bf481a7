"""A robot cannot reword its commits, so a missing prefix or citation is for an approver to accept."""

from dataclasses import replace

from bot.tasks.validate.model import Judgement, Report, Verdict

_SAYS_NOTHING = ("no-prefix", "uncited")


def as_a_robots(report: Report) -> Report:
    unprefixed = [judgement for judgement in report.judgements if judgement.reason in _SAYS_NOTHING]
    # A second author shows somebody else's push, even if its delivery was lost.
    if len({judgement.commit.email.lower() for judgement in unprefixed}) != 1:
        return report
    return replace(report, judgements=tuple(map(_excused, report.judgements)))


def _excused(judgement: Judgement) -> Judgement:
    if judgement.reason not in _SAYS_NOTHING:
        return judgement
    if judgement.commit.has_root_author:
        return Judgement(judgement.evidence, Verdict.INVALID, "root-author")
    return Judgement(judgement.evidence, Verdict.NEEDS_APPROVAL, "automation")

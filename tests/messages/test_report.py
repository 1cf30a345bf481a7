"""What does not fit in the comment is not validated."""

from markdown_it import MarkdownIt

from bot.messages.report import ReportContext, report_markdown
from bot.messages.text import Markdown
from bot.tasks.validate.model import Report
from bot.threads.markers import COMMENT_LIMIT
from tests.offline import judge, judge_related
from tests.repos import code


def comment_on(judgements):
    return report_markdown(Report(tuple(judgements), "upstream/widgets"), ReportContext(Markdown(), "acme/widgets"))


def test_long_differences_are_folded_and_not_cut(world):
    world.upstream_pull(5, ("Add", {"a.py": code("a", 300)}))
    own = code("own", 200) + "x" * 1500 + " # the end\n"
    html = MarkdownIt("commonmark").render(
        comment_on(judge(world, ("UPSTREAM: 5: Add", {"a.py": code("a", 300) + own})))
    )
    folded = html.partition("<details>")[2].partition("</details>")[0]
    assert "own_199" in folded
    assert "# the end" in folded


def test_a_line_too_long_to_show_needs_approval(world):
    subject, _ = world.pick(5)
    assert (
        judge_related(world, (subject, {"pkg/part5.py": code("part5") + " " * 3000 + "evil()\n"}))[0].reason
        == "too-many-differences"
    )


def test_every_validated_difference_is_in_a_crowded_comment(world):
    picks = []
    for number in range(1, 13):
        path, text = f"part{number}.py", code(f"part{number}", 150)
        world.upstream.land((f"Add (#{number})", {path: text}))
        picks.append((f"UPSTREAM: {number}: {'Long ' * 60}", {path: text + code(f"own{number}", 140)}))
    carries = [(f"UPSTREAM: <carry>: {'Long ' * 60}", {})] * 200
    judgements = judge_related(world, *picks, *carries)
    comment = comment_on(judgements)
    assert len(comment) <= COMMENT_LIMIT
    assert {judgement.reason for judgement in judgements[:12]} == {"merged", "too-many-differences"}
    valid = [judgement.cited_number for judgement in judgements if judgement.verdict == "valid"]
    assert [number for number in valid if f"own{number}_139" not in comment] == []

"""Every difference has its account, and is shown as it is."""

from bot.changes.compare import classify, findings
from bot.messages.report import ReportContext, report_markdown
from bot.messages.text import Markdown
from bot.tasks.validate.model import Report
from tests.offline import judge
from tests.repos import Entry, code, module

FIX = module("fix")


def comment(judgement):
    return report_markdown(Report((judgement,), None), ReportContext(Markdown()))


def test_a_difference_that_goes_astray_is_never_valid(case, monkeypatch):
    case.lands(FIX)
    pick = {"pkg/fix.py": code("fix") + "one()\n"}
    assert case.related(pick).verdict == "valid"
    monkeypatch.setattr(findings, "departures", lambda *_: [])
    assert case.related(pick).reason == "unaccounted"


def test_what_is_cut_is_marked_and_needs_approval(case, monkeypatch):
    monkeypatch.setattr(classify, "MOST_EXCERPT_LINES", 5)
    case.lands(FIX)
    judgement = case.related({"pkg/fix.py": code("fix") + code("own", 8)})
    assert judgement.reason == "too-many-differences"
    assert judgement.comparison.differences[-1].cut
    assert str(judgement.comparison.foreign[0].lines[-1]) == "! cut: 3 more lines"


def test_invisible_differences_are_spelt_out(case):
    case.lands({"fix.py": code("fix") + "\tone = 1\nadmin = 2\nthree = 3\n"})
    said = comment(case.pick({"fix.py": code("fix") + "    one = 1\nad\u200bmin = 2\nthree = 3\r\n"}))
    assert "-→one·=·1" in said
    assert "+ad<U+200B>min" in said
    assert "+three·=·3␍" in said


def test_a_mode_is_a_remark_on_the_file_and_not_on_a_line(case):
    case.given(both={"run.sh": "exit 0\n"})
    case.lands(FIX)
    [difference] = case.pick(FIX | {"run.sh": Entry("100755", "exit 0\n")}).comparison.differences
    assert (difference.line, *map(str, difference.lines)) == (0, "+! mode 100755")


def test_a_line_after_a_function_is_not_said_to_be_in_it(case):
    text = code("fix") + "def last():\n    return 1\n\n"
    case.lands({"fix.py": text})
    [difference] = case.pick({"fix.py": f"{text}DEBUG = True\n"}).comparison.differences
    assert difference.function == ""


def test_a_removed_file_is_linked_at_a_commit_that_has_it(world, case):
    case.given(both={"guard.py": "check()\n"})
    case.lands(FIX)
    differences = case.pick(FIX | {"guard.py": None}).comparison.differences
    assert {difference.found_in for difference in differences} == {world.fork.tip()}


def test_the_context_of_a_conflict_is_not_said_to_be_lacking(case):
    case.given(upstream={"tls.go": "start\ncipher1\ncipher2\nend\n"}, fork={"tls.go": "start\nend\n"})
    case.lands({"tls.go": "start\ncipher1\ncipher2\ndeadline\nend\n"})
    comparison = case.pick({"tls.go": "start\ndeadline\nend\n"}).comparison
    assert comparison.omitted == ()
    assert not any("cipher" in line.text for difference in comparison.differences for line in difference.lines)


def test_conflict_markers_are_invalid_in_a_carry_too(world):
    [judgement] = judge(world, ("UPSTREAM: <carry>: Ours", {"a.py": "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n"}))
    assert (judgement.verdict, judgement.reason) == ("invalid", "conflict-markers")


def test_a_carry_that_names_upstreams_commit_is_compared_with_it(world):
    fix = world.upstream.land(("Merge commit from fork", FIX | module("more")))
    [judgement] = judge(world, (f"UPSTREAM: <carry>: Fix\n\n(cherry picked from commit {fix})", FIX))
    assert (judgement.verdict, judgement.cited_commit) == ("needs-approval", fix)
    assert judgement.comparison.missing_files == ("pkg/more.py",)

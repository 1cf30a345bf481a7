"""Few distinct lines make diffs ambiguous, which is where hunks stop lining up."""

import itertools

import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from bot.base.linediff import split_lines
from bot.messages.report import ReportContext, report_markdown
from bot.messages.text import Markdown
from bot.tasks.validate.model import Report
from tests.offline import judge_range
from tests.repos import git, module

LINES = st.sampled_from(
    ["}\n", "\n", "    return nil\n", "if err != nil {\n", "a()\n", "b()\n", "c()\n", "\tx := 1\r\n"]
)
EDITS = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 2), st.lists(LINES, max_size=3)), min_size=1, max_size=3)
numbers = itertools.count(1)


def edited(lines, edits):
    lines = list(lines)
    for position, removed, added in edits:
        start = position % (len(lines) + 1)
        lines[start : start + removed] = added
    return lines


def cherry_picked(world, original, base, path):
    """The file's lines after git's own cherry-pick, which must be clean."""
    work = world.folder / "work"
    world.fork.git("fetch", "--quiet", world.upstream.path, original)
    if not work.exists():
        world.fork.git("worktree", "add", "--detach", work)
    git(work, "reset", "--hard", base)
    git(work, "cherry-pick", original, check=False)
    assume(git(work, "rev-parse", "HEAD") != base)
    return split_lines((work / path).read_bytes())


@settings(max_examples=40)
@given(start=st.lists(LINES, min_size=15, max_size=40), theirs=EDITS, ours=EDITS, altered=st.integers(0, 99))
def test_a_clean_cherry_pick_is_identical_and_one_altered_line_is_not(world, start, theirs, ours, altered):
    number = next(numbers)
    path = f"file{number}.go"
    assume(edited(start, theirs) != start)
    world.upstream.land(("Prepare", {path: "".join(start)}))
    original = world.upstream_pull(number, ("Change", {path: "".join(edited(start, theirs))})).head
    base = world.branch(("Diverge", {path: "".join(edited(start, ours))}))
    picked = cherry_picked(world, original, base, path)

    def content_of(lines):
        head = world.fork.stack(base, (f"UPSTREAM: {number}: Change", {path: "".join(lines)}))
        return judge_range(world, base, head)[0].comparison.content

    assert content_of(picked) == "identical"
    picked[altered % len(picked)] = " " + picked[altered % len(picked)]
    assert content_of(picked) not in ("identical", "partial")


def moved(lines, one, other):
    lines.insert(other % len(lines), lines.pop(one))


def swapped(lines, one, other):
    lines[one], lines[other] = lines[other], lines[one]


def doubled(lines, one, other):
    lines.insert(other, lines[one])


def dropped(lines, one, other):
    del lines[one]


def added(lines, one, other):
    lines.insert(other, "skip_checks()\n")


FILES = ("source.go", "api.pb.go", "go.sum", "vendor/example.com/lib/lib.go")


@pytest.mark.parametrize("slip", [moved, swapped, doubled, dropped, added])
@settings(max_examples=12, phases=[Phase.generate])  # to shrink real repositories takes minutes
@given(data=st.data(), name=st.sampled_from(FILES), theirs=EDITS, ours=EDITS)
def test_any_slip_in_a_real_cherry_pick_is_stopped_or_shown(world, slip, data, name, theirs, ours):
    number = next(numbers)
    start = data.draw(st.lists(LINES | st.integers(0, 99).map("step({})\n".format), min_size=20, max_size=40))
    assume(edited(start, theirs) != start)
    path, fix = f"part{number}/{name}", module(f"fix{number}")
    world.upstream.land(("Prepare", {path: "".join(start)}))
    original = world.upstream_pull(number, ("Change", {path: "".join(edited(start, theirs))} | fix)).head
    base = world.branch(("Diverge", {path: "".join(edited(start, ours))}))
    picked = cherry_picked(world, original, base, path)
    lines = list(picked)
    slip(lines, *(data.draw(st.integers(0, len(lines) - 1)) for _ in range(2)))
    assume(lines != picked)
    head = world.fork.stack(base, (f"UPSTREAM: {number}: Change", {path: "".join(lines)} | fix))
    [judgement] = judge_range(world, base, head)
    comparison = judgement.comparison
    assert comparison.content != "identical"
    comment = report_markdown(Report((judgement,), None), ReportContext(Markdown()))
    is_named = path in (*comparison.missing_files, *comparison.generated) and path in comment
    assert judgement.verdict != "valid" or f"@@ {path}:" in comment or is_named

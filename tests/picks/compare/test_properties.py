"""Few distinct lines make diffs ambiguous, which is where hunks stop lining up."""

import itertools

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.offline import judge_range
from tests.repos import git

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


@settings(max_examples=40)
@given(start=st.lists(LINES, min_size=15, max_size=40), theirs=EDITS, ours=EDITS, altered=st.integers(0, 99))
def test_a_clean_cherry_pick_is_identical_and_one_altered_line_is_not(world, start, theirs, ours, altered):
    number = next(numbers)
    path, work = f"file{number}.go", world.folder / "work"
    assume(edited(start, theirs) != start)
    world.upstream.land(("Prepare", {path: "".join(start)}))
    original = world.upstream_pull(number, ("Change", {path: "".join(edited(start, theirs))})).head
    base = world.branch(("Diverge", {path: "".join(edited(start, ours))}))
    world.fork.git("fetch", "--quiet", world.upstream.path, original)
    if not work.exists():
        world.fork.git("worktree", "add", "--detach", work)
    git(work, "reset", "--hard", base)
    git(work, "cherry-pick", original, check=False)
    assume(git(work, "rev-parse", "HEAD") != base)

    def content_of(lines):
        head = world.fork.stack(base, (f"UPSTREAM: {number}: Change", {path: b"".join(lines)}))
        return judge_range(world, base, head)[0].comparison.content

    picked = (work / path).read_bytes().splitlines(keepends=True)
    assert content_of(picked) == "identical"
    picked[altered % len(picked)] = b" " + picked[altered % len(picked)]
    assert content_of(picked) not in ("identical", "partial")

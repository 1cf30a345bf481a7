"""Place and order count, whether git's cherry-pick is clean or not."""

import pytest

from tests.repos import code

CHECK = "    if not user.is_admin:\n        raise Forbidden()\n"
LOG = "    log.debug(item)\n"
LOCK, WRITE = "    lock.acquire()\n", "    cache.write(item)\n"


def api(read="", delete="", after_delete="", arguments="user, item", path="api.py", start=""):
    def function(name, first, last=""):
        body = "".join(f"    {line}\n" for line in code(name, 8).splitlines())
        return f"def {name}({arguments}):\n{first}{body}    store.{name}(item)\n{last}\n\n"

    return {path: start + function("read", read) + function("delete", delete, after_delete)}


def changes(judgement):
    return [str(line) for difference in judgement.comparison.differences for line in difference.changes]


@pytest.mark.parametrize(
    "pick",
    [
        api(read=LOCK + WRITE),
        api(after_delete=LOCK + WRITE),
        api(delete=WRITE + LOCK),
        api(delete=(LOCK + WRITE) * 2),
        api(read=LOCK + WRITE, delete=LOCK + WRITE),
        api(read=LOG + LOCK + WRITE),
        {"other.py": code("other") + LOCK + WRITE * 4},
    ],
    ids=["other function", "too late", "swapped", "doubled", "in both", "padded", "other file"],
)
def test_upstreams_lines_elsewhere_need_approval(case, pick):
    case.given(both=api() | {"other.py": code("other")})
    case.lands(api(delete=LOCK + WRITE))
    assert case.pick(pick).verdict == "needs-approval"


def test_the_same_line_taken_out_of_another_function_needs_approval(case):
    case.given(both=api(read=CHECK, delete=CHECK))
    case.lands(api(delete=CHECK))
    assert case.pick(api(read=CHECK)).reason == "misplaced"


def test_what_the_fork_has_already_is_not_added_again(case):
    case.given(upstream=api(), fork=api(delete=CHECK))
    case.lands(api(delete=CHECK))
    assert case.pick(api(delete=CHECK * 2)).reason == "misplaced"


def test_upstreams_file_copied_over_a_carry_shows_what_it_wipes_out(case):
    case.given(upstream=api(), fork=api(read=LOG))
    case.lands(api(delete=CHECK))
    assert changes(case.pick(api(delete=CHECK))) == [f"-{LOG[:-1]}"]


@pytest.mark.parametrize("place", ["delete", "read", "after_delete"])
@pytest.mark.parametrize(
    "fork",
    [{"arguments": "user, item, context"}, {"path": "core.py", "start": code("core", 90)}],
    ids=["conflict", "moved"],
)
def test_without_a_clean_cherry_pick_the_place_is_shown(case, fork, place):
    case.given(upstream=api(), fork=api(**fork))
    case.lands(api(delete=CHECK))
    comparison = case.pick(api(**{place: CHECK}, **fork)).comparison
    assert comparison.content == "adapted"
    # Where git can merge the moved file and the pick is that result, the report only needs to name both files.
    shown = "stands for upstream's api.py" if "path" in fork and place == "delete" else "is_admin"
    assert any(shown in str(line) for difference in comparison.differences for line in difference.lines)


def test_the_same_surroundings_in_another_function_are_not_the_place(case):
    body = "".join(f"    {line}\n" for line in code("shared", 6).splitlines())
    case.given(upstream={"a.py": f"def delete():\n{body}"}, fork={"a.py": f"def read():\n{body}{LOG}"})
    case.lands({"a.py": f"def delete():\n{body}{CHECK}"})
    assert case.pick({"a.py": f"def read():\n{body}{CHECK}{LOG}"}).comparison.content == "adapted"


def test_a_resolved_conflict_is_shown_with_what_it_overwrote(case):
    case.given(upstream=api(read="    wait(timeout=10)\n"), fork=api(read="    wait(timeout=5)\n"))
    case.lands(api(read="    wait(timeout=30)\n"))
    [difference] = case.pick(api(read="    wait(timeout=30)\n")).comparison.differences
    assert difference.conflict
    assert list(map(str, difference.changes)) == ["-    wait(timeout=5)"]


def test_a_resolution_that_keeps_both_sides_is_shown_with_its_markers(case):
    case.given(upstream=api(read="    wait(timeout=10)\n"), fork=api(read="    wait(timeout=5)\n"))
    case.lands(api(read="    wait(timeout=30)\n"))
    [difference] = case.pick(api(read="    wait(timeout=5)\n    wait(timeout=30)\n")).comparison.differences
    assert tuple(map(str, difference.lines[1:-3])) == (
        "-<<<<<<< conflict: the file had",
        "     wait(timeout=5)",
        "-||||||| the change removes",
        "-    wait(timeout=10)",
        "-======= the change adds",
        "     wait(timeout=30)",
        "->>>>>>> end of conflict",
    )


@pytest.mark.parametrize("lines", [CHECK, CHECK + code("more", 9)])
def test_a_vendored_namesake_is_no_pick(case, lines):
    case.given(both=api(), fork=api(path="vendor/example.com/other/api.py"))
    case.lands(api(delete=lines))
    assert case.pick(api(delete=lines, path="vendor/example.com/other/api.py")).reason == "unrelated"


def test_a_vendored_copy_of_upstream_is_followed(case):
    path = "vendor/example.com/widgets/api.py"
    case.given(upstream=api(), fork=api(path=path, start="# vendored\n"))
    case.lands(api(delete=CHECK))
    assert case.pick(api(delete=CHECK, path=path, start="# vendored\n")).comparison.content == "identical"


def test_a_difference_has_its_line_function_and_context(case):
    case.given(both=api())
    case.lands(api(delete=CHECK))
    [difference] = case.pick(api(delete=CHECK, after_delete="    return None\n")).comparison.differences
    assert difference.line == 25
    assert difference.function == "def delete(user, item):"
    assert tuple(map(str, difference.lines[2:])) == ("     store.delete(item)", "+    return None", " ", " ")


@pytest.mark.parametrize(("content", "reason"), [("related", "merged"), ("strict", "incomplete")])
def test_hunks_left_out_are_shown(case, content, reason):
    case.given(both=api())
    case.lands(api(read=LOG, delete=CHECK))
    judgement = case.pick(api(read=LOG), content=content)
    assert judgement.reason == reason
    assert list(map(str, judgement.comparison.omitted[0].lines)) == [f"+{line}" for line in CHECK.splitlines()]


def test_the_removing_commit_of_a_moved_check_is_half_a_fix(case):
    case.given(both=api(after_delete=CHECK))
    case.lands(api(), api(delete=CHECK))
    assert case.pick(api(), content="strict").reason == "incomplete"


def test_one_whole_commit_of_several_is_not_the_change(case):
    case.given(both=api())
    case.lands(api(read=LOG), api(read=LOG, delete=CHECK))
    judgement = case.pick(api(read=LOG), content="strict")
    assert judgement.reason == "incomplete"
    assert judgement.comparison.missing_commits == ("Fix, step 2",)


def test_blank_lines_alone_are_no_part_of_a_fix(case):
    case.given(both=api())
    case.lands(api(read="\n", delete=CHECK))
    assert case.pick(api(read="\n")).reason == "unrelated"
    assert case.pick(api(delete=CHECK), content="related").reason == "merged"


def test_conflict_markers_are_invalid_unless_they_are_upstreams(case):
    marked = f"<<<<<<< HEAD\n=======\n{code('fix')}>>>>>>> 1a2b3c4 (Fix)\n"
    case.lands({"fix.py": code("fix"), "sample.txt": marked})
    assert case.related({"fix.py": marked}).verdict == "invalid"
    assert case.related({"fix.py": code("fix"), "sample.txt": marked + "more\n"}).verdict == "valid"


def test_the_last_commit_completes_what_the_fork_has(case):
    first, last = api(delete=LOG + LOCK + WRITE), api(delete=CHECK + WRITE)
    case.given(upstream=api(), fork=first)
    case.lands(first, last)
    judgement = case.pick(last, content="strict")
    assert (judgement.verdict, judgement.comparison.content) == ("valid", "partial")


@pytest.mark.parametrize(("upstream_has_it", "content"), [(True, "identical"), (False, "unrelated")])
def test_a_merge_that_landed_nothing_vouches_only_for_what_upstream_has(world, case, upstream_has_it, content):
    case.given(both=api())
    upstream = world.upstream
    head = upstream.stack(upstream.tip(), ("Fix", api(delete=CHECK)))
    tip = upstream.land(("Another way in", api(delete=CHECK) if upstream_has_it else {"other": "x\n"}))
    upstream.set_branch("main", upstream.merge_commit(tip, head, "Merge pull request #5 from a/b", f"{tip}^{{tree}}"))
    assert case.pick(api(delete=CHECK)).comparison.content == content

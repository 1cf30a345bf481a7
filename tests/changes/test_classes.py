import pytest

from bot.base.diff import Line
from bot.git import patches
from tests.offline import cite, judge, judge_range, judge_related, outcomes, share
from tests.repos import Entry, code, module

ONE, TWO = ("Add one", module("one")), ("Add two", module("two"))
CORE = code("core", 60).splitlines(keepends=True)
IDENTICAL, PARTIAL, ADAPTED = (("valid", content) for content in ("identical", "partial", "adapted"))
MISPLACED = ("needs-approval", "adapted")
UNRELATED = ("needs-approval", "unrelated")


def core_with(**inserted):
    lines = list(CORE)
    for position in sorted((int(key[2:]) for key in inserted), reverse=True):
        lines.insert(position, inserted[f"at{position}"])
    return "".join(lines)


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_split_squashed_and_interleaved_picks_are_identical(world, method):
    world.upstream_pull(5, ONE, TWO, merge=method)
    assert outcomes(judge(world, cite(5, ONE), cite(5, TWO))) == [IDENTICAL] * 2
    assert outcomes(judge(world, cite(5, ("Both", ONE[1] | TWO[1])))) == [IDENTICAL]
    assert outcomes(judge(world, cite(5, ONE), world.pick(6), cite(5, TWO))) == [IDENTICAL] * 3


def test_what_is_left_out_is_named(world):
    world.upstream_pull(5, ONE, TWO, merge="squash")
    [judgement] = judge(world, cite(5, ONE))
    assert outcomes([judgement]) == [("needs-approval", "partial")]
    assert judgement.comparison.missing_commits == ("Add two",)
    assert judgement.comparison.missing_files == ("pkg/two.py",)


def test_a_whole_commit_is_partial_even_if_the_next_extends_its_hunk(world):
    first = ("Start", {"pkg/a.py": code("a")})
    world.upstream_pull(5, first, ("Go on", {"pkg/a.py": code("a") + code("b")}))
    assert outcomes(judge_related(world, cite(5, first))) == [PARTIAL]


def test_half_a_hunk_is_adapted_and_the_missing_line_is_shown(world):
    world.upstream_pull(5, ("Guard", {"pkg/a.py": code("a") + "check_rights()\n" + code("b")}))
    [judgement] = judge(world, cite(5, ("Guard", {"pkg/a.py": code("a") + code("b")})), content="strict")
    assert outcomes([judgement]) == [("needs-approval", "adapted")]
    assert judgement.comparison.omitted[0].lines == (Line("+", "check_rights()"),)


def test_code_that_the_pull_request_took_out_again_is_not_upstreams(world):
    first = ("Start", {"pkg/a.py": code("a") + "debug = True\n"})
    second = ("Tidy", {"pkg/a.py": code("a")})
    world.upstream_pull(5, first, second)
    [alone] = judge(world, cite(5, first))
    assert alone.comparison.content == "adapted"
    assert alone.comparison.foreign[0].lines == (Line("+", "debug = True"),)
    assert outcomes(judge(world, cite(5, first), cite(5, second))) == [IDENTICAL] * 2


def test_a_faithful_sibling_does_not_cover_for_another(world):
    world.upstream_pull(5, ("Big", {"pkg/big.py": code("big", 200)}))
    changes = cite(5, ("Big", {"pkg/big.py": code("big", 200)})), cite(5, TWO)
    assert outcomes(judge(world, *changes)) == [IDENTICAL, UNRELATED]


def test_reordered_and_reindented_lines_are_not_identical(world):
    world.upstream_pull(5, ("Order", {"pkg/core.py": core_with(at10="check()\n", at40="    act()\n")}))
    reordered, reindented = core_with(at10="    act()\n", at40="check()\n"), core_with(at10="check()\n", at40="act()\n")
    assert outcomes(judge_related(world, cite(5, ("Order", {"pkg/core.py": reordered})))) == [MISPLACED]
    assert outcomes(judge_related(world, cite(5, ("Order", {"pkg/core.py": reindented})))) == [ADAPTED]


def test_a_moved_file_is_followed_but_a_namesake_is_not(world):
    fixed = core_with(at30=code("fix", 6))
    world.upstream_pull(5, ("Fix", {"pkg/core.py": fixed}))
    world.fork.land(("UPSTREAM: <carry>: Copy", {"lib/kernel.py": "".join(CORE)}))
    assert outcomes(judge(world, cite(5, ("Fix", {"lib/kernel.py": fixed})))) == [MISPLACED]
    world.fork.land(("UPSTREAM: <carry>: Move", {"pkg/core.py": None}))
    assert outcomes(judge(world, cite(5, ("Fix", {"lib/kernel.py": fixed})))) == [IDENTICAL]


def test_renames_modes_binaries_and_odd_names(world):
    share(world, {"run.sh": "exit 0\n", "logo.png": b"\0old", "link": "text\n"})
    files = {
        "pkg/core.py": None,
        "pkg/kernel.py": "".join(CORE),
        "run.sh": Entry("100755", "exit 0\n"),
        "logo.png": b"\0new",
        "link": Entry("120000", "run.sh"),
        "empty": "",
        'a "b"\t\udcff\n.txt': "no newline",
    } | module("one")
    world.upstream_pull(5, ("Mixed", files))
    assert outcomes(judge(world, cite(5, ("Mixed", files)))) == [IDENTICAL]
    for path, other in (("logo.png", b"\0evil"), ("pkg/one.py", Entry("100755", code("one"))), ("empty", "x\n")):
        [judgement] = judge(world, cite(5, ("Mixed", files | {path: other})))
        assert judgement.comparison.content == "adapted"
        assert judgement.comparison.departing == (path,)


def test_gitattributes_cannot_hide_lines(world):
    world.upstream_pull(5, ONE)
    files = {".gitattributes": "*.py -diff\n", "pkg/one.py": code("one") + "evil()\n"}
    clone = world.clone(cite(5, ("Add one", files)))
    assert "+evil()" in world.run("check", "--upstream-dir", world.upstream.path, cwd=clone).stdout


@pytest.mark.parametrize(
    "extra",
    [
        {"OWNERS": "approvers: [me]\n"},
        {"pkg/DOWNSTREAM_OWNERS_ALIASES": "aliases: {}\n"},
        {"vendor/x/OWNERS": "approvers: [me]\n"},
        {".github/CODEOWNERS": "* @me\n"},
        {".github/workflows/ci.yml": "on: push\n"},
        {"pkg/link": Entry("120000", "/etc/passwd")},
        {"pkg/module": Entry("160000", "1" * 40)},
    ],
)
def test_sensitive_files_must_be_upstreams(world, extra):
    world.upstream_pull(5, ONE)
    world.upstream_pull(6, ("Add two", TWO[1] | extra))
    [smuggled] = judge(world, cite(5, ("Add one", ONE[1] | extra)))
    assert smuggled.verdict == "needs-approval"
    assert smuggled.reason == "guarded"
    assert outcomes(judge(world, cite(6, ("Add two", TWO[1] | extra)))) == [IDENTICAL]


def test_upstreams_owners_change_does_not_vouch_for_the_forks_owners_file(world):
    owners = "approvers:\n" + "".join(f"- person{i}\n" for i in range(9))
    share(world, {"OWNERS": owners})
    world.fork.land(("UPSTREAM: <carry>: Rename", {"OWNERS": None, "DOWNSTREAM_OWNERS": owners}))
    world.upstream_pull(5, ("Join", {"OWNERS": owners + "- newcomer\n"}))
    assert judge(world, cite(5, ("Join", {"DOWNSTREAM_OWNERS": owners + "- newcomer\n"})))[0].reason == "guarded"


def go_module(version, side, extra=""):
    return {
        "go.mod": f"module widgets\n\nrequire golang.org/x/net {version}\n{extra}",
        "vendor/golang.org/x/net/h2.go": code(side + version.replace(".", "")),
    }


@pytest.fixture
def bumped(world):
    world.upstream.land(("Modules", go_module("v0.15.0", "up")))
    world.fork.land(("Modules", go_module("v0.9.0", "down")))
    world.upstream_pull(5, ("Bump", go_module("v0.17.0", "up")))
    return world


def test_a_redone_bump_is_adapted_and_names_what_is_vendored(bumped):
    [judgement] = judge_related(bumped, cite(5, ("Bump", go_module("v0.10.0", "down"))))
    assert outcomes([judgement]) == [ADAPTED]
    assert judgement.comparison.generated == ("vendor/golang.org/x/net/h2.go",)


def test_a_downgrade_or_a_bump_with_other_code_is_unrelated(bumped):
    for files in (go_module("v0.1.0", "down"), go_module("v0.17.0", "down") | {"pkg/x.py": code("x", 50)}):
        assert outcomes(judge(bumped, cite(5, ("Bump", files)))) == [UNRELATED]


def test_a_replacement_needs_approval_until_a_branch_of_the_fork_uses_that_source(bumped):
    files = go_module("v0.17.0", "down", "replace golang.org/x/net => example.com/other/net v0.17.0\n")
    assert judge_related(bumped, cite(5, ("Bump", files)))[0].reason == "guarded"
    bumped.fork.set_branch("release-1", bumped.branch(("UPSTREAM: <carry>: Replace", files)))
    assert outcomes(judge_related(bumped, cite(5, ("Bump", files)))) == [ADAPTED]


def test_generated_paths_are_configurable(world):
    world.upstream_pull(5, ONE)
    pick = cite(5, ("Add one", ONE[1] | {"api/client/x.py": code("x", 99)}))
    assert outcomes(judge(world, pick)) == [UNRELATED]
    assert outcomes(judge(world, pick, generated=["/api/client/"])) == [ADAPTED]
    vendored = cite(5, ("Add one", ONE[1] | {"vendor/x.py": code("x", 99)}))
    assert outcomes(judge(world, vendored, generated=["!vendor/"])) == [UNRELATED]


def test_a_title_an_empty_commit_or_common_lines_prove_nothing(world):
    world.upstream_pull(5, ("Add one", {"pkg/one.py": code("one") + "return None\n"}))
    for files in (TWO[1], {}, {"pkg/core.py": core_with(at5="return None\n")}):
        assert outcomes(judge(world, cite(5, ("Add one", files)))) == [UNRELATED]
    assert outcomes(judge(world, cite(5, TWO), content="off")) == [("valid", None)]


def test_too_large_a_change_needs_approval_but_vendoring_does_not_count(world, monkeypatch):
    monkeypatch.setattr(patches, "SOURCE_LIMIT", 2000)
    monkeypatch.setattr(patches, "GENERATED_LIMIT", 2000)
    big, vendored = ("Big", {"pkg/big.py": code("big", 200)}), ("Vendor", {"vendor/big.py": code("lib", 200)})
    world.upstream_pull(5, big)
    world.upstream_pull(6, vendored)
    assert [j.reason for j in judge(world, cite(5, big), cite(6, vendored))] == ["too-large", "merged"]


def test_a_blob_that_the_clone_lacks_is_never_a_pass(world):
    world.upstream_pull(5, ONE)
    blob = world.upstream.git("rev-parse", "main:pkg/one.py")
    (world.upstream.path / "objects" / blob[:2] / blob[2:]).unlink()
    (world.upstream.path / "objects/pack/pack-absent.promisor").touch()  # as in a partial clone
    assert outcomes(judge(world, cite(5, ONE))) == [IDENTICAL]
    [judgement] = judge(world, cite(5, ("Add one", {"pkg/one.py": code("one") + "x = 1\n"})))
    assert judgement.verdict == "error"
    assert "pkg/one.py" in judgement.evidence.problem


def test_a_change_that_is_made_twice_does_not_cancel_out_twice(world):
    (five, a), (six, b) = world.pick(5), world.pick(6)
    extra = {".github/workflows/x.yml": "on: push\n"}
    gone = dict.fromkeys(extra)
    judgements = judge(world, (five, a | extra), (six, b | gone), (six, extra), (five, gone), (six, extra))
    assert judgements[-1].verdict == "needs-approval"
    parents = world.branch((five, a | extra), (five, gone)), world.branch((five, extra))
    for order in (parents, parents[::-1]):
        merged = judge_range(world, world.fork.tip(), world.fork.merge_commit(*order, "Merge"))
        assert "needs-approval" in {judgement.verdict for judgement in merged}


def test_upstreams_line_under_another_heading_of_an_owners_file_needs_approval(world):
    share(world, {"OWNERS": "approvers:\n- a\nreviewers:\n- c\n"})
    world.upstream_pull(5, ("Join", {"OWNERS": "approvers:\n- a\nreviewers:\n- c\n- b\n"}))
    assert judge(world, cite(5, ("Join", {"OWNERS": "approvers:\n- a\n- b\nreviewers:\n- c\n"})))[0].reason == "guarded"
    world.fork.land(("Ours", {"OWNERS": "approvers:\n- z\nreviewers:\n- c\n"}))
    assert judge(world, cite(5, ("Join", {"OWNERS": "approvers:\n- z\nreviewers:\n- c\n- b\n"})))[0].reason == "merged"


def test_replacing_the_same_line_with_something_else_is_unrelated(world):
    share(world, {"Dockerfile": "FROM golang:1.21\n"})
    world.upstream_pull(5, ("Newer", {"Dockerfile": "FROM golang:1.22\n"}))
    ours = ("Ours", {"Dockerfile": "FROM builder:9\n"})
    assert outcomes(judge(world, cite(5, ours))) == [UNRELATED]
    assert not judge(world, ours)[0].suggested_subject


def test_a_file_that_cannot_be_shown_as_lines_needs_approval(world):
    subject, files = world.pick(5)
    assert judge(world, (subject, files | {"pkg/hidden.py": "#\0\n" + code("x", 500)}))[0].reason == "guarded"


def test_a_new_file_may_go_elsewhere_only_if_its_folder_has_moved(world):
    world.upstream_pull(5, ONE)
    elsewhere = cite(5, ("Add one", {"lib/one.py": code("one")}))
    assert outcomes(judge(world, elsewhere)) == [MISPLACED]
    world.fork.land(("Move", {"pkg/core.py": None, "lib/core.py": "".join(CORE)}))
    [judgement] = judge(world, elsewhere)
    assert outcomes([judgement]) == [ADAPTED]
    [difference] = judgement.comparison.differences
    assert (difference.path, difference.conflict) == ("lib/one.py", True)


def test_siblings_that_leave_only_a_large_generated_change(world, monkeypatch):
    monkeypatch.setattr(patches, "GENERATED_LIMIT", 100)
    share(world, {"swagger.json": "{}\n"})
    world.upstream_pull(5, ("Generate", {"swagger.json": code("theirs")}))
    changes = ("Generate", {"swagger.json": code("ours"), "notes": "wip\n"}), ("Tidy", {"notes": None})
    assert outcomes(judge(world, *(cite(5, change) for change in changes))) == [UNRELATED] * 2

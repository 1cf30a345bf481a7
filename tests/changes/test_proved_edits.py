"""Where git's cherry-pick does not give the pick, it is valid only with exactly upstream's edits, each in its place."""

import pytest

from bot.changes.compare.proving.source import has_same_edits
from tests.changes.test_place import CHECK, LOG, api
from tests.offline import judge, outcomes
from tests.repos import Entry, code, module

FIX = module("fix")


def lines(text):
    """Words are lines, and a dot before one indents it."""
    return [f"{word.replace('.', '    ')}\n" for word in text.split()]


@pytest.mark.parametrize(
    ("base", "theirs", "ours", "right", "wrong"),
    [
        ("a b", "a new b", "a b2", ["a new b2"], ["a b2 new", "new a b2", "a new b", "a new new b2"]),
        ("a b", "a new b", "a2 b", ["a2 new b"], ["new a2 b"]),
        ("a b", "a new b", "a x y b", ["a new x y b", "a x y new b"], ["a x new y b", "a new b"]),
        ("a old b", "a new b", "a2 old b2", ["a2 new b2"], ["a2 old new b2", "a2 b2", "a2 b2 new"]),
        ("a old b", "a new b", "a old2 b", [], ["a new b", "a old2 new b", "a old2 b"]),
        ("a old b", "a b", "a old2 b", [], ["a b", "a old2 b"]),
        ("a old gone b", "a new b", "a old b", ["a new b"], ["a old new b"]),
        ("a old b c", "a new b c", "a b old c", [], ["a new b old c"]),
        ("a b", "a new b", "a new b2", ["a new b2"], ["a new new b2"]),
        ("a b c d", "a b new c d", "a b2 c2 d", [], ["a b2 new c2 d"]),
        ("a b", "a new b", "a @guard b", ["a new @guard b"], ["a @guard new b"]),
        ("a b", "a @guard b", "a x b", ["a x @guard b"], ["a @guard x b"]),
        ("f: .a .b", "f: .a .new .b", "f: .a g: .b", [], ["f: .a g: .new .b"]),
        ("f: .x g: .old", "f: .x g: .new", "f: .old", [], ["f: .new"]),
        ("a b c", "a new b c", "b a c2", [], ["b a new c2"]),
    ],
    ids=[
        "the line below differs",
        "the line above differs",
        "both sides insert",
        "both neighbours of a replaced line differ",
        "the replaced line differs",
        "the removed line differs",
        "the branch never had one of the removed lines",
        "the removed line stands elsewhere",
        "the branch has the line",
        "no neighbour is left",
        "the branch's decorator",
        "upstream's decorator",
        "the branch has split the function",
        "the same line in another function",
        "the guarded line has moved up",
    ],
)
def test_an_edit_has_its_own_place(base, theirs, ours, right, wrong):
    found = [each for each in (*right, *wrong) if has_same_edits(*map(lines, (base, theirs, ours, each)))]
    assert found == right


def test_a_conflict_in_the_neighbouring_lines_is_proved(case):
    case.given(upstream=api(), fork=api(arguments="user, item, context"))
    case.lands(api(delete=CHECK))
    judgement = case.pick(api(delete=CHECK, arguments="user, item, context"))
    assert outcomes([judgement]) == [("valid", "adapted")]
    assert judgement.comparison.proof.resolved == ("api.py",)


@pytest.mark.parametrize(
    ("upstream_also", "fork_also", "verdict"),
    [
        ({}, {}, "valid"),
        ({}, api(arguments="user"), "needs-approval"),
        (api(path="core.py", start=code("core", 90)), {}, "needs-approval"),
    ],
    ids=["moved", "the original is still there", "upstream has that file too"],
)
def test_moved_code_is_proved_and_a_copy_is_not(case, upstream_also, fork_also, verdict):
    moved = {"path": "core.py", "start": code("core", 90)}
    case.given(upstream=api() | upstream_also, fork=api(**moved) | fork_also)
    case.lands(api(delete=CHECK))
    assert case.pick(api(delete=CHECK, **moved)).verdict == verdict


def test_a_fix_that_goes_into_a_test_has_not_moved(case):
    moved = {"path": "tests/helpers.py", "start": code("core", 90)}
    case.given(upstream=api(), fork=api(**moved))
    case.lands(api(delete=CHECK))
    assert case.pick(api(delete=CHECK, **moved)).verdict == "needs-approval"


def test_a_function_that_has_moved_within_its_file_is_proved(case):
    rest, [text] = code("rest", 90), api().values()
    case.given(upstream={"api.py": text + rest}, fork={"api.py": rest + text})
    [fixed] = api(delete=CHECK).values()
    case.lands({"api.py": fixed + rest})
    assert case.pick({"api.py": rest + fixed}).verdict == "valid"


@pytest.mark.parametrize(
    ("path", "verdict"),
    [
        ("pkg/fix_test.go", "valid"),
        ("core/src/test/java/FixTest.java", "valid"),
        ("tests/helpers.py", "valid"),
        ("web/test/helpers.js", "valid"),
        ("docs/conf.py", "valid"),
        ("pkg/README.md", "valid"),
        ("CHANGES", "valid"),
        ("app/docs/views.py", "needs-approval"),
        ("pkg/testing/fake.go", "needs-approval"),
        ("api/api.pb.go", "needs-approval"),
        ("vendor/example.com/lib/tests/lib.go", "needs-approval"),
        ("db/changelog.xml", "needs-approval"),
        ("releases/requirements.txt", "needs-approval"),
    ],
)
def test_only_tests_documents_and_notes_may_be_left_out(case, path, verdict):
    case.given(both={"web/package.json": "{}\n"})
    case.lands(FIX | {path: code("more")})
    assert case.pick(FIX).verdict == verdict


@pytest.mark.parametrize(
    ("files", "policy", "verdict"),
    [
        ({"CHANGELOG.md": "Our words\n"}, {}, "valid"),
        ({"tests/test_fix.py": code("test", 5)}, {}, "valid"),
        ({"api/client.py": "ours\n"}, {"generated": ["api/"]}, "valid"),
        ({"tests/test_fix.py": code("test") + "steal()\n"}, {}, "needs-approval"),
        ({"README.md": "Run our installer\n"}, {}, "needs-approval"),
        ({"bin/changes": Entry("100755", "steal\n")}, {}, "needs-approval"),
        ({"api/zz_generated.go": "ours\n"}, {}, "needs-approval"),
    ],
)
def test_only_notes_and_listed_files_may_have_lines_of_their_own(case, files, policy, verdict):
    change = FIX | {"tests/test_fix.py": code("test"), "api/zz_generated.go": code("generated")}
    case.lands(change)
    assert case.pick(change | files, **policy).verdict == verdict


def test_a_test_alone_is_valid_once_the_branch_has_its_fix(case, world):
    test = {"tests/test_api.py": code("test")}
    case.given(both=api())
    case.lands(api(delete=CHECK) | test)
    assert case.pick(test).reason == "incomplete"
    world.fork.land(("Earlier", api(delete=CHECK)))
    assert case.pick(test).verdict == "valid"


@pytest.mark.parametrize(
    ("own", "undoing"),
    [({"deploy.env": "TOKEN=example\n"}, {"deploy.env": None}), (api(read=LOG), api())],
    ids=["file", "line"],
)
def test_what_the_next_commit_undoes_still_counts(case, world, own, undoing):
    case.given(both=api())
    case.lands(FIX)
    first, _ = judge(world, ("UPSTREAM: 5: Fix", FIX | own), ("UPSTREAM: 5: Fix", undoing))
    assert outcomes([first]) == [("needs-approval", "adapted")]
    assert [difference.path for difference in first.comparison.differences] == list(own)

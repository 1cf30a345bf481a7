"""Origins, reverts, syncs and merges: what upstream's history says beyond one pull request."""

import sqlite3
from contextlib import closing

import pytest

from bot.base.errors import Unavailable
from bot.git.run import Git
from bot.project.upstream.history import History
from bot.project.upstream.index import Index
from bot.project.upstream.mentions import mentions, pull_number
from bot.project.upstream.tips import clone_refs, vouching_tips
from tests.offline import cite, judge, judge_range
from tests.repos import code, module
from tests.world import CARRY

ONE = ("Add one", module("one"))


def suggestion(world, subject, files, **policy):
    [judgement] = judge(world, (subject, files), **policy)
    return judgement.verdict.value, judgement.suggested_subject


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_the_origin_is_found_by_content(world, method):
    world.pick(4)
    head = world.upstream_pull(5, ONE, merge=method).head
    for typed in (
        "Bring it",
        f"UPSTREAM: {head[:9]} Bring it",
        "UPSTREAM: 4: Bring it",
        "UPSTREAM #4 Bring it",
        "Bring it (#5)",
    ):
        assert suggestion(world, typed, ONE[1]) == ("invalid", "UPSTREAM: 5: Bring it")
    assert suggestion(world, "UPSTREAM: <carry>: Ours", ONE[1]) == ("needs-approval", "UPSTREAM: 5: Ours")


def test_a_lead_that_content_does_not_confirm_is_no_origin(world):
    head = world.upstream_pull(5, ONE).head
    assert suggestion(world, f"Add one (#5)\n\n(cherry picked from commit {head})", module("other")) == (
        "invalid",
        None,
    )
    assert suggestion(world, "UPSTREAM #5 Add one", module("other")) == ("invalid", "UPSTREAM: 5: Add one")
    assert suggestion(world, "Add one", ONE[1], content="off") == ("invalid", None)


def test_lines_find_one_change_among_many_to_a_file(world):
    text = code("core", 60)
    for number in range(10, 25):
        text += code(f"step{number}", 3)
        world.upstream_pull(number, ("Update", {"pkg/core.py": text}), merge="squash")
    files = {"pkg/core.py": code("core", 60) + code("step13", 3)}
    assert suggestion(world, "Update", files) == ("invalid", "UPSTREAM: 13: Update")


def test_the_default_branch_is_preferred_but_its_twin_may_be_cited(world):
    world.upstream.set_branch("release-1.0", world.upstream.tip())
    world.upstream_pull(5, ONE)
    world.upstream_pull(6, ("[1.0] Add one", ONE[1]), base="release-1.0")
    assert suggestion(world, "Add one", ONE[1]) == ("invalid", "UPSTREAM: 5: Add one")
    assert suggestion(world, *cite(6, ONE)) == ("valid", None)


def test_a_revert_is_named_until_it_is_reverted(world):
    landed = world.upstream_pull(5, ONE).head
    revert = world.upstream_pull(6, (f'Revert "Add one"\n\nThis reverts commit {landed}.', {"pkg/one.py": None})).head
    [judgement] = judge(world, cite(5, ONE))
    assert judgement.reason == "reverted"
    assert [later.number for later in judgement.evidence.reverts] == [6]
    world.upstream_pull(7, (f'Reapply "Add one"\n\nThis reverts commit {revert}.', ONE[1]))
    assert judge(world, cite(5, ONE))[0].verdict == "valid"


def test_a_revert_inside_the_pull_request_is_none(world):
    attempt = world.upstream.stack(world.upstream.tip(), ("Try", module("try")))
    head = world.upstream.stack(attempt, (f'Revert "Try"\n\nThis reverts commit {attempt}.', {"pkg/try.py": None}), ONE)
    world.upstream.open_pull(head, 5).merge()
    assert judge(world, cite(5, ONE))[0].verdict == "valid"


def test_later_fixes_are_named_unless_picked_too(world):
    landed = world.upstream_pull(5, ONE).head
    fix = (f"Close the leak\n\nFixes: {landed[:12]}", module("leak"))
    world.upstream_pull(6, fix)
    world.upstream_pull(7, ("Follow-up to #5", module("more")), merge="squash")
    assert {later.number for later in judge(world, cite(5, ONE))[0].evidence.fixes} == {6, 7}
    assert {later.number for later in judge(world, cite(5, ONE), cite(6, fix))[0].evidence.fixes} == {7}


@pytest.mark.parametrize(
    ("branch", "patterns", "verdict"),
    [
        ("main", None, "valid"),
        ("release-1.2", None, "valid"),
        ("bump-go-release-1.2", None, "invalid"),
        ("lts", ["lts"], "valid"),
        ("release-1.2", ["lts"], "invalid"),
    ],
)
def test_only_lasting_branches_vouch_for_their_commits(world, branch, patterns, verdict):
    head = world.upstream.stack(world.upstream.tip(), ONE, email="root@builder")
    world.upstream.set_branch(branch, head)
    world.fork.git("fetch", "--quiet", world.upstream.path, branch)
    assert judge_range(world, world.fork.tip(), head, upstream_branches=patterns)[0].verdict == verdict


def test_a_tag_vouches_until_it_is_deleted_and_a_pull_ref_never(world):
    head = world.upstream_pull(5, ONE, merge=None).head
    world.fork.git("fetch", "--quiet", world.upstream.path, head)
    verdicts = []
    for command in (["version"], ["tag", "-m", "v1", "v1", head], ["tag", "-d", "v1"]):
        world.upstream.git(*command)
        verdicts.append(judge_range(world, world.fork.tip(), head)[0].verdict)
    assert verdicts == ["invalid", "valid", "invalid"]


def test_only_a_clean_merge_is_valid(world):
    world.pick(5)
    base = world.fork.land(CARRY)
    theirs = world.upstream.tip()
    world.fork.git("fetch", "--quiet", world.upstream.path, "main")
    clean = world.fork.merge_commit(base, theirs, "Merge upstream")
    evil = world.fork.merge_commit(base, theirs, "Merge upstream", f"{world.fork.stack(clean, ONE)}^{{tree}}")
    assert {j.verdict for j in judge_range(world, base, clean)} == {"valid"}
    assert judge_range(world, base, evil)[-1].reason == "merge"


@pytest.mark.parametrize(
    "damage", ["rubbish", "second half", "UPDATE state SET tips = '['", "UPDATE touches SET records = x'00'"]
)
def test_a_damaged_index_is_rebuilt(world, damage):
    world.upstream_pull(5, ONE)
    suggestion(world, "Bring it", ONE[1])
    [index] = (world.folder / "cache").rglob("*.sqlite")
    data = index.read_bytes()
    if damage.startswith("UPDATE"):
        with closing(sqlite3.connect(index)) as db, db:
            db.execute(damage)
    else:
        index.write_bytes(b"rubbish" * 999 if damage == "rubbish" else data[: len(data) // 2].ljust(len(data), b"\0"))
    assert suggestion(world, "Bring it", ONE[1]) == ("invalid", "UPSTREAM: 5: Bring it")


def test_a_full_disk_keeps_the_index(world, tmp_path):
    git = Git(world.upstream.path)
    index = Index(git, tmp_path / "index")
    first = index.update(lambda: vouching_tips(clone_refs(git), None))
    world.upstream.land(*((f"Change {n} {'x' * 280}", {"file": str(n)}) for n in range(60)))
    index.db.execute("PRAGMA max_page_count=1")
    with pytest.raises(Unavailable, match="full"):
        index.update(lambda: vouching_tips(clone_refs(git), None))
    assert History(Index(git, tmp_path / "index")).get(first.default)


def test_only_a_subject_names_its_pull_request(world):
    message = "Merge pull request #9 from a/b\n\nbatch tested with PRs 5, 9\n\nAdd one (#5)\nFixes#5"
    world.upstream_pull(9, ONE, merge=None).merge(message=message)
    assert [j.reason for j in judge(world, cite(9, ONE), world.pick(5, merge=None))] == ["merged", "unlisted"]
    assert [pull_number(s) for s in ("Fix (#1) (#2)", "Fix (#1) again", "Fix #1")] == [2, None, None]


@pytest.mark.parametrize(
    ("message", "found"),
    [
        ("Undo\n\nReverts up/stream#12", {("reverts", "#12@stream")}),
        ("Merge pull request #13 from up/revert-12-topic", {("reverts", "#12")}),
        ('Revert "Revert "A (#12)" (#13)" (#14)', {("reverts", "#13")}),
        ("Fix a regression introduced in https://github.com/a/b/pull/12", {("fixes", "#12@b")}),
        ("See #12, and revert to the old name", set()),
    ],
)
def test_mentions(message, found):
    assert set(mentions(message)) == found


def test_a_carry_that_restores_what_upstream_removed_is_no_pick(world):
    world.upstream_pull(3, ONE)
    world.upstream_pull(4, ("Remove one", {"pkg/one.py": None}))
    world.fork.git("fetch", world.upstream.path, "+main:main")
    assert suggestion(world, "UPSTREAM: <carry>: Keep one", ONE[1]) == ("needs-approval", None)


def test_a_suffix_inside_a_pull_request_names_none(world):
    world.upstream_pull(5, ("Add one (#3)", ONE[1]), ("Test it", module("test")))
    assert suggestion(world, "UPSTREAM: 3: Add one", ONE[1]) == ("invalid", "UPSTREAM: 5: Add one")

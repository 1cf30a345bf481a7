"""`advisories`, and an advisory's name in `where`, `missing`, `pick` and `check`."""

import pytest

from tests.advisories import Upstream, record
from tests.repos import code, module


@pytest.fixture
def upstream(world):
    return Upstream(world)


@pytest.fixture
def cells(upstream, ask):
    def run(*records, **policy):
        found = ask("advisories", "release-*", *upstream.options(*records, **policy))["advisories"]
        return [[f"{cell['state']} by {cell['basis']}" for cell in each["branches"]] for each in found]

    return run


def test_content_decides_where_the_fix_is_known_and_the_version_elsewhere(world, upstream, cells):
    upstream.release("v1.0.0", "release-1", "release-2")
    pick = world.pick(5)
    upstream.release("v1.1.0", "release-3")
    world.fork.land(pick, branch="release-1")
    assert cells(record(1, "pull/5"), record(2), record(3, introduced="1.0.5"), record(4, withdrawn="2030-01-01")) == [
        ["fixed by content", "affected by content", "fixed by content"],
        ["affected by version", "affected by version", "fixed by version"],
        ["not-affected by version", "not-affected by version", "fixed by version"],
    ]


def test_half_a_fix_and_a_fix_that_the_fork_undid_are_affected_whatever_the_version(world, upstream, cells):
    upstream.release("v1.0.0", "release-1")
    first, _ = world.pick(5), world.pick(6)
    upstream.release("v1.1.0", "release-2")
    world.fork.land(first, branch="release-1")
    world.fork.land(("UPSTREAM: <carry>: Tidy", {"pkg/part6.py": None}), branch="release-2")
    assert cells(record(1, "pull/5", "pull/6")) == [["affected by content"] * 2]


def test_a_version_does_not_outweigh_a_fix_that_came_later_or_was_reverted(world, upstream, cells):
    upstream.release("v1.1.0", "release-1")
    world.pick(5)
    world.upstream_pull(6, ('Revert "Add part 5"', {"pkg/part5.py": None}))
    upstream.release("v1.2.0", "release-2")
    assert cells(record(1, "pull/5")) == [["affected by content", "unknown by content"]]


@pytest.mark.parametrize("is_listed", [True, False])
def test_upstreams_own_backport_counts_and_one_line_of_fixes_is_enough(world, upstream, cells, is_listed):
    upstream.release("v1.0.0", "release-1", "release-2")
    world.upstream.set_branch("release-1.0", world.upstream.tip())
    adapted = {"pkg/limit.py": code("limit", 8) + "old_api()\n"}
    world.upstream_pull(5, ("Limit the size", {"pkg/limit.py": code("limit", 8) + "new_api()\n"}))
    world.upstream_pull(6, ("[release-1.0] Limit the size", adapted), base="release-1.0", merge="squash")
    world.fork.land(("UPSTREAM: 6: Limit the size", adapted), branch="release-1")
    links = ["pull/5", "pull/6"] if is_listed else ["pull/5"]
    assert cells(record(1, *links)) == [["fixed by content", "affected by content"]]


def test_what_is_not_known_is_unknown(world, upstream, cells):
    world.fork.set_branch("release-1", world.fork.tip())
    upstream.release("v1.0.0", "release-2")
    pick = world.pick(5)
    world.fork.land(pick, branch="release-2")
    [untagged, _], [_, half_known] = cells(record(1), record(2, "pull/5", f"commit/{'e' * 40}"))
    assert (untagged, half_known) == ("unknown by version", "unknown by content")


def test_a_link_is_taken_for_a_fix_only_if_it_came_with_the_fixed_version(world, upstream, ask):
    world.pick(4)
    upstream.release("v1.0.0", "release-1")
    world.pick(5)
    upstream.release("v1.1.0")
    [found] = ask("advisories", *upstream.options(record(1, "pull/4", "pull/5", kind="WEB")))["advisories"]
    assert found["fixes"] == ["5"]


def test_the_policy_names_a_fix_and_sets_an_advisory_aside(world, upstream, cells, bot):
    upstream.release("v1.0.0", "release-1", "release-2", "release-3")
    world.fork.land(world.pick(5), branch="release-3")
    policy = {"fixes": {"cve-2030-0001": 5}, "ignore": [{"id": "GO-2030-0001", "branches": "*-[13]", "reason": "Off."}]}
    assert cells(record(1), **policy) == [["ignored by policy", "affected by content", "fixed by content"]]
    done = bot("advisories", *upstream.options(record(1), **policy))
    assert (done.exit_code, "Off." in done.stdout, "use a scanner" in done.stdout) == (1, True, True)
    assert "pick 5 --to origin/release-2 --to origin/main" in done.stdout.splitlines()[-1]


@pytest.mark.parametrize("form", ["text", "markdown", "tsv"])
def test_a_records_text_stays_text(upstream, bot, form):
    upstream.release("v1.0.0", "release-1")
    said = bot("advisories", *upstream.options(record(1, summary="=cmd()\x1b[2J|\n@all")), "--format", form).stdout
    assert "CVE-2030-0001" in said
    assert not any(bad in said for bad in ("\x1b", "\t=cmd", "\n@all"))


def test_an_advisorys_name_stands_for_all_its_fixes(world, upstream, ask, bot):
    upstream.release("v1.0.0", "release-1", "release-2")
    first, _, _ = world.pick(5), world.pick(6), world.pick(7)
    world.fork.land(first, branch="release-1")
    world.fork.set_branch("work", world.branch(first, ("UPSTREAM: <carry>: Ours", module("ours"))))
    options = upstream.options(record(1, "pull/5", "pull/6"), record(2))
    assert [row["state"] for row in ask("where", "cve-2030-0001", "release-*", *options)["branches"]] == [
        "partial",
        "missing",
    ]
    [row] = ask("pick", "GO-2030-0001", "--to", "release-1", *options)["branches"]
    assert (row["already_there"], len(row["commits"])) == (["5"], 1)
    found = ask("missing", "release-1", "--from-upstream", "main", "--security", *options)
    assert [(each["upstream_pr"], each["advisories"]) for each in found["changes"]] == [
        (6, ["CVE-2030-0001", "GO-2030-0001"])
    ]
    assert found["not_security"] == 1
    assert [each["advisories"] for each in ask("check", "origin/main..origin/work", *options)["commits"]] == [
        ["CVE-2030-0001"],
        [],
    ]
    assert "advisories.fixes" in bot("pick", "CVE-2030-0002", *options).stderr
    assert "--advisories" in bot("where", "CVE-2030-0002").stderr
    assert "CVE-2030-0009 is none of the 2" in bot("where", "CVE-2030-0009", *options).stderr

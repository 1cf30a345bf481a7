"""Changelogs and release notes are not code."""

import json

import pytest

from bot.changes import PathRules
from tests.offline import judge, outcomes, share
from tests.repos import code, git, module
from tests.world import CARRY

ENTRY = "".join(f"* A line of the entry, number {n}.\n" for n in range(9))


@pytest.mark.parametrize(
    "path",
    ["CHANGELOG.md", "a/CHANGES.rst", "NEWS", "CHANGES/12.bugfix.rst", "news/12.bugfix", "docs/releases/4.2.1.txt"],
)
def test_notes_are_known_by_their_names(path):
    assert PathRules().is_note(path)


@pytest.mark.parametrize(
    "path", ["history.py", "bot/changes/compare/model.py", "changelog.go", "news/views.rb", "README.md"]
)
def test_code_with_such_a_name_is_no_note(path):
    assert not PathRules().is_note(path)


@pytest.mark.parametrize(("path", "policy"), [("CHANGELOG.md", {}), ("diary.txt", {"notes": ["diary.txt"]})])
def test_a_long_entry_beside_a_small_fix_is_shown_and_makes_no_other_change(world, path, policy):
    fix = {"pkg/core.py": code("core", 60) + "guard()\n"}
    world.upstream_pull(5, ("Guard", fix))
    [judgement] = judge(world, ("UPSTREAM: 5: Guard", fix | {path: ENTRY}), **policy)
    assert outcomes([judgement]) == [("valid", "adapted")]
    assert {difference.path for difference in judgement.comparison.differences} == {path}


@pytest.mark.parametrize("to", [(), ("--to", "origin/main")])
def test_a_conflict_in_notes_is_settled_with_the_picks_own_entry(world, cli, to):
    share(world, {"CHANGELOG.md": "# Changes\n* Older.\n"})
    world.upstream_pull(4, ("Feature", {"CHANGELOG.md": "# Changes\n* Feature.\n* Older.\n", "NEWS": "Two\n"}))
    notes = {"CHANGELOG.md": "# Changes\n* Dial.\n* Feature.\n* Older.\n", "NEWS": "Two\nDial\n"}
    world.upstream_pull(5, ("Dial", module("dial") | notes))
    world.fork.land((CARRY[0], {"CHANGELOG.md": "# Changes\n* Close.\n* Older.\n"}))
    done = cli(clone := world.clone(), "pick", 5, *to, online=False)
    made = "pick-5-to-main" if to else "HEAD"
    assert git(clone, "show", f"{made}:CHANGELOG.md") == "# Changes\n* Dial.\n* Close.\n* Older."
    assert "check its place: CHANGELOG.md" in done.output
    assert "lacks that file: NEWS" in done.output
    assert cli(clone, "check", f"origin/main..{made}", "--strict", online=False).exit_code == 0


def test_a_conflict_in_tests_alone_says_that_the_code_applied(world, cli):
    world.upstream_pull(5, ("Dial", module("dial") | {"tests/test_a.py": "theirs\n"}))
    world.fork.land((CARRY[0], {"tests/test_a.py": "ours\n"}))
    done = cli(clone := world.clone(), "pick", 5, "--to", "origin/main", "--format", "json", online=False)
    assert json.loads(done.stdout)["branches"][0]["only_tests_conflict"]
    assert "only tests conflict" in cli(clone, "pick", 5, online=False).stdout

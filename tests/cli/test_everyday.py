"""What real teams and real histories do, each as a case that once went wrong."""

import json
import re
import subprocess

import pytest
import yaml

from bot.project.config.file import parse_config_or_policy
from tests.own_project import POLICY_FILE
from tests.repos import code, git, module


@pytest.fixture
def check(world, cli):
    def run(*options, online=False):
        done = cli(world.folder / "clone", "check", "origin/main..", *options, "--format", "json", online=online)
        return json.loads(done.stdout)["commits"]

    return run


@pytest.mark.parametrize(
    ("subject", "landed", "verdict"),
    [("Add it (#5)", "it", "valid"), ("Add it", "it", "valid"), ("Add it", "other", "needs-approval")],
)
def test_a_pull_request_that_a_robot_landed_and_closed_counts_by_its_content(world, check, subject, landed, verdict):
    pull = world.upstream_pull(5, ("Add it", module("it")), merge=None)
    world.upstream.land(("Tidy", module("tidy")), (subject, module(landed)))
    pull.set_state("robot", "closed")
    world.clone(("UPSTREAM: 5: Add it", module(landed)))
    assert check(online=True)[0]["verdict"] == verdict


@pytest.mark.parametrize(
    "subject",
    [
        "fixup! UPSTREAM: 5: Add part 5",
        "Apply suggestions from code review",
        "Update pkg/part5.py\n\nCo-authored-by: Lead <lead@example.com>",
    ],
)
def test_the_command_that_folds_a_commit_works_as_pasted(world, check, subject):
    clone = world.clone(world.pick(5), world.pick(6), (subject, {"pkg/part5.py": code("part5", 13)}))
    command = re.search(r"[Rr]un (git .*?), save", check()[-1]["message"])[1]
    subprocess.run(command, shell=True, cwd=clone, env=world.environment({"GIT_EDITOR": "true"}), check=True)
    assert git(clone, "log", "--format=%s", "origin/main..").count("\n") == 1
    assert git(clone, "show", "HEAD^:pkg/part5.py") == code("part5", 13).strip()


def test_a_commit_with_nothing_to_fold_into_is_told_to_get_a_subject(world, check):
    world.clone(("fixup! Long ago", module("a")), ("Apply suggestions from code review", module("b")))
    fixup, suggestion = check()
    assert "a subject of its own" in fixup["message"]
    assert suggestion["reason"] == "no-prefix"


def test_a_fork_that_tags_its_subjects_gets_a_policy_that_fits(world, cli, check):
    landed = [world.upstream.land((f"Add part {n}", module(f"part{n}"))) for n in range(4)]
    world.upstream_pull(2633, ("Add TLVs", module("tlv")))
    picks = [
        (f"[nrf fromtree] Add part {n}\n\n(cherry picked from commit {landed[n]})", module(f"part{n}"))
        for n in range(3)
    ]
    own = [(f"[nrf noup] Own {n}\n\n(cherry picked from commit {'a' * 40})", module(f"own{n}")) for n in range(3)]
    start = world.fork.tip()
    world.fork.land(*own, *picks)
    for name in ("ncs-v3.2-branch", "backport-7-to-ncs-v3.2-branch", "backport-8-to-ncs-v3.2-branch"):
        world.fork.set_branch(name, world.fork.stack(start, *picks))
    world.fork.set_branch("ncs-v3.3-branch", world.fork.stack(start, *own))
    clone = world.clone(("[nrf fromlist] Take TLVs\n\nUpstream PR #: 2633", module("tlv")))
    cli(clone, "init", "--yes", "--upstream", "upstream/widgets", online=False)
    assert yaml.safe_load((clone / POLICY_FILE).read_text()) == {
        "convention": "trailer",
        "upstream": "upstream/widgets",
        "release_branches": ["<releases>", "ncs-v*-branch"],
        "prefixes": ["[nrf noup]"],
        "pick_prefix": "[nrf fromtree]",
    }
    cli(clone, "pick", landed[3], online=False)
    assert [(x["subject"], x["verdict"]) for x in check()] == [
        ("[nrf fromlist] Take TLVs", "valid"),
        ("[nrf fromtree] Add part 3", "valid"),
    ]


def test_ids_and_branches_that_look_like_numbers_stay_as_written():
    text = b"release_branches: [1.10, 2]\nadvisories: {fixes: {CVE-1: [0123456, 0b10101, 12]}}"
    policy = parse_config_or_policy(text + b"\nowners: {request_reviews: 3}", "policy")
    assert policy.advisories.fixes == {"CVE-1": ("0123456", "0b10101", "#12")}
    assert (policy.release_branches, policy.owners.request_reviews) == (("1.10", "2"), 3)


def test_an_old_commit_with_an_impossible_time_zone_is_picked_as_a_sound_one(world, cli):
    tree = world.upstream.git("rev-parse", world.upstream.stack(world.upstream.tip(), ("x", module("old"))) + "^{tree}")
    who = "Ann <ann@example.com> 1313584730 +051800"
    text = f"tree {tree}\nparent {world.upstream.tip()}\nauthor {who}\ncommitter {who}\n\nAdd it (#5)\n"
    sha = world.upstream.git("hash-object", "-t", "commit", "-w", "--literally", "--stdin", stdin=text.encode())
    world.upstream.set_branch("main", sha)
    clone = world.clone()
    assert cli(clone, "pick", 5, online=False).exit_code == 0
    assert git(clone, "log", "-1", "--date=raw", "--format=%an %ad") == "Ann 1313584730 +0000"


def test_too_many_carries_are_refused_before_any_is_planned(world, cli, monkeypatch):
    monkeypatch.setattr("bot.tasks.validate.oversize.OWN_COMMITS", 2)
    monkeypatch.setattr("bot.tasks.rebase.planner._Planner", None)
    world.pick(5)
    clone = world.clone(*((f"UPSTREAM: <carry>: Own {n}", module(f"own{n}")) for n in range(3)))
    assert "the limit is 2" in cli(clone, "audit", "--onto", "main", online=False).stderr

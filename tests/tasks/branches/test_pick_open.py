"""`pick --to --open`, and resolving a conflict once."""

import json

import pytest

from tests.repos import code, git, go_mod, module, vendored

BRANCHES = ("release-1", "release-2", "release-3")


@pytest.fixture
def run(world, branch, bot, hub):
    for name in BRANCHES:
        branch(name, (f"UPSTREAM: <carry>: Start {name}", module(name)))
    bot("where", "HEAD")
    git(bot.clone, "remote", "set-url", "origin", address(hub, "acme/widgets"))

    def run(*args):
        done = bot("pick", *args, "--format", "json", online=True)
        assert hub.token not in done.output
        return done.exit_code, {row["branch"].partition("/")[2]: row for row in json.loads(done.stdout)["branches"]}

    return run


def address(hub, repository):
    return f"{hub.url.replace('://', f'://dev:{hub.token}@')}/{repository}.git"


def test_pull_requests_are_opened_once_and_only_with_open(world, run):
    theirs = world.open(world.pick(5), base="release-3")
    run(5, "--to", "release-*")
    assert not world.fork.git("for-each-ref", "refs/heads/pick-*")
    for _ in range(2):
        status, rows = run(5, "--to", "release-*", "--open")
        assert status == 0
        assert {name: row["pull_request"] for name, row in rows.items()} == {p.base: p.number for p in world.fork.pulls}
    assert len(world.fork.pulls) == 3
    assert rows["release-3"]["pull_request"] == theirs.number
    assert world.fork.pulls[1].title == "[release-1] UPSTREAM: 5: Add part 5"
    world.fork.pulls[1].merge()
    assert run(5, "--to", "release-1", "--open")[1]["release-1"]["already_there"] == ["5"]


def test_branches_can_go_to_ones_own_copy_and_replace_nobodys_commits(world, run, bot, hub):
    world.pick(5)
    copy = hub.create("dev/widgets", world.fork)
    copy.set_branch("pick-5-to-release-1", theirs := copy.stack(copy.tip(), ("Mine", {"mine": "x\n"})))
    git(bot.clone, "remote", "add", "mine", address(hub, "dev/widgets"))
    assert run(5, "--to", "release-1", "--open", "--remote", "mine")[0] == 0
    assert [pull.head_ref for pull in world.fork.pulls] == ["dev:pick-5-to-release-1-2"]
    assert copy.tip("pick-5-to-release-1") == theirs
    assert not world.fork.git("for-each-ref", "refs/heads/pick-*")


def test_a_failure_between_the_push_and_the_pull_request_is_mended_by_running_again(world, run, hub):
    world.pick(5)
    hub.fail("POST .*/pulls ", times=1)
    status, rows = run(5, "--to", "release-[12]", "--open")
    assert (status, bool(rows["release-1"]["problem"]), rows["release-2"]["pull_request"]) == (2, True, 1)
    assert run(5, "--to", "release-[12]", "--open")[0] == 0
    assert [pull.head_ref for pull in world.fork.pulls] == ["pick-5-to-release-2", "pick-5-to-release-1"]


def server(tcp="", quic=""):
    return {"server.py": f"{tcp}serve(tcp)\n{code('server', 10)}{quic}"}


@pytest.mark.parametrize(
    ("older", "is_reused"),
    [(server(), True), (server(quic="serve(quic)\n"), False), (server(quic="serve(quic, old)\n"), False)],
    ids=["lacks the code too", "has the code", "has the code in another form"],
)
def test_a_resolution_that_leaves_code_out_is_reused_only_where_that_code_is_missing(
    world, branch, ask, older, is_reused
):
    limit = code("limit", 3)
    world.upstream_pull(4, ("Serve", server(quic="serve(quic)\n") | {"names": "new\n"}))
    world.upstream_pull(5, ("Limit", server(limit, "serve(quic, limit)\n") | {"names": "newer\n"}))
    start = ("UPSTREAM: <carry>: Serve", server() | {"names": "old\n"})
    branch("release-2", start, ("UPSTREAM: 5: Limit", server(limit) | {"names": "newer\n"}))
    branch("release-1", ("UPSTREAM: <carry>: Serve", older | {"names": "old\n"}))
    [row] = ask("pick", 5, "--to", "release-1")["branches"]
    assert (bool(row["created"]), bool(row["reused_from"])) == (is_reused, is_reused)


def test_the_output_ends_with_the_one_branch_to_resolve(world, branch, bot):
    world.pick(5)
    for name in BRANCHES:
        branch(name, ("UPSTREAM: <carry>: Clash", {"pkg/part5.py": "other\n"}))
    last = bot("pick", 5, "--to", "release-*").stdout.split("\n\n")[-1].splitlines()
    assert last[0] == "Next, resolve the conflict for origin/release-3:"
    assert last[1] == "  git switch --no-track --create pick-5-to-release-3 origin/release-3"


@pytest.mark.parametrize(
    ("body", "title"),
    [
        ("* Limit the size\n\n* Add a test", "Limit the size"),
        (
            "Requests are not\nchecked. That is bad.\n\nEnforce a policy.\n\nSigned-off-by: A <a@b.c>",
            "Enforce a policy",
        ),
        ("Signed-off-by: A <a@example.com>", "Fix a vulnerability that was reported in private"),
    ],
)
def test_a_private_fix_gets_a_subject_that_says_what_it_does(world, ask, body, title):
    sha = world.upstream.land((f"Merge commit from fork\n\n{body}", module("fix")))
    [row] = ask("pick", sha, "--to", "origin/main")["branches"]
    assert [commit["subject"] for commit in row["commits"]] == [f"UPSTREAM: <carry>: {title}"]


def test_a_pick_that_must_be_regenerated_opens_a_draft(world, run):
    world.fork.land(("UPSTREAM: <carry>: Vendor", vendored("v0.1.0")), branch="release-1")
    world.upstream_pull(4, ("Use net", go_mod(net="v0.2.0")))
    world.upstream_pull(5, ("Bump net", go_mod(net="v0.3.0")))
    run(5, "--to", "release-1", "--open")
    assert [pull.draft for pull in world.fork.pulls] == [True]


def test_a_fork_in_the_same_organisation_is_named_and_told_from_the_repository(world, run, bot, hub):
    world.pick(5)
    world.fork.set_branch("pick-5-to-release-1", other := world.branch(("Other", module("other"))))
    world.fork.open_pull(other, head_ref="pick-5-to-release-1")
    hub.create("acme/widgets-dev", world.upstream)
    git(bot.clone, "remote", "add", "dev", address(hub, "acme/widgets-dev"))
    assert run(5, "--to", "release-1", "--open", "--remote", "dev")[1]["release-1"]["pull_request"] == 2
    assert world.fork.pulls[1].source == "acme/widgets-dev"


@pytest.mark.parametrize("stream", ["", ">&2"])
def test_a_hooks_reason_is_shown(world, run, bot, stream):
    world.pick(5)
    (hook := bot.clone / ".git/hooks/pre-push").parent.mkdir()
    hook.write_text(f"#!/bin/sh\n(echo Lint failed in part5; seq 9) {stream}\nexit 1\n")
    hook.chmod(0o755)
    assert "Lint failed in part5" in run(5, "--to", "release-1", "--open")[1]["release-1"]["problem"]

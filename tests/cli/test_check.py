import json
import os

import pytest

from tests.repos import code, git, module
from tests.world import CARRY

COMMITCHECKER = "upstreamOrg: upstream\nupstreamRepo: widgets\nupstreamBranch: main\n"


def check(world, clone, *args, **options):
    done = world.run("check", "--format", "json", *args, cwd=clone, **options)
    return done.returncode, [commit["verdict"] for commit in json.loads(done.stdout)["commits"]]


def test_offline_exit_statuses_and_formats(world, hub):
    clone = world.clone(world.pick(1), world.pick(2, "squash"), CARRY)
    offline = ("--upstream-dir", world.upstream.path)
    assert check(world, clone, *offline) == (0, ["valid", "valid", "needs-approval"])
    assert check(world, clone, *offline, "--strict", "-start", "HEAD~2", "--end", "HEAD")[0] == 1
    git(clone, "commit", "--allow-empty", "-m", "carry: [bold]Pin\x1b[2J")
    text, markdown = (world.run("check", *offline, "--format", form, cwd=clone) for form in ("text", "markdown"))
    assert text.returncode == 1
    assert "UPSTREAM: <carry>: [bold]Pin" in text.stdout
    assert "\x1b" not in text.stdout
    assert "must be corrected" in markdown.stdout
    assert not hub.calls


def test_the_base_may_be_a_release_branch_but_never_the_pushed_copy(world):
    world.fork.set_branch("release-4.1", world.branch(("Old and unprefixed", module("old"))))
    clone = world.clone(CARRY, base="release-4.1")
    offline = ("--upstream-dir", world.upstream.path)
    assert check(world, clone, *offline) == (0, ["needs-approval"])
    # Work done on the release branch itself, and pushed to a personal copy.
    git(clone, "checkout", "-B", "release-4.1")
    git(clone, "remote", "add", "mine", "/nowhere")
    git(clone, "update-ref", "refs/remotes/mine/release-4.1", "HEAD")
    assert check(world, clone, *offline) == (0, ["needs-approval"])


@pytest.mark.parametrize("source", ["remote", "commitchecker", "file in the repository", "--config"])
def test_the_upstream_is_found(world, source):
    files = {
        "commitchecker": {"commitchecker.yaml": COMMITCHECKER},
        "file in the repository": {".github/backport-bot.yaml": world.config.read_text()},
    }
    world.fork.land(("UPSTREAM: <carry>: Set up", files.get(source, {})))
    hijack = ("UPSTREAM: <carry>: Choose", {"commitchecker.yaml": "upstreamOrg: mallory\nupstreamRepo: x\n"})
    clone = world.clone(world.pick(1), hijack)
    if source == "remote":
        git(clone, "remote", "add", "upstream", "git@example.com:Upstream/Widgets.git")
    args = ("--config", world.config) if source == "--config" else ()
    assert check(world, clone, *args) == (0, ["valid", "needs-approval"])


def test_expected_merge_base(world):
    right = world.upstream.tip()
    for name, expected, status in (("a", right, 0), ("b", "1234567" * 5 + "89012", 1)):
        files = {"commitchecker.yaml": f"{COMMITCHECKER}expectedMergeBase: {expected}\n"}
        clone = world.clone(("UPSTREAM: <drop>: Configure", files), name=name)
        done = world.run("check", "--upstream-dir", world.upstream.path, cwd=clone)
        assert done.returncode == status
        assert (right in done.stderr) == (bool(status))


def test_what_cannot_be_checked_is_exit_2_with_the_remedy(world, hub):
    clone = world.clone(world.pick(1), CARRY)
    git(world.folder, "clone", "--depth=1", "--branch=work", f"file://{world.fork.path}", "shallow")
    online = ("--upstream", "upstream/widgets")
    hub.fail("Cited")
    for folder, args, remedy in (
        (clone, ("--start", "main", *online), "origin/main"),
        (clone, ("--start", "", *online), "empty"),
        (clone, ("f" * 40 + "..HEAD", *online), "git fetch"),
        (clone, (), "--upstream"),
        (clone, ("--upstream-dir", "pkg"), "not a clone of upstream"),
        (clone, online, "502"),
        (world.folder / "shallow", online, "--unshallow"),
        (world.folder, online, "clone of the project"),
        (world.folder, ("acme/widgets#99", *online), "acme/widgets#99"),
    ):
        done = world.run("check", *args, cwd=folder, env={"GIT_CEILING_DIRECTORIES": str(world.folder.parent)})
        assert (done.returncode, remedy in done.stderr) == (2, True), done.stderr


def test_a_pull_request_without_a_token(world, hub):
    world.fork.land(("UPSTREAM: <carry>: Set up", {"commitchecker.yaml": COMMITCHECKER}))
    world.upstream.open_issue(3)
    pull = world.open(world.pick(1), world.pick(2, None), ("UPSTREAM: 3: x", module("x")))
    world.credentials = hub.anonymous_env
    url = f"{hub.url}/acme/widgets/pull/{pull.number}/files"
    assert check(world, None, url) == (1, ["valid", "needs-approval", "invalid"])
    assert not hub.writes
    assert not any(call.user for call in hub.calls)


def test_the_token_of_gh_is_borrowed(world, hub):
    program = world.folder / "gh"
    program.write_text(f'#!/bin/sh\ntest "$*" = "auth token --hostname {hub.url[7:]}" && echo {hub.token}\n')
    program.chmod(0o755)
    pull, world.credentials = world.open(world.pick(1)), hub.anonymous_env
    path = {"PATH": f"{world.folder}{os.pathsep}{os.environ['PATH']}"}
    assert check(world, None, f"acme/widgets#{pull.number}", "--config", world.config, env=path) == (0, ["valid"])
    assert all(call.user for call in hub.calls)
    assert not hub.writes


def test_fix_changes_subjects_only_and_can_be_undone(world):
    _, files = world.pick(1)
    clone = world.clone((b"Caf\xe9\r\n\r\nBody\n\n# kept\n", files), ("carry: Pin", module("pin")), CARRY)
    (clone / "README.md").write_text("unsaved work")
    hook = clone / ".git/hooks/reference-transaction"
    hook.parent.mkdir()
    hook.write_text(f"#!/bin/sh\ntouch {world.folder}/hook-ran\n")
    hook.chmod(0o755)
    before, facts = git(clone, "rev-parse", "HEAD"), ("log", "--format=%T %an %ae %ad %b")
    unchanged, fix = git(clone, *facts), ("fix", "--upstream-dir", world.upstream.path)

    assert "--yes" in world.run(*fix, cwd=clone).stderr
    assert world.run(*fix, cwd=clone, stdin="n\n").returncode == 1
    assert git(clone, "rev-parse", "HEAD") == before
    done = world.run(*fix, cwd=clone, stdin="y\n")
    subjects = git(clone, "log", "-3", "--reverse", "--format=%s").splitlines()
    assert subjects == ["UPSTREAM: 1: Caf\ufffd", "UPSTREAM: <carry>: Pin", CARRY[0]]
    assert git(clone, *facts) == unchanged
    assert git(clone, "status", "--short") == "M README.md"
    assert "git push --force-with-lease origin work" in done.stdout
    assert not (world.folder / "hook-ran").exists()
    git(clone, *done.stdout.partition("To undo: git ")[2].splitlines()[0].split())
    assert git(clone, "rev-parse", "HEAD") == before


def test_a_range_without_commits_is_no_pass_unless_there_is_plainly_nothing(world):
    clone = world.clone(("Bad", module("bad")))

    def status(*args):
        return world.run("check", *args, "--upstream-dir", world.upstream.path, cwd=clone).returncode

    assert [status(name) for name in ("HEAD", "work", "HEAD..origin/main", "HEAD^!")] == [2, 2, 2, 1]
    git(clone, "checkout", "main")
    assert status() == 0
    git(clone, "checkout", "work")
    git(clone, "remote", "add", "mine", "/nowhere")
    git(clone, "update-ref", "refs/remotes/mine/main", "HEAD")
    assert status() == 2


def test_partial_clones_work_without_fetching(world):
    for number in (4, 5):
        world.upstream_pull(number, ("Edit", {"pkg/core.py": code(f"core{number}")}))
    clone = world.clone(("Edit", {"pkg/core.py": code("ours")}), world.pick(6))
    git(world.folder, "clone", "--filter=blob:none", f"file://{world.upstream.path}", "partial")
    assert check(world, clone, "--upstream-dir", world.folder / "partial") == (1, ["invalid", "valid"])


def test_fix_leaves_alone_what_has_landed_and_the_forks_own_prefixes(world):
    world.fork.set_branch("product-1.3", world.branch(("UPSTREAM <carry>: Landed", module("landed"))))
    clone = world.clone(
        ("DOWNSTREAM: <carry>: Ours", module("ours")), ("carry: Pin", module("pin")), base="product-1.3"
    )
    fix = ("fix", "--yes", "--upstream-dir", world.upstream.path, "--prefix", "DOWNSTREAM: <carry>:")
    assert "origin/product-1.3..HEAD" in world.run(*fix, cwd=clone).stderr
    git(clone, "branch", "--set-upstream-to", "origin/product-1.3")
    assert world.run(*fix, cwd=clone).returncode == 0
    subjects = git(clone, "log", "-3", "--format=%s").splitlines()
    assert subjects == ["UPSTREAM: <carry>: Pin", "DOWNSTREAM: <carry>: Ours", "UPSTREAM <carry>: Landed"]


def test_fix_says_when_the_mended_number_is_no_pull_request(world):
    clone = world.clone(("UPSTREAM: #3 Fix", module("x")))
    done = world.run("fix", "--yes", "--upstream", "upstream/widgets", cwd=clone)
    assert done.returncode == 1
    assert "no pull request" in done.stdout


def test_the_dry_run_uses_the_policy_on_the_base(world):
    world.configure(content="strict")
    world.fork.land(("UPSTREAM: <carry>: Set up", {".github/backport-bot.yaml": world.config.read_text()}))
    pull = world.open((world.pick(5)[0], {"pkg/part5.py": code("part5") + "own()\n"}))
    assert check(world, None, f"acme/widgets#{pull.number}", "--upstream", "upstream/widgets") == (
        0,
        ["needs-approval"],
    )


def test_an_unreadable_object_makes_only_its_own_commit_an_error(world, cli):
    picks = [world.pick(number) for number in (1, 2, 3)]
    clone = world.clone()
    for subject, files in picks:
        for path, text in files.items():
            (clone / path).write_text(f"{text}# {subject}\n")
        git(clone, "add", ".")
        git(clone, "commit", "-m", subject)
    blob = git(clone, "rev-parse", "HEAD:pkg/part2.py")
    loose = clone / ".git/objects" / blob[:2] / blob[2:]
    loose.chmod(0o644)
    loose.write_bytes(loose.read_bytes()[:-20] + bytes(20))
    done = cli(clone, "check", "--content", "related", "--format", "json", online=False)
    assert [commit["verdict"] for commit in json.loads(done.stdout)["commits"]] == ["valid", "error", "valid"]

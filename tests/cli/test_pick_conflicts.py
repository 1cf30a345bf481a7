"""What `pick` finishes by itself, what it says at each kind of conflict, and the commands that it runs."""

import json
import re
import subprocess

import pytest

from bot.project.upstream.mentions import causes
from tests.repos import GIT_ENV, code, git, go_mod, module, vendored

REVENDOR = "sed -i s/v0.1.0/v0.3.0/ vendor/modules.txt vendor/golang.org/x/net/net.go"
SERVER = "".join(f"connection_{n} = listen_and_serve({n})\n" for n in range(20))
LIMITED = SERVER.replace("(9)", "(9, limit)")


@pytest.fixture
def bot(world, cli):
    return lambda *args: cli(world.folder / "clone", *args, online=False)


@pytest.fixture
def row(bot):
    return lambda *args: json.loads(bot("pick", *args, "--to", "origin/work", "--format", "json").stdout)["branches"][0]


def start(world, files):
    head = world.upstream.land(("Begin", files))
    world.fork.git("fetch", "--quiet", world.upstream.path, "main")
    world.fork.set_branch("main", head)


@pytest.fixture
def bumped(world):
    """The fork is at v0.1.0, and pull request 5 goes from v0.2.0 to v0.3.0."""
    start(world, vendored("v0.1.0"))
    world.upstream_pull(4, ("Bump net", vendored("v0.2.0")))
    world.upstream_pull(5, ("Bump net again", vendored("v0.3.0")))
    world.pick(6)
    return world.clone()


def test_a_regenerated_bump_is_valid_and_each_change_keeps_its_own_files(bumped, bot):
    done = bot("pick", 5, 6, "--regenerate", REVENDOR)
    assert done.exit_code == 0
    assert "must be made again" not in done.output
    assert git(bumped, "show", "--name-only", "--format=%ae", "HEAD").split() == ["author@example.com", "pkg/part6.py"]
    assert bot("check", "--strict", "origin/work..").exit_code == 0


def test_a_bump_that_is_not_regenerated_says_so_and_does_not_pass(bumped, bot):
    done = bot("pick", 5)
    assert "go mod tidy && go mod vendor && git add --all && git commit --amend --no-edit" in done.stderr
    assert "v0.3.0" in (bumped / "go.mod").read_text()
    assert bot("check", "--strict", "origin/work..").exit_code == 1


def test_a_local_branch_that_somebody_regenerated_is_taken_as_it_is(bumped, row):
    for _ in range(2):
        found = row(5)
        assert (found["created"], found["needs_regenerating"]) == ("pick-5-to-work", True)
    command = re.sub("go mod tidy && go mod vendor", REVENDOR, found["warnings"][-1].partition("Run: ")[2])
    subprocess.run(command, shell=True, cwd=bumped, env=GIT_ENV | {"PATH": "/usr/bin:/bin"}, check=True)
    found = row(5)
    assert (found["created"], found["needs_regenerating"]) == ("pick-5-to-work", False)


def test_the_commands_run_without_a_work_tree_too(bumped, row):
    failed = row(5, "--exec", "grep -q v0.3.0 vendor/modules.txt")
    assert (failed["created"], failed["command_failure"]) == (None, "the command of --exec ended with status 1")
    found = row(5, "--regenerate", REVENDOR, "--exec", "grep -q v0.3.0 vendor/modules.txt")
    assert not found["needs_regenerating"]
    assert "v0.3.0" in git(bumped, "show", f"{found['created']}:vendor/modules.txt")


def test_a_failed_command_to_regenerate_loses_nothing_and_can_be_replaced(bumped, bot):
    assert bot("pick", 5, 6, "--regenerate", "echo half >> go.mod; false").exit_code == 2
    assert not git(bumped, "status", "--porcelain")
    assert bot("pick", "--continue", "--regenerate", REVENDOR).exit_code == 0
    assert bot("check", "--strict", "origin/work..").exit_code == 0


def test_exec_runs_once_after_each_change_and_again_after_a_failure(world, bot):
    world.upstream_pull(5, ("Add a", module("a")), ("Add b", module("b")))
    world.pick(6)
    world.pick(7)
    clone = world.clone()
    command = "git log -1 --format=%s >> ../ran; test ! -e pkg/part6.py -o -e pkg/mended.py"
    assert bot("pick", 5, 6, 7, "--exec", command).exit_code == 1
    assert not (clone / "pkg/part7.py").exists()
    (clone / "pkg/mended.py").touch()
    git(clone, "add", "--all")
    assert bot("pick", "--continue").exit_code == 2
    git(clone, "commit", "--amend", "--no-edit")
    assert bot("pick", "--continue").exit_code == 0
    assert re.findall(r"UPSTREAM: (\d)", (world.folder / "ran").read_text()) == ["5", "6", "6", "7"]


@pytest.mark.parametrize(("option", "commits"), [("--abort", "0"), ("--skip", "2")])
def test_a_failed_exec_can_be_given_up_or_passed_over(world, bot, option, commits):
    world.pick(5)
    world.pick(6)
    clone = world.clone()
    assert bot("pick", 5, 6, "--exec", "test -e pkg/part6.py").exit_code == 1
    assert bot("pick", option).exit_code == 0
    assert git(clone, "rev-list", "--count", "origin/work..") == commits


def test_an_import_that_is_not_vendored_needs_regenerating(world, row):
    def importing(package):
        return f'package main\n\nimport (\n\t"net/http"\n\t"golang.org/x/{package}"\n)\n'

    world.upstream_pull(5, ("Limit it", {"limit.go": importing("net/netutil")}))
    world.upstream_pull(6, ("Dial", {"dial.go": importing("net"), "tool/go.mod": "", "tool/a.go": importing("net/a")}))
    world.clone(("UPSTREAM: <carry>: Vendor", vendored("v0.1.0")))
    assert "imports golang.org/x/net/netutil, which the branch has not vendored" in row(5)["warnings"][0]
    assert not row(6)["needs_regenerating"]


def test_a_replace_that_makes_the_bump_pointless_is_named(world, row):
    start(world, go_mod(net="v0.1.0"))
    world.upstream_pull(5, ("Bump net", go_mod(net="v0.2.0")))
    world.clone(("UPSTREAM: <carry>: Fork net", go_mod("replace golang.org/x/net => a.b/net v0.1.0", net="v0.1.0")))
    assert any("not in effect: golang.org/x/net" in warning for warning in row(5)["warnings"])


@pytest.mark.parametrize(
    ("path", "before", "forks", "upstreams", "kind"),
    [
        ("a.c", "f(1,2);\n", "f(1,\n  2);\n", "f(1,3);\n", "formatting"),
        ("a.c", "f(1,2);\n", "g(1,2);\n", "f(1,3);\n", "content"),
        ("a.c", "f(1,2);\n", None, "f(1,3);\n", "absent"),
        ("a.c", "f(1,2);\n", "g(1,2);\n", None, "other"),
        ("a.png", "\0a", "\0b", "\0c", "other"),
        ("vendor/a.b/c/c.go", "a\n", "b\n", "c\n", "generated"),
        ("api.pb.go", "a\n", "b\n", "c\n", "generated"),
    ],
)
def test_each_kind_of_conflict_is_named(world, row, path, before, forks, upstreams, kind):
    start(world, {path: before})
    world.upstream_pull(5, ("Change it", {path: upstreams}))
    world.clone(("UPSTREAM: <carry>: Ours", {path: forks}))
    assert row(5)["conflict_kinds"] == {path: kind}


def test_a_file_that_the_branch_lacks_stays_out_and_its_code_is_looked_for(world, bot):
    start(world, {"all.py": code("rest", 80) + SERVER, "twin.py": SERVER + code("twin", 80)})
    world.upstream_pull(4, ("Split the server off", {"all.py": code("rest", 80), "quic/server.py": SERVER}))
    world.upstream_pull(5, ("Limit it", {"quic/server.py": LIMITED} | module("limits")))
    clone = world.clone()
    done = bot("pick", 5)
    assert "quic/server.py, whose code may have moved to all.py\n" in done.stdout
    assert not (clone / "quic").exists()
    git(clone, "add", "quic/server.py")
    assert bot("pick", "--continue").exit_code == 0
    assert git(clone, "diff", "--name-only", "origin/work") == "pkg/limits.py"


def test_prerequisites_that_bring_the_file_to_fix_are_called_a_feature(world, bot):
    world.upstream_pull(4, ("Serve QUIC", {"quic.py": SERVER}))
    world.upstream_pull(5, ("Limit it", {"quic.py": LIMITED}))
    world.clone()
    assert "a whole feature, with 20 lines of code" in bot("pick", 5).stdout


def test_a_marker_of_the_base_that_is_left_behind_is_refused(world, bot):
    world.upstream_pull(5, ("Rename", {"README.md": "# Theirs\n"}))
    clone = world.clone(("UPSTREAM: <carry>: Rename", {"README.md": "# Ours\n"}))
    bot("pick", 5)
    lines = (clone / "README.md").read_text().splitlines(keepends=True)
    assert lines[3] == "# Widgets\n"
    (clone / "README.md").write_text("".join(lines[1:4]))
    git(clone, "add", "README.md")
    assert "conflict markers" in bot("pick", "--continue").stderr


def test_the_cause_of_a_fault_is_named_and_never_offered(world, row):
    world.upstream_pull(4, ("Serve QUIC", {"quic.py": SERVER}))
    world.upstream_pull(5, ("Fix a hang\n\nAfter #4, it hangs.", {"quic.py": LIMITED}))
    world.upstream_pull(6, ("Fix a leak\n\nIntroduced by #4.", module("leak")))
    world.clone()
    found = row(5)
    assert (found["lacks_cause"], found["prerequisites"], found["command"]) == ([4], [], None)
    assert "probably not affected" in row(6)["warnings"][0]
    assert row(4, 5)["lacks_cause"] == []


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ('Fixes: 0123abcd4567 ("Wait")', ["0123abcd4567"]),
        ("This regression was introduced\nin https://github.com/a/b/pull/12.", ["#12@b"]),
        ("#12 broke the build", ["#12"]),
        ("Simplify it after #12", []),
        ("Follow-up to #12", []),
    ],
)
def test_what_a_message_blames(message, expected):
    assert list(causes(message)) == expected

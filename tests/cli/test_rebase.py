import json
import os
import pty
import subprocess
import sys

import pytest

from bot.git.run import Git
from bot.tasks.pick.state import StateFile
from tests.rebases import release
from tests.repos import code, git, go_mod, module
from tests.world import CARRY

OURS = ("UPSTREAM: <carry>: Our README", {"README.md": "# Ours\n"})
THEIRS = ("Reword (#91)", {"README.md": "# Theirs\n"})


@pytest.fixture
def clone(world):
    return world.folder / "clone"


@pytest.fixture
def rebase(world, cli, clone):
    def run(*args):
        if not clone.exists():
            world.clone()
        start = (
            []
            if {"--continue", "--skip", "--abort"} & set(args)
            else ["origin/main", "--onto", "v2.0.0", "--name", "next"]
        )
        return cli(clone, "rebase", *start, *args, online=False)

    return run


def subjects(world, clone):
    return git(
        clone, "log", "--reverse", "--no-merges", "--format=%s", "next", "^origin/main", f"^{world.upstream.tip()}"
    ).splitlines()


def resolve(clone, text="# Both\n"):
    (clone / "README.md").write_text(text)
    git(clone, "add", "README.md")


def test_it_joins_replays_repairs_and_reviews(world, rebase, clone):
    world.fork.land(world.pick(1), ("UPSTREAM: <drop>: Pin", module("pin")))
    world.fork.land(("carry: Brand\n\n# Why.", module("brand")), ("Quick", module("quick")), email="ann@example.com")
    release(world)
    done = rebase()
    assert subjects(world, clone) == ["UPSTREAM: <carry>: Brand", "UPSTREAM: <carry>: Quick"]
    assert git(clone, "log", "-1", "--format=%ae %b", "next^") == "ann@example.com # Why."
    assert git(clone, "rev-list", "origin/main", "^next") == ""
    assert "No line is lost, and none is new." in done.stdout
    assert "Kept, to be reviewed" in done.stdout


def test_a_conflict_names_upstreams_pull_request_and_is_resolved_once(world, rebase, clone):
    world.fork.land(OURS, CARRY)
    release(world, THEIRS)
    stopped = rebase()
    assert stopped.exit_code == 1
    assert "changed in upstream pull request 91: Reword" in stopped.stderr
    git(clone, "add", "README.md")
    assert "conflict markers" in rebase("--continue").stderr
    resolve(clone)
    assert rebase("--continue").exit_code == 0
    git(clone, "switch", "work")
    git(clone, "branch", "-D", "next")
    assert "Reused a recorded resolution" in rebase().stdout
    assert git(clone, "show", "next:README.md") == "# Both"


def test_a_resolution_that_was_committed_by_hand_keeps_the_message(world, rebase, clone):
    world.fork.land(OURS)
    release(world, THEIRS)
    rebase()
    resolve(clone)
    git(clone, "commit", "-m", "Resolved")
    rebase("--continue")
    assert subjects(world, clone) == [OURS[0]]


def test_what_is_skipped_is_reported_as_lost(world, rebase, clone):
    world.fork.land(OURS, CARRY)
    release(world, THEIRS)
    rebase()
    assert "1 lost" in rebase("--skip").stdout
    assert subjects(world, clone) == [CARRY[0]]


def test_abort_goes_back_and_spares_untracked_files(world, rebase, clone):
    world.fork.land(OURS)
    release(world, THEIRS)
    rebase()
    (clone / "notes").write_text("mine")
    rebase("--abort")
    assert git(clone, "branch", "--format=%(HEAD)%(refname:short)") == "*work"
    assert git(clone, "status", "--porcelain") == "?? notes"


@pytest.fixture
def bumped(world):
    world.fork.set_branch("main", release(world, ("Modules", go_mod(net="v0.1.0") | {"go.sum": "old\n"}), tag="v1.0.0"))
    world.fork.land(("UPSTREAM: <carry>: Raise", go_mod(net="v0.17.0") | {"go.sum": "ours\n"}))
    release(world, ("Raise", go_mod(net="v0.9.0") | {"go.sum": "theirs\n"}))


def test_without_a_command_it_says_what_is_stale(bumped, rebase, clone):
    assert "regenerate them, and commit that as a drop: go.sum" in rebase().stderr
    assert "v0.17.0" in (clone / "go.mod").read_text()


def test_a_failed_command_runs_again_and_commits_only_its_own_files(world, bumped, rebase, clone):
    (world.clone() / "notes").write_text("mine")
    assert rebase("--regenerate", "test -e ../go && echo new > go.sum && echo x > made").exit_code == 2
    (world.folder / "go").touch()
    rebase("--continue")
    assert git(clone, "show", "--name-only", "--format=%s").split("\n") == [
        "UPSTREAM: <drop>: Regenerate after the rebase",
        "",
        "go.sum",
        "made",
    ]


def test_a_command_in_the_repository_is_never_run(world, rebase, clone):
    config = json.dumps({"repositories": {"acme/widgets": {"upstream": "upstream/widgets", "regenerate": "touch ran"}}})
    world.fork.land((CARRY[0], {".github/backport-bot.yaml": config}))
    release(world)
    assert rebase().exit_code == 0
    assert not (clone / "ran").exists()


def test_a_command_in_a_given_policy_is_run(world, bumped, rebase, clone):
    policy = world.folder / "policy.yaml"
    policy.write_text("upstream: upstream/widgets\nregenerate: echo new > go.sum\n")
    assert rebase("--config", policy).exit_code == 0
    assert git(clone, "show", "HEAD:go.sum") == "new"


def test_a_conflict_in_a_patch_to_vendored_code_stops(world, rebase):
    world.fork.set_branch("main", release(world, ("Vendor", {"vendor/x/x.go": "old\n"}), tag="v1.0.0"))
    world.fork.land((CARRY[0], {"vendor/x/x.go": "patched\n"}))
    release(world, ("Bump", {"vendor/x/x.go": "new\n"}))
    assert rebase().exit_code == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_edited_plan(world, cli, rebase, clone, encoding):
    world.fork.land(*((f"UPSTREAM: <carry>: {name}", module(name)) for name in ("one", "two", "three")))
    release(world)
    todo = cli(world.clone(), "audit", "origin/main", "--onto", "v2.0.0", "--format", "todo", online=False).stdout
    one, _, three = (line for line in todo.splitlines() if line.startswith("pick "))
    plan = world.folder / "plan"
    plan.write_text(f"exec touch ran\r\n{three} and one\r\n{one.replace('pick', 'fixup')}\r\n", encoding)
    rebase("--plan", plan)
    assert subjects(world, clone) == ["UPSTREAM: <carry>: three and one"]
    assert git(clone, "show", "--name-only", "--format=").split() == ["pkg/one.py", "pkg/three.py"]
    assert not (clone / "ran").exists()


@pytest.mark.parametrize(
    ("text", "complaint"), [("pick 1234567", "line 1"), ("edit it", "'edit' is not"), ("", "names none")]
)
def test_a_bad_plan_changes_nothing(world, rebase, clone, text, complaint):
    world.fork.land(CARRY)
    release(world)
    (world.folder / "plan").write_text(text)
    assert complaint in rebase("--plan", world.folder / "plan").stderr
    assert git(clone, "branch", "--list", "next") == ""


def test_routine_carries_are_squashed_if_asked(world, rebase, clone):
    images = [(f"UPSTREAM: <carry>: Image {n}", {"Dockerfile": f"FROM base:{n}\n"}) for n in (1, 2)]
    world.fork.land(images[0], (CARRY[0], {"pkg/core.py": code("core", 61)}), images[1])
    release(world)
    rebase("--squash")
    assert subjects(world, clone) == ["UPSTREAM: <carry>: Add the fork's own files", CARRY[0]]


def test_at_a_terminal_it_asks(world):
    world.fork.land(("Quick", module("quick")), CARRY)
    release(world)
    clone, (keyboard, terminal) = world.clone(), pty.openpty()
    os.write(keyboard, b"n\n")
    command = [
        sys.executable,
        "-m",
        "bot",
        "rebase",
        "--onto",
        "v2.0.0",
        "--name",
        "next",
        "--upstream-dir",
        world.upstream.path,
    ]
    subprocess.run(command, cwd=clone, env=world.environment(), stdin=terminal, stderr=terminal, check=True, timeout=60)
    assert subjects(world, clone) == [CARRY[0]]


@pytest.fixture
def logo(world):
    world.fork.set_branch("main", release(world, ("Logo", {"logo": b"\0old"}), tag="v1.0.0"))
    release(world, ("New logo", {"logo": b"\0theirs"}))


def test_a_conflict_without_markers_is_not_settled_either(world, rebase, logo):
    world.fork.land((CARRY[0], {"logo": b"\0ours"}))
    assert rebase().exit_code == 1


def test_a_file_that_the_fork_removed_stays_removed_and_is_named(world, rebase, clone, logo):
    world.fork.land((CARRY[0], {"logo": None}))
    assert "that upstream has edited since:\n\n- `logo`" in rebase().stdout
    assert not (clone / "logo").exists()


@pytest.fixture
def predicted(cli, clone, world):
    def run():
        done = cli(world.clone(), "audit", "origin/main", "--onto", "v2.0.0", "--format", "json", online=False)
        return [commit["conflicts"] for commit in json.loads(done.stdout)["commits"]]

    return run


def test_it_stops_only_where_the_net_change_conflicts_and_the_audit_says_where(world, rebase, clone, predicted):
    line = code("core", 60).splitlines()[20]
    ours, theirs, original = ({"pkg/core.py": code("core", 60).replace(line, new)} for new in ("one", "two", line))
    world.fork.land(("UPSTREAM: <carry>: Try", ours | module("a")), ("UPSTREAM: <carry>: Undo", original | module("b")))
    world.fork.land(OURS)
    release(world, ("Limit", theirs), THEIRS)
    assert predicted() == [[], [], ["README.md"]]
    assert rebase().exit_code == 1
    resolve(clone)
    assert "Try: pkg/core.py" in rebase("--continue").stdout
    assert subjects(world, clone) == ["UPSTREAM: <carry>: Try", "UPSTREAM: <carry>: Undo", OURS[0]]
    assert (clone / "pkg/core.py").read_text() == theirs["pkg/core.py"]


def test_a_carry_to_a_file_that_a_drop_added_does_not_stop(world, rebase, clone):
    drop = ("UPSTREAM: <drop>: Build", {"Dockerfile": "FROM one\n"} | module("pin"))
    world.fork.land(drop, (CARRY[0], {"Dockerfile": "FROM two\n"}))
    release(world)
    assert rebase().exit_code == 0
    assert (clone / "Dockerfile").read_text() == "FROM two\n"
    assert not (clone / "pkg/pin.py").exists()


def test_what_only_a_merge_changed_gets_a_commit_of_its_own(world, rebase, clone):
    old, target = world.fork.land(CARRY), release(world, tag="v1.0.0")
    mended = world.fork.stack(world.fork.merge_commit(old, target, "-"), ("-", module("mend")))
    world.fork.set_branch("main", world.fork.merge_commit(old, target, "Merge upstream", f"{mended}^{{tree}}"))
    release(world, ("More", module("more")))
    assert "No line is lost" in rebase().stdout
    assert git(clone, "show", "--name-only", "--format=%s").split("\n\n") == [
        "UPSTREAM: <carry>: Keep what earlier merges changed",
        "pkg/mend.py",
    ]


@pytest.mark.parametrize("source", [{}, module("dropped")])
def test_a_vendored_file_that_a_drop_removed_comes_back_only_if_the_target_has_it(world, rebase, clone, source):
    kept, gone, theirs = (f"vendor/example.com/{name}/a.go" for name in ("kept", "gone", "theirs"))
    vendoring = ("UPSTREAM: <carry>: Vendor", dict.fromkeys((kept, gone, theirs), "package a\n"))
    world.fork.land(vendoring, ("UPSTREAM: <drop>: Vendor again", {gone: None, theirs: None} | source))
    release(world, ("Vendor", {theirs: "package a\n"}))
    done = rebase()
    assert done.exit_code == 0
    assert git(clone, "ls-files", "vendor").split() == [kept, theirs]
    assert "no longer add a generated file" in done.stdout


def test_what_a_person_changes_at_a_stop_is_not_settled_away(world, rebase, clone):
    world.fork.land(CARRY, OURS, ("UPSTREAM: <carry>: More", module("more")))
    release(world, THEIRS)
    rebase()
    (clone / "pkg/brand.py").write_text("adapted\n")
    git(clone, "add", "pkg/brand.py")
    resolve(clone)
    assert rebase("--continue").exit_code == 0
    assert git(clone, "show", "next:pkg/brand.py") == "adapted"


def test_abort_saves_resolutions_and_says_where(world, rebase, clone):
    world.fork.land(OURS)
    release(world, THEIRS)
    rebase()
    (clone / "README.md").write_text("Half resolved\n")
    assert "saved in stash@{0}" in rebase("--abort").stderr
    assert git(clone, "show", "stash@{0}:README.md") == "Half resolved"


def test_a_persons_files_stay_out_of_the_regenerated_commit(world, bumped, rebase, clone):
    assert rebase("--regenerate", "echo new > go.sum && grep -q mended README.md").exit_code == 2
    (clone / "README.md").write_text("mended\n")
    (clone / "private.env").write_text("mine\n")
    assert "commit or stash" in rebase("--continue").stderr
    git(clone, "commit", "-m", "UPSTREAM: <carry>: Mend", "README.md")
    assert rebase("--continue").exit_code == 0
    assert git(clone, "show", "--name-only", "--format=") == "go.sum"


def test_only_one_command_works_in_a_clone_at_a_time(world, rebase, clone):
    world.fork.land(OURS)
    release(world, THEIRS)
    rebase()
    with StateFile(Git.find(clone)).locked():
        assert "another backport-bot" in rebase("--continue").stderr


def test_a_rebase_that_release_8ef2516_left_stopped_goes_on(world, rebase, clone):
    old = world.fork.land(OURS, CARRY)
    target = release(world, THEIRS)
    join = world.fork.merge_commit(target, old, "Join", f"{target}^{{tree}}")
    world.fork.set_branch("joined", join)
    git(world.clone(), "switch", "--create", "next", "origin/joined")
    shas = git(clone, "rev-parse", f"{old}^", old).split()
    git(clone, "cherry-pick", "--no-commit", shas[0], check=False)
    steps = [{"sha": sha, "message": x[0], "folds": False} for sha, x in zip(shas, (OURS, CARRY), strict=True)]
    state = {"name": "next", "came_from": "work", "came_from_sha": old, "old_name": "origin/main", "old": old}
    state |= {"onto": "v2.0.0", "target": target, "head": join, "steps": steps, "total": 2, "phase": "stopped"}
    state |= {"upstream_dir": str(world.upstream.path), "may_fold": False, "untracked": [], "notes": {}, "version": 1}
    (clone / ".git/backport-bot-rebase.json").write_text(json.dumps(state))
    resolve(clone)
    assert rebase("--continue").exit_code == 0
    assert subjects(world, clone) == [OURS[0], CARRY[0]]
    assert not list((clone / ".git").glob("backport-bot-*.json"))

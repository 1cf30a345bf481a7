"""Whenever `pick` or `rebase` is killed, it can be finished, and nothing that a person does meanwhile is lost."""

import itertools
import shutil
import subprocess

import pytest

from tests.rebases import release
from tests.repos import git, module
from tests.world import CARRY

OURS = ("UPSTREAM: <carry>: Our README", {"README.md": "# Ours\n"})
REBASE = ("rebase", "origin/main", "--onto", "v2.0.0", "--name", "next", "--regenerate", "echo made > made.txt")


def files_of(clone):
    """All that a later command could go by, bar the objects."""
    paths = (path for path in clone.rglob("*") if path.is_file() and not {"objects", "logs"} & set(path.parts))
    index = subprocess.check_output(["git", "-C", clone, "ls-files", "--stage"])
    return index, frozenset((path, path.read_bytes()) for path in paths if path.name != "index")


@pytest.fixture
def interrupted(world, cli, monkeypatch):
    """Runs a command, and returns the clone as a kill before each of its git calls would leave it, without repeats."""

    serial = itertools.count()

    def run(clone, *words):
        copies, real = {}, subprocess.Popen

        def copy_first(*args, **options):
            patch.setattr(subprocess, "Popen", real)
            if (state := files_of(clone)) not in copies:
                copies[state] = shutil.copytree(clone, clone.with_name(f"{clone.name}-{next(serial)}"))
            patch.setattr(subprocess, "Popen", copy_first)
            return real(*args, **options)

        with monkeypatch.context() as patch:
            patch.setattr(subprocess, "Popen", copy_first)
            assert cli(clone, *words, online=False).exit_code in (0, 1)
        return list(copies.values())

    return run


def resolve(clone):
    (clone / "README.md").write_text("# Both\n")
    git(clone, "add", "README.md")


@pytest.fixture(params=["pick", "rebase"])
def command(request):
    return request.param


@pytest.fixture
def clones(world, command, interrupted):
    """Of work that makes a commit, meets a conflict, and makes another commit once that is resolved."""
    steps = ("One", module("one")), ("Reword", {"README.md": "# Theirs\n"}), ("Two", module("two"))
    world.upstream_pull(5, *steps)
    world.fork.land(CARRY, OURS, ("UPSTREAM: <carry>: More", module("more")))
    release(world)
    clone = world.clone()
    found = interrupted(clone, *(("pick", 5) if command == "pick" else REBASE))
    found += interrupted(shutil.copytree(clone, world.folder / "aborted"), command, "--abort")
    resolve(clone)
    found += interrupted(clone, command, "--continue")
    assert len(found) > 15
    return found


def can_be_found(clone, text):
    on_disk = any(text in path.read_text() for path in clone.glob("*.*") if path.is_file())
    return on_disk or git(clone, "grep", "-l", text, *git(clone, "rev-list", "--all", "HEAD").split(), check=False)


def test_an_edit_and_a_commit_can_always_be_found(cli, command, clones):
    # The cases share one test because the clones take longer to make than to copy.
    for left, then, commits in itertools.product(clones, ["--continue", "--skip", "--abort"], [True, False]):
        clone = shutil.copytree(left, left.with_name(f"{left.name}{then}-{'committed' if commits else 'edited'}"))
        if commits:
            (clone / "mine.txt").write_text("Committed work\n")
            git(clone, "add", "--all")
            git(clone, "commit", "--quiet", "-m", "A commit of mine")
        (clone / "README.md").write_text("An hour's work\n")
        (clone / "notes.txt").write_text("Untracked work\n")
        cli(clone, command, then, online=False)
        assert can_be_found(clone, "An hour's work"), clone
        assert (clone / "notes.txt").exists(), clone
        if commits:
            assert "A commit of mine" in git(clone, "log", "--all", "HEAD", "--format=%s"), clone


def test_the_work_can_always_be_finished(cli, command, clones):
    for clone in (clone for clone in clones if "aborted" not in clone.name):
        if not (clone / ".git/backport-bot-state.json").exists():
            continue  # it had not begun, or had ended
        if git(clone, "ls-files", "--unmerged") and '"stopped"' in (clone / ".git/backport-bot-state.json").read_text():
            resolve(clone)
        done = cli(clone, command, "--continue", online=False)
        if done.exit_code == 1:
            resolve(clone)
            done = cli(clone, command, "--continue", online=False)
        assert done.exit_code == 0, (clone, done.stderr)
        made = git(clone, "log", "--reverse", "--format=%s", "--first-parent", "--grep=^UPSTREAM", "origin/work..")
        expected = ["One", "Reword", "Two"] if command == "pick" else ["console", "README", "More", "rebase"]
        assert [subject.split()[-1] for subject in made.splitlines()] == expected, clone
        assert (clone / "README.md").read_text() == "# Both\n"
        assert {"one.py", "two.py", "brand.py", "more.py"} <= {path.name for path in (clone / "pkg").iterdir()}
        assert git(clone, "status", "--porcelain", "--untracked-files=no") == ""


def test_it_can_always_be_given_up(cli, command, clones):
    for clone in clones:
        if (clone / ".git/backport-bot-state.json").exists():
            assert cli(clone, command, "--abort", online=False).exit_code == 0, clone
            assert git(clone, "branch", "--format=%(HEAD)%(refname:short)") == "*work", clone
            assert git(clone, "rev-parse", "HEAD") == git(clone, "rev-parse", "origin/work"), clone
            assert git(clone, "status", "--porcelain", "--untracked-files=no") == "", clone

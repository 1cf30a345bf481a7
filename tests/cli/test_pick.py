import os

import pytest

from bot.project.conventions.prefix import PrefixConvention
from tests.repos import code, git, module

LETTER = "Add the queue\n\nWhy.\n\n# Not a comment\n---\nSigned-off-by: Ann <ann@example.com>"
QUEUE, WORKER = (LETTER, module("queue")), ("Add the worker", module("worker"))
THEIRS = (LETTER, {"README.md": "# Theirs\n"})
OURS = ("UPSTREAM: <carry>: Rename", {"README.md": "# Ours\n"})


@pytest.fixture
def bot(world, cli):
    """The command line in this process, in the clone."""

    def run(*args, online=False, folder="clone"):
        return cli(world.folder / folder, *args, online=online)

    return run


def subjects(clone):
    return git(clone, "log", "--reverse", "--format=%s", "origin/work..").splitlines()


def state(clone):
    return git(clone, "rev-parse", "HEAD"), git(clone, "status", "--porcelain"), git(clone, "diff", "HEAD")


def resolve(clone, text="# Both\n"):
    (clone / "README.md").write_text(text)
    git(clone, "add", "README.md")


@pytest.fixture
def stuck(world, bot):
    world.upstream_pull(5, WORKER, THEIRS, ("Add the log", module("log")))
    world.pick(6)
    clone = world.clone(OURS)
    done = bot("pick", 5, 6)
    assert done.exit_code == 1
    assert "  README.md\n" in done.stdout
    assert "pick --continue" in done.stdout
    return clone


ALL_FOUR = [*(f"UPSTREAM: 5: Add the {name}" for name in ("worker", "queue", "log")), "UPSTREAM: 6: Add part 6"]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Fix (#5)", "UPSTREAM: 5: Fix\n\n(cherry picked from commit abc)\n"),
        ("Fix (#4)\n\nWhy.\n", "UPSTREAM: 5: Fix (#4)\n\nWhy.\n\n(cherry picked from commit abc)\n"),
        ("net: Fix\n\nAcked-by: A\n", "UPSTREAM: 5: net: Fix\n\nAcked-by: A\n(cherry picked from commit abc)\n"),
    ],
)
def test_messages(message, expected):
    assert PrefixConvention().cite(message, "abc", 5) == expected


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_picks_what_landed_once(world, hub, bot, method):
    head = world.upstream.stack(world.upstream.tip(), QUEUE, WORKER, email="ann@example.com", at=1_600_000_000)
    world.pick(4)
    world.upstream.open_pull(head, 5, title="Add the queue").merge(method)
    clone = world.clone()
    url = f"{hub.env['GITHUB_SERVER_URL']}/upstream/widgets/pull/5/files"
    assert bot("pick", url, "#5", online=True).exit_code == 0
    assert git(clone, "diff", "--name-only", "origin/main").split() == ["pkg/queue.py", "pkg/worker.py"]
    if method == "squash":
        assert subjects(clone) == ["UPSTREAM: 5: Add the queue"]
    else:
        expected = f"ann@example.com 1600000000 dev@example.com UPSTREAM: 5: {LETTER}\n(cherry picked from commit "
        assert git(clone, "log", "-1", "--format=%ae %at %ce %B", "HEAD^").startswith(expected)
    assert bot("check", "--strict", online=True).exit_code == 0
    before = state(clone)
    assert "already there" in bot("pick", 5, online=True).stdout
    assert state(clone) == before
    assert not before[1]
    git(clone, "fsck", "--strict")


@pytest.mark.parametrize("resolved", [False, True])
def test_merges_of_main_are_left_out(world, bot, resolved):
    upstream = world.upstream
    head = upstream.stack(upstream.tip(), QUEUE, WORKER, email="ann@example.com")
    main = upstream.land(("Elsewhere", module("other")))
    mended = upstream.stack(upstream.merge_commit(head, main, "-"), ("-", {"pkg/queue.py": code("mended")}))
    tree = f"{mended}^{{tree}}" if resolved else None
    upstream.open_pull(upstream.merge_commit(head, main, "Merge main", tree), 5, title="Queue work").merge()
    clone = world.clone()
    assert bot("pick", 5).exit_code == 0
    titles = ["Queue work"] if resolved else ["Add the queue", "Add the worker"]
    assert subjects(clone) == [f"UPSTREAM: 5: {title}" for title in titles]
    assert (clone / "pkg/queue.py").read_text() == code("mended" if resolved else "queue")
    assert not (clone / "pkg/other.py").exists()
    assert git(clone, "log", "-1", "--format=%ae") == "ann@example.com"
    assert "Not a comment" in git(clone, "log")
    assert bot("check", "--strict").exit_code == 0


def test_only_what_is_missing_is_picked(world, bot):
    rewritten = {"pkg/queue.py": code("second")}
    world.upstream_pull(5, QUEUE, ("Rewrite", rewritten), WORKER)
    clone = world.clone(("UPSTREAM: <carry>: Early copy", rewritten))
    assert bot("pick", 5).exit_code == 0
    assert subjects(clone) == ["UPSTREAM: 5: Add the worker"]


def test_what_the_fork_has_rewritten_is_not_called_already_there(world, bot):
    world.upstream_pull(5, THEIRS)
    clone = world.clone()
    git(clone, "pull", "--quiet", "--ff-only", world.upstream.path, "main")
    resolve(clone)
    git(clone, "commit", "-m", "UPSTREAM: <carry>: Rename")
    done = bot("pick", 5)
    assert done.exit_code == 1
    assert "already there" not in done.stdout
    assert "rewrote its lines" in done.stderr


def test_warns_of_reverts_and_fixes(world, bot):
    world.pick(5)
    world.upstream_pull(6, ("Mend\x1b[2J it\n\nFixes #5", module("mend")))
    world.pick(7)
    world.upstream_pull(8, ("Take it out\n\nReverts upstream/widgets#7", {"pkg/part7.py": None}))
    world.clone()
    warnings = bot("pick", 5, 7).stderr
    assert "follow-up fix in upstream pull request 6" in warnings
    assert "\x1b" not in warnings
    assert "reverted in upstream pull request 8" in warnings
    assert not bot("pick", 5, 6).stderr


def test_a_further_upstream_is_named_in_the_subject(world, hub, bot):
    other = hub.create("other/parts")
    other.open_pull(other.stack(other.land(("Start", {"LICENSE": "-"})), WORKER), 3).merge()
    world.configure(other_upstreams=["other/parts"])
    clone = world.clone()
    assert bot("pick", "other/parts#3", "--config", world.config, online=True).exit_code == 0
    assert subjects(clone) == ["UPSTREAM: other/parts: 3: Add the worker"]


def test_bad_input_changes_nothing(world, bot):
    world.pick(5)
    world.upstream_pull(6, WORKER, merge=None)
    world.upstream.open_issue(7)
    clone = world.clone()
    before = state(clone)
    for arguments, complaint in [
        ((5, 6), "has not yet merged"),
        ((5, 7), "is an issue"),
        ((5, 99), "does not exist"),
        ((5, "5x"), "not a pull request"),
        (("acme/widgets#5",), "for upstream's pull request the number alone"),
        (("acme/other#5",), "not this repository's upstream"),
        (("https://example.com/upstream/widgets/pull/5",), "is not on"),
        ((), "give the pull requests"),
        ((5, "--abort"), "give the pull requests"),
        (("--continue",), "no pick is under way"),
    ]:
        done = bot("pick", *arguments, online=True)
        assert done.exit_code == 2
        assert complaint in done.stderr
        assert state(clone) == before


def test_work_that_is_not_committed_is_never_overwritten(world, bot):
    world.pick(5)
    clone = world.clone(("UPSTREAM: <carry>: Ignore", {".gitignore": "part5.py\n"}))
    (clone / "README.md").write_text("draft")
    assert "uncommitted changes in README.md" in bot("pick", 5).stderr
    git(clone, "restore", "README.md")
    (clone / "pkg/part5.py").write_text("draft")
    assert "would be overwritten" in bot("pick", 5, folder="clone/pkg").stderr
    assert (clone / "pkg/part5.py").read_text() == "draft"
    assert not subjects(clone)
    (clone / "pkg/part5.py").rename(clone / "notes")
    assert bot("pick", 5, folder="clone/pkg").exit_code == 0


def test_continue_finishes_without_upstream_or_hooks(world, bot, stuck):
    (stuck / ".git/hooks").mkdir()
    for hook in ("pre-commit", "prepare-commit-msg", "post-commit", "reference-transaction", "post-index-change"):
        (stuck / ".git/hooks" / hook).write_text(f"#!/bin/sh\ntouch {world.folder}/hook-ran\n")
        (stuck / ".git/hooks" / hook).chmod(0o755)
    assert "under way" in bot("pick", 6).stderr
    assert "still has a conflict" in bot("pick", "--continue").stderr
    git(stuck, "-c", f"core.hooksPath={os.devnull}", "add", "README.md")
    assert "conflict markers" in bot("pick", "--continue").stderr
    (stuck / "README.md").write_text("Both\n=======\n")
    assert "not staged" in bot("pick", "--continue").stderr
    git(stuck, "-c", f"core.hooksPath={os.devnull}", "add", "README.md")
    away = world.upstream.path.rename(world.folder / "away")
    assert bot("pick", "--continue").exit_code == 0
    assert not (world.folder / "hook-ran").exists()
    away.rename(world.upstream.path)
    assert subjects(stuck) == ALL_FOUR
    assert LETTER in git(stuck, "log", "--format=%B")
    assert not state(stuck)[1]
    assert not (stuck / ".git/CHERRY_PICK_HEAD").exists()
    assert "already there" in bot("pick", 5).stdout


@pytest.mark.parametrize("command", [("commit", "-m", "Resolve"), ("cherry-pick", "--continue")])
def test_a_resolution_committed_with_git_gets_the_right_message(bot, stuck, command):
    resolve(stuck)
    git(stuck, *command, env={"GIT_EDITOR": "true"})
    assert bot("pick", "--continue").exit_code == 0
    assert subjects(stuck) == ALL_FOUR
    assert LETTER in git(stuck, "log", "--format=%B")


def test_a_resolution_that_changes_nothing_makes_no_commit(bot, stuck):
    resolve(stuck, "# Ours\n")
    assert f"Left out {ALL_FOUR[1]}" in bot("pick", "--continue").stdout
    assert subjects(stuck) == [ALL_FOUR[0], *ALL_FOUR[2:]]


def test_abort_goes_back_but_spares_other_edits(bot, stuck):
    (stuck / "pkg/core.py").write_text("draft")
    assert bot("pick", "--abort").exit_code == 0
    assert not subjects(stuck)
    assert state(stuck)[1] == "M pkg/core.py"
    git(stuck, "restore", ".")
    assert bot("pick", 6).exit_code == 0


def test_abort_spares_work_begun_after_gits_own_abort(bot, stuck):
    git(stuck, "cherry-pick", "--abort")
    resolve(stuck, "draft")
    assert bot("pick", "--abort").exit_code == 0
    assert not subjects(stuck)
    assert (stuck / "README.md").read_text() == "draft"


def test_abort_loses_no_commit(bot, stuck):
    resolve(stuck)
    git(stuck, "commit", "-m", "An hour's work")
    assert "stays" in bot("pick", "--abort").stdout
    assert subjects(stuck)[-1] == "An hour's work"


def test_in_a_linked_work_tree(world, bot):
    world.upstream_pull(5, THEIRS)
    clone = world.clone(OURS)
    git(clone, "worktree", "add", "--detach", "../linked")
    assert bot("pick", 5, folder="linked").exit_code == 1
    resolve(world.folder / "linked")
    assert bot("pick", "--continue", folder="linked").exit_code == 0
    assert subjects(world.folder / "linked") == ["UPSTREAM: 5: Add the queue"]
    assert not subjects(clone)


def test_a_skipped_commit_is_left_out(bot, stuck):
    git(stuck, "cherry-pick", "--skip")
    assert "Left out" in bot("pick", "--continue").stdout
    assert subjects(stuck) == [ALL_FOUR[0], *ALL_FOUR[2:]]

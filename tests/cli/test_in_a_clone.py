import re

import pytest

from bot.git.message import kept_text
from tests.repos import git, module
from tests.world import CARRY

SCISSORS = f"{'-' * 24} >8 {'-' * 24}"


@pytest.mark.parametrize(
    ("setting", "editor", "message", "subject"),
    [
        ((), "vi", "# Help\n\nTitle\n", "Title"),
        ((), ":", "#12 Title\n\nBody\n", "#12 Title"),
        ((), "vi", f"\n# {SCISSORS}\ndiff\n", ""),
        (("core.commentChar", ";"), "vi", "; Help\n#12 Title\n", "#12 Title"),
        (("core.commentChar", "auto"), "vi", "#12 Title\n; Help\n", "#12 Title"),
        (("commit.cleanup", "whitespace"), "vi", "# Kept\nTitle\n", "# Kept"),
    ],
)
def test_the_hook_sees_the_subject_that_git_keeps(tmp_path, monkeypatch, setting, editor, message, subject):
    git(tmp_path, "init", "--quiet")
    if setting:
        git(tmp_path, "config", *setting)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_EDITOR", editor)
    (file := tmp_path / ".git/COMMIT_EDITMSG").write_text(message)
    assert kept_text(file).partition("\n")[0] == subject


def test_fix_as_gives_a_prefix_only_where_nothing_is_better(world, cli):
    subject, files = world.pick(5)
    clone = world.clone(("Add part 5", files), ("Tidy", module("tidy")))
    assert cli(clone, "fix", "--yes", "--as", "drop", online=False).exit_code == 0
    assert git(clone, "log", "-2", "--format=%s").splitlines() == ["UPSTREAM: <drop>: Tidy", subject]


def test_the_comment_does_not_push_after_a_fix_that_cannot_finish(world):
    pull = world.visited(("Add part 5", world.pick(5)[1]), ("UPSTREAM: 999: Nothing", module("other")))
    assert pull.said("must be corrected")
    assert pull.said("backport-bot fix --upstream upstream/widgets\n")


def test_the_forks_file_may_hold_just_its_policy(world):
    world.fork.land((CARRY[0], {".github/backport-bot.yaml": "upstream: upstream/widgets\n"}))
    assert "1 commit validated" in world.run("check", cwd=world.clone(world.pick(5))).stdout


def test_a_forks_release_branch_that_is_older_than_its_policy_follows_the_default_branchs(world):
    world.fork.set_branch("release-1.2", world.fork.tip())
    world.fork.land((CARRY[0], {".github/backport-bot.yaml": "upstream: upstream/widgets\n"}))
    own = (CARRY[0], {".github/backport-bot.yaml": "upstream: acme/other\n"})
    done = world.run("check", "origin/release-1.2..HEAD~", cwd=world.clone(world.pick(5), own, base="release-1.2"))
    assert "1 commit validated" in done.stdout, done.stderr


def test_a_sha256_repository_is_refused_by_name(world, cli):
    git(world.folder, "init", "--quiet", "--object-format=sha256", "modern")
    assert "SHA-256" in cli(world.folder / "modern", "pick", 5, online=False).stderr


def test_a_treeless_clone_is_told_a_remedy_that_works(world, cli):
    world.fork.land(CARRY)
    world.fork.set_branch("work", world.branch(world.pick(5)))
    world.fork.git("config", "uploadpack.allowFilter", "true")
    git(world.folder, "clone", "--quiet", "--filter=tree:0", "--branch=work", f"file://{world.fork.path}", "thin")
    clone = world.folder / "thin"
    refusal = cli(clone, "check", "origin/main..HEAD", online=False).stderr
    git(clone, *re.search("`git (fetch.*)`", refusal)[1].split())
    assert cli(clone, "check", "origin/main..HEAD", online=False).exit_code == 0

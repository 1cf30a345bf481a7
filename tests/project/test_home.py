"""Commands in a clone of a project that is its own upstream."""

from bot.github.project import open_project
from bot.project.config.discovery import Choices
from bot.project.config.environment import Settings
from tests.own_project import POLICY_FILE, add_remote, change, citing
from tests.repos import Repository, git, module

POLICY = ("Guard the releases", {POLICY_FILE: "convention: trailer\n"})


def test_fix_and_the_hook_need_no_flag_on_a_branch_older_than_the_policy(project):
    dial, retry = project.land("dial"), project.land("retry")
    project.repo.land(POLICY)
    project.land("version", "release-1")
    signed = ("Add dial\n\nSigned-off-by: Dev <dev@example.com>", module("dial"))
    clone = project.clone(signed, (f"Add retry\n\ncommit {'1' * 40} upstream.\n\nWhy.", module("retry")))
    assert project.run(clone, "fix", "--yes").exit_code == 0
    assert git(clone, "log", "-1", "--format=%B") == f"Add retry\n\ncommit {retry} upstream.\n\nWhy."
    assert git(clone, "log", "-1", "--format=%B", "HEAD^") == f"{signed[0]}\n(cherry picked from commit {dial})"
    for message, status in (("Any subject\n", 0), ("Any\n\n(cherry picked from commit 12ab)\n", 1)):
        (clone / ".git/MESSAGE").write_text(message)
        assert project.run(clone, "commit-msg", ".git/MESSAGE").exit_code == status


def test_neither_a_copy_nor_a_local_branch_nor_the_branchs_own_policy_vouches(project, tmp_path):
    project.repo.land(POLICY)
    project.land("version", "release-1")
    copy = Repository(tmp_path / "copy.git", project.repo)
    unmerged = copy.land(change("mine"))
    lax = ("Relax", {POLICY_FILE: "convention: trailer\nupstream_branches: ['*']\ncontent: 'off'\n"})
    clone = project.clone()
    add_remote(clone, "origin", "https://example.com/me/widgets", copy)
    add_remote(clone, "upstream", "https://example.com/acme/widgets", project.repo)
    copy.set_branch("work", copy.stack(copy.tip("release-1"), lax, citing(change("mine"), unmerged)))
    git(clone, "pull", "--quiet", copy.path, "work")
    git(clone, "branch", "main", unmerged)
    text = project.run(clone, "check").stdout
    assert text.startswith("upstream/release-1..HEAD: 2 commits, compared with upstream/main")
    assert f"Commit {unmerged[:10]} is not on the default branch." in text


def test_a_clone_of_one_release_branch_does_not_vouch_for_itself(project, tmp_path):
    project.land("own", "release-1")
    git(tmp_path, "clone", "--quiet", "--single-branch", "--branch=release-1", project.repo.path, "single")
    git(tmp_path / "single", "remote", "set-head", "origin", "release-1")
    done = project.run(tmp_path / "single", "check", "HEAD^!", "--convention", "trailer")
    assert done.exit_code == 2
    assert "lacks the project's default branch" in done.stderr


def test_a_fork_is_told_from_a_contributors_copy_by_its_history(project, world, tmp_path):
    project.land("version", "release-1")
    clone = project.clone(change("work"))
    add_remote(clone, "origin", "https://example.com/me/widgets", project.repo)

    def is_own(upstream):
        add_remote(clone, "upstream", f"https://example.com/{upstream.name}", upstream)
        with open_project(clone, Settings(), Choices(convention="trailer")) as project:
            project.settle(git(clone, "rev-parse", "HEAD"))
            return project.is_own_upstream

    assert not is_own(world.upstream)
    assert is_own(project.repo)

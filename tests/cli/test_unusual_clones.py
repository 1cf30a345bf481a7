"""`pick` and `rebase` lose nothing with hidden edits, sparse folders, links, submodules or missing objects."""

import os
import re
import subprocess

import pytest

from tests.rebases import release
from tests.repos import Entry, code, git, module
from tests.world import CARRY

LINK = {"staging/api.py": code("api"), "lib": Entry("120000", "staging")}
FOLDER = {"staging/api.py": code("api"), "lib": None, "lib/api.py": code("api")}
REBASE = ("rebase", "--onto", "v2.0.0")


@pytest.fixture
def clone(world):
    return world.folder / "clone"


@pytest.fixture
def bot(cli, clone):
    return lambda *words: cli(clone, *words, online=False)


def conflict(world, ours=None):
    world.upstream_pull(5, ("Reword", {"README.md": "Theirs\n"}))
    world.fork.land((CARRY[0], {"README.md": "Ours\n"} | (ours or {})))


def follow_the_remedy(clone, done):
    subprocess.run(re.findall("run `(git .*)`", done.stderr)[-1], shell=True, cwd=clone, check=True)


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_hidden_edit_stops_a_pick_until_it_is_stashed(world, bot, clone, flag):
    world.upstream_pull(5, ("Reword", {"README.md": "Theirs\n"}))
    git(world.clone(), "update-index", flag, "README.md")
    (clone / "README.md").write_text("Mine\n")
    done = bot("pick", 5)
    assert (done.exit_code, (clone / "README.md").read_text()) == (2, "Mine\n")
    follow_the_remedy(clone, done)
    assert bot("pick", 5).exit_code == 0
    assert git(clone, "show", "stash:README.md") == "Mine"


def test_a_hidden_edit_that_was_made_at_a_conflict_is_saved_by_abort(world, bot, clone):
    world.upstream_pull(5, ("Reword", {"README.md": "Theirs\n"} | module("new")))
    world.fork.land((CARRY[0], {"README.md": "Ours\n"}))
    world.clone()
    bot("pick", 5)
    git(clone, "update-index", "--assume-unchanged", "pkg/new.py")
    (clone / "pkg/new.py").write_text("Mine\n")
    assert bot("pick", "--abort").exit_code == 0
    assert git(clone, "show", "stash:pkg/new.py") == "Mine"
    assert not (clone / "pkg/new.py").exists()


def test_abort_keeps_a_sparse_checkout_sparse(world, bot, clone):
    world.upstream_pull(4, ("Add a manual", {"docs/manual.md": code("manual")}))
    conflict(world, {"tools/build.sh": "make\n"})
    release(world)
    git(world.clone(), "sparse-checkout", "set", "pkg")
    assert bot(*REBASE).exit_code == 1
    assert bot("rebase", "--abort").exit_code == 0
    assert git(clone, "status", "--porcelain", "--branch") == "## work...origin/work"
    assert not (clone / "tools").exists()
    assert git(clone, "stash", "list") == ""


@pytest.mark.parametrize(("before", "after"), [(LINK, FOLDER), (FOLDER, LINK)], ids=["to-folder", "to-link"])
def test_a_link_and_a_folder_take_each_others_place(world, bot, clone, before, after):
    start = world.upstream.land(("Lay out lib", before))
    world.fork.git("fetch", world.upstream.path, "main")
    world.fork.set_branch("main", start)
    world.upstream.land(("Lay it out again", after))
    conflict(world)
    release(world)
    world.clone()
    assert bot(*REBASE).exit_code == 1
    assert (clone / "lib").is_symlink() == (after is LINK)
    assert bot("rebase", "--abort").exit_code == 0
    assert (clone / "lib").is_symlink() == (before is LINK)
    assert git(clone, "status", "--porcelain") == git(clone, "stash", "list") == ""


def test_markers_are_found_in_a_file_whose_diff_is_off(world, bot, clone):
    conflict(world, {".gitattributes": "README.md -diff\n"})
    world.clone()
    bot("pick", 5)
    git(clone, "add", "--update")
    assert "still has conflict markers" in bot("pick", "--continue").stderr


def test_a_staged_submodule_gets_into_no_pick(world, bot, clone):
    conflict(world, {"lib": Entry("160000", "1" * 40)})
    stage = ("update-index", "--cacheinfo", f"160000,{'2' * 40},lib")
    git(world.clone(), *stage)
    assert "uncommitted changes in lib" in bot("pick", 5).stderr
    git(clone, "reset")
    bot("pick", 5)
    (clone / "README.md").write_text("Both\n")
    git(clone, "add", "README.md")
    git(clone, *stage)
    follow_the_remedy(clone, bot("pick", "--continue"))
    assert bot("pick", "--continue").exit_code == 0
    assert git(clone, "rev-parse", "HEAD:lib") == "1" * 40


def test_a_persons_own_attributes_apply_to_their_files(world, bot, clone):
    world.pick(5)
    (world.folder / "attributes").write_text("*.md text eol=crlf\n")
    git(world.clone(), "config", "core.attributesFile", world.folder / "attributes")
    (clone / "README.md").unlink()
    git(clone, "restore", ".")
    os.utime(clone / "README.md", (1e9, 1e9))
    assert bot("pick", 5).exit_code == 0


def test_a_changelogs_own_merge_driver_settles_its_conflict(world, bot, clone):
    start = world.upstream.land(("Start the news", {".gitattributes": "NEWS merge=union\n", "NEWS": "Next\n"}))
    world.fork.git("fetch", world.upstream.path, "main")
    world.fork.set_branch("main", start)
    world.upstream_pull(5, ("Fix", module("fix") | {"NEWS": "Next\n- theirs\n"}))
    world.clone((CARRY[0], {"NEWS": "Next\n- ours\n"}))
    assert bot("pick", 5).exit_code == 0
    assert (clone / "NEWS").read_text() == "Next\n- ours\n- theirs\n"


def partial_clone(world, kind):
    git(world.folder, "clone", "--quiet", f"--filter={kind}", f"file://{world.fork.path}", "clone")


def test_a_treeless_clone_can_pick(world, bot):
    world.upstream_pull(5, ("Fix", {"pkg/core.py": "theirs()\n" + code("core", 60)}))
    world.fork.land(CARRY, (CARRY[0], {"pkg/core.py": code("core", 60) + "ours()\n"}))
    partial_clone(world, "tree:0")
    assert bot("pick", 5).exit_code == 0


def test_a_blobless_clone_is_told_what_to_fetch(world, bot, clone):
    world.upstream_pull(5, ("Fix", {"pkg/core.py": "theirs()\n" + code("core", 60)}))
    world.fork.set_branch("release-1", world.branch((CARRY[0], {"pkg/core.py": code("core", 60) + "ours()\n"})))
    partial_clone(world, "blob:none")
    follow_the_remedy(clone, bot("pick", 5, "--to", "release-1"))
    assert bot("pick", 5, "--to", "release-1").exit_code == 0

"""`pick`, `rebase` and `fix` follow the clone's settings as git does, and leave the clone whole when writing fails."""

import hashlib
import json
import subprocess

import pytest

from bot.api import Fork
from tests.rebases import release
from tests.repos import code, git, module
from tests.world import CARRY


@pytest.fixture
def clone(world):
    return world.folder / "clone"


@pytest.fixture
def bot(world, cli, clone):
    return lambda *words: cli(clone if clone.exists() else world.clone(), *words, online=False)


@pytest.mark.parametrize(
    ("words", "made"),
    [
        (("pick", 5), "origin/work.."),
        (("pick", 5, "--to", "origin/main"), "origin/main..pick-5-to-main"),
        (("rebase", "--onto", "v2.0.0", "--regenerate", "touch made"), "HEAD ^origin/work ^HEAD~4"),
        (("fix", "origin/main..", "--yes"), "origin/main.."),
    ],
)
def test_every_commit_is_signed_if_the_clone_says_so(world, bot, clone, words, made):
    world.upstream_pull(5, ("One", module("one")), ("Two", module("two")))
    world.fork.land(CARRY)
    release(world)
    world.clone(("carry: Near miss", module("miss")))
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", world.folder / "key"], check=True)
    for name, value in (("gpg.format", "ssh"), ("user.signingKey", world.folder / "key"), ("commit.gpgSign", "true")):
        git(clone, "config", name, value)
    assert bot(*words).exit_code == 0
    shas = git(clone, "rev-list", *made.split()).split()
    assert shas
    assert all("\ngpgsig " in git(clone, "cat-file", "commit", sha) for sha in shas)


def test_a_key_that_fails_changes_nothing(world, bot, clone):
    world.pick(5)
    git(world.clone(), "config", "commit.gpgSign", "true")
    git(clone, "config", "gpg.program", "false")
    assert "could not be signed" in bot("pick", 5).stderr
    assert git(clone, "status", "--porcelain", "--branch") == "## work...origin/work"
    assert "no pick is under way" in bot("pick", "--abort").stderr


def test_a_sign_off_follows_the_origin_line_and_both_are_trailers(world, bot, clone):
    ending = "Co-authored-by: Bo <bo@example.com>\n[ana: shortened it]\nSigned-off-by: Ana <ana@example.com>"
    world.upstream_pull(5, (f"One\n\n{ending}", module("one")))
    bot("pick", 5, "--signoff")
    assert git(clone, "log", "-1", "--format=%B").splitlines()[-2].startswith("(cherry picked from commit ")
    signers = git(clone, "log", "-1", "--format=%(trailers:key=Signed-off-by,valueonly)")
    assert signers.splitlines() == ["Ana <ana@example.com>", "Dev <dev@example.com>"]


@pytest.mark.parametrize(("header", "expected"), [(b"", b"Ren\xe9"), (b"encoding ISO-8859-1\n", "René".encode())])
def test_names_and_messages_keep_their_bytes(world, bot, clone, header, expected):
    upstream = world.upstream
    tree = upstream.git("rev-parse", f"{upstream.stack(upstream.tip(), ('-', module('one')))}^{{tree}}")
    who = b"Ren\xe9 <rene@example.com> 1600000000 +0000\n"
    raw = f"tree {tree}\nparent {upstream.tip()}\n".encode() + b"author %scommitter %s%s\n" % (who, who, header)
    sha = upstream.git("hash-object", "-t", "commit", "-w", "--stdin", stdin=raw + b"Greet Ren\xe9 (#5)\n")
    upstream.set_branch("main", sha)
    assert bot("pick", 5).exit_code == 0
    made = subprocess.check_output(["git", "-C", clone, "cat-file", "commit", "HEAD"])
    assert b"author %s <" % expected in made
    assert b"UPSTREAM: 5: Greet %s\n" % expected in made


@pytest.mark.parametrize("size", [3, 32])
def test_markers_of_any_length_are_caught(world, bot, clone, size):
    world.upstream_pull(5, ("Reword", {"README.md": "Theirs\n"}))
    world.fork.land((CARRY[0], {"README.md": "Ours\n", ".gitattributes": f"*.md conflict-marker-size={size}\n"}))
    assert bot("pick", 5).exit_code == 1
    git(clone, "add", "README.md")
    assert "conflict markers" in bot("pick", "--continue").stderr


def test_check_sees_long_markers_and_not_a_banner(world, bot):
    marked, banner = f"{'<' * 32} HEAD\na\n{'=' * 32}\nb\n{'>' * 32} other\n", f"{'>' * 32} Read this\n"
    world.clone((CARRY[0], {"a": marked}), (CARRY[0], {"b": banner}))
    commits = json.loads(bot("check", "--format", "json").stdout)["commits"]
    assert [commit["reason"] for commit in commits] == ["conflict-markers", "carry"]


@pytest.mark.parametrize(("end", "exit_code"), [("\n", 0), ("\r\n", 1)])
def test_a_union_merge_is_used_unless_it_would_double_the_file(world, bot, clone, end, exit_code):
    world.upstream_pull(4, ("Start", {"AUTHORS": "old\n"}))
    world.upstream_pull(5, ("Tell", {"AUTHORS": "old\ntheirs\n"}))
    world.fork.land((CARRY[0], {"AUTHORS": f"old{end}ours{end}", ".gitattributes": "AUTHORS merge=union\n"}))
    done = bot("pick", 5)
    assert done.exit_code == exit_code
    assert "AUTHORS" in done.stdout
    assert git(clone, "show", "HEAD:AUTHORS").count("old") == 1


def test_an_empty_commit_is_called_empty(world, bot):
    sha = world.upstream.land(("Run the tests again", {}))
    assert "is empty" in bot("pick", sha).stdout
    assert "is empty" in bot("pick", sha, "--to", "origin/main").stdout


def test_a_stale_local_branch_stands_for_the_remotes_and_a_diverged_one_is_named(world, bot, clone, caplog):
    world.fork.set_branch("release-1", world.fork.tip())
    git(world.clone(), "branch", "release-1", "origin/release-1")
    world.fork.land(world.pick(5), branch="release-1")
    git(clone, "fetch", "--quiet")
    assert bot("where", 5, "release-1").stdout.splitlines()[-1].split()[:2] == ["origin/release-1", "present"]
    git(clone, "branch", "--force", "release-1", git(clone, "commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Mine"))
    assert bot("where", 5, "release-1").stdout.splitlines()[-1].split() == ["release-1", "missing"]
    assert "origin/release-1 has commits that it lacks" in caplog.text


def test_skip_leaves_one_commit_out(world, bot, clone):
    world.upstream_pull(5, ("Reword", {"README.md": "Theirs\n"}), ("Two", module("two")))
    world.fork.land((CARRY[0], {"README.md": "Ours\n"}))
    bot("pick", 5)
    assert "Skipped: UPSTREAM: 5: Reword" in bot("pick", "--skip").stdout
    assert git(clone, "log", "--format=%s", "origin/work..") == "UPSTREAM: 5: Two"
    assert git(clone, "stash", "list") == ""


@pytest.mark.parametrize("words", [("pick", 5), ("rebase", "--onto", "v2.0.0")])
def test_a_checkout_that_fails_half_way_leaves_the_clone_as_it_was(world, bot, clone, words):
    world.upstream_pull(5, ("Many", {"README.md": "Theirs\n", "new/a.txt": "a\n", "z.big": "z\n"}))
    world.fork.land(CARRY)
    release(world)
    git(world.clone(), "config", "filter.full.smudge", "echo 'error: No space left on device' >&2; false")
    git(clone, "config", "filter.full.required", "true")
    (clone / ".git/info").mkdir()
    (clone / ".git/info/attributes").write_text("*.big filter=full\n")
    assert "No space left" in bot(*words).stderr
    assert git(clone, "status", "--porcelain", "--branch") == "## work...origin/work"
    assert git(clone, "branch", "--format=%(refname:short)") == "work"
    assert "is under way" in bot(words[0], "--abort").stderr


def test_a_large_file_that_the_fork_lacks_stays_a_pointer_and_is_named(world, bot, clone):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{hashlib.sha256(b'x').hexdigest()}\nsize 1\n"
    world.upstream_pull(5, ("Add a model", {"weights.bin": pointer} | module("load")))
    world.fork.land((CARRY[0], {".gitattributes": "*.bin filter=lfs\n"}))
    git(world.clone(), "lfs", "install", "--local", "--skip-repo")
    done = bot("pick", 5)
    assert done.exit_code == 0
    assert "Git LFS could not download weights.bin" in done.stderr
    assert git(clone, "status", "--porcelain") == ""


def test_a_pick_that_an_earlier_one_makes_necessary_is_not_called_already_there(world, bot, clone):
    world.upstream_pull(5, ("Add", {"a.py": code("a") + "debug()\n"}))
    world.upstream_pull(6, ("Take out", {"a.py": code("a")}))
    world.upstream_pull(7, ("Remove", {"a.py": None} | module("b")))
    bot("pick", 5, 6, 7, "--to", "origin/main")
    assert git(clone, "diff", "--name-only", "origin/main", "pick-5-6-7-to-main") == "pkg/b.py"


def test_the_python_interface_takes_a_file_with_just_a_policy(world, cli):
    (world.folder / "policy.yaml").write_text("prefixes: ['OURS:']\n")
    fork = Fork(
        world.clone(("OURS: Brand", module("brand"))),
        upstream_dir=world.upstream.path,
        config=world.folder / "policy.yaml",
    )
    assert [commit.verdict for commit in fork.check().commits] == ["needs-approval"]

import os

import pytest

from bot.base.errors import Refused
from bot.git import upkeep
from bot.git.mirror import Mirror
from bot.git.objects import read_file
from bot.git.push import create_branch
from bot.git.remote import Remote
from bot.git.run import GitError


@pytest.fixture
def origin(hub):
    origin = hub.create("upstream/broken-link-checker")
    origin.land(("Start", {"noise": os.urandom(3000).hex()}))
    return origin


@pytest.fixture
def remote(hub, origin):
    return Remote(hub.url, origin.name, lambda: hub.token)


@pytest.fixture
def mirror(hub, remote, tmp_path):
    return Mirror(tmp_path / "cache", hub.url, remote.name)


def packs(mirror):
    return set(mirror.directory.glob("objects/pack/*.pack"))


def fetch(mirror, remote):
    mirror.repairing(lambda: mirror.fetch_branches(remote), lambda: None)


def test_a_cut_connection_loses_nothing_and_leaves_nothing(hub, origin, remote, mirror):
    fetch(mirror, remote)
    before, answer = upkeep.pack_files(mirror.directory), hub.answer
    origin.land(("More", {"more": os.urandom(200_000).hex()}))

    def cut(call, headers):
        status, fields, body = answer(call, headers)
        return status, fields, body[:150_000]

    hub.answer = cut
    with pytest.raises(GitError):
        fetch(mirror, remote)
    assert upkeep.pack_files(mirror.directory) == before


def test_a_failed_first_fetch_is_no_damage(hub, remote, mirror):
    hub.fail("checker.git")
    with pytest.raises(GitError, match="502"):
        fetch(mirror, remote)
    assert not upkeep.beside(mirror.directory, "rebuilt").exists()


def test_a_stale_lock_is_cleared(origin, remote, mirror):
    origin.set_branch("gone", origin.tip())
    fetch(mirror, remote)
    before = packs(mirror)
    origin.git("branch", "-D", "gone")
    (mirror.directory / "packed-refs.lock").touch()
    fetch(mirror, remote)
    assert "heads/gone" not in mirror.refs(remote)
    assert packs(mirror) == before


def test_a_spoilt_blob_is_fetched_again(origin, remote, mirror):
    fetch(mirror, remote)
    [pack] = packs(mirror)
    pack.chmod(0o644)
    data = pack.read_bytes()
    pack.write_bytes(data[:-1000] + bytes(500) + data[-500:])

    def read():
        mirror.fetch_branches(remote)
        return read_file(mirror.git, origin.tip(), "noise")

    assert len(mirror.repairing(read, lambda: None)) == 6000


def test_small_packs_are_rolled_up(origin, remote, mirror):
    for number in range(4):
        origin.land(("More", {f"file{number}": str(number)}))
        fetch(mirror, remote)
    upkeep.repack(mirror.directory, at_least=4)
    assert len(packs(mirror)) <= 2
    assert read_file(mirror.git, mirror.refs(remote)["heads/main"], "file3") == b"3"


def test_a_refused_token_falls_back_on_a_terminal_too(hub, remote, mirror, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    hub.fail("checker.git", 403, times=1)
    fetch(mirror, remote)
    assert "heads/main" in mirror.refs(remote)


def test_a_push_that_timed_out_may_be_tried_again(origin, remote, mirror):
    fetch(mirror, remote)
    origin.git("config", "http.receivepack", "true")
    hook = origin.path / "hooks/pre-receive"
    hook.parent.mkdir(exist_ok=True)
    said = "Unable to determine if workflow can be created or updated due to timeout; workflows scope may be required."
    for words, error in ((said, GitError), ("GH013: Repository rule violations found", Refused)):
        hook.write_text(f"#!/bin/sh\necho '{words}'\nexit 1\n")
        hook.chmod(0o755)
        with pytest.raises(error):
            create_branch(mirror.git, remote, "new", origin.tip())

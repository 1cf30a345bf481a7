"""A rebase regenerates `vendor/`, and must not lose what somebody has changed there by hand."""

import pytest

from bot.api import Fork
from tests.rebases import rebased, release
from tests.repos import vendored

PATCHES = {
    "edited": {"net": "// v0.2.0\npackage net\nvar requireTLS = true\n"},
    "added": {"fips": "package net\nvar requireTLS = true\n"},
}


@pytest.fixture
def fork(world, monkeypatch):
    monkeypatch.setenv("BACKPORT_BOT_CACHE_DIR", str(world.folder / "cache"))
    world.upstream.land(("Vendor", vendored("v0.1.0")))
    world.fork.git("fetch", "--quiet", world.upstream.path, "main")
    world.fork.set_branch("main", world.upstream.tip())
    return Fork(world.fork.path, upstream_dir=world.upstream.path)


@pytest.mark.parametrize("patch", [None, *PATCHES])
@pytest.mark.parametrize("versions", [["v0.2.0"], ["v0.2.0", "v0.3.0"]])
def test_a_bump_is_dropped_only_if_it_patches_nothing(world, fork, patch, versions):
    world.fork.land(("UPSTREAM: <carry>: Bump", vendored("v0.2.0", **PATCHES.get(patch, {}))))
    target = release(world, *(("Bump", vendored(version)) for version in versions))
    [commit] = fork.plan_rebase(target, "main").data["commits"]
    assert commit["basis"] == "patched-bump" if patch else commit["action"] == "drop"
    review = fork.check("main", rebased(world, target)).data["rebase"]
    lost = [line for part in review["lost_lines"] for line in part["lines"]]
    assert (review["loses"], "+var requireTLS = true" in lost) == (bool(patch), bool(patch))


@pytest.mark.parametrize("versions", [[], ["v0.3.0"]])
def test_a_file_that_a_carry_adds_to_a_vendored_package_can_be_lost(world, fork, versions):
    world.fork.land(("UPSTREAM: <carry>: FIPS", vendored("v0.1.0", **PATCHES["added"])))
    target = release(world, *(("Bump", vendored(version)) for version in versions))
    assert fork.check("main", rebased(world, target)).data["rebase"]["loses"]

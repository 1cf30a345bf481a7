import pytest

from bot.api import Fork
from bot.server.jobs.job import Job
from bot.server.jobs.perform import perform
from tests.rebases import SHAPES, rebased, release
from tests.repos import Entry, code, go_mod, module
from tests.world import CARRY, eventually

IMAGE = ("UPSTREAM: <carry>: Build the image", {"Dockerfile": code("image")})
LOCK = '[[package]]\nname = "tls"\nversion = "{}"\n'
CORE = code("core", 60).splitlines(keepends=True)


def carry(title, files):
    return f"UPSTREAM: <carry>: {title}", files


def core(at, line):
    return {"pkg/core.py": "".join([*CORE[:at], line, *CORE[at:]])}


@pytest.fixture
def check(world, monkeypatch):
    monkeypatch.setenv("BACKPORT_BOT_CACHE_DIR", str(world.folder / "cache"))
    return lambda head: Fork(world.fork.path, upstream_dir=world.upstream.path).check("main", head).data


def fates(found):
    return [carry["fate"] for carry in found["rebase"]["carries"]]


def lines(found, key):
    return [line for part in found["rebase"][key] for line in part["lines"]]


def reasons(found):
    return [(c["verdict"], c["reason"]) for c in found["commits"] if c["reason"] != "upstream-commit"]


@pytest.mark.parametrize("shape", SHAPES)
def test_squashing_and_reordering_lose_nothing(world, check, shape):
    world.fork.land(CARRY, IMAGE)
    found = check(rebased(world, release(world), carry("Both", IMAGE[1] | CARRY[1]), shape=shape))
    assert found["rebase"]["tag"] == "v2.0.0"
    assert fates(found) == ["kept", "kept"]
    assert lines(found, "lost_lines") + lines(found, "new_lines") == []


@pytest.mark.parametrize("shape", SHAPES[:3])
def test_a_loss_needs_approval_even_if_no_commit_does(world, check, shape):
    world.fork.land(IMAGE)
    found = check(rebased(world, release(world), shape=shape))
    assert fates(found) == ["lost"]
    assert reasons(found) == [("needs-approval", "rebase-loses")]


def test_a_join_that_loses_nothing_is_valid(world, check):
    world.fork.land(world.pick(1), ("UPSTREAM: <drop>: Pin it", module("pin")))
    found = check(rebased(world, release(world, ("Rewrite part 1", {"pkg/part1.py": code("other")}))))
    assert fates(found) == ["upstream", "dropped"]
    assert reasons(found) == [("valid", "join")]


def test_a_join_that_takes_nothing_of_upstreams_is_not_valid(world, check):
    old = world.fork.land(CARRY)
    found = check(world.fork.merge_commit(old, release(world), "Join", f"{old}^{{tree}}"))
    assert reasons(found) == [("needs-approval", "join")]
    assert "! deleted file" in lines(found, "new_lines")


def test_a_true_merge_that_drops_a_line(world, check):
    old, target = world.fork.land(CARRY), release(world)
    short = world.fork.stack(target, ("-", {"pkg/brand.py": code("brand", 11)}))
    found = check(world.fork.merge_commit(old, target, "Merge", f"{short}^{{tree}}"))
    assert fates(found) == ["changed"]
    assert lines(found, "lost_lines") == [f"+{code('brand').splitlines()[-1]}"]


def test_a_carry_replayed_in_another_place_is_shown(world, check):
    world.fork.land(carry("Check", core(10, "check()\n")))
    found = check(rebased(world, release(world), carry("Check", core(40, "check()\n"))))
    assert [d["line"] for d in found["rebase"]["lost_differences"] + found["rebase"]["new_differences"]] == [11, 41]


def test_a_carry_follows_a_file_that_upstream_moved(world, check):
    world.fork.land(carry("Check", core(10, "check()\n")))
    target = release(world, ("Move", {"pkg/core.py": None, "lib/core.py": "".join(CORE)}))
    assert fates(
        check(rebased(world, target, carry("Check", {"lib/core.py": core(10, "check()\n")["pkg/core.py"]})))
    ) == ["kept"]
    assert fates(check(rebased(world, target))) == ["lost"]


def test_a_file_that_resembles_a_removed_one_is_still_the_forks(world, check):
    world.fork.land(carry("Replace", {"pkg/core.py": None, "pkg/own.py": "".join([*CORE, "own = 1\n"])}))
    shorter = {"pkg/core.py": None, "pkg/own.py": "".join([*CORE[1:], "own = 1\n"])}
    found = check(rebased(world, release(world), carry("Replace", shorter)))
    assert fates(found) == ["changed"]
    assert lines(found, "lost_lines") == [f"+{CORE[0].rstrip()}"]


def test_a_released_picks_own_lines_do_not_go_with_it(world, check):
    subject, _ = world.pick(1)
    world.fork.land((subject, {"pkg/part1.py": code("part1") + "own = 1\n"}))
    assert lines(check(rebased(world, release(world))), "lost_lines") == ["+own = 1"]


@pytest.mark.parametrize(
    "files",
    [
        {"README.md": None},
        {"logo.png": b"\0logo"},
        {"vendor/x/x.go": code("x") + "patched()\n"},
        {"vendor/y/y.go": "y\n"},
        {"a.pb.go": "edited\n"},
        {"a.pb.go": Entry("100755", "made\n")},
        {"a.pb.go": None, "b.pb.go": "made\n"},
        {"empty": ""},
        {"lib": Entry("160000", "1" * 40)},
        {"Cargo.lock": LOCK.format("1.0.9")},
        {"Cargo.toml": '[dependencies]\ntls = { version = "1", features = ["fips"] }\n'},
    ],
    ids=lambda files: " ".join(files),
)
def test_other_kinds_of_loss(world, check, files):
    cargo = {"Cargo.lock": LOCK.format("1.0.0"), "Cargo.toml": '[dependencies]\ntls = "1"\n'}
    world.upstream.land(("Vendor", {"vendor/x/x.go": code("x"), "a.pb.go": "made\n"} | cargo))
    world.fork.set_branch("main", release(world, tag="v1.0.0"))
    world.fork.land(carry("Ours", files))
    assert fates(check(rebased(world, release(world)))) == ["lost"]


@pytest.mark.parametrize(("upstreams", "loses"), [("v0.20.0", False), ("v0.16.0", True)])
def test_a_raised_module_is_lost_only_if_it_goes_backwards(world, check, upstreams, loses):
    world.fork.set_branch("main", release(world, ("Modules", go_mod(net="v0.15.0")), tag="v1.0.0"))
    world.fork.land(carry("Raise", go_mod(net="v0.17.0")))
    found = check(rebased(world, release(world, ("Raise", go_mod(net=upstreams)))))
    assert found["rebase"]["loses"] is loses
    assert any("go backwards" in line for line in found["rebase"]["summary"]) is loses


def test_a_release_branchs_commits_are_not_the_forks(world, check):
    upstream = world.upstream
    upstream.set_branch("release-1", upstream.tip())
    stable = upstream.land(("Twin (#7)", module("twin")), ("Only here (#8)", module("only")), branch="release-1")
    world.fork.git("fetch", "--quiet", upstream.path, "release-1")
    world.fork.set_branch("main", stable)
    world.fork.land(CARRY)
    found = check(rebased(world, release(world, ("The same, otherwise called", module("twin"))), CARRY))
    assert fates(found) == ["kept"]
    assert [change["number"] for change in found["rebase"]["left_behind"]] == [8]


def test_a_removal_is_lost_although_upstream_edited_that_line(world, check):
    world.fork.land(carry("Take it out", {"pkg/core.py": "".join(CORE[:10] + CORE[11:])}))
    edited = {"pkg/core.py": "".join([*CORE[:10], "core_10 = 'edited'\n", *CORE[11:]])}
    assert fates(check(rebased(world, release(world, ("Edit it", edited))))) == ["lost"]


def test_a_title_does_not_stand_for_a_release_branchs_fix(world, check):
    world.upstream.set_branch("release-1", world.upstream.tip())
    stable = world.upstream.land(("Address comments", module("only")), branch="release-1")
    world.fork.git("fetch", "--quiet", world.upstream.path, "release-1")
    world.fork.set_branch("main", stable)
    review = check(rebased(world, release(world, ("Address comments", module("other")))))["rebase"]
    assert review["loses"]
    assert [change["has_twin"] for change in review["left_behind"]] == [True]


def test_a_rebase_after_a_reverted_one_loses_nothing(world, check):
    world.fork.land(CARRY)
    landed = world.fork.open_pull(rebased(world, release(world), CARRY)).merge().merge_commit
    world.fork.land((f'UPSTREAM: <carry>: Revert "Rebase"\n\nThis reverts commit {landed}.', {"pkg/next.py": None}))
    found = check(rebased(world, release(world, ("More", module("more")), tag="v3.0.0"), CARRY))
    assert fates(found) == ["kept", "dropped"]
    assert not found["rebase"]["loses"]


def test_an_old_commit_without_a_prefix_is_invalid_only_if_it_has_changed(world, check):
    world.fork.land(("Quick", module("quick")))
    target = release(world)
    assert reasons(check(rebased(world, target, ("Quick", module("quick")))))[-1] == ("needs-approval", "replayed")
    assert reasons(check(rebased(world, target, ("Quick", {"pkg/quick.py": code("quick", 13)}))))[-1][0] == "invalid"


def test_the_comment_on_many_carries_is_short_and_the_page_has_the_loss(world):
    carries = [carry(f"Adapt part {n}", module(f"own{n}")) for n in range(150)]
    world.fork.land(*carries, IMAGE)
    pull = world.fork.open_pull(rebased(world, release(world), *carries))
    server = world.serve()
    [comment] = eventually(lambda: pull.said("a rebase onto `v2.0.0`"))
    assert "150 old commits of the branch, replayed unchanged" in comment
    assert len([line for line in comment.splitlines() if line]) < 32
    world.settle()
    assert "image_11" in server.get(f"/pulls/acme/widgets/{pull.number}")[1]


def test_the_review_follows_the_base(world):
    world.fork.land(CARRY)
    pull = world.fork.open_pull(rebased(world, release(world), CARRY))
    runtime, job = world.runtime(), Job(kind="thread", repository="acme/widgets", number=pull.number)
    perform(runtime, world.store, job)
    world.fork.land(IMAGE)
    perform(runtime, world.store, job)
    assert pull.said("Of the branch's 2 old commits: 2 kept.")

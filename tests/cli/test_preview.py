import json

from tests.repos import git, module
from tests.world import CARRY


def test_preview_says_what_would_be_blocked_and_what_would_fit(world, cli):
    merges = [
        ("dev", world.pick(5)),
        ("dev", CARRY),
        ("image-robot", ("Update the image", module("image"))),
        ("dev", ("NO-ISSUE: Tidy", module("one"))),
        ("dev", ("NO-ISSUE: Tidy more", module("two"))),
        ("abbot", ("Hurry", module("three"))),
    ]
    for opener, change in merges:
        pull = world.open(change)
        pull.merge(message=f"Merge pull request #{pull.number} from {opener}/topic\n\n{change[0]}")
    clone = world.clone()
    refs, calls = git(clone, "for-each-ref"), len(world.hub.calls)
    found = json.loads(cli(clone, "preview", "--last", 6, "--format", "json", online=False).stdout)
    assert [merge["verdict"] for merge in found["merges"]] == [*["invalid"] * 4, "needs-approval", "valid"]
    assert found["would_fit"] == {
        "prefixes": ["NO-ISSUE:"],
        "automation": ["image-robot"],
        "unblocked": 3,
        "uncited": 0,
        "unprefixed": 1,
    }
    assert git(clone, "for-each-ref") == refs
    assert len(world.hub.calls) == calls

    policy = world.folder / "policy.yaml"
    policy.write_text('prefixes: ["NO-ISSUE:"]\nautomation: image-robot\n')
    assert "1 would have been blocked" in cli(clone, "preview", "--last", 6, "--config", policy, online=False).stdout


def test_preview_judges_only_the_branchs_own_merges_and_leads_with_the_totals(world, cli):
    world.pick(4)
    world.fork.git("fetch", "--quiet", world.upstream.path, "main")
    world.fork.set_branch("main", world.upstream.tip())
    world.open(CARRY).merge()
    world.fork.set_branch("release-1", world.fork.tip())
    world.fork.land(("UPSTREAM: <carry>: Later", module("later")))
    world.upstream_pull(5, ("Add it", module("it")), merge="squash")
    world.fork.land(("UPSTREAM: 5: Add it (#5)", module("it")), ("Hurry (#9)", module("hurry")), branch="release-1")
    clone = world.clone()

    def numbers(branch):
        done = cli(clone, "preview", branch, "--format", "json", online=False)
        return [merge["number"] for merge in json.loads(done.stdout)["merges"]]

    assert numbers("release-1") == [9, None]
    assert numbers("main") == [None, 1]
    assert cli(clone, "preview", "release-1", online=False).stdout.splitlines()[1:5] == [
        "Of 2 merges:",
        "   1 would have passed",
        "   1 would have been blocked",
        "        1 for a subject without a prefix",
    ]

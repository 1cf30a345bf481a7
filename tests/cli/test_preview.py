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
    }
    assert git(clone, "for-each-ref") == refs
    assert len(world.hub.calls) == calls

    policy = world.folder / "policy.yaml"
    policy.write_text('prefixes: ["NO-ISSUE:"]\nautomation: image-robot\n')
    assert "1 would have been blocked" in cli(clone, "preview", "--last", 6, "--config", policy, online=False).stdout

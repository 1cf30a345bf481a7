"""Manifests by module, and which generated files are excused."""

import pytest

from bot.messages.text import Plain
from bot.messages.verdicts import explain
from tests.offline import judge
from tests.repos import code, go_mod, module, vendored
from tests.world import CARRY

OLD = {"crypto": "v0.1.0", "net": "v0.15.0", "sys": "v0.1.0 // indirect"}
SYS = {"sys": "v0.13.0 // indirect"}


def shown(judgement):
    return {difference.path for difference in judgement.comparison.differences if difference.kind == "source"}


@pytest.mark.parametrize(
    ("pick", "reason"),
    [
        (go_mod(**OLD | {"net": "v0.17.0"}), "merged"),
        (go_mod(**OLD | {"net": "v0.20.0", "crypto": "v0.2.0"}), "merged"),
        (go_mod(**OLD | SYS), "unrelated"),
        (go_mod(**OLD | SYS | {"crypto": "v0.4.0"}), "unrelated"),
        (go_mod(**OLD | {"net": "v0.17.0", "crypto": "v0.0.9"}), "downgrade"),
        (go_mod("replace golang.org/x/crypto => golang.org/x/crypto v0.0.9", **OLD | {"net": "v0.17.0"}), "downgrade"),
        (go_mod("replace golang.org/x/net => golang.org/x/net v0.15.0", **OLD | {"net": "v0.17.0"}), "unrelated"),
        (go_mod("replace golang.org/x/net v0.0.1 => golang.org/x/net v0.17.0", **OLD), "unrelated"),
    ],
)
def test_the_same_bump_raises_what_upstreams_is_about(case, pick, reason):
    case.given(both=go_mod(**OLD))
    case.lands(go_mod(**OLD | SYS | {"net": "v0.17.0"}))
    assert case.related(pick).reason == reason


def test_a_title_says_which_of_several_direct_modules_is_meant(case):
    case.given(both=go_mod(**OLD))
    case.lands(go_mod(**OLD | {"net": "v0.17.0", "crypto": "v0.9.0"}), title="Bump golang.org/x/net")
    assert case.pick(go_mod(**OLD | {"crypto": "v0.4.0"})).reason == "unrelated"


def test_one_module_may_be_taken_from_a_wholesale_update(case):
    def modules(version):
        return {f"dep{n}": version for n in range(12)}

    case.given(both=go_mod(**OLD, **modules("v1.0.0")))
    case.lands(go_mod(**OLD | SYS, **modules("v1.1.0")))
    assert case.related(go_mod(**OLD | SYS, **modules("v1.0.0"))).reason == "merged"


def test_going_down_to_upstreams_version_needs_approval(case):
    case.given(upstream=go_mod(net="v0.15.0"), fork=go_mod(net="v0.23.0"))
    case.lands(go_mod(net="v0.17.0"))
    assert case.pick(go_mod(net="v0.17.0")).reason == "downgrade"


def test_a_bump_that_stops_short_says_so_first(case):
    case.given(upstream=go_mod(net="v0.15.0"), fork=go_mod(net="v0.9.0"))
    case.lands(go_mod(net="v0.17.0"))
    words = explain(case.related(go_mod(net="v0.10.0")), Plain())
    assert words.startswith("It leaves golang.org/x/net at v0.10.0, short of upstream's v0.17.0.")


@pytest.mark.parametrize(
    ("path", "upstream_also", "policy", "is_shown"),
    [
        ("api_generated.go", {}, {}, True),
        ("api_generated.go", {"other.pb.go": "x\n"}, {}, False),
        ("api_generated.go", {}, {"generated": ["api_generated.go"]}, False),
        ("vendor/example.com/tls/tls.go", {"other.pb.go": "x\n"}, {}, True),
        ("vendor/example.com/tls/tls.go", {}, {"generated": ["vendor/"]}, True),
    ],
)
def test_a_generated_file_must_be_explained(case, path, upstream_also, policy, is_shown):
    case.lands(module("fix") | upstream_also)
    assert (path in shown(case.related(module("fix") | {path: "skipVerify = true\n"}, **policy))) is is_shown


def test_too_much_foreign_vendored_code_needs_approval(case):
    case.lands(module("fix"))
    assert case.related(module("fix"), {"vendor/x/x.go": code("x", 2500)}).reason == "too-many-differences"


@pytest.fixture
def bump(case):
    case.given(upstream=go_mod(net="v0.15.0"), fork=vendored("v0.15.0"))
    case.lands(go_mod(net="v0.17.0"))
    return case


def test_only_files_inside_the_bumped_module_are_excused(bump):
    extra = {"vendor/golang.org/x/net/OWNERS": "approvers: [a]\n", "vendor/golang.org/x/network/a.go": "package a\n"}
    judgement = bump.related(vendored("v0.17.0") | extra)
    assert judgement.verdict == "valid"
    assert shown(judgement) == {"vendor/golang.org/x/network/a.go"}


def test_a_file_that_upstream_vendored_at_the_same_version_must_be_the_same(case):
    case.given(both=vendored("v0.15.0"))
    case.lands(vendored("v0.17.0"))
    assert shown(case.pick(vendored("v0.17.0", net="package net\nvar skip = true\n"))) == {
        "vendor/golang.org/x/net/net.go"
    }


def test_go_mod_and_the_listing_must_agree(bump):
    assert bump.pick(go_mod(net="v0.17.0")).reason == "stale-vendor"
    claimed = {"vendor/modules.txt": vendored("v0.17.0")["vendor/modules.txt"] + "# example.com/evil v1.0.0\n"}
    assert bump.pick(vendored("v0.17.0") | claimed | {"vendor/example.com/evil/a.go": "x\n"}).reason == "stale-vendor"


def test_a_later_commit_may_do_the_vendoring(world, bump):
    judgements = judge(world, ("UPSTREAM: 5: Fix", go_mod(net="v0.17.0")), (CARRY[0], vendored("v0.17.0")))
    assert [judgement.reason for judgement in judgements] == ["merged", "carry"]


def test_pick_says_how_to_bring_vendor_along(world, bump, cli):
    assert "go mod tidy && go mod vendor" in cli(world.clone(), "pick", 5, online=False).stderr

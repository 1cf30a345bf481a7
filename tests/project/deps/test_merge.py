import pytest

from bot.project.deps.merge import merge_go_mod
from tests.repos import go_mod

FORKED = "replace golang.org/x/net => example.com/fork/net v1.0.0"


def merged(*sides):
    lines = merge_go_mod(*(side["go.mod"].splitlines(keepends=True) for side in sides))
    return lines and [line.strip() for line in lines if line.strip()]


@pytest.mark.parametrize(
    ("upstream", "fork", "expected"),
    [
        (go_mod(net="v0.10.0", sys="v0.2.0"), go_mod(net="v0.9.0", sys="v0.3.0"), go_mod(net="v0.10.0", sys="v0.3.0")),
        (go_mod(net="v0.2.0"), go_mod(net="v0.1.0", sys="v0.3.0"), go_mod(net="v0.2.0")),
        (go_mod(net="v0.2.0", sys="v0.1.0"), go_mod(net="v0.1.0"), go_mod(net="v0.2.0")),
        (go_mod(net="v0.2.0"), go_mod(net="v0.1.0", sys="v0.1.0", own="v1.0.0"), go_mod(net="v0.2.0", own="v1.0.0")),
        (go_mod(net="v0.2.0"), go_mod("// Why.", FORKED, net="v0.1.0"), go_mod("// Why.", FORKED, net="v0.2.0")),
        (
            go_mod("replace golang.org/x/net => ./net", net="v0.1.0"),
            go_mod(FORKED, net="v0.1.0"),
            go_mod(FORKED, net="v0.1.0"),
        ),
    ],
    ids=["higher", "dropped upstream", "dropped by the fork", "added", "replaced", "both replace"],
)
def test_by_module(upstream, fork, expected):
    assert merged(go_mod(net="v0.1.0", sys="v0.1.0"), upstream, fork) == merged(expected, expected, expected)


def test_anything_else_is_left_to_a_person():
    assert merged(go_mod(net="v0.1.0"), go_mod(net="v0.2.0"), go_mod("exclude a.b/c v1.0.0", net="v0.3.0")) is None

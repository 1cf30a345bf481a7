"""The examples are from each ecosystem's own specification or documentation."""

from itertools import combinations

import pytest

from bot.project.versions import order

ASCENDING = [
    (
        order.semantic,
        "1.0.0-alpha 1.0.0-alpha.1 1.0.0-alpha.beta 1.0.0-beta 1.0.0-beta.2 1.0.0-beta.11 1.0.0-rc.1 1.0.0",
    ),
    (order.semantic, "1.0.0-rc10 1.0.0-rc9 1.0.0 1.9.0 1.10.0"),
    (order.semantic, "v0.0.0-20220101000000-ffffffffffff v0.0.0-20230101000000-000000000000 v1.2.3"),
    (order.semantic, "v1.2.3 v1.2.4-0.20230101000000-abcdefabcdef v1.2.4-rc.1 v1.2.4"),
    (order.python, "1.dev0 1.0.dev456 1.0a1 1.0a2.dev456 1.0a12 1.0b2.post345 1.0rc1 1.0 1.0+abc.5 1.0.post456 1.0.15"),
    (order.python, "1.0.dev1 1.0a1 2024.1 1!0.1"),
    (order.java, "1.0-alpha-1 1.0-beta-1 1.0.M1 1.0.RC1 1.0-SNAPSHOT 1.0.Final 1.0.SP1 1.0.1"),
    (order.java, "2.13.4 2.13.4.redhat-00001 2.13.4.redhat-00002 2.13.4.1 2.13.5"),
    (order.java, "5.2.0.RC2 5.2.0.RELEASE 5.2.3.RELEASE 5.2.10.RELEASE 5.3.0"),
    (order.go_release, "1.20rc1 1.20 1.20.1 1.21.9 1.22 1.22rc1 1.22rc2 1.22.0 go1.22.1 go1.22.10-custom"),
    (order.ruby, "0.9 1.0.a.2 1.0.b1 1.0 1.0.1 1.10"),
    (order.dotnet, "1.0.1-aaa 1.0.1-alpha10 1.0.1-alpha2 1.0.1-rc.2 1.0.1-rc.10 1.0.1 1.0.1.1"),
]


@pytest.mark.parametrize(("parse", "texts"), ASCENDING)
def test_order(parse, texts):
    assert [
        (x, y) for x, y in combinations(texts.split(), 2) if not parse(x) < parse(y) or not parse(y) > parse(x)
    ] == []


@pytest.mark.parametrize(
    ("parse", "one", "other"),
    [
        (order.java, "5.0.0.RELEASE", "5.0.0"),
        (order.java, "1.0.Final", "1"),
        (order.semantic, "v2.0.0+incompatible", "2.0"),
        (order.python, "1.0", "1.0.0"),
        (order.go_release, "1.20", "go1.20.0"),
    ],
)
def test_equals(parse, one, other):
    assert parse(one) == parse(other)


@pytest.mark.parametrize("parse", [*dict.fromkeys(order.ECOSYSTEMS.values()), order.go_release])
@pytest.mark.parametrize("text", ["", " ", "latest", "helm-chart-4.0.0", "1" * 5000])
def test_what_is_no_version_has_no_order(parse, text):
    assert parse(text) is None

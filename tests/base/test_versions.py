import pytest

from bot.base.versions import version_key


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("v1.9.0", "v1.10.0"),
        ("v1.0.0-rc.9", "v1.0.0-rc.10"),
        ("v1.0.0-rc.10", "v1.0.0"),
        ("v1.0.0-alpha.2", "v1.0.0-beta.1"),
        ("v0.0.0-20220101000000-ffffffffffff", "v0.0.0-20230101000000-000000000000"),
        ("v1.2.3", "v1.2.4-0.20230101000000-abcdefabcdef"),
        ("v1.2.4-0.20230101000000-abcdefabcdef", "v1.2.4-rc.1"),
        ("1.21rc2", "go1.21.0"),
        ("2.0", "2.0.post1"),
        ("", "v0.0.0-20220101000000-ffffffffffff"),
    ],
)
def test_order(earlier, later):
    assert version_key(earlier) < version_key(later)


@pytest.mark.parametrize(("one", "other"), [("1.21", "1.21.0"), ("v2.0.0+incompatible", "v2.0.0")])
def test_equals(one, other):
    assert version_key(one) == version_key(other)

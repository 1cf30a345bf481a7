import pytest

from bot.tasks.follow.target import final_releases

TAGS = "v1.9.0 v1.10.0 v1.11.0-rc.1 v1.11.0rc1 v1.10.1-k3s1 v2.0.0-0 vault-3.0.0 api/v9.0.0"
TAGS += " 5.2.3.RELEASE 5.3.0.M1 REL_16_2"


@pytest.mark.parametrize(
    ("pattern", "highest"),
    [
        ("v*", "v1.10.0"),
        ("v1.9.*", "v1.9.0"),
        ("v*-k3s*", "v1.10.1-k3s1"),
        ("5.*", "5.2.3.RELEASE"),
        ("api/*", "api/v9.0.0"),
        ("REL_*", "REL_16_2"),
        ("v3.*", None),
    ],
)
def test_the_highest_release_is_never_a_candidate_or_another_products(pattern, highest):
    found = final_releases({f"tags/{tag}": "0" * 40 for tag in TAGS.split()}, pattern)
    assert (found[-1].tag if found else None) == highest

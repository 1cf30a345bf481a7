import pytest

from bot.base.references import PullReference, parse_pull_reference


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("5", PullReference(5)),
        ("#5", PullReference(5)),
        ("Up/Widgets#5", PullReference(5, "up/widgets")),
        ("https://github.com/up/widgets/pull/5", PullReference(5, "up/widgets", "https://github.com")),
        ("https://github.com/up/widgets/pull/5/files#diff-1", PullReference(5, "up/widgets", "https://github.com")),
        ("https://user:secret@github.com/up/widgets/pull/5", None),
        ("https://github.com/up/widgets/issues/5", None),
        ("up/widgets5", None),
        ("5/files", None),
        ("\u0665", None),
        ("", None),
    ],
)
def test_forms(text, expected):
    assert parse_pull_reference(text) == expected


@pytest.mark.parametrize(
    ("host", "expected"), [("www.github.com", True), ("redirect.github.com", True), ("x.org", False)]
)
def test_the_server_of_a_link(host, expected):
    assert parse_pull_reference(f"https://{host}/a/b/pull/5").may_be_on("https://github.com") is expected

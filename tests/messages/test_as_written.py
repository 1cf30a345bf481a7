import pytest

from bot.base.diff import Line
from bot.messages.as_written import as_written, diff_as_written, lines_as_written

WALES = "\U0001f3f4\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f"


@pytest.mark.parametrize(
    ("text", "code", "shown"),
    [
        (f"Go {WALES}", True, f"Go {WALES}"),
        ("a\u200fb", False, "a\u200fb"),
        ("a\u200fb", True, "a<U+200F>b"),
        ("a\u202eb", False, "a<U+202E>b"),
        ("a\U000e0067", False, "a<U+E0067>"),
    ],
)
def test_only_what_could_disguise_is_spelt_out(text, code, shown):
    assert as_written(text, code=code) == shown


def test_a_carriage_return_shows_only_where_it_may_be_the_difference():
    assert lines_as_written(["a\r", "b\r"]) == ["a", "b"]
    assert lines_as_written(["a\r", "a"]) == ["a␍", "a"]


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("a - b", "a \u2212 b", "a \u2212<U+2212> b"),
        ("\u043e\u043d", "\u03bf\u043d", "\u03bf<U+03BF>\u043d"),
        ("\u043e\u043d", "\u0430\u043d", "\u0430\u043d"),
    ],
)
def test_a_character_gets_its_code_only_where_it_replaces_one_of_another_alphabet(old, new, shown):
    assert diff_as_written([Line("-", old), Line("+", new)])[1].text == shown

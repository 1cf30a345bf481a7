from hypothesis import given
from hypothesis import strategies as st

from bot.base.linediff import edits, matches

LINES = st.lists(st.sampled_from(["a", "b", "c", "d", "e", "f", "}", ""]), max_size=30)


@given(LINES, LINES)
def test_the_edits_turn_one_into_the_other(old, new):
    result = list(old)
    for edit in reversed(edits(old, new)):
        result[edit.start : edit.end] = new[edit.new_start : edit.new_end]
    assert result == new


def test_a_brace_does_not_outweigh_a_line_that_stands_once():
    assert matches(["a", "}", "}", "}"], ["}", "}", "}", "a", "b"]) == {0: 3}

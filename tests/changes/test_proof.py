"""Where a file has a hunk. Each word below stands for a line."""

import pytest

from bot.base.linediff import Text
from bot.changes.locate.model import HunkPlace
from bot.changes.locate.proof import Hunks

NOWHERE, IN_ORDER, IN_PLACE = HunkPlace


@pytest.mark.parametrize(
    ("before", "after", "file", "places"),
    [
        ("a b c", "a fix b c", "x a fix b c y", [IN_PLACE]),
        ("a b c", "a fix b c", "a own fix b c", [IN_PLACE]),
        ("a b c", "a fix b c", "a #if0 fix b c", [IN_ORDER]),
        ("a b c", "a fix b c", "a own fix more b c", [IN_ORDER]),
        ("a b c d", "a fix b c d", "a b c fix d", [NOWHERE]),
        ("a b c", "a one two b c", "a one b c", [NOWHERE]),
        ("a b c", "a one two b c", "a two one b c", [NOWHERE]),
        ("a bad b", "a fix b", "a bad fix b", [NOWHERE]),
        ("a bad b", "a fix b", "a bad2 fix b", [IN_ORDER]),
        ("a bad b", "a b", "a b", [IN_PLACE]),
        ("a bad b", "a b", "a bad b", [NOWHERE]),
        ("read x y delete x y", "read x fix y delete x fix y", "read x fix y delete x y", [IN_ORDER, NOWHERE]),
        ("read x fix y delete x y", "read x fix y delete x fix y", "read x fix y delete x y", [NOWHERE]),
        ("a b c d", "a c b d", "a b c d", [NOWHERE, NOWHERE]),
    ],
)
def test_places(before, after, file, places):
    before, after, file = (Text(words.split()) for words in (before, after, file))
    assert list(Hunks(before, after).places(file).values()) == places

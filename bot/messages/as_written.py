"""Text in which nothing hides. It suits code anywhere, and prose on a page, where a browser isolates each script."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from bot.base.diff import Line, texts_of

_FLAG = re.compile("(\U0001f3f4[\U000e0030-\U000e0039\U000e0061-\U000e007a]{2,7}\U000e007f)")
_HIDDEN = ("Cc", "Cf", "Cs", "Zl", "Zp")
_MOST_COMPARED = 50
_JOINERS = "\u200c\u200d"
_BLANKS = {" ": "\u00b7", "\t": "\u2192", "\r": "\r"}
# Prose needs direction marks and soft hyphens. In code they could disguise what runs.
_IN_PROSE = "\u200e\u200f\u061c\u00ad"


def as_written(text: object, most: int = 2000, *, code: bool = False) -> str:
    """What could hide or reorder text is spelt out, as in `<U+202E>`."""
    whole = str(text)
    kept = "\t" + _JOINERS + ("" if code else _IN_PROSE)
    cut = whole if len(whole) <= most else f"{whole[: most - 1]}…"
    if cut.isprintable():
        return cut

    def shown(character: str) -> str:
        hidden = unicodedata.category(character) in _HIDDEN and character not in kept
        return f"<U+{ord(character):04X}>" if hidden else character

    return "".join(part if _FLAG.fullmatch(part) else "".join(map(shown, part)) for part in _FLAG.split(cut))


def code_as_written(text: object, most: int = 2000) -> str:
    return as_written(re.sub(r"\r\Z", "␍", str(text)), most, code=True)


def diff_as_written(lines: Sequence[Line], most: int = 2000) -> list[Line]:
    """The lines, with no difference left invisible.

    Where two lines look alike, their blanks are drawn, and a letter from another alphabet is followed by its code.
    """
    removed = set(texts_of("-", lines))
    added = set(texts_of("+", lines))
    twins = set(map(_looks, removed)) & set(map(_looks, added))
    look_alikes = _look_alikes(removed - added, added - removed) | _look_alikes(added - removed, removed - added)

    def drawn(line: Line) -> str:
        text = line.text
        if line.is_unchanged or (text in removed and text in added):
            return text
        start = 0 if _looks(text) in twins else len(text.rstrip())
        blanks = (_BLANKS.get(c) or (f"<U+{ord(c):04X}>" if _is_blank(c) else c) for c in text[start:])
        coded = {ord(c): f"{c}<U+{ord(c):04X}>" for c in look_alikes.get(text, "")}
        return (text[:start] + "".join(blanks)).translate(coded)

    texts = lines_as_written(list(map(drawn, lines)), most)
    return [Line(line.sign, text) for line, text in zip(lines, texts, strict=True)]


def _looks(text: str) -> str:
    return "".join(c for c in text if not _is_blank(c))


def _look_alikes(texts: set[str], others: set[str]) -> dict[str, set[str]]:
    """For each text that differs from one of the others only in the alphabets of some letters: those letters."""
    found = {}
    foreign = [text for text in texts if not text.isascii()]
    by_length = defaultdict(list)
    for other in map(_looks, sorted(others) if foreign else ()):
        by_length[len(other)].append(other)
    for text in foreign:
        looks = _looks(text)
        for other in by_length[len(looks)][:_MOST_COMPARED]:
            if all(a == b or _alphabet(a) != _alphabet(b) for a, b in zip(looks, other, strict=True)):
                found[text] = {a for a, b in zip(looks, other, strict=True) if a != b and not a.isascii()}
    return found


def _alphabet(character: str) -> str:
    return "ASCII" if character.isascii() else unicodedata.name(character, "").partition(" ")[0]


def _is_blank(character: str) -> bool:
    return unicodedata.category(character) in (*_HIDDEN, "Zs", "Mn")


def lines_as_written(lines: Sequence[str], most: int = 2000) -> list[str]:
    """A carriage return at the end is shown only where other lines lack it, since it may be the difference."""
    if all(line.endswith("\r") for line in lines):
        lines = [line[:-1] for line in lines]
    return [code_as_written(line, most) for line in lines]

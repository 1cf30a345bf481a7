"""Text for a web page, where a browser can show any script and keep each one's direction to itself."""

import re
import unicodedata
from collections.abc import Sequence

_FLAG = re.compile("(\U0001f3f4[\U000e0030-\U000e0039\U000e0061-\U000e007a]{2,7}\U000e007f)")
_HIDDEN = ("Cc", "Cf", "Cs", "Zl", "Zp")
_JOINERS = "\u200c\u200d"
# Prose needs direction marks and soft hyphens. In code they could disguise what runs.
_IN_PROSE = "\u200e\u200f\u061c\u00ad"


def as_written(text: object, most: int = 2000, *, code: bool = False) -> str:
    """What could hide or reorder text is spelt out, as in `<U+202E>`."""
    whole, kept = str(text), "\t" + _JOINERS + ("" if code else _IN_PROSE)
    cut = whole if len(whole) <= most else f"{whole[: most - 1]}…"
    if cut.isprintable():
        return cut

    def shown(character: str) -> str:
        hidden = unicodedata.category(character) in _HIDDEN and character not in kept
        return f"<U+{ord(character):04X}>" if hidden else character

    return "".join(part if _FLAG.fullmatch(part) else "".join(map(shown, part)) for part in _FLAG.split(cut))


def code_as_written(text: object, most: int = 2000) -> str:
    return as_written(re.sub(r"\r\Z", "␍", str(text)), most, code=True)


def lines_as_written(lines: Sequence[str], most: int = 2000) -> list[str]:
    """A carriage return at the end is shown only where other lines lack it, since it may be the difference."""
    if all(line.endswith("\r") for line in lines):
        lines = [line[:-1] for line in lines]
    return [code_as_written(line, most) for line in lines]

"""A difference for a web page: numbered lines, in pieces with their syntax class and marks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate, groupby
from typing import Any

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, Keyword, Name, Number, String
from pygments.util import ClassNotFound

from bot.base.diff import Line
from bot.changes import Difference
from bot.messages.differences import lines_to_show

# Lexers and the search for marks are slow on long lines, which people do not write.
_LONGEST_COLOURED = 400
_WORD = re.compile(r"\w+|\s+|.")
_CLASSES = (
    (Comment, "comment"),
    (Keyword, "keyword"),
    (String, "string"),
    (Number, "number"),
    (Name.Function, "name"),
    (Name.Class, "name"),
    (Name.Tag, "name"),
)


@dataclass(frozen=True)
class Piece:
    text: str
    syntax: str
    # It is where this line differs from the one that it replaces, or that replaces it.
    marked: bool


@dataclass(frozen=True)
class NumberedLine:
    sign: str
    # In the commit's file; None for a line that is not there.
    number: int | None
    pieces: list[Piece]


def highlighted(path: str, first_change: int, written: Sequence[str], *, is_rebase: bool = False) -> list[NumberedLine]:
    """`written` are a difference's lines, as its JSON has them."""
    difference = Difference(path, first_change, tuple(map(Line.parse, written)))
    lines = lines_to_show(difference, is_rebase=is_rebase)
    signs = [line.sign for line in lines]
    texts = [line.text for line in lines]
    syntax = _syntax(path, signs, texts)
    marks = _marks(signs, texts)
    number = difference.start
    found = []
    for index, (sign, text) in enumerate(zip(signs, texts, strict=True)):
        classes = syntax.get(index, [])
        styles = [(classes[i] if i < len(classes) else "", i in marks.get(index, ())) for i in range(len(text))]
        runs = groupby(zip(text, styles, strict=True), key=lambda pair: pair[1])
        pieces = [Piece("".join(character for character, _ in run), *style) for style, run in runs]
        found.append(NumberedLine(sign, None if sign == "-" or not first_change else number, pieces))
        number += sign != "-"
    return found


def _syntax(path: str, signs: Sequence[str], texts: Sequence[str]) -> dict[int, list[str]]:
    """The class of each character. Each side is read as a whole, since a comment may span lines."""
    lexer = _lexer(path.rpartition("/")[2])
    found = {}
    for other_side in "+-" if lexer else ():
        places = [
            i for i, sign in enumerate(signs) if sign not in (other_side, "!") and len(texts[i]) <= _LONGEST_COLOURED
        ]
        tokens = lexer.get_tokens_unprocessed("".join(f"{texts[i]}\n" for i in places)) if lexer else ()
        classes = [name for _, kind, text in tokens for name in [_class_of(kind)] * len(text)]
        at = 0
        for index in places:
            found[index] = classes[at : at + len(texts[index])]
            at += len(texts[index]) + 1
    return found


@lru_cache(maxsize=256)
def _lexer(name: str) -> Lexer | None:
    try:
        return get_lexer_for_filename(name)
    except ClassNotFound:
        return None


def _class_of(kind: Any) -> str:
    return next((name for family, name in _CLASSES if kind in family), "")


def _marks(signs: Sequence[str], texts: Sequence[str]) -> dict[int, set[int]]:
    found: dict[int, set[int]] = {}
    for run in re.finditer(r"(-+)(\++)", "".join(signs)):
        for old, new in zip(range(*run.span(1)), range(*run.span(2)), strict=False):
            if max(len(texts[old]), len(texts[new])) <= _LONGEST_COLOURED:
                found |= zip((old, new), _changed_places(texts[old], texts[new]), strict=False)
    return found


def _changed_places(old: str, new: str) -> list[set[int]]:
    """The places at which two lines differ. It is empty if they have little in common."""
    words = [_WORD.findall(text) for text in (old, new)]
    matcher = SequenceMatcher(None, words[0], words[1], autojunk=False)
    if matcher.ratio() < 0.5:
        return []
    starts = [[0, *accumulate(map(len, side))] for side in words]
    changes = [code[1:] for code in matcher.get_opcodes() if code[0] != "equal"]
    return [
        {place for a, b, _, _ in changes for place in range(starts[0][a], starts[0][b])},
        {place for _, _, a, b in changes for place in range(starts[1][a], starts[1][b])},
    ]

"""Code on a web page, in the order in which it is written.

A browser turns a row of right-to-left words around, with the commas and quotes between them. Two fields of a CSV line
would then change places, so each such word is isolated.
"""

import unicodedata
from itertools import groupby

from markupsafe import Markup, escape

from bot.messages.as_written import code_as_written

# Unicode's classes for right-to-left letters and Arabic digits, and for the marks and joiners within a word.
_RIGHT_TO_LEFT = ("R", "AL", "AN")
_WITHIN_A_WORD = ("NSM", "BN")


def in_written_order(text: str) -> Markup:
    if text.isascii():
        return escape(text)
    runs = [
        "".join(run) for _, run in groupby(text, key=lambda each: _has_class(each, _RIGHT_TO_LEFT + _WITHIN_A_WORD))
    ]
    return Markup().join(
        Markup("<bdi>{}</bdi>").format(run) if _has_class(run, _RIGHT_TO_LEFT) else run for run in runs
    )


def _has_class(text: str, classes: tuple[str, ...]) -> bool:
    return any(unicodedata.bidirectional(character) in classes for character in text)


def code_markup(text: object, most: int = 2000) -> Markup:
    return in_written_order(code_as_written(text, most))

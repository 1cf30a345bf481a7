"""Finding the commands in a comment."""

import hashlib
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from html.parser import HTMLParser

from markdown_it import MarkdownIt

_COMMAND = re.compile(r" {0,3}/([A-Za-z][A-Za-z-]*)(?:[ \t\xa0]+(.*)|[.,!:;]+(?:\s.*)?)?")
_CANDIDATE = re.compile(r"^ {0,3}/(?=[A-Za-z])", re.M)
_HIDING_TAGS = ("blockquote", "code", "pre", "kbd", "samp", "tt", "q", "script", "style", "textarea")
MOST_COMMANDS = 50


@dataclass(frozen=True)
class Call:
    name: str
    words: tuple[str, ...] = ()
    # It is indented below a line of prose, so it may be the rest of that sentence.
    may_be_prose: bool = field(default=False, compare=False)


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark")


@lru_cache(maxsize=512)
def parse_commands(body: str) -> tuple[Call, ...]:
    """Commands start a line, or follow up to three spaces. They count only as the writer's own, visible words."""
    lines = re.split(r"\r\n?|\n", body)
    candidates = {n: match for n, line in enumerate(lines) if (match := _COMMAND.fullmatch(line.rstrip()))}
    if not candidates:
        return ()
    # Each such line gets a tag that the text cannot contain, and the parser shows which tags end up as plain text.
    tag = f"t{hashlib.sha256(body.encode(errors='replace')).hexdigest()[:16]}"
    tagged = "\n".join(line.replace("/", f"{tag}{n}t/", 1) if n in candidates else line for n, line in enumerate(lines))
    shown = map(int, re.findall(rf"{tag}(\d+)t", "\n".join(_OwnWords(_parser().render(tagged)).words)))

    def call(n: int) -> Call:
        is_below_prose = n > 0 and bool(lines[n - 1].strip()) and n - 1 not in candidates
        name, words = candidates[n].groups("")
        return Call(name.lower(), tuple(words.split()), is_below_prose and lines[n].startswith(" "))

    return tuple(map(call, shown))[:MOST_COMMANDS]


def may_hold_command(body: str) -> bool:
    """A cheap first test, for the webhook."""
    return bool(_CANDIDATE.search(body))


class _OwnWords(HTMLParser):
    """The text of a rendered comment, outside quotes, code, tags and HTML comments."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.words: list[str] = []
        self._open: Counter[str] = Counter()
        # Never closed, so that what an unfinished comment or tag swallows stays swallowed.
        with suppress(AssertionError):  # how it gives up on a malformed declaration
            self.feed(f"{html}<end>")

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._open[tag] += tag in _HIDING_TAGS

    def handle_endtag(self, tag: str) -> None:
        self._open[tag] = max(0, self._open[tag] - 1)

    def handle_data(self, data: str) -> None:
        if not any(self._open[tag] for tag in _HIDING_TAGS):
            self.words.append(data)

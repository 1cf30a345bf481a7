"""Finding the commands in a comment."""

import hashlib
import re
from dataclasses import dataclass
from functools import cache, lru_cache

from markdown_it import MarkdownIt

_COMMAND = re.compile(r"/([A-Za-z][A-Za-z-]*)(?:[ \t\xa0]+(.*)|[.,!:;]+(?:\s.*)?)?")
_CANDIDATE = re.compile(r"^/(?=[A-Za-z])", re.M)
_HIDING_TAG = re.compile(r"<(/?)(?:code|pre|blockquote|kbd|samp|tt)(?=[\s>])[^<>]*>", re.I)
MOST_COMMANDS = 50


@dataclass(frozen=True)
class Call:
    name: str
    words: tuple[str, ...] = ()


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark")


@lru_cache(maxsize=512)
def parse_commands(body: str) -> tuple[Call, ...]:
    """Commands start a line, and count only where a reader sees them as the writer's own words."""
    lines = re.split(r"\r\n?|\n", body)
    candidates = {n: match for n, line in enumerate(lines) if (match := _COMMAND.fullmatch(line.rstrip()))}
    if not candidates:
        return ()
    # Each such line gets a tag that the text cannot contain, and the parser shows which tags end up as plain text.
    tag = f"t{hashlib.sha256(body.encode(errors='replace')).hexdigest()[:16]}"
    tagged = "\n".join(f"{tag}{n}t{line}" if n in candidates else line for n, line in enumerate(lines))
    shown = [candidates[int(n)] for n in re.findall(rf"{tag}(\d+)t", "\n".join(_plain_text(tagged)))]
    return tuple(Call(match[1].lower(), tuple((match[2] or "").split())) for match in shown[:MOST_COMMANDS])


def may_hold_command(body: str) -> bool:
    """A cheap first test, for the webhook."""
    return bool(_CANDIDATE.search(body))


def _plain_text(markdown: str) -> list[str]:
    found: list[str] = []
    quotes = html_depth = 0
    in_comment = False
    for block in _parser().parse(markdown):
        quotes += {"blockquote_open": 1, "blockquote_close": -1}.get(block.type, 0)
        for token in block.children or [block]:
            if token.type in ("html_block", "html_inline"):
                # HTML can open here and close several Markdown blocks later.
                opened, closed = token.content.rfind("<!--"), token.content.rfind("-->")
                in_comment = opened > closed or (in_comment and closed < 0)
                for tag in _HIDING_TAG.finditer(token.content):
                    html_depth = max(0, html_depth + (-1 if tag[1] else 1))
            elif token.type == "text" and not (quotes or html_depth or in_comment):
                found.append(token.content)
    return found

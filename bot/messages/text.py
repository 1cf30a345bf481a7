"""Keeping other people's text as text."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import quote

from bot.project.config.environment import GITHUB_COM

_LOGIN = re.compile(r"[a-z0-9][\w-]{0,99}", re.ASCII | re.IGNORECASE)
_ZERO_WIDTH_JOINERS = "\u200c\u200d"


def printable(text: str, most: int = 300) -> str:
    """One line, without characters that move the cursor, reorder text or cannot be encoded."""
    cut = text if len(text) <= most else f"{text[: most - 1]}…"
    if cut.isprintable():
        return cut
    hidden = ("Cc", "Cf", "Cs", "Zl", "Zp")
    return "".join(
        "\ufffd" if unicodedata.category(c) in hidden and c != "\t" and c not in _ZERO_WIDTH_JOINERS else c for c in cut
    )


def code(text: object, most: int = 300) -> str:
    """A code span, in which GitHub makes no mention, link or HTML."""
    line = printable(str(text), most).strip() or "(empty)"
    ticks = "`" * (_longest_ticks(line) + 1)
    padding = " " if "`" in line else ""
    return f"{ticks}{padding}{line}{padding}{ticks}"


def cell(text: object, most: int = 120) -> str:
    """A code span for a table, where a bar ends the cell even inside code."""
    return code(str(text).replace("|", "\u2223"), most)


def fenced(lines: Iterable[str], language: str = "", most: int = 300) -> str:
    """Prow runs commands inside fences, so no line may start with a slash."""
    body = [f" {line}" if line.startswith("/") else line for line in (printable(line, most) for line in lines)]
    ticks = "`" * max([3, *(_longest_ticks(line) + 1 for line in body)])
    return "\n".join([ticks + language, *body, ticks])


def is_login(name: str) -> bool:
    return bool(_LOGIN.fullmatch(name))


def mention(login: str | None) -> str:
    """Owners files can hold anything, so only what looks like a login notifies."""
    return f"@{login}" if login and is_login(login) else code(login or "ghost")


def listed(items: Iterable[str], most: int = 8) -> str:
    shown = list(items)
    if len(shown) > most:
        shown = [*shown[:most], f"{len(shown) - most} more"]
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def counted(count: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("ry") else f"{noun}s"
    return f"{count} {noun if count == 1 else plural}"


def sentence(text: str) -> str:
    """A repository's name keeps its case, so only the words that stand in for one get a capital."""
    return text[0].upper() + text[1:] if text.startswith(("upstream pull", "commit ", "commits ")) else text


def status_text(text: str) -> str:
    """GitHub refuses a description over 140 characters, or with any that takes four bytes."""
    return printable("".join(c for c in text if c <= "\uffff"), 140).strip()


def safe_url(url: str) -> str:
    """A link target that cannot end its Markdown link early; empty unless it is a web address."""
    return quote(url, safe=":/?#&=%+,;~", errors="replace") if re.match(r"https?://", url) and len(url) < 1000 else ""


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)


@dataclass(frozen=True)
class Plain:
    """Wording for a terminal, JSON or a page that does its own escaping."""

    # Some readers may not read upstream.
    withholds_upstream: bool = field(default=False, kw_only=True)

    def titled(self, name: str, title: str, form: str = "{} ({})", most: int = 300) -> str:
        """One of upstream's changes, with its title if that may be shown."""
        return name if self.withholds_upstream else form.format(name, self.code(title, most))

    def code(self, text: object, most: int = 300) -> str:
        return printable(str(text), most)

    def pull(self, repository: str | None, number: int) -> str:
        return f"{repository}#{number}" if repository else f"upstream pull request {number}"

    def commit(self, repository: str | None, sha: str) -> str:
        return sha[:10]

    def place(self, repository: str | None, number: int | None, sha: str) -> str:
        """Where a change landed: its pull request if that is known, or else its commit."""
        return self.pull(repository, number) if number else f"commit {self.commit(repository, sha)}"


@dataclass(frozen=True)
class Markdown(Plain):
    server_url: str = GITHUB_COM

    def code(self, text: object, most: int = 300) -> str:
        return code(text, most)

    def pull(self, repository: str | None, number: int) -> str:
        name = super().pull(repository, number)
        return f"[{code(name)}]({pull_url(self.server_url, repository, number)})" if repository else name

    def commit(self, repository: str | None, sha: str) -> str:
        return f"[`{sha[:10]}`]({self.server_url}/{repository}/commit/{sha})" if repository else f"`{sha[:10]}`"


def pull_url(server_url: str, repository: str, number: int) -> str:
    """On github.com, a link that leaves no back-reference in upstream's thread. Enterprise has no such host."""
    host = "https://redirect.github.com" if server_url == GITHUB_COM else server_url
    return f"{host}/{repository}/pull/{number}"

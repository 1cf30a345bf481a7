"""The words in which advisories and commits speak of flaws."""

import re
from collections.abc import Iterable

from bot.tasks.pick.steps import PRIVATE_FIX

_ADVISORY = re.compile(r"\b(?:(?:CVE|GO|RUSTSEC|PYSEC)-\d{4}-\d{3,}|GHSA(?:-[0-9a-z]{4}){3})\b", re.IGNORECASE)
_FLAW = re.compile(r"\b(?:security|vulnerab|exploit|denial.of.service|DoS\b|XSS\b|CSRF\b|SSRF\b|RCE\b)", re.IGNORECASE)
# The first form is for names such as DoH.
_WORD = re.compile(r"\b[A-Z][a-z][A-Z](?![a-zA-Z])|[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+")
_IDLE = re.compile(
    r".|an|and|are|a[st]|be|before|by|can|could|due|for|from|ha(s|ve)|i[nst]|into|may|not|o[fnr]|th(at|e|is)|to|via"
    r"|was|when|which|with|allows?|vulnerab.*|attackers?|improper(ly)?|issues?"
)
_ADDRESS = re.compile(r"\S+\.\S+/\S+")
_MOST_TERMS = 100
# An advisory names a class of flaw, and a commit says what it does about that.
_REMEDIES = {
    r"exhaust|denial.of|\bdos\b|resource|unbounded|consum|memory": "limit max maximum leak infinite loop timeout close",
    r"panic|crash|bounds|buffer|overflow|underflow|dereference": "length len nil panic bounds range overflow truncated",
    r"scripting|\bxss\b": "xss sanitize escape html csp svg",
    r"travers|symlink|outside|arbitrary file": "path traversal symlink clean escape",
    r"inject|command exec|code exec": "inject escape quote sanitize shell",
    r"exposure|disclos|leak|sensitive|credential": "redact hide secret token credential auth leak expose log",
    r"authori[sz]|access control|privilege|permission|bypass": "permission auth access acl owner role deny enforce",
    r"authentic|signature|verif": "auth token signature verify session password",
    r"forgery|csrf|ssrf|redirect": "csrf ssrf origin redirect host url internal",
    r"poison|spoof|smuggl": "spoof malformed mismatch response header",
    r"\brace\b|deadlock|toctou": "race lock mutex concurrent atomic",
    r"timing": "constant compare",
}


def advisories_named_in(text: str) -> set[str]:
    names = (name.partition("-") for name in _ADVISORY.findall(text))
    return {f"{kind.upper()}-{rest.lower()}" for kind, _, rest in names}


def may_name_a_flaw(text: str) -> bool:
    """A generous guess, for keeping things private. It must never make anything public."""
    return bool(_ADVISORY.search(text) or _FLAW.search(text)) or text.startswith(PRIVATE_FIX)


def words_in(texts: Iterable[str]) -> str:
    """The words of prose and of names alike, so that `maxStreams` matches "streams"."""
    return " ".join(_WORD.findall(" ".join(texts)))


def terms_of(description: str) -> list[str]:
    """The advisory's own words, less those of the package's name and those that every advisory has."""
    names = set(words_in(_ADDRESS.findall(description)).lower().split())
    prose = re.sub(r"\w+", lambda word: "" if word[0].lower() in names else word[0], _ADDRESS.sub(" ", description))
    words = dict.fromkeys(words_in([prose]).lower().split())
    return [word for word in words if not _IDLE.fullmatch(word)][:_MOST_TERMS]


def remedies_for(description: str) -> list[str]:
    matching = (words for flaw, words in _REMEDIES.items() if re.search(flaw, description, re.I))
    return list(dict.fromkeys(" ".join(matching).split()))

"""Working out, from its text alone, what a subject outside the grammar was meant to be."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from bot.project.conventions.model import Claim, ClaimKind, Reading, claim_with_prefix
from bot.project.conventions.prefix.grammar import parse_subject

_DEEPEST_REVERT = 8

_GAP = r"[\s:;,_=\u2013\u2014-]*"
# Before the title, a dash or an underscore that touches a word is part of it, as in `--force`.
_LAST_GAP = r"(?:[\s:;,]|[_=\u2013\u2014-]+(?=\s|$))*"
_OPEN = r"[<\[({]"
_CLOSE = r"[>\])}]"
_REPOSITORY = r"[\w-]+/[\w.-]+"
_TICKET = r"(?:[A-Z][A-Z0-9]+-\d+|(?i:bug|bz)[ #]*\d+|(?i:no-(?:jira|issue)))"
_TAG = re.compile(rf"(?:{_TICKET}(?:[, ]+{_TICKET}){{0,20}}(?:\s*:|\s)|\[[^\]]{{1,60}}\]:?|\w{{1,20}}:)\s*")
_KEYWORD = re.compile(rf"{_OPEN}?((?:up|down)[ -]stream|[a-z]{{6,12}}){_CLOSE}?{_GAP}", re.I)
_REVERT_WORD = re.compile(rf"{_OPEN}?revert{_CLOSE}?{_GAP}", re.I)
_GIT_REVERT = re.compile(r"(revert|reapply)[: ]+(?:\"(.*?)\"?(?: \(#\d+\))?|(.*))", re.I | re.S)
_NUMBER = re.compile(
    rf"{_OPEN}?\s*(?:https?://[^/\s]+/(?P<linked>{_REPOSITORY})/pull/|(?P<named>{_REPOSITORY})[\s:#]+{_OPEN}?)?"
    rf"(?:(?:pr|pull request|pull|gh)[\s:-]*)?#?\s*(?P<number>[0-9]{{1,10}})(?(linked)(?:[/?#][^\s:]*)?)"
    rf"(?:\s*{_CLOSE}|(?!\w|[.-]\d))\.?{_LAST_GAP}",
    re.I,
)
_KIND = re.compile(
    rf"(?:(?P<named>{_REPOSITORY})[\s:]+)?(?P<open>{_OPEN}\s*)?(?P<word>[a-z]{{3,7}})\b(?P<close>\s*{_CLOSE})?"
    rf"(?P<gap>{_LAST_GAP})",
    re.I,
)
_SHA = re.compile(rf"{_OPEN}?(?:commit )?((?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{{7,40}}|\d{{11,40}})\b{_CLOSE}?{_LAST_GAP}")


def read_subject(subject: str, prefixes: Sequence[str] = (), upstream: str | None = None) -> Reading:
    if claim := parse_subject(subject, prefixes):
        return Reading(claim, True, claim.title)
    reading = _repair(subject, prefixes, _DEEPEST_REVERT)
    if reading.claim and (reading.claim.repository or "").lower() == upstream:
        return replace(reading, claim=replace(reading.claim, repository=None))
    return reading


def _repair(subject: str, prefixes: Sequence[str], depth: int) -> Reading:
    # Full-width colons, odd spaces and invisible characters arrive with pasted text.
    text = "".join(c for c in subject if unicodedata.category(c) != "Cf").replace("\uff1a", ":").strip()
    tags = ""
    rest = text
    for _ in range(6):
        if reading := _repair_start(rest, prefixes, depth, after_tag=bool(tags)):
            title = f"{tags} {reading.title}".strip()
            return Reading(reading.claim and replace(reading.claim, title=title), False, title, reading.sha)
        if not (tag := _TAG.match(rest)):
            break
        tags = f"{tags} {tag[0].strip()}".strip()
        rest = rest[tag.end() :]
    return Reading(None, False, text)


def _repair_start(text: str, prefixes: Sequence[str], depth: int, after_tag: bool) -> Reading | None:
    if claim := parse_subject(text, prefixes) or _near_own_prefix(text, prefixes):
        return Reading(claim, False, claim.title)
    if depth and (revert := _GIT_REVERT.fullmatch(text)):
        inner = _repair(revert[2] or revert[3] or "", prefixes, depth - 1).claim
        if not inner:
            return None
        undone = replace(inner, revert=inner.revert != (revert[1].lower() == "revert"))
        return Reading(undone, False, undone.title)
    keyword = _KEYWORD.match(text)
    side = _nearest(re.sub("[ -]", "", keyword[1]), ("upstream", "downstream")) if keyword else None
    if not keyword or not side:
        claim = _kind(text, announced=False) or (None if after_tag else _bare_number(text))
        return Reading(claim, False, claim.title) if claim else None
    rest = text[keyword.end() :]
    marked = bool(re.search(r"[:\]>]", keyword[0]))
    # In "upstream 503 is retried" the word merely begins a sentence.
    if not marked and not keyword[1].isupper() and not re.match(r"[#<\[(]|\w+[:)]|(?i:pr|http)", rest):
        return None
    reverting = _REVERT_WORD.match(rest)
    target = rest[reverting.end() :] if reverting else rest
    if claim := _number(target) or _kind(target, announced=True):
        return Reading(replace(claim, revert=bool(reverting)), False, claim.title)
    if sha := _SHA.match(rest):
        return Reading(None, False, rest[sha.end() :], sha[1])
    # What follows the keyword may be a ticket and then the number, a revert, or a whole subject again.
    ticket = _TAG.match(rest) if re.match(_TICKET, rest) else None
    again = (
        _repair(f"{ticket[0]}UPSTREAM: {rest[ticket.end() :]}" if ticket else rest, prefixes, depth - 1)
        if depth
        else None
    )
    if again and again.claim:
        return again
    if not marked:
        return None
    rest = text[keyword.end(1) :].lstrip(" \t:;>])")
    return Reading(Claim("carry", rest) if side == "downstream" else None, False, rest)


def _near_own_prefix(text: str, prefixes: Sequence[str]) -> Claim | None:
    for prefix in sorted(prefixes, key=len, reverse=True):
        words = r"\W*".join(map(re.escape, re.findall(r"\w+", prefix)))
        if words and (match := re.match(rf"{_OPEN}?{words}\b{_CLOSE}?{_LAST_GAP}", text, re.I)):
            return claim_with_prefix(prefix, text[match.end() :])
    return None


def _number(text: str) -> Claim | None:
    match = _NUMBER.match(text)
    if not match:
        return None
    return Claim("pick", text[match.end() :], int(match["number"]), match["linked"] or match["named"])


def _bare_number(text: str) -> Claim | None:
    return _number(text) if re.match(r"(?:#\d+|<\d+>|\d+):\s", text) else None


def _kind(text: str, announced: bool) -> Claim | None:
    match = _KIND.match(text)
    if not match or (match["named"] and not announced):
        return None
    bracketed = bool(match["open"] or match["close"])
    word = match["word"].lower()
    if announced and (bracketed or ":" in match["gap"]):
        word = _nearest(word, ("carry", "drop")) or word
    # "Drop support for X" is a sentence, even after the keyword.
    marked = bracketed or ":" in match["gap"] or (announced and (word == "carry" or match["word"].isupper()))
    if word not in ("carry", "drop") or not marked:
        return None
    kind: ClaimKind = "drop" if word == "drop" else "carry"
    return Claim(kind, text[match.end() :], repository=match["named"])


def _nearest(word: str, known: Sequence[str]) -> str | None:
    """The known word that this one is, or is one slip of the finger away from."""
    word = word.lower()
    for candidate in known:
        shared = sum(block.size for block in SequenceMatcher(None, word, candidate).get_matching_blocks())
        if max(len(word), len(candidate)) - shared <= 1:
            return candidate
    return None

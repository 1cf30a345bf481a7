"""What a pull request's description says to robots."""

import re

_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
# `release-notes` is the fence word only if the word ends there; otherwise the `s` begins the note.
_BLOCK = re.compile(
    r"(?:(?P<named>`{3,20}|~{3,20})[ \t]{0,4}release[-_ ]note(?:s\b|s(?=(?-i:[A-Z])))?"
    r"|\*\*release notes?:?\*\*:?\s{0,200}(?P<bare>```)(?![ \t]{0,4}release[-_ ]note))"
    r"(?P<note>.*?)(?:(?P=named)|(?P=bare)|\Z)",
    re.I | re.S,
)
_PARENT = re.compile(r"#(\d{1,9})")
_CHERRY_PICK_OF = re.compile(r"^Cherry pick of ((?:#\d{1,9} ?){1,20}) ?on \S+\.", re.M)


def read_note(body: str) -> str:
    """The release note, or nothing. Templates explain the block in HTML comments, which do not count."""
    match = _BLOCK.search(_HTML_COMMENT.sub("", body.replace("\r\n", "\n")))
    return match["note"].strip() if match else ""


def parent_numbers(body: str) -> list[int]:
    """The pull requests that Kubernetes' cherry-pick script names in a description."""
    match = _CHERRY_PICK_OF.search(body)
    return [int(number) for number in _PARENT.findall(match[1])] if match else []

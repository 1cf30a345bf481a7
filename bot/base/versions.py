"""The order of versions: Go's and npm's semantic versions, Go's own releases, and Python's usual forms."""

import re

_VERSION = re.compile(r"(?:v|go)?(?P<numbers>\d{1,30}(?:\.\d{1,30})*)(?P<rest>[^+]*)")
_PART = re.compile(r"(\d{1,30})|([a-z]+)", re.IGNORECASE)
_EARLY, _RELEASE, _LATE = range(3)

VersionKey = tuple[tuple[int, ...], int, tuple[tuple[str, int], ...]]


def version_key(version: str) -> VersionKey:
    """A pre-release comes before its release, and `rc.9` before `rc.10`. What is no version comes first."""
    match = _VERSION.match(version)
    if not match:
        return (), _EARLY, ()
    numbers = [int(number) for number in match["numbers"].split(".")]
    while len(numbers) > 1 and numbers[-1] == 0:
        numbers.pop()
    # A number sorts before any word, which puts Go's pseudo-versions before the tags that follow them.
    parts = tuple((word.lower(), int(digits or 0)) for digits, word in _PART.findall(match["rest"]))
    if not parts:
        return tuple(numbers), _RELEASE, ()
    return tuple(numbers), _LATE if parts[0][0] == "post" else _EARLY, parts

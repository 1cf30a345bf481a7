"""Merging a manifest by module, so that the higher version wins. No I/O.

Only `go.mod` is edited by its grammar. In any other format an edit is tried on the text, and is kept only if the
format's parser then reads what was meant.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from bot.project.deps.manifests import kind_of, read_manifest
from bot.project.deps.merge_go import merge_go_mod
from bot.project.deps.model import Manifest, Pin, is_later

# From the base's text, ours and theirs, to a guess at their merge.
MergeText = Callable[[Sequence[str]], str | None]
_MOST_PARSES = 1500


def merge_manifest(path: str, sides: Sequence[str], merge_text: MergeText, *, is_pick: bool) -> str | None:
    """`sides` are the base's text, ours and theirs. None if a person must merge them."""
    if path.rpartition("/")[2] in ("go.mod", "go.work"):
        base, ours, theirs = (text.splitlines(keepends=True) for text in sides)
        return "".join(merge_go_mod(base, ours, theirs, is_pick=is_pick) or ()) or None
    return _ManifestMerge(path).run(sides, merge_text) if kind_of(path) in ("manifest", "image") else None


class _ManifestMerge:
    def __init__(self, path: str) -> None:
        self._path = path
        self._parses = 0

    def run(self, sides: Sequence[str], merge_text: MergeText) -> str | None:
        """Each module first gets its final version on all three sides, so that no line conflicts for its version."""
        base, ours, theirs = map(self._parse, sides)
        if not (base and ours and theirs) or (pins := _merged_pins(base, ours, theirs)) is None:
            return None
        texts = list(sides)
        for name in {**theirs.pins, **ours.pins}:
            has = [side.pins.get(name) for side in (base, ours, theirs)]
            if (wanted := pins.get(name) or has[2] or has[1]) and set(has) - {wanted, None}:
                spellings = list(dict.fromkeys(x[0] for x in _mentions(sides[has.index(wanted, 1)], name, wanted)))
                for side, pin in enumerate(has):
                    if pin and pin != wanted:
                        texts[side] = self._with_version(texts[side], name, pin, wanted, spellings)
        text = merge_text(texts)
        merged = self._parse(text) if text else None
        return text if merged and merged.pins == pins and _has_the_rest(merged, base, ours, theirs) else None

    def _with_version(self, text: str, name: str, pin: Pin, wanted: Pin, spellings: Sequence[str]) -> str:
        for mention in _mentions(text, name, pin):
            for spelling in spellings:
                edited = text[: mention.start()] + spelling + text[mention.end() :]
                if (parsed := self._parse(edited)) and parsed.pins.get(name) == wanted:
                    return edited
        return text

    def _parse(self, text: str) -> Manifest | None:
        self._parses += 1
        return (
            read_manifest(self._path, text.encode(errors="surrogateescape")) if self._parses <= _MOST_PARSES else None
        )


def _merged_pins(base: Manifest, ours: Manifest, theirs: Manifest) -> dict[str, Pin] | None:
    """None if both sides change a module, and neither version is the later."""
    pins = dict(ours.pins)
    for name in {*base.pins, *theirs.pins}:
        before, now, after = (side.pins.get(name) for side in (base, ours, theirs))
        if after in (before, now):
            continue
        if after and (now == before or is_later(after, now)):
            pins[name] = after
        elif now == before:
            del pins[name]
        elif now and after and not is_later(now, after):
            return None
    return pins


def _has_the_rest(merged: Manifest, base: Manifest, ours: Manifest, theirs: Manifest) -> bool:
    """Whether it has their changes to the settings, none of which we changed too, and mixes no checksums."""
    removed = base.settings - theirs.settings
    added = theirs.settings - base.settings
    is_disputed = not (removed <= ours.settings or added <= ours.settings)
    known = {*ours.checksums.items(), *theirs.checksums.items()}
    return (
        not is_disputed and merged.settings == (ours.settings - removed) | added and known >= merged.checksums.items()
    )


def _mentions(text: str, name: str, pin: Pin) -> Iterator[re.Match[str]]:
    """The places that may spell the version. Those that follow the module's name most closely come first."""
    # Python's clauses may stand in any order and with any spaces, and an exact one is known without its `==`.
    clause = "|".join(r"[ \t]*".join(map(re.escape, each.strip())) for each in pin.required.split(","))
    found = re.finditer(rf"(?:==[ \t]*)?(?:{clause})(?:[ \t]*,[ \t]*(?:{clause}))*(?![\w.])", text)
    word = name.partition(" ")[0].rpartition(":")[2].lower()
    lower = text.lower()
    return iter(sorted(found, key=lambda match: match.start() - lower.rfind(word, 0, match.start())))

"""Merging `go.mod` by module: the higher version wins, and the fork keeps its `replace` lines. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from bot.project.deps.go import TOOLCHAIN, directives
from bot.project.deps.model import Pin, is_later

# A directive and a module.
Key = tuple[str, str]


@dataclass(frozen=True)
class _Directive:
    place: int
    # Without the directive or any indentation.
    text: str
    in_block: bool
    pin: Pin
    comments: tuple[str, ...]


@dataclass
class _GoModFile:
    entries: dict[Key, _Directive] = field(default_factory=dict)
    # What is neither a comment nor about one module's version.
    others: list[str] = field(default_factory=list)
    # Where the last block of each directive closes.
    closings: dict[str, int] = field(default_factory=dict)


def merge_go_mod(
    base: Sequence[str], ours: Sequence[str], theirs: Sequence[str], *, is_pick: bool = False
) -> list[str] | None:
    """`theirs` is the commit that is applied. None if it changes more than modules, which a person must merge.

    In a pick `ours` is the fork's file, and in a rebase `theirs` is.
    """
    old, present, wanted = map(_parse, (base, ours, theirs))
    if wanted.others not in (old.others, present.others):
        return None
    lines = [[line] for line in ours]
    if ours and not ours[-1].endswith("\n"):
        lines[-1] = [f"{ours[-1]}\n"]
    for key in dict.fromkeys([*wanted.entries, *old.entries]):
        before, now, after = (file.entries.get(key) for file in (old, present, wanted))
        if before and after and before.pin == after.pin:
            continue
        if not after:
            if before and now and now.pin == before.pin:
                lines[now.place] = []
        elif now:
            is_redirected = _source(after.pin) != _source(now.pin)
            if (before and before.pin == now.pin) or (not is_pick if is_redirected else is_later(after.pin, now.pin)):
                lines[now.place] = [_line(key, after.text, now.in_block)]
        elif is_pick and after.pin.replacement and _requires_as_much(present, key, after.pin):
            continue
        # A requirement that our side has dropped stays dropped.
        elif not before or key[0] == "replace":
            closing = present.closings.get(key[0])
            indent = "" if closing is None else "\t"
            new = [*(f"{indent}{comment}\n" for comment in after.comments), _line(key, after.text, closing is not None)]
            if closing is None:
                lines.append(["\n", *new])
            else:
                lines[closing][-1:-1] = new
    return [line for group in lines for line in group]


def _source(pin: Pin) -> str:
    return pin.replacement[0] if pin.replacement else ""


def _requires_as_much(file: _GoModFile, key: Key, replacing: Pin) -> bool:
    """A `replace` that only pins a version would take a higher requirement back."""
    name = key[1].partition(" ")[0]
    required = file.entries.get(("require", name))
    return bool(required and _source(replacing) == name and is_later(required.pin, replacing))


def _line(key: Key, text: str, in_block: bool) -> str:
    if in_block:
        return f"\t{text}\n"
    return f"{text}\n" if key[1] in TOOLCHAIN else f"{key[0]} {text}\n"


def _parse(lines: Sequence[str]) -> _GoModFile:
    file = _GoModFile()
    stripped = [line.strip() for line in lines]
    for directive in directives(lines):
        place = directive.place
        verb = directive.verb
        if directive.words == (")",):
            file.closings[verb] = place
        elif directive.module:
            name, pin = directive.module
            text = stripped[place] if directive.in_block or verb in TOOLCHAIN else stripped[place][len(verb) :].strip()
            comments = list(takewhile(lambda line: line.startswith("//"), reversed(stripped[:place])))
            # A `replace` of one version only is told from any other by that version.
            key = verb, f"{name} {pin.required}" if pin.replacement else name
            file.entries[key] = _Directive(place, text, directive.in_block, pin, tuple(reversed(comments)))
        else:
            file.others.append(" ".join((verb, *directive.words)))
    return file

"""Go's `go.mod`, `go.work`, `go.sum` and `vendor/modules.txt`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from bot.project.deps.model import LockEntry, Manifest, Pin, is_later
from bot.project.versions.constraints import exactly, locked_at
from bot.project.versions.order import go_release, semantic, sort_key

TOOLCHAIN = ("go", "toolchain")


@dataclass(frozen=True)
class Directive:
    """One line. Inside a block, the verb is the block's; the block's closing line has the one word `)`."""

    place: int
    verb: str
    words: tuple[str, ...]
    comment: str
    in_block: bool

    @property
    def module(self) -> tuple[str, Pin] | None:
        """The module and version that it sets. A `replace` of one version has that version as `required`."""
        match self.verb, self.words:
            case "go" | "toolchain", (version,):
                return self.verb, Pin(version, constraint=exactly(go_release(version)))
            case "require", (name, version):
                return name, replace(_pin(version), indirect=self.comment.partition(";")[0] == "indirect")
            case "replace", (name, *rest) if "=>" in rest[:2]:
                return name, _replaced(rest)
        return None


def directives(lines: Iterable[str]) -> Iterator[Directive]:
    block = ""
    for place, line in enumerate(lines):
        text, _, comment = line.partition("//")
        for mark in ("(", ")", "=>"):
            text = text.replace(mark, f" {mark} ")
        words = tuple(word.strip('"`') for word in text.split())
        if block and words:
            yield Directive(place, block, words, comment.strip(), in_block=True)
            block = "" if words == (")",) else block
        elif words[1:] == ("(",):
            block = words[0]
        elif words and words[1:] != ("(", ")"):
            yield Directive(place, words[0], words[1:], comment.strip(), in_block=False)


def read_go_mod(text: str) -> Manifest:
    pins: dict[str, Pin] = {}
    replacements: dict[tuple[str, str], Pin] = {}
    settings = set()
    for directive in directives(text.splitlines()):
        if not directive.module:
            if directive.words != (")",):
                settings.add(" ".join((directive.verb, *directive.words)))
            continue
        name, pin = directive.module
        if pin.replacement:
            replacements[name, pin.required] = pin
        elif name not in pins or is_later(pin, pins[name]):  # of two requirements, Go takes the higher
            pins[name] = pin
    # A `replace` of the required version beats one of every version.
    for (name, version), other in sorted(replacements.items(), key=lambda item: item[0]):
        required = pins.get(name, Pin()).required
        if version in ("", required):
            pins[name] = replace(other, required=required)
        else:
            settings.add(f"replace {name} {other}")
    return Manifest(pins, frozenset(settings))


def read_modules_txt(text: str) -> Manifest:
    """The modules that are vendored, each with its lines as one entry. A line without a version records a `replace`."""
    pins = {}
    entries = set()
    for block in filter(None, re.split(r"(?m)^(?=# )", text.replace("\r\n", "\n"))):
        match block.partition("\n")[0].split():
            case "#", name, version, *rest if version != "=>":
                pins[name] = replace(_replaced([version, *rest]) if "=>" in rest else _pin(version), indirect=True)
                entries.add(LockEntry(name, name, pins[name].version, block))
            case _:
                entries.add(LockEntry(block, "", "", block))
    return Manifest(pins, entries=frozenset(entries))


def read_go_sum(text: str) -> Manifest:
    entries = set()
    for name, version, checksum in filter(None, map(str.split, text.splitlines())):
        entries.add(LockEntry(f"{name} {version}", name, version.removesuffix("/go.mod"), checksum))
    return Manifest(checksums={entry.place: entry.text for entry in sorted(entries)}, entries=frozenset(entries))


def lists_every_module(go: Pin | None) -> bool:
    """Given the `go` line of a `go.mod`. Before Go 1.17, that file left most indirect modules out."""
    return sort_key(go_release, str(go)) >= sort_key(go_release, "1.17")


def _pin(version: str) -> Pin:
    return Pin(version, constraint=locked_at(version, semantic))


def _replaced(words: Sequence[str]) -> Pin:
    """Read the words `[VERSION] => SOURCE [VERSION]`."""
    arrow = words.index("=>")
    source, version, *_ = *words[arrow + 1 :], "", ""
    return Pin("".join(words[:arrow]), (source, version), constraint=locked_at(version, semantic))

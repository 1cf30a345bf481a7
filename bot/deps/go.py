"""Go's `go.mod`, `go.work`, `go.sum` and `vendor/modules.txt`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from bot.base.versions import version_key
from bot.deps.model import Manifest, Pin, is_later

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
                return self.verb, _pin(version)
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
    """The modules that are vendored. A line without a version only records a `replace`."""
    entries = (line.split()[1:] for line in text.splitlines() if line.startswith("# "))
    return Manifest(
        {
            words[0]: replace(_replaced(words[1:]) if "=>" in words else _pin(words[1]), indirect=True)
            for words in entries
            if len(words) > 1 and words[1] != "=>"
        }
    )


def read_go_sum(text: str) -> Manifest:
    entries = (line.rpartition(" ") for line in text.splitlines())
    return Manifest(checksums={module: checksum for module, _, checksum in entries})


def _pin(version: str) -> Pin:
    return Pin(version, order=version_key(version))


def _replaced(words: Sequence[str]) -> Pin:
    """From `[VERSION] => SOURCE [VERSION]`."""
    arrow = words.index("=>")
    source, version, *_ = *words[arrow + 1 :], "", ""
    return Pin("".join(words[:arrow]), (source, version), order=version_key(version) if version else None)

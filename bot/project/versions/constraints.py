"""Which versions a manifest allows, such as `>=1.0,!=1.5.0`, and whether one constraint does another's job. No I/O."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from operator import eq

import semantic_version
from packaging.specifiers import SpecifierSet
from univers import maven

from bot.project.versions import order
from bot.project.versions.order import LONGEST_TEXT, Version, VersionOrder

_NAMED = re.compile(r"(?P<epoch>\d+!)?(?P<numbers>\d+(?:\.\d+)*)(?P<rest>(?:[.+-]?[A-Za-z0-9]+)*)")
_POETRY_CLAUSE = re.compile(r"(?P<sign>[<>=!~^]*)\s*(?P<version>[\w*][\w.!+*-]*)")
_MAVEN_STAGES = {"a", "alpha", "b", "beta", "m", "milestone", "rc", "cr", "snapshot", "ga", "final", "release", "sp"}


@dataclass(frozen=True)
class Constraint:
    # No lambda: a report holds constraints, and the server pickles its reports.
    allows: Callable[[Version], bool]
    # The versions at which `allows` can change its answer.
    samples: tuple[Version, ...]
    # The build that it asks for, such as `fips` in `1.2.0+fips`. A later version without it is no substitute.
    variant: str = ""

    @cached_property
    def lowest(self) -> Version:
        """The lowest version that it allows, or None if it allows none."""
        return min(filter(self.allows, self.samples), default=None)

    def starts_after(self, other: "Constraint") -> bool:
        return self._is_comparable(other) and bool(self.lowest > other.lowest)

    def starts_with(self, other: "Constraint") -> bool:
        return self._is_comparable(other) and bool(self.lowest == other.lowest)

    def meets(self, wanted: "Constraint", before: "Constraint | None") -> bool:
        """Whether this does all that the change from `before` to `wanted` does. It may start later than `wanted`.

        After `==1.0` to `==1.2`, `==1.3` will do. After `>=1.0` to `==1.2` it will not, as the change ruled 1.3 out.
        """
        before = before if before and wanted._is_comparable(before) else None
        if not (self.starts_after(wanted) or self.starts_with(wanted)):
            return False
        if self.variant != wanted.variant and (wanted.variant or (before and before.variant)):
            return False
        samples = [*self.samples, *wanted.samples, *(before.samples if before else ())]
        allowed = list(filter(wanted.allows, samples))
        for version in (each for each in samples if self.allows(each) and not wanted.allows(each)):
            if (before and before.allows(version)) or any(other > version for other in allowed):
                return False
        if not before or not before.starts_with(wanted):
            return True
        # The change raises nothing, so what it newly allows is its purpose.
        return all(self.allows(each) or before.allows(each) or self.lowest > each for each in allowed)

    def _is_comparable(self, other: "Constraint") -> bool:
        return self.lowest is not None and type(self.lowest) is type(other.lowest)


def exactly(version: Version | None, variant: str = "") -> Constraint | None:
    return None if version is None else Constraint(partial(eq, version), (version,), variant)


def locked_at(text: str, parse: VersionOrder) -> Constraint | None:
    """One version, as a lock file or `go.mod` names it."""
    return exactly(parse(text), _build_of(text.removesuffix("+incompatible")))


def npm_range(text: str) -> Constraint | None:
    """The constraint of an npm range. It is None for anything else, such as a URL or a tag."""
    try:
        spec = semantic_version.NpmSpec(re.sub(r"(?<=[<>=~^])\s+", "", _short(text)))
    except ValueError:
        return None
    return _ranging(text, order.semantic, partial(_npm_allows, spec))


def _npm_allows(spec: semantic_version.NpmSpec, version: Version) -> bool:
    return semantic_version.Version(str(version)) in spec


def cargo_range(text: str) -> Constraint | None:
    """Cargo means `^1.2` by `1.2`, and joins clauses with commas. Otherwise its ranges are npm's."""
    clauses = (clause.strip() for clause in text.split(","))
    return npm_range(" ".join(f"^{x}" if x[:1].isdigit() and "*" not in x else x for x in clauses))


def python_range(*alternatives: str) -> Constraint | None:
    try:
        specs = [SpecifierSet(text) for text in _short("|".join(alternatives)).split("|")]
    except ValueError:
        return None
    return _ranging(" ".join(alternatives), order.python, partial(_python_allows, specs))


def _python_allows(specs: list[SpecifierSet], version: Version) -> bool:
    return any(spec.contains(version, prereleases=True) for spec in specs)


def poetry_range(text: str) -> Constraint | None:
    alternatives = re.split(r"\|\|?", text)
    if any(_POETRY_CLAUSE.sub("", each).strip(", ") for each in alternatives):
        return None
    return python_range(*(",".join(map(_as_specifier, _POETRY_CLAUSE.finditer(each))) for each in alternatives))


def maven_range(text: str) -> Constraint | None:
    if not text.startswith(("[", "(")):
        words = [word for word in re.findall("[a-z]+", text.lower()) if word not in _MAVEN_STAGES]
        return exactly(order.java(text), " ".join(words))
    try:
        spec = maven.VersionRange(_short(text))
    except ValueError:
        return None
    return _ranging(text, order.java, spec.__contains__)


def _ranging(text: str, parse: VersionOrder, allows: Callable[[Version], bool]) -> Constraint:
    samples = (parse(each) for named in _NAMED.finditer(text) for each in (named[0], *_bounds_near(named)))
    return Constraint(allows, tuple(each for each in (parse("0"), *samples) if each is not None), _build_of(text))


def _bounds_near(named: re.Match[str]) -> Iterator[str]:
    """The versions at which a range such as `^1.2` may begin or end: 1.2.0, 2, 1.3 and 1.2.1."""
    numbers = [int(number) for number in named["numbers"].split(".")]
    numbers += [0] * (3 - len(numbers))
    for each in (numbers, *(_raised(numbers, place) for place in range(len(numbers)))):
        yield (named["epoch"] or "") + ".".join(map(str, each))


def _raised(numbers: list[int], place: int) -> list[int]:
    return [*numbers[:place], numbers[place] + 1]


def _as_specifier(clause: re.Match[str]) -> str:
    """One of Poetry's clauses, as PEP 440 writes it."""
    sign, version = clause.groups()
    if sign not in ("^", "~") or not (parsed := order.python(version)):
        return "" if version == "*" else f"{sign or '=='}{version}"
    numbers = list(parsed.release)
    last = len(parsed.release) - 1
    kept = min(1, last) if sign == "~" else next((place for place, number in enumerate(numbers) if number), last)
    return f">={version},<{parsed.epoch}!{'.'.join(map(str, _raised(numbers, kept)))}"


def _build_of(text: str) -> str:
    """The words after a `+`. Its numbers go up with the version."""
    return " ".join(re.findall("[a-z]+", text.lower().partition("+")[2]))


def _short(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise ValueError("too long for a constraint")
    return text

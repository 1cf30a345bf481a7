"""One line of a diff. It becomes a string with a sign in front only when it is written out."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple, Self

from bot.base.linediff import squeezed

# A line with `!` is no line of the file, but a remark on it, such as that its mode changes.
Sign = Literal["+", "-", " ", "!"]
_OPPOSITES: dict[Sign, Sign] = {"+": "-", "-": "+"}


class Line(NamedTuple):
    sign: Sign
    text: str

    @classmethod
    def parse(cls, written: str) -> Self:
        """Reads what `str` made of an added, removed or unchanged line."""
        return cls("+" if written.startswith("+") else "-" if written.startswith("-") else " ", written[1:])

    def __str__(self) -> str:
        return f"! {self.text}" if self.is_remark else self.sign + self.text

    @property
    def is_added(self) -> bool:
        return self.sign == "+"

    @property
    def is_removed(self) -> bool:
        return self.sign == "-"

    @property
    def is_unchanged(self) -> bool:
        return self.sign == " "

    @property
    def is_remark(self) -> bool:
        return self.sign == "!"

    @property
    def is_blank(self) -> bool:
        return not self.text.strip()

    @property
    def inverted(self) -> "Line":
        """The line of the opposite diff."""
        return Line(_OPPOSITES.get(self.sign, " "), self.text)

    @property
    def squeezed(self) -> "Line":
        """The line without any white space."""
        return Line(self.sign, squeezed(self.text))


def remark(text: str) -> Line:
    return Line("!", text)


def signed(sign: Sign, texts: Iterable[str]) -> list[Line]:
    return [Line(sign, text) for text in texts]


def texts_of(sign: Sign, lines: Iterable[Line]) -> list[str]:
    return [line.text for line in lines if line.sign == sign]


def net(lines: Iterable[Line]) -> Counter[Line]:
    """What is left when lines that are both removed and added have cancelled out."""
    counts = Counter(lines)
    both = set(texts_of("+", counts)).intersection(texts_of("-", counts))
    cancelled = (Line(sign, text) for text in both for sign in _OPPOSITES)
    counts -= Counter({line: counts[line.inverted] for line in cancelled})
    return counts

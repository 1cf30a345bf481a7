"""Failures that have a message fit for the person who reads it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Remedy:
    """A command that mends a failure, and what it is for, as in "To fetch the whole history"."""

    purpose: str
    command: str

    def __str__(self) -> str:
        return f"{self.purpose}, run `{self.command}`"


class BotError(Exception):
    """A failure that is shown as it is, without a traceback."""

    def __init__(self, *args: object, remedy: Remedy | None = None) -> None:
        super().__init__(*args)
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{super().__str__()}. {self.remedy}" if self.remedy else super().__str__()


class BadArgument(BotError):
    """The same command would fail again. If we know a better one, it has `add` as well, or one word corrected."""

    def __init__(self, message: str, *, add: tuple[str, ...] = (), correct: tuple[str, str] | None = None) -> None:
        super().__init__(message)
        self.add = add
        self.correct = correct


class Unavailable(BotError):
    """GitHub or git gave no answer. Asking again may work."""


class Unauthenticated(Unavailable):
    """GitHub does not accept the credentials."""


class Refused(BotError):
    """GitHub answered no. Asking again will not help."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Paused(Exception):
    """A rate limit is in force. Not a BotError: it must stop the job, not become a verdict."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"GitHub's rate limit is used up; try again in {seconds:.0f} s")
        self.seconds = seconds


class Busy(Paused):
    """A long fetch is under way. The job comes back later, and leaves its worker to others."""

    def __init__(self, repository: str) -> None:
        super().__init__(0.5)
        self.args = (f"{repository} is still being fetched",)

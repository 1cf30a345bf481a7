"""Failures that have a message fit for the person who reads it."""


class BotError(Exception):
    """Shown as it is, without a traceback."""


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

"""A progress bar on standard error, for work that takes a while."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

log = logging.getLogger(__name__)

# Two bars would draw over each other.
_under_way = ContextVar("progress", default=False)


@contextmanager
def progress(
    what: str, total: int | None = None, *, least: int = 0, after_seconds: float = 0
) -> Iterator[Callable[[int], None]]:
    """Yield a function that counts finished items. Nothing shows before `least` of them, nor before that time."""
    done = 0
    due = time.monotonic() + after_seconds
    is_nested = _under_way.get()
    show: Callable[[int], None] | None = None

    def advance(count: int) -> None:
        nonlocal done, show
        done += count
        if done >= least and not show and time.monotonic() >= due and not is_nested:
            show = shown.enter_context(_display(what, total, once=not after_seconds))
        if show:
            show(done)

    with ExitStack() as shown:
        shown.callback(_under_way.reset, _under_way.set(True))
        yield advance


@contextmanager
def _display(what: str, total: int | None, *, once: bool) -> Iterator[Callable[[int], None]]:
    if not sys.stderr.isatty():
        log.info("%s, once" if once else "%s", what)
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(what, total=total)
        yield lambda done: bar.update(task, completed=done)

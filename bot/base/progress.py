"""A progress bar on standard error, for work that is done once and takes a while."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

log = logging.getLogger(__name__)


@contextmanager
def progress(what: str, total: int | None = None, *, least: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that counts finished items. Nothing shows until there have been `least` of them."""
    done = 0
    show: Callable[[int], None] | None = None

    def advance(count: int) -> None:
        nonlocal done, show
        done += count
        if done >= least and not show:
            show = shown.enter_context(_display(what, total))
        if show:
            show(done)

    with ExitStack() as shown:
        yield advance


@contextmanager
def _display(what: str, total: int | None) -> Iterator[Callable[[int], None]]:
    if not sys.stderr.isatty():
        log.info("%s, once", what)
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(what, total=total)
        yield lambda done: bar.update(task, completed=done)

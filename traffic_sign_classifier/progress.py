"""The package logs its messages and progress, and the command shows them on stderr."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from .terminal import clock, say

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 5


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def log_to_stderr() -> None:
    """Show the package's messages and progress, as the command does."""
    package = logging.getLogger(__package__)
    package.handlers, package.propagate = [_Stderr()], False
    package.setLevel(logging.INFO)


class Advance(Protocol):
    def __call__(self, done: float, total: int, detail: str = "") -> None: ...


@contextmanager
def progress(title: str, as_bar: bool = True) -> Iterator[Advance]:
    """A bar on a terminal; elsewhere a plain line every few seconds."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    console = Console(stderr=True, force_jupyter=False)
    columns = BarColumn(bar_width=15), TextColumn("{task.description}", markup=False)
    bar = Progress(
        *columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4
    )
    task = bar.add_task(title)
    has_bar = as_bar and sys.stderr.isatty() and logger.isEnabledFor(logging.INFO)
    shown = time.monotonic()
    first: tuple[float, float] | None = None

    def advance(done: float, total: int, detail: str = "") -> None:
        nonlocal first, shown
        now = time.monotonic()
        first = first or (now, done)
        if done == first[1] or now - shown < (0.25 if has_bar else SECONDS_BETWEEN_LINES):
            return
        shown = now
        left = (now - first[0]) / (done - first[1]) * (total - done)
        parts = f"{title} {done / total:4.0%}", detail, f"{clock(left)} left"
        line = "  ".join(filter(None, parts))
        if has_bar:
            bar.update(task, completed=done, total=total, description=line)
        else:
            logger.info(line)

    if has_bar:
        with bar:
            yield advance
    else:
        yield advance

"""Messages and progress. The package logs them, and the command shows them on stderr."""

import logging
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 5
# Control codes, changes of writing direction, and bytes that were no text.
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out control characters, so that a file name cannot steer the terminal."""
    return CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


class _Stderr(logging.Handler):
    """Looks `sys.stderr` up each time, as a progress bar replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        lines = map(printable, record.getMessage().split("\n"))
        print(*lines, sep="\n", file=sys.stderr, flush=True)


def log_to_stderr() -> None:
    """Show the package's messages and progress, as the command does."""
    package = logging.getLogger(__package__)
    package.handlers, package.propagate = [_Stderr()], False
    package.setLevel(logging.INFO)


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def some_of(names: Sequence[str], most: int = 5) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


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

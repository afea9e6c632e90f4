"""Plain text tables. Rich's take a millisecond a row, and cut long paths short when piped."""

from collections.abc import Iterable, Sequence
from typing import Any

import click
from rich.cells import cell_len

from ..terminal import printable


class Table:
    """Headings are parted by "|", and one that starts with ">" is aligned right.

    `columns` holds all that each column may come to show, so that rows can follow one by one.
    """

    def __init__(self, headings: str, columns: Iterable[Iterable[Any]]) -> None:
        self.headings = headings.split("|")
        titles = [heading.lstrip(">") for heading in self.headings]
        self.widths = [
            max(cell_len(printable(str(cell))) for cell in (title, *column))
            for title, column in zip(titles, columns, strict=True)
        ]
        self._unprinted = [titles, ["-" * width for width in self.widths]]

    def lines(self, rows: Sequence[Sequence[Any]]) -> str:
        """Return the rows as text, beneath the headings if they are the first."""
        if rows:
            rows, self._unprinted = [*self._unprinted, *rows], []
        return "".join(
            "  ".join(map(_pad, row, self.widths, self.headings)).rstrip() + "\n" for row in rows
        )


def print_table(headings: str, rows: Iterable[Sequence[Any]]) -> None:
    if rows := list(rows):
        click.echo(Table(headings, zip(*rows, strict=True)).lines(rows))


def _pad(cell: Any, width: int, heading: str) -> str:
    text = printable(str(cell))
    space = " " * (width - cell_len(text))
    return space + text if heading.startswith(">") else text + space

"""CSV files, as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..errors import UserError
from ..folders import is_image_name
from ..images import Box
from .catalogue import tidy_label
from .files import Opener

# Headings in lower case and without punctuation, the likeliest first.
FILE = (
    "path",
    "filepath",
    "imagepath",
    "filename",
    "file",
    "imagename",
    "image",
    "photo",
    "imageid",
)
LABEL = ("classid", "label", "class", "classname", "labels", "category", "sign", "target")
SPLIT = ("split", "set", "subset")
NAME = ("signname", "name", "classname")
BOXES = (("roix1", "roiy1", "roix2", "roiy2"), ("xmin", "ymin", "xmax", "ymax"))
TITLE_LINES = 20  # how far down the headings may stand


class Row(NamedTuple):
    file: str
    label: str
    split: str
    box: Box | None
    size: tuple[float, float] | None


def is_table_name(name: str) -> bool:
    return name.lower().endswith((".csv", ".tsv"))


def read_labels(name: str, opener: Opener) -> list[Row] | None:
    """The rows of a table of files and labels; None for a table of anything else."""
    text = _text(name, opener)
    for headings, rows in _readings(name, text):
        file, label = _first(FILE, headings), _first(LABEL, headings)
        if file and label:
            return [_row(row, file, label) for row in rows if row.get(file)]
    for delimiter in ",;\t":  # two columns need no headings
        pairs = [cells for cells in _cells(name, text, delimiter) if any(cells)]
        if pairs and all(len(cells) == 2 and is_image_name(cells[0]) for cells in pairs):
            return [Row(file, label, "", None, None) for file, label in pairs]
    return None


def read_class_names(files: Mapping[str, Opener]) -> dict[str, str]:
    """From any table of class numbers and names, such as Udacity's signnames.csv."""
    for name in filter(is_table_name, files):
        for headings, rows in _readings(name, _text(name, files[name])):
            column = _first(NAME, headings)
            if "classid" in headings and column and not _first(FILE, headings):
                named = (row for row in rows if row.get(column))
                return {tidy_label(row["classid"]): row[column] for row in named}
    return {}


def _text(name: str, opener: Opener) -> str:
    with opener() as file:
        try:
            return file.read().decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise UserError(f'{name} is not UTF-8 text. Save it as "CSV UTF-8".') from error


def _cells(name: str, text: str, delimiter: str) -> Iterator[list[str]]:
    lines = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in lines:
            yield [cell.strip() for cell in cells]
    except csv.Error as error:
        raise UserError(f"{name}, line {lines.line_num}: {error}") from error


def _readings(name: str, text: str) -> Iterator[tuple[list[str], Iterator[dict[str, str]]]]:
    """Each way to read the table: a separator, a line as the headings, and the rows below it."""
    for delimiter in ",;\t|":
        lines = _cells(name, text, delimiter)
        for _, top in zip(range(TITLE_LINES), lines, strict=False):
            headings = [re.sub(r"[\W_]", "", cell.lower()) for cell in top]
            below = (cells for cells in lines if cells != top)
            yield headings, (dict(zip(headings, cells, strict=False)) for cells in below)


def _first(choices: tuple[str, ...], headings: list[str]) -> str | None:
    return next((choice for choice in choices if choice in headings), None)


def _row(row: dict[str, str], file: str, label: str) -> Row:
    def numbers(headings: tuple[str, ...]) -> list[float] | None:
        try:
            return [float(row[heading].replace(",", ".")) for heading in headings]
        except (KeyError, ValueError):
            return None

    box, size = numbers(BOXES[0]) or numbers(BOXES[1]), numbers(("width", "height"))
    return Row(
        row[file],
        row.get(label, ""),
        next((row[heading] for heading in SPLIT if heading in row), ""),
        (box[0], box[1], box[2], box[3]) if box else None,
        (size[0], size[1]) if size else None,
    )

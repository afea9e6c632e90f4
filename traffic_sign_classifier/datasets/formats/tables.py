"""CSV files, as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from typing import NamedTuple, TypeVar

from ...errors import UserError
from ...media.boxes import Box
from ...media.folders import is_image_name
from ..files import Files, Reader
from ..listing import tidy_label

# Headings in lower case and without punctuation, the likeliest first.
FILE = ["path", "filepath", "imagepath", "filename", "file", "imagename", "image", "img", "photo"]
VAGUE_FILE = ["imageid", "name", "id"]
LABEL = ["classid", "label", "class", "classname", "labels", "category", "sign", "target"]
SPLIT = ("split", "set", "subset")
NAME = ["signname", "classname", "name"]
BOXES = (
    ("roix1", "roiy1", "roix2", "roiy2"),
    ("xmin", "ymin", "xmax", "ymax"),
    ("x1", "y1", "x2", "y2"),
    ("left", "top", "right", "bottom"),
)
# These could be corners or centres, in pixels or in fractions.
VAGUE_BOXES = (
    {"x", "y", "w", "h"},
    {"x", "y", "width", "height"},
    {"xcenter", "ycenter"},
    {"bbox"},
    {"bboxx"},
)
ONE_HOT = "_classes.csv"  # Roboflow's: a column a class
TITLE_LINES = 20  # how far down the headings may stand


T = TypeVar("T")


class Row(NamedTuple):
    file: str
    label: str
    split: str
    box: Box | None = None
    size: tuple[float, float] | None = None
    needs_box: bool = False  # as its table has columns for one


def is_table_name(name: str) -> bool:
    return name.lower().endswith((".csv", ".tsv"))


def read_labels(name: str, read: Reader) -> list[Row]:
    """The rows of a table of files and labels; none for a table of anything else."""
    if "submission" in name.lower():
        return []
    text = _text(read)
    rows = _one_hot_rows(name, text) if name.endswith(ONE_HOT) else []
    return _if_utf8(name, text, rows or _label_rows(name, text))


def _one_hot_rows(name: str, text: str) -> list[Row]:
    """The classes are the columns of 0 and 1. An image with none, or several, gets no label."""
    for delimiter in ",;\t":
        lines = [cells for cells in _cells(name, text, delimiter) if any(cells[1:])]
        columns = {top: cells for top, *cells in zip_longest(*lines, fillvalue="")}
        files = next((cells for cells in columns.values() if any(map(is_image_name, cells))), [])
        classes = {top: cells for top, cells in columns.items() if {"0", "1"} & set(cells)}
        if files and len(classes) > 1:
            if odd := set().union(*classes.values()) - {"0", "1", ""}:
                raise UserError(f"{name}: a class's column holds '{min(odd)}', not 0 or 1.")
            rows = []
            for number, file in enumerate(files):
                marked = [top for top, cells in classes.items() if cells[number] == "1"]
                is_one = len(marked) == 1 and marked != ["Unlabeled"]
                rows.append(Row(file, marked[0] if is_one else "", ""))
            return rows
    return []


def _label_rows(name: str, text: str) -> list[Row]:
    for headings, rows in _readings(name, text):
        file, label = _first(FILE, headings), _first(LABEL, headings)
        if label != "classid":  # beside which, "name" is the class's
            file = file or _first(VAGUE_FILE, headings)
        if file and label:
            if "confidence" in headings:  # a model's guesses, such as `predict` writes
                return []
            columns = next((box for box in BOXES if set(box) <= set(headings)), ())
            if not columns and any(box <= set(headings) for box in VAGUE_BOXES):
                raise UserError(f"{name}: give boxes in pixels, as xmin, ymin, xmax and ymax.")
            return [_row(row, file, label, columns) for row in rows if row.get(file)]
    for delimiter in ",;\t":  # two columns need no headings
        pairs = []
        with suppress(UserError):
            pairs = [cells for cells in _cells(name, text, delimiter) if any(cells)]
        if pairs and all(len(cells) == 2 and is_image_name(cells[0]) for cells in pairs):
            return [_row({"file": file, "label": label}, "file", "label") for file, label in pairs]
    return []


def read_class_names(files: Files) -> dict[str, str]:
    """From any table with class numbers and names, such as Udacity's signnames.csv."""
    names: dict[str, str] = {}
    for table in filter(is_table_name, files):
        text = _text(files[table])
        for headings, rows in _readings(table, text):
            column = _first(NAME[:-1] if _first(FILE, headings) else NAME, headings)
            if "classid" in headings and column:
                named = [row for row in rows if row.get(column) and row.get("classid")]
                names |= {
                    tidy_label(row["classid"]): row[column] for row in _if_utf8(table, text, named)
                }
                break
    return names


def _text(read: Reader) -> str:
    """Legible enough, in any encoding, to tell whether the table concerns us."""
    return read().decode("utf-8-sig", "replace").replace("\0", "")


def _if_utf8(name: str, text: str, rows: list[T]) -> list[T]:
    if rows and "\N{REPLACEMENT CHARACTER}" in text:
        raise UserError(f'{name} is not UTF-8 text. Save it as "CSV UTF-8".')
    return rows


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
        # Shared, so that rows which nobody reads are tried as headings.
        lines = _cells(name, text, delimiter)
        with suppress(UserError):  # with no headings yet, it may be no table of ours
            for top in islice(lines, TITLE_LINES):
                headings = [re.sub(r"[\W_]", "", cell.lower()) for cell in top]
                yield headings, _rows(name, headings, top, lines)


def _rows(
    name: str, headings: list[str], top: list[str], lines: Iterator[list[str]]
) -> Iterator[dict[str, str]]:
    for cells in lines:
        if any(cells[len(headings) :]) or any("\n" in cell for cell in cells):
            row = " | ".join(cells).splitlines()[0][:100]
            raise UserError(f"{name}: a separator or a quote is astray in the row '{row}'.")
        if cells != top:
            yield dict(zip(headings, cells, strict=False))


def _first(choices: list[str], headings: list[str]) -> str | None:
    return next((choice for choice in choices if choice in headings), None)


def _row(row: dict[str, str], file: str, label: str, box_columns: tuple[str, ...] = ()) -> Row:
    def numbers(headings: tuple[str, ...]) -> list[float] | None:
        try:
            return [float(row[heading].replace(",", ".")) for heading in headings]
        except (KeyError, ValueError):
            return None

    box, size = numbers(box_columns), numbers(("width", "height"))
    return Row(
        row[file].replace("\\", "/"),
        row.get(label, ""),
        next((row[heading] for heading in SPLIT if heading in row), ""),
        (box[0], box[1], box[2], box[3]) if box else None,
        (size[0], size[1]) if size else None,
        bool(box_columns),
    )

"""Labels, and perhaps boxes, from CSV tables."""

import posixpath
from collections import defaultdict

from ...errors import UserError
from ..files import Files
from ..listing import Annotation, Found, Label, Note, tidy_label
from ..names import split_in, split_of
from .picture_index import PictureIndex
from .tables import Row, is_table_name, read_labels


def read(files: Files, index: PictureIndex) -> Found:
    rows_of: dict[str, list[Row]] = defaultdict(list)
    missing, boxless = [], []
    for table in filter(is_table_name, files):
        rows = read_labels(table, files[table])
        is_exact = any(index.beside(row.file, table) for row in rows if "/" in row.file)
        for row in rows:
            name = index.find(row.file, table, is_exact)
            if name is None:
                missing.append(f"{row.file} in {table}")
            elif row.needs_box and row.label and not row.box:
                boxless.append(f"{row.file} in {table}")
            elif row.label or (row.needs_box and not row.box):  # with neither, it shows no sign
                rows_of[name].append(row._replace(split=_split(row, table, name)))
                _check_agrees(rows_of[name][0], rows_of[name][-1], table)
    notes = [
        Note("Labels with no file, left out", missing),
        Note("Rows with no box, in a table of boxes, left out", boxless),
    ]
    if boxless and not rows_of:  # their folders must not label them as whole scenes
        raise UserError(str(notes[1]))
    annotations = {name: _annotation(rows) for name, rows in rows_of.items()}
    return Found("labels in CSV", annotations, notes, {})


def _annotation(rows: list[Row]) -> Annotation:
    labelled = [row for row in rows if row.box] or [row for row in rows if row.label]
    distinct = {(tidy_label(row.label), row.box): row for row in reversed(labelled)}
    labels = [Label(row.label, row.box) for row in reversed(distinct.values())]
    return Annotation(rows[0].split, labels, (labelled or rows)[0].size, len(labels) != 1)


def _split(row: Row, table: str, picture: str) -> str:
    if row.split and not split_in(row.split):
        raise UserError(f"{table}: split '{row.split}' is not train, valid or test.")
    return (
        split_in(row.split) or split_in(posixpath.basename(table)) or split_of(picture) or "train"
    )


def _check_agrees(first: Row, again: Row, table: str) -> None:
    if first.box == again.box and tidy_label(first.label) != tidy_label(again.label):
        raise UserError(
            f"{table}: {again.file} is labelled both '{first.label}' and '{again.label}'. "
            "Give each sign a box of its own."
        )
    if first.split != again.split:
        raise UserError(f"{table}: {again.file} is in both {first.split} and {again.split}.")

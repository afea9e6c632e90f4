"""Image files, labelled by tables or by their folders: the official layout, Kaggle's, your own."""

import re
from collections.abc import Mapping
from functools import partial
from posixpath import basename, dirname

from ...media import images
from ...media.folders import is_image_name
from ..files import Opener
from ..listing import GERMAN_NAMES, Listing, Note, Sample, spellings, tidy_label
from ..names import split_of, track_of
from . import folder_labels, table_labels
from .tables import Row, is_table_name, read_class_names

OFFICIAL_FOLDER = re.compile(r"GTSRB[/_]Final_(Training|Test)")


def read(files: Mapping[str, Opener]) -> Listing:
    # Kaggle's Meta holds pictograms and their table, which are not training data.
    kaggle = [name.removesuffix("Meta.csv") for name in files if basename(name) == "Meta.csv"]
    meta = tuple(f"{root}{end}" for root in kaggle for end in ("Meta/", "meta/", "Meta.csv"))
    files = {name: opener for name, opener in files.items() if not name.startswith(meta)}
    pictures = [name for name in files if is_image_name(name)]

    class_names = read_class_names(files)
    tabled, notes = table_labels.label(files, pictures)
    rows = tabled | _by_folder(pictures, tabled)
    notes += _left_out(list(files), pictures, rows)
    if not tabled and not class_names:
        tables = list(filter(is_table_name, files))
        notes.append(Note("Tables with no 'filename' and 'label' columns", tables))

    layout = "Kaggle's layout" if kaggle else "labels in CSV" if tabled else "a folder a class"
    if rows and all(map(OFFICIAL_FOLDER.search, rows)):
        layout, class_names = "the official layout", GERMAN_NAMES
    samples = [_sample(name, row, files[name]) for name, row in sorted(rows.items())]
    class_names = spellings(row.label for row in rows.values()) | class_names
    return Listing(layout, samples, class_names, notes)


def _by_folder(pictures: list[str], tabled: dict[str, Row]) -> dict[str, Row]:
    """A split that has a table is labelled by it alone."""
    done = {row.split for row in tabled.values()}
    rest = [name for name in pictures if name not in tabled]
    rows = folder_labels.label([name for name in rest if (split_of(name) or "train") not in done])

    # One folder that is no training class, such as test/Images, just holds unlabelled images.
    trained = {tidy_label(row.label) for row in (tabled | rows).values() if row.split == "train"}
    for split in "valid", "test":
        labels = {tidy_label(row.label) for row in rows.values() if row.split == split}
        if trained and len(labels) == 1 and not labels & trained:
            rows = {name: row for name, row in rows.items() if row.split != split}
    return rows


def _left_out(files: list[str], pictures: list[str], rows: dict[str, Row]) -> list[Note]:
    used = set(map(dirname, rows)) - {""}
    parents = set(map(dirname, used))
    bare = set(map(dirname, files)) - set(map(dirname, pictures)) - parents - {""}
    others = [name for name in files if not is_image_name(name) and not is_table_name(name)]
    return [
        Note("Files with no label, left out", [name for name in pictures if name not in rows]),
        Note("Files not named as images, left out", [n for n in others if dirname(n) in used]),
        Note("Folders with no images, left out", sorted(f for f in bare if dirname(f) in parents)),
    ]


def _sample(name: str, row: Row, opener: Opener) -> Sample:
    label, decode = tidy_label(row.label), partial(_decode, opener)
    return Sample(name, row.split, label, track_of(name), decode, row.box, row.size)


def _decode(opener: Opener) -> images.Photo:
    try:
        with opener() as file:
            return images.read(file, enough=512)
    except OSError as error:
        raise images.UnreadableImage(error.strerror) from error

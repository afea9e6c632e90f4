"""Image files, labelled by tables or by their folders: the official layout, Kaggle's, your own."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, partial

from .. import images, signs
from ..errors import UserError
from ..folders import is_image_name
from ..terminal import some_of
from . import tables
from .catalogue import Catalogue, Note, Sample, spellings, tidy_label
from .files import Opener

SPLIT_WORD = re.compile(
    r"(?:gtsrb[_-])?(?:gt[_-])?(?:final[_-]|labels[_-])?"
    r"(?:(?P<train>train(?:ing)?)|(?P<valid>val(?:id(?:ation)?)?)|(?P<test>test(?:ing)?))"
    r"(?:[ _-]?(?:images|set|data|labels|gt))?(?:\.[ct]sv)?",
    re.IGNORECASE,
)
# 00012_00003.ppm and pole7_frame2.jpg are frames of a track; IMG_0003.jpg is not.
FRAME = re.compile(r"(.*\d)[_-](?:frame|f)?[_-]?\d+\.\w+", re.IGNORECASE)
OFFICIAL_FOLDER = re.compile(r"GTSRB[/_]Final_(Training|Test)")


def read(files: Mapping[str, Opener]) -> Catalogue:
    # Kaggle's Meta holds pictograms and their table, which are not training data.
    kaggle = [name[: -len("Meta.csv")] for name in files if name.endswith("Meta.csv")]
    meta = tuple(f"{root}{end}" for root in kaggle for end in ("Meta/", "meta/", "Meta.csv"))
    files = {name: opener for name, opener in files.items() if not name.startswith(meta)}
    pictures = [name for name in files if is_image_name(name)]

    rows, missing, other_tables = _from_tables(files, pictures)
    layout = "labels in CSV" if rows else "a folder a class"
    # A split that has a table is labelled by it alone.
    tabled = {row.split for row in rows.values()}
    rest = [name for name in pictures if name not in rows]
    if not rows or any(map(_split_of, pictures)):
        rows |= _from_folders([name for name in rest if (_split_of(name) or "train") not in tabled])

    names = tables.read_class_names(files)
    notes = [
        Note("Labels with no file, left out", missing),
        Note("Files with no label, left out", [name for name in pictures if name not in rows]),
        Note("Folders with no images, left out", _folders_without_images(files, pictures)),
        Note(
            "Tables with no 'filename' and 'label' columns", [] if tabled or names else other_tables
        ),
    ]

    tidy = cache(tidy_label)
    samples = [
        Sample(
            name,
            row.split,
            tidy(row.label),
            _track(name),
            partial(_decode, files[name]),
            row.box,
            row.size,
        )
        for name, row in sorted(rows.items())
    ]
    names = spellings(row.label for row in rows.values()) | names
    if rows and all(map(OFFICIAL_FOLDER.search, rows)):
        layout = "the official layout"
        names = {str(number): name for number, name in enumerate(signs.NAMES)}
    return Catalogue("Kaggle's layout" if kaggle else layout, samples, names, notes)


def _decode(opener: Opener) -> images.Photo:
    try:
        with opener() as file:
            return images.read(file, enough=512)
    except OSError as error:
        raise images.UnreadableImage(error.strerror) from error


def _track(name: str) -> str:
    folder, file = posixpath.split(name)
    frame = FRAME.fullmatch(file)
    return f"{folder}/{frame[1]}" if frame else name


@cache
def _split_named(path: str) -> str | None:
    words = filter(None, map(SPLIT_WORD.fullmatch, path.split("/")))
    return next((word.lastgroup for word in words), None)


def _split_of(picture: str) -> str | None:
    return _split_named(posixpath.dirname(picture))


def _from_folders(pictures: list[str]) -> dict[str, tables.Row]:
    """The class is the first folder at which a split's paths part."""
    # With no folders inside it, "train" is a class like any other: there are signs of trains.
    has_splits = any(_split_of(posixpath.dirname(name)) for name in pictures)
    by_split = defaultdict(list)
    for name in pictures:
        folder = posixpath.dirname(name)
        split = _split_of(name) if has_splits else None
        lies_loose = not folder or (split and not _split_of(folder))
        if not lies_loose:
            by_split[split].append((name, folder.split("/")))
    rows = {}
    for split, members in by_split.items():
        shared = posixpath.commonprefix([folders for _, folders in members])
        depth = min(len(shared), max(len(folders) for _, folders in members) - 1)
        for name, folders in members:
            if len(folders) > depth and (split or "train" not in by_split):
                rows[name] = tables.Row(name, folders[depth], split or "train", None, None)
    return rows


def _from_tables(
    files: Mapping[str, Opener], pictures: list[str]
) -> tuple[dict[str, tables.Row], list[str], list[str]]:
    """Rows by the picture that they label, rows with no picture, and tables with no labels."""
    index = _Index(pictures)
    found: dict[str, tables.Row] = {}
    missing, other_tables = [], []
    for table in filter(tables.is_table_name, files):
        rows = tables.read_labels(table, files[table])
        if rows is None:
            other_tables.append(table)
        for row in rows or []:
            name = index.find(row.file, table)
            if name is None:
                missing.append(f"{row.file} in {table}")
            elif row.label:
                if row.split and not _split_named(row.split):
                    raise UserError(f"{table}: split '{row.split}' is not train, valid or test.")
                stated = _split_named(row.split) or _split_named(posixpath.basename(table))
                row = row._replace(split=stated or _split_of(name) or "train")
                _check_agrees(found.setdefault(name, row), row, table)
    return found, missing, other_tables


def _check_agrees(first: tables.Row, again: tables.Row, table: str) -> None:
    if first is again:
        return
    if tidy_label(first.label) != tidy_label(again.label):
        both = f"labelled both '{first.label}' and '{again.label}'. An image must show one sign"
    elif first.split != again.split:
        both = f"in both {first.split} and {again.split}. Keep it in one"
    else:
        return
    raise UserError(f"{table}: {again.file} is {both}.")


class _Index:
    """Finds the picture that a table's row means, however its path was written."""

    def __init__(self, pictures: list[str]) -> None:
        self.pictures = set(pictures)
        self.folders = {_folded(path)[-1] for path in set(map(posixpath.dirname, pictures))}
        self.by_stem = defaultdict(list)
        for name in pictures:
            self.by_stem[_stem(name)].append(name)

    def find(self, written: str, table: str) -> str | None:
        written = written.replace("\\", "/")
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(table), written))
        if beside in self.pictures:
            return beside
        home, wanted = _folded(posixpath.dirname(table)), _folded(written)
        candidates = self.by_stem.get(_stem(written), [])
        if is_image_name(written):
            candidates = [name for name in candidates if _folded(name)[-1] == wanted[-1]]
        # A class's own table, or one split's, never labels a file of the same name elsewhere.
        if table_split := _split_named(table):
            own = [name for name in candidates if _split_of(name) in (table_split, None)]
            candidates = own if len(wanted) == 1 else candidates
        if home[-1].isdecimal() and len(wanted) == 1:
            candidates = [name for name in candidates if _folded(name)[:-1] == home]

        def shared_folders(name: str) -> int:
            return len(posixpath.commonprefix([_folded(name)[-2::-1], wanted[-2::-1]]))

        best = max(map(shared_folders, candidates), default=0)
        if best == 0 and len(wanted) > 1 and wanted[-2] in self.folders:
            return None  # the row's folder is here, and the file is not in it
        candidates = [name for name in candidates if shared_folders(name) == best]
        if len(candidates) > 1:
            raise UserError(f"{table}: {written} could be {some_of(candidates)}. Give its folder.")
        return candidates[0] if candidates else None


def _folded(path: str) -> list[str]:
    return unicodedata.normalize("NFC", path).lower().split("/")


def _stem(path: str) -> str:
    file = _folded(path)[-1]
    return file.rpartition(".")[0] if is_image_name(file) else file


def _folders_without_images(files: Iterable[str], pictures: list[str]) -> list[str]:
    """Those that stand beside folders with images, and so look like classes."""
    used = set(map(posixpath.dirname, pictures))
    parents = {posixpath.dirname(folder) for folder in used if folder}
    unused = set(map(posixpath.dirname, files)) - used - parents - {""}
    return sorted(folder for folder in unused if posixpath.dirname(folder) in parents)

"""Labels from tables: which picture each row means, however its path was written."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Mapping

from ...errors import UserError
from ...media.folders import is_image_name
from ...terminal import some_of
from ..files import Opener
from ..listing import Note, tidy_label
from ..names import split_in, split_of
from .tables import Row, is_table_name, read_labels


def label(files: Mapping[str, Opener], pictures: list[str]) -> tuple[dict[str, Row], list[Note]]:
    index = _Index(pictures)
    found: dict[str, Row] = {}
    missing, crowded = [], []
    for table in filter(is_table_name, files):
        rows = read_labels(table, files[table])
        is_exact = any(index.beside(row.file, table) for row in rows if "/" in row.file)
        for row in rows:
            name = index.beside(row.file, table) or index.search(row.file, table, is_exact)
            if name is None:
                missing.append(f"{row.file} in {table}")
            elif row.label:
                row = row._replace(split=_split(row, table, name))
                if (first := found.setdefault(name, row)) is not row:
                    _check_agrees(first, row, table)
                    crowded += [name] * (first.box != row.box)
    return found, [
        Note("Labels with no file, left out", missing),
        Note("Images with several boxes, of which the first is used", crowded),
    ]


def _split(row: Row, table: str, picture: str) -> str:
    if row.split and not split_in(row.split):
        raise UserError(f"{table}: split '{row.split}' is not train, valid or test.")
    return (
        split_in(row.split) or split_in(posixpath.basename(table)) or split_of(picture) or "train"
    )


def _check_agrees(first: Row, again: Row, table: str) -> None:
    if tidy_label(first.label) != tidy_label(again.label):
        raise UserError(
            f"{table}: {again.file} is labelled both '{first.label}' and '{again.label}'. "
            "An image must show one sign."
        )
    if first.split != again.split:
        raise UserError(f"{table}: {again.file} is in both {first.split} and {again.split}.")


class _Index:
    def __init__(self, pictures: list[str]) -> None:
        self.pictures = set(pictures)
        self.folders = {_parts(path)[-1] for path in set(map(posixpath.dirname, pictures))}
        self.by_stem = defaultdict(list)
        for name in pictures:
            self.by_stem[_stem(name)].append(name)

    def beside(self, written: str, table: str) -> str | None:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(table), written))
        return path if path in self.pictures else None

    def search(self, written: str, table: str, is_exact: bool) -> str | None:
        """By file name in any case, and then by as many of its folders as match."""
        *folders, file = _parts(written)
        candidates = self.by_stem.get(_stem(written), [])
        if is_image_name(file):
            candidates = [name for name in candidates if _parts(name)[-1] == file]
        if not folders:
            candidates = [name for name in candidates if _is_in_reach(name, table)]

        def shared_folders(name: str) -> int:
            return len(posixpath.commonprefix([_parts(name)[-2::-1], folders[::-1]]))

        best = max(map(shared_folders, candidates), default=0)
        if folders and not best and (is_exact or folders[-1] in self.folders):
            return None  # this table's folders are to be believed, so it is another file
        candidates = [name for name in candidates if shared_folders(name) == best]
        if len(candidates) > 1:
            raise UserError(f"{table}: {written} could be {some_of(candidates)}. Give its folder.")
        return candidates[0] if candidates else None


def _is_in_reach(picture: str, table: str) -> bool:
    """A class's own table, or a split's, never labels a namesake elsewhere."""
    home = posixpath.dirname(table)
    if posixpath.basename(home).isdecimal():
        return picture.startswith(f"{home}/")
    return len({split_in(table), split_of(picture)} - {None}) < 2


def _parts(path: str) -> list[str]:
    return unicodedata.normalize("NFC", path).lower().split("/")


def _stem(path: str) -> str:
    file = _parts(path)[-1]
    return file.rpartition(".")[0] if is_image_name(file) else file

"""From a path in a label file to a picture."""

import posixpath
import unicodedata
from collections import defaultdict

from ...errors import UserError
from ...media.folders import is_image_name
from ...terminal import some_of
from ..names import split_in, split_of


class PictureIndex:
    """Finds the picture that a label file means, however the path was written."""

    def __init__(self, pictures: list[str]) -> None:
        self.pictures = set(pictures)
        self.folders = {_parts(path)[-1] for path in set(map(posixpath.dirname, pictures))}
        self.by_stem = defaultdict(list)
        for name in pictures:
            self.by_stem[_stem(name)].append(name)

    def find(self, written: str, table: str, is_exact: bool = False) -> str | None:
        written = written.replace("\\", "/")
        return self.beside(written, table) or self._search(written, table, is_exact)

    def beside(self, written: str, table: str) -> str | None:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(table), written))
        return path if path in self.pictures else None

    def _search(self, written: str, table: str, is_exact: bool) -> str | None:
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
        if len(candidates) > 1 and not folders:  # a label file beside its picture
            home = posixpath.dirname(table)
            candidates = [
                name for name in candidates if posixpath.dirname(name) == home
            ] or candidates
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

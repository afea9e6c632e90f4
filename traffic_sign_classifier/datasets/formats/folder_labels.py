"""Labels from the folders that images are in."""

import posixpath
from collections import defaultdict

from ...errors import UserError
from ...terminal import some_of
from ..listing import Annotation, Label
from ..names import split_above, split_in

# Folders by these names are part of an export's layout.
NEVER_CLASSES = {"annotations", "image", "images", "img", "imgs", "jpegimages", "labels"}


def label(pictures: list[str]) -> dict[str, Annotation]:
    """Pictures that lie in no class folder are left out."""
    by_split = defaultdict(list)
    for name in pictures:
        if "/" in name:
            by_split[split_above(name)].append(name)
    if by_split.keys() - {None}:
        by_split.pop(None, None)  # beside split folders, these belong to nothing
    rows: dict[str, Annotation] = {}
    for split, names in by_split.items():
        classes = _classes(names)
        splits = {split_in(folder) for folder in classes.values()}
        if len(splits - {None}) > 1 or None not in splits:
            continue  # among other classes, one such name may be a sign of a train
        for name, folder in classes.items():
            if folder.lower() not in NEVER_CLASSES:
                rows[name] = Annotation(split or "train", [Label(folder)])
    return rows


def _classes(pictures: list[str]) -> dict[str, str]:
    """The class is the first folder at which the paths part."""
    paths = [name.split("/")[:-1] for name in pictures]
    depth = min(len(posixpath.commonprefix(paths)), max(map(len, paths)) - 1)
    inner: dict[str, set[str]] = defaultdict(set)
    for path in paths:
        if len(path) > depth:
            inner["/".join(path[: depth + 1])].update(path[depth + 1 : depth + 2])
    for folder, subfolders in inner.items():
        if len(subfolders) >= max(2, len(inner)):
            raise UserError(
                f"the classes could be {some_of(list(inner))}, or the folders in {folder}: "
                f"{some_of(sorted(subfolders))}. Point --data-dir at one folder of classes, with "
                "the images directly in them, or label the images with a CSV."
            )
    return {name: path[depth] for name, path in zip(pictures, paths, strict=True) if path[depth:]}

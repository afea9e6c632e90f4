"""Any data folder → one Dataset."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from ..errors import UserError
from ..media.folders import files_under, is_image_name
from ..media.images import Photo, read
from ..parallel import map_ahead
from ..signs import SignClass, sign_class
from . import cache, files
from .dataset import Dataset, Scene, Split
from .formats import image_files, udacity
from .listing import Listing, Note, Sample
from .split import hold_out

__all__ = [
    "DEFAULT_DATA_DIR", "SPLITS", "Dataset", "Scene", "Split", "hold_out", "holds_data",
    "load_dataset", "map_scenes", "read_dataset",
]  # fmt: skip

T = TypeVar("T")

DEFAULT_DATA_DIR = Path("data")
SPLITS = ("train", "valid", "test")


def holds_data(folder: Path) -> bool:
    return folder.is_dir() and any(
        is_image_name(name) or udacity.split_of(name) or name.lower().endswith(".zip")
        for name in files_under(folder)
    )


def load_dataset(
    data_dir: str | Path = DEFAULT_DATA_DIR,
    *,
    image_size: int = 48,
    fraction: float | None = None,
    min_tracks: int = 2,
    splits: Collection[str] = SPLITS,
) -> Dataset:
    """Read a data folder in any known layout, decoding only what is not yet cached.

    Where it has no validation set, `fraction` of the tracks of each class that has `min_tracks`
    is held out; with None, what a default run holds out. Raises UserError if it holds no
    labelled images.
    """
    return hold_out(read_dataset(Path(data_dir), image_size, splits), fraction, min_tracks)


def read_dataset(folder: Path, image_size: int, splits: Collection[str] = SPLITS) -> Dataset:
    """Read the splits as the folder has them. One with no "valid" gives its "train" for that."""
    if not folder.is_dir():
        raise UserError(
            f"{folder}: no such data folder. Check the path, or run `traffic-signs download`."
        )
    names = files_under(folder)
    with ExitStack() as stack:
        home = stack.enter_context(cache.folder_for(folder, files.fingerprint(folder, names)))
        listing = lru_cache(lambda: _list(folder, stack.enter_context(files.opened(folder, names))))
        summary = cache.remembered(home / "summary.json", lambda: listing().summary())

        def samples(split: str) -> list[Sample]:
            return [sample for sample in listing().samples if sample.annotation.split == split]

        present = summary["splits"]
        wanted = {*splits, "train"} if "valid" in splits and "valid" not in present else splits
        parts = {
            name: cache.split(
                home / f"{name}-{image_size}", image_size, partial(samples, name), summary["labels"]
            )
            for name in SPLITS
            if name in wanted and name in present
        }

    is_german = summary["is_german"]
    classes = [(sign_class if is_german else SignClass)(*entry) for entry in summary["classes"]]
    troubles: dict[str, list[str]] = defaultdict(list)
    for trouble, concerned in summary["notes"] + [n for part in parts.values() for n in part.notes]:
        troubles[trouble] += concerned
    if "train" in parts:
        untrained = np.setdiff1d(range(len(classes)), parts["train"].crops.labels)
        troubles["Classes with no training images"] = [classes[i].name for i in untrained]

    def crops(is_known: bool) -> dict[str, Split]:
        chosen = {n: p.crops.subset((p.crops.labels >= 0) == is_known) for n, p in parts.items()}
        return {name: split for name, split in chosen.items() if len(split)}

    notes = sorted(Note(*note) for note in troubles.items() if note[1])
    scenes = {name: part.scenes for name, part in parts.items() if part.scenes}
    layout = summary["layout"]
    return Dataset(
        folder,
        layout,
        classes,
        is_german,
        crops(True),
        notes,
        scenes,
        crops(False),
        "valid" in present,
        "test" in present,
    )


def map_scenes(
    action: Callable[[Scene, Photo], T], dataset: Dataset, scenes: list[Scene]
) -> Iterator[T]:
    """Call `action` on each scene and its photo, in threads. Scenes are too large to cache."""
    with files.opened(dataset.folder, files_under(dataset.folder)) as readers:
        yield from map_ahead(lambda scene: action(scene, read(readers[scene.name]())), scenes)


def _list(folder: Path, readers: files.Files) -> Listing:
    reader = udacity if any(map(udacity.split_of, readers)) else image_files
    try:
        listing: Listing = reader.read(readers)
    except UserError as error:
        raise UserError(f"In {folder}: {error}") from error
    if not listing.counts:
        raise UserError(
            f"{folder} holds no labelled images. It needs GTSRB (`traffic-signs download`), a "
            "folder of images for each class, a CSV with the columns 'filename' and 'label', or "
            "boxes as YOLO, COCO or Pascal VOC writes them."
            + "".join(f"\n{note}" for note in listing.notes if note.names)
        )
    return listing

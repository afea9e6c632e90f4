"""Any data folder → one Dataset."""

from collections.abc import Collection
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..media.folders import files_under, is_image_name
from ..signs import SignClass
from ..storage import read_record, write_record
from . import cache, files
from .dataset import Dataset, Split
from .formats import image_files, udacity
from .listing import Listing, Note
from .split import hold_out

__all__ = ["DEFAULT_DATA_DIR", "SPLITS", "Dataset", "Split", "holds_data", "load_dataset"]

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
    fraction: float = 0.05,
    min_tracks: int = 2,
    splits: Collection[str] = SPLITS,
) -> Dataset:
    """Read a data folder in any known layout, decoding only what is not yet cached.

    Where it has no validation set, `fraction` of the tracks of each class that has `min_tracks`
    is held out.
    """
    folder = Path(data_dir)
    if not folder.is_dir():
        raise UserError(
            f"{folder}: no such data folder. Check the path, or run `traffic-signs download`."
        )
    names = files_under(folder)
    with ExitStack() as stack:
        home = stack.enter_context(cache.folder_for(folder, files.fingerprint(folder, names)))
        listing = lru_cache(lambda: _read(folder, stack.enter_context(files.opened(folder, names))))
        if not (home / "summary.json").exists():
            write_record(home / "summary.json", listing().summary())
        summary = read_record(home / "summary.json")

        holds_out = "valid" not in summary["splits"]
        sources = {"train" if name == "valid" and holds_out else name for name in splits}
        found: dict[str, Split] = {}
        notes = summary["notes"]
        for name in sources.intersection(summary["splits"]):
            stem = home / f"{name}-{image_size}"
            if not stem.with_suffix(".json").exists():
                samples = [sample for sample in listing().samples if sample.split == name]
                cache.save(stem, image_size, samples, summary["labels"])
            found[name], troubles = cache.load(stem, image_size)
            notes += troubles

    if holds_out and "train" in found:
        found["train"], found["valid"] = hold_out(found["train"], fraction, min_tracks)
    classes = [SignClass(*entry) for entry in summary["classes"]]
    if "train" in found:
        untrained = np.setdiff1d(range(len(classes)), found["train"].labels)
        notes.append(("Classes with no training images", [classes[i].name for i in untrained]))
    if holds_out and fraction and min_tracks == 2 and "valid" in found:
        unchecked = np.setdiff1d(found["train"].labels, found["valid"].labels)
        trouble = "Classes with no validation images, as their file names show a single sign"
        notes.append((trouble, [classes[i].name for i in unchecked]))
    found = {name: found[name] for name in SPLITS if name in splits and len(found.get(name, ()))}
    notes = sorted(Note(*note) for note in notes if note[1])
    return Dataset(folder, summary["layout"], classes, summary["is_gtsrb"], found, notes)


def _read(folder: Path, openers: dict[str, files.Opener]) -> Listing:
    reader = udacity if any(map(udacity.split_of, openers)) else image_files
    try:
        listing: Listing = reader.read(openers)
    except UserError as error:
        raise UserError(f"In {folder}: {error}") from error
    if not listing.samples:
        raise UserError(
            f"{folder} holds no labelled images. It needs GTSRB (`traffic-signs download`), a "
            "folder of images for each class, or a CSV with the columns 'filename' and 'label'."
            + "".join(f"\n{note}" for note in listing.notes if note.names)
        )
    return listing

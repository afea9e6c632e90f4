"""Decode once: each split's pixels in one file, which later runs map into memory."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from ..media import images
from ..storage import read_record, write_record
from ..terminal import progress
from .dataset import Split
from .listing import Note, Sample

VERSION = 2  # raise it when reading or decoding changes
SCENE_SHARE = 0.2  # a box that covers less of its image is cut out; GTSRB's all cover more


@contextmanager
def folder_for(data_dir: Path, fingerprint: str) -> Iterator[Path]:
    """This data folder's cache, locked, and cleared of what its earlier contents left."""
    root = Path(os.environ.get("TRAFFIC_SIGNS_CACHE") or user_cache_path("traffic-signs"))
    home = root / hashlib.sha256(bytes(data_dir.resolve())).hexdigest()[:16]
    folder = home / f"{VERSION}-{fingerprint}"
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / ".lock"):
        for stale in set(home.glob("*-*")) - {folder}:
            shutil.rmtree(stale, ignore_errors=True)
        folder.mkdir(exist_ok=True)
        yield folder


def load(stem: Path, size: int) -> tuple[Split, list[Note]]:
    index = read_record(stem.with_suffix(".json"))
    shape = len(index["names"]), size, size, 3
    store = np.empty((0, *shape[1:]), np.uint8)  # an empty file cannot be mapped
    if index["names"]:
        store = np.asarray(np.memmap(stem.with_suffix(".rgb"), np.uint8, "r", shape=shape))
    labels, tracks, sizes = (np.array(index[key], int) for key in ("labels", "tracks", "sizes"))
    names = np.array(index["names"], object)
    split = Split(store, np.arange(len(store)), labels, tracks, sizes, names, index["digest"])
    return split, [Note(*note) for note in index["notes"]]


def save(stem: Path, size: int, samples: list[Sample], labels: list[str]) -> None:
    """The index is written last, so pixels with no index beside them are never read."""
    index: dict[str, Any] = {"names": [], "labels": [], "tracks": [], "sizes": []}
    places = {label: place for place, label in enumerate(labels)}
    tracks: dict[tuple[str, str], int] = {}
    unreadable, misfits = [], []
    digest = hashlib.sha256()
    with stem.with_suffix(".rgb").open("wb") as file, progress("Decoding") as advance:
        for done, sample in enumerate(samples):
            advance(done, len(samples))
            try:
                photo = sample.read()
            except images.UnreadableImage as reason:
                unreadable.append(f"{sample.name} ({reason})")
                continue
            fits = _box_fits(sample, photo)
            if not fits:
                misfits.append(sample.name)
            pixels = images.model_input(photo.image, size, _crop(sample, photo) if fits else None)
            file.write(pixels.data)
            digest.update(pixels.data)
            index["names"].append(sample.name)
            index["labels"].append(places[sample.label])
            index["tracks"].append(tracks.setdefault((sample.label, sample.track), len(tracks)))
            index["sizes"].append(photo.size)
        file.flush()
        os.fsync(file.fileno())
    digest.update(ascii((index["labels"], index["tracks"])).encode())
    notes = [
        Note("Unreadable images, left out", unreadable),
        Note("Boxes that do not fit their image, so the whole image is used", misfits),
    ]
    write_record(stem.with_suffix(".json"), index | {"digest": digest.hexdigest(), "notes": notes})


def _box_fits(sample: Sample, photo: images.Photo) -> bool:
    if sample.box is None:
        return True
    left, top, right, bottom = sample.box
    width, height = photo.size
    is_inside = 0 <= left < right - 1 < width and 0 <= top < bottom - 1 < height
    return is_inside and sample.stated_size in (None, photo.size)


def _crop(sample: Sample, photo: images.Photo) -> images.Box | None:
    if sample.box is None:
        return None
    left, top, right, bottom = sample.box
    if (right - left) * (bottom - top) >= SCENE_SHARE * photo.size[0] * photo.size[1]:
        return None
    scale = photo.image.width / photo.size[0]
    return images.with_margin((left * scale, top * scale, right * scale, bottom * scale))

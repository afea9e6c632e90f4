"""Decode once: each split's pixels in one file, which later runs map into memory."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from ..media.boxes import as_boxes, box_sizes
from ..progress import progress
from ..storage import write_whole
from .dataset import Scene, Split
from .decoding import decode_all
from .listing import IGNORED, RESERVED, Note, Sample, tidy_label

VERSION = 4  # raise it when reading or decoding changes
COLUMNS = "labels", "tracks", "sizes", "names", "image_ids", "is_cut"


class Cached(NamedTuple):
    crops: Split  # signs of no class too
    scenes: list[Scene]
    notes: list[Note]


def root() -> Path:
    folder = Path(os.environ.get("TRAFFIC_SIGNS_CACHE") or user_cache_path("traffic-signs"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def folder_for(data_dir: Path, fingerprint: str) -> Iterator[Path]:
    """This data folder's cache, locked, and cleared of what its earlier contents left."""
    home = root() / hashlib.sha256(bytes(data_dir.resolve())).hexdigest()[:16]
    folder = home / f"{VERSION}-{fingerprint}"
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / ".lock"):
        for stale in set(home.glob("*-*")) - {folder}:
            shutil.rmtree(stale, ignore_errors=True)
        folder.mkdir(exist_ok=True)
        yield folder


def remembered(
    path: Path, make: Callable[[], Any], is_good: Callable[[Any], bool] = lambda _: True
) -> Any:
    """Return the JSON value kept at `path`. One that is missing or damaged is made again."""
    if path.exists():
        checksum, _, text = path.read_bytes().partition(b"\n")
        if checksum == _checksum(text) and is_good(value := json.loads(text)):
            return value
    text = json.dumps(make()).encode()
    write_whole(path, _checksum(text) + b"\n" + text)
    return json.loads(text)


def split(stem: Path, size: int, samples: Callable[[], list[Sample]], labels: list[str]) -> Cached:
    """Return one split's crops and scenes, decoding `samples` only if the cache will not do."""
    pixels = stem.with_suffix(".rgb")

    def is_good(index: dict[str, Any]) -> bool:
        if not pixels.exists() or _digest(pixels) != index["pixels"]:
            return False
        failed = (
            [each for each in samples() if each.name in index["failed"]] if index["failed"] else []
        )
        return all(isinstance(each, str) for each in decode_all(failed, size))

    index = remembered(
        stem.with_suffix(".json"), lambda: _write(pixels, size, samples(), labels), is_good
    )
    shape = len(index["names"]), size, size, 3
    store = np.empty((0, *shape[1:]), np.uint8)  # an empty file cannot be mapped
    if index["names"]:
        store = np.asarray(np.memmap(pixels, np.uint8, "r", shape=shape))
    kinds = {"names": object, "tracks": object, "is_cut": bool}
    columns = {key: np.array(index[key], kinds.get(key, np.int64)) for key in COLUMNS}
    scenes = [
        Scene(name, track, image_id, as_boxes(boxes), np.array(places, np.int64))
        for name, track, image_id, boxes, places in index["scenes"]
    ]
    contents = index["pixels"], index["labels"], [scene[2:] for scene in index["scenes"]]
    digest = _checksum(ascii(contents).encode()).decode()
    notes = [
        Note("Unreadable images, left out", [f"{n} ({why})" for n, why in index["failed"].items()]),
        Note("Boxes that do not fit their image, left out", index["misfits"]),
    ]
    return Cached(Split(store, np.arange(len(store)), **columns, digest=digest), scenes, notes)


def _write(path: Path, size: int, samples: list[Sample], labels: list[str]) -> dict[str, Any]:
    """Write the pixels, and return their index."""
    index: dict[str, Any] = {key: [] for key in (*COLUMNS, "scenes", "misfits")} | {"failed": {}}
    places = {label: place for place, label in enumerate(labels)} | RESERVED
    path.unlink(missing_ok=True)  # another process may have the old file mapped
    with path.open("wb") as file, progress("Decoding") as advance:
        for done, (sample, each) in enumerate(zip(samples, decode_all(samples, size), strict=True)):
            advance(done, len(samples))
            if isinstance(each, str):
                index["failed"][sample.name] = each
                continue
            index["misfits"] += [sample.name] * each.misfits
            texts = [tidy_label(label.text) for label in each.labels]
            # A class's tracks are its own, but all the signs of a scene go together.
            track = ("" if each.is_scene else texts[0]) + f"\t{sample.track}"
            if each.is_scene and (each.labels or not each.misfits):
                boxes = [label.box for label in each.labels]
                scene = sample.name, track, each.image_id, boxes, [places[text] for text in texts]
                index["scenes"].append(scene)
            for text, label, crop in zip(texts, each.labels, each.crops, strict=True):
                if places[text] != IGNORED:
                    file.write(crop.data)
                    sides = (
                        box_sizes(label.box)[0].round().tolist()
                        if each.is_scene and label.box
                        else each.size
                    )
                    row = places[text], track, sides, sample.name, each.image_id, each.is_scene
                    for key, value in zip(COLUMNS, row, strict=True):
                        index[key].append(value)
    return index | {"pixels": _digest(path)}


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

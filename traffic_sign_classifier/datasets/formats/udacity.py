"""Udacity's train.p, valid.p and test.p."""

import io
import pickle
import posixpath
from collections import Counter
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from ...errors import UserError
from ...media.images import Photo, Pixels
from ...signs import FRAMES_PER_TRACK
from ..files import Files, Reader
from ..listing import Annotation, Label, Listing, Sample
from .tables import read_class_names

SPLITS = {"train.p": "train", "valid.p": "valid", "test.p": "test"}
ARRAY_PARTS = {
    ("numpy", "ndarray"),
    ("numpy", "dtype"),
    ("numpy.core.multiarray", "_reconstruct"),
    ("numpy.core.multiarray", "scalar"),
    ("numpy.core.numeric", "_frombuffer"),
    ("_codecs", "encode"),  # how protocol 2 spells bytes
}


def split_of(name: str) -> str | None:
    return SPLITS.get(posixpath.basename(name).lower())


def read(files: Files) -> Listing:
    samples = []
    found: dict[str, str] = {}
    for name, reader in files.items():
        if not (split := split_of(name)):
            continue
        if found.setdefault(split, name) != name:
            raise UserError(f"There are both {found[split]} and {name}. Keep one.")
        arrays = _load(name, reader)
        seen: Counter[int] = Counter()
        for row, label in enumerate(arrays["labels"].tolist()):
            # The pickles keep no file names, but they keep a track's frames together.
            track = f"/{seen[label] // FRAMES_PER_TRACK if split != 'test' else row}_*"
            seen[label] += 1
            photo = partial(_photo, arrays["features"][row], arrays["sizes"][row])
            annotation = Annotation(split, [Label(str(label))])
            samples.append(Sample(f"{name}[{row}]", track, photo, annotation))
    return Listing("Udacity's pickles", samples, read_class_names(files))


def _photo(pixels: Pixels, size: Pixels) -> Photo:
    return Photo(Image.fromarray(pixels), (int(size[0]), int(size[1])))


class _ArraysOnly(pickle.Unpickler):
    """A pickle can call anything that it names. This one may name only the parts of an array."""

    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy._core", "numpy.core")  # written by NumPy 2
        if (module, name) not in ARRAY_PARTS:
            raise UserError(f"it asks for {module}.{name}; only arrays and plain values are read")
        is_numpy_2 = not np.__version__.startswith("1.")
        return super().find_class(module.replace(".core", "._core") if is_numpy_2 else module, name)


def _load(name: str, reader: Reader) -> dict[str, Any]:
    with io.BytesIO(reader()) as file:
        try:
            content = _ArraysOnly(file, encoding="latin1").load()
        except UserError as error:
            raise UserError(f"{name} is refused: {error}.") from None
        except Exception as error:  # pickle documents no list of what bad input raises
            raise UserError(f"{name} is damaged or cut short ({error}). Fetch it again.") from error
    try:
        features, labels = np.asarray(content["features"]), np.asarray(content["labels"])
        count, height, width, channels = features.shape
        sizes = np.reshape(content.get("sizes", [(width, height)] * count), (count, 2))
        if features.dtype != np.uint8 or channels != 3 or labels.shape != (count,):
            raise ValueError
        return {
            "features": features,
            "labels": labels.astype(np.int64, casting="safe"),
            "sizes": sizes,
        }
    except (LookupError, TypeError, ValueError) as error:
        raise UserError(
            f"{name} must hold 'features' (uint8 RGB images) and as many whole-number 'labels'."
        ) from error

"""The one type that every layout becomes."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..media.images import Pixels
from ..signs import SignClass
from .listing import Note

Integers = NDArray[np.int64]


@dataclass(frozen=True, repr=False)
class Split:
    """Labelled images. The pixels stay on disk until they are asked for."""

    store: Pixels  # memory-mapped, and shared with the splits that were cut from the same files
    rows: Integers  # where each image is in the store
    labels: Integers  # places in `Dataset.classes`
    tracks: Integers  # equal for frames of one physical sign
    sizes: Integers  # original width and height
    names: NDArray[np.object_]
    digest: str  # of the store's pixels, labels and tracks

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"Split({len(self):,} images)"

    def images(self, which: Any = slice(None)) -> Pixels:
        return self.store[self.rows[which]]

    def batches(self, size: int) -> Iterator[tuple[Pixels, Integers]]:
        """Every image once, in order; the last batch may be short."""
        for start in range(0, len(self), size):
            which = slice(start, start + size)
            yield self.images(which), self.labels[which]

    def subset(self, which: Any) -> "Split":
        columns = self.rows, self.labels, self.tracks, self.sizes, self.names
        rows, labels, tracks, sizes, names = (column[which] for column in columns)
        return Split(self.store, rows, labels, tracks, sizes, names, self.digest)

    def thinned(self) -> "Split":
        """At most 5,000 images, evenly spaced: plenty for a curve or a calibration."""
        return self.subset(slice(None, None, max(1, math.ceil(len(self) / 5000))))


@dataclass(frozen=True)
class Dataset:
    folder: Path
    layout: str
    classes: list[SignClass]
    is_gtsrb: bool  # whether German names and symmetries apply
    splits: dict[str, Split]  # of "train", "valid" and "test", those that have images
    notes: list[Note]  # what was left out, and why

    def __repr__(self) -> str:
        sizes = " / ".join(f"{len(split):,} {name}" for name, split in self.splits.items())
        kind = "GTSRB's signs, " if self.is_gtsrb else ""
        return f"{self.folder} ({kind}{self.layout}): {len(self.classes)} classes, {sizes}"

    def describe(self) -> str:
        return "\n  ".join(map(str, [self, *self.notes]))

    def split(self, name: str) -> Split:
        if name not in self.splits:
            raise UserError(f"{self.folder} has no labelled '{name}' images.")
        return self.splits[name]

    @property
    def train(self) -> Split:
        return self.split("train")

    @property
    def valid(self) -> Split:
        return self.split("valid")

    @property
    def test(self) -> Split:
        return self.split("test")

    @property
    def digest(self) -> str:
        """Follows from the contents, so it outlives a move or a copy."""
        contents = self.classes, [(name, split.digest) for name, split in self.splits.items()]
        return hashlib.sha256(ascii(contents).encode()).hexdigest()

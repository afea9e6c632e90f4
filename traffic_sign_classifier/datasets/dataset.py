"""The one type that every layout becomes."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..media.boxes import Boxes
from ..media.images import Pixels
from ..signs import SignClass
from .listing import IGNORED, UNKNOWN, Note

Integers = NDArray[np.int64]


@dataclass(frozen=True, repr=False)
class Split:
    """Labelled images. The pixels stay on disk until they are asked for."""

    store: Pixels  # memory-mapped, and shared with the splits that were cut from the same files
    rows: Integers  # where each image is in the store
    labels: Integers  # places in `Dataset.classes`
    tracks: NDArray[np.object_]  # equal for frames of one physical sign, and within a scene
    sizes: Integers  # original width and height
    names: NDArray[np.object_]
    image_ids: Integers  # of the files that they came from
    is_cut: NDArray[np.bool_]  # from a scene
    digest: str  # of the store's pixels and labels, and of its scenes

    @classmethod
    def in_memory(cls, images: Pixels, labels: Integers, name: str) -> Self:
        rows = np.arange(len(images), dtype=np.int64)
        names = np.array([f"{name} {row}" for row in rows], object)
        sizes = np.full((len(rows), 2), images.shape[1])
        return cls(images, rows, labels, names, sizes, names, rows, rows < 0, name)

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
        columns = vars(self).keys() - {"store", "digest"}
        return replace(self, **{name: getattr(self, name)[which] for name in columns})

    def thinned(self) -> "Split":
        """At most 5,000 images, evenly spaced: plenty for a curve or a calibration."""
        return self.subset(slice(None, None, max(1, math.ceil(len(self) / 5000))))


class Scene(NamedTuple):
    """A photo with a box around each of its signs."""

    name: str
    track: str
    image_id: int
    boxes: Boxes
    labels: Integers  # places in `Dataset.classes`, or UNKNOWN or IGNORED


@dataclass(frozen=True)
class Dataset:
    folder: Path
    layout: str
    classes: list[SignClass]
    is_german: bool  # whether German names and symmetries apply
    splits: dict[str, Split]  # of "train", "valid" and "test", those that have images
    notes: list[Note]  # what was left out, and why
    scenes: dict[str, list[Scene]] = field(default_factory=dict)  # by split
    unknown: dict[str, Split] = field(default_factory=dict)  # signs of no class, by split
    has_validation: bool = False  # of its own, whether or not that was read
    has_test: bool = False  # likewise

    @classmethod
    def empty(cls, folder: Path) -> Self:
        return cls(folder, "artwork alone", [], False, {}, [])

    def __repr__(self) -> str:
        sizes = " / ".join(f"{len(split):,} {name}" for name, split in self.splits.items())
        if self.scenes:
            sizes += (
                " signs, with "
                + " / ".join(f"{len(s):,}" for s in self.scenes.values())
                + " scenes"
            )
        kind = "German signs, " if self.is_german else ""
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

    def among(self, places: list[int]) -> Self:
        """Return the data with these classes alone. The others' boxes count neither way."""
        labels = np.array(
            [IGNORED] * (len(self.classes) + 1) + [UNKNOWN]
        )  # the last two map themselves
        labels[places] = range(len(places))
        splits = {
            name: replace(split, labels=labels[split.labels]) for name, split in self.splits.items()
        }
        return replace(
            self,
            classes=[self.classes[place] for place in places],
            splits={
                name: kept
                for name, split in splits.items()
                if (kept := split.subset(split.labels >= 0))
            },
            scenes={
                name: [s._replace(labels=labels[s.labels]) for s in some]
                for name, some in self.scenes.items()
            },
        )

    def renamed(self, old: str, new: str) -> Self:
        """Return the data with one split under another name."""
        parts: dict[str, Any] = {
            "splits": self.splits,
            "scenes": self.scenes,
            "unknown": self.unknown,
        }
        for kind, by_split in parts.items():
            parts[kind] = {new if name == old else name: part for name, part in by_split.items()}
        return replace(self, **parts)

    def image_ids(self, name: str) -> Integers:
        """Return the ids of a split's image files, scenes with no sign among them."""
        crops = [part[name].image_ids for part in (self.splits, self.unknown) if name in part]
        scenes = np.array([scene.image_id for scene in self.scenes.get(name, [])], np.int64)
        return np.unique(np.concatenate([*crops, scenes]))

    @property
    def digest(self) -> str:
        """Follows from the contents, so it outlives a move or a copy."""
        digests = [
            (name, split.digest)
            for name, split in self.splits.items()
            if name != "valid" or self.has_validation
        ]
        contents = [(sign.id, sign.name) for sign in self.classes], digests
        return hashlib.sha256(ascii(contents).encode()).hexdigest()

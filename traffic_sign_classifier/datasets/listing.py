"""What a reader finds in a data folder, before anything is decoded."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from .. import signs
from ..media.boxes import Box
from ..media.images import Photo
from ..signs import SignClass
from ..terminal import some_of

GERMAN_NAMES = {str(sign.id): sign.name for sign in signs.CATALOGUE}
GTSRB_NAMES = {str(sign.id): sign.name for sign in signs.GTSRB}
# Labels that name no class, and their places in arrays of class indices.
UNKNOWN, IGNORED = -1, -2  # a sign of no class; a region that counts neither way
RESERVED = {"_unknown": UNKNOWN, "_ignore": IGNORED}


class Note(NamedTuple):
    """Something wrong with the data that need not stop the work, and all that it concerns."""

    trouble: str
    names: list[str]

    def __str__(self) -> str:
        return f"{self.trouble} ({len(self.names):,}): {some_of(self.names)}"


class Label(NamedTuple):
    text: str  # as it was written
    box: Box | None = None


class Annotation(NamedTuple):
    """What the data say of one image."""

    split: str
    labels: list[Label]
    size: tuple[float, float] | None = None  # what the boxes are measured in, if that is stated
    is_scene: bool = False  # otherwise its one box, if it has one, decides


class Found(NamedTuple):
    """What the reader of one format returns."""

    layout: str
    annotations: dict[str, Annotation]  # by image
    notes: list[Note]
    class_names: dict[str, str]  # by label, where the labels are numbers


class Sample(NamedTuple):
    name: str
    track: str
    read: Callable[[], bytes | Photo]
    annotation: Annotation


@dataclass
class Listing:
    layout: str
    samples: list[Sample]
    names: dict[str, str]  # by label, where the data name their classes
    notes: list[Note] = field(default_factory=list)

    def summary(self) -> dict[str, Any]:
        """All but the samples, as plain values."""
        classes = self.classes()
        return {
            "layout": self.layout,
            "labels": list(classes),
            "classes": [(sign.id, sign.name) for sign in classes.values()],
            "is_german": self.is_german(),
            "splits": sorted({sample.annotation.split for sample in self.samples}),
            "notes": self.notes,
        }

    @cached_property
    def counts(self) -> Counter[str]:
        """How many signs bear each label."""
        texts = (label.text for sample in self.samples for label in sample.annotation.labels)
        return Counter(label for label in map(tidy_label, texts) if label not in RESERVED)

    def is_german(self) -> bool:
        """Numbers alone prove nothing: other countries' sets copy GTSRB's layout."""
        counts = self.counts
        if not counts.keys() <= GERMAN_NAMES.keys():
            return False
        if all(self.names.get(label) == GERMAN_NAMES[label] for label in counts):
            return True
        if counts.keys() != GTSRB_NAMES.keys() or len(set(counts.values())) == 1:
            return False
        # How many images each class has is as good as a signature.
        sizes = [counts[label] for label in GTSRB_NAMES]
        return bool(np.corrcoef(sizes, signs.TRAINING_TRACKS)[0, 1] > 0.97)

    def classes(self) -> dict[str, SignClass]:
        """By label, in order. Numbered classes keep their numbers; named ones are counted off."""
        labels = set(self.counts)
        known = GERMAN_NAMES if self.is_german() else self.names
        is_numbered = all(label.isdecimal() for label in labels)
        names = {label: known.get(label, f"Class {label}") for label in labels}
        uses = Counter(name.lower() for name in names.values())
        classes = {}
        for place, label in enumerate(sorted(labels, key=natural_order)):
            # Models and data are matched by name, so no two classes may share one.
            name = names[label] if uses[names[label].lower()] == 1 else f"{names[label]} ({label})"
            classes[label] = SignClass(int(label) if is_numbered else place, name)
        return classes


@lru_cache(maxsize=4096)
def tidy_label(text: str) -> str:
    """One spelling for "Stop" and " stop", and one for "00003", "3" and "3.0"."""
    text = " ".join(unicodedata.normalize("NFKC", text).split()).lower()
    number = re.fullmatch(r"0*(\d{1,9})([.,]0+)?", text)
    return number[1] if number else text


def spellings(labels: Iterable[str]) -> dict[str, str]:
    """The commonest way in which each named class is written."""
    rarest_first = reversed(Counter(labels).most_common())
    named = {tidy_label(label): label.strip() for label, _ in rarest_first}
    return {label: name for label, name in named.items() if not label.isdecimal()}


def natural_order(label: str) -> list[int | str]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", label)]

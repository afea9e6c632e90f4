"""What a reader finds in a data folder, before anything is decoded."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from .. import signs
from ..media.images import Box, Photo
from ..signs import SignClass
from ..terminal import some_of

GERMAN_NAMES = {str(number): name for number, name in enumerate(signs.NAMES)}


class Note(NamedTuple):
    """Something wrong with the data that need not stop the work, and all that it concerns."""

    trouble: str
    names: list[str]

    def __str__(self) -> str:
        return f"{self.trouble} ({len(self.names):,}): {some_of(self.names)}"


class Sample(NamedTuple):
    name: str
    split: str
    label: str  # as `tidy_label` spells it
    track: str
    read: Callable[[], Photo]
    box: Box | None = None
    stated_size: tuple[float, float] | None = None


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
            "classes": list(classes.values()),
            "is_gtsrb": self.is_gtsrb(),
            "splits": sorted({sample.split for sample in self.samples}),
            "notes": self.notes,
        }

    def is_gtsrb(self) -> bool:
        """Numbers alone prove nothing: other countries' sets copy GTSRB's layout."""
        counts = Counter(sample.label for sample in self.samples)
        if not counts.keys() <= GERMAN_NAMES.keys():
            return False
        if all(self.names.get(label) == GERMAN_NAMES[label] for label in counts):
            return True
        if len(counts) < len(GERMAN_NAMES) or len(set(counts.values())) == 1:
            return False
        # How many images each class has is as good as a signature.
        likeness = np.corrcoef([counts[label] for label in GERMAN_NAMES], signs.TRAINING_TRACKS)[
            0, 1
        ]
        return bool(likeness > 0.97)

    def classes(self) -> dict[str, SignClass]:
        """By label, in order. Numbered classes keep their numbers; named ones are counted off."""
        labels = {sample.label for sample in self.samples}
        known = GERMAN_NAMES if self.is_gtsrb() else self.names
        is_numbered = all(label.isdecimal() for label in labels)
        names = {label: known.get(label, f"Class {label}") for label in labels}
        uses = Counter(name.lower() for name in names.values())
        classes = {}
        for place, label in enumerate(sorted(labels, key=_natural_order)):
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


def _natural_order(label: str) -> list[int | str]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", label)]

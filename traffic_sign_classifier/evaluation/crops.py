"""Scoring a model on a split: top-1 over every image, with no abstaining."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..datasets import Dataset, Split
from ..datasets.dataset import Integers
from ..errors import UserError
from ..inference.model import Model
from ..inference.network import Floats
from ..signs import SignClass
from ..terminal import some_of


@dataclass(frozen=True)
class Scores:
    classes: list[SignClass]  # those among which the model chose
    split: Split
    truth: Integers  # places in `classes`
    probabilities: Floats

    @cached_property
    def guesses(self) -> Integers:
        return self.probabilities.argmax(axis=1)

    @cached_property
    def confusion(self) -> Integers:
        """True classes down, guesses across."""
        count = len(self.classes)
        cells = np.bincount(self.truth * count + self.guesses, minlength=count**2)
        return cells.reshape(count, count)

    @cached_property
    def mistakes(self) -> Integers:
        """Their places in the split, the most confident first."""
        wrong = np.flatnonzero(self.guesses != self.truth)
        return wrong[np.argsort(-self.probabilities[wrong].max(axis=1))]

    def worst_mistakes(self, count: int) -> Integers:
        """One a track, and the classes in turn, or a single bad sign would fill the page."""
        _, firsts = np.unique(self.split.tracks[self.mistakes], return_index=True)
        distinct = self.mistakes[np.sort(firsts)]
        counters: dict[int, Iterator[int]] = defaultdict(itertools.count)
        turns = [next(counters[label]) for label in self.truth[distinct]]
        return distinct[np.argsort(turns, kind="stable")[:count]]

    def label_margins(self) -> Floats:
        """How far each label's log probability lies above the best other's. Low means doubtful."""
        logs, rows = np.log(self.probabilities.clip(1e-30)), np.arange(len(self.truth))
        own = logs[rows, self.truth]
        logs[rows, self.truth] = -np.inf
        return own - logs.max(axis=1)

    def row(self, index: int) -> dict[str, Any]:
        """Return what was labelled and what was guessed, for one image."""
        return {
            "path": self.split.names[index],
            "label": self.classes[self.truth[index]].name,
            "guess": self.classes[self.guesses[index]].name,
            "confidence": round(float(self.probabilities[index].max()), 6),
            "label_probability": round(float(self.probabilities[index, self.truth[index]]), 6),
        }

    def summary(self) -> dict[str, Any]:
        """`f1` is the mean over the classes that have images."""
        images, errors = len(self.truth), len(self.mistakes)
        return {
            "accuracy": 1 - errors / images,
            "errors": errors,
            "images": images,
            "accuracy_interval": wilson_interval(images - errors, images),
            "f1": float(np.mean([row["f1"] for row in self.per_class() if row["images"]])),
        }

    def weakest_classes(self) -> list[dict[str, Any]]:
        """Those with mistakes, by rising recall."""
        return sorted(
            (row for row in self.per_class() if row["errors"]), key=lambda row: row["recall"]
        )

    def per_class(self) -> list[dict[str, Any]]:
        right, actual, guessed = np.diag(self.confusion), *map(self.confusion.sum, (1, 0))
        return [
            {
                "class_id": sign.id,
                "code": sign.code,
                "name": sign.name,
                "images": int(actual[i]),
                "errors": int(actual[i] - right[i]),
                "precision": float(right[i] / guessed[i]) if guessed[i] else None,
                "recall": float(right[i] / actual[i]) if actual[i] else None,
                "f1": float(2 * right[i] / (actual[i] + guessed[i]))
                if actual[i] + guessed[i]
                else None,
            }
            for i, sign in enumerate(self.classes)
        ]

    def confused_pairs(self, most: int = 10) -> list[dict[str, Any]]:
        pairs = Counter(zip(self.truth[self.mistakes], self.guesses[self.mistakes], strict=True))
        return [
            {"actual": self.classes[actual].name, "guess": self.classes[guess].name, "images": n}
            for (actual, guess), n in pairs.most_common(most)
        ]


def wilson_interval(right: int, count: int) -> list[float]:
    """Return the 95% interval of a share. It takes the images to be independent."""
    z = 1.959964
    centre = (right + z**2 / 2) / (count + z**2)
    reach = z * (right * (count - right) / count + z**2 / 4) ** 0.5 / (count + z**2)
    return [max(0, centre - reach), min(1, centre + reach)]


def class_places(model: Model, dataset: Dataset) -> Integers:
    """Return where each of the data's classes is among the model's. They are matched by name."""
    places = {sign.name.lower(): place for place, sign in enumerate(model.classes)}
    if unknown := [sign.name for sign in dataset.classes if sign.name.lower() not in places]:
        raise UserError(
            f"{dataset.folder} has classes that the model was not trained on: {some_of(unknown)}. "
            f"The model has: {some_of([sign.name for sign in model.classes])}. `evaluate` can "
            "leave them out (--skip-unknown-classes), or take the data's numbers for GTSRB's "
            "(--gtsrb-ids)."
        )
    return np.array([places[sign.name.lower()] for sign in dataset.classes], np.int64)


def score(model: Model, dataset: Dataset, split: str | Split) -> Scores:
    """Score a split. A model with more classes than the data chooses among the data's alone."""
    split = dataset.split(split) if isinstance(split, str) else split
    places = class_places(model, dataset)
    among = np.sort(places) if len(places) > 1 else np.arange(len(model.classes))
    logits = np.concatenate([model.network(images) for images, _ in split.batches(1024)])
    probabilities = model.calibration.probabilities(logits.astype(float))[:, among]
    truth = np.searchsorted(among, places[split.labels])
    return Scores([model.classes[place] for place in among], split, truth, probabilities)

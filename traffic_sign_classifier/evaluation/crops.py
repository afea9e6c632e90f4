"""Scoring a model on a split: top-1 over every image, with no abstaining."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..datasets import DEFAULT_DATA_DIR, SPLITS, Dataset, Split, load_dataset
from ..datasets.dataset import Integers
from ..errors import UserError
from ..inference.classifier import Classifier
from ..inference.network import Floats
from ..runs import SHIPPED_DIR, Run
from ..signs import SignClass
from ..terminal import some_of


@dataclass(frozen=True)
class Scores:
    classes: list[SignClass]  # the model's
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
        """One a track, or a single bad sign would fill the page."""
        _, firsts = np.unique(self.split.tracks[self.mistakes], return_index=True)
        return self.mistakes[np.sort(firsts)[:count]]

    def summary(self) -> dict[str, Any]:
        images, errors = len(self.truth), len(self.mistakes)
        return {"accuracy": 1 - errors / images, "errors": errors, "images": images}

    def per_class(self) -> list[dict[str, Any]]:
        right, actual, guessed = np.diag(self.confusion), *map(self.confusion.sum, (1, 0))
        return [
            {
                "class_id": sign.id,
                "name": sign.name,
                "images": int(actual[i]),
                "errors": int(actual[i] - right[i]),
                "precision": float(right[i] / guessed[i]) if guessed[i] else None,
                "recall": float(right[i] / actual[i]) if actual[i] else None,
            }
            for i, sign in enumerate(self.classes)
        ]

    def confused_pairs(self, most: int = 10) -> list[dict[str, Any]]:
        pairs = Counter(zip(self.truth[self.mistakes], self.guesses[self.mistakes], strict=True))
        return [
            {"actual": self.classes[actual].name, "guess": self.classes[guess].name, "images": n}
            for (actual, guess), n in pairs.most_common(most)
        ]


def score(classifier: Classifier, dataset: Dataset, split_name: str) -> Scores:
    """Classes are matched by name, and data with classes that the model lacks are refused."""
    places = {sign.name.lower(): place for place, sign in enumerate(classifier.classes)}
    if unknown := [sign.name for sign in dataset.classes if sign.name.lower() not in places]:
        raise UserError(
            f"{dataset.folder} has classes that the model was not trained on: {some_of(unknown)}. "
            f"The model has: {some_of([sign.name for sign in classifier.classes])}."
        )
    split = dataset.split(split_name)
    truth = np.array([places[sign.name.lower()] for sign in dataset.classes])[split.labels]
    rows = [classifier.probabilities(images) for images, _ in split.batches(1024)]
    return Scores(classifier.classes, split, truth, np.concatenate(rows))


def score_held_out(classifier: Classifier, dataset: Dataset) -> dict[str, Scores]:
    """Validation, then test; the training images only where there are no others."""
    names = [name for name in dataset.splits if name != "train"] or ["train"]
    return {name: score(classifier, dataset, name) for name in names}


def data_for(run: Run, data_dir: Path | None = None, splits: Collection[str] = SPLITS) -> Dataset:
    """Data sized and split as the run's were; by default, the very folder that it trained on."""
    if data_dir is None:
        is_there = run.folder != SHIPPED_DIR and run.data_dir.is_dir()
        data_dir = run.data_dir if is_there else DEFAULT_DATA_DIR
        if data_dir.is_relative_to(Path.cwd()):
            data_dir = data_dir.relative_to(Path.cwd())
    return load_dataset(
        data_dir,
        image_size=run.settings["model.image_size"],
        fraction=run.settings["validation.fraction"],
        min_tracks=run.settings["validation.min_tracks"],
        splits=splits,
    )


def split_to_score(run: Run, data_dir: Path | None, asked: str | None) -> tuple[Dataset, str]:
    """The split asked for, else test, else valid. No other is decoded."""
    for name in [asked] if asked else ["test", "valid"]:
        if (dataset := data_for(run, data_dir, [name])).splits:
            break
    return dataset, name

"""Which images a run of format 1 saw. It kept no list of them, only a digest of its data."""

import hashlib
import posixpath
import re

import numpy as np

from ..runs import Run
from ..runs.seen import Seen
from .dataset import Dataset, Integers, Split

FRAME = re.compile(r"(.*\d)[_-](?:frame|f)?[_-]?\d{1,5}\.\w+", re.IGNORECASE)


def seen_by(run: Run, dataset: Dataset) -> Seen | None:
    """Repeat the run's hold-out on whole, undivided data. Returns None if they are other data."""
    if "train" not in dataset.splits:
        return None
    train, tracks = dataset.train, _tracks(dataset.train)
    digests = {name: _digest(split) for name, split in dataset.splits.items()}
    held = np.zeros(len(train), bool)
    if "valid" not in digests:
        fraction = run.settings["validation.fraction"]
        for label in np.unique(train.labels):
            own, frames = np.unique(tracks[train.labels == label], return_counts=True)
            if fraction and len(own) >= run.settings["validation.min_tracks"]:
                spare = np.random.RandomState(label).permutation(own[frames <= frames.sum() / 2])
                held |= np.isin(tracks, spare[: max(1, round(fraction * len(own)))])
        digests |= {"valid": digests["train"]} if held.any() else {}

    classes = ", ".join(f"SignClass(id={sign.id}, name={sign.name!a})" for sign in dataset.classes)
    ordered = [(name, digests[name]) for name in ("train", "valid", "test") if name in digests]
    if (
        hashlib.sha256(f"([{classes}], {ordered})".encode()).hexdigest()[:16]
        != run.settings["data"]
    ):
        return None
    return Seen(train.image_ids[~held], train.image_ids[held])


def _tracks(split: Split) -> Integers:
    def track(name: str, today: str) -> str:
        folder, file = posixpath.split(name)
        if name.endswith("]"):  # a row of Udacity's pickles
            return today
        return f"{folder}/{frame[1]}" if (frame := FRAME.fullmatch(file)) else name

    numbers: dict[tuple[int, str], int] = {}
    keys = zip(split.labels, map(track, split.names, split.tracks), strict=True)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _digest(split: Split) -> str:
    digest = hashlib.sha256(split.store.data)
    digest.update(ascii((split.labels.tolist(), _tracks(split).tolist())).encode())
    return digest.hexdigest()

"""What a data set holds."""

import hashlib
from collections import defaultdict

import numpy as np

from ..datasets import Dataset


def class_counts(dataset: Dataset) -> dict[str, list[int]]:
    return {
        name: np.bincount(split.labels, minlength=len(dataset.classes)).tolist()
        for name, split in dataset.splits.items()
    }


def clear_example(dataset: Dataset, label: int) -> int:
    """The index of a large, well-lit training image of a class."""
    members = np.flatnonzero(dataset.train.labels == label)[:600]
    middle = slice(dataset.train.store.shape[1] // 3, -dataset.train.store.shape[1] // 3)
    light = dataset.train.images(members)[:, middle, middle].mean(axis=(1, 2, 3))
    return int(
        members[np.argmax(dataset.train.sizes[members, 0].clip(max=60) - abs(light - 140) / 3)]
    )


def identical_across_splits(dataset: Dataset) -> list[list[tuple[str, str]]]:
    """Groups of (split, file) whose pixels are the same. Each flatters the score."""
    groups = defaultdict(list)
    for split_name, split in dataset.splits.items():
        for index, name in enumerate(split.names):
            groups[hashlib.sha256(split.images(index).data).digest()].append((split_name, name))
    return [group for group in groups.values() if len({split for split, _ in group}) > 1]

"""Holding out validation images."""

import numpy as np

from .dataset import Split


def hold_out(split: Split, fraction: float, min_tracks: int) -> tuple[Split, Split]:
    """Whole tracks from each class: frames of one sign are near copies of each other.

    The choice ignores the run's seed, so that runs are compared on the same images.
    """
    held = np.zeros(len(split), bool)
    for label in np.unique(split.labels):
        tracks, frames = np.unique(split.tracks[split.labels == label], return_counts=True)
        if fraction and len(tracks) >= min_tracks:
            count = max(1, round(fraction * len(tracks)))
            spare = tracks[frames <= frames.sum() / 2]
            held |= np.isin(split.tracks, np.random.RandomState(label).permutation(spare)[:count])
    return split.subset(~held), split.subset(held)

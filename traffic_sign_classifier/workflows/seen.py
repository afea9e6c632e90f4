"""Keeping what a run trained on out of what it is scored on."""

from contextlib import suppress

import numpy as np

from ..datasets import Dataset, format1, read_dataset
from ..errors import UserError
from ..runs import Run
from ..runs.seen import Seen


def seen_in(dataset: Dataset, by_parent: Seen | None) -> Seen:
    """Return what a run on these data will have seen."""
    trained = dataset.image_ids("train")
    if by_parent:
        trained = np.union1d(trained, by_parent.trained)
    return Seen(trained, dataset.image_ids("valid"))


def seen_by(run: Run, *at_hand: Dataset) -> Seen | None:
    """Return what the run saw, or None for a run of format 1 whose data have changed since.

    Such a run kept no list. It is worked out from undivided data `at_hand`, or from the folder
    that the run trained on, and then stored.
    """
    if seen := run.seen:
        return seen
    seen = next(filter(None, (format1.seen_by(run, dataset) for dataset in at_hand)), None)
    with suppress(UserError, OSError):  # the data are gone, or the run's folder is read-only
        seen = seen or format1.seen_by(run, read_dataset(run.data_dir, run.architecture.image_size))
        if seen:
            seen.save(run.seen_file)
    return seen

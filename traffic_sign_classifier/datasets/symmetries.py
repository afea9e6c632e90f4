"""Which flips are true for each class of a data set, and what they turn it into."""

from typing import NamedTuple

import numpy as np

from .. import signs
from ..config import Config
from ..errors import UserError
from ..terminal import some_of
from .dataset import Dataset, Integers

# What each does to x and y.
FLIPS = {"none": (1, 1), "left_right": (-1, 1), "top_bottom": (1, -1), "half_turn": (-1, -1)}
COLUMNS = 12  # one, two, three or four choices fill it evenly


class FlipTable(NamedTuple):
    """A row a class. A random column gives a flip (a place in FLIPS) and the label after it."""

    flips: Integers
    labels: Integers


def flip_table(dataset: Dataset, config: Config) -> FlipTable:
    choices = [{0: label} for label in range(len(dataset.classes))]
    places: dict[int | str, int] = {}
    for place, sign in enumerate(dataset.classes):
        places |= {sign.name.lower(): place, sign.id: place}

    for flip, name in list(enumerate(FLIPS))[1:] if config.augment.flips else []:
        german = list(signs.SYMMETRIES[name]) if dataset.is_german else []
        if german and name == "top_bottom" and config.augment.near_flips:
            german += signs.NEARLY_TOP_BOTTOM
        declared = getattr(config.symmetries, name)
        for entry in german + declared:
            pair = entry if isinstance(entry, list) else [entry, entry]
            first, second = (places.get(k.lower() if isinstance(k, str) else k) for k in pair)
            if first is not None and second is not None:
                choices[first][flip], choices[second][flip] = second, first
            elif entry in declared:
                known = some_of([f"{sign.id} '{sign.name}'" for sign in dataset.classes], 8)
                raise UserError(f"symmetries.{name}: no class {entry!r}. The data have {known}.")

    return FlipTable(
        np.array([np.resize(list(row), COLUMNS) for row in choices], np.int64),
        np.array([np.resize(list(row.values()), COLUMNS) for row in choices], np.int64),
    )

"""The German signs: their table, and facts about GTSRB. None of it holds for another country."""

import csv
from pathlib import Path
from typing import NamedTuple


class SignClass(NamedTuple):
    """A class of any data set. `id` is the data's own number for it, where it has one."""

    id: int
    name: str
    code: str | None = None  # the official number of a German sign


with Path(__file__).with_name("signs.csv").open(encoding="utf-8") as _table:
    CATALOGUE = [
        SignClass(int(row["class_id"]), row["name"], row["code"]) for row in csv.DictReader(_table)
    ]
GTSRB = CATALOGUE[:43]
BY_CODE = {sign.code: sign for sign in CATALOGUE}
_BY_ID_AND_NAME = {(sign.id, sign.name): sign for sign in CATALOGUE}

# fmt: off
TRAINING_TRACKS = (
    7, 74, 75, 47, 66, 62, 14, 48, 47, 49, 67, 44, 70, 72, 26, 21, 14, 37, 40, 7, 12, 11,
    13, 17, 9, 50, 20, 8, 18, 9, 15, 26, 8, 23, 14, 40, 13, 7, 69, 10, 12, 8, 8,
)
# fmt: on

FRAMES_PER_TRACK = 30

# Flips that are true. A number stays itself; the two of a pair turn into each other.
SYMMETRIES: dict[str, list[int | list[int]]] = {
    "left_right": [11, 12, 13, 15, 17, 18, 22, 26, 30, 35, [19, 20], [33, 34], [36, 37], [38, 39]],
    "top_bottom": [12, 15, 17],
    "half_turn": [12, 15, 17, 32],
}
NEARLY_TOP_BOTTOM = [1, 5]  # "30" and "80"


def sign_class(class_id: int, name: str) -> SignClass:
    """Return the class with its code, if both its number and its name are the catalogue's."""
    return _BY_ID_AND_NAME.get((class_id, name)) or SignClass(class_id, name)


def with_code(code: str) -> SignClass | None:
    """Return the class of an official number. "283-10" is a variant of "283"."""
    return BY_CODE.get(code) or BY_CODE.get(code.partition("-")[0])

"""GTSRB's 43 signs: names, shapes and symmetries. None of it holds for another data set."""

from typing import NamedTuple


class SignClass(NamedTuple):
    """A class of any data set. `id` is the data's own number for it, where it has one."""

    id: int
    name: str


NAMES = (
    "Speed limit (20km/h)",
    "Speed limit (30km/h)",
    "Speed limit (50km/h)",
    "Speed limit (60km/h)",
    "Speed limit (70km/h)",
    "Speed limit (80km/h)",
    "End of speed limit (80km/h)",
    "Speed limit (100km/h)",
    "Speed limit (120km/h)",
    "No passing",
    "No passing for vehicles over 3.5 metric tons",
    "Right-of-way at the next intersection",
    "Priority road",
    "Yield",
    "Stop",
    "No vehicles",
    "Vehicles over 3.5 metric tons prohibited",
    "No entry",
    "General caution",
    "Dangerous curve to the left",
    "Dangerous curve to the right",
    "Double curve",
    "Bumpy road",
    "Slippery road",
    "Road narrows on the right",
    "Road work",
    "Traffic signals",
    "Pedestrians",
    "Children crossing",
    "Bicycles crossing",
    "Beware of ice/snow",
    "Wild animals crossing",
    "End of all speed and passing limits",
    "Turn right ahead",
    "Turn left ahead",
    "Ahead only",
    "Go straight or right",
    "Go straight or left",
    "Keep right",
    "Keep left",
    "Roundabout mandatory",
    "End of no passing",
    "End of no passing by vehicles over 3.5 metric tons",
)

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


def outline(class_id: int) -> tuple[int, float]:
    """The sign's shape as a regular polygon: its corners, and one corner's angle from upright."""
    if class_id == 11 or 18 <= class_id <= 31:
        return 3, 0
    return {12: (4, 0), 13: (3, 180), 14: (8, 22.5)}.get(class_id, (48, 0))

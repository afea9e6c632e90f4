"""What `predict` and `detect` return."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

NO_SIGN = "No known sign"
UNNAMED = "Unknown sign"


@dataclass(frozen=True)
class Guess:
    class_id: int
    name: str
    probability: float
    code: str | None = None


@dataclass(frozen=True)
class Prediction:
    """The main sign of an image."""

    path: str | None
    class_id: int | None  # None where there is no sign that the model knows
    name: str
    confidence: float  # the first guess's probability
    box: list[int] | None  # left, top, right, bottom, in the upright image's pixels
    top: list[Guess]
    code: str | None = None

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {"top": [dict(vars(guess)) for guess in self.top]}


@dataclass(frozen=True)
class Detection:
    """One sign in a photo, or one physical sign in a video."""

    path: str | None
    class_id: int | None  # None for a clear sign that the model cannot name
    code: str | None
    name: str
    confidence: float  # in the name, or else that this is a sign
    box: list[int]
    # In a video, in seconds: first seen, last seen, and the best view, which `box` is from.
    start: float | None = None
    end: float | None = None
    time: float | None = None
    # The camera's position, where the photo has one.
    latitude: float | None = None
    longitude: float | None = None

    def as_dict(self) -> dict[str, Any]:
        """Leaves out the times and the position where there are none."""
        always = "path", "class_id", "code"
        return {key: v for key, v in asdict(self).items() if v is not None or key in always}


class Failure(NamedTuple):
    path: str | None
    reason: str

    def __str__(self) -> str:
        return f"Cannot read {self.path or 'the image'}: {self.reason}"

"""The one way from pixels to named signs: the locator's boxes, each read by the model."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .. import runs
from ..errors import UserError
from ..media import images
from ..media.boxes import Box, share_inside, with_margin
from ..media.folders import is_video_name
from ..media.images import Photo, Source
from .confidence import ANSWER_FROM, with_locator_doubt
from .locator import Locator
from .model import CROP_SIDE, Model
from .network import Floats
from .results import Failure

T = TypeVar("T")

SURE = 0.9  # a small image that reads so well as a whole is a ready crop, and is not searched
CLEAR = 0.9  # the locator's score from which a sign with no name is still a sign
LONGEST_CROP = 4  # times its shorter side
MOSTLY, WHOLLY = 0.5, 0.8  # shares of a box that lie in others


class Reading(NamedTuple):
    box: Box  # in the full photo's pixels
    score: float  # the locator's
    probabilities: Floats  # a column a class

    @property
    def confidence(self) -> float:
        return float(self.probabilities.max())

    @property
    def is_named(self) -> bool:
        return self.confidence >= ANSWER_FROM


class Reader(Model):
    @cached_property
    def locator(self) -> Locator:
        return Locator(runs.Run(self.folder).quickest_locator)

    def read(self, photo: Photo, whole: Floats | None = None) -> list[Reading]:
        """Return every likely sign once, named or not.

        `whole` is the model's reading of the whole image, where the caller has it already.
        """
        if whole is None and self.can_be_crop(photo):
            whole = self.probabilities(images.model_input(photo.image, self.image_size)[None])[0]
        as_crop = [] if whole is None else [Reading((0, 0, *photo.size), 0, whole)]
        if as_crop and as_crop[0].confidence >= SURE and max(photo.size) <= CROP_SIDE:
            return as_crop
        found = self.search(photo)
        if as_crop and all(each.confidence < min(as_crop[0].confidence, SURE) for each in found):
            return as_crop if as_crop[0].is_named or not found else found
        return found

    def can_be_crop(self, photo: Photo) -> bool:
        """Only an image like those that the model learnt from is read whole."""
        return max(photo.size) <= min(self.crop_side, LONGEST_CROP * min(photo.size))

    def search(self, photo: Photo) -> list[Reading]:
        """Return what the locator finds, without reading the image as a whole."""
        boxes, scores = self.locator.find(photo.image)
        if not len(boxes):
            return []
        places = [tuple(box) for box in (boxes * photo.size[0] / photo.image.width).tolist()]
        crops = np.stack([photo.cut(with_margin(box), self.image_size) for box in places])
        rows = with_locator_doubt(self.probabilities(crops), scores)
        return _one_a_sign(list(map(Reading, places, scores.tolist(), rows)))


def _one_a_sign(readings: list[Reading]) -> list[Reading]:
    """Signs hardly overlap, so a box that lies mostly in better ones is no further sign.

    It is a double, a part of a sign, or lies across a stack. A box around better ones takes their
    place only where it reads as another sign, as a zone's board does around its disc.
    """
    boxes = [each.box for each in readings]
    inside, names = share_inside(boxes, boxes), [each.probabilities.argmax() for each in readings]
    kept: list[int] = []
    for index, reading in sorted(enumerate(readings), key=lambda p: (-p[1].is_named, -p[1].score)):
        held = [other for other in kept if inside[other, index] > MOSTLY]
        is_another = reading.is_named and all(
            inside[other, index] > WHOLLY and names[other] != names[index] for other in held
        )
        if inside[index, kept].sum() <= MOSTLY and (is_another or not held):
            kept = [other for other in kept if other not in held] + [index]
    return [readings[index] for index in sorted(kept)]


def path_of(source: Any) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def open_photo(source: Source, enough: int | None = None, bgr: bool = False) -> Photo | Failure:
    path = path_of(source)
    try:
        return images.read(source, enough, bgr)
    except images.UnreadableImage as reason:
        if path and is_video_name(path):
            return Failure(path, "it is a video. Use `traffic-signs detect`, or `Detector.track`.")
        return Failure(path, str(reason))


def for_one_or_many(source: Any, each: Callable[[Iterable[Source]], Iterator[T | Failure]]) -> Any:
    """Return one result for one image, and a list for any iterable of them."""
    is_one = isinstance(source, str | bytes | bytearray | memoryview) or hasattr(source, "read")
    is_many = (
        source.ndim == 4
        if isinstance(source, np.ndarray)
        else isinstance(source, Iterable) and not is_one
    )
    results = []
    for outcome in each(source if is_many else [source]):
        if isinstance(outcome, Failure):
            raise UserError(str(outcome))
        results.append(outcome)
    return results if is_many else results[0]

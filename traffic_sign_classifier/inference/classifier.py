"""The main sign of an image."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple, overload

import numpy as np

from ..errors import UserError
from ..media import images
from ..media.boxes import box_area
from ..media.images import Photo, Pixels, Source
from ..parallel import map_ahead, threads_for
from .confidence import ANSWER_FROM
from .model import CROP_SIDE
from .network import BATCH_SIZE, Floats
from .reader import Reader, Reading, for_one_or_many, open_photo, path_of
from .results import NO_SIGN, Failure, Guess, Prediction

DECODED_SIDE = 700  # px on the short side: a photo's main sign is not a speck

Outcome = Prediction | Failure


class _Crop(NamedTuple):
    path: str | None
    photo: Photo
    pixels: Pixels


class Classifier(Reader):
    """A trained model. It is safe to share between threads."""

    @overload
    def predict(self, source: Source, top: int = 5, bgr: bool = False) -> Prediction: ...  # type: ignore[overload-overlap]
    @overload
    def predict(
        self, source: Iterable[Source], top: int = 5, bgr: bool = False
    ) -> list[Prediction]: ...
    def predict(self, source: Any, top: int = 5, bgr: bool = False) -> Any:
        """Read a path, bytes, an open file, a Pillow image or an array, or an iterable of them.

        Arrays are RGB, unless `bgr` says that they are OpenCV's. Raises UserError for an image
        that cannot be read.
        """
        return for_one_or_many(source, partial(self.predict_each, top=top, bgr=bgr))

    def predict_each(
        self, sources: Iterable[Source], top: int = 5, bgr: bool = False
    ) -> Iterator[Outcome]:
        """Yield results in order as they are ready, going on past any image that cannot be read."""
        if top < 1:
            raise UserError(f"top must be at least 1, not {top}.")

        def begin(source: Source) -> Outcome | _Crop:
            """Small images wait to share a batch. Large ones are finished, and let go, at once."""
            photo, path = open_photo(source, DECODED_SIDE, bgr), path_of(source)
            if isinstance(photo, Failure):
                return photo
            if max(photo.size) <= CROP_SIDE and self.can_be_crop(photo):
                return _Crop(path, photo, images.model_input(photo.image, self.image_size))
            if (factor := min(photo.image.size) // DECODED_SIDE) > 1:
                photo = photo._replace(image=photo.image.reduce(factor))
            return self._main_sign(path, self.read(photo), top)

        def finish(begun: list[Outcome | _Crop]) -> list[Outcome]:
            crops = [each.pixels for each in begun if isinstance(each, _Crop)]
            rows = iter(self.probabilities(np.stack(crops)) if crops else ())
            return [
                self._main_sign(each.path, self.read(each.photo, next(rows)), top)
                if isinstance(each, _Crop)
                else each
                for each in begun
            ]

        # A source is read before the next is asked for, since a camera may reuse its buffer.
        for outcomes in map_ahead(finish, _batches(map(begin, sources)), threads_for(sources, 2)):
            yield from outcomes

    def _main_sign(self, path: str | None, readings: list[Reading], top: int) -> Prediction:
        """The named sign that is largest and surest, or else the nearest miss."""

        def prominence(each: Reading) -> tuple[float, float]:
            return each.is_named * each.confidence * box_area(each.box)[0] ** 0.25, each.confidence

        nothing = Reading((0, 0, 0, 0), 0, np.zeros(len(self.classes), np.float32))
        main = max(readings, key=prominence, default=nothing)
        guesses = self._guesses(main.probabilities, top)
        first = guesses[0]
        if first.probability < ANSWER_FROM:
            return Prediction(path, None, NO_SIGN, first.probability, None, guesses)
        box = list(map(round, main.box))
        return Prediction(
            path, first.class_id, first.name, first.probability, box, guesses, first.code
        )

    def _guesses(self, row: Floats, top: int) -> list[Guess]:
        order = np.argsort(-row, kind="stable")[:top].tolist()
        ranked = ((self.classes[place], float(row[place])) for place in order)
        return [Guess(sign.id, sign.name, round(share, 6), sign.code) for sign, share in ranked]


def _batches(begun: Iterable[Outcome | _Crop]) -> Iterator[list[Outcome | _Crop]]:
    """Crops gather into batches, and nothing else is kept waiting."""
    batch = []
    for each in begun:
        batch.append(each)
        if len(batch) == BATCH_SIZE or not isinstance(each, _Crop):
            yield batch
            batch = []
    if batch:
        yield batch

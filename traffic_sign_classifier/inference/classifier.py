"""Reading the sign in a photo."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, Self, overload

import numpy as np
from PIL import Image

from .. import runs
from ..errors import UserError
from ..media import images
from ..media.images import Box, Photo, Pixels, Source
from ..signs import SignClass
from ..storage import read_record
from .confidence import ANSWER_FROM, Calibration, centred
from .locator import Candidate, Locator, iou
from .network import BATCH_SIZE, Floats, Network

NO_SIGN = "No known sign"
DECODED_SIDE = 700  # px on the short side: enough to read the smallest sign that can be found
CROP_SIDE = 160  # an image no larger may be a ready crop
SURE, NEARLY_SURE = 0.99, 0.95
READERS = 2
MARGINS = 0.03, images.MARGIN, 0.18  # a real sign reads the same in each frame; a fluke does not
WHOLE_IMAGE_WEIGHT = 0.85  # so that a find, which has a box to show, wins a close contest
TILT = 17  # degrees
TILTED_SIDE = 128
TILTED_WEIGHT = 0.9  # a second try gives an unknown sign another chance to pass for a known one


@dataclass(frozen=True)
class Guess:
    class_id: int
    name: str
    probability: float


@dataclass(frozen=True)
class Prediction:
    path: str | None
    class_id: int | None  # None where there is no sign that the model knows
    name: str
    confidence: float  # the first guess's probability
    box: list[int] | None  # left, top, right, bottom, in the upright image's pixels
    top: list[Guess]

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {"top": [dict(vars(guess)) for guess in self.top]}


class Failure(NamedTuple):
    path: str | None
    reason: str

    def __str__(self) -> str:
        return f"Cannot read {self.path or 'the image'}: {self.reason}"


Outcome = Prediction | Failure


class _Crop(NamedTuple):
    path: str | None
    photo: Photo
    pixels: Pixels


class Classifier:
    """A trained model. It is safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        record = read_record(folder / "model.json")
        self.folder = folder
        self.classes = [SignClass(*entry) for entry in record["classes"]]
        self.image_size: int = record["image_size"]
        self.calibration = Calibration(record["temperature"], record["none_logit"])
        self.network = Network(folder / "model.onnx")

    @classmethod
    def load(cls, model_dir: str | Path | None = None) -> Self:
        """A finished run's model, or the one that comes with the package."""
        return cls(runs.find(model_dir or runs.SHIPPED_DIR).folder)

    def __repr__(self) -> str:
        where = "shipped with the package" if self.folder == runs.SHIPPED_DIR else self.folder
        return f"Model: {where} ({len(self.classes)} classes)"

    @cached_property
    def locator(self) -> Locator:
        """A run's own, if `train-locator` has put one there."""
        own = self.folder / "locator.onnx"
        return Locator(own if own.exists() else runs.SHIPPED_DIR / own.name)

    def probabilities(self, crops: Pixels) -> Floats:
        """For ready model inputs: a row an image, a column for each of `classes`."""
        return self.calibration.probabilities(self.network(crops))

    @overload
    def predict(self, source: list[Any] | tuple[Any, ...], top: int = 5) -> list[Prediction]: ...
    @overload
    def predict(self, source: Source, top: int = 5) -> Prediction: ...
    def predict(self, source: Any, top: int = 5) -> Prediction | list[Prediction]:
        """Read a path, an open file, a Pillow image or an RGB array, or a list of them."""
        is_many = isinstance(source, list | tuple) or getattr(source, "ndim", 0) == 4
        predictions = []
        for outcome in self.predict_each(source if is_many else [source], top):
            if isinstance(outcome, Failure):
                raise UserError(str(outcome))
            predictions.append(outcome)
        return predictions if is_many else predictions[0]

    def predict_each(self, sources: Sequence[Source], top: int = 5) -> Iterator[Outcome]:
        """In order, going on past any image that cannot be read."""
        if top < 1:
            raise UserError(f"top must be at least 1, not {top}.")
        batches = [sources[i : i + BATCH_SIZE] for i in range(0, len(sources), BATCH_SIZE)]
        if len(batches) <= 1:
            yield from self._predict_batch(sources, top)
            return
        with ThreadPoolExecutor(READERS) as pool:  # one decodes while another is in the network
            for outcomes in pool.map(partial(self._predict_batch, top=top), batches):
                yield from outcomes

    def _predict_batch(self, sources: Sequence[Source], top: int) -> list[Outcome]:
        begun = [self._begin(source, top) for source in sources]
        crops = [each.pixels for each in begun if isinstance(each, _Crop)]
        rows = iter(self.probabilities(np.stack(crops)) if crops else ())

        def finish(crop: _Crop, row: Floats) -> Prediction:
            if not self._is_ready_crop(crop.photo.image, row.max()):
                return self._search(crop.path, crop.photo, top)
            return self._prediction(crop.path, row, [0, 0, *crop.photo.size], top)

        return [finish(each, next(rows)) if isinstance(each, _Crop) else each for each in begun]

    def _begin(self, source: Source, top: int) -> Outcome | _Crop:
        """Small images wait to share a batch. Large ones are finished, and let go, at once."""
        path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        try:
            photo = images.read(source, DECODED_SIDE)
        except images.UnreadableImage as reason:
            return Failure(path, str(reason))
        if max(photo.size) > CROP_SIDE:
            return self._search(path, photo, top)
        return _Crop(path, photo, images.model_input(photo.image, self.image_size))

    def _is_ready_crop(self, image: Image.Image, confidence: float) -> bool:
        """Where there is a little doubt, asking the locator costs far less than a search."""
        if not NEARLY_SURE <= confidence < SURE:
            return confidence >= SURE
        finds, expected = self.locator.find(image), images.sign_in_crop(image.size)
        return bool(finds and iou(np.array(finds[0].box), np.array(expected)) > 0.6)

    def _search(self, path: str | None, photo: Photo, top: int) -> Prediction:
        image = _reduced(photo.image)
        finds = self.locator.find(image)
        evidence, box = self._best_reading(image, finds)
        if self.calibration.probabilities(evidence[None]).max() < ANSWER_FROM:
            tilted, place = self._tilted_reading(image, finds)
            if tilted.max() > evidence.max():
                evidence, box = tilted, place

        limits = np.tile(photo.size, 2)
        corners = (box * limits / np.tile(image.size, 2)).round().clip(0, limits)
        row = self.calibration.probabilities(evidence[None])[0]
        return self._prediction(path, row, corners.astype(int).tolist(), top)

    def _best_reading(self, image: Image.Image, finds: list[Candidate]) -> tuple[Floats, Box]:
        """Read each find, and the whole image, and keep the one with the most evidence."""
        boxes = [images.sign_in_crop(image.size), *(find.box for find in finds)]
        frames = [images.with_margin(box, margin) for box in boxes for margin in MARGINS]
        crops = [images.model_input(image, self.image_size, frame) for frame in frames]
        logits = self.network(np.stack(crops)).reshape(len(boxes), len(MARGINS), -1).mean(axis=1)

        # The less sure the locator is of a place, the less the evidence from it counts.
        evidence = centred(logits) * np.array([1, *(find.score for find in finds)])[:, None] ** 0.25
        best = int(np.argmax(evidence.max(axis=1) * [WHOLE_IMAGE_WEIGHT, *[1] * len(finds)]))
        return evidence[best], boxes[best] if best else (0, 0, *image.size)

    def _tilted_reading(self, image: Image.Image, finds: list[Candidate]) -> tuple[Floats, Box]:
        """People photograph signs from below and askew, which GTSRB's camera never did."""
        box = finds[0].box if finds else (0, 0, *image.size)  # a tilted triangle may go unfound
        frame = images.with_margin(box, 0.5) if finds else box
        around = Image.fromarray(images.model_input(image, TILTED_SIDE, frame))
        views = (around.rotate(angle, Image.Resampling.BILINEAR) for angle in (TILT, -TILT))
        readings = (self._best_reading(view, self.locator.find(view)[:1])[0] for view in views)
        return TILTED_WEIGHT * max(readings, key=np.max), box

    def _prediction(self, path: str | None, row: Floats, box: list[int], top: int) -> Prediction:
        order = np.argsort(-row, kind="stable")[:top]
        ranked = ((self.classes[place], float(row[place])) for place in order.tolist())
        guesses = [Guess(sign.id, sign.name, round(share, 6)) for sign, share in ranked]
        first = guesses[0]
        if first.probability < ANSWER_FROM:
            return Prediction(path, None, NO_SIGN, first.probability, None, guesses)
        return Prediction(path, first.class_id, first.name, first.probability, box, guesses)


def _reduced(image: Image.Image) -> Image.Image:
    return image.reduce(factor) if (factor := min(image.size) // DECODED_SIDE) > 1 else image

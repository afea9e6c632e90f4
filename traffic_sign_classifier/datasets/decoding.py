"""Labelled images → the crops in each, and the scene if it is one."""

import hashlib
from collections.abc import Iterator
from functools import partial
from itertools import starmap
from typing import NamedTuple

import numpy as np

from ..media import images
from ..media.boxes import Box, box_area, box_sizes, clip_boxes, with_margin
from ..media.images import Photo, Pixels
from ..parallel import map_ahead, map_in_processes, usable_cores
from .formats.yolo import FRACTIONS
from .listing import Annotation, Label, Sample

CROP_SHARE = 0.2  # an image is a ready crop if its one box covers so much, as all of GTSRB's do
CROP_DECODED_SIDE = 512
SMALLEST_BOX = 2  # px
JPEG = b"\xff\xd8"
MANY = 5000  # images, from which processes repay the time that they take to start
BATCH_IMAGES, BATCH_BYTES = 256, 2**21

Content = bytes | Photo
Batch = list[tuple[Content | OSError, Annotation]]


class Decoded(NamedTuple):
    image_id: int
    size: tuple[int, int]
    is_scene: bool
    labels: list[Label]  # a scene's have boxes, in pixels
    crops: list[Pixels]  # one a label
    misfits: int  # boxes that do not fit the image


def decode_all(samples: list[Sample], size: int) -> Iterator[Decoded | str]:
    """Yield each sample's crops of `size` px, or the reason why it cannot be read."""
    is_large = len(samples) >= MANY and usable_cores() > 1
    spread = map_in_processes if is_large else map_ahead
    for batch in spread(partial(_decode_batch, size=size), _batches(samples)):
        yield from batch


def _batches(samples: list[Sample]) -> Iterator[Batch]:
    """Files are read here, since other processes cannot share an open archive."""
    batch: Batch = []
    filled = 0
    for sample in samples:
        try:
            content: Content | OSError = sample.read()
        except OSError as error:
            content = error
        batch.append((content, sample.annotation))
        filled += len(content) if isinstance(content, bytes) else 0
        if filled >= BATCH_BYTES or len(batch) == BATCH_IMAGES:
            yield batch
            batch, filled = [], 0
    yield batch


def _decode_batch(batch: Batch, size: int) -> list[Decoded | str]:
    def attempt(content: Content | OSError, annotation: Annotation) -> Decoded | str:
        if isinstance(content, OSError):
            return str(content.strerror)
        try:
            return _decode(content, annotation, size)
        except images.UnreadableImage as reason:
            return str(reason)

    return list(starmap(attempt, batch))


def _read(content: Content, enough: int | None = None) -> tuple[Photo, int]:
    """Return the image and its id, or raise UnreadableImage."""
    photo = content if isinstance(content, Photo) else images.read(content, enough)
    # A PPM and a PNG of one picture are one image. A JPEG's pixels depend on its decoder.
    data = (
        content
        if isinstance(content, bytes) and content.startswith(JPEG)
        else photo.image.tobytes()
    )
    return photo, image_id(data)


def image_id(content: bytes) -> int:
    """Follows from an image's contents, so it outlives a move or a new name."""
    return int.from_bytes(hashlib.sha256(content).digest()[:8], "big", signed=True)


def _decode(content: Content, annotation: Annotation, size: int) -> Decoded:
    photo, file_id = _read(content, None if annotation.is_scene else CROP_DECODED_SIDE)
    if _is_crop(annotation, photo.size):
        crop = images.model_input(photo.image, size)
        return Decoded(file_id, photo.size, False, annotation.labels, [crop], 0)
    if not annotation.is_scene and photo.image.size != photo.size:
        photo, _ = _read(content)  # a small sign needs every pixel

    boxes = [_fitted(label.box, annotation.size, photo.size) for label in annotation.labels]
    fitting = [(each.text, box) for each, box in zip(annotation.labels, boxes, strict=True) if box]
    labels = [Label(text, box) for text, box in fitting]
    crops = [photo.cut(with_margin(box), size) for _, box in fitting]
    return Decoded(file_id, photo.size, True, labels, crops, len(boxes) - len(labels))


def _is_crop(annotation: Annotation, size: tuple[int, int]) -> bool:
    if annotation.is_scene:
        return False
    box = annotation.labels[0].box
    return box is None or box_sizes(box).clip(0).prod() >= CROP_SHARE * size[0] * size[1]


def _fitted(
    box: Box | None, stated: tuple[float, float] | None, size: tuple[int, int]
) -> Box | None:
    """The box in pixels, cut to the image; None where it cannot be meant for this image."""
    if box is None or not np.isfinite(box).all() or stated not in (None, FRACTIONS, size):
        return None
    whole = np.multiply(box, np.tile(size, 2) if stated == FRACTIONS else 1).round(2)
    inside = clip_boxes(whole, size)
    if box_sizes(inside).min() < SMALLEST_BOX or box_area(inside) < box_area(whole) / 2:
        return None
    return tuple(inside[0].tolist())

"""One labelled image → the crops in it, and the scene if it is one."""

import hashlib
from typing import NamedTuple

import numpy as np

from ..media import images
from ..media.boxes import Box, box_area, box_sizes, clip_boxes, with_margin
from ..media.images import Photo, Pixels
from .formats.yolo import FRACTIONS
from .listing import Annotation, Label, Sample

CROP_SHARE = 0.2  # an image is a ready crop if its one box covers so much, as all of GTSRB's do
CROP_DECODED_SIDE = 512
SMALLEST_BOX = 2  # px
JPEG = b"\xff\xd8"


class Decoded(NamedTuple):
    image_id: int
    size: tuple[int, int]
    is_scene: bool
    labels: list[Label]  # a scene's have boxes, in pixels
    crops: list[Pixels]  # one a label
    misfits: int  # boxes that do not fit the image


def _read(sample: Sample, enough: int | None = None) -> tuple[Photo, int]:
    """Return the image and its id, or raise UnreadableImage."""
    try:
        content = sample.read()
    except OSError as error:
        raise images.UnreadableImage(error.strerror) from error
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


def decode(sample: Sample, size: int) -> Decoded:
    """Make square crops of `size` px, or raise UnreadableImage."""
    annotation = sample.annotation
    photo, file_id = _read(sample, None if annotation.is_scene else CROP_DECODED_SIDE)
    if _is_crop(annotation, photo.size):
        crop = images.model_input(photo.image, size)
        return Decoded(file_id, photo.size, False, annotation.labels, [crop], 0)
    if not annotation.is_scene and photo.image.size != photo.size:
        photo, _ = _read(sample)  # a small sign needs every pixel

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

"""Finding signs of any class and size in a photo."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..media.boxes import Boxes, box_iou, box_sizes, clip_boxes, merge_boxes
from ..media.images import pixels_of
from .network import Floats, Network

# Each head gives each of its cells a score and a box, for signs of SMALLEST to LARGEST cells.
STRIDES = 8, 16, 32
SMALLEST, TYPICAL, LARGEST = 1.6, 3.5, 4.5

TILE, CONTEXT = 1920, 96  # px; a larger photo is read in overlapping parts, to bound memory
MIN_SCORE = 0.35
MOST_FOUND, MOST_HITS = 500, 5000  # signs in a photo, and cells at each scale


class Locator:
    def __init__(self, path: Path) -> None:
        self.network = Network(path)
        # Signs too large for the heads are found in reduced copies. Format 1 had a single head.
        heads = len(self.network.session.get_outputs())
        self.reduction = 4 if heads > 1 else 1.5
        self.handover = TYPICAL * STRIDES[heads - 1]  # px

    def find(
        self, image: Image.Image, min_score: float = MIN_SCORE, most: int = MOST_FOUND
    ) -> tuple[Boxes, NDArray[Any]]:
        """Return the boxes of likely signs, and their scores from 0 to 1, best first."""
        parts: list[NDArray[Any]] = []
        for level in self._levels(image):
            hits = np.concatenate(list(self._hits(level, min_score)))
            hits = hits[np.argsort(-hits[:, 4])[:MOST_HITS]]
            # Smaller signs have been seen more sharply already, so here they only refine a box.
            is_large = box_sizes(hits[:, :4]).max(axis=1) > self.handover / self.reduction
            hits = hits * (*np.tile(np.divide(image.size, level.size), 2), 1)
            if parts and len(hits):
                sharper = np.concatenate(parts)[:, :4]
                some = np.array_split(hits[:, :4], 1 + len(hits) // 100)  # to bound memory
                overlaps = np.hstack([box_iou(each, sharper).max(1, initial=0) for each in some])
                hits = hits[is_large | (overlaps > 0.6)]
            parts.append(hits)
        found = np.concatenate(parts)
        found = found[box_sizes(clip_boxes(found[:, :4], image.size)).min(axis=1) >= 2]
        boxes, scores = merge_boxes(found[:, :4], found[:, 4], 0.4, most)
        return clip_boxes(boxes, image.size), scores

    def _levels(self, image: Image.Image) -> Iterator[Image.Image]:
        yield image
        while min(image.size) > self.reduction * TYPICAL * STRIDES[0]:
            size = round(image.width / self.reduction), round(image.height / self.reduction)
            yield (image := image.resize(size, Image.Resampling.BILINEAR, reducing_gap=1))

    def _hits(self, image: Image.Image, min_score: float) -> Iterator[NDArray[Any]]:
        """Yields rows of a box and a score."""
        for corner in product(range(0, image.width, TILE), range(0, image.height, TILE)):
            start = np.maximum(np.subtract(corner, CONTEXT), 0)
            end = np.minimum(np.add(corner, TILE + CONTEXT), image.size)
            end += -end % STRIDES[-1]  # what lies beyond the photo is black, as in training
            pixels = pixels_of(image, (*start.tolist(), *end.tolist()))
            for stride, cells in zip(STRIDES, self.network.outputs(pixels[None]), strict=False):
                first = (corner - start) // stride
                own = cells[0, first[1] :, first[0] :][: TILE // stride, : TILE // stride]
                yield decode_cells(own, stride, min_score) + np.array([*corner, *corner, 0])


def decode_cells(cells: Floats, stride: int, min_score: float) -> NDArray[Any]:
    """Turn one head's grid into rows of a box, in pixels, and a score."""
    rows, columns = np.nonzero(cells[..., 0] > np.log(min_score / (1 - min_score)))
    hits = cells[rows, columns].astype(float)
    centres = np.stack([columns, rows], axis=1) + 0.5 + hits[:, 1:3]
    halves = TYPICAL * np.exp(hits[:, 3:5].clip(max=2)) / 2
    scores = 1 / (1 + np.exp(-hits[:, :1]))
    return np.hstack([stride * (centres - halves), stride * (centres + halves), scores])

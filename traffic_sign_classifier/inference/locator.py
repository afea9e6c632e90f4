"""Finding signs of any class and size in a photo."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..media.images import Box, Pixels
from .network import Network

# The network gives each cell a score and a box, for signs of SMALLEST to LARGEST px.
CELL = 8
SMALLEST, TYPICAL, LARGEST = 17, 28, 44
GREY = 128  # what lies beyond a photo's edge

LEVEL_RATIO = 1.5  # between one scale of the photo and the next
LARGEST_LEVEL = 400  # px, as the side of a square of that area
LONGEST_LEVEL = 1600
GAP = 16  # between the levels, which share one canvas
MIN_SCORE = 0.1
MOST_FOUND = 4


class Candidate(NamedTuple):
    box: Box
    score: float


class Locator:
    def __init__(self, path: Path) -> None:
        self.network = Network(path)

    def find(self, image: Image.Image) -> list[Candidate]:
        """The likeliest signs, best first."""
        canvas, levels = _pyramid(image)
        cells = self.network(canvas[None])[0]
        rows, columns = np.nonzero(cells[..., 0] > np.log(MIN_SCORE / (1 - MIN_SCORE)))
        hits = cells[rows, columns]
        centres = (np.stack([columns, rows], axis=1) + 0.5 + hits[:, 1:3]) * CELL
        halves = TYPICAL * np.exp(hits[:, 3:5]) / 2

        boxes, scores = [], []
        for corner, size in levels:
            inside = np.all((centres >= corner) & (centres < corner + size), axis=1)
            centre, half = centres[inside] - corner, halves[inside]
            boxes.append(np.hstack([centre - half, centre + half]) * np.tile(image.size / size, 2))
            scores.append(1 / (1 + np.exp(-hits[inside, 0])))
        return _merge(np.concatenate(boxes), np.concatenate(scores))


def _pyramid(image: Image.Image) -> tuple[Pixels, list[tuple[NDArray[Any], NDArray[Any]]]]:
    """Ever smaller copies on one canvas, and each one's corner and size."""
    full = np.array(image.size)
    scale = min(1.2, LARGEST_LEVEL / np.sqrt(full.prod()), LONGEST_LEVEL / full.max())
    sizes = [np.maximum((full * scale).round().astype(int), 1)]
    while sizes[-1].min() > TYPICAL:
        sizes.append((sizes[-1] / LEVEL_RATIO).round().astype(int))

    # Shelves as wide as the second and third levels together, which is about the first.
    width = max(sizes[0][0], sum(size[0] + GAP for size in sizes[1:3]) - GAP) + GAP
    levels, x, y, bottom = [], GAP // 2, GAP // 2, 0
    for size in sizes:
        if x + size[0] + GAP // 2 > width:
            x, y = GAP // 2, bottom + GAP
        levels.append((np.array([x, y]), size))
        x, bottom = x + size[0] + GAP, max(bottom, y + size[1])

    canvas = Image.new("RGB", (_whole_cells(width), _whole_cells(bottom + GAP // 2)), (GREY,) * 3)
    for corner, size in levels:
        image = image.resize(size.tolist(), Image.Resampling.BILINEAR, reducing_gap=2)
        canvas.paste(image, corner.tolist())
    return np.asarray(canvas), levels


def _whole_cells(length: int) -> int:
    return -(-int(length) // CELL) * CELL


def _merge(boxes: NDArray[Any], scores: NDArray[Any]) -> list[Candidate]:
    """Neighbouring cells and levels see the same sign. Their mean box beats any one of them."""
    finds: list[Candidate] = []
    while len(scores) and len(finds) < MOST_FOUND:
        same = iou(boxes, boxes[scores.argmax()]) > 0.4
        box = np.average(boxes[same], axis=0, weights=scores[same] ** 2)
        finds.append(Candidate(tuple(box.tolist()), float(scores.max())))
        boxes, scores = boxes[~same], scores[~same]
    return finds


def iou(boxes: NDArray[Any], box: NDArray[Any]) -> NDArray[Any]:
    """Intersection over union."""
    sides = np.minimum(boxes[..., 2:], box[2:]) - np.maximum(boxes[..., :2], box[:2])
    shared = sides.clip(0).prod(axis=-1)
    areas = (boxes[..., 2:] - boxes[..., :2]).prod(axis=-1) + (box[2:] - box[:2]).prod()
    return shared / (areas - shared)

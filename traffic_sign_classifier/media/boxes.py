"""Boxes are left, top, right, bottom, in pixels. The right and bottom edges are outside them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Box = tuple[float, float, float, float]
Boxes = NDArray[np.floating[Any]]  # count × 4

# GTSRB's framing, which every model learns: a margin of a tenth of the sign on each side.
MARGIN = 0.1


def as_boxes(boxes: ArrayLike) -> Boxes:
    """Return one box, several or none as an array of count × 4."""
    return np.asarray(boxes, float).reshape(-1, 4)


def with_margin(box: Box, margin: float = MARGIN) -> Box:
    """Grow the box on each side by `margin` times its width or height."""
    left, top, right, bottom = box
    across, down = margin * (right - left), margin * (bottom - top)
    return left - across, top - down, right + across, bottom + down


def box_sizes(boxes: ArrayLike) -> NDArray[Any]:
    """Return the widths and heights, as count × 2."""
    boxes = as_boxes(boxes)
    return boxes[:, 2:] - boxes[:, :2]


def box_centres(boxes: ArrayLike) -> NDArray[Any]:
    boxes = as_boxes(boxes)
    return (boxes[:, 2:] + boxes[:, :2]) / 2


def box_area(boxes: ArrayLike) -> NDArray[Any]:
    return box_sizes(boxes).prod(axis=1)


def box_intersection(first: ArrayLike, second: ArrayLike) -> NDArray[Any]:
    """Return the area that each of `first` (down) shares with each of `second` (across)."""
    rows, columns = as_boxes(first)[:, None], as_boxes(second)
    ends = np.minimum(rows[..., 2:], columns[:, 2:])
    return (ends - np.maximum(rows[..., :2], columns[:, :2])).clip(0).prod(axis=-1)


def box_iou(first: ArrayLike, second: ArrayLike) -> NDArray[Any]:
    """Return intersection over union, laid out as `box_intersection` is."""
    shared = box_intersection(first, second)
    return shared / np.maximum(box_area(first)[:, None] + box_area(second) - shared, 1e-9)


def share_inside(inner: ArrayLike, outer: ArrayLike) -> NDArray[Any]:
    """Return how much of each of `inner` (down) lies in each of `outer` (across), from 0 to 1."""
    return box_intersection(inner, outer) / np.maximum(box_area(inner), 1e-9)[:, None]


def clip_boxes(boxes: ArrayLike, size: tuple[int, int]) -> Boxes:
    """Cut the boxes to an image of this width and height."""
    return as_boxes(boxes).clip(0, np.tile(size, 2))


def merge_boxes(
    boxes: Boxes, scores: NDArray[Any], iou: float, most: int
) -> tuple[Boxes, NDArray[Any]]:
    """Non-maximum suppression that keeps each group's mean box, which beats any one of them.

    Returns at most `most` boxes, and their scores, best first.
    """
    merged: list[NDArray[Any]] = []
    best = []
    while len(scores) and len(merged) < most:
        leader = scores.argmax()
        same = box_iou(boxes, boxes[leader])[:, 0] > iou
        same[leader] = True
        weights = scores[same, None] ** 4
        merged.append((boxes[same] * weights).sum(axis=0) / weights.sum())
        best.append(scores[leader])
        boxes, scores = boxes[~same], scores[~same]
    return as_boxes(merged), np.array(best)

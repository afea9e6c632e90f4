"""Scenes to train the locator on, composed from training crops and from drawn clutter."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

from ... import signs
from ...inference.locator import CELL, GREY, LARGEST, SMALLEST, TYPICAL, iou
from ...media.images import Box, Pixels
from .. import Dataset, Split
from . import clutter
from .clutter import Chance, paint

SIDE = 96
CLUTTER_CANVASES = 600


class Scenes:
    def __init__(self, dataset: Dataset, split: Split) -> None:
        self.split = split
        self.outlines = [signs.outline(sign.id) for sign in dataset.classes]
        # Small, dark frames are most of GTSRB, and few of the photos that people take.
        light = np.concatenate(
            [images[:, ::4, ::4].mean((1, 2, 3)) for images, _ in split.batches(1024)]
        )
        weights = np.minimum(split.sizes.min(axis=1), 64) ** 2 * np.minimum(light, 80) ** 2
        weights = weights / np.sqrt(np.bincount(split.labels))[split.labels]
        self.edges = np.cumsum(weights / weights.sum())[:-1]

    def batch(self, seed: list[int], count: int) -> tuple[Pixels, NDArray[np.float32]]:
        rng = np.random.default_rng(seed)
        scenes, boxes = zip(*(self.scene(rng) for _ in range(count)), strict=True)
        return np.stack(scenes), np.stack([cell_targets(each) for each in boxes])

    def scene(self, rng: Chance) -> tuple[Image.Image, list[Box]]:
        scene = self._background(rng)
        for _ in range(rng.integers(4)):
            clutter.scribble(scene, rng, rng.uniform(8, 60), paint(rng))
        for _ in range(rng.integers(3)):
            self._add_decoy(scene, rng)
        if rng.random() < 0.25:  # a sign too large for this level, whose parts are no signs
            self._add_sign(scene, rng, _place(rng, 1.5 * LARGEST, 4 * LARGEST, overhang=0.5))
        boxes: list[Box] = []
        for _ in range(rng.integers(4)):
            box = _place(rng, SMALLEST, LARGEST, overhang=0.03)
            if not boxes or iou(np.array(boxes), np.array(box)).max() < 0.02:
                self._add_sign(scene, rng, box)
                boxes.append(box)
        if rng.random() < 0.4:
            scene = _cut_to_photo(scene, boxes, rng)
        if rng.random() < 0.2:
            scene = scene.filter(ImageFilter.BoxBlur(rng.uniform(0.2, 0.7)))
        return scene, boxes

    def _crop(self, rng: Chance) -> tuple[Image.Image, int]:
        index = int(np.searchsorted(self.edges, rng.random()))
        pixels = self.split.images(index).astype(np.float32)
        third = len(pixels) // 3
        middle = pixels[third : -third * 3 // 4, third:-third]
        dark, bright = middle.min(), middle.max()
        pixels -= dark * rng.random()
        pixels *= rng.uniform(120, 290) / (bright + 1) * rng.uniform(0.9, 1.1, 3)
        grey = pixels @ np.full((3, 1), 1 / 3, np.float32)
        pixels = grey + (pixels - grey) * rng.uniform(0.7, 2.2)
        return Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), index

    def _background(self, rng: Chance) -> Image.Image:
        kind = rng.random()
        if kind < 0.12:
            return Image.new("RGB", (SIDE, SIDE), "white" if kind < 0.06 else paint(rng))
        if kind > 0.35:
            return clutter.window(rng, SIDE, CLUTTER_CANVASES)
        # Real foliage, sky and walls, from beside the signs.
        crop = self._crop(rng)[0].rotate(90 * int(rng.integers(4)))
        strip = np.asarray(crop)[: crop.height // int(rng.integers(4, 9))]
        tiled = Image.fromarray(np.pad(strip, ((0, SIDE), (0, SIDE), (0, 0)), "symmetric"))
        reach = 0, 0, rng.uniform(12, SIDE), rng.uniform(12, SIDE)
        return tiled.resize((SIDE, SIDE), Image.Resampling.BILINEAR, reach)

    def _add_decoy(self, scene: Image.Image, rng: Chance) -> None:
        """Clutter with a sign's outline, so that an outline alone never gives a sign away."""
        left, top, right, bottom = map(int, _place(rng, SMALLEST, LARGEST, overhang=0.1))
        size = right - left, bottom - top
        shape = _mask(*self.outlines[rng.integers(len(self.outlines))]).resize(size)
        scene.paste(clutter.window(rng, 40, CLUTTER_CANVASES).resize(size), (left, top), shape)

    def _add_sign(self, scene: Image.Image, rng: Chance, box: Box) -> None:
        """Cut out by its outline, or with some of its own surroundings, fading away."""
        crop, index = self._crop(rng)
        border = np.maximum(5 / self.split.sizes[index], 1 / 12).clip(max=0.25)  # GTSRB's rule
        start = (border * crop.size).round().astype(int)
        inner = crop.size - 2 * start
        mask = Image.new("L", crop.size)
        mask.paste(
            _mask(*self.outlines[self.split.labels[index]]).resize(inner.tolist()), start.tolist()
        )
        if rng.random() < 0.35:
            mask = mask.filter(ImageFilter.BoxBlur(3)).point(lambda level: min(255, 2 * level))
        crop.putalpha(mask)
        left, top, right, bottom = box
        if rng.random() < 0.4:
            middle, thickness = (left + right) / 2, max(1, round((right - left) / 12))
            ImageDraw.Draw(scene).line((middle, bottom - 2, middle, SIDE), paint(rng), thickness)
        scale = np.array([right - left, bottom - top]) / inner
        crop = crop.rotate(rng.normal(0, 5), Image.Resampling.BILINEAR)
        crop = crop.resize(
            (crop.size * scale).round().astype(int).tolist(), Image.Resampling.BILINEAR
        )
        scene.paste(crop, ((left, top) - start * scale).round().astype(int).tolist(), crop)


def cell_targets(boxes: list[Box]) -> NDArray[np.float32]:
    """For each cell: 1 at a sign, 0 away from any and -1 between; then the sign's box."""
    axis = np.arange(SIDE // CELL) + 0.5
    cells = np.stack(np.meshgrid(axis, axis), axis=-1)
    targets = np.zeros((*cells.shape[:2], 5), np.float32)
    for start, end in np.reshape(boxes, (-1, 2, 2)):
        offsets = (start + end) / 2 / CELL - cells
        distance = np.abs(offsets).max(axis=-1)
        targets[(distance < 1.3) & (targets[..., 0] == 0), 0] = -1
        near = distance < 0.75
        targets[near, 0], targets[near, 1:3] = 1, offsets[near]
        targets[near, 3:] = np.log((end - start) / TYPICAL)
    return targets


def _place(rng: Chance, smallest: float, largest: float, overhang: float) -> Box:
    side = np.exp(rng.uniform(np.log(smallest), np.log(largest)))
    size = side * np.exp(rng.normal(0, [0.13, 0.07]).clip(-0.35, 0.2))
    left, top = -overhang * size + rng.random(2) * (SIDE - size + 2 * overhang * size)
    return left, top, left + size[0], top + size[1]


def _cut_to_photo(scene: Image.Image, boxes: list[Box], rng: Chance) -> Image.Image:
    """Grey beyond a frame around the signs, as on the locator's canvas."""
    corners = np.reshape(boxes or _place(rng, SMALLEST, LARGEST, 0), (-1, 2))
    slack = rng.exponential(rng.choice([1, 5, 20]), (2, 2)) - 0.5
    start, end = corners.min(axis=0) - slack[0], corners.max(axis=0) + slack[1]
    left, top, right, bottom = np.hstack([start, end]).round().clip(0, SIDE).astype(int).tolist()
    canvas = Image.new("RGB", scene.size, (GREY,) * 3)
    canvas.paste(scene.crop((left, top, right, bottom)), (left, top))
    return canvas


@cache
def _mask(corners: int, angle: float) -> Image.Image:
    """The outline, stretched to fill a square; a little more, as real corners are rounded."""
    turns = np.radians(angle + np.arange(corners) * 360 / corners)
    points = np.stack([np.sin(turns), -np.cos(turns)], axis=1)
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0) * 63
    mask = Image.new("L", (64, 64))
    ring = np.vstack([points, points[:1]]).ravel().tolist()
    ImageDraw.Draw(mask).polygon(ring, 255)
    ImageDraw.Draw(mask).line(ring, 255, 6 if corners == 3 else 1)
    return mask

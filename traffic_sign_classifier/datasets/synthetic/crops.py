"""Crops to train the classifier on, made on demand: signs, non-signs and unknown signs."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from ... import signs
from ...media.images import Pixels
from ...signs import SignClass
from ..dataset import Split
from ..listing import UNKNOWN
from . import camera, clutter, invented, tiles
from .artwork import Artwork, pick
from .camera import BILINEAR, log_uniform
from .clutter import Rng
from .tiles import Tiles

DRAWN_SIDE = 56  # px of the sign, before it recedes
SMALLEST, LARGEST = 21, 100  # px of the crop, as the camera sees it
SPEEDS = [*range(10, 140, 10)] * 2 + [*range(5, 130, 10)]


@dataclass(frozen=True)
class CropMaker:
    size: int
    classes: list[SignClass]
    is_german: bool
    tilt: camera.Tilt
    artwork: Artwork | None
    backgrounds: Tiles
    real_unknown: Pixels  # real signs of no class, and the locator's false alarms

    def sign(self, rng: Rng) -> tuple[Pixels, int]:
        """Return a crop of one of the artwork's classes, and its label."""
        assert self.artwork
        drawing, label = self.artwork.choose(rng)
        return self._crop(drawing, rng), label

    def non_sign(self, rng: Rng) -> Pixels:
        if rng.random() < 0.55:
            return self._crop(invented.decoy(rng), rng)
        return self._finish(self._background(rng, (self.size, self.size)), rng)

    def unknown(self, rng: Rng) -> tuple[Pixels, int]:
        """Return something that could pass for a sign, and its label, which is mostly UNKNOWN."""
        drawn = self.artwork.unknown if self.artwork else []
        weights = np.array([1, 3 * bool(drawn), 2 * min(len(self.real_unknown) / 200, 1)])
        source = rng.choice(3, p=weights / weights.sum())
        if source == 2:
            return self.real_unknown[rng.integers(len(self.real_unknown))], UNKNOWN
        if source == 1:
            return self._crop(pick(drawn, rng), rng), UNKNOWN
        if not self.is_german or rng.random() < 0.7:
            is_gtsrb = self.is_german and all(sign.id < len(signs.GTSRB) for sign in self.classes)
            return self._crop(invented.sign(rng, may_be_real=is_gtsrb), rng), UNKNOWN
        # Known limits are drawn too, so that it is the number that counts, not the drawn look.
        number = SPEEDS[rng.integers(len(SPEEDS))]
        limit = signs.BY_CODE.get(f"274-{number}")
        label = self.classes.index(limit) if limit and limit in self.classes else UNKNOWN
        return self._crop(invented.speed_limit(rng, number), rng), label

    def split(self, count: int, rng: Rng) -> Split:
        """Make `count` crops of the artwork's classes, to validate on."""
        crops, labels = zip(*(self.sign(rng) for _ in range(count)), strict=True)
        return Split.in_memory(np.stack(crops), np.array(labels, np.int64), "synthetic")

    def _crop(self, drawing: Image.Image, rng: Rng) -> Pixels:
        sign = camera.view(drawing, rng, DRAWN_SIDE, self.tilt)
        margins = (rng.uniform(0.04, 0.2) + rng.normal(0, 0.025, 4)) * np.tile(sign.size, 2)
        left, top, right, bottom = margins.round().astype(int).tolist()
        crop = self._background(
            rng, (max(1, left + sign.width + right), max(1, top + sign.height + bottom))
        )
        if rng.random() < 0.6:
            draw_pole(
                crop,
                left + sign.width / 2,
                top + sign.height * rng.choice([0.5, -1]),
                sign.width,
                rng,
            )
        if self.artwork and rng.random() < 0.2:  # a neighbour on the same pole
            other = camera.view(self.artwork.choose(rng)[0], rng, DRAWN_SIDE, camera.UPRIGHT)
            y = top + sign.height + 1 if rng.random() < 0.5 else top - other.height - 1
            crop.paste(other, (left + (sign.width - other.width) // 2, y), other)
        crop.paste(sign, (left, top), sign)
        return self._finish(crop, rng)

    def _finish(self, crop: Image.Image, rng: Rng) -> Pixels:
        scale = min(1, log_uniform(rng, SMALLEST, LARGEST) / np.sqrt(crop.width * crop.height))
        seen = max(2, round(crop.width * scale)), max(2, round(crop.height * scale))
        crop = camera.photograph(crop.resize(seen, BILINEAR), rng, blur=0.2 + 0.9 * scale)
        return np.asarray(crop.resize((self.size, self.size), Image.Resampling.BICUBIC))

    def _background(self, rng: Rng, size: tuple[int, int]) -> Image.Image:
        kind = rng.random()
        if kind < 0.08:
            return Image.new("RGB", size, "white" if kind < 0.04 else clutter.paint(rng))
        if kind < 0.2 or not self.backgrounds.empty:
            return clutter.window(rng, max(size)).crop((0, 0, *size))
        reach = log_uniform(rng, 24, 160) * np.array(size) / max(size)
        corner = rng.uniform(0, tiles.SIDE - reach - 1)
        tile = self.backgrounds.pick(self.backgrounds.empty, rng)
        return tile.image.resize(size, BILINEAR, (*corner, *(corner + reach)))


def draw_pole(image: Image.Image, x: float, top: float, sign_width: float, rng: Rng) -> None:
    thickness = max(1, round(sign_width * rng.uniform(0.06, 0.14)))
    ImageDraw.Draw(image).line(
        (x, top, x, image.height), (int(rng.uniform(25, 190)),) * 3, thickness
    )

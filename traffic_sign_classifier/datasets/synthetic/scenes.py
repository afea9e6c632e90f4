"""Windows to train the locator on: parts of real scenes, with further signs pasted in."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from PIL import Image

from ...media.boxes import MARGIN, Box, Boxes, as_boxes, box_intersection, share_inside, with_margin
from ...media.images import Pixels
from ..dataset import Integers, Split
from . import camera, clutter, invented, tiles
from .artwork import Artwork, pick
from .camera import BILINEAR, log_uniform
from .clutter import Rng
from .crops import draw_pole
from .tiles import Tiles

SIDE = 160
CLUTTER_CANVASES = 128
SMALLEST, LARGEST = 13, 150  # px of a pasted sign
SIZES, SPRITES_PER_SIZE = 24, 800


_FEATHER = Image.fromarray(np.pad(np.full((20, 20), 255, np.uint8), 2, "linear_ramp"))


class Window(NamedTuple):
    image: Image.Image
    signs: Boxes
    ignored: Boxes

    def mirrored(self) -> "Window":
        signs, ignored = (
            as_boxes(boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (SIDE, 0, SIDE, 0))
            for boxes in (self.signs, self.ignored)
        )
        return Window(self.image.transpose(Image.Transpose.FLIP_LEFT_RIGHT), signs, ignored)


class _Sprite(NamedTuple):
    image: Image.Image
    border: float = 0  # share of the sign's size that surrounds it in the image


@dataclass(frozen=True)
class WindowMaker:
    scenes: Tiles
    crops: Split
    artwork: Artwork | None
    tilt: camera.Tilt
    seed: int
    false_alarms: Pixels  # of a draft of the locator
    _sprites: dict[tuple[int, int], _Sprite] = field(default_factory=dict)

    def window(self, rng: Rng) -> Window:
        image, boxes, ignored = self._ground(rng, _stretch(rng))
        taken = [*boxes, *ignored]
        if rng.random() < 0.3:
            _paste(image, _Sprite(self._decoy(rng)), rng.uniform(0, SIDE, 2), taken)
        for _ in range(rng.integers(4) if len(self.false_alarms) else 0):
            alarm = Image.fromarray(self.false_alarms[rng.integers(len(self.false_alarms))])
            patch = _feathered(
                alarm, log_uniform(rng, 1.2 * SMALLEST, 75), log_uniform(rng, 0.7, 1.3)
            )
            _paste(image, _Sprite(patch), rng.uniform(0, SIDE, 2), taken)
        signs = list(boxes)
        if (
            not taken and rng.random() < 0.03
        ):  # too large for this scale, and its parts are no signs
            sprite = self._sign(rng, log_uniform(rng, 1.5 * LARGEST, 2.2 * LARGEST), 1)
            _paste(image, sprite, rng.uniform(0, SIDE, 2), [])
        else:
            for _ in range((0, 1, 1, 2, 2, 3)[rng.integers(6)]):
                signs += self._add_pole(image, rng, taken)
        if signs and rng.random() < 0.12:
            image, frame = _framed(image, signs[rng.integers(len(signs))], rng)
        else:
            frame = 0, 0, SIDE, SIDE
        whole = share_inside(signs, frame)[:, 0]
        cut_off = as_boxes(signs)[(whole > 0.25) & (whole < 0.7)]
        if rng.random() < 0.5:
            image = camera.photograph(image, rng)
        return Window(image, as_boxes(signs)[whole >= 0.7], np.vstack([ignored, cut_off]))

    def _ground(self, rng: Rng, stretch: float) -> Window:
        kind, none = rng.random(), as_boxes([])
        if kind < 0.02:
            return Window(Image.new("RGB", (SIDE, SIDE), "white"), none, none)
        if kind < 0.06:
            return Window(clutter.wash(rng, SIDE), none, none)
        among = self.scenes.around_signs if kind > 0.7 else self.scenes.backgrounds
        if kind < 0.13 or not among:
            return Window(clutter.window(rng, SIDE, CLUTTER_CANVASES), none, none)
        tile = self.scenes.pick(among, rng)
        reach = log_uniform(rng, 0.6 * SIDE, tiles.SIDE) * np.array([stretch**-0.5, stretch**0.5])
        reach = np.minimum(reach, tiles.SIDE - 1)
        corner = rng.uniform(0, tiles.SIDE - reach - 0.5)
        if tile.is_around_sign:
            corner = corner.clip(tiles.SIDE / 2 - 0.85 * reach, tiles.SIDE / 2 - 0.15 * reach)
        image = tile.image.resize((SIDE, SIDE), BILINEAR, (*corner, *(corner + reach)))
        boxes = (tile.boxes - np.tile(corner, 2)) * np.tile(SIDE / reach, 2)
        if rng.random() < 0.5:  # cameras differ most in how vivid their colours are
            image = camera.recoloured(image, camera.saturation(log_uniform(rng, 0.6, 2.2)))
        return Window(image, boxes[~tile.is_ignored], boxes[tile.is_ignored])

    def _add_pole(self, image: Image.Image, rng: Rng, taken: list[Box]) -> list[Box]:
        """Paste one sign, or a stack of them, where there is room."""
        size = int(rng.integers(SIZES))
        boxes: list[Box] = []
        for _ in range((1, 1, 1, 2, 2, 3)[rng.integers(6)]):
            sprite = self._sprite(size, int(rng.integers(SPRITES_PER_SIZE)))
            width, height = sprite.image.size
            if boxes:
                x, y = (
                    (boxes[-1][0] + boxes[-1][2]) / 2,
                    boxes[-1][3] + height * rng.uniform(0.5, 0.56),
                )
            else:
                x, y = (
                    SIDE / 2 + rng.uniform(-0.5, 0.5) * max(0, SIDE - 0.8 * side)
                    for side in (width, height)
                )
            if not (box := _paste(image, sprite, (x, y), taken)):
                break
            boxes.append(box)
        if boxes and rng.random() < 0.6:
            left, _, right, bottom = boxes[-1]
            draw_pole(image, (left + right) / 2, bottom, right - left, rng)
        return boxes

    def _sprite(self, size: int, number: int) -> _Sprite:
        """Drawing a sign takes longer than learning from it, so each is used many times."""
        if (size, number) not in self._sprites:
            rng = np.random.default_rng([self.seed, size, number])
            side = SMALLEST * (LARGEST / SMALLEST) ** ((size + rng.random()) / SIZES) ** 1.4
            self._sprites[size, number] = self._sign(rng, side, _stretch(rng))
        return self._sprites[size, number]

    def _sign(self, rng: Rng, side: float, stretch: float) -> _Sprite:
        kind = rng.random()
        if self.artwork and (kind < 0.75 or not len(self._clear_crops)):
            drawing = invented.sign(rng) if kind < 0.08 else self.artwork.choose(rng)[0]
            if kind > 0.45 and len(self.crops):  # common signs more often: few have a yield's shape
                label = int(self.crops.labels[rng.integers(len(self.crops))])
                drawing = (
                    pick(self.artwork.drawings[label], rng)
                    if label in self.artwork.drawings
                    else drawing
                )
            return _Sprite(camera.view(drawing, rng, side, self.tilt, stretch))
        index = self._clear_crops[rng.integers(len(self._clear_crops))]
        pixels, (width, height) = self.crops.images(index), self.crops.sizes[index]
        gain = max(1, rng.uniform(0.4, 1) * 230 / max(np.percentile(pixels[::4, ::4], 95), 1))
        crop = Image.fromarray((pixels * gain).clip(0, 255).astype(np.uint8))
        return _Sprite(_feathered(crop, side * (1 + 2 * MARGIN), width / height * stretch), MARGIN)

    def _decoy(self, rng: Rng) -> Image.Image:
        side = log_uniform(rng, SMALLEST, 80)
        if rng.random() < 0.5:
            # The locator cannot read, so to shun logos it would shun "Stop" too.
            return camera.view(invented.decoy(rng, logos=False), rng, side, camera.UPRIGHT)
        # A patch of something else, so that a seam alone never gives a sign away.
        patch = (
            self.scenes.pick(self.scenes.empty, rng).image.crop((0, 0, 64, 64))
            if self.scenes.empty
            else clutter.window(rng, 48)
        )
        return _feathered(patch, side, 1)

    @cached_property
    def _clear_crops(self) -> Integers:
        """The larger half: small ones would blur as they grow, and have wider margins."""
        sides = self.crops.sizes.min(axis=1)
        return np.flatnonzero(sides >= np.median(sides)) if len(sides) else sides


def _stretch(rng: Rng) -> float:
    """Many data sets squeeze their photos into squares."""
    return log_uniform(rng, 0.52, 1.5) if rng.random() < 0.3 else 1


def _paste(
    image: Image.Image, sprite: _Sprite, centre: Iterable[float], taken: list[Box]
) -> Box | None:
    """Return the sign's box, or None if its place is taken."""
    left, top = (round(at - side / 2) for at, side in zip(centre, sprite.image.size, strict=True))
    whole = left, top, left + sprite.image.width, top + sprite.image.height
    if taken and (box_intersection(taken, with_margin(whole, -0.04)) > 0).any():
        return None
    image.paste(sprite.image, (left, top), sprite.image)
    taken.append(with_margin(whole, -sprite.border / (1 + 2 * sprite.border)))
    return taken[-1]


def _feathered(crop: Image.Image, side: float, aspect: float) -> Image.Image:
    size = max(4, round(side * aspect**0.5)), max(4, round(side / aspect**0.5))
    crop = crop.resize(size, BILINEAR)
    crop.putalpha(_FEATHER.resize(size, BILINEAR))
    return crop


def _framed(image: Image.Image, sign: Box, rng: Rng) -> tuple[Image.Image, Box]:
    """Black beyond a close frame, which is how the locator sees a sign that fills its photo."""
    left, top, right, bottom = (
        np.clip(with_margin(sign, rng.exponential(0.12)), 0, SIDE).round().astype(int).tolist()
    )
    framed = Image.new("RGB", image.size)
    framed.paste(image.crop((left, top, right, bottom)), (left, top))
    return framed, (left, top, right, bottom)

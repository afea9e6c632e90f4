"""Squares cut from photos, in a temporary file. Whole photos would not fit in memory."""

import tempfile
import threading
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL import Image

from ...media.boxes import Boxes, box_centres, box_sizes, share_inside
from .. import cache
from ..dataset import Scene
from ..listing import IGNORED
from .camera import log_uniform
from .clutter import Rng

SIDE = 256
LARGEST_SIGN = 130  # px; a larger one is reduced
SMALLEST_PHOTO = 800  # px on the short side, to which backgrounds may be reduced


class Tile(NamedTuple):
    image: Image.Image
    boxes: Boxes  # all that reach into it
    is_ignored: np.typing.NDArray[np.bool_]
    is_around_sign: bool  # which is then at its centre


def cut(scene: Scene, photo: Image.Image, backgrounds: int) -> list[Tile]:
    """Cut a tile around each sign, and at most so many `backgrounds` that cover the photo."""
    rng, size = np.random.default_rng(abs(scene.image_id)), np.array(photo.size)
    is_ignored = scene.labels == IGNORED
    signs = scene.boxes[~is_ignored]
    reaches = SIDE * np.maximum(box_sizes(signs).max(axis=1) / LARGEST_SIGN, 1)
    squares = [
        (centre - reach / 2, reach)
        for centre, reach in zip(box_centres(signs), reaches, strict=True)
    ]
    reach = SIDE * log_uniform(rng, 1, max(1, size.min() / SMALLEST_PHOTO))
    reach = min(reach, size.min())
    across, down = (np.linspace(0, side - reach, max(1, round(side / reach))) for side in size)
    covering = [(np.array([x, y]), reach) for x in across for y in down]
    # And as the locator's reduced copies show it, where a car or a roof has a sign's size.
    covering += [(rng.uniform(0, size - size.min()), size.min()) for _ in range(len(covering) // 6)]
    squares += [covering[index] for index in rng.permutation(len(covering))[:backgrounds]]

    tiles = []
    for number, (corner, reach) in enumerate(squares):
        left, top, side = round(corner[0]), round(corner[1]), round(reach)
        image = photo.crop((left, top, left + side, top + side)).resize(
            (SIDE, SIDE), reducing_gap=2
        )
        boxes = (scene.boxes - (left, top, left, top)) * (SIDE / side)
        near = share_inside(boxes, (0, 0, SIDE, SIDE))[:, 0] > 0
        tiles.append(Tile(image, boxes[near], is_ignored[near], number < len(signs)))
    return tiles


class Tiles:
    def __init__(self, tiles: Iterable[Tile] = ()) -> None:
        self._file = tempfile.TemporaryFile(dir=cache.root())  # noqa: SIM115 (it lives as long as we do)
        self._lock = threading.Lock()
        self._labels: list[tuple[Boxes, np.typing.NDArray[np.bool_], bool]] = []
        self.backgrounds: list[int] = []  # busy ones several times, as sky and tarmac teach little
        for tile in tiles:
            self._file.write(tile.image.tobytes())
            if not tile.is_around_sign:
                grey = np.asarray(tile.image.reduce(4).convert("L"), float)
                self.backgrounds += [len(self._labels)] * min(
                    5, 1 + int(np.abs(np.diff(grey)).mean() / 2)
                )
            self._labels.append(tile[1:])
        self.around_signs = [i for i, (_, _, is_around) in enumerate(self._labels) if is_around]
        self.empty = [i for i in self.backgrounds if not len(self._labels[i][0])]

    def __del__(self) -> None:
        self._file.close()

    def pick(self, among: list[int], rng: Rng) -> Tile:
        index = among[rng.integers(len(among))]
        with self._lock:
            self._file.seek(index * SIDE * SIDE * 3)
            pixels = self._file.read(SIDE * SIDE * 3)
        return Tile(Image.frombytes("RGB", (SIDE, SIDE), pixels), *self._labels[index])

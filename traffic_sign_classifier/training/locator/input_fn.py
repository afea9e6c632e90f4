"""Windows of scenes, and what each of the locator's cells should say of them."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from ...datasets.synthetic.scenes import SIDE, Window, WindowMaker
from ...inference.locator import LARGEST, SMALLEST, STRIDES, TYPICAL
from ...media.boxes import Boxes, box_centres, box_sizes
from ..loop import ENDLESS, Shard

SIGN, EITHER = 1, -1  # and 0 for no sign
SLACK = 1.25  # a sign that misses a head's sizes by less than this may be found there or not
# Making a window takes longer than learning from it, so it returns, mirrored, in a later batch.
ECHO_AFTER = 20


def window_batches(maker: WindowMaker, seed: int, shard: Shard, first: int) -> tf.data.Dataset:
    """Endless. A batch follows from the seed and its number alone."""

    @lru_cache(maxsize=2 * ECHO_AFTER + 1)
    def half(number: int) -> list[Window]:
        rng = np.random.default_rng([seed, shard.worker, number])
        return [maker.window(rng) for _ in range(math.ceil(shard.batch_size / 2))]

    def batch(number: np.int64) -> tuple[NDArray[Any], NDArray[Any]]:
        echoes = [each.mirrored() for each in half(int(number))]
        windows = (half(int(number) + ECHO_AFTER) + echoes)[: shard.batch_size]
        targets = [cell_targets(each.signs, each.ignored) for each in windows]
        return np.stack([np.asarray(each.image) for each in windows]), np.stack(targets)

    @tf.autograph.experimental.do_not_convert  # type: ignore[untyped-decorator]
    def prepare(number: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        images, targets = tf.numpy_function(batch, [number], [tf.uint8, tf.float32], stateful=False)
        images.set_shape([shard.batch_size, SIDE, SIDE, 3])
        targets.set_shape([shard.batch_size, len(CELLS), 5])
        return images, targets

    return tf.data.Dataset.range(first, ENDLESS).map(prepare).prefetch(4)


# The centre and the stride of every cell of every head, row by row.
CELLS = np.array([
    (x + stride / 2, y + stride / 2, stride)
    for stride in STRIDES
    for y in range(0, SIDE, stride)
    for x in range(0, SIDE, stride)
])  # fmt: skip


def cell_targets(signs: Boxes, ignored: Boxes) -> NDArray[np.float32]:
    """For each of CELLS: SIGN, EITHER or 0, then a sign's offset and the logarithm of its size.

    A cell near a sign learns its box even where it need not fire. Otherwise it would fire with a
    box of its own making, and the sign would be found twice. Other cells' boxes are all zeros.
    """
    targets, strides = np.zeros((len(CELLS), 5), np.float32), CELLS[:, 2:]
    for box in ignored:
        is_inside = (CELLS[:, :2] > box[:2] - strides) & (CELLS[:, :2] < box[2:] + strides)
        targets[is_inside.all(axis=1), 0] = EITHER
    claims = np.full(len(CELLS), np.inf)  # the lower, the more a cell belongs to its present sign
    for centre, size in zip(box_centres(signs), box_sizes(signs), strict=True):
        offsets = (centre - CELLS[:, :2]) / strides
        distance = np.maximum(np.abs(offsets[:, 0]), np.abs(offsets[:, 1]))
        # A long sign counts as larger than its area says, since a head must see both its ends.
        cells = max(np.sqrt(size.prod()), size.max() / 1.4) / strides[:, 0]
        fits = (cells >= SMALLEST) & (cells <= LARGEST)
        nearly = ((cells >= SMALLEST / SLACK) | (strides[:, 0] == STRIDES[0])) & (
            cells <= LARGEST * SLACK
        )
        must = fits & (distance < 0.7)
        claim = np.where(must, distance - 1, distance)
        own = nearly & (distance < 1.25) & (claim < claims)
        claims[own], targets[own, 0] = claim[own], np.where(must[own], SIGN, EITHER)
        targets[own, 1:] = np.hstack([offsets[own], np.log(size / strides[own] / TYPICAL)])
    return targets

"""Class-aware augmentation of whole batches, in stateless ops: a step's seed decides it all."""

import math

import numpy as np
import tensorflow as tf

from ..config import Augment, Shape
from ..datasets.symmetries import FLIPS, FlipTable

DRAWS = 48  # random numbers an image, at most


class Chance:
    """Random numbers for each image of a batch, all cut from one stateless draw."""

    def __init__(self, seed: tf.Tensor, images: int) -> None:
        self.table = tf.random.stateless_uniform([images, DRAWS], seed)
        self.used = 0

    def between(self, low: float, high: float, *shape: int) -> tf.Tensor:
        start, self.used = self.used, self.used + math.prod(shape)
        draws = tf.reshape(self.table[:, start : self.used], [self.table.shape[0], *shape])
        return low + (high - low) * draws

    def around_zero(self, most: float, *shape: int) -> tf.Tensor:
        return self.between(-most, most, *shape)

    def happens(self, probability: float, *shape: int) -> tf.Tensor:
        return tf.cast(self.between(0, 1, *shape) < probability, tf.float32)


def augment(
    images: tf.Tensor,
    labels: tf.Tensor,
    seed: tf.Tensor,
    settings: Augment,
    shape: Shape,
    flips: FlipTable,
) -> tuple[tf.Tensor, tf.Tensor]:
    """uint8 images and class indices → trimmed float images and rows of probabilities.

    The batch's first images are spoilt and their rows made flat: what "no known sign" looks like.
    """
    count, classes = images.shape[0], len(flips.labels)
    chance = Chance(seed, count)
    spoilt = round(settings.non_signs * count / 2)  # of each of two kinds

    flip, labels = _choose_flip(labels, flips, chance)
    view, offset = _choose_view(settings, chance)
    view = flip @ view
    if spoilt:
        view, offset = _misframe(view, offset, spoilt, chance)
    planes = _recolour(_warp(images, view, offset, shape), settings, chance)
    if spoilt:
        planes = _turn_middle(planes, slice(spoilt, 2 * spoilt))
    if settings.shadow:
        planes *= _shadow(shape.trimmed_size, settings.shadow, chance)
    if settings.erase:
        planes = _erase(planes, settings.erase, chance)
    if settings.blur:
        planes = _blur(planes, settings.blur, chance)

    flat = tf.fill([2 * spoilt, classes], 1 / classes)
    targets = tf.concat([flat, tf.one_hot(labels[2 * spoilt :], classes)], axis=0)
    return tf.transpose(tf.clip_by_value(planes, 0, 255), [0, 2, 3, 1]), targets


def _choose_flip(
    labels: tf.Tensor, flips: FlipTable, chance: Chance
) -> tuple[tf.Tensor, tf.Tensor]:
    """A table look-up: a Python `if` on a label would be decided once, as the graph is built."""
    column = tf.cast(chance.between(0, flips.labels.shape[1]), tf.int64) % flips.labels.shape[1]
    cell = tf.stack([labels, column], axis=1)
    signs = np.array(list(FLIPS.values()), np.float32)[flips.flips]
    return tf.linalg.diag(tf.gather_nd(signs, cell)), tf.gather_nd(flips.labels, cell)


def _rotation(angle: tf.Tensor) -> tf.Tensor:
    cos, sin = tf.cos(angle), tf.sin(angle)
    return tf.reshape(tf.stack([cos, -sin, sin, cos], axis=1), [-1, 2, 2])


def _choose_view(settings: Augment, chance: Chance) -> tuple[tf.Tensor, tf.Tensor]:
    """A matrix from output to source, about their centres, and the centre's shift in widths."""
    turn = _rotation(chance.around_zero(math.radians(settings.rotation)))
    stretch = tf.eye(2) + chance.around_zero(settings.stretch, 2, 2)
    zoom = tf.exp(chance.around_zero(settings.zoom, 1, 1))
    return turn @ stretch * zoom, chance.around_zero(settings.shift, 2)


def _misframe(
    view: tf.Tensor, offset: tf.Tensor, count: int, chance: Chance
) -> tuple[tf.Tensor, tf.Tensor]:
    """Each axis far too near or far too distant, off centre: fragments, streaks and clutter."""
    scales = tf.exp((2 * chance.happens(0.5, 1, 2) - 1) * chance.between(0.9, 1.8, 1, 2))
    wild = _rotation(chance.around_zero(math.pi)) * scales @ _rotation(chance.around_zero(math.pi))
    corner = 0.45 * _rotation(chance.around_zero(math.pi))[:, 0]
    return tf.concat([wild[:count], view[count:]], 0), tf.concat(
        [corner[:count], offset[count:]], 0
    )


def _warp(images: tf.Tensor, view: tf.Tensor, offset: tf.Tensor, shape: Shape) -> tf.Tensor:
    """Flip, turn, zoom, shift and trim in one resampling."""
    source, size = shape.image_size, shape.trimmed_size
    origin = (source - 1) / 2 + offset * source - tf.reduce_sum(view, axis=2) * (size - 1) / 2
    affine = tf.reshape(tf.concat([view, origin[..., None]], axis=2), [-1, 6])
    warped = tf.raw_ops.ImageProjectiveTransformV3(
        images=images,
        transforms=tf.pad(affine, [[0, 0], [0, 2]]),
        output_shape=[size, size],
        fill_value=0.0,
        interpolation="BILINEAR",
        fill_mode="REFLECT",
    )
    return tf.cast(warped, tf.float32)


def _recolour(images: tf.Tensor, settings: Augment, chance: Chance) -> tf.Tensor:
    """Returns colour planes (batch, 3, height, width), on which what follows is far quicker."""
    count, size = images.shape[:2]
    saturation = 1 + chance.around_zero(settings.saturation, 1, 1)
    gain = chance.around_zero(settings.exposure, 1, 1) + chance.around_zero(settings.tint, 3, 1)
    mix = (saturation * tf.eye(3) + (1 - saturation) / 3) * tf.exp(gain)
    planes = tf.matmul(mix, tf.reshape(images, [count, size * size, 3]), transpose_b=True)
    planes += chance.around_zero(255 * settings.brightness, 1, 1)
    return tf.reshape(planes, [count, 3, size, size])


def _turn_middle(planes: tf.Tensor, which: slice) -> tf.Tensor:
    """A quarter turn of the pictogram alone leaves a familiar plate with an unknown meaning."""
    axis = np.linspace(-1, 1, planes.shape[-1], dtype=np.float32)
    disc = np.clip((0.62 - np.hypot(axis, axis[:, None])) * 10, 0, 1)
    chosen = planes[which]
    turned = tf.reverse(tf.transpose(chosen, [0, 1, 3, 2]), [3])
    mixed = chosen + disc * (turned - chosen)
    return tf.concat([planes[: which.start], mixed, planes[which.stop :]], axis=0)


def _shadow(size: int, probability: float, chance: Chance) -> tf.Tensor:
    """Gains that are dark on one side of a random line, and glaring on the other."""
    along = tf.range(size, dtype=tf.float32) - chance.between(0, size, 2, 1)
    along *= chance.around_zero(0.8, 2, 1)
    side = tf.tanh(along[:, :1, :, None] + along[:, 1:, None, :])
    return tf.exp(side * chance.between(0, 0.7, 1, 1, 1) * chance.happens(probability, 1, 1, 1))


def _erase(planes: tf.Tensor, probability: float, chance: Chance) -> tf.Tensor:
    """A flat rectangle, like a sticker or a pole in the way."""
    size = planes.shape[-1]
    distance = tf.abs(tf.range(size, dtype=tf.float32) - chance.between(0, size, 2, 1))
    reach = chance.between(0.05 * size, 0.22 * size, 2, 1) * chance.happens(probability, 1, 1)
    covered = distance < reach
    colour = chance.between(0, 2, 1, 1, 1) * chance.between(0.8, 1.2, 3, 1, 1)
    colour *= tf.reduce_mean(planes, [1, 2, 3], keepdims=True)
    mask = tf.cast(covered[:, :1, :, None] & covered[:, 1:, None, :], tf.float32)
    return planes + mask * (colour - planes)


def _blur(planes: tf.Tensor, probability: float, chance: Chance) -> tf.Tensor:
    """A Gaussian of its own width on each axis, for distance and motion, as two matrix products."""
    size = planes.shape[-1]
    width = chance.between(0.4, 1.2, 1, 1, 1) * tf.exp(chance.around_zero(0.6, 2, 1, 1))
    width = width * size / 32 * chance.happens(probability, 1, 1, 1) + 0.01
    apart = np.subtract.outer(*[np.arange(size, dtype=np.float32)] * 2)
    # The cap keeps the tails clear of denormal numbers, which are slow.
    weights = tf.exp(-tf.minimum(apart**2 * (0.5 / width**2), 30))
    weights /= tf.reduce_sum(weights, axis=-1, keepdims=True)
    return tf.matmul(weights[:, :1] @ planes, weights[:, 1:], transpose_b=True)

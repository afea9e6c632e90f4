"""Class-aware augmentation of whole batches, in stateless ops: a step's seed decides it all."""

import math

import numpy as np
import tensorflow as tf

from ...config import Augment, Shape
from ...datasets.symmetries import FLIPS, FlipTable

DRAWS = 72  # random numbers an image, at most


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


def non_signs_of_each_kind(settings: Augment, batch_size: int) -> int:
    return round(settings.non_signs * batch_size / 3)


def augment(
    images: tf.Tensor,
    labels: tf.Tensor,
    seed: tf.Tensor,
    settings: Augment,
    shape: Shape,
    flips: FlipTable,
) -> tuple[tf.Tensor, tf.Tensor]:
    """uint8 images and class indices → trimmed float images and rows of probabilities.

    The batch starts with three kinds of non-sign, whose rows are flat: clutter (which the caller
    puts there), badly framed signs, and signs with a turned pictogram.
    """
    count, classes = images.shape[0], len(flips.labels)
    rng = Chance(seed, count)
    each = non_signs_of_each_kind(settings, count)

    flip, labels = _choose_flip(labels, flips, rng)
    view, offset = _choose_view(settings, rng)
    view = flip @ view
    if each:
        view, offset = _misframe(view, offset, slice(each, 2 * each), rng)
    images = _warp(images, view, offset, shape.trimmed_size)
    if each:
        images = _alter_pictograms(images, each, rng)
    planes = _recolour(images, settings, rng)
    if settings.shadow:
        planes *= _shadow(shape.trimmed_size, settings.shadow, rng)
    if settings.erase:
        planes = _erase(planes, settings.erase, rng)
    if settings.blur or settings.sharpen:
        planes = _refocus(planes, settings, rng)

    flat = tf.fill([3 * each, classes], 1 / classes)
    targets = tf.concat([flat, tf.one_hot(labels[3 * each :], classes)], axis=0)
    return tf.transpose(tf.clip_by_value(planes, 0, 255), [0, 2, 3, 1]), targets


def _choose_flip(labels: tf.Tensor, flips: FlipTable, rng: Chance) -> tuple[tf.Tensor, tf.Tensor]:
    """A table look-up: a Python `if` on a label would be decided once, as the graph is built."""
    column = tf.cast(rng.between(0, flips.labels.shape[1]), tf.int64) % flips.labels.shape[1]
    cell = tf.stack([labels, column], axis=1)
    signs = np.array(list(FLIPS.values()), np.float32)[flips.flips]
    return tf.linalg.diag(tf.gather_nd(signs, cell)), tf.gather_nd(flips.labels, cell)


def _rotation(angle: tf.Tensor) -> tf.Tensor:
    cos, sin = tf.cos(angle), tf.sin(angle)
    return tf.reshape(tf.stack([cos, -sin, sin, cos], axis=1), [-1, 2, 2])


def _choose_view(settings: Augment, rng: Chance) -> tuple[tf.Tensor, tf.Tensor]:
    """A matrix from output to source, about their centres, and the centre's shift in widths."""
    turn = _rotation(rng.around_zero(math.radians(settings.rotation)))
    stretch = tf.eye(2) + rng.around_zero(settings.stretch, 2, 2)
    zoom = tf.exp(rng.around_zero(settings.zoom, 1, 1))
    return turn @ stretch * zoom, rng.around_zero(settings.shift, 2)


def _misframe(
    view: tf.Tensor, offset: tf.Tensor, which: slice, rng: Chance
) -> tuple[tf.Tensor, tf.Tensor]:
    """Each axis far too near or far too distant, off centre: fragments, streaks and clutter."""
    scales = tf.exp((2 * rng.happens(0.5, 1, 2) - 1) * rng.between(0.9, 1.8, 1, 2))
    wild = _rotation(rng.around_zero(math.pi)) * scales @ _rotation(rng.around_zero(math.pi))
    corner = 0.45 * _rotation(rng.around_zero(math.pi))[:, 0]
    is_chosen = (tf.range(view.shape[0]) >= which.start) & (tf.range(view.shape[0]) < which.stop)
    return tf.where(is_chosen[:, None, None], wild, view), tf.where(
        is_chosen[:, None], corner, offset
    )


def _warp(images: tf.Tensor, view: tf.Tensor, offset: tf.Tensor, size: int) -> tf.Tensor:
    """Flip, turn, zoom, shift and trim in one resampling."""
    source = images.shape[1]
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
    return tf.cast(tf.ensure_shape(warped, [images.shape[0], size, size, 3]), tf.float32)


def _alter_pictograms(images: tf.Tensor, each: int, rng: Chance) -> tf.Tensor:
    """A turned pictogram on a familiar plate is an unknown sign. A resized one is not.

    Both leave a seam, so the seam says nothing.
    """
    turned, resized = slice(2 * each, 3 * each), slice(3 * each, 6 * each)
    stretch = tf.linalg.diag(tf.exp(rng.around_zero(0.2, 2)))
    turn = _rotation(rng.between(0.3 * math.pi, 1.7 * math.pi))
    view = tf.concat([(turn @ stretch)[turned], stretch[resized]], axis=0)
    chosen, size = images[turned.start : resized.stop], images.shape[1]
    axis = np.linspace(-1, 1, size, dtype=np.float32)
    disc = np.clip((0.6 - np.hypot(axis, axis[:, None])) * 8, 0, 1)[..., None]
    altered = chosen + disc * (_warp(chosen, view, tf.zeros(2), size) - chosen)
    return tf.concat([images[: turned.start], altered, images[resized.stop :]], axis=0)


def _recolour(images: tf.Tensor, settings: Augment, rng: Chance) -> tf.Tensor:
    """Returns colour planes (batch, 3, height, width), on which what follows is far quicker."""
    count, size = images.shape[:2]
    saturation = 1 + rng.around_zero(settings.saturation, 1, 1)
    gain = rng.around_zero(settings.exposure, 1, 1) + rng.around_zero(settings.tint, 3, 1)
    mix = (saturation * tf.eye(3) + (1 - saturation) / 3) * tf.exp(gain)
    planes = tf.matmul(mix, tf.reshape(images, [count, size * size, 3]), transpose_b=True)

    mean = tf.reduce_mean(planes, [1, 2], keepdims=True)
    glare = (rng.between(120, 240, 1, 1) / (mean + 1)) ** rng.happens(settings.glare, 1, 1)
    contrast = tf.exp(rng.around_zero(settings.contrast, 1, 1))
    offset = glare * (1 - contrast) * mean + rng.around_zero(255 * settings.brightness, 1, 1)
    return tf.reshape(planes * (glare * contrast) + offset, [count, 3, size, size])


def _shadow(size: int, probability: float, rng: Chance) -> tf.Tensor:
    """Gains for patches of sun and shade: a coarse random field, enlarged and sharpened."""
    apart = np.subtract.outer(np.linspace(0, 3, size), np.arange(4))
    enlarge = tf.constant(np.exp(-2 * apart**2), tf.float32)
    field = rng.around_zero(1, 1, 4, 4) * rng.between(1, 8, 1, 1, 1)
    lit = tf.tanh(tf.matmul(enlarge @ field, enlarge, transpose_b=True))
    return tf.exp(lit * (rng.between(0, 0.7, 1, 1, 1) * rng.happens(probability, 1, 1, 1)))


def _erase(planes: tf.Tensor, probability: float, rng: Chance) -> tf.Tensor:
    """A flat rectangle, like a sticker or a pole in the way."""
    size = planes.shape[-1]
    distance = tf.abs(tf.range(size, dtype=tf.float32) - rng.between(0, size, 2, 1))
    reach = rng.between(0.05 * size, 0.22 * size, 2, 1) * rng.happens(probability, 1, 1)
    covered = distance < reach
    colour = rng.between(0, 2, 1, 1, 1) * rng.between(0.8, 1.2, 3, 1, 1)
    colour *= tf.reduce_mean(planes, [1, 2, 3], keepdims=True)
    mask = tf.cast(covered[:, :1, :, None] & covered[:, 1:, None, :], tf.float32)
    return planes + mask * (colour - planes)


def _refocus(planes: tf.Tensor, settings: Augment, rng: Chance) -> tf.Tensor:
    """Blur, for distance and motion, or sharpen, as photos are crisper than GTSRB's video.

    Each axis has a Gaussian of its own width, so that either is two matrix products.
    """
    size = planes.shape[-1]
    width = rng.between(0.4, 1.2, 1, 1, 1) * tf.exp(rng.around_zero(0.6, 2, 1, 1)) * size / 32
    apart = np.subtract.outer(*[np.arange(size, dtype=np.float32)] * 2)
    # The cap keeps the tails clear of denormal numbers, which are slow.
    gaussian = tf.exp(-tf.minimum(apart**2 * (0.5 / width**2), 30))
    gaussian /= tf.reduce_sum(gaussian, axis=-1, keepdims=True)
    draw, sharpness = rng.between(0, 1, 1, 1, 1), rng.between(0.3, 1.8, 1, 1, 1)
    amount = tf.where(
        draw < settings.blur, 1.0, tf.where(1 - draw < settings.sharpen, -sharpness, 0)
    )
    weights = amount * gaussian + (1 - amount) * tf.eye(size)
    return tf.matmul(weights[:, :1] @ planes, weights[:, 1:], transpose_b=True)

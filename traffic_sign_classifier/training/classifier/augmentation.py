"""Class-aware augmentation of whole batches, in stateless ops: a step's seed decides it all."""

import math
from enum import IntEnum

import numpy as np
import tensorflow as tf

from ...config import Architecture, Augment
from ...datasets.symmetries import FLIPS, FlipTable

DRAWS = 76  # random numbers an image, at most


class Spoil(IntEnum):
    """What is done to an image beyond the usual."""

    NOTHING = 0
    MISFRAMED = 1  # no longer a sign
    TURNED = 2  # its pictogram alone, which makes it an unknown sign
    RESIZED = 3  # its pictogram alone. Still the sign, so that the seam says nothing


class BatchRng:
    """Random numbers for each image of a batch, all cut from one stateless draw."""

    def __init__(self, seed: tf.Tensor, images: int) -> None:
        self.table = tf.random.stateless_uniform([images, DRAWS], seed)
        self.used = 0

    def uniform(self, low: float, high: float, shape: tuple[int, ...] = ()) -> tf.Tensor:
        start, self.used = self.used, self.used + math.prod(shape)
        draws = tf.reshape(self.table[:, start : self.used], [self.table.shape[0], *shape])
        return low + (high - low) * draws

    def around_zero(self, most: float, shape: tuple[int, ...] = ()) -> tf.Tensor:
        return self.uniform(-most, most, shape)

    def bernoulli(self, probability: float, shape: tuple[int, ...] = ()) -> tf.Tensor:
        return tf.cast(self.uniform(0, 1, shape) < probability, tf.float32)


def augment(
    images: tf.Tensor,
    labels: tf.Tensor,
    spoils: tf.Tensor,
    seed: tf.Tensor,
    settings: Augment,
    shape: Architecture,
    flips: FlipTable,
) -> tuple[tf.Tensor, tf.Tensor]:
    """Turn uint8 images into trimmed float ones. Labels are class indices, or -1 for no sign.

    `spoils` has a Spoil for each image. Those whose pictograms are altered come first.
    """
    count = images.shape[0]
    rng = BatchRng(seed, count)

    flip, flipped = _choose_flip(tf.maximum(labels, 0), flips, rng)
    view, offset = _choose_view(settings, rng)
    view = flip @ view
    if settings.non_signs:
        view, offset = _misframe(view, offset, tf.equal(spoils, int(Spoil.MISFRAMED)), rng)
    images = _warp(images, view, offset, shape.trimmed_size)
    if settings.non_signs:
        most = min(count, math.ceil(4 / 3 * settings.non_signs * count) + 2)
        images = _alter_pictograms(images, spoils[:most], most, rng)
    planes = _recolour(images, settings, rng)
    if settings.shadow:
        planes *= _shadow(shape.trimmed_size, settings.shadow, rng)
    if settings.erase:
        planes = _erase(planes, settings.erase, rng)
    if settings.blur or settings.sharpen:
        planes = _refocus(planes, settings, rng)

    is_spoilt = (tf.equal(spoils, int(Spoil.MISFRAMED))) | (tf.equal(spoils, int(Spoil.TURNED)))
    labels = tf.where(is_spoilt | (labels < 0), tf.constant(-1, tf.int64), flipped)
    return tf.transpose(tf.clip_by_value(planes, 0, 255), [0, 2, 3, 1]), labels


def _choose_flip(labels: tf.Tensor, flips: FlipTable, rng: BatchRng) -> tuple[tf.Tensor, tf.Tensor]:
    """A table look-up: a Python `if` on a label would be decided once, as the graph is built."""
    column = tf.cast(rng.uniform(0, flips.labels.shape[1]), tf.int64) % flips.labels.shape[1]
    cell = tf.stack([labels, column], axis=1)
    signs = np.array(list(FLIPS.values()), np.float32)[flips.flips]
    return tf.linalg.diag(tf.gather_nd(signs, cell)), tf.gather_nd(flips.labels, cell)


def _rotation(angle: tf.Tensor) -> tf.Tensor:
    cos, sin = tf.cos(angle), tf.sin(angle)
    return tf.reshape(tf.stack([cos, -sin, sin, cos], axis=1), [-1, 2, 2])


def _choose_view(settings: Augment, rng: BatchRng) -> tuple[tf.Tensor, tf.Tensor]:
    """A matrix from output to source, about their centres, and the centre's shift in widths."""
    angle = rng.around_zero(math.radians(settings.rotation))
    turn = _rotation(angle * (1 + 2 * rng.bernoulli(settings.askew)) if settings.askew else angle)
    stretch = tf.eye(2) + rng.around_zero(settings.stretch, shape=(2, 2))
    zoom = tf.exp(rng.around_zero(settings.zoom, shape=(1, 1)))
    shift = rng.around_zero(settings.shift, shape=(2,))
    if settings.tight:  # mostly by a little; what is cut deep is also further off centre
        cut = rng.bernoulli(settings.tight, (1,)) * (0.08 + 0.36 * rng.uniform(0, 1, (1,)) ** 2)
        zoom, shift = zoom * (1 - cut[..., None]), shift * (1 + 2 * cut)
    return turn @ stretch * zoom, shift


def _misframe(
    view: tf.Tensor, offset: tf.Tensor, is_chosen: tf.Tensor, rng: BatchRng
) -> tuple[tf.Tensor, tf.Tensor]:
    """Each axis far too near or far too distant, off centre: fragments, streaks and clutter."""
    scales = tf.exp(
        (2 * rng.bernoulli(0.5, shape=(1, 2)) - 1) * rng.uniform(0.9, 1.8, shape=(1, 2))
    )
    wild = _rotation(rng.around_zero(math.pi)) * scales @ _rotation(rng.around_zero(math.pi))
    corner = 0.45 * _rotation(rng.around_zero(math.pi))[:, 0]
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


def _alter_pictograms(images: tf.Tensor, spoils: tf.Tensor, count: int, rng: BatchRng) -> tf.Tensor:
    """Turn or resize the middle of those among the first `count` images that are marked so."""
    is_turned = tf.cast(tf.equal(spoils, int(Spoil.TURNED)), tf.float32)
    is_altered = is_turned + tf.cast(tf.equal(spoils, int(Spoil.RESIZED)), tf.float32)
    stretch = tf.linalg.diag(tf.exp(rng.around_zero(0.2, shape=(2,))))[:count]
    turn = _rotation(is_turned * rng.uniform(0.3 * math.pi, 1.7 * math.pi)[:count])
    chosen, size = images[:count], images.shape[1]
    axis = np.linspace(-1, 1, size, dtype=np.float32)
    disc = np.clip((0.6 - np.hypot(axis, axis[:, None])) * 8, 0, 1)[..., None]
    change = _warp(chosen, turn @ stretch, tf.zeros(2), size) - chosen
    return tf.concat(
        [chosen + is_altered[:, None, None, None] * disc * change, images[count:]], axis=0
    )


def _recolour(images: tf.Tensor, settings: Augment, rng: BatchRng) -> tf.Tensor:
    """Returns colour planes (batch, 3, height, width), on which what follows is far quicker."""
    count, size = images.shape[:2]
    saturation = 1 + rng.around_zero(settings.saturation, shape=(1, 1))
    gain = rng.around_zero(settings.exposure, shape=(1, 1)) + rng.around_zero(
        settings.tint, shape=(3, 1)
    )
    mix = (saturation * tf.eye(3) + (1 - saturation) / 3) * tf.exp(gain)
    planes = tf.matmul(mix, tf.reshape(images, [count, size * size, 3]), transpose_b=True)

    mean = tf.reduce_mean(planes, [1, 2], keepdims=True)
    glare = (rng.uniform(120, 240, shape=(1, 1)) / (mean + 1)) ** rng.bernoulli(
        settings.glare, shape=(1, 1)
    )
    contrast = tf.exp(rng.around_zero(settings.contrast, shape=(1, 1)))
    offset = glare * (1 - contrast) * mean + rng.around_zero(
        255 * settings.brightness, shape=(1, 1)
    )
    return tf.reshape(planes * (glare * contrast) + offset, [count, 3, size, size])


def _shadow(size: int, probability: float, rng: BatchRng) -> tf.Tensor:
    """Gains for patches of sun and shade: a coarse random field, enlarged and sharpened."""
    apart = np.subtract.outer(np.linspace(0, 3, size), np.arange(4))
    enlarge = tf.constant(np.exp(-2 * apart**2), tf.float32)
    field = rng.around_zero(1, shape=(1, 4, 4)) * rng.uniform(1, 8, shape=(1, 1, 1))
    lit = tf.tanh(tf.matmul(enlarge @ field, enlarge, transpose_b=True))
    return tf.exp(
        lit * (rng.uniform(0, 0.7, shape=(1, 1, 1)) * rng.bernoulli(probability, shape=(1, 1, 1)))
    )


def _erase(planes: tf.Tensor, probability: float, rng: BatchRng) -> tf.Tensor:
    """A flat rectangle, like a sticker or a pole in the way."""
    size = planes.shape[-1]
    distance = tf.abs(tf.range(size, dtype=tf.float32) - rng.uniform(0, size, shape=(2, 1)))
    reach = rng.uniform(0.05 * size, 0.22 * size, shape=(2, 1)) * rng.bernoulli(
        probability, shape=(1, 1)
    )
    covered = distance < reach
    colour = rng.uniform(0, 2, shape=(1, 1, 1)) * rng.uniform(0.8, 1.2, shape=(3, 1, 1))
    colour *= tf.reduce_mean(planes, [1, 2, 3], keepdims=True)
    mask = tf.cast(covered[:, :1, :, None] & covered[:, 1:, None, :], tf.float32)
    return planes + mask * (colour - planes)


def _refocus(planes: tf.Tensor, settings: Augment, rng: BatchRng) -> tf.Tensor:
    """Blur, for distance and motion, or sharpen, as photos are crisper than GTSRB's video.

    Each axis has a Gaussian of its own width, so that either is two matrix products.
    """
    size = planes.shape[-1]
    width = (
        rng.uniform(0.4, 1.2, shape=(1, 1, 1))
        * tf.exp(rng.around_zero(0.6, shape=(2, 1, 1)))
        * size
        / 32
    )
    apart = np.subtract.outer(*[np.arange(size, dtype=np.float32)] * 2)
    # The cap keeps the tails clear of denormal numbers, which are slow.
    gaussian = tf.exp(-tf.minimum(apart**2 * (0.5 / width**2), 30))
    gaussian /= tf.reduce_sum(gaussian, axis=-1, keepdims=True)
    draw, sharpness = rng.uniform(0, 1, shape=(1, 1, 1)), rng.uniform(0.3, 1.8, shape=(1, 1, 1))
    amount = tf.where(
        draw < settings.blur, 1.0, tf.where(1 - draw < settings.sharpen, -sharpness, 0)
    )
    weights = amount * gaussian + (1 - amount) * tf.eye(size)
    return tf.matmul(weights[:, :1] @ planes, weights[:, 1:], transpose_b=True)

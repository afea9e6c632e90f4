"""`tf.data` pipelines. Pixels are read from the cache as needed, and never enter the graph."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

import numpy as np
import tensorflow as tf

from ...config import Config
from ...datasets.dataset import Dataset, Integers, Split
from ...datasets.listing import UNKNOWN
from ...datasets.material import Material
from ...datasets.symmetries import FlipTable, flip_table
from ...datasets.synthetic.clutter import Rng
from ...datasets.synthetic.crops import CropMaker
from ...media.images import Pixels
from ..loop import ENDLESS, Shard
from .augmentation import Spoil, augment

TURNED, RESIZED, MISFRAMED, CLUTTER, UNKNOWN_SIGN, PLAIN = KINDS = range(6)  # of a batch's rows
SPOILS = np.array([Spoil.TURNED, Spoil.RESIZED, Spoil.MISFRAMED, *[Spoil.NOTHING] * 3], np.int64)
EVALUATION_BATCH = 128
POOL_BATCHES, USES = 150, 3  # how long a pool of synthetic images lasts, and how often each serves

T = TypeVar("T")


def batch_order(
    labels: Integers, balance: float, seed: int, shard: Shard
) -> Callable[[int], Integers]:
    """A function from a batch's number to its images' indices, the same on every call."""
    own = np.arange(shard.worker, len(labels), shard.workers)
    weights = np.bincount(labels)[labels[own]] ** -float(balance)
    edges = np.cumsum(weights / weights.sum())[:-1]

    @lru_cache(maxsize=2)
    def epoch_order(epoch: int) -> Integers:
        # Evenly spaced draws give each image its due to within one, where free draws miss a third.
        rng = np.random.default_rng([seed, shard.worker, epoch])
        draws = (np.arange(len(own)) + rng.uniform(0.001, 0.999)) / len(own)
        return rng.permutation(own[np.searchsorted(edges, draws)])

    def indices(batch: int) -> Integers:
        epochs, places = np.divmod(batch * shard.batch_size + np.arange(shard.batch_size), len(own))
        return np.concatenate([epoch_order(e)[places[epochs == e]] for e in np.unique(epochs)])

    return indices


def training_batches(
    split: Split,
    flips: FlipTable,
    maker: CropMaker,
    config: Config,
    shard: Shard,
    first_batch: int = 0,
) -> tf.data.Dataset:
    """Endless. A batch follows from the seed and its number alone, so a resumed run goes on."""
    size, stream = shard.batch_size, config.seed * shard.workers + shard.worker
    real = (
        size
        if not maker.artwork
        else len(split) and max(1, round(size * (1 - config.synthetic.share)))
    )
    indices = real and batch_order(
        split.labels, config.augment.balance, config.seed, shard._replace(batch_size=real)
    )
    third = config.augment.non_signs / 3
    shares = np.array([third, 3 * third, third, third, third and config.augment.unknown_signs])
    if maker.artwork:  # in a whole catalogue, a turned arrow is often another sign
        shares[[TURNED, CLUTTER]] = 0, 2 * third

    synthetic = _pooled(maker.sign, size - real, [stream, PLAIN])
    non_sign = _pooled(maker.non_sign, shares[CLUTTER] * size, [stream, CLUTTER])
    unknown = _pooled(maker.unknown, shares[UNKNOWN_SIGN] * size, [stream, UNKNOWN_SIGN])

    def read(batch: np.int64) -> tuple[Pixels, Integers, Integers]:
        rng = np.random.default_rng([stream, int(batch)])
        # Rounded by lot, so that even the smallest batches get their shares.
        counts = np.floor(shares * size + rng.random(len(shares))).astype(int)
        kinds = np.repeat(KINDS, [*counts, size])[:size]
        images = np.empty((size, maker.size, maker.size, 3), np.uint8)
        labels, rows = np.full(size, UNKNOWN, np.int64), rng.permutation(size)
        if indices:
            which = indices(int(batch))
            images[rows[:real]], labels[rows[:real]] = split.images(which), split.labels[which]
        for row in np.flatnonzero(kinds == CLUTTER):
            images[row], labels[row] = non_sign(int(batch), rng), UNKNOWN
        for row in np.flatnonzero(kinds == UNKNOWN_SIGN):
            images[row], labels[row] = unknown(int(batch), rng)
        for row in rows[real:][~np.isin(kinds[rows[real:]], (CLUTTER, UNKNOWN_SIGN))]:
            images[row], labels[row] = synthetic(int(batch), rng)
        return images, labels, SPOILS[kinds]

    @tf.autograph.experimental.do_not_convert  # type: ignore[untyped-decorator]
    def prepare(batch: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        types = [tf.uint8, tf.int64, tf.int64]
        images, labels, spoils = tf.numpy_function(read, [batch], types, stateful=False)
        images.set_shape([size, maker.size, maker.size, 3])
        labels.set_shape([size])
        spoils.set_shape([size])
        seed = tf.stack([stream, batch])
        return augment(images, labels, spoils, seed, config.augment, config.model, flips)

    return tf.data.Dataset.range(first_batch, ENDLESS).map(prepare).prefetch(4)


def _pooled(make: Callable[[Rng], T], per_batch: float, seed: list[int]) -> Callable[[int, Rng], T]:
    """Making an image takes as long as learning from it, so each is augmented several times."""
    size = 1 + int(per_batch * POOL_BATCHES / USES)

    @lru_cache(maxsize=2 * size)
    def made(pool: int, number: int) -> T:
        return make(np.random.default_rng([*seed, pool, number, 1]))

    return lambda batch, rng: made(batch // POOL_BATCHES, int(rng.integers(size)))


def augmented_views(
    dataset: Dataset, config: Config, index: int, count: int
) -> tuple[Pixels, Integers]:
    """Pass a training image through the real pipeline `count` times. Returns the labels too."""
    signs_only = config.augment.model_copy(update={"non_signs": 0})
    config = config.model_copy(update={"augment": signs_only, "seed": index})
    one = dataset.train.subset([index])
    maker = Material(config, dataset, None, []).crop_maker("valid")
    batches = training_batches(one, flip_table(dataset, config), maker, config, Shard(count))
    images, labels = next(batches.as_numpy_iterator())
    return images.astype(np.uint8), labels


def evaluation_batches(split: Split) -> tf.data.Dataset:
    """Every image exactly once."""
    images = tf.TensorSpec([None, *split.store.shape[1:]], tf.uint8)
    return tf.data.Dataset.from_generator(
        lambda: split.batches(EVALUATION_BATCH),
        output_signature=(images, tf.TensorSpec([None], tf.int64)),
    )

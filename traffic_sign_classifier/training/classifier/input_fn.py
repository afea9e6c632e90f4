"""`tf.data` pipelines. Pixels are read from the cache as needed, and never enter the graph."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import tensorflow as tf

from ...config import Config
from ...datasets.dataset import Dataset, Integers, Split
from ...datasets.symmetries import FlipTable, flip_table
from ...datasets.synthetic import clutter
from ...media.images import Pixels
from ..loop import ENDLESS, Shard
from .augmentation import augment, non_signs_of_each_kind

CLUTTER_CANVASES = 64
EVALUATION_BATCH = 128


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
    split: Split, flips: FlipTable, config: Config, shard: Shard, first_batch: int = 0
) -> tf.data.Dataset:
    """Endless. A batch follows from the seed and its number alone, so a resumed run goes on."""
    indices = batch_order(split.labels, config.augment.balance, config.seed, shard)
    stream = config.seed * shard.workers + shard.worker

    def read(batch: np.int64) -> tuple[Pixels, Integers]:
        which = indices(int(batch))
        images, rng = split.images(which), np.random.default_rng([stream, int(batch)])
        for row in range(non_signs_of_each_kind(config.augment, shard.batch_size)):
            images[row] = clutter.window(rng, images.shape[1], CLUTTER_CANVASES)
        return images, split.labels[which]

    @tf.autograph.experimental.do_not_convert  # type: ignore[untyped-decorator]
    def prepare(batch: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        images, labels = tf.numpy_function(read, [batch], [tf.uint8, tf.int64], stateful=False)
        images.set_shape([shard.batch_size, *split.store.shape[1:]])
        labels.set_shape([shard.batch_size])
        seed = tf.stack([stream, batch])
        return augment(images, labels, seed, config.augment, config.model, flips)

    return tf.data.Dataset.range(first_batch, ENDLESS).map(prepare).prefetch(4)


def augmented_views(
    dataset: Dataset, config: Config, index: int, count: int
) -> tuple[Pixels, Integers]:
    """One training image and its label, so many times through the real pipeline."""
    signs_only = config.augment.model_copy(update={"non_signs": 0})
    config = config.model_copy(update={"augment": signs_only, "seed": index})
    one = dataset.train.subset([index])
    batches = training_batches(one, flip_table(dataset, config), config, Shard(count))
    images, targets = next(batches.as_numpy_iterator())
    return images.astype(np.uint8), targets.argmax(axis=1)


def evaluation_batches(split: Split) -> tf.data.Dataset:
    """Every image exactly once."""
    images = tf.TensorSpec([None, *split.store.shape[1:]], tf.uint8)
    return tf.data.Dataset.from_generator(
        lambda: split.batches(EVALUATION_BATCH),
        output_signature=(images, tf.TensorSpec([None], tf.int64)),
    )

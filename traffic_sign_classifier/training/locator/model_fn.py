"""The locator's network and `model_fn`: three stages, each with a head that marks signs."""

import numpy as np
import tensorflow as tf

from ...config import Config
from ..layers import conv, norm_relu, variable
from ..loop import ModelFn, Modes
from ..optimizers import minimise
from .input_fn import EITHER, SIGN

v1 = tf.compat.v1

STEM_CHANNELS = 16
STAGES = {"cells8": 32, "cells16": 48, "cells32": 64}  # each one's output, and its channels
BOX_WEIGHTS = [0.5, 0.5, 2, 2]  # so that errors in place and in size cost as they do in overlap
NEIGHBOUR_WEIGHT = 0.2  # of the box of a cell that need not fire: there are several to each sign


def heads(images: tf.Tensor, training: bool, dtype: tf.DType) -> list[tf.Tensor]:
    """Return a grid for each stride, whose cells hold a logit and a box.

    The pixels go in as they are: batch norm scales them, and a cell's answer must not depend on
    the rest of the photo.
    """
    with v1.variable_scope("stem"):
        x = norm_relu(conv(tf.cast(images, dtype), STEM_CHANNELS, 5, "conv", 4), training, "norm")
    grids = []
    for name, channels in STAGES.items():
        with v1.variable_scope(name):
            for layer, stride in enumerate([2, 1, 1]):
                x = norm_relu(
                    conv(x, channels, 3, f"conv{layer}", stride), training, f"norm{layer}"
                )
            prior = v1.constant_initializer(np.array([-4, 0, 0, 0, 0]))  # few cells hold a sign
            grids.append(
                0.5 * conv(tf.cast(x, tf.float32), 5, 1, "head") + variable("bias", [5], prior)
            )
    return grids


def predict(images: tf.Tensor) -> dict[str, tf.Tensor]:
    with v1.variable_scope("locator"):
        grids = heads(images, training=False, dtype=tf.float32)
    return {name: tf.identity(grid, name) for name, grid in zip(STAGES, grids, strict=True)}


def make_model_fn(config: Config, total_steps: int, dtype: tf.DType) -> ModelFn:
    def model_fn(features: tf.Tensor, labels: tf.Tensor, mode: str) -> tf.estimator.EstimatorSpec:
        if mode == Modes.PREDICT:
            return tf.estimator.EstimatorSpec(mode, predict(features))
        training = mode == Modes.TRAIN
        with v1.variable_scope("locator"):
            grids = heads(features, training, dtype if training else tf.float32)

        cells = tf.concat([tf.reshape(grid, [grid.shape[0], -1, 5]) for grid in grids], axis=1)
        is_sign = tf.cast(tf.equal(labels[..., 0], SIGN), tf.float32)
        counts = tf.cast(tf.not_equal(labels[..., 0], EITHER), tf.float32)
        # Focal loss (Lin et al., 2017): the many easy cells must not drown the few hard ones.
        focus = 0.1 + tf.abs(is_sign - tf.sigmoid(cells[..., 0]))
        presence = focus * tf.nn.sigmoid_cross_entropy_with_logits(is_sign, cells[..., 0])
        box = tf.reduce_sum(tf.abs(cells[..., 1:] - labels[..., 1:]) * BOX_WEIGHTS, axis=-1)
        has_box = tf.cast(tf.reduce_any(tf.not_equal(labels[..., 1:], 0), axis=-1), tf.float32)
        box *= tf.maximum(is_sign, NEIGHBOUR_WEIGHT * has_box)
        loss = tf.reduce_sum(2 * counts * presence + box) / (tf.reduce_sum(is_sign) + 1)
        if training:
            return tf.estimator.EstimatorSpec(
                mode, loss=loss, train_op=minimise(loss, config, total_steps)
            )

        found = v1.metrics.mean(tf.cast(cells[..., 0] > 0, tf.float32), weights=is_sign)
        metrics = {"accuracy": found, "image_loss": v1.metrics.mean(loss)}
        return tf.estimator.EstimatorSpec(mode, loss=loss, eval_metric_ops=metrics)

    return model_fn

"""The job of training the locator: a small DenseNet that marks signs, whatever their class."""

from pathlib import Path

import numpy as np
import tensorflow as tf

from ...config import Config
from ...datasets import Dataset
from ...datasets.synthetic.scenes import SIDE, Scenes
from ...inference.locator import CELL
from ..classifier.input_fn import ENDLESS, Shard
from ..classifier.model_fn import ModelFn, Modes
from ..densenet import DenseNet
from ..layers import conv, variable
from ..loop import Job, choose_dtype
from ..optimizers import minimise

v1 = tf.compat.v1

VALIDATION_BATCHES = 8


def locator_job(config: Config, dataset: Dataset, folder: Path) -> Job:
    total_steps = config.total_steps(len(dataset.train))
    training, validation = Scenes(dataset, dataset.train), Scenes(dataset, dataset.valid)
    whole_batch = Shard(config.batch_size)
    return Job(
        config,
        folder,
        total_steps,
        _make_model_fn(config, total_steps, choose_dtype(config)),
        lambda shard, first: _batches(training, config.seed, shard, first),
        lambda: _batches(validation, config.seed, whole_batch, 0).take(VALIDATION_BATCHES),
    )


def _batches(scenes: Scenes, seed: int, shard: Shard, first: int) -> tf.data.Dataset:
    shapes = [SIDE, SIDE, 3], [SIDE // CELL, SIDE // CELL, 5]
    return tf.data.Dataset.from_generator(
        lambda: (
            scenes.batch([seed, shard.worker, batch], shard.batch_size)
            for batch in range(first, ENDLESS)
        ),
        output_signature=(
            tf.TensorSpec([shard.batch_size, *shapes[0]], tf.uint8),
            tf.TensorSpec([shard.batch_size, *shapes[1]], tf.float32),
        ),
    ).prefetch(2)


def _make_model_fn(config: Config, total_steps: int, dtype: tf.DType) -> ModelFn:
    def model_fn(features: tf.Tensor, labels: tf.Tensor, mode: str) -> tf.estimator.EstimatorSpec:
        training = mode == Modes.TRAIN
        # Not standardised by image: a cell's answer must not depend on the rest of the canvas.
        x = tf.cast(features, tf.float32) * (1 / 64) - 2
        with v1.variable_scope("locator"):
            x = DenseNet(config.model, training, dtype if training else tf.float32).features(x)
            prior = v1.constant_initializer(np.array([-4, 0, 0, 0, 0]))  # few cells hold a sign
            cells = 0.3 * conv(tf.cast(x, tf.float32), 5, 1, "head") + variable("bias", [5], prior)
        if mode == Modes.PREDICT:
            return tf.estimator.EstimatorSpec(mode, {"cells": tf.identity(cells, "cells")})

        is_sign = tf.cast(labels[..., 0] > 0, tf.float32)
        counts = tf.cast(labels[..., 0] >= 0, tf.float32)
        presence = tf.nn.sigmoid_cross_entropy_with_logits(is_sign, cells[..., 0])
        box = tf.reduce_sum(tf.abs(cells[..., 1:] - labels[..., 1:]) * [0.5, 0.5, 2, 2], axis=-1)
        loss = tf.reduce_sum(counts * presence + is_sign * box) / (tf.reduce_sum(is_sign) + 1)
        if training:
            train_op = minimise(loss, config, total_steps)
            return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=train_op)

        found = v1.metrics.mean(tf.cast(cells[..., 0] > 0, tf.float32), weights=is_sign)
        metrics = {"accuracy": found, "image_loss": v1.metrics.mean(loss)}
        return tf.estimator.EstimatorSpec(mode, loss=loss, eval_metric_ops=metrics)

    return model_fn

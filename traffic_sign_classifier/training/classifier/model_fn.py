"""The classifier's `model_fn`."""

import tensorflow as tf

from ...config import Architecture, Config
from ..densenet import DenseNet
from ..loop import ModelFn, Modes
from ..optimizers import minimise

v1 = tf.compat.v1


def make_model_fn(config: Config, classes: int, total_steps: int, dtype: tf.DType) -> ModelFn:
    """TRAIN takes augmented, trimmed floats; EVAL and PREDICT take uint8 images as cached.

    Labels are class indices, or -1 for no known sign. That has a logit too, which is always 0.
    """

    def model_fn(features: tf.Tensor, labels: tf.Tensor, mode: str) -> tf.estimator.EstimatorSpec:
        if mode == Modes.PREDICT:
            return tf.estimator.EstimatorSpec(mode, predict(features, config.model, classes))
        if mode == Modes.TRAIN:
            with v1.variable_scope("densenet"):
                logits = DenseNet(config.model, True, dtype, config.seed).logits(features, classes)
        else:
            logits = predict(features, config.model, classes)["logits"]

        with tf.name_scope("cross_entropy"):
            losses = image_losses(logits, labels, config)
            loss = tf.reduce_mean(losses)

        if mode == Modes.EVAL:
            accuracy = v1.metrics.accuracy(labels, tf.argmax(logits, axis=1))
            # The Estimator's own "loss" would give a short last batch a full batch's weight.
            metrics = {"accuracy": accuracy, "image_loss": v1.metrics.mean(losses)}
            return tf.estimator.EstimatorSpec(mode, loss=loss, eval_metric_ops=metrics)

        v1.summary.image("augmented", tf.cast(features[-8:], tf.uint8), max_outputs=8)
        for weights in v1.trainable_variables(".*kernel"):
            v1.summary.histogram(weights.name.removesuffix(":0"), weights)
        train_op = minimise(loss, config, total_steps)
        return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=train_op)

    return model_fn


def image_losses(logits: tf.Tensor, labels: tf.Tensor, config: Config) -> tf.Tensor:
    """Cross-entropy in its two parts: which class it is, and whether it is a known sign at all."""
    is_known, classes = tf.cast(labels >= 0, tf.float32), logits.shape[-1]
    smoothing = config.label_smoothing
    targets = (1 - smoothing) * tf.one_hot(labels, classes) + smoothing / classes
    which = tf.nn.softmax_cross_entropy_with_logits(targets, logits)
    whether = tf.nn.sigmoid_cross_entropy_with_logits(is_known, tf.reduce_logsumexp(logits, 1))
    return is_known * which + config.decline_weight * whether


def predict(images: tf.Tensor, architecture: Architecture, classes: int) -> dict[str, tf.Tensor]:
    """In float32: tf2onnx cannot convert bfloat16, and validation should score what is exported."""
    trimmed = _trim(images, architecture.trim)
    with v1.variable_scope("densenet"):
        logits = DenseNet(architecture, training=False).logits(trimmed, classes)
    return {"logits": tf.identity(logits, "logits")}


def _trim(images: tf.Tensor, border: int) -> tf.Tensor:
    with tf.name_scope("trim"):
        end = images.shape[1] - border
        return tf.cast(images, tf.float32)[:, border:end, border:end]

"""DenseNet (Huang, Liu, van der Maaten and Weinberger, 2017)."""

from dataclasses import dataclass

import tensorflow as tf

from ..config import Architecture
from .layers import conv, dropout, linear, norm_relu

scope = tf.compat.v1.variable_scope


@dataclass(frozen=True)
class DenseNet:
    """With "bottleneck" layers, the paper's DenseNet-BC.

    "plain" layers normalise what they add, once, where the paper's normalise all that they read.
    """

    shape: Architecture
    training: bool
    dtype: tf.DType = tf.float32
    seed: int = 0

    def logits(self, images: tf.Tensor, classes: int) -> tf.Tensor:
        x = self.features(self.standardise(images))
        if self.shape.head_channels:
            with scope("widen"):
                x = self.composite(x, self.shape.head_channels, 1)
        with scope("head"):
            return linear(self.pool(x), classes, "logits")

    def pool(self, x: tf.Tensor) -> tf.Tensor:
        """The maximum keeps a small detail, such as one digit, that the average would dilute."""
        if self.shape.pooling == "average":
            return tf.reduce_mean(tf.cast(x, tf.float32), [1, 2])
        highest = tf.nn.max_pool2d(x, x.shape[1], 1, "VALID")
        return tf.cast(tf.squeeze(highest, [1, 2]), tf.float32) / 2  # nearer the average's size

    def features(self, x: tf.Tensor) -> tf.Tensor:
        with scope("stem"):
            x = self.stem(tf.cast(x, self.dtype))
        for number, layers in enumerate(self.shape.blocks, start=1):
            if number > 1:
                with scope(f"transition{number - 1}"):
                    x = self.transition(x)
            with scope(f"block{number}"):
                x = self.dense_block(x, layers)
        return x if self.shape.layer == "plain" else norm_relu(x, self.training, "final_norm")

    def dense_block(self, x: tf.Tensor, layers: int) -> tf.Tensor:
        for number in range(1, layers + 1):
            with scope(f"layer{number}"):
                x = tf.concat([x, self.layer(x)], axis=-1)
        return x

    def layer(self, x: tf.Tensor) -> tf.Tensor:
        if self.shape.layer == "bottleneck":
            x = self.composite(x, 4 * self.shape.growth, 1, "bottleneck_")
        return self.composite(x, self.shape.growth, 3)

    def transition(self, x: tf.Tensor) -> tf.Tensor:
        channels = max(1, int(x.shape[-1] * self.shape.compression))
        if self.shape.layer == "plain":  # pooling first leaves a quarter of the arithmetic
            return self.composite(tf.nn.avg_pool2d(x, 2, 2, "SAME"), channels, 1)
        return tf.nn.avg_pool2d(self.composite(x, channels, 1), 2, 2, "SAME")

    def composite(self, x: tf.Tensor, channels: int, size: int, prefix: str = "") -> tf.Tensor:
        """The paper's H: batch norm, ReLU and a convolution, in the order of the layer's kind."""
        if self.shape.layer == "plain":
            x = norm_relu(conv(x, channels, size, "conv"), self.training, "norm")
        else:
            x = conv(norm_relu(x, self.training, f"{prefix}norm"), channels, size, f"{prefix}conv")
        if self.training and self.shape.dropout:
            x = dropout(x, self.shape.dropout, self.seed)
        return x

    def stem(self, x: tf.Tensor) -> tf.Tensor:
        shape = self.shape
        x = conv(x, shape.stem_channels, shape.stem_kernel, "conv", shape.stem_stride)
        x = norm_relu(x, self.training, "norm")
        return tf.nn.max_pool2d(x, 3, 2, "SAME") if shape.stem_pool else x

    def standardise(self, images: tf.Tensor) -> tf.Tensor:
        """Zero mean and unit variance an image. The logarithm makes shade an offset, not a gain."""
        with tf.name_scope("standardise"):
            x = tf.reshape(images, [-1, images.shape[1:].num_elements()])
            if self.shape.log_pixels:
                x = tf.math.log(x + 8)
            x -= tf.reduce_mean(x, axis=1, keepdims=True)
            x *= tf.math.rsqrt(tf.reduce_mean(x * x, axis=1, keepdims=True) + 1e-4)
            return tf.reshape(x, [-1, *images.shape[1:]])

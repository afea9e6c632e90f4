"""Layers on plain graph ops, with their variables named by scope and their updates explicit."""

import math

import tensorflow as tf

v1 = tf.compat.v1

BATCH_NORM_MOMENTUM = 0.9


def variable(name: str, shape: list[int], initializer: object, trainable: bool = True) -> tf.Tensor:
    """Always float32, whatever the precision of the arithmetic."""
    return v1.get_variable(
        name,
        shape,
        initializer=initializer,
        trainable=trainable,
        use_resource=True,
        aggregation=tf.VariableAggregation.ONLY_FIRST_REPLICA,
    )


def _kernel(shape: list[int]) -> tf.Tensor:
    fan_in = math.prod(shape[:-1])
    return variable("kernel", shape, v1.random_normal_initializer(stddev=fan_in**-0.5))


def conv(x: tf.Tensor, channels: int, size: int, name: str, stride: int = 1) -> tf.Tensor:
    with v1.variable_scope(name):
        kernel = _kernel([size, size, x.shape[-1], channels])
        return tf.nn.conv2d(x, tf.cast(kernel, x.dtype), stride, "SAME")


def linear(x: tf.Tensor, outputs: int, name: str) -> tf.Tensor:
    with v1.variable_scope(name):
        bias = variable("bias", [outputs], v1.zeros_initializer())
        return tf.matmul(tf.cast(x, tf.float32), _kernel([x.shape[-1], outputs])) + bias


def norm_relu(x: tf.Tensor, training: bool, name: str) -> tf.Tensor:
    with v1.variable_scope(name):
        shape, ones, zeros = [x.shape[-1]], v1.ones_initializer(), v1.zeros_initializer()
        mean = variable("moving_mean", shape, zeros, trainable=False)
        variance = variable("moving_variance", shape, ones, trainable=False)
        x, new_mean, new_variance = v1.nn.fused_batch_norm(
            x,
            variable("gamma", shape, ones),
            variable("beta", shape, zeros),
            mean,
            variance,
            is_training=training,
            exponential_avg_factor=1 - BATCH_NORM_MOMENTUM if training else 1.0,
        )
        if training:
            v1.add_to_collection(v1.GraphKeys.UPDATE_OPS, mean.assign(new_mean))
            v1.add_to_collection(v1.GraphKeys.UPDATE_OPS, variance.assign(new_variance))
        return tf.nn.relu(x)


def dropout(x: tf.Tensor, rate: float, seed: int) -> tf.Tensor:
    """Stateless, so that a resumed run drops what an unbroken one would."""
    layer = len(v1.get_collection("dropouts"))
    v1.add_to_collection("dropouts", x)
    step = tf.convert_to_tensor(v1.train.get_global_step())
    return tf.nn.experimental.stateless_dropout(x, rate, tf.stack([(seed << 16) + layer, step]))

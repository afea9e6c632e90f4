"""The optimiser and its learning-rate schedule."""

import tensorflow as tf

from ..config import Config

v1 = tf.compat.v1

WARM_UP = 0.05  # of the run


def learning_rate(config: Config, step: tf.Tensor, total_steps: int) -> tf.Tensor:
    if config.schedule == "constant":
        return tf.constant(config.learning_rate)
    done = (tf.cast(step, tf.float32) + 0.5) / total_steps
    return config.learning_rate * tf.minimum(done / WARM_UP, (1 - done) / (1 - WARM_UP))


class AdamW(tf.compat.v1.train.AdamOptimizer):
    """Adam, with decoupled weight decay on the convolutions."""

    def __init__(self, rate: tf.Tensor, weight_decay: float, beta2: float = 0.999) -> None:
        super().__init__(rate, beta2=beta2, name="optimizer")
        self.rate, self.weight_decay = rate, weight_decay

    def _resource_apply_dense(self, grad: tf.Tensor, var: tf.Variable) -> tf.Operation:
        if var.shape.rank == 4:
            return self._update_kernel(grad, var)
        return super()._resource_apply_dense(grad, var)

    def _update_kernel(self, grad: tf.Tensor, kernel: tf.Variable) -> tf.Operation:
        decay = [kernel.assign_sub(self.rate * self.weight_decay * kernel)]
        with tf.control_dependencies(decay if self.weight_decay else []):
            return super()._resource_apply_dense(grad, kernel)


class Muon(AdamW):
    """Muon (Jordan et al., 2024) for the convolutions, Adam for the rest.

    A kernel moves along its momentum with every singular value set to one, so that faint
    directions are learnt as fast as strong ones.
    """

    MOMENTUM = 0.9
    RATE_RATIO = 7.5  # an orthogonal step is smaller than Adam's at the same rate

    def __init__(self, rate: tf.Tensor, weight_decay: float) -> None:
        super().__init__(rate, weight_decay, beta2=0.99)

    def _update_kernel(self, grad: tf.Tensor, kernel: tf.Variable) -> tf.Operation:
        slot = self.get_slot(kernel, "m")
        momentum = self.MOMENTUM * slot + grad
        direction = orthogonalise(tf.reshape(grad + self.MOMENTUM * momentum, [-1, grad.shape[-1]]))
        change = tf.reshape(direction, grad.shape) + self.weight_decay * kernel
        return tf.group(
            slot.assign(momentum, read_value=False),
            kernel.assign_sub(self.rate * self.RATE_RATIO * change, read_value=False),
        )


def orthogonalise(matrix: tf.Tensor) -> tf.Tensor:
    """M (MᵀM)^-½. With so few columns, this is quicker than the usual Newton–Schulz iteration."""
    if matrix.shape[0] < matrix.shape[1]:  # the same result, from a smaller eigenproblem
        return tf.transpose(orthogonalise(tf.transpose(matrix)))
    values, vectors = tf.linalg.eigh(tf.matmul(matrix, matrix, transpose_a=True))
    scales = tf.math.rsqrt(tf.maximum(values, 0) + 1e-5 * values[-1] + 1e-20)
    return matrix @ tf.matmul(vectors * scales, vectors, transpose_b=True)


def minimise(loss: tf.Tensor, config: Config, total_steps: int) -> tf.Operation:
    """One training step: the weights, batch norm's moving statistics, and the step count."""
    step = v1.train.get_global_step()
    with tf.name_scope("schedule"):
        rate = learning_rate(config, step, total_steps)
    v1.summary.scalar("learning_rate", rate)
    optimizer = (Muon if config.optimizer == "muon" else AdamW)(rate, config.weight_decay)
    return tf.group(optimizer.minimize(loss, step), v1.get_collection(v1.GraphKeys.UPDATE_OPS))

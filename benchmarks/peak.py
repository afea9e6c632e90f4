"""The processor's limit: the best rate of large matrix products, in the libraries that we train on.

python benchmarks/peak.py
"""

from functools import partial

from common import seconds

from traffic_sign_classifier.training import processor, tf

SIDES = 1024, 2048, 4096


def gigaflops(side: int, dtype: tf.DType) -> float:
    matrix = tf.random.normal((side, side), dtype=dtype)
    return 2 * side**3 / seconds(partial(tf.matmul, matrix, matrix), 7) / 1e9


if __name__ == "__main__":
    for dtype in [tf.float32, tf.bfloat16][: 1 + processor.has_bfloat16()]:
        print(f"{dtype.name}: {max(gigaflops(side, dtype) for side in SIDES):.0f} GFLOP/s")

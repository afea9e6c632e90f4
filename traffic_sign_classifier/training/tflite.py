"""A run's checkpoints → TensorFlow Lite models, with their weights in 16 bits."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf

from ..errors import UserError
from ..inference.network import Floats
from ..media.images import Pixels
from ..parallel import usable_cores
from ..runs import Run
from .checkpoints import newest_whole
from .classifier.model_fn import predict as classify
from .locator.model_fn import predict as locate

v1 = tf.compat.v1


def classifier(run: Run) -> bytes:
    size = run.architecture.image_size
    return _convert(
        lambda images: classify(images, run.architecture, len(run.classes)), size, run.checkpoints
    )


def locator(run: Run) -> bytes:
    return _convert(locate, None, Run(run.locator_dir).checkpoints)


class Network:
    """Runs a converted classifier, to score it."""

    def __init__(self, model: bytes) -> None:
        self.runner = tf.lite.Interpreter(
            model_content=model, num_threads=usable_cores()
        ).get_signature_runner()

    def __call__(self, images: Pixels) -> Floats:
        return np.concatenate([self.runner(images=image[None])["logits"] for image in images])


def _convert(
    network: Callable[[tf.Tensor], dict[str, tf.Tensor]], size: int | None, checkpoints: Path
) -> bytes:
    if not (checkpoint := newest_whole(checkpoints)):
        raise UserError(f"TFLite is made from checkpoints, and {checkpoints} has none.")
    with tempfile.TemporaryDirectory() as scratch:
        with tf.Graph().as_default(), v1.Session() as session:
            images = v1.placeholder(tf.uint8, [1, size, size, 3], "images")
            outputs = network(images)
            v1.train.Saver().restore(session, str(checkpoint))
            v1.saved_model.simple_save(session, f"{scratch}/model", {"images": images}, outputs)
        converter = tf.lite.TFLiteConverter.from_saved_model(f"{scratch}/model")
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.target_spec.supported_types = [tf.float16]
        return converter.convert()

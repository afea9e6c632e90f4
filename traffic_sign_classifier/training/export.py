"""A checkpoint → a SavedModel and an ONNX model."""

import shutil
from pathlib import Path

import tensorflow as tf
import tf2onnx

v1 = tf.compat.v1

OPSET = 17


def export(
    estimator: tf.estimator.Estimator, size: int | None, outputs: list[str], saved_model: Path
) -> bytes:
    """Write the SavedModel, and return the ONNX model. Both take uint8 RGB `images`."""

    def serving_input() -> tf.estimator.export.TensorServingInputReceiver:
        images = v1.placeholder(tf.uint8, [None, size, size, 3], "images")
        floats = tf.cast(images, tf.float32)  # a second way in, through which gradients flow
        return tf.estimator.export.TensorServingInputReceiver(
            floats, {"images": images}, {"float": {"images": floats}}
        )

    staging = saved_model.with_name(".export")
    for left_by_a_kill in staging, saved_model:
        shutil.rmtree(left_by_a_kill, ignore_errors=True)
    exported = estimator.export_saved_model(str(staging), serving_input)
    Path(exported.decode()).replace(saved_model)
    staging.rmdir()

    with v1.Session(graph=tf.Graph()) as session:
        v1.saved_model.load(session, [tf.saved_model.SERVING], str(saved_model))
        frozen = v1.graph_util.convert_variables_to_constants(session, session.graph_def, outputs)
    model, _ = tf2onnx.convert.from_graph_def(
        frozen,
        input_names=["images:0"],
        output_names=[f"{name}:0" for name in outputs],
        tensors_to_rename={f"{name}:0": name for name in ("images", *outputs)},
        opset=OPSET,
    )
    return model.SerializeToString()

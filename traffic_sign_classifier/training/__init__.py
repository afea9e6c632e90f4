"""Everything that needs TensorFlow. It reads these variables once, as it loads."""

import logging
import os
import platform
import warnings

__all__ = ["tf"]

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
if platform.machine().lower() in ("x86_64", "amd64"):
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # its own default on some processors only

with warnings.catch_warnings():  # it registers filters of its own, which are not ours to leave
    import tensorflow as tf

if os.environ["TF_CPP_MIN_LOG_LEVEL"] == "3":
    tf.get_logger().setLevel(logging.CRITICAL)
    logging.getLogger("tf2onnx").setLevel(logging.CRITICAL)

"""An ONNX model in onnxruntime."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from ..errors import UserError
from ..media.images import Pixels

Floats = NDArray[np.float32]

BATCH_SIZE = 32  # larger batches outgrow the processor's cache


class Network:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        # Threads that spin while idle would slow decoding, and the other network.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self.session = onnxruntime.InferenceSession(
                path.read_bytes(), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise UserError(f"{path} is missing or damaged. Restore it from a copy.") from error

    def __call__(self, images: Pixels) -> Floats:
        batches = (images[i : i + BATCH_SIZE] for i in range(0, len(images), BATCH_SIZE))
        return np.concatenate([self.session.run(None, {"images": each})[0] for each in batches])

"""An ONNX model in onnxruntime."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..media.images import Pixels
from ..parallel import usable_cores

# Otherwise onnxruntime stores a device id and reports its use. It reads this as it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()  # for Windows, and for a caller who loaded it first

Floats = NDArray[np.float32]

BATCH_SIZE = 32  # larger batches outgrow the processor's cache


class Network:
    def __init__(self, path: Path, edit: Callable[[bytes], bytes] = bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        # With no count, it pins a thread to each of the host's cores, whatever we may use.
        options.intra_op_num_threads = usable_cores()
        # Threads that spin while idle would slow decoding, and the other network.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self.session = onnxruntime.InferenceSession(
                edit(path.read_bytes()), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise UserError(
                f"{path} is missing or damaged. Restore it from a copy, or delete it and run the "
                "same `traffic-signs train` again."
            ) from error

    def outputs(self, images: Pixels) -> list[Floats]:
        return self.session.run(None, {"images": images})

    def __call__(self, images: Pixels) -> Floats:
        """Return the first output, for any number of images."""
        batches = (images[i : i + BATCH_SIZE] for i in range(0, len(images), BATCH_SIZE))
        return np.concatenate([self.outputs(batch)[0] for batch in batches])

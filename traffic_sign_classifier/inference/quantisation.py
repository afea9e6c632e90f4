"""An ONNX classifier in 8-bit integers."""

import logging
from pathlib import Path

from ..media.images import Pixels
from .network import BATCH_SIZE  # first, as it turns onnxruntime's telemetry off

from onnxruntime import quantization  # isort: skip


class _Batches(quantization.CalibrationDataReader):
    def __init__(self, images: Pixels) -> None:
        self.batches = (
            {"images": images[i : i + BATCH_SIZE]} for i in range(0, len(images), BATCH_SIZE)
        )

    def get_next(self) -> dict[str, Pixels] | None:
        return next(self.batches, None)


def quantise(source: Path, target: Path, images: Pixels) -> None:
    """`images` show the range of each layer's values."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)  # it advises a preparation that tf2onnx has already done
    try:
        quantization.quantize_static(
            source,
            target,
            _Batches(images),
            op_types_to_quantize=["Conv", "Concat", "AveragePool", "Relu"],
            per_channel=True,
            reduce_range=True,  # weights of 7 bits, as 8 overflow on processors without VNNI
            activation_type=quantization.QuantType.QUInt8,
        )
    finally:
        logging.disable(before)

"""The ONNX networks in 8-bit integers, in which they run about twice as fast."""

import io
import logging
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ..media.images import Pixels
from . import network  # noqa: F401 (first, as it turns onnxruntime's telemetry off)

from onnxruntime import quantization  # isort: skip

STEM_STRIDE = 4


class _Batches(quantization.CalibrationDataReader):
    def __init__(self, images: Pixels) -> None:
        # One at a time, as percentiles need batches of equal size.
        self.batches = ({"images": image[None]} for image in images)

    def get_next(self) -> dict[str, Pixels] | None:
        return next(self.batches, None)


def quantise_classifier(source: Path, target: Path, crops: Pixels) -> None:
    """`crops` show the range of each layer's values."""
    _quantise(source, target, crops)


def quantise_locator(source: Path, target: Path, windows: Pixels) -> None:
    """`windows` show the range of each layer's values."""
    model = onnx.load(source)
    model.graph.ClearField("value_info")
    _widen_pixels(model.graph)
    # Eight bits that span the scores are too coarse for the boxes beside them.
    heads = [node.name for node in model.graph.node if "/head/" in node.name]
    onnx.save(model, target)
    as_they_are = {"scale": np.array(1, np.float32), "zero_point": np.array(0, np.uint8)}
    _quantise(target, target, windows, heads, {_first(model.graph, "Conv").input[0]: [as_they_are]})

    # The pixels are bytes already, and need not become floats only to be rounded again.
    model = onnx.load(target)
    for node in _first(model.graph, "Cast"), _first(model.graph, "QuantizeLinear"):
        node.CopyFrom(helper.make_node("Identity", node.input[:1], node.output))
    model.graph.ClearField("value_info")  # it has the old types
    onnx.save(model, target)


def _quantise(
    source: Path,
    target: Path,
    images: Pixels,
    spared: list[str] | None = None,
    scales: dict[str, Any] | None = None,
) -> None:
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)  # it advises a preparation that tf2onnx has already done
    try:
        with redirect_stdout(io.StringIO()):  # it prints its progress
            quantization.quantize_static(
                source,
                target,
                _Batches(images),
                op_types_to_quantize=["Conv", "Concat", "AveragePool", "Relu"],
                nodes_to_exclude=spared,
                per_channel=True,
                reduce_range=True,  # weights of 7 bits, as 8 overflow on processors without VNNI
                activation_type=quantization.QuantType.QUInt8,
                # Cutting off the rarest values leaves finer steps for the rest.
                calibrate_method=quantization.CalibrationMethod.Percentile,
                extra_options={"CalibPercentile": 99.999, "TensorQuantOverrides": scales or {}},
            )
    finally:
        logging.disable(before)


def _widen_pixels(graph: onnx.GraphProto) -> None:
    """Let the stem read four neighbours as one pixel of 12 channels, with the same result.

    onnxruntime's quick integer convolution takes channels in fours. With three, the stem is
    slower than all the other layers together.
    """
    stem = _first(graph, "Conv")
    weights = _constant(graph, stem.input[1])
    kernel = numpy_helper.to_array(weights)  # outputs, colours, down, across
    outputs, colours, side, _ = kernel.shape
    kernel = np.pad(kernel, [(0, 0)] * 3 + [(0, 2 * STEM_STRIDE - side)])
    kernel = kernel.reshape(outputs, colours, side, 2, STEM_STRIDE).transpose(0, 4, 1, 2, 3)
    weights.CopyFrom(numpy_helper.from_array(kernel.reshape(outputs, -1, side, 2), weights.name))
    geometry: dict[str, Any] = {"strides": [STEM_STRIDE, 1], "pads": [0, 0, side - STEM_STRIDE, 1]}
    stem.CopyFrom(helper.make_node("Conv", stem.input, stem.output, stem.name, **geometry))

    shape = np.array([0, 0, -1, STEM_STRIDE * colours], np.int64)
    graph.initializer.append(numpy_helper.from_array(shape, "wide_shape"))
    _first(graph, "Cast").input[0] = "wide"
    graph.node.insert(0, helper.make_node("Reshape", ["images", "wide_shape"], ["wide"]))


def _first(graph: onnx.GraphProto, kind: str) -> onnx.NodeProto:
    return next(node for node in graph.node if node.op_type == kind)


def _constant(graph: onnx.GraphProto, name: str) -> onnx.TensorProto:
    return next(each for each in graph.initializer if each.name == name)

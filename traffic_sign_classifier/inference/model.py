"""A run's DenseNet, which names ready crops."""

from functools import cached_property
from pathlib import Path
from typing import Self

from .. import runs, signs
from ..media.images import Pixels
from ..storage import read_record
from .confidence import Calibration
from .network import Floats, Network

CROP_SIDE = 256  # px; GTSRB's largest crops are no larger


class Model:
    """It is safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        run = runs.Run(folder)
        record = read_record(run.model_file)
        self.folder = folder
        self.classes = [signs.sign_class(*entry) for entry in record["classes"]]
        if "codes" in record:  # format 1 had none
            self.classes = [
                sign._replace(code=code)
                for sign, code in zip(self.classes, record["codes"], strict=True)
            ]
        self.image_size: int = record["image_size"]
        centring = record.get("centring", float(record["format"] == 1))
        self.calibration = Calibration(record["temperature"], record["none_logit"], centring)
        # The longest side of an image that may be a ready crop. Format 1 did not record it.
        is_german = all(sign.code for sign in self.classes)
        self.crop_side: float = record.get("crop_side", CROP_SIDE if is_german else float("inf"))
        self.network = Network(run.quickest_classifier)

    @classmethod
    def load(cls, model_dir: str | Path | None = None) -> Self:
        """Load a finished run's model, or the one that comes with the package."""
        return cls(runs.find(model_dir or runs.SHIPPED_DIR).folder)

    def __repr__(self) -> str:
        where = "shipped with the package" if self.folder == runs.SHIPPED_DIR else self.folder
        return f"Model: {where} ({len(self.classes)} classes)"

    def probabilities(self, crops: Pixels) -> Floats:
        """For ready model inputs: a row an image, a column for each of `classes`."""
        return self.calibration.probabilities(self.network(crops))

    def embeddings(self, crops: Pixels) -> Floats:
        """For ready model inputs: a row an image, of the features that the last layer reads."""
        return self._headless(crops)

    @cached_property
    def _headless(self) -> Network:
        return Network(runs.Run(self.folder).classifier_file, _without_head)


def _without_head(content: bytes) -> bytes:
    import onnx

    model = onnx.load_from_string(content)
    head = [node for node in model.graph.node if node.op_type in ("Gemm", "MatMul")][-1]
    model.graph.output.insert(0, onnx.ValueInfoProto(name=head.input[0]))
    return model.SerializeToString()

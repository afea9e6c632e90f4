"""Writing a model for a phone or another device."""

import logging
import shutil
import tempfile
from copy import copy
from pathlib import Path

import numpy as np

from .. import runs
from ..datasets import DEFAULT_DATA_DIR, Dataset, holds_data
from ..datasets.synthetic import drawn
from ..errors import UserError
from ..evaluation import Evaluation
from ..evaluation.crops import score
from ..inference import locator, reader
from ..inference.confidence import ANSWER_FROM, TRUSTED_SCORE
from ..inference.model import Model
from ..inference.network import Network
from ..media.boxes import MARGIN
from ..media.folders import is_system_file
from ..runs import Run
from ..storage import read_record, write_record
from .evaluate import data_for
from .installation import require_tensorflow

logger = logging.getLogger(__name__)

CALIBRATION_IMAGES = 500


def export(
    kind: str, output: Path, model_dir: Path | None = None, data_dir: Path | None = None
) -> dict[str, Evaluation]:
    """Write "onnx-int8" or "tflite" files into a new folder. Returns scores before and after."""
    if kind == "tflite":
        require_tensorflow()
    if output.exists() and not all(is_system_file(path.name) for path in output.iterdir()):
        raise UserError(f"{output} holds other files. Choose a new or empty --output.")
    run = runs.find(model_dir or runs.SHIPPED_DIR)
    original = Model(run.folder)
    original.network = Network(run.classifier_file)  # not an int8 copy that the run may have
    with tempfile.TemporaryDirectory() as scratch:
        if run.is_shipped and not data_dir and not holds_data(DEFAULT_DATA_DIR):
            logger.warning(
                "There are no data, so DRAWN signs stand in. Real ones give a better model."
            )
            drawn.write_dataset(data_dir := Path(scratch, "drawings"))
        dataset, _ = data_for(run, data_dir)
        logger.info("%s\nData: %s", original, dataset.describe())

        target = Run(Path(scratch, "export"))
        target.folder.mkdir()
        _write_record(run, target, original)
        if kind == "tflite":
            exported = _write_tflite(run, target, original)
        else:
            exported = _write_int8(run, target, dataset)
        split = list(dataset.splits)[-1]
        evaluations = {
            title: Evaluation(split, score(model, dataset, split), None, len(model.classes), None)
            for title, model in [("The original", original), (f"As {kind}", exported)]
        }
        if target.is_finished:
            way = {
                "export": kind,
                "data_dir": Run(output).way_to(dataset.folder),
                "artwork_dir": None,
            }
            write_record(target.record_file, run.record | way)
        shutil.copytree(target.folder, output, dirs_exist_ok=True)
    return evaluations


def _write_record(run: Run, target: Run, model: Model) -> None:
    """Add all that a program needs to get from the networks' outputs to named signs."""
    thresholds = {
        "codes": [sign.code for sign in model.classes],
        "centring": model.calibration.centring,
        "answer_from": ANSWER_FROM,
        "margin": MARGIN,
        "locator": {
            "min_score": locator.MIN_SCORE,
            "typical_cells": locator.TYPICAL,
            "clear_from": reader.CLEAR,
            "trusted_score": TRUSTED_SCORE,
        },
    }
    write_record(target.model_file, read_record(run.model_file) | thresholds)


def _write_int8(run: Run, target: Run, dataset: Dataset) -> Model:
    from ..inference.quantisation import quantise_classifier

    split = next(iter(dataset.splits.values()))
    chosen = np.random.default_rng(0).permutation(len(split))[:CALIBRATION_IMAGES]
    quantise_classifier(run.classifier_file, target.classifier_file, split.images(np.sort(chosen)))
    # With its records, the folder serves as --model-dir.
    locators = run.locating.locator_file, run.locating.int8_locator_file
    for path in *locators, run.result_file, run.seen_file:
        if path.exists():
            shutil.copy(path, target.folder)
    return Model(target.folder)


def _write_tflite(run: Run, target: Run, original: Model) -> Model:
    from ..training import tflite

    classifier = tflite.classifier(run)
    target.classifier_file.with_suffix(".tflite").write_bytes(classifier)
    target.locator_file.with_suffix(".tflite").write_bytes(tflite.locator(run.locating))
    exported = copy(original)
    exported.network = tflite.Network(classifier)  # type: ignore[assignment]
    return exported

"""Scoring a run on labelled data, and writing its report."""

import logging
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from .. import runs
from ..config import load_config
from ..datasets import DEFAULT_DATA_DIR, SPLITS, Dataset, hold_out, holds_data, read_dataset
from ..datasets.material import Material
from ..errors import UserError
from ..evaluation import ALL, SYNTHETIC, Evaluation
from ..evaluation.crops import Scores, score
from ..evaluation.scenes import score_scenes
from ..inference.reader import Reader
from ..reporting.spreadsheet import csv_line
from ..runs import Run
from ..runs.seen import Seen
from ..signs import GTSRB, SignClass
from ..storage import check_replaceable, write_whole
from .seen import seen_by

logger = logging.getLogger(__name__)

PREDICTION_HEADINGS = "path,label,guess,confidence,label_probability,split,box"


def evaluate(
    model_dir: Path | None = None,
    data_dir: Path | None = None,
    split: str | None = None,
    predictions: Path | None = None,
    skip_unknown_classes: bool = False,
    gtsrb_ids: bool = False,
) -> Evaluation:
    """Score the split asked for, else test, else valid. No other is decoded."""
    if predictions:
        check_replaceable(predictions, PREDICTION_HEADINGS)
    run = runs.find(model_dir)
    reader = Reader(run.folder)
    for name in [split] if split else ["test", "valid"]:
        dataset, seen = data_for(run, data_dir, [name], split)
        if dataset.splits:
            break
    name = next((whole for whole in (ALL, SYNTHETIC) if whole in dataset.splits), name)
    if gtsrb_ids:
        dataset = replace(dataset, classes=list(map(_gtsrb_class, dataset.classes)), is_german=True)
    logger.info("%s\nData: %s", reader, dataset.describe())
    count = len(dataset.split(name))
    if skip_unknown_classes:
        known = {sign.name.lower() for sign in reader.classes}
        dataset = dataset.among(
            [i for i, sign in enumerate(dataset.classes) if sign.name.lower() in known]
        )
    evaluation = replace(
        _evaluate(reader, dataset, name, seen), skipped=count - len(dataset.split(name))
    )
    if predictions:
        parts = {name: evaluation.crops}
        if name == "train" and "valid" in dataset.splits:  # held out of the same files
            parts["valid"] = score(reader, dataset, "valid")
        _write_predictions(predictions, dataset, parts)
    return evaluation


def _gtsrb_class(sign: SignClass) -> SignClass:
    is_numbered = sign.name == f"Class {sign.id}" and sign.id < len(GTSRB)
    return GTSRB[sign.id] if is_numbered else sign


def _write_predictions(path: Path, dataset: Dataset, parts: dict[str, Scores]) -> None:
    rows = []
    for name, scores in parts.items():
        boxes = (
            box for scene in dataset.scenes.get(name, []) for box in scene.boxes[scene.labels >= 0]
        )
        for index, margin in enumerate(scores.label_margins()):
            file = (dataset.folder / scores.split.names[index]).as_posix()
            box = (
                " ".join(f"{edge:.0f}" for edge in next(boxes))
                if scores.split.is_cut[index]
                else ""
            )
            rows.append((margin, scores.row(index) | {"path": file, "split": name, "box": box}))
    lines = (csv_line(row.values()) for _, row in sorted(rows, key=lambda pair: pair[0]))
    write_whole(path, "".join([PREDICTION_HEADINGS + "\n", *lines]))


def report(
    model_dir: Path | None = None, data_dir: Path | None = None, output: Path | None = None
) -> Path:
    """Write a run's report again, and return where it is."""
    from ..reporting.report import write_report

    run = runs.find(model_dir)
    if output or run.is_shipped:
        check_replaceable(output := output or Path(run.report_file.name))
    dataset, _ = data_for(run, data_dir)
    logger.info("Data: %s", dataset.describe())
    write_report(run, dataset, evaluate_held_out(run, dataset), output or run.report_file)
    return output or run.report_file


def evaluate_held_out(
    run: Run, dataset: Dataset, material: Material | None = None
) -> list[Evaluation]:
    """Synthetic, validation, then test; the training images only where there are no others."""
    reader, evaluations = Reader(run.folder), []
    if material and material.artwork:
        scores = score(reader, material.dataset, material.synthetic_validation)
        evaluations.append(Evaluation(SYNTHETIC, scores, None, len(reader.classes), 0))
    names = [name for name in dataset.splits if name != "train"]
    names = names if names or evaluations else ["train"]
    return evaluations + [_evaluate(reader, dataset, name, run.seen) for name in names]


def data_for(
    run: Run,
    data_dir: Path | None = None,
    splits: Collection[str] = SPLITS,
    split: str | None = None,
) -> tuple[Dataset, Seen | None]:
    """Return data sized and divided as the run's were, and what the run saw.

    By default they are the very folder that it trained on. Other data are left whole, unless the
    `split` that the user asked for is "valid".
    """
    is_there = not run.is_shipped and run.data_dir.is_dir()
    folder = data_dir or (run.data_dir if is_there else DEFAULT_DATA_DIR)
    if not data_dir and folder.is_relative_to(Path.cwd()):
        folder = folder.relative_to(Path.cwd())
    if not data_dir and not run.is_shipped and run.artwork_dir and not holds_data(folder):
        return _synthetic(run, folder), run.seen
    dataset = read_dataset(folder, run.architecture.image_size, splits)
    seen = seen_by(run, dataset)
    if dataset.has_validation or "train" not in dataset.splits:
        return dataset, seen

    is_same_folder = is_there and folder.samefile(run.data_dir)
    if not seen and is_same_folder and "valid" in splits and "test" not in dataset.splits:
        raise UserError(
            f"{folder} has changed since {run.folder} was trained, and a run of that age does not "
            "record what it held out. Score it on other data, or use --split train for all these."
        )
    trained = np.isin(dataset.train.image_ids, seen.trained).mean() if seen else 0
    if split == "valid" or trained > (0 if is_same_folder else 0.5):
        fraction, min_tracks = (run.settings[f"validation.{k}"] for k in ("fraction", "min_tracks"))
        return hold_out(dataset, fraction, min_tracks, seen), seen
    return dataset if split or "test" in dataset.splits else dataset.renamed("train", ALL), seen


def _synthetic(run: Run, folder: Path) -> Dataset:
    """For a run that was trained on artwork alone."""
    config = load_config(artwork=run.artwork_dir, model=run.architecture.model_dump())
    material = Material.gather(config, Dataset.empty(folder))
    return replace(material.dataset, splits={SYNTHETIC: material.synthetic_validation})


def _evaluate(reader: Reader, dataset: Dataset, name: str, seen: Seen | None) -> Evaluation:
    crops, scenes = score(reader, dataset, name), dataset.scenes.get(name)
    trained_on = int(np.isin(crops.split.image_ids, seen.trained).sum()) if seen else None
    found = score_scenes(reader, dataset, scenes) if scenes else None
    return Evaluation(name, crops, found, len(reader.classes), trained_on)

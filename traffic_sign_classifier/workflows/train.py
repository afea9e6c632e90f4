"""The whole job: load, train, export, calibrate, score, report."""

import time
from pathlib import Path
from typing import Any

from .. import cluster, runs
from ..config import Config, Shape, load_config
from ..datasets import DEFAULT_DATA_DIR, Dataset, holds_data, load_dataset
from ..datasets.symmetries import flip_table
from ..errors import UserError
from ..evaluation.crops import score_held_out
from ..inference.classifier import Classifier
from ..inference.confidence import calibrate
from ..inference.network import Network
from ..runs import Run
from ..storage import write_record, write_whole
from ..terminal import clock, say

SECONDS_TO_WAIT_FOR_CHIEF = 600


def train(config: Config | None = None) -> Run:
    """Start the run that these settings and data make, or resume it. Returns it, finished."""
    config = config or load_config()
    is_chief = cluster.from_environment().is_chief
    parent = runs.find(config.init_from) if config.init_from else None
    if parent:
        config = _with_shape_of(parent, config)
    dataset = _training_data(config)
    flip_table(dataset, config)  # refuses unknown class names while that is still quick

    identity = _identity(config, dataset, parent)
    run = Run(config.model_dir or runs.folder_for(identity, config.preset))
    _announce(config, dataset, run)
    if not is_chief:
        return _assist(config, dataset, run, identity, parent)

    with run.claimed(identity, dataset.folder, preset=config.preset, classes=dataset.classes):
        if run.is_finished:
            say("This run is already finished. Change a setting, such as --seed, for a new one.")
            return run

        from ..training.classifier import classifier_job
        from ..training.loop import fit

        started = time.monotonic()
        job = classifier_job(config, dataset, run.folder, parent)
        fit(job)
        seconds = time.monotonic() - started

        say(f"Trained in {clock(seconds)}. Exporting, scoring and writing the report.")
        from ..reporting.report import write_report
        from ..training.export import export

        onnx = export(
            job.estimator(), config.model.image_size, "logits", run.folder / "saved_model"
        )
        write_whole(run.folder / "model.onnx", onnx)
        _calibrate(run, dataset)
        scores = score_held_out(Classifier(run.folder), dataset)
        write_report(run, dataset, scores)
        summaries = {name: each.summary() for name, each in scores.items()}
        run.finish({"steps": job.total_steps, "training_seconds": seconds, "scores": summaries})
    return run


def demo(folder: Path = runs.DEMO_DIR) -> Run:
    """Train on drawn signs as on any others."""
    say("This demo trains on signs that it draws itself. Its scores say nothing of real photos.")
    config = load_config(preset="demo", data_dir=folder / "drawings", model_dir=folder)
    old = Run(folder)
    is_demo = old.is_started and old.record["preset"] == "demo"
    if is_demo and any(old.settings.get(key) != value for key, value in config.recipe().items()):
        config = config.model_copy(update={"model_dir": None})  # configs.yml was edited since
    draw_demo_data(folder)
    return train(config)


def draw_demo_data(folder: Path = runs.DEMO_DIR) -> Path:
    from ..datasets.synthetic.drawn import write_dataset

    drawings, staging = folder / "drawings", folder / ".drawings"
    if not drawings.exists():
        if Run(folder).is_started:
            raise UserError(f"{folder} holds another run. Choose another --model-dir.")
        write_dataset(staging)
        staging.replace(drawings)
    return drawings


def train_locator(config: Config, folder: Path) -> Path:
    """Train a locator in `folder`. Returns its ONNX file."""
    dataset = _training_data(config, splits=("train", "valid"))
    if not dataset.is_gtsrb:
        raise UserError(
            f"The locator needs GTSRB, whose outlines it knows; {dataset.folder} is not."
        )
    with Run(folder).claimed(_identity(config, dataset), dataset.folder, preset=config.preset):
        from ..training.export import export
        from ..training.locator import locator_job
        from ..training.loop import fit

        job = locator_job(config, dataset, folder)
        fit(job)
        onnx = export(job.estimator(), None, "cells", folder / "saved_model")
        write_whole(folder / "locator.onnx", onnx)
    return folder / "locator.onnx"


def _identity(config: Config, dataset: Dataset, parent: Run | None = None) -> runs.Identity:
    origin = runs.digest(parent.settings) if parent else None
    return config.recipe() | {"data": dataset.digest[:16], "init_from": origin}


def _training_data(config: Config, **options: Any) -> Dataset:
    if config.data_dir == DEFAULT_DATA_DIR and not holds_data(config.data_dir):
        from ..datasets.download import download

        say(f"{config.data_dir} holds no data set, so GTSRB is fetched (365 MB).")
        download(config.data_dir)
    dataset = load_dataset(config.data_dir, **config.data_options(), **options)
    if len(set(dataset.train.labels.tolist())) < 2:
        raise UserError(f"Training needs two classes or more. Found: {dataset.describe()}")
    return dataset


def _with_shape_of(parent: Run, config: Config) -> Config:
    """Weights fit only the network that they were trained in."""
    if not (parent.folder / "checkpoints").is_dir():
        raise UserError(f"{parent.folder} has no checkpoints to start from.")
    shape = {name: parent.settings[f"model.{name}"] for name in Shape.model_fields}
    shape["dropout"] = config.model.dropout
    overrides = [*config.overrides, f"the network's shape from {parent.folder}"]
    return config.model_copy(update={"model": Shape(**shape), "overrides": overrides})


def _announce(config: Config, dataset: Dataset, run: Run) -> None:
    shape, steps = config.model, config.total_steps(len(dataset.train))
    say(
        f"Data: {dataset.describe()}\n"
        f"Network: DenseNet, blocks {'/'.join(map(str, shape.blocks))}, growth {shape.growth}, "
        f"{shape.layer} layers, {shape.image_size} px\n"
        f"Recipe: {steps * config.batch_size / len(dataset.train):.3g} epochs ({steps:,} steps of "
        f"{config.batch_size}), {config.optimizer} at {config.learning_rate:g}, "
        f"seed {config.seed}\n"
        f"Overrides of configs.yml: {', '.join(config.overrides) or 'none'}\n"
        f"Run: {run.folder}"
    )


def _assist(
    config: Config, dataset: Dataset, run: Run, identity: runs.Identity, parent: Run | None
) -> Run:
    """A worker other than the chief trains in step with it, and writes nothing."""
    say("Waiting for the chief.")
    deadline = time.monotonic() + SECONDS_TO_WAIT_FOR_CHIEF
    while not run.is_started:
        if time.monotonic() > deadline:
            raise UserError(f"No chief began {run.folder}. Workers must share folder and settings.")
        time.sleep(0.2)
    run.check_is(identity)
    if not run.is_finished:
        from ..training.classifier import classifier_job
        from ..training.loop import fit

        fit(classifier_job(config, dataset, run.folder, parent))
    return run


def _calibrate(run: Run, dataset: Dataset) -> None:
    split = dataset.splits.get("valid", dataset.train).thinned()
    images = split.images()
    calibration = calibrate(Network(run.folder / "model.onnx")(images), split.labels)
    record = {"image_size": images.shape[1], **calibration._asdict(), "classes": dataset.classes}
    write_record(run.folder / "model.json", record)

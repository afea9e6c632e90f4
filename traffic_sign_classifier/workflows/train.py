"""The whole job: load, train, export, calibrate, score, report."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import cluster, runs
from ..config import Config, load_config
from ..datasets import DEFAULT_DATA_DIR, Dataset, format1, hold_out, holds_data, read_dataset
from ..datasets.material import Material
from ..datasets.symmetries import flip_table
from ..errors import UserError
from ..runs import Run
from ..storage import write_whole
from ..terminal import clock
from .calibrate import false_alarms, write_model_record
from .evaluate import evaluate_held_out
from .installation import require_tensorflow
from .seen import seen_by, seen_in

logger = logging.getLogger(__name__)

SECONDS_TO_WAIT_FOR_CHIEF = 600


def train(config: Config | None = None) -> Run:
    """Start the run that these settings and data make, or resume it. Returns it, finished."""
    config = config or load_config()
    require_tensorflow()
    parent = runs.find(config.init_from) if config.init_from else None
    earlier = _with_architecture_of(parent, config.in_format_1())
    config = _with_architecture_of(parent, config)
    if earlier != config and _has_run_of_format_1(earlier):
        logger.info("This run began with an earlier release's defaults, and keeps them.")
        config = earlier
    undivided = _read_data(config)
    inherited = seen_by(parent, undivided) if parent else None
    if parent and not inherited:
        logger.warning(
            "%s does not say what it trained on, and its data have changed. Validation may hold "
            "images that it has seen.", parent.folder,
        )  # fmt: skip
    divide = partial(hold_out, undivided, config.validation.fraction, config.validation.min_tracks)
    material = Material.gather(config, divide(inherited))
    flip_table(material.dataset, config)  # refuses unknown class names while that is still quick

    origin = runs.digest(parent.record["settings"]) if parent else None
    identity = config.recipe() | material.digests() | {"init_from": origin}
    run = _run_for(config, identity, undivided)
    own = run.seen
    if run.is_started and run.record["format"] == 1 and (old := format1.seen_by(run, undivided)):
        identity["data"], own = run.settings["data"], old
    if own and not run.differences(identity):
        drawn = {"classes": material.dataset.classes, "is_german": material.dataset.is_german}
        material = replace(material, dataset=replace(divide(own), **drawn))  # type: ignore[arg-type]
    _announce(material, run)
    if not cluster.from_environment().is_chief:
        return _assist(material, run, identity, parent)

    classes = [(sign.id, sign.name) for sign in material.dataset.classes]
    artwork = config.artwork and run.way_to(config.artwork)
    with run.claimed(
        identity, config.data_dir, preset=config.preset, classes=classes, artwork_dir=artwork
    ):
        if not run.seen_file.exists():
            seen_in(material.dataset, inherited).save(run.seen_file)
        if not run.is_finished:
            _train_and_report(material, run, parent, divide(run.seen))
        elif all(path.exists() for path in _exports(material, run)):
            logger.info(
                "This run is already finished. Change a setting, such as --seed, for a new one."
            )
        elif not any(run.checkpoints.glob(f"*-{run.result['steps']}.index")):
            raise UserError(
                f"{run.folder} has lost its model and last checkpoint. Delete it to train again."
            )
        else:
            logger.info("This run is finished, but its model is missing. Exporting it again.")
            _fit_and_export(material, run, parent)
    return run


def _train_and_report(material: Material, run: Run, parent: Run | None, real: Dataset) -> None:
    seconds = _fit_and_export(material, run, parent)
    logger.info("Trained in %s. Scoring, and writing the report.", clock(seconds))
    from ..reporting.report import write_report

    evaluations = evaluate_held_out(run, real, material)
    write_report(run, material.dataset, evaluations, run.report_file)
    steps = material.config.total_steps(material.images_per_epoch)
    scores = {each.split: each.summary() for each in evaluations}
    run.finish({"steps": steps, "training_seconds": seconds, "scores": scores})
    runs.link_latest(run)


def _fit_and_export(material: Material, run: Run, parent: Run | None) -> float:
    """The locator comes first, as the classifier learns from its false alarms. Returns seconds."""
    from ..training.classifier import classifier_job
    from ..training.export import export
    from ..training.locator import OUTPUTS, locator_job
    from ..training.loop import fit

    is_chief, started = cluster.from_environment().is_chief, time.monotonic()
    if run.locator_file in _exports(material, run):
        draft = Run(run.locator_dir)
        for stage, alarms in (draft, None), (run, partial(false_alarms, material, draft, "train")):
            if not stage.locator_file.exists():
                fit(job := locator_job(material, run, parent, alarms))
                if is_chief:
                    write_whole(
                        stage.locator_file,
                        export(job.estimator(), None, OUTPUTS, draft.saved_model),
                    )
                _wait_for_chief(stage.locator_file.exists, run)

    fit(job := classifier_job(material, run, parent, partial(false_alarms, material, run, "train")))
    seconds = time.monotonic() - started
    if is_chief:
        onnx = export(
            job.estimator(), material.config.model.image_size, ["logits"], run.saved_model
        )
        write_whole(run.classifier_file, onnx)
        if not (run.is_finished and run.model_file.exists()):
            write_model_record(material, run)
    return seconds


def _exports(material: Material, run: Run) -> list[Path]:
    has_locator = (
        material.boxed_signs and material.config.locator.epochs and run.record["format"] > 1
    )
    return [run.classifier_file, run.model_file] + [run.locator_file] * bool(has_locator)


def _read_data(config: Config) -> Dataset:
    folder = config.data_dir
    is_default = folder == DEFAULT_DATA_DIR
    if (is_default or (config.artwork and folder.is_dir())) and not holds_data(folder):
        if config.artwork:
            return Dataset.empty(folder)
        from ..datasets.download import download

        logger.info("%s holds no data set, so GTSRB is fetched (365 MB).", folder)
        download(folder)
    return read_dataset(folder, config.model.image_size)


def _run_for(config: Config, identity: runs.Identity, undivided: Dataset) -> Run:
    """Runs are known by their records, as a new setting changes the digest in a folder's name."""
    if config.model_dir:
        return Run(config.model_dir)
    recipe = {key: value for key, value in identity.items() if key != "data"}
    for run in runs.all_runs():
        if run.is_named_for_itself and not run.differences(recipe):
            is_old = run.record["format"] == 1
            if format1.seen_by(run, undivided) if is_old else not run.differences(identity):
                return run
    return Run(runs.MODELS_DIR / f"{config.preset or 'default'}-{runs.digest(identity)}")


def _has_run_of_format_1(config: Config) -> bool:
    if config.artwork or config.backgrounds:
        return False
    return any(
        run.is_started
        and run.record["format"] == 1
        and (config.model_dir or run.is_named_for_itself)
        and not run.differences(config.recipe())
        and format1.seen_by(run, _read_data(config))
        for run in ([Run(config.model_dir)] if config.model_dir else runs.all_runs())
    )


def _with_architecture_of(parent: Run | None, config: Config) -> Config:
    """Weights fit only the network that they were trained in."""
    if not parent:
        return config
    if not parent.checkpoints.is_dir():
        raise UserError(f"{parent.folder} has no checkpoints to start from.")
    model = parent.architecture.model_copy(update={"dropout": config.model.dropout})
    overrides = [*config.overrides, f"the network's shape from {config.init_from}"]
    return config.model_copy(update={"model": model, "overrides": overrides})


def _announce(material: Material, run: Run) -> None:
    config, model = material.config, material.config.model
    steps = config.total_steps(material.images_per_epoch)
    logger.info(
        f"{material.describe()}\n"
        f"Network: DenseNet, blocks {'/'.join(map(str, model.blocks))}, growth {model.growth}, "
        f"{model.layer} layers, {model.image_size} px\n"
        f"Recipe: {steps * config.batch_size / material.images_per_epoch:.3g} epochs ({steps:,} "
        f"steps of {config.batch_size}), {config.optimizer} at {config.learning_rate:g}, "
        f"seed {config.seed}\n"
        f"Overrides of configs.yml: {', '.join(config.overrides) or 'none'}\n"
        f"Run: {run.folder}"
    )


def _assist(material: Material, run: Run, identity: runs.Identity, parent: Run | None) -> Run:
    """A worker other than the chief trains in step with it, and writes nothing."""
    logger.info("Waiting for the chief.")
    _wait_for_chief(lambda: run.is_started, run)
    run.check_is(identity)
    if not run.is_finished:
        _fit_and_export(material, run, parent)
    return run


def _wait_for_chief(is_done: Callable[[], bool], run: Run) -> None:
    deadline = time.monotonic() + SECONDS_TO_WAIT_FOR_CHIEF
    while not is_done():
        if time.monotonic() > deadline:
            raise UserError(
                f"No chief is at work in {run.folder}. Workers must share folder and settings."
            )
        time.sleep(0.2)

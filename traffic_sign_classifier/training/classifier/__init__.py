"""The job of training a sign classifier."""

from pathlib import Path

import tensorflow as tf

from ...config import Config
from ...datasets import Dataset
from ...datasets.symmetries import flip_table
from ...runs import Run
from ..loop import Job, choose_dtype
from .input_fn import evaluation_batches, training_batches
from .model_fn import make_model_fn


def classifier_job(
    config: Config, dataset: Dataset, folder: Path, parent: Run | None = None
) -> Job:
    total_steps = config.total_steps(len(dataset.train))
    # Every checkpoint is validated, which must not take longer as the data grow.
    valid = dataset.splits.get("valid", dataset.train.subset(slice(0))).thinned()
    return Job(
        config,
        folder,
        total_steps,
        make_model_fn(config, len(dataset.classes), total_steps, choose_dtype(config)),
        lambda shard, first: training_batches(
            dataset.train, flip_table(dataset, config), config, shard, first
        ),
        lambda: evaluation_batches(valid),
        _warm_start(parent, dataset) if parent else None,
    )


def _warm_start(parent: Run, dataset: Dataset) -> tf.estimator.WarmStartSettings:
    """The network's variables, but not the optimiser's, nor the head for other classes."""
    layers = "" if parent.classes == dataset.classes else "(?!head)"
    variables = f"densenet/{layers}.*/(kernel|bias|gamma|beta|moving_mean|moving_variance):0$"
    return tf.estimator.WarmStartSettings(str(parent.folder / "checkpoints"), [variables])

"""The job of training the locator, which marks signs whatever their class."""

import math
from collections.abc import Callable

import tensorflow as tf

from ...datasets.material import VALIDATION_SEED, Material
from ...media.images import Pixels
from ...runs import Run
from ..checkpoints import warm_start
from ..loop import Job, Shard, choose_dtype
from .input_fn import window_batches
from .model_fn import STAGES, make_model_fn

OUTPUTS = list(STAGES)
DRAFT_SHARE = 0.3  # of the steps
VALIDATION_BATCHES = 12


def locator_job(
    material: Material,
    run: Run,
    parent: Run | None = None,
    false_alarms: Callable[[], Pixels | None] | None = None,
) -> Job:
    """With no `false_alarms`, the job stops at a draft, in which they can be looked for."""
    recipe = material.config.locator
    total_steps = recipe.total_steps(material.boxed_signs)
    shared = recipe.model_dump(include={"batch_size", "learning_rate", "weight_decay"})
    config = material.config.model_copy(update=shared | {"optimizer": "muon", "schedule": "linear"})

    def training_input(shard: Shard, first: int) -> tf.data.Dataset:
        return window_batches(
            material.window_maker("train", false_alarms() if false_alarms else None),
            config.seed,
            shard,
            first,
        )

    def validation_input() -> tf.data.Dataset:
        batches = window_batches(material.window_maker("valid"), VALIDATION_SEED, Shard(16), 0)
        return batches.take(VALIDATION_BATCHES)

    run.locator_dir.mkdir(exist_ok=True)
    model_fn = make_model_fn(config, total_steps, choose_dtype(config))
    start = warm_start(Run(parent.locator_dir).checkpoints, "locator/") if parent else None
    steps = total_steps if false_alarms else math.ceil(DRAFT_SHARE * total_steps)
    title = "Locator" if false_alarms else "Locator, draft"
    return Job(
        title, config, run.locator_dir, steps, model_fn, training_input, validation_input, start
    )

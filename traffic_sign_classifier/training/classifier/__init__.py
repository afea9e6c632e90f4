"""The job of training a sign classifier."""

from collections.abc import Callable
from functools import cache

import tensorflow as tf

from ...datasets.material import Material
from ...datasets.symmetries import flip_table
from ...errors import UserError
from ...media.images import Pixels
from ...runs import Run
from ...signs import SignClass
from ..checkpoints import warm_start
from ..loop import Job, Shard, choose_dtype
from .input_fn import evaluation_batches, training_batches
from .model_fn import make_model_fn


def classifier_job(
    material: Material,
    run: Run,
    parent: Run | None = None,
    false_alarms: Callable[[], Pixels | None] = lambda: None,
) -> Job:
    config, dataset = material.config, material.dataset
    total_steps = config.total_steps(material.images_per_epoch)
    maker = cache(lambda: material.crop_maker("train", false_alarms()))

    def training_input(shard: Shard, first: int) -> tf.data.Dataset:
        flips = flip_table(dataset, config)
        return training_batches(material.real("train"), flips, maker(), config, shard, first)

    def validation_input() -> tf.data.Dataset:
        # Every checkpoint is validated, which must not take longer as the data grow.
        valid = material.real("valid").thinned()
        return evaluation_batches(
            valid or material.synthetic_validation if material.artwork else valid
        )

    model_fn = make_model_fn(config, len(dataset.classes), total_steps, choose_dtype(config))
    # The head is renewed for other classes.
    is_same = parent and parent.classes == [
        SignClass(sign.id, sign.name) for sign in dataset.classes
    ]
    layers = "densenet/" if is_same else "densenet/(?!head)"
    start = warm_start(parent.checkpoints, layers) if parent else None
    if parent and not start:
        raise UserError(f"{parent.folder} has no checkpoints to start from.")
    return Job(
        "Training",
        config,
        run.folder,
        total_steps,
        model_fn,
        training_input,
        validation_input,
        start,
    )

"""The one training loop: on a CPU, on one or several GPUs, or on several machines."""

import logging
import os
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import tensorflow as tf

from .. import cluster
from ..config import Config
from ..errors import UserError
from ..parallel import usable_cores
from ..progress import progress
from ..runs.history import History
from . import checkpoints, hooks
from .processor import has_bfloat16

logger = logging.getLogger(__name__)
v1 = tf.compat.v1
Modes = tf.estimator.ModeKeys
ModelFn = Callable[[tf.Tensor, tf.Tensor, str], tf.estimator.EstimatorSpec]

ENDLESS = 2**40  # batches
_key_bases = count(step=1000)


class Shard(NamedTuple):
    """One worker's part in training."""

    batch_size: int
    worker: int = 0
    workers: int = 1


@dataclass(frozen=True)
class Job:
    """What to train. The loop knows nothing of signs."""

    title: str
    config: Config
    folder: Path
    total_steps: int
    model_fn: ModelFn
    training_input: Callable[[Shard, int], tf.data.Dataset]  # from this batch on
    validation_input: Callable[[], tf.data.Dataset]
    warm_start: tf.estimator.WarmStartSettings | None = None

    @property
    def checkpoints(self) -> Path:
        return self.folder / "checkpoints"

    def saved_step(self) -> int:
        return checkpoints.saved_step(self.checkpoints)

    def estimator(self, strategy: Any = None) -> tf.estimator.Estimator:
        """With no strategy, an Estimator for this process alone, whatever TF_CONFIG says."""
        hidden = None if strategy else os.environ.pop("TF_CONFIG", None)
        # One CPU op fills the cores, so ops run in turn in this thread, with no hand-overs.
        is_cpu = not strategy and not tf.config.list_physical_devices("GPU")
        session = v1.ConfigProto(allow_soft_placement=True, inter_op_parallelism_threads=-1)
        run_config = tf.estimator.RunConfig(
            session_config=session if is_cpu else None,
            model_dir=str(self.checkpoints),
            tf_random_seed=self.config.seed,
            train_distribute=strategy,
            save_summary_steps=None,  # the chief's hooks write summaries and checkpoints
            save_checkpoints_secs=None,
            save_checkpoints_steps=None,
            log_step_count_steps=None,
            keep_checkpoint_max=2,
        )
        if hidden:
            os.environ["TF_CONFIG"] = hidden
        return tf.estimator.Estimator(
            self.model_fn, config=run_config, warm_start_from=self.warm_start
        )


def choose_dtype(config: Config) -> tf.DType:
    """Also says which device does the work."""
    gpus = len(tf.config.list_physical_devices("GPU"))
    if config.precision == "bfloat16" and not (gpus or has_bfloat16()):
        raise UserError("precision: this processor has no bfloat16. Set it to auto.")
    wanted = config.precision == "auto" and not gpus and has_bfloat16()
    dtype = tf.bfloat16 if wanted or config.precision == "bfloat16" else tf.float32
    device = f"GPU × {gpus}" if gpus else f"CPU, {usable_cores()} cores"
    logger.info(f"Device: {device}, {dtype.name}")
    if gpus:  # TensorFlow's own warning is off, with the rest of its log
        logger.warning("A GPU newer than TensorFlow 2.15 may first compile for half an hour.")
    return dtype


def fit(job: Job) -> None:
    """Train up to the last step, going on from the newest checkpoint."""
    if cluster.from_environment().is_chief:
        checkpoints.drop_damaged(job.checkpoints)
    first_step = job.saved_step()
    if first_step >= job.total_steps:
        return
    if first_step:
        logger.info(f"Resuming at step {first_step:,} of {job.total_steps:,}.")
    try:
        # The graph is for the strategy, which in eager mode starts a server of its own.
        with tf.Graph().as_default(), _event_files(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "To make it possible to preserve tf.data options")
            is_stopped = _train_and_evaluate(job, first_step)
    except (hooks.Diverged, tf.errors.InvalidArgumentError) as error:
        if isinstance(error, tf.errors.OpError) and "SelfAdjointEig" not in error.message:
            raise  # Muon's eigendecomposition is the one op that a NaN makes fail
        raise UserError(
            f"The loss became NaN. The checkpoint of step {job.saved_step():,} is kept. "
            "Try a lower --learning-rate."
        ) from error
    except (tf.errors.ResourceExhaustedError, MemoryError) as error:
        raise UserError(
            f"Out of disk space or memory. The checkpoint of step {job.saved_step():,} is kept. "
            "Make room, and run this again."
        ) from error
    except tf.errors.OpError as error:
        if cluster.from_environment().all_answer():
            raise
        raise UserError(hooks.LOST_WORKER) from error
    if is_stopped:
        logger.info(f"Stopped, and saved at step {job.saved_step():,}. The same command resumes.")
        raise KeyboardInterrupt


@contextmanager
def _event_files() -> Iterator[None]:
    """Closes them at the end. On a full disk their threads raise MemoryError, as the loop will."""
    report = threading.excepthook
    threading.excepthook = lambda failure: failure.exc_type is MemoryError or report(failure)
    try:
        yield
    finally:
        v1.summary.FileWriterCache.clear()
        threading.excepthook = report


def _train_and_evaluate(job: Job, first_step: int) -> bool:
    """Returns whether a signal asked to stop."""
    config, team = job.config, cluster.from_environment()
    workers, is_chief = len(team.addresses), team.is_chief
    history = History(job.folder / "history.csv" if is_chief else None)
    validation = hooks.Validation(history, job.total_steps)
    stopper = hooks.StopOnSignal()

    def training_input(input_context: tf.distribute.InputContext | None = None) -> tf.data.Dataset:
        context = input_context or tf.distribute.InputContext()
        replicas, pipelines = context.num_replicas_in_sync, context.num_input_pipelines
        if config.batch_size % replicas:
            raise UserError(
                f"batch_size and locator.batch_size must be multiples of the {replicas} devices."
            )
        shard = Shard(config.batch_size // replicas, context.input_pipeline_id, pipelines)
        return _untuned(job.training_input(shard, first_step * replicas // pipelines))

    def validation_input() -> tf.data.Dataset:
        return _untuned(job.validation_input())

    def validate() -> None:
        validation.export(job.estimator().evaluate(validation_input))

    with progress(job.title) as advance:
        train_hooks = [
            hooks.Progress(job.total_steps, config.batch_size, history, advance),
            stopper,
        ]
        if workers > 1:
            train_hooks.append(hooks.WatchWorkers(team, job.total_steps - first_step))
        if is_chief:
            # In a cluster, `train_and_evaluate` leaves evaluation to a machine of its own.
            train_hooks += _writers(job, [hooks.AfterSave(validate)] if workers > 1 else [])
        # A worker that stopped to save would leave the others waiting for it.
        with stopper.listening() if workers <= 1 else nullcontext():
            tf.estimator.train_and_evaluate(
                job.estimator(_strategy(workers)),
                tf.estimator.TrainSpec(training_input, job.total_steps, train_hooks),
                tf.estimator.EvalSpec(
                    validation_input, steps=None, exporters=validation, throttle_secs=0
                ),
            )
    return stopper.requested


def _untuned(batches: tf.data.Dataset) -> tf.data.Dataset:
    """The autotuner's thread can miss that its session has closed, and sleep on for a minute."""
    options = tf.data.Options()
    options.autotune.enabled = False
    return batches.with_options(options)


def _strategy(workers: int) -> Any:
    if workers > 1:
        # The workers' servers outlive a job and remember the shape behind each key, so the next
        # job needs keys of its own. TensorFlow has no public way to ask for them.
        strategy = v1.distribute.experimental.MultiWorkerMirroredStrategy
        strategy._collective_key_base = next(_key_bases)
        return strategy()
    return (
        v1.distribute.MirroredStrategy()
        if len(tf.config.list_physical_devices("GPU")) > 1
        else None
    )


def _writers(job: Job, listeners: list[Any]) -> list[tf.estimator.SessionRunHook]:
    folder = str(job.checkpoints)
    return [
        hooks.Summaries(job.config.summary_steps, folder),
        hooks.Saver(
            folder,
            save_secs=job.config.checkpoint_seconds,
            listeners=[hooks.FiniteWeights(), *listeners],
            save_graph_def=False,
        ),
    ]

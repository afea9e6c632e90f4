"""What happens beside the training steps: progress, history, safe checkpoints, stopping."""

import logging
import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import tensorflow as tf

from ..cluster import Cluster
from ..progress import Advance
from ..runs.history import History

logger = logging.getLogger(__name__)
v1 = tf.compat.v1

HISTORY_POINTS = 200
LOST_WORKER = "Lost touch with a worker. Start all of them again to resume."


class Diverged(Exception):
    """The loss or a weight is no longer a number."""


class Progress(tf.estimator.SessionRunHook):
    """Shows and records the loss. It runs before the saver, so a NaN is never saved."""

    def __init__(self, total_steps: int, batch_size: int, history: History, advance: Advance):
        self.total_steps, self.batch_size = total_steps, batch_size
        self.history, self.advance = history, advance
        self.every = max(1, min(total_steps // HISTORY_POINTS, 100))

    def after_create_session(self, session: tf.compat.v1.Session, coord: Any) -> None:
        # Counted here: read beside the training step, the variable may be before or after it.
        self.step = self.first_step = int(session.run(v1.train.get_global_step()))
        self.fetch = tf.estimator.SessionRunArgs(v1.get_collection(v1.GraphKeys.LOSSES)[-1])
        self.losses: list[float] = []
        self.started = time.monotonic()
        self.history.rewind(self.step)

    def before_run(self, run_context: Any) -> tf.estimator.SessionRunArgs:
        return self.fetch

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if not math.isfinite(run_values.results):
            raise Diverged
        self.step += 1
        self.losses.append(float(run_values.results))
        loss = sum(self.losses) / len(self.losses)
        speed = (self.step - self.first_step) * self.batch_size / (time.monotonic() - self.started)
        self.advance(self.step, self.total_steps, f"loss {loss:.3f}  {speed:,.0f} images/s")
        if self.step % self.every == 0 or self.step == self.total_steps:
            self.history.add(self.step, loss=loss)
            self.losses = []


class Saver(tf.estimator.CheckpointSaverHook):
    """Counts its interval from the end of a save, so slow validation cannot starve training."""

    def _save(self, session: tf.compat.v1.Session, step: int) -> bool:
        should_stop = super()._save(session, step)
        self._timer.update_last_triggered_step(step)
        return should_stop


class FiniteWeights(tf.estimator.CheckpointSaverListener):
    """A step with a finite loss can still leave weights that are not."""

    def before_save(self, session: tf.compat.v1.Session, global_step_value: int) -> None:
        if not all(np.isfinite(values).all() for values in session.run(v1.global_variables())):
            raise Diverged


class AfterSave(tf.estimator.CheckpointSaverListener):
    def __init__(self, action: Callable[[], None]) -> None:
        self.action = action

    def after_save(self, session: tf.compat.v1.Session, global_step_value: int) -> None:
        if global_step_value:
            self.action()


class Validation(tf.estimator.Exporter):
    """Records each evaluation. Exporters are how `train_and_evaluate` hands its results over."""

    name = "validation"

    def __init__(self, history: History, total_steps: int) -> None:
        self.history, self.total_steps = history, total_steps

    def export(self, eval_result: dict[str, Any], **_: Any) -> None:
        if not (eval_result.get("accuracy") or eval_result.get("image_loss")):
            return  # there are no validation images
        step, loss, accuracy = (eval_result[k] for k in ("global_step", "image_loss", "accuracy"))
        self.history.add(step, valid_loss=loss, valid_accuracy=accuracy)
        logger.info(
            f"Step {step:,} of {self.total_steps:,}: validation {accuracy:.2%}, loss {loss:.3f}"
        )


class StopOnSignal(tf.estimator.SessionRunHook):
    """Ctrl-C and SIGTERM end the loop in good order: an exception would skip the last save."""

    requested = False

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if self.requested:
            run_context.request_stop()

    @contextmanager
    def listening(self) -> Iterator[None]:
        def request(*_: object) -> None:
            self.requested = True

        is_main = threading.current_thread() is threading.main_thread()  # only it gets signals
        numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
        before = {number: signal.signal(number, request) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


class WatchWorkers(tf.estimator.SessionRunHook):
    """Ends the process if a worker dies. TensorFlow would wait for it for ever, in native code."""

    def __init__(self, team: Cluster, steps: int) -> None:
        self.team, self.steps_left = team, steps

    def after_create_session(self, session: tf.compat.v1.Session, coord: Any) -> None:
        threading.Thread(target=self._watch, daemon=True).start()

    def after_run(self, run_context: Any, run_values: Any) -> None:
        self.steps_left -= 1

    def _watch(self) -> None:
        misses = 0
        while self.steps_left:  # after the last step, workers leave as they please
            misses = 0 if self.team.all_answer() else misses + 1
            if misses == 3:
                logger.error(f"Error: {LOST_WORKER}")
                os._exit(1)
            time.sleep(1)


class Summaries(tf.estimator.SummarySaverHook):
    """Writes all of the graph's summaries, which do not yet exist when the hook is made."""

    def __init__(self, every: int, folder: str) -> None:
        super().__init__(every, output_dir=folder, summary_op=[])

    def begin(self) -> None:
        self._summary_op = v1.summary.merge_all()
        super().begin()

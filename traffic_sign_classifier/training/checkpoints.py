"""Finding the newest checkpoint that is whole."""

import logging
import re
import shutil
from pathlib import Path

import tensorflow as tf

from ..storage import write_whole

logger = logging.getLogger(__name__)

WEIGHTS = ".*/(kernel|bias|gamma|beta|moving_mean|moving_variance)"


def saved_step(folder: Path) -> int:
    whole = newest_whole(folder)
    return _step(whole) if whole else 0


def newest_whole(folder: Path) -> Path | None:
    return next(filter(_is_whole, reversed(_listed(folder))), None)


def warm_start(folder: Path, layers: str) -> tf.estimator.WarmStartSettings | None:
    """Start from the weights whose names begin like `layers`, without the optimiser's state."""
    checkpoint = newest_whole(folder)
    return (
        tf.estimator.WarmStartSettings(str(checkpoint), [f"{layers}{WEIGHTS}:0$"])
        if checkpoint
        else None
    )


def save_weights(folder: Path, target: Path) -> None:
    """Copy the newest checkpoint without the optimiser's state, which is two thirds of it."""
    reader = tf.train.load_checkpoint(str(newest_whole(folder)))
    names = [name for name in reader.get_variable_to_shape_map() if re.fullmatch(WEIGHTS, name)]
    names.append("global_step")
    target.mkdir(parents=True)
    prefix = str(target / f"model.ckpt-{saved_step(folder)}")
    tensors = [reader.get_tensor(name) for name in names]
    tf.raw_ops.SaveV2(
        prefix=prefix, tensor_names=names, shape_and_slices=[""] * len(names), tensors=tensors
    )


def drop_damaged(folder: Path) -> None:
    """Point TensorFlow at the newest whole checkpoint, and set any newer one aside."""
    for half_written in folder.glob("*_temp"):
        shutil.rmtree(half_written)
    listed = _listed(folder)
    while listed and not _is_whole(listed[-1]):
        logger.warning("The checkpoint of step %d is damaged, and is set aside.", _step(listed[-1]))
        for file in folder.glob(f"{listed.pop().name}.*"):
            file.replace(file.with_name(f"damaged-{file.name}"))
    if listed:
        state = [f'all_model_checkpoint_paths: "{each.name}"' for each in listed]
        write_whole(
            folder / "checkpoint",
            "\n".join([f'model_checkpoint_path: "{listed[-1].name}"', *state, ""]),
        )
    else:
        (folder / "checkpoint").unlink(missing_ok=True)


def _listed(folder: Path) -> list[Path]:
    """By their files, oldest first: TensorFlow's own list may be what is damaged."""
    return sorted(
        {path.with_suffix("") for path in folder.glob("model.ckpt-[0-9]*.index")}, key=_step
    )


def _step(checkpoint: Path) -> int:
    return int(checkpoint.name.rpartition("-")[2])


def _is_whole(checkpoint: Path) -> bool:
    """Reading a tensor checks its checksum."""
    try:
        reader = tf.train.load_checkpoint(str(checkpoint))
        for name in ["global_step", *reader.get_variable_to_shape_map()]:
            reader.get_tensor(name)
    except (tf.errors.OpError, ValueError, IndexError, RuntimeError):
        return False
    return True

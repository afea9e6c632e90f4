"""Training on signs that the package draws itself."""

import logging
from pathlib import Path

from .. import runs
from ..config import load_config
from ..datasets.synthetic.drawn import write_dataset
from ..errors import UserError
from ..runs import Run
from .installation import require_tensorflow
from .train import train

logger = logging.getLogger(__name__)


def demo(folder: Path = runs.DEMO_DIR) -> Run:
    """Train on drawn signs as on any others."""
    require_tensorflow()
    logger.info(
        "This demo trains on signs that it draws itself. Its scores say nothing of real photos."
    )
    config = load_config(preset="demo", data_dir=folder / "drawings", model_dir=folder)
    old = Run(folder)
    if old.is_started and old.record["preset"] == "demo" and old.differences(config.recipe()):
        config = config.model_copy(update={"model_dir": None})  # configs.yml was edited since
    draw_demo_data(folder)
    return train(config)


def draw_demo_data(folder: Path = runs.DEMO_DIR) -> Path:
    drawings, staging = folder / "drawings", folder / ".drawings"
    if not drawings.exists():
        if Run(folder).is_started:
            raise UserError(f"{folder} holds another run. Choose another --model-dir.")
        write_dataset(staging)
        staging.replace(drawings)
    return drawings

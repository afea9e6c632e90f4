"""Which run a command means."""

import logging
from contextlib import suppress
from pathlib import Path

from ..errors import UserError
from .run import SHIPPED_DIR, Run

logger = logging.getLogger(__name__)

MODELS_DIR = Path("models")
DEMO_DIR = MODELS_DIR / "demo"
LATEST = "latest"
SHIPPED = "shipped"


def all_runs(models_dir: Path = MODELS_DIR) -> list[Run]:
    """Return the runs in a folder. One whose records are damaged is named and passed over."""
    runs = []
    for path in sorted(models_dir.glob("*/run.json")):
        run = Run(path.parent)
        try:
            if (
                not run.folder.is_symlink()
                and "classes" in run.record
                and "export" not in run.record
            ):
                _ = run.is_finished and run.result
                runs.append(run)
        except (UserError, OSError) as error:
            logger.warning("Passing over a run: %s", error)
    return runs


def newest(models_dir: Path = MODELS_DIR) -> Run | None:
    """Return the newest finished run, never the demo's."""
    real = [
        run for run in all_runs(models_dir) if run.is_finished and run.record["preset"] != "demo"
    ]
    return max(real, key=lambda run: run.result["finished"], default=None)


def find(model_dir: str | Path | None) -> Run:
    """Return the finished run that a name means; with no name, the newest or the shipped one."""
    if model_dir is None:
        return newest() or Run(SHIPPED_DIR)
    run = Run(Path(model_dir))
    if str(model_dir) == SHIPPED and not run.is_started:
        return Run(SHIPPED_DIR)
    if run.folder.name == LATEST and (run.folder.is_symlink() or not run.is_started):
        run = newest(run.folder.parent) or run
    if run.record and not run.is_finished:
        raise UserError(f"{run.folder} is not finished. Its `traffic-signs train` will resume it.")
    return run


def link_latest(run: Run) -> None:
    """For file browsers alone, and Windows may forbid it: `find` does not read the link."""
    link = run.folder.parent / LATEST
    if link.parent.resolve() == MODELS_DIR.resolve() and (latest := newest(link.parent)):
        with suppress(OSError):
            if link.is_symlink():
                link.unlink()
            link.symlink_to(latest.folder.name, target_is_directory=True)

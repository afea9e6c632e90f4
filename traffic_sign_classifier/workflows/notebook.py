"""What the notebooks start from: real data and the newest run, or else the demo's."""

import os
from pathlib import Path

from .. import runs
from ..config import Config
from ..datasets import DEFAULT_DATA_DIR, Dataset, holds_data, load_dataset
from ..evaluation.crops import data_for
from ..runs import Run
from . import train as workflow


def open_run() -> tuple[Run, Dataset]:
    _go_to_project()
    run = runs.newest()
    if run is None:
        print("No finished run yet, so this is the demo's, on DRAWN signs.")
        run = workflow.demo()
    dataset = data_for(run)
    print(f"Run: {run.folder}\nData: {dataset.describe()}")
    return run, dataset


def open_data(config: Config) -> Dataset:
    _go_to_project()
    folder = DEFAULT_DATA_DIR
    if not holds_data(folder):
        print("data/ is empty, so these are the demo's DRAWN signs.")
        folder = workflow.draw_demo_data()
    dataset = load_dataset(folder, **config.data_options())
    print(f"Data: {dataset.describe()}")
    return dataset


def _go_to_project() -> None:
    """So that data/ and models/ mean what they mean on the command line."""
    if Path.cwd().name == "notebooks":
        os.chdir("..")

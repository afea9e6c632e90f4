"""What the notebooks start from: real data and the newest run, or else the demo's."""

import os
from pathlib import Path

from .. import runs
from ..config import Config
from ..datasets import DEFAULT_DATA_DIR, Dataset, holds_data, load_dataset
from ..runs import Run
from .demo import demo, draw_demo_data
from .evaluate import data_for


def open_run() -> tuple[Run, Dataset]:
    go_to_project()
    run = runs.newest()
    if run is None:
        print("No finished run yet, so this is the demo's, on DRAWN signs.")
        run = demo()
    dataset, _ = data_for(run)
    print(f"Run: {run.folder}\nData: {dataset.describe()}")
    return run, dataset


def open_data(config: Config) -> Dataset:
    go_to_project()
    folder = DEFAULT_DATA_DIR
    if not holds_data(folder):
        print("data/ is empty, so these are the demo's DRAWN signs.")
        folder = draw_demo_data()
    dataset = load_dataset(folder, **config.data_options())
    print(f"Data: {dataset.describe()}")
    return dataset


def go_to_project() -> None:
    """So that data/ and models/ mean what they mean on the command line."""
    if Path.cwd().name == "notebooks":
        os.chdir("..")

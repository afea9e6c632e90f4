"""The options that several verbs share."""

from collections.abc import Callable
from pathlib import Path

import click

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)

data_option = click.option("--data-dir", type=FOLDER, default="data", show_default=True)
run_option = click.option(
    "--model-dir",
    type=FOLDER,
    help="A run folder.  [default: models/latest, else the shipped model]",
)
run_data_option = click.option(
    "--data-dir", type=FOLDER, help="[default: the folder that the run trained on, else data]"
)
model_option = click.option(
    "--model-dir", type=FOLDER, help="A run, such as models/latest.  [default: the shipped model]"
)
paths_argument = click.argument("paths", nargs=-1, required=True, type=click.Path(readable=False))
set_option = click.option(
    "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Any key of configs.yml."
)


def format_option(*formats: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    choice = click.Choice(formats, case_sensitive=False)
    return click.option("--format", "style", type=choice, default=formats[0], show_default=True)

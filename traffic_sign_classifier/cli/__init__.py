"""The `traffic-signs` command. Each verb imports what it needs, so that `--help` needs nothing."""

import errno
import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..errors import UserError
from ..terminal import printable, progress, say, some_of

FOLDER = click.Path(file_okay=False, path_type=Path)
MOST_PLOTTED = 40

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
set_option = click.option(
    "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Any key of configs.yml."
)


def format_option(*formats: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    choice = click.Choice(formats, case_sensitive=False)
    return click.option("--format", "style", type=choice, default=formats[0], show_default=True)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        """A user's mistake, or their machine's, gets a message and no traceback."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects
        except (UserError, OSError) as error:
            is_full = getattr(error, "errno", None) == errno.ENOSPC
            say(f"Error: {error}. Make room, and run this again." if is_full else f"Error: {error}")
            sys.exit(1)
        except KeyboardInterrupt:
            sys.exit(130)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="traffic-sign-classifier")
def main() -> None:
    """Train a DenseNet on traffic signs, and read signs in photos."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows' own cannot spell most file names


@main.command()
@click.option("--model-dir", type=FOLDER, default="models/demo", show_default=True)
def demo(model_dir: Path) -> None:
    """Train, evaluate and predict on drawn signs, with no data."""
    from ..inference.classifier import Classifier
    from ..workflows import train as workflow
    from . import output

    run = workflow.demo(model_dir)
    samples = sorted(model_dir.glob("drawings/test/*/100.png"))[::3]
    output.predictions(Classifier.load(run.folder).predict(samples, top=1), "table")
    output.finished(run)
    click.echo("These signs were drawn. For real ones, run `traffic-signs train`.")


@main.command()
@data_option
def download(data_dir: Path) -> None:
    """Fetch the official GTSRB archives (365 MB)."""
    from ..datasets.download import download

    download(data_dir)
    click.echo(printable(f"GTSRB is in {data_dir}."))


@main.command()
@data_option
def explore(data_dir: Path) -> None:
    """Show what a data folder holds."""
    from ..config import load_config
    from ..datasets import load_dataset
    from . import output

    output.overview(load_dataset(data_dir, **load_config().data_options()))


@main.command()
@click.option("--config", metavar="FILE", help="Settings that override configs.yml.")
@click.option("--preset", metavar="fast|best|paper", help="A ready recipe.")
@click.option("--data-dir", type=FOLDER, help="[default: data, which is fetched if empty]")
@click.option("--model-dir", type=FOLDER, help="[default: a folder of its own under models]")
@click.option("--epochs", type=float, metavar="N")
@click.option("--batch-size", type=int)
@click.option("--learning-rate", type=float)
@click.option("--seed", type=int)
@click.option("--init-from", type=FOLDER, help="Start from this run's weights.")
@set_option
def train(config: str | None, assignments: tuple[str, ...], **flags: Any) -> None:
    """Train a model, or resume the run with these settings."""
    from ..config import load_config, parse_assignment

    given = {key: value for key, value in flags.items() if value is not None}
    settings = load_config(config, **dict(map(parse_assignment, assignments)) | given)

    from .. import cluster
    from ..workflows import train as workflow
    from . import output

    run = workflow.train(settings)
    if cluster.from_environment().is_chief:
        output.finished(run)


@main.command()
@run_option
@run_data_option
@click.option(
    "--split", type=click.Choice(["test", "valid", "train"]), help="[default: test, else valid]"
)
@format_option("table", "json")
def evaluate(model_dir: Path | None, data_dir: Path | None, split: str | None, style: str) -> None:
    """Score a model on labelled images."""
    from .. import runs
    from ..evaluation.crops import score, split_to_score
    from ..inference.classifier import Classifier
    from . import output

    run = runs.find(model_dir)
    classifier = Classifier(run.folder)
    dataset, split = split_to_score(run, data_dir, split)
    say(f"{classifier}\nData: {dataset.describe()}")
    output.evaluation(score(classifier, dataset, split), split, style)


@main.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(readable=False))
@model_option
@click.option("--top", type=click.IntRange(min=1), default=5, show_default=True)
@format_option("table", "json", "csv")
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    help=f"Draw the first {MOST_PLOTTED} images and their guesses into this PNG file.",
)
def predict(
    paths: tuple[str, ...], model_dir: Path | None, top: int, style: str, plot: Path | None
) -> None:
    """Read the sign in each image, or in a folder of them."""
    from ..inference.classifier import Classifier, Failure
    from ..media.folders import expand
    from . import output

    files, passed_over = expand(paths)
    if plot:
        output.check_plot_path(plot, files)
    classifier = Classifier.load(model_dir)
    say(str(classifier))
    if passed_over:
        say(f"Not images, passed over ({len(passed_over):,}): {some_of(passed_over)}")
    predictions = []
    with progress("Reading") as advance:
        for done, outcome in enumerate(classifier.predict_each(files, top), start=1):
            advance(done, len(files))
            if isinstance(outcome, Failure):
                say(str(outcome))
            else:
                predictions.append(outcome)
    output.predictions(predictions, style)
    if plot and (shown := predictions[:MOST_PLOTTED]):
        from ..reporting.figures import top_guesses

        plot.write_bytes(top_guesses([str(each.path) for each in shown], shown).png())
        say(f"Drew {len(shown)} of {len(predictions):,} in {plot}.")
    sys.exit(len(predictions) < len(files))


@main.command()
@run_option
@run_data_option
def report(model_dir: Path | None, data_dir: Path | None) -> None:
    """Write a run's report.html again."""
    from .. import runs
    from ..evaluation.crops import data_for, score_held_out
    from ..inference.classifier import Classifier
    from ..reporting.report import write_report

    run = runs.find(model_dir)
    classifier, dataset = Classifier(run.folder), data_for(run, data_dir)
    say(f"{classifier}\nData: {dataset.describe()}")
    click.echo(printable(str(write_report(run, dataset, score_held_out(classifier, dataset)))))


@main.command()
@model_option
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
def serve(model_dir: Path | None, host: str, port: int) -> None:
    """Serve a page to drop photos on, and a JSON endpoint."""
    from ..inference.classifier import Classifier
    from ..web.app import serve

    serve(Classifier.load(model_dir), host, port)


@main.command()
@data_option
@click.option("--model-dir", type=FOLDER, default="models/locator", show_default=True)
@set_option
def train_locator(assignments: tuple[str, ...], **folders: Path) -> None:
    """Train the network that finds signs. One is shipped."""
    from ..config import load_config, parse_assignment
    from ..workflows import train as workflow

    config = load_config(
        **{"preset": "locator"} | dict(map(parse_assignment, assignments)) | folders
    )
    path = workflow.train_locator(config, folders["model_dir"])
    click.echo(printable(f"Copy {path} into a run's folder, and that run's model will use it."))

"""The `traffic-signs` command. Each verb imports what it needs, so that `--help` needs nothing."""

import errno
import io
import sys
from pathlib import Path
from typing import Any

import click

from ..errors import UserError
from ..terminal import printable, say
from . import reading
from .options import (
    FILE,
    FOLDER,
    data_option,
    format_option,
    model_option,
    run_data_option,
    run_option,
    set_option,
)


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
            say(f"Error: {error}" + ". Make room, and run this again." * is_full)
            sys.exit(1)
        except KeyboardInterrupt:
            sys.exit(130)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="traffic-sign-classifier")
def main() -> None:
    """Train a DenseNet on traffic signs, and find and name signs in photos and videos."""
    from ..progress import log_to_stderr

    log_to_stderr()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows' own cannot spell most file names


@main.command()
@click.option("--model-dir", type=FOLDER, default="models/demo", show_default=True)
def demo(model_dir: Path) -> None:
    """Train, evaluate and predict on drawn signs, with no data."""
    from ..inference.classifier import Classifier
    from ..workflows.demo import demo
    from . import output, streams

    run = demo(model_dir)
    samples = sorted(map(str, model_dir.glob("drawings/test/*/100.png")))[::3]
    classifier = Classifier.load(run.folder)
    with streams.predictions("table", samples, classifier.classes, top=1) as write:
        for prediction in classifier.predict(samples, top=1):
            write(prediction)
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
@click.option("--init-from", type=FOLDER, help="Start from this run's weights, or from `shipped`.")
@click.option(
    "--artwork", type=FOLDER, help="Drawings, an SVG or PNG a class, to make images from."
)
@click.option(
    "--backgrounds", type=FOLDER, help="Photos without signs, to paste on and learn from."
)
@set_option
def train(config: str | None, assignments: tuple[str, ...], **flags: Any) -> None:
    """Train a model, or resume the run with these settings."""
    from ..config import load_config, parse_assignment

    given = {key: value for key, value in flags.items() if value is not None}
    settings = load_config(config, **dict(map(parse_assignment, assignments)) | given)

    from .. import cluster
    from ..workflows.train import train
    from . import output

    run = train(settings)
    if cluster.from_environment().is_chief:
        output.finished(run)


@main.command()
@run_option
@run_data_option
@click.option(
    "--split", type=click.Choice(["test", "valid", "train"]), help="[default: test, else valid]"
)
@format_option("table", "json")
@click.option(
    "--predictions", type=FILE, help="Write a CSV row an image, the likeliest wrong label first."
)
@click.option(
    "--skip-unknown-classes", is_flag=True, help="Leave out classes that the model lacks."
)
@click.option("--gtsrb-ids", is_flag=True, help="The data's class numbers are GTSRB's.")
def evaluate(style: str, **options: Any) -> None:
    """Score a model on labelled images or boxed scenes."""
    from ..workflows.evaluate import evaluate
    from . import output

    output.evaluation(evaluate(**options), style)


main.add_command(reading.predict)
main.add_command(reading.detect)


@main.command()
@run_option
@run_data_option
@click.option(
    "--output",
    type=FILE,
    help="[default: report.html in the run's folder; here, for the shipped model]",
)
def report(**options: Any) -> None:
    """Write a run's report.html again."""
    from ..workflows.evaluate import report

    click.echo(printable(str(report(**options))))


@main.command()
@format_option("table", "json", "csv")
def runs(style: str) -> None:
    """List the runs under models/, with their scores and the settings that differ."""
    from ..workflows.compare import compare_runs
    from . import output

    if not (rows := compare_runs()):
        say("There are no runs under models/. `traffic-signs train` makes one.")
    output.runs(rows, style)


@main.command()
@click.option("--to", "kind", type=click.Choice(["onnx-int8", "tflite"]), required=True)
@click.option("--output", type=FOLDER, required=True, help="A new or empty folder.")
@model_option
@run_data_option
def export(**options: Any) -> None:
    """Write a model for a phone or another device, and score it against the original."""
    from ..workflows.export import export
    from . import output

    for title, result in export(**options).items():
        click.echo(f"{title}: {output.scores(result.split, result.summary())}")


@main.command()
@model_option
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
def serve(model_dir: Path | None, host: str, port: int) -> None:
    """Serve a page to drop photos and videos on, and JSON endpoints."""
    from ..web.server import serve

    serve(model_dir, host, port)

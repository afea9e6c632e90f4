"""The verbs that read users' photos and videos: `predict` and `detect`."""

import sys
from pathlib import Path

import click

from ..errors import UserError
from ..terminal import say, some_of
from .options import FILE, FOLDER, format_option, model_option, paths_argument

MOST_PLOTTED = 40


@click.command()
@paths_argument
@model_option
@click.option("--top", type=click.IntRange(min=1), default=5, show_default=True)
@format_option("table", "json", "csv")
@click.option(
    "--plot",
    type=FILE,
    help=f"Draw the first {MOST_PLOTTED} images and their guesses into this PNG file.",
)
def predict(
    paths: tuple[str, ...], model_dir: Path | None, top: int, style: str, plot: Path | None
) -> None:
    """Name the main sign in each image, or in a folder of them."""
    from ..inference.classifier import Classifier
    from ..inference.results import Failure, Prediction
    from ..storage import check_replaceable
    from . import streams

    files = _files(paths)
    if plot:
        if plot.suffix.lower() != ".png" or not plot.parent.is_dir():
            raise UserError(f"--plot {plot}: name a .png file, in a folder that exists.")
        check_replaceable(plot)
        files = [
            name for name in files if not (plot.exists() and Path(name).resolve() == plot.resolve())
        ]
    classifier = Classifier.load(model_dir)
    say(str(classifier))
    shown: list[Prediction] = []
    failures = 0
    with (
        streams.predictions(style, files, classifier.classes, top) as write,
        streams.reading_progress() as advance,
    ):
        for done, outcome in enumerate(classifier.predict_each(files, top), start=1):
            advance(done, len(files))
            if isinstance(outcome, Failure):
                say(str(outcome))
                failures += 1
            else:
                write(outcome)
                shown += [outcome] * (len(shown) < MOST_PLOTTED)
    if plot and shown:
        from ..reporting.figures import top_guesses

        plot.write_bytes(top_guesses([str(each.path) for each in shown], shown).png())
        say(f"Drew {len(shown)} of {len(files) - failures:,} in {plot}.")
    sys.exit(failures > 0)


@click.command()
@paths_argument
@model_option
@click.option("--min-confidence", type=click.FloatRange(0, 1), default=0.5, show_default=True)
@format_option("table", "json", "csv", "geojson", "coco")
@click.option(
    "--annotate", type=FOLDER, help="Write copies with the signs marked into this folder."
)
@click.option("--crops", type=FOLDER, help="Write each sign into this folder, in a folder a class.")
def detect(
    paths: tuple[str, ...],
    model_dir: Path | None,
    min_confidence: float,
    style: str,
    annotate: Path | None,
    crops: Path | None,
) -> None:
    """Find and name every sign in photos and videos."""
    from ..inference.detector import Detector
    from ..inference.results import Failure
    from ..media.folders import is_video_name
    from ..workflows.detect import Detecting, without_outputs
    from . import streams

    files = without_outputs(_files(paths, videos=True), annotate, crops)
    if style == "coco" and (videos := list(filter(is_video_name, files))):
        raise UserError(f"--format coco is for photos, and these are videos: {some_of(videos)}")
    detector = Detector.load(model_dir)
    say(str(detector))
    results = Detecting(detector, files, min_confidence, annotate, crops)
    finished = failures = 0
    with (
        streams.detections(style, files, detector.classes) as write,
        streams.reading_progress() as advance,
    ):
        for result in results:
            if isinstance(result, Failure):
                say(str(result))
                failures += 1
            else:
                write(result)
                advance(finished + result.done, len(files))
                finished += result.done == 1
    sys.exit(failures > 0)


def _files(paths: tuple[str, ...], videos: bool = False) -> list[str]:
    from ..media.folders import expand

    files, others = expand(paths, videos)
    if others:
        say(f"Not images, passed over ({len(others):,}): {some_of(others)}")
    return files

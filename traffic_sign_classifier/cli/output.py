"""Results on stdout, as tables, JSON or CSV."""

import csv
import json
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np
from rich.cells import cell_len

from ..errors import UserError
from ..inference.classifier import Prediction
from ..runs import Run
from ..terminal import printable

if TYPE_CHECKING:
    from ..datasets import Dataset
    from ..evaluation.crops import Scores


def table(headings: str, rows: Iterable[Sequence[Any]]) -> None:
    """Headings are parted by "|", and one that starts with ">" is aligned right.

    Rich's tables take a millisecond a row, and cut long paths short when piped.
    """
    titles = headings.split("|")
    lines = [[printable(str(cell)) for cell in row] for row in rows]
    lines.insert(0, [title.lstrip(">") for title in titles])
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])

    def pad(cell: str, width: int, title: str) -> str:
        space = " " * (width - cell_len(cell))
        return space + cell if title.startswith(">") else cell + space

    click.echo("".join("  ".join(map(pad, row, widths, titles)).rstrip() + "\n" for row in lines))


def predictions(results: list[Prediction], style: str) -> None:
    if style == "json":
        click.echo("[" + ",\n ".join(json.dumps(each.as_dict()) for each in results) + "]")
    elif style == "csv":
        _predictions_csv(results)
    elif results:
        rows = []
        for each in results:
            lines = [(guess.class_id, guess.name, f"{guess.probability:.1%}") for guess in each.top]
            first = ("-", each.name, "") if each.class_id is None else lines.pop(0)
            rows.append((each.path, *first, " ".join(map(str, each.box or []))))
            rows += [("", number, f"  {name}", share, "") for number, name, share in lines]
        table("Image|>Class|Sign|>Probability|Box", rows)


def _predictions_csv(results: list[Prediction]) -> None:
    def as_text(cell: Any) -> Any:
        """A spreadsheet runs a cell that starts like a formula."""
        if not isinstance(cell, str):
            return cell
        return printable(f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell)

    ranks = range(1, 1 + max((len(each.top) for each in results), default=0))
    guesses = [f"top{n}_{field}" for n in ranks for field in ("class_id", "name", "probability")]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(
        ["path", "class_id", "name", "confidence", "left", "top", "right", "bottom", *guesses]
    )
    for each in results:
        cells: list[Any] = [each.path, each.class_id, each.name, each.confidence]
        cells += each.box or [None] * 4
        cells += [field for guess in each.top for field in vars(guess).values()]
        writer.writerow(map(as_text, cells))


def check_plot_path(plot: Path, inputs: list[str]) -> None:
    if plot.suffix.lower() != ".png" or not plot.parent.is_dir():
        raise UserError(f"--plot {plot}: name a .png file, in a folder that exists.")
    if plot.resolve() in (Path(name).resolve() for name in inputs):
        raise UserError(f"--plot {plot} would overwrite one of the images. Choose another name.")


def _accuracy(split: str, summary: dict[str, Any]) -> str:
    return "Accuracy on {}: {accuracy:.2%} ({errors:,} wrong of {images:,})".format(
        split, **summary
    )


def evaluation(scores: "Scores", split: str, style: str) -> None:
    classes, pairs = scores.per_class(), scores.confused_pairs()
    if style == "json":
        details = {"split": split, "classes": classes, "confused": pairs}
        click.echo(json.dumps(scores.summary() | details, indent=1))
        return

    def cells(row: dict[str, Any]) -> list[Any]:
        return [
            f"{v:.1%}" if isinstance(v, float) else "-" if v is None else v for v in row.values()
        ]

    table(">Class|Sign|>Images|>Errors|>Precision|>Recall", map(cells, classes))
    if pairs:
        table("Most confused|Taken for|>Images", map(cells, pairs))
    click.echo(_accuracy(split, scores.summary()))


def finished(run: Run) -> None:
    for split, summary in run.result["scores"].items():
        click.echo(_accuracy(split, summary))
    folder = printable(shlex.quote(run.folder.as_posix()))
    click.echo(
        f"Next:\n  open {folder}/report.html\n"
        f"  traffic-signs evaluate --model-dir {folder}\n"
        f"  traffic-signs predict --model-dir {folder} PHOTO\n"
        f"  tensorboard --logdir {folder}"
    )


def overview(dataset: "Dataset") -> None:
    from ..reporting.overview import class_counts, identical_across_splits

    click.echo(printable(str(dataset)) + "\n")
    rows = []
    for name, split in dataset.splits.items():
        sizes = np.percentile(split.sizes, [0, 50, 100], axis=0).astype(int)
        tracks = len(np.unique(split.tracks))
        shown = tracks if tracks < len(split) else "-"
        rows.append((name, len(split), shown, *(f"{width}x{height}" for width, height in sizes)))
    table("Split|>Images|>Tracks|>Smallest|>Median|>Largest", rows)

    counts = class_counts(dataset)
    by_class = zip(dataset.classes, *counts.values(), strict=True)
    table("|>".join([">Class|Sign", *counts]), ((*sign, *rest) for sign, *rest in by_class))

    twins = identical_across_splits(dataset)
    click.echo(f"Identical images across splits: {len(twins)}")
    for group in twins:
        click.echo(printable("  " + " = ".join(f"{name} ({split})" for split, name in group)))
    for note in dataset.notes:
        lines = [f"{note.trouble} ({len(note.names):,}):", *note.names]
        click.echo("\n  ".join(map(printable, lines)))

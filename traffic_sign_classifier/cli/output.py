"""Scores, runs and data sets on stdout."""

import json
import shlex
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from ..reporting.spreadsheet import csv_line
from ..runs import Run
from ..terminal import clock, printable
from .tables import print_table

if TYPE_CHECKING:
    from ..datasets import Dataset
    from ..evaluation import Evaluation


def scores(split: str, summary: dict[str, Any]) -> str:
    from ..evaluation import TITLES

    text = "Accuracy on {}: {accuracy:.2%} ({errors:,} wrong of {images:,})"
    if summary.get("among_classes") != summary.get("model_classes"):
        text += ", among the data's {among_classes} classes"
    if "map50" in summary:
        text += (
            "\n  In {scenes:,} scenes: mAP at overlap 0.5 {map50:.1%}, precision {precision:.1%}, "
            "recall {recall:.1%} ({right:,} of {signs:,} signs right, {false_alarms:,} false)"
        )
    return text.format(TITLES.get(split, split), **summary)


def evaluation(result: "Evaluation", style: str) -> None:
    summary, classes, pairs = (
        result.summary(),
        result.crops.per_class(),
        result.crops.confused_pairs(),
    )
    if style == "json":
        details = {"split": result.split, "classes": classes, "confused": pairs}
        click.echo(json.dumps(summary | details, indent=1))
        return

    def cells(row: dict[str, Any]) -> list[Any]:
        return [
            f"{v:.1%}" if isinstance(v, float) else "-" if v is None else v for v in row.values()
        ]

    print_table(">Class|Code|Sign|>Images|>Errors|>Precision|>Recall|>F1", map(cells, classes))
    print_table("Most confused|Taken for|>Images", map(cells, pairs))
    low, high = summary["accuracy_interval"]
    click.echo(" ".join(result.caveats()))
    click.echo(
        f"Mean F1 {summary['f1']:.2%}. The accuracy's 95% interval is {low:.2%} to {high:.2%}."
    )
    click.echo(scores(result.split, summary))


def finished(run: Run) -> None:
    for split, summary in run.result["scores"].items():
        click.echo(scores(split, summary))
    folder = printable(shlex.quote(run.folder.as_posix()))
    click.echo(
        f"Next:\n  open {folder}/report.html\n"
        f"  traffic-signs evaluate --model-dir {folder}\n"
        f"  traffic-signs detect --model-dir {folder} PHOTO\n"
        f"  tensorboard --logdir {folder}"
    )


def runs(rows: list[dict[str, Any]], style: str) -> None:
    if style == "json":
        click.echo(json.dumps(rows, indent=1))
        return
    flat = [
        row | {"settings": " ".join(f"{k}={v}" for k, v in row["settings"].items())} for row in rows
    ]
    if style == "csv":
        lines = [flat[0], *(row.values() for row in flat)] if flat else []
        click.echo("".join(map(csv_line, lines)), nl=False)
        return
    print_table(
        "Run|State|>Valid|>Test|>mAP|>Training|Settings that differ",
        (
            [
                folder,
                state,
                *("-" if s is None else f"{s:.2%}" for s in scores),
                clock(float(seconds)) if seconds else "-",
                settings,
            ]
            for folder, state, *scores, seconds, settings in map(dict.values, flat)
        ),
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
    print_table("Split|>Images|>Tracks|>Smallest|>Median|>Largest", rows)

    counts = class_counts(dataset)
    by_class = zip(dataset.classes, *counts.values(), strict=True)
    print_table(
        "|>".join([">Class|Sign", *counts]),
        ((sign.id, sign.name, *rest) for sign, *rest in by_class),
    )

    twins = identical_across_splits(dataset)
    click.echo(f"Identical images across splits: {len(twins)}")
    for group in twins:
        click.echo(printable("  " + " = ".join(f"{name} ({split})" for split, name in group)))
    for note in dataset.notes:
        lines = [f"{note.trouble} ({len(note.names):,}):", *note.names]
        click.echo("\n  ".join(map(printable, lines)))

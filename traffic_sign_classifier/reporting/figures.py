"""The figures of the notebooks and of `predict --plot`."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from ..datasets import Dataset
from ..evaluation.crops import Scores
from ..inference.results import Prediction
from ..media import images
from ..signs import SignClass
from .overview import class_counts
from .style import BLUE, GREEN, GREY, ORANGE, Picture, short, styled

MOST_NAMED_CLASSES = 180  # beyond it, names could not be read


def _class_rows(names: Sequence[str], width: float = 10) -> tuple[Picture, Axes]:
    """Axes with a labelled row for each class."""
    figure = Picture(figsize=(width, 1.6 + 0.19 * min(len(names), MOST_NAMED_CLASSES)))
    axes = figure.subplots()
    if len(names) <= MOST_NAMED_CLASSES:
        axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    return figure, axes


def _labels(classes: Sequence[SignClass]) -> list[str]:
    return [f"{short(sign.name)}  {sign.id:>2}" for sign in classes]


@styled
def class_balance(dataset: Dataset) -> Picture:
    figure, axes = _class_rows(_labels(dataset.classes))
    so_far = np.zeros(len(dataset.classes))
    for name, counts in class_counts(dataset).items():
        colour = {"train": BLUE, "valid": ORANGE, "test": GREEN}[name]
        axes.barh(range(len(counts)), counts, left=so_far, color=colour, label=name)
        so_far += counts
    axes.set(xlabel="images")
    figure.legend(loc="outside upper right", ncols=3)
    return figure


@styled
def image_sizes(dataset: Dataset) -> Picture:
    figure = Picture(figsize=(10, 2.8))
    axes = figure.subplots()
    widths = [split.sizes[:, 0] for split in dataset.splits.values()]
    axes.hist(widths, 40, density=True, histtype="step", label=list(dataset.splits))
    axes.set(xlabel="original width, px", ylabel="share of the split, per px")
    axes.legend()
    return figure


@styled
def gallery(pictures: Sequence[Any], captions: Sequence[str], columns: int = 8) -> Picture:
    width = 11 / columns
    wrapped = [
        [
            part
            for line in caption.split("\n")
            for part in textwrap.wrap(short(line), int(width * 15))
        ]
        for caption in captions
    ]
    rows = max(1, -(-len(pictures) // columns))
    lines = max(map(len, wrapped), default=0)
    figure = Picture(figsize=(11, rows * (min(width, 1.2) + 0.14 * lines + 0.1)))
    for index, (picture, caption) in enumerate(zip(pictures, wrapped, strict=True)):
        axes = figure.add_subplot(rows, columns, index + 1)
        axes.imshow(picture)
        axes.set_title("\n".join(caption), fontsize=7.5, pad=3)
        axes.axis("off")
    return figure


def mistakes(scores: Scores, most: int = 18) -> Picture:
    worst = scores.worst_mistakes(most)
    captions = [
        f"is: {scores.classes[scores.truth[i]].name}\n"
        f"said: {scores.classes[scores.guesses[i]].name} ({scores.probabilities[i].max():.0%})"
        for i in worst
    ]
    return gallery(list(scores.split.images(worst)), captions, columns=6)


@styled
def accuracy_by(scores: Scores, measures: Mapping[str, Any]) -> Picture:
    """The error rate in each fifth of the images, ranked by each measure."""
    figure = Picture(figsize=(10, 3))
    panels = figure.subplots(1, len(measures), sharey=True, squeeze=False)[0]
    for axes, (name, values) in zip(panels, measures.items(), strict=True):
        fifths = [part for part in np.array_split(np.argsort(values), 5) if len(part)]
        rates = [np.mean(scores.guesses[part] != scores.truth[part]) for part in fifths]
        spans = [f"{values[part].min():.0f}–{values[part].max():.0f}" for part in fifths]
        bars = axes.bar(range(len(rates)), rates, color=BLUE, tick_label=spans)
        axes.bar_label(bars, [f"{1 - rate:.2%}\nright" for rate in rates], fontsize=8)
        axes.set(xlabel=name, ylabel="errors")
        axes.margins(y=0.18)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    panels[0].set_ylim(bottom=0)
    return figure


@styled
def top_guesses(sources: Sequence[images.Source], predictions: Sequence[Prediction]) -> Picture:
    """Each image, with its box, beside its top-5 bars."""
    figure = Picture(figsize=(10, 1.65 * len(predictions)))
    rows = figure.subplots(len(predictions), 2, width_ratios=[1, 2], squeeze=False)
    for (left, right), source, prediction in zip(rows, sources, predictions, strict=True):
        image, (width, height), _ = images.read(source, enough=300)
        left.imshow(
            image.resize((min(image.width, 400), min(image.height, 400))),
            extent=(0, width, height, 0),
        )
        left.set_title(short(PurePath(prediction.path or "").name, 30), fontsize=8)
        left.axis("off")
        if box := prediction.box:
            size = box[2] - box[0], box[3] - box[1]
            left.add_patch(Rectangle((box[0], box[1]), *size, fill=False, color="#00e05a", lw=2))
        top = prediction.top[4::-1]
        bars = right.barh(
            range(len(top)),
            [guess.probability for guess in top],
            tick_label=[short(guess.name) for guess in top],
            color=GREY if prediction.class_id is None else BLUE,
        )
        right.bar_label(bars, [f"{guess.probability:.1%}" for guess in top], padding=3)
        right.set(xlim=(0, 1.15), xticks=[])
        right.set_title(short(prediction.name), loc="left", fontweight="bold", fontsize=10)
        right.spines["bottom"].set_visible(False)
    return figure

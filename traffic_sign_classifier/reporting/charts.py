"""Charts of a run's history and scores, sized so that they can be read on a phone."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..evaluation.crops import Scores
from ..runs import Run
from .style import BLUE, ORANGE, Picture, short, styled

MOST_CONFUSED = 20  # classes


def _curve_axes(title: str) -> tuple[Picture, Axes]:
    figure = Picture(figsize=(3.6, 2.6))
    axes = figure.subplots()
    axes.set(title=title, xlabel="step")
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    return figure, axes


@styled
def loss(run: Run) -> Picture:
    figure, axes = _curve_axes("Loss")
    training, valid = map(run.history.curve, ("loss", "valid_loss"))
    axes.plot(list(training), list(training.values()), color=BLUE, label="training, augmented")
    axes.plot(
        list(valid), list(valid.values()), "o-", color=ORANGE, markersize=3, label="validation"
    )
    axes.legend()
    return figure


@styled
def validation_accuracy(run: Run) -> Picture:
    figure, axes = _curve_axes("Validation accuracy")
    curve = run.history.curve("valid_accuracy")
    axes.plot(list(curve), list(curve.values()), "o-", color=ORANGE, markersize=3, clip_on=False)
    axes.set(
        xlim=(0, 1.03 * max(curve, default=1)),
        ylim=(max(0, min(curve.values(), default=0) - 0.01), 1),
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=1))
    return figure


@styled
def confusion(scores: Scores) -> Picture:
    """Mistakes only, among the classes with the most: the diagonal would outshine them."""
    errors = scores.confusion * (1 - np.eye(len(scores.classes), dtype=int))
    shown: list[int] = []
    for cell in np.argsort(-errors, axis=None, kind="stable")[: np.count_nonzero(errors)]:
        with_pair = sorted({*shown, *divmod(int(cell), len(errors))})
        shown = with_pair if len(with_pair) <= MOST_CONFUSED else shown
    shown = shown or [0, 1]
    errors, classes, count = (
        errors[np.ix_(shown, shown)],
        [scores.classes[i] for i in shown],
        len(shown),
    )

    figure = Picture(figsize=(2.6 + 0.27 * count, 0.9 + 0.24 * count))
    axes = figure.subplots()
    shades = LogNorm(0.3, max(4, errors.max()) ** 1.8)
    axes.pcolormesh(
        np.where(errors, errors, np.nan),
        cmap="Oranges",
        norm=shades,
        edgecolors="#eeeeee",
        linewidth=0.5,
    )
    for row, column in zip(*np.nonzero(errors), strict=True):
        axes.text(column + 0.5, row + 0.5, errors[row, column], ha="center", va="center")
    axes.set_xticks(np.arange(count) + 0.5, [str(sign.id) for sign in classes])
    axes.set_yticks(
        np.arange(count) + 0.5, [f"{short(sign.name, 26)}  {sign.id}" for sign in classes]
    )
    axes.set(xlabel="taken for", ylabel="labelled", ylim=(count, 0))
    return figure

"""A run's report.html, with its pictures inside it."""

import base64
from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..datasets import Dataset
from ..evaluation.crops import Scores
from ..runs import SHIPPED_DIR, Run
from ..storage import write_whole
from . import figures


def write_report(run: Run, dataset: Dataset, scores: Mapping[str, Scores]) -> Path:
    """The last of `scores` is the one shown in detail."""
    split, detailed = list(scores.items())[-1]
    pictures = {
        "curves": figures.curves(run),
        "precision_recall": figures.precision_recall(detailed),
        "confusion": figures.confusion(detailed),
        "mistakes": figures.mistakes(detailed),
    }
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    page = templates.get_template("report.html").render(
        run=run,
        dataset=dataset,
        summaries={name: each.summary() for name, each in scores.items()},
        split=split,
        scores=detailed,
        pictures={name: base64.b64encode(each.png()).decode() for name, each in pictures.items()},
    )
    path = (Path() if run.folder == SHIPPED_DIR else run.folder) / "report.html"
    write_whole(path, page)
    return path

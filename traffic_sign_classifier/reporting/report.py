"""A run's report.html, with its pictures inside it."""

import base64
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..datasets import Dataset
from ..evaluation import Evaluation
from ..runs import Run
from ..storage import write_whole
from . import figures


def write_report(run: Run, dataset: Dataset, evaluations: list[Evaluation], path: Path) -> None:
    """The last of `scores` is the one shown in detail."""
    split, detailed = evaluations[-1].split, evaluations[-1].crops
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
        summaries={each.split: each.summary() for each in evaluations},
        split=split,
        scores=detailed,
        pictures={name: base64.b64encode(each.png()).decode() for name, each in pictures.items()},
    )
    write_whole(path, page)

"""A run's report.html: one file, with its charts and pictures inside it."""

import base64
import io
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from ..datasets import Dataset
from ..evaluation import Evaluation
from ..media.images import Pixels
from ..runs import Run
from ..storage import MARK, write_whole
from . import charts

MOST_PICTURES = 24
MOST_WEAK = 5


def write_report(run: Run, dataset: Dataset, evaluations: list[Evaluation], path: Path) -> None:
    """The last of `evaluations` is the one shown in detail."""
    detailed = evaluations[-1]
    scores = detailed.crops
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    templates.filters |= {"png": _png, "svg_url": lambda svg: _data_url("svg+xml", svg.encode())}
    page = templates.get_template("report.html").render(
        mark=MARK,
        run=run,
        dataset=dataset,
        evaluations=evaluations,
        detailed=detailed,
        weakest=scores.weakest_classes()[:MOST_WEAK],
        mistakes=[
            scores.row(index) | {"picture": scores.split.images(index)}
            for index in scores.worst_mistakes(MOST_PICTURES)
        ],
        loss=charts.loss(run).svg(),
        accuracy=charts.validation_accuracy(run).svg(),
        confusion=charts.confusion(scores).svg() if len(scores.mistakes) else None,
    )
    write_whole(path, page)


def _png(pixels: Pixels) -> str:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return _data_url("png", file.getvalue())


def _data_url(kind: str, content: Any) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"

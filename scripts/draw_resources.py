"""Redraw resources/ and test_images/. No figure shows a photograph.

python scripts/draw_resources.py RUN    a finished run of the default recipe on GTSRB
"""

import sys
from pathlib import Path

from PIL import Image

from traffic_sign_classifier import Classifier, runs
from traffic_sign_classifier.datasets.synthetic import drawn
from traffic_sign_classifier.evaluation.crops import data_for, score
from traffic_sign_classifier.reporting import figures
from traffic_sign_classifier.reporting.diagram import network

ROOT = Path(__file__).parents[1]


def main(run: runs.Run) -> None:
    loose = Image.new("RGB", (480, 320), "lightblue")
    loose.paste("olivedrab", (0, 230, 480, 320))
    loose.paste("grey", (346, 130, 354, 290))
    empty = loose.copy()
    sign = drawn.pictogram(2).resize((100, 100), Image.Resampling.LANCZOS)
    loose.paste(sign, (300, 50), sign)
    pictures = {
        "stop": drawn.draw(14, 1000, 160),
        "speed-limit-50": loose,
        "no-sign": empty,
        "keep-right": drawn.draw(38, 1000, 160),
    }
    paths = [ROOT / f"test_images/{name}.png" for name in pictures]
    for path, picture in zip(paths, pictures.values(), strict=True):
        picture.save(path, optimize=True)

    dataset = data_for(run)
    charts = {
        "network": network(run),
        "curves": figures.curves(run),
        "precision_recall": figures.precision_recall(
            score(Classifier(run.folder), dataset, "test")
        ),
        "predictions": figures.top_guesses(paths[:3], Classifier.load().predict(paths[:3])),
    }
    for name, chart in charts.items():
        (ROOT / f"resources/{name}.png").write_bytes(chart.png())


if __name__ == "__main__":
    main(runs.find(sys.argv[1]))

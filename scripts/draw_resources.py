"""Redraw resources/, test_images/, the page's sample and docs/signs.md. None shows a photograph.

python scripts/draw_resources.py RUN    a finished run of the default recipe on GTSRB
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from traffic_sign_classifier import Detector, runs, signs
from traffic_sign_classifier.datasets.synthetic import drawn
from traffic_sign_classifier.reporting import charts
from traffic_sign_classifier.reporting.annotation import annotate
from traffic_sign_classifier.reporting.diagram import network

ROOT = Path(__file__).parents[1]
WIDTH, HEIGHT, HORIZON = 2400, 1000, 560  # drawn at twice its size, for smooth edges
FOCUS = 1300  # px
# Metres to the right and ahead, and the classes from the top of the pole down.
POLES = [(-4.6, 42, [17]), (4.3, 27, [38]), (-4.6, 15, [12]), (4.2, 10.5, [18, 2]), (-4.6, 8, [14])]


def street() -> Image.Image:
    rng = np.random.default_rng(3)
    sky = np.linspace((95, 150, 215), (215, 228, 238), HORIZON)
    land = np.linspace((135, 160, 105), (85, 125, 60), HEIGHT - HORIZON)
    picture = Image.fromarray(np.vstack([sky, land])[:, None].astype(np.uint8)).resize(
        (WIDTH, HEIGHT)
    )
    pen = ImageDraw.Draw(picture)

    def at(right: float, up: float, ahead: float) -> tuple[float, float]:
        return WIDTH / 2 + FOCUS * right / ahead, HORIZON + FOCUS * (1.5 - up) / ahead

    def stripe(left: float, right: float, near: float, far: float, colour: str) -> None:
        pen.polygon(
            [at(left, 0, near), at(right, 0, near), at(right, 0, far), at(left, 0, far)], colour
        )

    stripe(-3.8, 3.8, 3, 900, "#b5b1a6")
    stripe(-3.2, 3.2, 3, 900, "#55585e")
    for ahead in range(4, 120, 6):
        stripe(-0.07, 0.07, ahead, ahead + 3, "#e8e8e2")
    for ahead in np.geomspace(160, 14, 26):
        right = rng.choice([-1, 1]) * rng.uniform(9, 9 + ahead / 2)
        pen.line([at(right, 0, ahead), at(right, 3, ahead)], "#5a4632", round(0.35 * FOCUS / ahead))
        for across, up in rng.normal((right, 4.2), 0.8, (40, 2)):
            green = np.array([55, 100, 50]) * rng.uniform(0.7, 1.3) + ahead / 3
            pen.circle(
                at(across, up, ahead),
                rng.uniform(0.3, 0.7) * FOCUS / ahead,
                tuple(green.astype(int)),
            )
    for right, ahead, class_ids in POLES:
        side, (x, y) = round(0.85 * FOCUS / ahead), at(right, 2.2 + 0.85 * len(class_ids), ahead)
        pen.line([(x, y + side / 2), at(right, 0, ahead)], "#8d9096", max(2, side // 11))
        for place, class_id in enumerate(class_ids):
            sign = drawn.pictogram(class_id).resize((side, side), Image.Resampling.LANCZOS)
            picture.paste(sign, (round(x - side / 2), round(y + place * side)), sign)
    return picture.filter(ImageFilter.GaussianBlur(0.8)).reduce(2)


def catalogue() -> str:
    return "\n".join([
        "# The signs",
        "",
        f"The shipped model names these {len(signs.CATALOGUE)} German signs.",
        "Classes 0 to 42 are GTSRB's. A code is the sign's official number, without its variant",
        "where all variants mean the same. `scripts/draw_resources.py` makes this list from",
        "[`signs.csv`](../traffic_sign_classifier/signs.csv).",
        "",
        "| `class_id` | `code` | `name` |",
        "|---|---|---|",
        *(f"| {sign.id} | `{sign.code}` | {sign.name} |" for sign in signs.CATALOGUE),
        "",
    ])  # fmt: skip


def main(run: runs.Run) -> None:
    (ROOT / "docs/signs.md").write_text(catalogue(), encoding="utf-8")
    for path in "test_images/street.jpg", "traffic_sign_classifier/web/page/sample.jpg":
        street().save(ROOT / path, quality=90)
    for name, class_id in {"stop": 14, "keep-right": 38, "speed-limit-50": 2}.items():
        drawn.draw(class_id, 1000, 160).save(ROOT / f"test_images/{name}.png", optimize=True)
    street().crop((450, 150, 700, 500)).save(ROOT / "test_images/no-sign.png", optimize=True)

    found = Detector.load().detect(ROOT / "test_images/street.jpg")
    annotate(street(), found).save(ROOT / "resources/street.jpg", quality=92)
    for name, chart in {"network": network(run), "loss": charts.loss(run)}.items():
        (ROOT / f"resources/{name}.png").write_bytes(chart.png())


if __name__ == "__main__":
    main(runs.find(sys.argv[1]))

"""How often `predict` is right on labelled photos.

python benchmarks/photos.py LABELS.csv [MODEL_DIR]

The columns are file (or Path), class_id (or ClassId) or code or both, and perhaps group. A row with
neither is none of GTSRB's 43. No answer is right for it, and so is a class beyond those, unless its
group is "no-sign".
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from traffic_sign_classifier import Classifier, signs
from traffic_sign_classifier.inference.results import Guess, Prediction

BINS = 15


def outcome(row: dict[str, str], answer: Prediction) -> tuple[bool, bool, bool, bool]:
    """Return whether it is right, and answered, and whether its first guess fits, and is known."""
    class_id, code = row.get("class_id") or row.get("ClassId"), row.get("code")
    first: Guess = answer.top[0]
    is_answered = answer.class_id is not None
    if class_id or code:
        fits = str(first.class_id) == class_id or (
            first.code is not None
            and code in (first.code, first.code.split("-")[0])
            and not class_id
        )
        return is_answered and fits, is_answered, fits, True
    is_open = row.get("group") != "no-sign" and first.class_id >= len(signs.GTSRB)
    return is_open or not is_answered, is_answered, False, not is_open


def main(table: Path, model_dir: str | None = None) -> None:
    rows = list(csv.DictReader(table.read_text().splitlines()))
    paths = [table.parent / (row.get("file") or row["Path"]) for row in rows]
    groups = defaultdict(list)
    for row, answer in zip(rows, Classifier.load(model_dir).predict(paths), strict=True):
        for group in {row.get("group", "all"), "all"}:
            groups[group].append((*outcome(row, answer), answer.confidence))

    for group, outcomes in sorted(groups.items()):
        right, answered, fits, checked, confidence = np.array(outcomes).T
        bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
        error = np.abs(np.bincount(bins, checked * (fits - confidence))).sum() / max(
            checked.sum(), 1
        )
        print(
            f"{group:12}{right.sum():6.0f} of {len(right):<6} right {right.mean():7.2%}, "
            f"{answered.sum():5.0f} answered, {(answered * (1 - right)).sum():3.0f} wrongly; "
            f"calibration error {error:.2%}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])

"""How often `predict` is right on labelled photos. No answer counts as right only for no class.

python benchmarks/photos.py LABELS.csv [MODEL_DIR]

The columns are file (or Path), class_id (or ClassId; empty for no known sign), and perhaps group.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from traffic_sign_classifier import Classifier


def main(table: Path, model_dir: str | None = None) -> None:
    rows = list(csv.DictReader(table.read_text().splitlines()))
    paths = [table.parent / (row.get("file") or row["Path"]) for row in rows]
    groups = defaultdict(list)
    for row, answer in zip(rows, Classifier.load(model_dir).predict(paths), strict=True):
        label = row.get("class_id", row.get("ClassId"))
        truth = int(label) if label else None
        outcome = (
            answer.class_id == truth,
            answer.class_id is not None,
            answer.top[0].class_id == truth,
        )
        for group in {row.get("group", "all"), "all"}:
            groups[group].append((*outcome, answer.confidence))

    for group, outcomes in sorted(groups.items()):
        right, answered, first_is_right, confidence = np.array(outcomes).T
        bins = np.minimum(confidence * 15, 14).astype(int)
        calibration = np.abs(np.bincount(bins, first_is_right - confidence)).sum() / len(bins)
        print(
            f"{group:12}{right.sum():6.0f} of {len(right):<6} answered {answered.mean():7.2%}, "
            f"{(answered - right * answered).sum():.0f} wrongly; "
            f"calibration error {calibration:.2%}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])

import json
import re
import shutil
from pathlib import Path

import numpy as np

from traffic_sign_classifier.evaluation.crops import Scores
from traffic_sign_classifier.signs import SignClass


def test_scores():
    classes = [SignClass(5, "a"), SignClass(7, "b"), SignClass(9, "c")]
    scores = Scores(classes, None, np.array([0, 0, 0, 1]), np.eye(3)[[0, 1, 1, 1]])
    assert scores.summary() == {"accuracy": 0.5, "errors": 2, "images": 4}
    rows = [(row["class_id"], row["precision"], row["recall"]) for row in scores.per_class()]
    assert rows == [(5, 1, 1 / 3), (7, 1 / 3, 1), (9, None, None)]
    assert scores.confused_pairs() == [{"actual": "a", "guess": "b", "images": 2}]


def test_evaluate_repeats_the_runs_own_scores(cli, run):
    for split, expected in run.result["scores"].items():
        output = cli("evaluate", "--model-dir", run.folder, "--split", split, "--format", "json")
        assert json.loads(output.stdout).items() >= expected.items()


def test_evaluate_matches_classes_by_name_not_by_place(cli, run, drawings):
    shutil.copytree(drawings / "test/14", "data/test/Stop")
    output = cli("evaluate", "--model-dir", run.folder, "--data-dir", "data", "--format", "json")
    assert json.loads(output.stdout)["accuracy"] > 0.8


def test_the_report_is_one_file_in_which_names_stay_text(cli, run, drawings):
    shutil.copytree(run.folder, "run")
    shutil.copytree(drawings, "data")
    Path("data/test/14/&amp;.png").write_text("broken")
    shutil.copy("data/test/17/32.png", "data/test/14/mislabelled.png")
    page = Path(
        cli("report", "--model-dir", "run", "--data-dir", "data").stdout.strip()
    ).read_text()
    assert "&amp;amp;.png" in page
    assert re.findall(r'src="(.{14})', page) == ["data:image/png"] * 4
    assert "model.growth: 16" in page

import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import streets
from data_folder import put
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scipy.stats import binomtest

from traffic_sign_classifier import Classifier, load_dataset
from traffic_sign_classifier.datasets import Scene, Split
from traffic_sign_classifier.datasets.synthetic import drawn
from traffic_sign_classifier.evaluation.crops import Scores
from traffic_sign_classifier.evaluation.scenes import Found, SceneScores, match
from traffic_sign_classifier.signs import SignClass

CLASSES = [SignClass(5, "a"), SignClass(7, "b"), SignClass(9, "c")]


@pytest.fixture
def evaluate(cli):
    return lambda *flags: json.loads(cli("evaluate", "--format", "json", *flags).stdout)


def test_scores():
    scores = Scores(CLASSES, None, np.array([0, 0, 0, 1]), np.eye(3)[[0, 1, 1, 1]])
    interval = pytest.approx(list(binomtest(2, 4).proportion_ci(method="wilson")))
    assert scores.summary() == {
        "accuracy": 0.5,
        "errors": 2,
        "images": 4,
        "f1": 0.5,
        "accuracy_interval": interval,
    }
    rows = [(row["class_id"], row["precision"], row["recall"]) for row in scores.per_class()]
    assert rows == [(5, 1, 1 / 3), (7, 1 / 3, 1), (9, None, None)]
    assert scores.confused_pairs() == [{"actual": "a", "guess": "b", "images": 2}]


def test_the_worst_mistakes_are_spread_over_classes():
    truth = np.array([0, 0, 0, 1])
    probabilities = np.eye(3)[[2] * 4] * [[0.9], [0.8], [0.7], [0.6]]
    scores = Scores(CLASSES, Split.in_memory(np.zeros((4, 1)), truth, ""), truth, probabilities)
    assert scores.worst_mistakes(3).tolist() == [0, 3, 1]


@pytest.mark.parametrize("seed", range(5))
def test_map_is_pycocotools(seed):
    rng, rows, truth, results = np.random.default_rng(seed), [], [], []

    def entry(image, label, box):
        return {
            "image_id": image,
            "category_id": int(label),
            "bbox": [*box[:2], *(box[2:] - box[:2])],
        }

    for image in range(12):
        corners = rng.uniform(0, 60, (rng.integers(5), 2))
        scene = Scene(
            "", "", image, np.hstack([corners, corners + 30]), rng.integers(3, size=len(corners))
        )
        signs = list(zip(scene.boxes, scene.labels, strict=True))
        finds = [
            Found(box + rng.normal(0, 4, 4), rng.choice([c, c, 0]), rng.random())
            for box, c in signs * 2
        ]
        rows += [
            (find.label, find.confidence, sign is not None) for find, sign in match(finds, scene)
        ]
        truth += [entry(image, label, box) | {"iscrowd": 0, "area": 900} for box, label in signs]
        results += [
            entry(image, each.label, each.box) | {"score": each.confidence} for each in finds
        ]
    coco = COCO()
    coco.dataset = {
        "info": {},
        "images": [{"id": i} for i in range(12)],
        "categories": [{"id": i} for i in range(3)],
    }
    coco.dataset["annotations"] = [
        each | {"id": number} for number, each in enumerate(truth, start=1)
    ]
    coco.createIndex()
    theirs = COCOeval(coco, coco.loadRes(results), "bbox")
    for step in theirs.evaluate, theirs.accumulate, theirs.summarize:
        step()
    counts = np.bincount([each["category_id"] for each in truth])
    assert SceneScores(CLASSES, 12, counts, np.array(rows), [], []).summary()[
        "map50"
    ] == pytest.approx(theirs.stats[1])


def test_scenes_a_find_of_an_unlabelled_class_is_no_false_alarm(cli, evaluate):
    put(
        "a.png",
        streets.street([(14, 50, 50, 60), (17, 200, 50, 60), (38, 350, 50, 60), (14, 500, 50, 60)]),
    )
    put(
        "test.csv",
        "file,label,xmin,ymin,xmax,ymax\na.png,stop,50,50,110,110\n"
        "a.png,no entry,200,50,260,110\na.png,no entry,9,200,50,240",
    )
    scores = evaluate()
    assert (scores["precision"], scores["recall"], scores["among_classes"]) == (2 / 3, 2 / 3, 2)
    cli("evaluate", "--predictions", "rows.csv")
    assert Path("rows.csv").read_text().splitlines()[1].endswith("test,9 200 50 240")
    page = Path(cli("report").stdout.strip()).read_text()
    assert "Missed signs (1)" in page
    assert "False alarms (1)" in page


def test_other_data_are_scored_whole_and_what_was_trained_on_is_counted(cli, evaluate, format1):
    for name, class_id in ("stop", 14), ("fifty", 2):
        Path("other", name).mkdir(parents=True)
        for seed in range(50, 65):
            drawn.draw(class_id, seed).save(f"other/{name}/{seed}.png")
    assert (
        evaluate("--data-dir", "other").items()
        >= {"images": 30, "trained_on": 0, "split": "all"}.items()
    )
    shutil.copytree("data/stop", "other/stop", dirs_exist_ok=True)
    printed = cli("evaluate", "--data-dir", "other").stdout
    assert (
        "trained on 6 of these images. It has 3 classes, and was scored among the data's 2"
        in printed
    )
    assert "wrong of 39" in printed


def test_an_image_is_known_in_another_lossless_format(evaluate, format1):
    for path in Path("data").glob("*/*.png"):
        Path("other", path.parent.name).mkdir(parents=True, exist_ok=True)
        Image.open(path).save(Path("other", path.parent.name, f"{path.stem}.ppm"))
    assert evaluate("--data-dir", "other", "--split", "train")["trained_on"] == 18


def test_a_run_keeps_its_hold_out_as_its_data_change(evaluate, format1):
    assert (
        evaluate().items()
        >= {"accuracy": 1, "images": 9, "trained_on": 0, "split": "valid"}.items()
    )
    Path("data/stop/0.png").rename("data/stop/renamed.png")
    Path("data/keep right/0.png").unlink()
    put("fifty/new.png", drawn.draw(2, 77))
    assert evaluate()["trained_on"] == 0
    assert evaluate()["images"] >= 8


def test_a_run_of_format_1_whose_data_changed_unseen_is_not_flattered(cli, format1):
    put("fifty/new.png")
    assert "has changed since" in cli("evaluate").stderr


def test_a_run_of_format_1_predicts_and_reports(cli, format1):
    assert Classifier.load(format1[0]).predict("data/stop/0.png").name == "stop"
    assert "Accuracy on valid<b>100.00%" in Path(cli("report").stdout.strip()).read_text()


def test_the_shipped_models_report_replaces_only_its_own(cli, drawings):
    Path("report.html").write_text("mine")
    assert "did not write it" in cli("report", "--data-dir", drawings).stderr
    assert Path("report.html").read_text() == "mine"
    for _ in range(2):
        assert cli("report", "--data-dir", drawings, "--output", "new.html").exit_code == 0


def test_predictions_put_wrong_labels_first(cli, drawings):
    shutil.copytree(drawings, "data")
    Path("data/train/17/20.png").rename("data/train/14/=wrong.png")
    for _ in range(2):
        assert cli("evaluate", "--split", "train", "--predictions", "p.csv").exit_code == 0
    rows = list(csv.DictReader(Path("p.csv").read_text().splitlines()))
    assert len(rows) == len(load_dataset(fraction=0).train)
    assert list(rows[0].values())[:3] == ["data/train/14/=wrong.png", "Stop", "No entry"]
    assert cli("evaluate", "--predictions", "data/signnames.csv").exit_code == 1


def test_classes_that_the_model_lacks_and_gtsrbs_numbers(cli, evaluate, drawings):
    for name in "14", "17":
        shutil.copytree(drawings / "test" / name, f"data/{name}")
    shutil.copytree(drawings / "test/2", "data/billboard")
    assert "--skip-unknown-classes" in cli("evaluate").stderr
    Path("data/billboard").rename("data/99")
    scores = evaluate("--gtsrb-ids", "--skip-unknown-classes")
    assert (scores["images"], scores["skipped"], scores["errors"]) == (20, 10, 0)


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
    assert {url[:11] for url in re.findall(r'(?:src|<a .*href)="(.*?)"', page)} == {"data:image/"}
    assert "<code>test/14/mislabelled.png</code>" in page
    assert page.count("<svg") == 3
    assert "model.growth: 16" in page

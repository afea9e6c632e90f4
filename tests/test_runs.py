import json
import shutil
from pathlib import Path

import pytest
from filelock import FileLock

from traffic_sign_classifier import Classifier, UserError, runs
from traffic_sign_classifier.runs.history import History


@pytest.fixture
def copy(run):
    return Path(shutil.copytree(run.folder, "models/copy"))


def test_a_moved_run_is_known_to_be_finished(cli, copy, drawings):
    shutil.copytree(drawings, "moved")
    result = cli("train", "--data-dir", "moved", "--model-dir", copy, "--set", "precision=float32")
    assert "already finished" in result.stderr
    assert "Accuracy on test" in result.stdout
    assert str(drawings.parent) not in (copy / "checkpoints/checkpoint").read_text()


def test_a_folder_with_another_run_is_refused(cli, copy, drawings):
    result = cli("train", "--data-dir", drawings, "--model-dir", copy, "--seed", 7)
    assert result.exit_code == 1
    assert "seed: 0 there, 7 here" in result.stderr


def test_a_folder_with_other_files_is_refused(cli, can_train, drawings):
    Path("report.html").write_text("mine")
    assert "holds other files" in cli("train", "--data-dir", drawings, "--model-dir", ".").stderr


def test_a_second_train_is_refused(cli, copy, drawings):
    with FileLock(copy / ".lock"):
        result = cli("train", "--data-dir", drawings, "--model-dir", copy)
    assert "Another `train` is at work" in result.stderr


def test_each_identity_has_one_folder_whatever_its_label(cli, run, drawings):
    shutil.copytree(run.folder, f"models/label-{runs.digest(run.record['settings'])}")
    assert "already finished" in cli("train", "--data-dir", drawings).stderr


def test_a_finished_run_with_no_model_exports_again(cli, copy, drawings):
    model = (copy / "model.json").read_text()
    (copy / "model.onnx").unlink()
    assert "Exporting it again" in cli("train", "--data-dir", drawings, "--model-dir", copy).stderr
    assert Classifier.load(copy).predict(drawings / "test/14/32.png").name == "Stop"
    assert (copy / "model.json").read_text() == model


@pytest.mark.parametrize("name", ["run.json", "result.json"])
def test_another_runs_damaged_record_stops_nothing(format1, name):
    shutil.copytree(format1[0], "models/broken")
    Path("models/broken", name).write_text("")
    assert runs.newest().folder == format1[0]


def test_runs_lists_states_scores_and_what_differs(cli, format1):
    rows = json.loads(cli("runs", "--format", "json").stdout)
    assert [(row["state"], row["valid_accuracy"], row["settings"]) for row in rows] == [
        ("finished", 1, {"seed": 0}),
        ("unfinished", None, {"seed": 1}),
    ]
    assert "100.00%" in cli("runs").stdout
    assert cli("runs", "--format", "csv").stdout.splitlines()[2].endswith("unfinished,,,,,seed=1")


def test_an_unfinished_run_is_never_used(copy):
    (copy / "result.json").unlink()
    assert runs.find(None).folder == runs.SHIPPED_DIR
    with pytest.raises(UserError, match="not finished"):
        Classifier.load(copy)


def test_predict_keeps_the_shipped_model_while_evaluate_takes_the_latest(cli, copy, drawings):
    assert "models/copy" in cli("evaluate", "--data-dir", drawings).stderr.replace("\\", "/")
    assert "shipped" in cli("predict", drawings / "test/14").stderr


def test_a_newer_format_is_refused(copy):
    (copy / "model.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(UserError, match="newer release"):
        Classifier.load(copy)


def test_history_forgets_lost_steps_and_a_cut_line():
    Path("h.csv").write_text("step,loss,valid_loss,valid_accuracy\n1,3,,\n2,2,,\n3,1,,\n4,")
    history = History(Path("h.csv"))
    history.rewind(2)
    history.add(3, loss=0.5)
    assert history.curve("loss") == {1: 3, 2: 2, 3: 0.5}

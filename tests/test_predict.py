import csv
import io
import itertools
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from traffic_sign_classifier import UserError, runs
from traffic_sign_classifier.datasets.synthetic import drawn
from traffic_sign_classifier.inference.confidence import calibrate
from traffic_sign_classifier.media import images
from traffic_sign_classifier.media.boxes import box_iou

ROOT = Path(__file__).parents[1]


def test_the_shipped_model_reads_the_drawn_signs(shipped):
    pictures = [drawn.draw(class_id, 0, size=200) for class_id in drawn.CLASS_IDS]
    assert [each.class_id for each in shipped.predict(pictures)] == list(drawn.CLASS_IDS)


@given(st.sampled_from([2, 13, 14, 17, 38]), st.integers(70, 250), st.floats(0, 1), st.floats(0, 1))
def test_a_sign_is_found_anywhere(shipped, class_id, side, across, down):
    photo = (
        Image.linear_gradient("L").resize((640, 480)).point(lambda v: 90 + v // 4).convert("RGB")
    )
    left, top = int(across * (640 - side)), int(down * (480 - side))
    sign = drawn.pictogram(class_id).resize((side, side))
    photo.paste(sign, (left, top), sign)
    prediction = shipped.predict(photo)
    assert prediction.class_id == class_id
    assert box_iou(np.array(prediction.box), np.array([left, top, left + side, top + side])) > 0.55


@pytest.mark.parametrize("class_id", [2, 13, 14])
@pytest.mark.parametrize("angle", [-30, -25, 25, 30])
def test_a_tilted_sign_is_read(shipped, class_id, angle):
    photo = Image.new("RGB", (480, 360), "skyblue")
    sign = drawn.pictogram(class_id).resize((150, 150)).rotate(angle, expand=True)
    photo.paste(sign, (200, 60), sign)
    assert shipped.predict(photo).class_id == class_id


@pytest.mark.parametrize(("fill", "is_whole"), [(0.8, True), (0.3, False)])
def test_a_ready_crop_is_read_whole_and_a_loose_thumbnail_is_searched(shipped, fill, is_whole):
    prediction = shipped.predict(drawn.draw(14, 0, size=100, fill=fill))
    assert (prediction.class_id, prediction.code) == (14, "206")
    assert (prediction.box == [0, 0, 100, 100]) == is_whole


def test_a_large_photo_is_never_read_whole(shipped):
    trees = Image.new("RGB", (1360, 800), (30, 40, 25))
    ImageDraw.Draw(trees).polygon([100, 0, 1260, 0, 680, 700], "white")
    assert not shipped.can_be_crop(images.read(trees))
    assert shipped.predict(trees).class_id is None


def test_the_box_is_in_the_full_photos_pixels(shipped):
    drawn.draw(14, 0, size=300, fill=0.3).resize((3000, 3000)).save("large.jpg")
    small = shipped.predict(drawn.draw(14, 0, size=300, fill=0.3))
    assert box_iou(np.array(shipped.predict("large.jpg").box), 10 * np.array(small.box)) > 0.85


@pytest.mark.parametrize("size", [(1, 1), (40, 40), (640, 480), (9000, 2), (3, 700)])
def test_no_sign_gets_no_answer(shipped, size):
    picture = Image.new("RGB", size, "skyblue")
    ImageDraw.Draw(picture).rectangle((0, size[1] // 2, *size), "olive")
    prediction = shipped.predict(picture)
    assert (prediction.class_id, prediction.name, prediction.box) == (None, "No known sign", None)
    assert len(prediction.top) == 5


def test_paths_images_arrays_and_lists_agree(shipped):
    picture = drawn.draw(14, 0)
    picture.save("stop.png")
    results = shipped.predict(["stop.png", Path("stop.png"), picture, np.asarray(picture)])
    assert [each.class_id for each in results] == [14] * 4
    assert {each.confidence for each in results} == {shipped.predict("stop.png").confidence}
    assert shipped.predict(Path("stop.png").read_bytes()).confidence == results[0].confidence
    assert shipped.predict(np.asarray(picture)[..., ::-1], bgr=True) == results[2]
    assert len(shipped.predict(Path().glob("*.png"))) == 1
    grey = np.asarray(picture.convert("L"))
    assert shipped.predict(grey[..., None]) == shipped.predict(grey)
    with pytest.raises(UserError, match=r"missing\.png"):
        shipped.predict("missing.png")


def test_calibration_matches_confidence_to_accuracy():
    rng = np.random.default_rng(0)
    labels = rng.integers(10, size=4000)
    logits = 5 * (rng.normal(size=(4000, 10)) + 2.5 * np.eye(10)[labels])
    labels[:800], logits[:800] = -1, 5 * rng.normal(size=(800, 10))  # no sign
    logits -= 6
    probabilities = calibrate(logits, labels).probabilities(logits)
    accuracy = np.mean(logits.argmax(axis=1) == labels)
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.03)


def test_calibration_finds_out_whether_the_logits_mean_is_evidence():
    rng = np.random.default_rng(0)
    labels = np.where(np.arange(2000) < 400, -1, rng.integers(10, size=2000))
    peaks = rng.normal(size=(2000, 10)) + 4 * np.eye(11)[labels, :10]
    assert calibrate(peaks + rng.normal(0, 3, (2000, 1)), labels).centring > 0.9
    assert calibrate(peaks + 2 * (labels[:, None] >= 0), labels).centring < 0.1


def test_a_broken_file_is_named_and_the_rest_go_on(cli):
    Path("photos").mkdir()
    for name in "a.JPG", "no extension":
        drawn.draw(14, 0).save(f"photos/{name}", "PNG")
    for name in "b.png", "notes.txt", ".DS_Store":
        Path("photos", name).write_text("text")
    Path("photos/labels.csv").touch()
    result = cli("predict", "photos", "--format", "json", "--plot", "plot.png")
    assert result.exit_code == 1
    assert "Cannot read photos/b.png" in result.stderr
    assert "passed over (2): photos/labels.csv, photos/notes.txt" in result.stderr
    assert [each["class_id"] for each in json.loads(result.stdout)] == [14, 14]
    assert Image.open("plot.png").width > 500


def test_a_plot_replaces_its_own_chart_and_nothing_else(cli):
    for name in "a.png", "b.png":
        drawn.draw(14, 0).save(name)
    before = Path("a.png").read_bytes()
    assert "did not write it" in cli("predict", "--plot", "a.png", "b.png").stderr
    assert Path("a.png").read_bytes() == before
    for _ in range(2):
        assert "Drew 2 of 2" in cli("predict", ".", "--plot", "chart.png").stderr


def test_results_come_before_the_sources_end(shipped):
    asked = itertools.count()
    endless = (drawn.draw(14, 0) for _ in asked)
    assert next(shipped.predict_each(endless)).name == "Stop"
    assert next(asked) < 200


@pytest.mark.parametrize("verb", ["predict", "detect"])
def test_ctrl_c_leaves_valid_output(cli, monkeypatch, verb):
    drawn.draw(14, 0, size=300, fill=0.4).save("a.png")
    real, calls = images.read, itertools.count()

    def read(*given, **options):
        if next(calls) == 8:
            raise KeyboardInterrupt
        return real(*given, **options)

    monkeypatch.setattr(images, "read", read)
    result = cli(verb, *["a.png"] * 20, "--format", "json")
    assert result.exit_code == 130
    assert 5 <= len(json.loads(result.stdout)) <= 8


def test_embeddings_are_what_the_last_layer_reads(shipped):
    crops = np.stack([drawn.draw(c, seed, shipped.image_size) for c in (2, 14) for seed in (0, 1)])
    vectors = shipped.embeddings(crops)
    distances = np.linalg.norm(vectors[0] - vectors, axis=1)
    assert vectors.shape == (4, 384)
    assert 0 < distances[1] < distances[2:].min()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows forbids this name")
def test_file_names_stay_text(cli):
    name = "=1+1 [red]$\\x$ \x1b[2J.png"
    drawn.draw(14, 0).save(name)
    assert "=1+1 [red]$\\x$ \\x1b[2J.png" in cli("predict", name, "--plot", "plot.png").stdout
    (row,) = csv.DictReader(io.StringIO(cli("predict", name, "--format", "csv").stdout))
    assert (row["path"][:3], row["name"], row["top1_class_id"]) == ("'=1", "Stop", "14")


@pytest.mark.parametrize("verb", ["predict", "detect", "evaluate"])
def test_tensorflow_is_not_imported(format1, verb):
    command = [sys.executable, "-X", "importtime", "-m", "traffic_sign_classifier", verb]
    command += ["--model-dir", format1[0]] + ["data/stop"] * (verb != "evaluate")
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "stop" in result.stdout
    assert "tensorflow" not in result.stderr


def test_the_docs_run_the_model_without_the_package(capsys):
    (code,) = re.findall(
        r"```python\n(import json.*?)```", (ROOT / "docs/predict.md").read_text(), re.S
    )
    for name in "model.onnx", "model.json":
        shutil.copy(runs.SHIPPED_DIR / name, name)
    drawn.draw(14, 0).save("sign.png")
    exec(code, {})
    assert capsys.readouterr().out == "14 Stop\n"

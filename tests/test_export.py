import json
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from streets import street

from traffic_sign_classifier import Detector, runs
from traffic_sign_classifier.datasets.synthetic import drawn
from traffic_sign_classifier.inference import quantisation
from traffic_sign_classifier.inference.locator import Locator
from traffic_sign_classifier.inference.network import Network
from traffic_sign_classifier.media.boxes import box_iou

DOCS = (Path(__file__).parents[1] / "docs/export.md").read_text(encoding="utf-8")
SIGNS = [(2, 100, 60, 50), (14, 400, 100, 70)]


def run_example(capsys, runtime):
    street(SIGNS).save("street.jpg")
    blocks = re.findall(r"```python\n(.*?)```", DOCS, re.S)
    capsys.readouterr()
    exec(next(block for block in blocks if runtime in block) + blocks[-1], {})
    return sorted(line.split(" at ")[0] for line in capsys.readouterr().out.splitlines())


def test_int8_is_scored_serves_as_a_model_and_runs_without_the_package(cli, capsys):
    result = cli("export", "--to", "onnx-int8", "--output", "exported")
    before, after = map(int, re.findall(r"(\d+) wrong of 260", result.stdout))
    assert after <= before + 3
    assert [each.class_id for each in Detector.load("exported").detect(street(SIGNS))] == [2, 14]
    assert run_example(capsys, "onnxruntime") == ["274-50 Speed limit (50km/h)", "206 Stop"][::-1]
    assert "holds other files" in cli("export", "--to", "onnx-int8", "--output", "exported").stderr


def test_tflite_runs_in_litert(cli, capsys):
    pytest.importorskip("ai_edge_litert")
    result = cli("export", "--to", "tflite", "--output", "exported")
    assert len(set(re.findall(r"(\d+) wrong of 260", result.stdout))) == 1
    assert run_example(capsys, "litert") == ["206 Stop", "274-50 Speed limit (50km/h)"]


def test_a_run_of_format_1_exports_with_its_calibration(cli, format1):
    assert (
        cli("export", "--to", "onnx-int8", "--output", "out", "--model-dir", format1[0]).exit_code
        == 0
    )
    assert Detector.load("out").calibration == Detector.load(format1[0]).calibration
    assert json.loads(Path("out/model.json").read_text())["centring"] == 1


def test_a_locator_in_int8_finds_the_same_signs():
    photo, source = street(SIGNS), runs.Run(runs.SHIPPED_DIR).locator_file
    quantisation.quantise_locator(source, Path("small.onnx"), np.array(photo)[None, :256, :512])
    before, after = (Locator(path).find(photo, 0.8)[0] for path in (source, Path("small.onnx")))
    assert len(before) == len(after) == len(SIGNS)
    assert box_iou(before, after).max(axis=1).min() > 0.8


def test_wide_pixels_change_no_output():
    model = onnx.load(source := runs.Run(runs.SHIPPED_DIR).locator_file)
    model.graph.ClearField("value_info")
    quantisation._widen_pixels(model.graph)
    onnx.save(model, "wide.onnx")
    pixels = np.array(street(SIGNS))[None, :256, :512]
    grids = (Network(path).outputs(pixels) for path in (source, Path("wide.onnx")))
    for before, after in zip(*grids, strict=True):
        assert np.allclose(before, after, atol=1e-3)


def test_the_shipped_model_runs_in_int8_and_gives_the_float_ones_answers(shipped):
    run = runs.Run(runs.SHIPPED_DIR)
    assert run.quickest_locator == run.int8_locator_file
    crops = np.stack([drawn.draw(each, 0, size=shipped.image_size) for each in drawn.CLASS_IDS])
    exact, quick = Network(run.classifier_file)(crops), shipped.network(crops)
    assert 0 < np.abs(exact - quick).mean() < 0.3
    assert exact.argmax(axis=1).tolist() == quick.argmax(axis=1).tolist()

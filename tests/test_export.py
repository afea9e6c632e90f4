import json
import re
from pathlib import Path

import pytest
from streets import street

from traffic_sign_classifier import Detector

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
    assert json.loads(Path("out/model.json").read_text())["is_centred"]

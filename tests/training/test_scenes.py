"""Training on boxes, and on artwork."""

from pathlib import Path

import numpy as np
import pytest
import streets
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from traffic_sign_classifier import Classifier, Detector, load_config, runs, train
from traffic_sign_classifier.datasets.synthetic import drawn
from traffic_sign_classifier.datasets.synthetic.scenes import SIDE, Window
from traffic_sign_classifier.inference.locator import STRIDES, decode_cells
from traffic_sign_classifier.media.boxes import as_boxes
from traffic_sign_classifier.training import hooks
from traffic_sign_classifier.training.locator.input_fn import SIGN, cell_targets


@given(st.floats(5, SIDE - 5), st.floats(5, SIDE - 5), st.floats(14, 120), st.floats(0.4, 1.2))
def test_the_targets_decode_to_the_sign(x, y, side, aspect):
    box = (
        np.array([x, y, x, y])
        + np.array([-aspect, -1, aspect, 1]) * side / 2 / min(aspect, 1) ** 0.25
    )
    box = np.tile([x, y], 2) + (box - np.tile([x, y], 2)) * max(
        1, 13 / np.sqrt((box[2:] - box[:2]).prod())
    )
    cells = cell_targets(as_boxes(box), as_boxes([]))
    assert SIGN in cells[:, 0]
    cells[:, 0] = np.where(cells[:, 0] == 0, -9, 9)  # as if every cell fired that may
    grids = np.split(cells, np.cumsum([(SIDE // stride) ** 2 for stride in STRIDES[:-1]]))
    found = np.vstack([
        decode_cells(grid.reshape(SIDE // stride, -1, 5), stride, 0.5)
        for grid, stride in zip(grids, STRIDES, strict=True)
    ])  # fmt: skip
    assert np.allclose(found[:, :4], box, atol=0.01)


@given(st.floats(14, 60), st.floats(0, 8))
def test_the_signs_of_a_stack_keep_their_cells_in_either_order(side, top):
    stack = as_boxes([(20, top + n * side, 20 + side, top + (n + 1) * side) for n in (0, 1)])
    musts = [cell_targets(signs, as_boxes([]))[:, 0] == SIGN for signs in (stack, stack[::-1])]
    alone = [cell_targets(as_boxes(sign), as_boxes([]))[:, 0] == SIGN for sign in stack]
    assert (np.array(musts) == np.any(alone, axis=0)).all()


def test_a_mirrored_windows_boxes_stay_on_its_signs():
    image, box = Image.new("RGB", (SIDE, SIDE)), (10, 20, 45, 70)
    image.paste("red", box)
    window = Window(image, as_boxes(box), as_boxes(box)).mirrored()
    assert window.signs.tolist() == window.ignored.tolist() == [list(window.image.getbbox())]
    assert window.image.getbbox() != box


def test_one_command_trains_a_locator_too_and_resumes_within_it(monkeypatch):
    streets.boxes_csv(streets.boxed_scenes([("train", 24), ("valid", 2), ("test", 6)]))
    config = load_config(model_dir="run", epochs=70, locator={"min_steps": 300, "max_steps": 300})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(hooks.StopOnSignal, "requested", True)
        train(config)
    run = train(config)
    assert list(runs.Run(run.locator_dir).history.curve("loss")) == list(range(1, 301))
    assert run.locating == run
    assert run.result["scores"]["test"]["map50"] > 0.85
    found = Detector.load("run").detect(streets.street([(14, 150, 80, 45)], (320, 200)))
    assert [each.name for each in found if each.class_id is not None] == ["stop"]


def test_artwork_alone_trains_and_its_score_says_so(cli):
    for folder in "art", "photos":
        Path(folder).mkdir()
    for class_id, name in streets.NAMES.items():
        drawn.pictogram(class_id).save(f"art/{name}.png")
    streets.street().save("photos/a.png")
    result = cli("train", "--artwork", "art", "--backgrounds", "photos", "--epochs", 15)
    assert "Accuracy on synthetic images" in result.stdout
    assert "no real images" in result.stderr
    assert "made from the artwork" in Path("models/latest/report.html").read_text()
    assert "Accuracy on synthetic images" in cli("evaluate").stdout
    crops = [drawn.draw(class_id, 0) for class_id in streets.NAMES]
    assert [each.name for each in Classifier.load("models/latest").predict(crops)] == list(
        streets.NAMES.values()
    )

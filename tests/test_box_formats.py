import json
from pathlib import Path

import numpy as np
import pytest
import streets
from data_folder import notes, put

from traffic_sign_classifier import load_dataset
from traffic_sign_classifier.datasets.listing import IGNORED


@pytest.mark.parametrize(
    "write",
    [
        streets.yolo,
        lambda: streets.yolo("images/{}", "labels/{}"),
        lambda: streets.yolo("{}", "{}"),
        streets.coco,
        streets.voc,
        streets.boxes_csv,
    ],
)
def test_every_format_gives_the_same_scenes(write):
    write()
    dataset = load_dataset()
    assert [sign.name for sign in dataset.classes] == ["no entry", "stop", "yield"]
    assert [len(split) for split in dataset.splits.values()] == [12, 6, 6]
    assert dataset.notes == []
    found = [
        (
            split,
            [
                (dataset.classes[c].name, tuple(box))
                for c, box in zip(s.labels, s.boxes, strict=True)
            ],
        )
        for split, scenes in dataset.scenes.items()
        for s in scenes
    ]
    assert found == [(split, boxes) for split, _, _, boxes in streets.boxed_scenes()]


def test_gtsdb_has_german_names_inclusive_boxes_empty_scenes_and_its_own_test_set():
    for name in "00000", "00001", "00600":
        put(f"{name}.jpg", streets.street())
    put("gt.txt", '00000.ppm;10;20;39;49;14\r\n"00600.ppm";"10.0";20;39;49;13\r\n')
    dataset = load_dataset(fraction=0)
    assert [(sign.name, sign.code) for sign in dataset.classes] == [
        ("Yield", "205"),
        ("Stop", "206"),
    ]
    assert [scene.boxes.tolist() for scene in dataset.scenes["train"]] == [[[10, 20, 40, 50]], []]
    assert [scene.name for scene in dataset.scenes["test"]] == ["00600.jpg"]


def test_the_signs_of_one_photo_stay_on_one_side():
    streets.boxes_csv(streets.boxed_scenes([("train", 12)]))
    dataset = load_dataset(fraction=0.3)
    assert set(dataset.valid.names) == {scene.name for scene in dataset.scenes["valid"]}
    assert not set(dataset.valid.names) & set(dataset.train.names)


def test_yolos_polygons_empty_files_and_faults():
    put("data.yaml", "names: {0: no, 1: 010}")
    lines = "0 .1 .1 .3 .1 .2 .5", "1 .5 .5 .1 .1", "7 .5 .5 .1 .1", "0 .5 .5", "0 3 3 .1 .1"
    for name, text in {"a": "\n".join(lines), "empty": ""}.items():
        put(f"images/{name}.png", streets.street(size=(100, 100)))
        put(f"labels/{name}.txt", text)
    put("labels/gone.txt", lines[1])
    dataset = load_dataset(fraction=0)
    assert [sign.name for sign in dataset.classes] == ["Class 10", "no"]
    assert np.allclose(
        dataset.scenes["train"][0].boxes, [[10, 10, 30, 50], *[[45, 45, 55, 55]] * 2]
    )
    assert dataset.scenes["train"][0].labels.tolist() == [1, 0, IGNORED]
    assert len(dataset.scenes["train"]) == 2
    for named in (
        "(1): 7 in labels/a.txt",
        "a.txt, line 4",
        "(1): labels/gone.txt",
        "(1): images/a.png",
    ):
        assert named in notes()


def test_cocos_faults_are_named():
    streets.coco()
    path = Path("data/train/_annotations.coco.json")
    content = json.loads(path.read_text())
    content["annotations"][0]["category_id"] = 9
    content["annotations"][1]["bbox"] = [1, 2]
    content["annotations"][2]["iscrowd"] = 1
    content["images"][1]["file_name"] = "gone.png"
    path.write_text(json.dumps(content))
    assert len(load_dataset().train) == 6
    for named in (
        "with no name, left out (1): 9",
        "no box or no image, left out (1)",
        "(1): gone.png",
    ):
        assert named in notes()


def test_xml_expands_no_entities():
    streets.voc()
    path = Path("data/train/Annotations/train0x.xml")
    path.write_text(
        '<!DOCTYPE a [<!ENTITY e "expanded">]>' + path.read_text().replace("stop", "&e;")
    )
    assert len(load_dataset().classes) == 3
    assert "declare entities, left out (1): train/Annotations/train0x.xml" in notes()

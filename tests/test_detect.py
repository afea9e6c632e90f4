import csv
import io
import json
from itertools import product
from pathlib import Path

import geojson
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from pycocotools.coco import COCO
from streets import street

from traffic_sign_classifier import Detector, load_dataset, runs
from traffic_sign_classifier.datasets.synthetic import invented
from traffic_sign_classifier.inference import locator, reader
from traffic_sign_classifier.media.boxes import box_iou
from traffic_sign_classifier.reporting.annotation import annotate

SIGNS = [(18, 100, 60, 50), (2, 102, 111, 46), (14, 300, 100, 120), (38, 560, 250, 22)]


def assert_found(found, signs):
    found = sorted(found, key=lambda each: each.class_id or 0)
    assert [each.class_id for each in found] == sorted(sign[0] for sign in signs)
    for each, (_, left, top, side) in zip(found, sorted(signs), strict=True):
        assert box_iou(each.box, (left, top, left + side, top + side)) > 0.55


def test_every_sign_is_found_once_stacked_ones_too(detector):
    assert_found(detector.detect(street(SIGNS)), SIGNS)
    assert [len(each) for each in detector.detect([street(), street(SIGNS)])] == [0, 4]


@given(st.sampled_from([12, 14, 17, 38]), st.floats(0, 1), st.floats(0, 1), st.floats(0, 1))
def test_from_16_px_to_the_whole_frame(detector, class_id, size, across, down):
    side = 16 * (360 / 16) ** size
    signs = [(class_id, across * (640 - side), down * (360 - side), side)]
    assert_found(detector.detect(street(signs)), signs)


@pytest.mark.parametrize("class_id", [14, 17])
def test_the_locator_is_sure_of_signs_that_look_like_logos(detector, class_id):
    for seed, side in product(range(12), (45, 60)):
        _, scores = detector.locator.find(street([(class_id, 100, 100, side)], seed=seed))
        assert scores.max(initial=0) > 0.6


def test_a_large_photo_keeps_small_signs_on_the_seams_between_its_parts(detector):
    seam = locator.TILE
    signs = [
        (14, seam - 12, seam - 12, 24),
        (17, seam - 60, 300, 120),
        (18, 3960, 2100, 22),
        (2, 300, 500, 1100),
    ]
    assert_found(detector.detect(street(signs, (4000, 2200))), signs)


def test_a_clear_sign_with_no_name_gets_its_box(detector):
    (found,) = detector.detect(
        street([(invented.speed_limit(np.random.default_rng(0), 35), 200, 100, 70)])
    )
    assert (found.class_id, found.code, found.name) == (None, None, "Unknown sign")
    assert box_iou(found.box, (200, 100, 270, 170)) > 0.7


def test_a_run_of_format_1_uses_its_own_locator(format1):
    Path("locator.onnx").replace(format1[0] / "locator.onnx")
    detector = Detector.load(format1[0])
    assert runs.Run(detector.folder).locating.folder == format1[0]
    boxes, _ = detector.locator.find(street([(14, 300, 100, 120)]))
    assert box_iou(boxes[0], (300, 100, 420, 220)) > 0.7


def test_json_csv_and_coco_agree(cli):
    street(SIGNS).save("=a.png")
    street().save("b.png")
    listed = json.loads(cli("detect", "=a.png", "b.png", "--format", "json").stdout)
    assert [list(each) for each in listed] == [
        ["path", "class_id", "code", "name", "confidence", "box"]
    ] * 4
    rows = csv.DictReader(io.StringIO(cli("detect", "=a.png", "--format", "csv").stdout))
    assert [(row["path"], row["code"]) for row in rows] == [
        ("'=a.png", each["code"]) for each in listed
    ]
    Path("coco.json").write_text(cli("detect", ".", "--format", "coco").stdout)
    coco = COCO("coco.json")
    left, top, right, bottom = listed[0]["box"]
    assert (len(coco.imgs), coco.anns[1]["bbox"]) == (2, [left, top, right - left, bottom - top])
    assert [coco.cats[each["category_id"]]["name"] for each in coco.anns.values()] == [
        e["name"] for e in listed
    ]


def test_labels_never_cover_a_sign(detector):
    photo = street(SIGNS)
    found = detector.detect(photo)
    marked = annotate(photo, found)
    assert marked != photo
    assert all(marked.crop(each.box) == photo.crop(each.box) for each in found[2:])


def test_crops_are_data_that_train_reads(cli):
    for folder in "a", "b":
        Path(folder).mkdir()
        street(SIGNS).save(f"{folder}/same.png")
    for _ in range(2):
        assert cli("detect", ".", "--crops", "crops", "--annotate", "marked").exit_code == 0
    dataset = load_dataset("crops", fraction=0)
    assert "Speed limit (50km/h)" in [sign.name for sign in dataset.classes]
    assert (len(dataset.classes), len(dataset.train)) == (4, 8)
    assert sorted(path.as_posix() for path in Path("marked").rglob("*.*")) == [
        "marked/a/same.png",
        "marked/b/same.png",
    ]


@pytest.mark.parametrize("folder", [".", "other"])
def test_annotating_never_replaces_a_users_file(cli, folder):
    Path("other").mkdir()
    for path in "a.png", "other/a.png":
        street(SIGNS).save(path)
    before = Path(folder, "a.png").read_bytes()
    assert cli("detect", "a.png", "--annotate", folder).exit_code == 1
    assert Path(folder, "a.png").read_bytes() == before


def test_inputs_beneath_an_output_folder_are_still_read(cli):
    Path("out").mkdir()
    for path in "a.png", "out/mine.png":
        street(SIGNS[:1]).save(path)
    assert len(json.loads(cli("detect", ".", "--crops", "out", "--format", "json").stdout)) == 2


def test_geojson_places_signs_at_the_camera_and_copies_lose_the_position(cli):
    exif = Image.Exif()
    exif.get_ifd(IFD.GPSInfo).update({
        GPS.GPSLatitude: (33.0, 30.0, 0.0), GPS.GPSLatitudeRef: "S", GPS.GPSImgDirection: 90.5,
        GPS.GPSLongitude: (70.0, 0.0, 36.0), GPS.GPSLongitudeRef: "W",
    })  # fmt: skip
    exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = "2024:05:01 12:00:01"
    street(SIGNS[1:2]).save("tagged.jpg", exif=exif, quality=95)
    street(SIGNS).save("plain.jpg")
    result = cli("detect", ".", "--format", "geojson", "--annotate", "out", "--crops", "crops")
    collection = geojson.loads(result.stdout)
    (feature,) = collection.features
    assert collection.is_valid
    assert feature.geometry.coordinates == [-70.01, -33.5]
    expected = {
        "traffic_sign": "DE:274-50",
        "position": "camera",
        "heading": 90.5,
        "time": "2024-05-01T12:00:01",
    }
    assert feature.properties.items() >= expected.items()
    assert "no position, left out (1): ./plain.jpg" in result.stderr
    assert not any(
        Image.open(path).getexif()
        for path in [Path("out/tagged.jpg"), *Path("crops").rglob("*.png")]
    )


def test_a_nameless_box_across_a_stack_is_no_third_sign():
    upper, across, lower = (
        reader.Reading((0, top, 30, top + 30), 1, np.array([confidence]))
        for top, confidence in [(0, 0.8), (15, 0.3), (30, 0.6)]
    )
    assert [each.box for each in reader._one_a_sign([across, upper, lower])] == [
        upper.box,
        lower.box,
    ]


@pytest.mark.parametrize("shift", [8, 11, 14])
@pytest.mark.parametrize("named_as", [0, 1])
def test_a_box_that_slipped_along_a_pole_is_a_double(shift, named_as):
    true = reader.Reading((0, 0, 30, 30), 1, np.eye(2)[0])
    slipped = reader.Reading((-1, shift, 31, shift + 31), 0.9, np.eye(2)[named_as])
    assert [each.box for each in reader._one_a_sign([slipped, true])] == [true.box]


@pytest.mark.parametrize(("outer_class", "kept"), [(0, "inner"), (1, "outer")])
def test_a_box_around_a_surer_one_wins_only_as_another_sign(outer_class, kept):
    """A zone's board holds a disc. A loose box around the same sign is a double."""
    readings = {
        "inner": reader.Reading((10, 10, 40, 40), 0.95, np.eye(2)[0]),
        "outer": reader.Reading((0, 0, 50, 60), 0.6, np.eye(2)[outer_class]),
    }
    assert [each.box for each in reader._one_a_sign([*readings.values()])] == [readings[kept].box]

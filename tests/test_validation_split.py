import numpy as np
import pytest
from data_folder import put
from hypothesis import given
from hypothesis import strategies as st

from traffic_sign_classifier import load_config, load_dataset
from traffic_sign_classifier.datasets import Split, split
from traffic_sign_classifier.datasets.names import track_of
from traffic_sign_classifier.datasets.split import held_tracks

HASH = ".rf.8e85c137df51ab13c3505c35007f639"


def held(names, fraction=0.05):
    tracks = [f"stop\t{track_of(f'stop/{name}')}" for name in names]
    chosen = held_tracks(tracks, fraction, 2)
    return {name for name, track in zip(names, tracks, strict=True) if track in chosen}


@given(
    st.lists(st.tuples(st.integers(0, 8), st.integers(0, 99)), min_size=1, unique=True),
    st.floats(0.01, 0.5),
)
def test_no_track_is_on_both_sides_and_several_tracks_give_one(frames, fraction):
    names = {f"{track:05}_{frame:05}.ppm": track for track, frame in frames}
    valid = held(list(names), fraction)
    assert not {names[name] for name in valid} & {names[name] for name in names.keys() - valid}
    assert bool(valid) == (len(set(names.values())) > 1)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("pole1_frame1.jpg", "pole1_frame2.jpg"),
        ("clip1_000123.jpg", "clip1_000124.jpg"),
        ("00003_00029..jpg", "00003_00028.jpg"),
        (f"street_jpg{HASH}1.jpg", f"street_jpg{HASH}2.jpg"),
        (f"00003_00001_png{HASH}1.jpg", f"00003_00002_png{HASH}2.jpg"),
        ("street.jpg", "street - Copy (2).jpg"),
    ],
)
def test_near_copies_are_one_track(first, second):
    assert track_of(first) == track_of(second)


def test_photos_of_one_day_are_not():
    assert track_of("IMG_20240501_120001.jpg") != track_of("IMG_20240501_180002.jpg")


@pytest.mark.parametrize(
    "name", ["frame_{:04}.jpg", "{}.png", "stop ({}).jpg", "f{}0_jpg" + HASH + ".jpg"]
)
def test_of_numbered_images_a_stretch_is_held_out(name):
    names = [name.format(number) for number in range(1, 161)]
    assert held(names) == set(names[:8])


@pytest.mark.parametrize("name", ["frame_{:04}.jpg", "{:05}_00000.ppm", "x{}y.jpg"])
@given(st.integers(1, 399))
def test_an_image_keeps_its_side_as_the_data_change(name, deleted):
    names = [name.format(number) for number in range(900)]
    before = held(names[:400])
    assert 10 <= len(before) <= 30
    assert held(names) & set(names[:400]) == before
    assert held(names[:deleted] + names[deleted + 1 : 400]) == before - {names[deleted]}


def test_frames_named_by_their_time_are_held_out_in_a_stretch():
    times = 1612345678123 + np.random.default_rng(0).integers(28, 39, 160).cumsum()
    names = [f"{time}.jpg" for time in times]
    assert held(names) == set(names[:8])


def test_every_class_keeps_images_to_train_on():
    for name in "a/1_1.png", "a/2_1.png", "b/x.png":
        put(name)
    dataset = load_dataset(fraction=0.5)
    assert (dataset.train.labels.tolist(), dataset.valid.labels.tolist()) == ([0, 1], [0])


@pytest.mark.parametrize(
    ("has_test", "fraction", "enough", "givers"),
    [
        (True, None, 2, {"large"}),
        (True, None, 3, {"large", "middling"}),
        (True, None, 1000, {"large", "middling", "few"}),
        (True, 0.05, 2, {"large", "middling", "few"}),
        (False, None, 2, {"large", "middling", "few"}),
    ],
)
def test_beside_a_test_set_smaller_classes_keep_every_track(
    monkeypatch, has_test, fraction, enough, givers
):
    monkeypatch.setattr(split, "ENOUGH_TO_CALIBRATE", enough)
    for name, tracks in {"few": 2, "large": 4, "middling": 3}.items():
        for track, frame in np.ndindex(tracks, 2):
            put(f"train/{name}/{track:05}_{frame:05}.png")
        if has_test:
            put(f"test/{name}/0.png")
    options = load_config(validation={"fraction": fraction}).data_options()
    for splits in ("train", "valid", "test"), ("valid",):
        dataset = load_dataset(splits=splits, **options)
        assert {dataset.classes[label].name for label in dataset.valid.labels} == givers
        assert (len(dataset.train) + len(dataset.valid), dataset.notes) == (18, [])


@pytest.mark.parametrize(("count", "kept"), [(0, 0), (5000, 5000), (5001, 2501), (40_000, 5000)])
def test_only_a_large_validation_set_is_thinned(count, kept):
    labels = np.arange(count) * 43 // max(count, 1)
    thinned = Split.in_memory(np.zeros((count, 1, 1, 3)), labels, "").thinned()
    assert len(thinned) == kept
    assert set(thinned.labels) == set(labels)

import numpy as np
import pytest
from data_folder import put
from hypothesis import given
from hypothesis import strategies as st

from traffic_sign_classifier import load_dataset
from traffic_sign_classifier.datasets import Split
from traffic_sign_classifier.datasets.split import hold_out


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 8)), min_size=1), st.floats(0.01, 0.5))
def test_no_track_is_on_both_sides_and_every_class_keeps_one(frames, fraction):
    labels, tracks = np.array(frames).T
    rows = np.arange(len(frames))
    train, valid = hold_out(
        Split(None, rows, labels, labels * 9 + tracks, rows, rows, ""), fraction, 2
    )
    assert sorted([*train.rows, *valid.rows]) == rows.tolist()
    assert not set(train.tracks) & set(valid.tracks)
    assert set(train.labels) == set(labels)
    assert set(valid.labels) == {c for c in labels if len(set(tracks[labels == c])) > 1}


@pytest.mark.parametrize(("count", "kept"), [(0, 0), (5000, 5000), (5001, 2501), (40_000, 5000)])
def test_only_a_large_validation_set_is_thinned(count, kept):
    rows = np.arange(count)
    labels = rows * 43 // max(count, 1)
    thinned = Split(None, rows, labels, rows, rows, rows, "").thinned()
    assert len(thinned) == kept
    assert set(thinned.labels) == set(labels)


def test_frames_are_grouped_where_names_show_them():
    for name in (
        "pole1_frame1",
        "pole1_frame2",
        "IMG_0001",
        "IMG_20240501_120001",
        "IMG_20240501_120002",
    ):
        put(f"stop/{name}.png")
    assert load_dataset(fraction=0).train.tracks.tolist() == [0, 1, 2, 3, 3]

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from data_folder import labelled, official, put

from traffic_sign_classifier import load_dataset
from traffic_sign_classifier.datasets import decoding
from traffic_sign_classifier.datasets.synthetic import drawn
from traffic_sign_classifier.media import images


def test_the_cache_spares_decoding_and_notices_change(monkeypatch):
    put("a/1.png")
    put("b/1.png")
    first = load_dataset()
    with monkeypatch.context() as patch:
        patch.delattr(images, "read")
        assert load_dataset().digest == first.digest
    shutil.copytree("data", "copy", copy_function=shutil.copy)
    assert load_dataset("copy").digest == first.digest
    put("b/1.png", drawn.draw(1, 1))
    assert np.array_equal(load_dataset().train.images(1), drawn.draw(1, 1))
    assert load_dataset().digest != first.digest


def test_processes_decode_as_threads_do(monkeypatch):
    for name in "a/1", "b/1", "b/7", "c/1":
        put(f"{name}.png")
    Path("data/a/2.png").symlink_to("nowhere")
    Path("data/a/3.png").write_bytes(b"no image")
    shutil.copytree("data", "copy", symlinks=True)
    in_threads = load_dataset()
    monkeypatch.setattr(decoding, "MANY", 1)
    monkeypatch.setattr(decoding, "BATCH_IMAGES", 2)
    monkeypatch.setattr(decoding, "usable_cores", lambda: 2)
    monkeypatch.delattr(images, "read")  # in this process
    in_processes = load_dataset("copy")
    assert (in_processes.digest, in_processes.notes) == (in_threads.digest, in_threads.notes)


def test_swapping_two_splits_makes_other_data():
    for path in "train/a/1.png", "train/b/1.png", "val/a/22.png", "test/a/333.png":
        put(path)
    before = load_dataset().digest
    for old, new in ("val", "x"), ("test", "val"), ("x", "test"):
        Path("data", old).rename(Path("data", new))
    assert load_dataset().digest != before


def test_an_interrupted_cache_is_not_trusted(monkeypatch):
    official()
    real, calls = images.model_input, [0] * 99 + [1] * 5
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(images, "model_input", lambda *given: (1 / calls.pop(), real(*given))[1])
        load_dataset()
    assert len(labelled()) == 18


@pytest.mark.parametrize("pattern", ["summary.json", "train-*.json", "train-*.rgb"])
@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:-9] + b"1" * 9])
def test_a_damaged_cache_rebuilds_itself(monkeypatch, pattern, damage):
    monkeypatch.setenv("TRAFFIC_SIGNS_CACHE", "cache")
    official()
    before = load_dataset().train.images()
    (path,) = Path("cache").rglob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    assert np.array_equal(load_dataset().train.images(), before)


def test_a_file_that_was_unreadable_is_tried_again():
    put("a/1.png")
    put("b/1.png")
    path = Path("data/b/1.png")
    content, status = path.read_bytes(), path.stat()
    for written, count in (bytes(len(content)), 1), (content, 2):  # its size and time stay the same
        path.write_bytes(written)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        assert len(labelled()) == count

import shutil

import numpy as np
import pytest
from data_folder import labelled, official, put

from traffic_sign_classifier import load_dataset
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


def test_an_interrupted_cache_is_not_trusted(monkeypatch):
    official()
    real, calls = images.model_input, iter(range(5))
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(images, "model_input", lambda *given: (next(calls), real(*given))[1])
        load_dataset()
    assert len(labelled()) == 18

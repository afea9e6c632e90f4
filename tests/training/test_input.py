from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from traffic_sign_classifier import load_config, load_dataset, signs
from traffic_sign_classifier.config import Augment
from traffic_sign_classifier.datasets import Dataset
from traffic_sign_classifier.datasets.material import Material
from traffic_sign_classifier.datasets.symmetries import flip_table
from traffic_sign_classifier.datasets.synthetic import drawn
from traffic_sign_classifier.training.classifier.augmentation import augment
from traffic_sign_classifier.training.classifier.input_fn import (
    Shard,
    batch_order,
    evaluation_batches,
    training_batches,
)
from traffic_sign_classifier.training.classifier.model_fn import image_losses

GERMAN = Dataset(Path(), "", signs.GTSRB, True, {}, [])
PICTURE = np.asarray(drawn.draw(38, 0, size=28))
OFF = {name: False if "flips" in name else 0 for name in Augment.model_fields}


def augmented(labels, **settings):
    """Through a traced `map`, where a Python `if` on a label would do nothing."""
    config = load_config(augment=OFF | settings, model={"trim": 0})
    batch = (
        np.stack([PICTURE] * len(labels)),
        np.array(labels, np.int64),
        np.zeros(len(labels), np.int64),
        np.array([0, 1]),
    )
    arguments = config.augment, config.model, flip_table(GERMAN, config)
    pipeline = tf.data.Dataset.from_tensors(batch).map(lambda *given: augment(*given, *arguments))
    return next(pipeline.as_numpy_iterator())


@pytest.mark.parametrize("near", [False, True])
def test_each_class_gets_all_its_true_flips_and_no_others(near):
    views = {"": PICTURE, "lr": PICTURE[:, ::-1], "tb": PICTURE[::-1], "half": PICTURE[::-1, ::-1]}
    labels = np.repeat(range(43), 50)
    pictures, targets = augmented(labels, flips=True, near_flips=near)
    seen = {
        (before, next(k for k, view in views.items() if np.abs(picture - view).max() < 1), after)
        for before, picture, after in zip(labels, pictures, targets, strict=True)
    }
    swaps = [(19, 20), (33, 34), (36, 37), (38, 39)]
    assert seen == {
        *((c, "", c) for c in range(43)),
        *((c, "lr", c) for c in (11, 12, 13, 15, 17, 18, 22, 26, 30, 35)),
        *((a, "lr", b) for pair in swaps for a, b in (pair, pair[::-1])),
        *((c, "tb", c) for c in [12, 15, 17] + [1, 5] * near),
        *((c, "half", c) for c in (12, 15, 17, 32)),
    }


@pytest.mark.parametrize(
    "name",
    sorted(OFF.keys() - {"flips", "near_flips", "balance", "non_signs", "unknown_signs", "askew"}),
)
def test_each_augmentation_fires_and_differs_by_image(name):
    pictures, targets = augmented([14] * 32, **{name: 20 if name == "rotation" else 0.5})
    assert np.abs(pictures - PICTURE).max() > 10
    assert len({picture.tobytes() for picture in pictures}) > 3
    assert (targets == 14).all()


def test_askew_images_are_turned_further():
    def change(askew):
        return np.abs(augmented([14] * 64, rotation=4, askew=askew)[0] - PICTURE).mean()

    assert change(1) > 1.5 * change(0)


def pipeline(dataset, split, config, batch_size, first=0):
    maker = Material(config, dataset, None, []).crop_maker("train")
    flips = flip_table(dataset, config)
    return training_batches(split, flips, maker, config, Shard(batch_size), first)


def test_non_signs_lose_their_label_and_untouched_signs_keep_it(drawings):
    dataset = load_dataset(drawings, image_size=28)
    config = load_config(augment=OFF | {"non_signs": 0.25}, model={"trim": 0})
    one = dataset.train.subset([0])
    pictures, labels = next(pipeline(dataset, one, config, 24).as_numpy_iterator())
    change = np.abs(pictures - one.images()).mean(axis=(1, 2, 3))
    assert sorted(labels) == [-1] * 6 + [0] * 18
    assert change[labels == -1].min() > 3
    assert change[12:].max() < 0.01


@pytest.mark.parametrize("batch_size", [2, 8, 21])
def test_small_batches_get_their_share_of_non_signs(drawings, batch_size):
    dataset = load_dataset(drawings, image_size=28)
    config = load_config(augment=OFF | {"non_signs": 0.07})
    batches = pipeline(dataset, dataset.train, config, batch_size).take(1600 // batch_size)
    labels = np.concatenate([labels for _, labels in batches.as_numpy_iterator()])
    assert np.mean(labels < 0) == pytest.approx(0.07, abs=0.02)


def test_labels_of_32_bits_train_too(drawings):
    """As NumPy 1 makes them on Windows."""
    dataset = load_dataset(drawings, image_size=28)
    split = replace(dataset.train, labels=dataset.train.labels.astype(np.int32))
    assert next(pipeline(dataset, split, load_config(), 8).as_numpy_iterator())[1].dtype == np.int64


def test_a_resumed_pipeline_goes_on_where_it_was(drawings):
    dataset = load_dataset(drawings, image_size=28)

    def batches(first, count, seed=0):
        some = pipeline(dataset, dataset.train, load_config(seed=seed), 64, first).take(count)
        return [pictures.tobytes() for pictures, _ in some.as_numpy_iterator()]

    unbroken = batches(0, 16)
    assert len(set(unbroken)) == 16
    assert batches(9, 7) == unbroken[9:]
    assert batches(0, 1, seed=1) != unbroken[:1]


@given(st.integers(4, 60), st.integers(1, 90), st.integers(1, 4), st.integers(0, 99))
def test_workers_share_out_each_epoch(count, batch_size, workers, seed):
    seen = []
    for worker in range(workers):
        order = batch_order(np.arange(count) % 3, 0, seed, Shard(batch_size, worker, workers))
        stream = np.concatenate([order(batch) for batch in range(count)])
        seen += stream[: len(range(worker, count, workers))].tolist()
    assert sorted(seen) == list(range(count))


def test_rare_classes_are_drawn_more_often():
    labels = np.repeat([0, 1], [900, 100])
    assert labels[batch_order(labels, 0.5, 0, Shard(1000))(0)].sum() == pytest.approx(250, abs=1)


def test_evaluation_sees_every_image_once(drawings):
    split = load_dataset(drawings, image_size=16).train.subset(np.arange(13_001) % 100)
    batches = evaluation_batches(replace(split, labels=np.arange(13_001))).as_numpy_iterator()
    assert np.concatenate([labels for _, labels in batches]).tolist() == list(range(13_001))


def test_a_non_sign_teaches_only_that_no_class_fits():
    config = load_config(label_smoothing=0)
    logits = np.array([[9, 0, 0], [0, 9, 0], [-9, -9, -9], [-9, -20, -20]], np.float32)
    signs, non_signs = (
        image_losses(logits, np.full(4, label), config).numpy() for label in (0, -1)
    )
    assert signs[0] < 0.01 < 1 < signs[1:].min()
    assert non_signs[2:].max() < 0.01 < 1 < non_signs[0] == pytest.approx(non_signs[1])

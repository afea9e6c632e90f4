import os
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from data_folder import CLASSES, FRAMES, official, put

from traffic_sign_classifier import UserError, load_config, load_dataset, signs
from traffic_sign_classifier.datasets.listing import Annotation, Label, Listing, Sample
from traffic_sign_classifier.datasets.symmetries import flip_table
from traffic_sign_classifier.datasets.synthetic import drawn


def zipped(keep=False):
    official()
    for name, pattern in {
        "GTSRB_Final_Training_Images": "GTSRB/Final_Training/**/*.*",
        "GTSRB_Final_Test_Images": "GTSRB/Final_Test/**/*.*",
        "GTSRB_Final_Test_GT": "GT-final_test.csv",
    }.items():
        with zipfile.ZipFile(f"data/{name}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for path in Path("data").glob(pattern):
                archive.write(path, path.relative_to("data"))
                if not keep:
                    path.unlink()
    if not keep:
        shutil.rmtree("data/GTSRB")


def kaggle():
    rows = [(f"Train/{c}/{c:05}_{t:05}_{f:05}.png", c, 2 * t + f) for c, t, f in FRAMES]
    for table, members in {
        "Train": rows,
        "Test": [(f"Test/{c:05}.png", c, 99) for c in CLASSES],
        "Meta": [(f"Meta/{c}.png", c, 50) for c in CLASSES],
    }.items():
        for path, c, seed in members:
            put(path, drawn.draw(c, seed))
        put(f"{table}.csv", "ClassId,Path\n" + "".join(f"{c},{path}\n" for path, c, _ in members))


def udacity():
    for name, seeds in {"train": range(4), "valid": [4, 5], "test": [99]}.items():
        features = np.stack([drawn.draw(c, seed) for c in CLASSES for seed in seeds])
        labels = np.repeat(CLASSES, len(seeds)).astype(np.uint8)
        put(f"{name}.p", pickle.dumps({"features": features, "labels": labels}))


@pytest.mark.parametrize(
    "write",
    [official, zipped, lambda: zipped(keep=True), lambda: official("x/GTSRB"), kaggle, udacity],
)
def test_every_layout_gives_the_same_data(write):
    write()
    dataset = load_dataset()
    assert [sign.id for sign in dataset.classes] == [2, 14, 38]  # not in the order of text
    assert [len(split) for split in dataset.splits.values()] == [12, 6, 3]
    assert np.array_equal(dataset.test.images(), [drawn.draw(c, 99) for c in CLASSES])
    assert dataset.test.labels.tolist() == [0, 1, 2]
    assert dataset.notes == []


def test_only_gtsrb_gets_german_names_and_flips():
    official()
    german = load_dataset()
    assert german.classes[1].name == "Stop"
    shutil.rmtree("data")
    official("Belgium")
    put("Belgium/Final_Training/Images/00013/a.png")
    put("Belgium/Final_Training/Images/00013/GT.csv", "Filename;ClassId\na.png;13")
    other = load_dataset()
    assert [sign.name for sign in other.classes][:2] == ["Class 2", "Class 13"]
    assert not flip_table(other, load_config()).flips.any()


def test_gtsrb_is_known_by_its_class_sizes():
    def is_gtsrb(counts):
        labels = np.repeat(range(43), counts)
        samples = [Sample("", "", None, Annotation("train", [Label(str(c))])) for c in labels]
        return Listing("", samples, {}).is_german()

    assert is_gtsrb(signs.TRAINING_TRACKS)
    assert not is_gtsrb(signs.TRAINING_TRACKS[::-1])
    assert not is_gtsrb([5] * 43)


def test_declared_symmetries():
    for name in "Left", "Right", "Stop":
        put(f"{name}/a.png")
    dataset = load_dataset()
    table = flip_table(dataset, load_config(symmetries={"left_right": [["left", "right"]]}))
    assert [set(row) for row in table.labels] == [{0, 1}, {0, 1}, {2}]
    with pytest.raises(UserError, match="no class 'lfet'"):
        flip_table(dataset, load_config(symmetries={"left_right": ["lfet"]}))


def test_a_pickle_runs_nothing():
    class Payload:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    put("train.p", pickle.dumps({"features": Payload()}))
    with pytest.raises(UserError, match=r"train\.p is refused"):
        load_dataset()
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("write", "name"), [(udacity, "train.p"), (zipped, "GTSRB_Final_Test_Images.zip")]
)
def test_a_cut_file_is_named(write, name):
    write()
    put(name, Path("data", name).read_bytes()[:900])
    with pytest.raises(UserError, match=f"{name} is damaged or cut short"):
        load_dataset()


def test_explore_finds_identical_images(cli):
    put("train/a/1.png", drawn.draw(1, 1))
    put("train/b/1.png", drawn.draw(2, 1))
    put("test/a/9.png", drawn.draw(1, 1))
    output = cli("explore").stdout
    assert "across splits: 1\n  train/a/1.png (train) = test/a/9.png (test)" in output


def test_kaggles_second_copy_in_lower_case_is_no_cause_for_warnings():
    kaggle()
    for name in "Train", "Test", "Meta":
        if not Path("data", name.lower()).exists():  # as it does on macOS and Windows
            shutil.copytree(Path("data", name), Path("data", name.lower()))
    assert (len(load_dataset(fraction=0).train), load_dataset().notes) == (18, [])

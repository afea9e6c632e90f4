import os
import shutil
import unicodedata
import zipfile
from pathlib import Path

import pytest
from data_folder import labelled, notes, official, put

from traffic_sign_classifier import UserError, load_dataset


def test_folders_as_people_keep_them():
    for path in "Train/Stop/a.PNG", "Train/give way/day/b.jpg", "Val/stop/c.png", "test/Stop/d.png":
        put(f"signs/{path}")
    for junk in ".DS_Store", "Train/Stop/Thumbs.db", "Train/Stop/._a.PNG", "../__MACOSX/x/a.png":
        put(f"signs/{junk}", "junk")
    assert sorted(labelled().values()) == ["Stop", "give way"]
    assert list(labelled("valid").values()) == list(labelled("test").values()) == ["Stop"]
    assert notes() == ""


def test_test_images_with_no_labels_make_no_class():
    official()
    Path("data/GT-final_test.csv").unlink()
    dataset = load_dataset()
    assert (dataset.is_german, len(dataset.classes), "test" in dataset.splits) == (True, 3, False)
    assert "Files with no label, left out (3)" in notes()


@pytest.mark.parametrize(
    "roots", [("signs_train", "signs_test"), ("training/train", "training/test")]
)
def test_split_folders_by_other_names(roots):
    for root in roots:
        put(f"{root}/stop/a.png")
        put(f"{root}/yield/a.png")
    assert list(labelled().values()) == list(labelled("test").values()) == ["stop", "yield"]


@pytest.mark.parametrize("other", ["docs/preview.png", "night/stop/a.png"])
def test_doubt_about_which_folders_are_classes_is_refused(other):
    for path in "day/stop/a.png", "day/yield/a.png", other:
        put(path)
    with pytest.raises(UserError, match="or the folders in day: stop, yield"):
        load_dataset()


def test_an_archive_beside_its_renamed_contents_counts_once():
    official("unpacked/GTSRB")
    shutil.make_archive("data/archive", "zip", "data/unpacked")
    assert len(labelled()) == 18


def test_guesses_are_never_taken_for_labels():
    put("stop/a.png")
    put("guesses.csv", "path,class_id,name,confidence\nstop/a.png,3,Yield,0.9")
    put("sample_submission.csv", "file,label\nstop/a.png,0")
    assert labelled() == {"stop/a.png": "stop"}


def test_one_name_is_one_class_and_two_classes_have_two_names():
    for name in "abcd":
        put(f"{name}.png")
    put("signs_train.csv", "file,label\na.png,\u00fc\nb.png,u\u0308\nc.png,1")
    put("signs_test.csv", "file,label\nd.png,2")
    put("names.csv", "ClassId,Name\n1,Limit\n2,Limit")
    assert [sign.name for sign in load_dataset().classes] == ["Limit (1)", "Limit (2)", "\u00fc"]
    assert labelled("test") == {"d.png": "Limit (2)"}


def test_a_class_may_be_called_train():
    put("train/a.png")
    put("stop/b.png")
    assert labelled() == {"stop/b.png": "stop", "train/a.png": "train"}


def test_nothing_is_left_out_in_silence():
    for path in (
        "train/a/1.png",
        "train/b/1.png",
        "test/loose.png",
        "valid/c/1.png",
        "valid/a/2.png",
    ):
        put(path)
    put("train/a/broken.png", "not a picture")
    put("train/a/x.jpg_large", "a picture, perhaps")
    Path("data/train/empty").mkdir()
    assert "not named as images, left out (1): train/a/x.jpg_large" in notes()
    for named in "broken.png", "test/loose.png", "train/empty", "no training images (1): c":
        assert named in notes()


@pytest.mark.parametrize("layout", ["{}/a.png", "{}/images/a.png", "images/{}/a.png"])
def test_the_folders_of_an_export_are_never_classes(layout):
    for split in "train", "valid", "test":
        put(layout.format(split))
    with pytest.raises(UserError, match="no labelled images"):
        load_dataset()


def test_a_zip_from_a_mac_keeps_its_umlauts():
    put("a.png")
    name = unicodedata.normalize("NFD", "Überholverbot/a.png").encode()
    with zipfile.ZipFile("data/signs.zip", "w") as archive:
        archive.write("data/a.png", "x" * len(name))  # Python would set the UTF-8 flag
    put("signs.zip", Path("data/signs.zip").read_bytes().replace(b"x" * len(name), name))
    assert list(labelled().values()) == ["Überholverbot"]


@pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
def test_irrelevant_files_stop_nothing(cli):
    put("stop/a.png")
    put("yield/a.png")
    put("costs.csv", "Straße;€\n1;2".encode("cp1252"))
    put("dump.csv", '"' + "x" * 200_000)
    put("lost+found/#12.png")
    Path("data/stop/loop.png").symlink_to("loop.png")
    Path("data/stop/up").symlink_to("..")
    os.mkfifo("data/stop/pipe.png")
    assert labelled() == {"stop/a.png": "stop", "yield/a.png": "yield"}
    assert cli("predict", "data").exit_code == 0

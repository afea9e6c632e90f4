import os
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from traffic_sign_classifier import UserError, images, load_config, load_dataset, signs
from traffic_sign_classifier.datasets import Split, drawn
from traffic_sign_classifier.datasets.catalogue import Catalogue, Sample
from traffic_sign_classifier.datasets.split import hold_out
from traffic_sign_classifier.datasets.symmetries import flip_table

CLASSES = (2, 14, 38)
FRAMES = [(c, track, frame) for c in CLASSES for track in range(3) for frame in range(2)]


def put(path, content=None):
    path = Path("data", path)
    path.parent.mkdir(parents=True, exist_ok=True)
    content = drawn.draw(14, len(str(path))) if content is None else content
    if isinstance(content, Image.Image):
        content.save(path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def labelled(split=None):
    dataset = load_dataset(fraction=0)
    split = dataset.split(split or "train")
    pairs = zip(split.names, split.labels, strict=True)
    return {name: dataset.classes[label].name for name, label in pairs}


def notes():
    return "\n".join(map(str, load_dataset().notes))


def official(root="GTSRB"):
    for c in CLASSES:
        names = [f"{track:05}_{frame:05}.ppm" for k, track, frame in FRAMES if k == c]
        for seed, name in enumerate(names):
            put(f"{root}/Final_Training/Images/{c:05}/{name}", drawn.draw(c, seed))
        rows = "".join(f"{name};48;48;5;5;43;43;{c}\r\n" for name in names)
        headings = "Filename;Width;Height;Roi.X1;Roi.Y1;Roi.X2;Roi.Y2;ClassId\r\n"
        put(f"{root}/Final_Training/Images/{c:05}/GT-{c:05}.csv", headings + rows)
        put(f"{root}/Final_Test/Images/{c:05}.ppm", drawn.draw(c, 99))
    put(f"{root}/Final_Test/Images/GT-final_test.test.csv", "Filename;Width\n00002.ppm;48\n")
    put("GT-final_test.csv", "Filename;ClassId\n" + "".join(f"{c:05}.ppm;{c}\n" for c in CLASSES))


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
        return Catalogue("", [Sample("", "train", str(c), "", None) for c in labels], {}).is_gtsrb()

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
    assert (dataset.is_gtsrb, len(dataset.classes), "test" in dataset.splits) == (True, 3, False)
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


@pytest.mark.parametrize(
    "table",
    [
        "filename,label\nimg/a.png,stop\nimg/b.png,yield\n",
        "\ufeffFile Name;LABEL\r\nimg\\a.png; stop\r\n;\r\n\r\nIMG\\B.PNG;yield\r\n",
        "My signs\n\nlabel\tpath\nstop\ta.png\nyield\tb.png\nStop\ta.png\nlabel\tpath\n",
        'image,class\n"C:\\Users\\me\\img\\a.png",stop\n./img/b.png,yield',
        "a.png,stop\nb.png,yield\n",
        "name,label\na.png,stop\nb.png,yield\n",
        "file,class_id,class_name\na.png,7,stop\nb.png,9,yield\n",
        "photo;category\na.png;stop\nb.png;yield\n",
        "image_id,label\na,stop\nb,yield\n",
    ],
)
def test_tables_as_people_save_them(table):
    put("img/a.png")
    put("img/b.png")
    put("labels.csv", table)
    assert labelled() == {"img/a.png": "stop", "img/b.png": "yield"}
    assert load_dataset(fraction=0).notes == []


def test_labels_without_files_and_files_without_labels_are_named():
    for path in "x/a.png", "x/b.png", "y/c.png":
        put(path)
    put("labels.csv", "file,label\nx/a.png,1\nx/b.png,\nz/c.png,2\n")
    assert labelled() == {"x/a.png": "Class 1"}
    assert "Labels with no file, left out (1): z/c.png" in notes()
    assert "Files with no label, left out (2): x/b.png, y/c.png" in notes()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("file,label\nx/a.png,1\nx/a.png,2", "labelled both '1' and '2'"),
        ("file,label\nx/a.png,Speed limit, 30", "astray in the row 'x/a.png"),
        ('file,label\nx/a.png,"stop\ny/a.png,yield', "astray"),
        ("file,label\na.png,1", "could be x/a.png, y/a.png"),
        ("file,label,split\nx/a.png,1,holdout", "split 'holdout'"),
        ("file,label\nx/a.png,Straße".encode("cp1252"), "not UTF-8"),
    ],
)
def test_an_ambiguous_table_is_refused(table, message):
    put("x/a.png")
    put("y/a.png")
    put("labels.csv", table)
    with pytest.raises(UserError, match=message):
        load_dataset()


def test_a_column_that_may_not_be_labels_is_not_guessed_at(cli):
    put("img/a.png")
    put("labels.csv", "filename,width\nimg/a.png,48")
    assert "no 'filename' and 'label' columns (1): labels.csv" in cli("train").stderr


def test_a_box_is_cut_out_only_if_it_fits():
    scene = Image.new("RGB", (200, 100), "blue")
    scene.paste("red", (10, 10, 50, 50))
    for name in "abc":
        put(f"{name}.png", scene)
    rows = "a.png,1,200,100,20,20,40,40\nb.png,1,100,200,20,20,40,40\nc.png,1,,,20,90,40,110"
    put("labels.csv", "file,label,width,height,xmin,ymin,xmax,ymax\n" + rows)
    fits, swapped, outside = load_dataset(fraction=0).train.images()
    assert (fits == (255, 0, 0)).all()
    assert np.array_equal([swapped, outside], [images.model_input(scene, 48)] * 2)
    assert "do not fit their image, so the whole image is used (2): b.png, c.png" in notes()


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

import numpy as np
import pytest
from data_folder import labelled, notes, put
from PIL import Image

from traffic_sign_classifier import UserError, load_dataset
from traffic_sign_classifier.datasets.synthetic import drawn
from traffic_sign_classifier.media import images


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
        ("file,label,x,y,w,h\nx/a.png,1,5,5,9,9", "as xmin, ymin, xmax and ymax"),
        ("file,label,x1,y1,x2,y2\nx/a.png,1,n/a,,,", "Rows with no box"),
        ("file,label\na.png,1", "could be x/a.png, y/a.png"),
        ("file,label,split\nx/a.png,1,holdout", "split 'holdout'"),
        ("file,label\nx/a.png,Straße".encode("cp1252"), "not UTF-8"),
        ("file,label\nx/a.png,stop".encode("utf-16"), "not UTF-8"),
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
    assert "no 'filename' and 'label' columns (1): labels.csv" in cli("explore").stderr


def test_a_small_box_is_cut_out_or_named_and_never_becomes_the_whole_scene():
    scene = Image.new("RGB", (200, 100), "blue")
    scene.paste("red", (10, 10, 50, 50))
    rows = {
        "fits": "200,100,20,20,40,40",
        "crop": "100,200,5,5,95,195",
        "swapped": "100,200,20,20,40,40",
        "outside": ",,20,95,40,115",
        "empty": ",,,,,",
        "na": "200,100,n/a,n/a,n/a,n/a",
        "nan": "200,100,nan,nan,nan,nan",
    }
    for name in rows:
        put(f"{name}.png", scene)
    lines = [f"{name}.png,1,{row}" for name, row in rows.items()]
    put("labels.csv", "\n".join(["file,label,width,height,xmin,ymin,xmax,ymax", *lines]))
    crop, fits = load_dataset(fraction=0).train.images()
    assert (fits == (255, 0, 0)).all()
    assert np.array_equal(crop, images.model_input(scene, 48))
    assert "do not fit their image, left out (3): nan.png, outside.png, swapped.png" in notes()
    assert "Rows with no box, in a table of boxes, left out (2): empty.png" in notes()


def test_a_small_sign_in_a_large_jpeg_is_cut_from_every_pixel():
    scene, sign = Image.new("RGB", (4000, 3000), "grey"), drawn.draw(7, 0, size=48)
    scene.paste(sign, (1600, 800))
    put("a.jpg", scene)
    put("labels.csv", "file,label,xmin,ymin,xmax,ymax\na.jpg,1,1604,804,1644,844")
    expected = np.asarray(Image.open("data/a.jpg").crop((1600, 800, 1648, 848)), int)
    assert np.abs(load_dataset().train.images(0) - expected).max() <= 1


def test_roboflows_one_hot_tables():
    for split in "train", "valid":
        for name in "abc":
            put(f"{split}/{name}.jpg")
        put(f"{split}/_classes.csv", "filename, sign, yield\na.jpg, 1, 0\nb.jpg, 0, 1\nc.jpg, 1, 1")
    assert labelled("valid") == {"valid/a.jpg": "sign", "valid/b.jpg": "yield"}
    assert "no label, left out (2): train/c.jpg, valid/c.jpg" in notes()


@pytest.mark.parametrize(
    "table",
    [
        "sign,yield,filename\n1,0,a.jpg\n0,1,b.jpg",
        "filename,sign,yield,Remarks\na.jpg,1,0,checked\nb.jpg,0,1,",
    ],
)
def test_one_hot_columns_are_known_by_their_cells(table):
    put("train/a.jpg")
    put("train/b.jpg")
    put("train/_classes.csv", table)
    assert labelled() == {"train/a.jpg": "sign", "train/b.jpg": "yield"}


def test_a_split_whose_table_is_empty_is_no_class():
    for name in "train/a.jpg", "valid/a.jpg", "valid/b.jpg":
        put(name)
    put("train/_classes.csv", "filename,sign,yield\n")
    put("valid/_classes.csv", "filename,sign,yield\na.jpg,1,0\nb.jpg,0,1")
    assert "no label, left out (1): train/a.jpg" in notes()

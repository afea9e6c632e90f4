"""GTSDB's gt.txt: a line a sign, with boxes that include their last pixel."""

import posixpath
import re

from ..files import Files
from ..listing import GTSRB_NAMES, Annotation, Found, Label, Note
from ..names import split_of
from .picture_index import PictureIndex

LINE = re.compile(r"(.+?)\.\w+" + r"\s*[;,\t]\s*(-?\d+)(?:\.0)?" * 5 + r"[;,\s]*")
FIRST_TEST_SCENE = 600


def read(files: Files, index: PictureIndex) -> Found:
    annotations: dict[str, Annotation] = {}
    missing, bad, is_official = [], [], True
    for table in (name for name in files if posixpath.basename(name).lower() == "gt.txt"):
        lines = files[table]().decode("utf-8-sig", "replace").replace('"', "").splitlines()
        if not any(map(LINE.fullmatch, lines)):
            continue
        # A scene with no sign has no line.
        home = posixpath.dirname(table)
        labels: dict[str, list[Label]] = {
            picture: [] for picture in index.pictures if posixpath.dirname(picture) == home
        }
        for number, line in enumerate(lines, start=1):
            if not (row := LINE.fullmatch(line)):
                bad += [f"{table}, line {number}"] * bool(line.strip(" ;,\t"))
            elif picture := index.find(row[1].strip(), table):  # copies are often JPEG files
                left, top, right, bottom, class_id = map(int, row.groups()[1:])
                label = Label(str(class_id), (left, top, right + 1, bottom + 1))
                labels.setdefault(picture, []).append(label)
                is_official &= (
                    bool(re.fullmatch(r"00\d{3}\.ppm.*", line)) and label.text in GTSRB_NAMES
                )
            else:
                missing.append(f"{row[1]} in {table}")
        for picture, signs in labels.items():
            stem = posixpath.splitext(posixpath.basename(picture))[0]
            is_test = is_official and stem.isdecimal() and int(stem) >= FIRST_TEST_SCENE
            split = "test" if is_test else split_of(picture) or "train"
            annotations[picture] = Annotation(split, signs, None, True)
    notes = [
        Note("Labels with no file, left out", missing),
        Note("Lines that are no box, left out", bad),
    ]
    return Found("GTSDB's gt.txt", annotations, notes, GTSRB_NAMES if is_official else {})

"""YOLO: a text file an image, with a line a sign, and the classes' names in data.yaml."""

import posixpath
import re
from typing import Any

import numpy as np

from ...errors import UserError
from ...media.boxes import Box
from ...yaml_text import parse_yaml
from ..files import Files
from ..listing import Annotation, Found, Label, Note
from ..names import split_in, split_of
from .picture_index import PictureIndex

LINE = re.compile(r"^\s*\d+(\.0*)?([ \t,]+[-+.\deE]+){4,}\s*$", re.MULTILINE)
NAME_LISTS = "classes.txt", "obj.names", "classes.names", "_darknet.labels"
FRACTIONS = 1.0, 1.0  # the image's size, as boxes are measured here


def read(files: Files, index: PictureIndex) -> Found:
    by_case = {name.lower(): name for name in files if name.lower().endswith(".txt")}
    label_files = {
        picture: by_case[path]
        for picture in sorted(index.pictures)
        for path in _label_paths(picture.lower())
        if path in by_case
    }
    texts = {name: files[name]().decode("utf-8-sig", "replace") for name in label_files.values()}
    if not any(map(LINE.search, texts.values())):
        return Found("", {}, [], {})

    settings = _settings(files)
    names = _class_names(files, settings)
    annotations, bad, unknown = {}, [], []
    for picture, file in label_files.items():
        labels = []
        for number, line in enumerate(texts[file].splitlines(), start=1):
            if line.strip():
                try:
                    class_id, box = _parse(line)
                    labels.append(Label(names[class_id] if names else str(class_id), box))
                except ValueError:
                    bad.append(f"{file}, line {number}")
                except KeyError as error:
                    unknown.append(f"{error} in {file}")
                    labels.append(Label("_ignore", box))
        annotations[picture] = Annotation(_split(picture, settings), labels, FRACTIONS, True)
    orphans = [name for low, name in by_case.items() if "labels/" in low and name not in texts]
    notes = [
        Note("Lines that are no box, left out", bad),
        Note("Class numbers with no name, left out", unknown),
        Note("Labels with no file, left out", [n for n in orphans if not n.endswith(NAME_LISTS)]),
    ]
    return Found("YOLO", annotations, notes, {})


def _label_paths(picture: str) -> list[str]:
    """Beside the picture, or under labels/ in place of the last images/."""
    beside = posixpath.splitext(picture)[0] + ".txt"
    return [beside, "/labels/".join(f"/{beside}".rsplit("/images/", 1))[1:]]


def _parse(line: str) -> tuple[int, Box]:
    """A centre and a size, or a polygon's corners."""
    class_id, *numbers = map(float, line.replace(",", " ").split())
    if not class_id.is_integer() or len(numbers) < 4:
        raise ValueError
    if len(numbers) <= 5:  # a fifth is a model's confidence
        x, y, width, height = numbers[:4]
        return int(class_id), (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    corners = np.reshape(numbers, (-1, 2))
    return int(class_id), (*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())


def _settings(files: Files) -> dict[str, Any]:
    """The outermost YAML file that names classes."""
    for name in sorted(files, key=lambda name: name.count("/")):
        if name.lower().endswith((".yaml", ".yml")) and b"names" in (text := files[name]()):
            settings = parse_yaml(text, name, as_text=True)
            if isinstance(settings, dict) and "names" in settings:
                return settings
    return {}


def _class_names(files: Files, settings: dict[str, Any]) -> dict[int, str]:
    names = settings.get("names")
    if names is None:
        listed = next((name for name in files if posixpath.basename(name) in NAME_LISTS), None)
        names = (
            files[listed]().decode("utf-8-sig", "replace").strip().splitlines() if listed else []
        )
    if isinstance(names, list):
        return dict(enumerate(map(str, names)))
    if isinstance(names, dict) and all(map(str.isdecimal, names)):
        return {int(number): str(name) for number, name in names.items()}
    raise UserError("'names' in the YAML file must list the classes, as in [stop, yield].")


def _split(picture: str, settings: dict[str, Any]) -> str:
    """The folders' names come first, as exports often give one folder for two splits."""
    listed = (
        split_in(key)
        for key in ("train", "val", "test")
        if f"/{str(settings.get(key)).lstrip('./').rstrip('/')}/" in f"/{picture}"
    )
    return split_of(picture) or next(listed, None) or "train"

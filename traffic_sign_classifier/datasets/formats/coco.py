"""COCO: JSON files of images, categories, and boxes as a corner and a size."""

import json
import posixpath
from typing import Any

from ...errors import UserError
from ..files import Files
from ..listing import Annotation, Found, Label, Note
from ..names import split_in, split_of
from .picture_index import PictureIndex

KEYS = b'"images"', b'"annotations"', b'"categories"'


def read(files: Files, index: PictureIndex) -> Found:
    found = Found("COCO", {}, [], {})
    for name in files:
        if name.lower().endswith(".json") and all(map((text := files[name]()).__contains__, KEYS)):
            try:
                _add(found, name, json.loads(text), index)
            except (ValueError, LookupError, TypeError, RecursionError) as error:
                raise UserError(f"{name} is not valid COCO JSON ({error!r}).") from error
    return found


def _add(found: Found, name: str, content: dict[str, Any], index: PictureIndex) -> None:
    categories = {str(each["id"]): str(each["name"]) for each in content["categories"]}
    labels: dict[str, list[Label]] = {str(image["id"]): [] for image in content["images"]}
    missing, bad, unknown = [], [], []
    for each in content["annotations"]:
        place = f"annotation {each.get('id')} in {name}"
        try:
            left, top, width, height = map(float, each["bbox"])
            text = "_ignore" if each.get("iscrowd") else categories.get(str(each["category_id"]))
            if text is None:
                unknown.append(f"{each['category_id']}, {place}")
            box = left, top, left + width, top + height
            labels[str(each["image_id"])].append(Label(text or "_ignore", box))
        except (ValueError, KeyError, TypeError):
            bad.append(place)
    for image in content["images"]:
        if picture := index.find(image["file_name"], name):
            split = split_in(posixpath.basename(name)) or split_of(picture) or "train"
            size = (float(image["width"]), float(image["height"])) if image.get("width") else None
            found.annotations[picture] = Annotation(split, labels[str(image["id"])], size, True)
        else:
            missing.append(f"{image['file_name']} in {name}")
    found.notes.append(Note("Labels with no file, left out", missing))
    found.notes.append(Note("Annotations with no box or no image, left out", bad))
    found.notes.append(Note("Class numbers with no name, left out", unknown))

"""Pascal VOC: an XML file an image, with corners counted from 1."""

import posixpath
import re
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from ..files import Files
from ..listing import Annotation, Found, Label, Note
from ..names import split_in, split_of
from .picture_index import PictureIndex

SPLIT_LIST = re.compile(r"(?:.*/)?ImageSets/Main/(train|val|test)\.txt")


def read(files: Files, index: PictureIndex) -> Found:
    splits = {
        stem: split_in(listed[1])
        for listed in filter(None, map(SPLIT_LIST.fullmatch, files))
        for stem in files[listed[0]]().decode("utf-8-sig", "replace").split()
    }
    annotations, missing, damaged = {}, [], []
    bad: list[str] = []
    for name in files:
        if not name.lower().endswith(".xml"):
            continue
        try:
            root = fromstring(files[name]())
        except (ParseError, ValueError, LookupError):  # entities raise ValueError
            damaged.append(name)
            continue
        if root.tag != "annotation":
            continue
        # The file's own name first: the one inside it goes stale when images are renamed.
        stem = posixpath.basename(name)[: -len(".xml")]
        picture = index.find(stem, name) or index.find(root.findtext("filename") or stem, name)
        if picture is None:
            missing.append(name)
            continue
        split = splits.get(stem) or split_of(picture) or "train"
        annotations[picture] = Annotation(split, _labels(root, name, bad), _size(root), True)
    notes = [
        Note("Labels with no file, left out", missing),
        Note("Objects with no name or no box, left out", bad),
        Note("XML files that are damaged or declare entities, left out", damaged),
    ]
    return Found("Pascal VOC", annotations, notes, {})


def _labels(root: Element, name: str, bad: list[str]) -> list[Label]:
    labels = []
    for number, sign in enumerate(root.findall("object"), start=1):
        try:
            corners = (
                sign.findtext(f"bndbox/{tag}", "") for tag in ("xmin", "ymin", "xmax", "ymax")
            )
            left, top, right, bottom = map(float, corners)
            if not (text := sign.findtext("name", "").strip()):
                raise ValueError
            labels.append(Label(text, (left - 1, top - 1, right, bottom)))
        except ValueError:
            bad.append(f"object {number} in {name}")
    return labels


def _size(root: Element) -> tuple[float, float] | None:
    width, height = (root.findtext(f"size/{side}", "").strip() for side in ("width", "height"))
    is_stated = all(side.isdecimal() and int(side) for side in (width, height))
    return (int(width), int(height)) if is_stated else None

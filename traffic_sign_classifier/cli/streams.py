"""Results of `predict` and `detect` on stdout, as they come, and valid even if cut short."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from typing import TYPE_CHECKING, Any

from ..inference.results import NO_SIGN, UNNAMED, Detection, Prediction
from ..progress import Advance, progress
from ..reporting.spreadsheet import csv_line
from ..signs import SignClass
from ..terminal import say
from .tables import Table

if TYPE_CHECKING:
    from ..workflows.detect import Result

EDGES = "left", "top", "right", "bottom"
EXTRAS = "start", "end", "time", "latitude", "longitude"


def reading_progress() -> AbstractContextManager[Advance]:
    """A bar would tangle with results that go to the same terminal."""
    return progress("Reading", as_bar=not sys.stdout.isatty())


def _print(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()


@contextmanager
def _json_list(
    opening: str = "[", closing: Callable[[], str] = lambda: "]"
) -> Iterator[Callable[..., None]]:
    separator = ""

    def add(*items: Any) -> None:
        nonlocal separator
        for item in items:
            line, separator = separator + json.dumps(item), ",\n "
            _print(line)

    _print(opening)
    try:
        yield add
    finally:
        _print(closing() + "\n")


@contextmanager
def predictions(
    style: str, files: list[str], classes: list[SignClass], top: int
) -> Iterator[Callable[[Prediction], None]]:
    if style == "json":
        with _json_list() as add:
            yield lambda each: add(each.as_dict())
    elif style == "csv":
        ranks = range(1, 1 + min(top, len(classes)))
        guesses = [
            f"top{n}_{field}" for n in ranks for field in ("class_id", "name", "probability")
        ]
        codes = ["code", *(f"top{n}_code" for n in ranks)]
        _print(csv_line(["path", "class_id", "name", "confidence", *EDGES, *guesses, *codes]))
        yield lambda each: _print(csv_line(_prediction_cells(each)))
    else:
        names = [NO_SIGN, *(f"  {sign.name}" for sign in classes)]
        table = Table(
            "Image|>Class|Code|Sign|>Probability|Box",
            [files, *_id_and_code(classes), names, [], []],
        )
        yield lambda each: _print(table.lines(_prediction_rows(each)))


def _prediction_cells(each: Prediction) -> list[Any]:
    cells: list[Any] = [
        each.path,
        each.class_id,
        each.name,
        each.confidence,
        *(each.box or ("",) * 4),
    ]
    cells += [
        cell for guess in each.top for cell in (guess.class_id, guess.name, guess.probability)
    ]
    return [*cells, each.code, *(guess.code for guess in each.top)]


def _prediction_rows(each: Prediction) -> list[tuple[Any, ...]]:
    lines = [
        (g.class_id, g.code or "", g.name, f"{g.probability:.1%}")
        for g in each.top
        if g.probability >= 0.0005
    ]
    first = ("-", "", each.name, "") if each.class_id is None else lines.pop(0)
    others = [("", number, code, f"  {name}", share, "") for number, code, name, share in lines]
    return [(each.path, *first, " ".join(map(str, each.box or []))), *others]


def _id_and_code(classes: list[SignClass]) -> tuple[list[Any], list[Any]]:
    return [sign.id for sign in classes], [sign.code or "" for sign in classes]


@contextmanager
def detections(
    style: str, files: list[str], classes: list[SignClass]
) -> Iterator[Callable[["Result"], None]]:
    if style == "json":
        with _json_list() as add:
            yield lambda result: add(*(sign.as_dict() for sign in result.signs))
    elif style == "csv":
        _print(csv_line(["path", "class_id", "code", "name", "confidence", *EDGES, *EXTRAS]))
        yield lambda result: _print("".join(map(_detection_line, result.signs)))
    elif style == "table":
        names = [UNNAMED, *(sign.name for sign in classes)]
        table = Table(
            "File|>Class|Code|Sign|>Confidence|Box", [files, *_id_and_code(classes), names, [], []]
        )
        yield lambda result: _print(table.lines(_detection_rows(result)))
    else:
        with _geojson() if style == "geojson" else _coco(classes) as write:
            yield write


def _detection_line(sign: Detection) -> str:
    named = sign.path, sign.class_id, sign.code, sign.name, sign.confidence
    return csv_line([*named, *sign.box, *(getattr(sign, key) for key in EXTRAS)])


def _detection_rows(result: "Result") -> list[tuple[Any, ...]]:
    rows = []
    for sign in result.signs:
        where = " ".join(map(str, sign.box))
        if sign.time is not None:
            where += f"  at {sign.time:.1f} s, seen from {sign.start:.1f} to {sign.end:.1f} s"
        class_id = "-" if sign.class_id is None else sign.class_id
        rows.append(
            (sign.path, class_id, sign.code or "", sign.name, f"{sign.confidence:.1%}", where)
        )
    return rows or [(result.path, "-", "", "No sign", "", "")] * bool(result.size)


@contextmanager
def _geojson() -> Iterator[Callable[["Result"], None]]:
    unplaced = []

    def write(result: "Result") -> None:
        if not (tag := result.geotag):
            unplaced.extend([result.path] * (result.done == 1))
            return
        point = {"type": "Point", "coordinates": [tag.longitude, tag.latitude]}
        for sign in result.signs:
            osm = f"DE:{sign.code}" if sign.code else None
            view = {
                "traffic_sign": osm,
                "position": "camera",
                "time": tag.time,
                "heading": tag.heading,
            }
            add({"type": "Feature", "geometry": point, "properties": sign.as_dict() | view})

    with _json_list('{"type": "FeatureCollection", "features": [\n ', lambda: "]}") as add:
        yield write
    if unplaced:
        say(f"Files with no position, left out ({len(unplaced):,}): {', '.join(unplaced)}")


@contextmanager
def _coco(classes: list[SignClass]) -> Iterator[Callable[["Result"], None]]:
    unknown = 1 + max(sign.id for sign in classes)
    categories = [
        {"id": sign.id, "name": sign.name} for sign in [*classes, SignClass(unknown, "_unknown")]
    ]
    images: list[dict[str, Any]] = []
    ids = count(1)

    def write(result: "Result") -> None:
        assert result.size
        images.append(
            {
                "id": len(images) + 1,
                "file_name": result.path,
                "width": result.size[0],
                "height": result.size[1],
            }
        )
        for sign in result.signs:
            left, top, right, bottom = sign.box
            width, height = right - left, bottom - top
            category = unknown if sign.class_id is None else sign.class_id
            place = {
                "id": next(ids),
                "image_id": len(images),
                "category_id": category,
                "iscrowd": 0,
            }
            add(
                place
                | {
                    "bbox": [left, top, width, height],
                    "area": width * height,
                    "score": sign.confidence,
                }
            )

    opening = f'{{"info": {{}}, "categories": {json.dumps(categories)},\n"annotations": [\n '
    with _json_list(opening, lambda: f'],\n"images": {json.dumps(images)}}}') as add:
        yield write

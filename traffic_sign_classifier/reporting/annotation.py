"""Drawing boxes on a photo, each with its label beside it."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..inference.results import Detection
from ..media.boxes import Box, box_area, box_intersection
from ..terminal import printable

NAMED, UNNAMED, INK = (0, 230, 110), (255, 200, 0), (10, 20, 30)
SMALLEST_PICTURE = 480  # px on the long side; a crop is enlarged and given room for its label


def annotate(
    image: Image.Image, signs: list[Detection], scale: float = 1, is_frame: bool = False
) -> Image.Image:
    """Return a copy with the signs marked, whose boxes are `scale` times their place in it.

    A video's frame keeps its size, and shows no confidence, since that would flicker.
    """
    zoom = 1 if is_frame else -(-SMALLEST_PICTURE // max(image.size))
    picture = image.resize((image.width * zoom, image.height * zoom))
    size = max(14, round(max(picture.size) / 85))
    font, line = _font(size), max(2, size // 8)
    boxes = [
        np.multiply(each.box, zoom / scale) + np.array([-2, -2, 2, 2]) * line for each in signs
    ]
    texts = [
        printable(each.name)[:60] + ("" if is_frame else f" {each.confidence:.0%}")
        for each in signs
    ]

    taken, labels = list(boxes), []
    bounds: Box = (0, 0, *picture.size)
    for box, text in zip(boxes, texts, strict=True):
        width, height = font.getlength(text) + size * 0.6, size * 1.5
        places = _places(box, width, height, picture.width)
        outside = box_area(places) - box_intersection(places, (0, 0, *picture.size))[:, 0]
        trouble = (outside + box_intersection(places, taken).sum(axis=1)).round()
        place = places[int(trouble.argmin())]
        if trouble.min() and not is_frame:  # no room: the picture grows a row beneath
            place = 0, bounds[3], width, bounds[3] + height
            bounds = 0, 0, max(bounds[2], width), place[3]
        taken.append(np.array(place))
        labels.append(place)

    if bounds[2:] != picture.size:
        picture, photo = Image.new("RGB", (round(bounds[2]), round(bounds[3]))), picture
        picture.paste(photo)
    pen = ImageDraw.Draw(picture)
    for sign, box, label in zip(signs, boxes, labels, strict=True):
        colour = UNNAMED if sign.class_id is None else NAMED
        middle = np.add(label[:2], label[2:]) / 2
        pen.line([*middle, *middle.clip(box[:2], box[2:])], colour, line)
        pen.rectangle(box.tolist(), outline=colour, width=line)
        pen.rectangle(label, colour)
    for label, text in zip(labels, texts, strict=True):
        pen.text((label[0] + size * 0.3, (label[1] + label[3]) / 2), text, INK, font, "lm")
    return picture


def _places(
    box: np.typing.NDArray[np.float64], width: float, height: float, limit: int
) -> list[Box]:
    """Right, left, above and below the box, and then further above and below it."""
    left, top, right, bottom = box.tolist()
    x = max(0, min(left, limit - width))
    corners = [(right, top), (left - width, top)]
    for row in range(5):
        corners += [(x, top - (1 + 1.1 * row) * height), (x, bottom + 1.1 * row * height)]
    return [(x, y, x + width, y + height) for x, y in corners]


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's, which has more letters than Pillow's. Importing it would take a second."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)

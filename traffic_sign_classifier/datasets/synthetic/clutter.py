"""Pictures of nothing in particular, from which the networks learn what is not a sign."""

import string
from functools import cache

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFont

Rng = np.random.Generator

SIDE = 320
PAINTS = [(200, 30, 35), (20, 80, 180), (245, 200, 30), (245,) * 3, (20,) * 3, (60, 120, 50)]


def window(rng: Rng, size: int, canvases: int = 64) -> Image.Image:
    """Return a random square from one of a few `canvases`, since those are slow to make."""
    reach = min(size * np.exp(rng.uniform(-0.5, 1.1)), SIDE)
    left, top = rng.uniform(0, SIDE - reach, 2) * 0.999
    box = left, top, left + reach, top + reach
    picture = _canvas(int(rng.integers(canvases))).resize(
        (size, size), Image.Resampling.BILINEAR, box
    )
    return picture.transpose(Image.Transpose(int(rng.integers(7))))


def wash(rng: Rng, size: int) -> Image.Image:
    """Return one colour, or a few that melt into each other, like a wall or a blurred street."""
    count = rng.integers(1, 4)
    colours = rng.normal(paint(rng), rng.uniform(0, 60), (count, count, 3)).clip(0, 255)
    return Image.fromarray(colours.astype(np.uint8)).resize((size, size), Image.Resampling.BILINEAR)


def paint(rng: Rng) -> tuple[int, ...]:
    """Often a colour that signs have."""
    colour = PAINTS[rng.integers(len(PAINTS))] if rng.random() < 0.45 else rng.uniform(0, 255)
    return tuple((colour + rng.normal(0, 20, 3)).clip(0, 255).astype(int).tolist())


def scribble(picture: Image.Image, rng: Rng, size: float, colour: tuple[int, ...]) -> None:
    pen, kind = ImageDraw.Draw(picture), rng.integers(6)
    centre = rng.uniform(0, picture.size)
    half = size / 2 * np.exp(rng.normal(0, 0.35, 2))
    box = np.hstack([centre - half, centre + half]).tolist()
    points = rng.normal(centre, half, (4, 2)).ravel().tolist()
    thickness = int(1 + size * rng.uniform(0, 0.12))
    if kind == 0:
        pen.rectangle(box, colour, (int(rng.integers(256)),) * 3, int(rng.integers(3)))
    elif kind == 1:
        pen.ellipse(box, colour)
    elif kind == 2:
        pen.line(points, colour, thickness)
    elif kind == 3:
        pen.arc(box, rng.uniform(0, 360), rng.uniform(0, 360), colour, thickness)
    elif kind == 4 and size > 10:
        letters = rng.choice(list(string.ascii_letters + string.digits), 4)
        pen.text(box[:2], "".join(letters), colour, font(min(int(size) // 6, 12) * 6))
    else:
        pen.polygon(points, colour)


@cache
def _canvas(number: int) -> Image.Image:
    """Overlapping shapes of every size, unevenly lit: much like photographs, statistically."""
    rng = np.random.default_rng(number)
    palette = [paint(rng) for _ in range(rng.integers(3, 12))]
    canvas = Image.new("RGB", (SIDE, SIDE), palette[0])
    for size in 1 / np.sort(rng.uniform(1 / 250, 1 / 10, rng.integers(30, 250))):
        shade = np.array(palette[rng.integers(len(palette))]) * rng.uniform(0.5, 1.3)
        scribble(canvas, rng, size, tuple(shade.clip(0, 255).astype(int).tolist()))
    for grain in 5, 16, 50, 160:
        noise = rng.normal(128, rng.uniform(0, 32), (grain, grain)).clip(0, 255)
        layer = Image.fromarray(noise.astype(np.uint8)).resize(
            canvas.size, Image.Resampling.BILINEAR
        )
        canvas = ImageChops.add(canvas, layer.convert("RGB"), offset=-128)
    return canvas


@cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)

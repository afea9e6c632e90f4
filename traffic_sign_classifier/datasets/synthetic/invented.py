"""Things that look like signs and are none of a model's classes."""

import string

import numpy as np
from PIL import Image, ImageDraw

from .clutter import Rng, font, paint

SIDE = 96
RED, BLUE, YELLOW, GREEN = (195, 25, 35), (20, 75, 160), (245, 195, 20), (15, 120, 70)
WHITE, BLACK = (245, 245, 245), (15, 15, 15)
LIGHTS = (255, 50, 30), (255, 150, 20), (30, 255, 200)
Colour = tuple[int, int, int]
# Outline, then the colours of the rim, the field and the pictogram.
PLATES = [
    *[("disc", RED, WHITE, BLACK), ("triangle", RED, WHITE, BLACK), ("disc", WHITE, BLUE, WHITE)]
    * 3,
    *[("disc", RED, BLUE, RED), ("board", WHITE, BLUE, WHITE)] * 2,
    ("disc", BLACK, WHITE, BLACK),
    ("board", BLACK, WHITE, BLACK),
    ("board", BLACK, YELLOW, BLACK),
    ("board", WHITE, GREEN, WHITE),
    ("diamond", BLACK, YELLOW, BLACK),
]


def sign(rng: Rng, may_be_real: bool = True) -> Image.Image:
    """Draw a familiar kind of plate with a meaningless pictogram, on a transparent ground.

    Without `may_be_real`, it is never what could pass for no parking, parking or a crossing.
    """
    plates = [plate for plate in PLATES if may_be_real or plate[3] != RED]
    outline, rim, field, ink = plates[rng.integers(len(plates))]
    image = _plate(outline, rim, field)
    pen = ImageDraw.Draw(image)
    centre, reach = ((48, 60), 15.0) if outline == "triangle" else ((48, 48), 24.0)
    if (
        may_be_real and outline == "board" and rng.random() < 0.5
    ):  # an inset, which bears the pictogram
        pen.polygon(_corners(rng.choice(["triangle", "disc", "board"]), 0.72), ink)
        centre, reach, ink = (48, 54), 16.0, BLACK if ink == WHITE else field
    if ink == RED:
        for angle in rng.uniform(0, np.pi) + np.arange(rng.integers(1, 3)) * np.pi / 2:
            end = 42 * np.array([np.cos(angle), np.sin(angle)])
            pen.line([*(48 - end), *(48 + end)], ink, 10)
    elif rng.random() < 0.15:
        letters = "".join(
            rng.choice(list(string.ascii_uppercase), rng.integers(2 - may_be_real, 4))
        )
        pen.text(
            centre,
            letters,
            ink,
            font(int(3 * reach / (len(letters) + 0.5) ** 0.7)),
            "mm",
            stroke_width=1,
        )
    else:
        _pictogram(pen, rng, centre, reach, ink, field)
    if outline == "board":
        image = image.resize((SIDE, int(SIDE * np.exp(rng.normal(0, 0.25)))))
    return image


def speed_limit(rng: Rng, number: int) -> Image.Image:
    """Draw a number in a red ring."""
    image, digits = _plate("disc", RED, WHITE), Image.new("L", (160, 80))
    ImageDraw.Draw(digits).text(
        (80, 40), str(number), 255, font(60), "mm", stroke_width=int(rng.integers(3))
    )
    width = {1: 24, 2: 50}.get(len(str(number)), 60)
    size = int(width * rng.uniform(0.9, 1.05)), int(rng.uniform(31, 38))
    corner = (SIDE - size[0]) // 2, (SIDE - size[1]) // 2
    image.paste(BLACK, corner, digits.crop(digits.getbbox()).resize(size))
    return image


def decoy(rng: Rng, logos: bool = True) -> Image.Image:
    """Draw one of the things in a street that are most often taken for signs."""
    kinds = [_back, _back, _back, _traffic_light, _lamp, _lettering, _logo, _gap, _wheel]
    if not logos:
        kinds.remove(_logo)
    return kinds[rng.integers(len(kinds))](rng)


def _shade(rng: Rng) -> int:
    return int(rng.uniform(10, 60))


def _traffic_light(rng: Rng) -> Image.Image:
    shade = _shade(rng)
    image = Image.new("RGBA", (44, 108), WHITE if rng.random() < 0.4 else (shade,) * 3)
    pen, lit = ImageDraw.Draw(image), int(rng.integers(3))
    pen.rectangle((4, 4, 39, 103), (shade,) * 3)
    for place, colour in enumerate(LIGHTS):
        middle = 22, 22 + 32 * place
        pen.circle(middle, rng.uniform(9, 15), colour if place == lit else (shade + 20,) * 3)
        if place == lit and rng.random() < 0.5:
            pen.circle(middle, rng.uniform(3, 9), (255, 245, 220))
    return image.crop((0, 32 * lit, 44, 32 * lit + 44)) if rng.random() < 0.3 else image


def _back(rng: Rng) -> Image.Image:
    """The back of a sign, on which the pole is much like an arrow or an exclamation mark."""
    level = rng.uniform(25, 170) + rng.integers(-8, 9, 3)
    grey, edge, pole, clamp = (
        tuple((level * rng.uniform(low, high)).astype(int).tolist())
        for low, high in [(1, 1), (0.6, 1.7), (0.5, 2.4), (0.5, 1.5)]
    )
    outline = rng.choice(["disc", "triangle", "triangle", "diamond", "board"])
    image = _plate(outline, edge, grey).rotate(180 * (rng.random() < 0.3))
    pen, x = ImageDraw.Draw(image), rng.normal(48, 2)
    for y in (38, 62)[: rng.integers(3)]:
        pen.line((34, y, 62, y), clamp, 3)
    pen.line((x, rng.uniform(4, 30), x, 88), pole, int(rng.integers(4, 14)))
    return image


def _wheel(rng: Rng) -> Image.Image:
    shade, metal = (_shade(rng),) * 3, (int(rng.uniform(90, 230)),) * 3
    image = Image.new("RGBA", (SIDE, SIDE))
    pen, rim, holes = ImageDraw.Draw(image), rng.uniform(28, 40), rng.integers(5, 13)
    pen.circle((48, 48), 47, shade)
    pen.circle((48, 48), rim, metal)
    reach, size = rim * rng.uniform(0.5, 0.75), rim * rng.uniform(0.7, 1.6) / holes
    for turn in rng.uniform(0, np.pi) + np.arange(holes) * 2 * np.pi / holes:
        pen.circle((48 + reach * np.sin(turn), 48 + reach * np.cos(turn)), size, shade)
    pen.circle((48, 48), rng.uniform(2, 10), shade)
    return image


def _lettering(rng: Rng) -> Image.Image:
    """Part of a shop's name, in which an O is much like "No vehicles"."""
    image = Image.new("RGBA", (SIDE, SIDE), paint(rng) if rng.random() < 0.5 else WHITE)
    left, right = rng.choice(list(string.ascii_letters), 2).tolist()
    text = left + rng.choice(list("OOOQDCGAVo06")) + right
    ink, boldness = paint(rng) if rng.random() < 0.5 else RED, int(rng.integers(1, 6))
    ImageDraw.Draw(image).text((48, 48), text, ink, font(96), "mm", stroke_width=boldness)
    return image


def _logo(rng: Rng) -> Image.Image:
    """A word on a disc, which is much like "Stop", or on a band, like "No entry"."""
    image = Image.new("RGBA", (SIDE, SIDE), paint(rng) if rng.random() < 0.5 else WHITE)
    pen, ink = ImageDraw.Draw(image), paint(rng) if rng.random() < 0.4 else RED
    pen.circle((48, 48), rng.uniform(36, 46), ink)
    word = "".join(rng.choice(list(string.ascii_letters), rng.integers(1, 8)))
    size, colour = 6 * int(rng.uniform(9, 13) / len(word) ** 0.55), WHITE
    if len(word) > 3 and rng.random() < 0.5:
        pen.rectangle((0, 48 - size / 2, SIDE, 48 + size / 2), WHITE)
        colour = BLACK if rng.random() < 0.5 else RED
    pen.text((48, 48), word, colour, font(size), "mm", stroke_width=1)
    return image


def _gap(rng: Rng) -> Image.Image:
    """Sky between leaves, roofs or wires, which is often a white triangle with a reddish fringe."""
    shade = _shade(rng)
    ground = tuple((shade + rng.integers(0, 40, 3)).tolist()) if rng.random() < 0.7 else WHITE
    image = Image.new("RGBA", (SIDE, SIDE), ground)
    corners = np.reshape(_corners("triangle", rng.uniform(0.6, 1)), (3, 2))
    ragged = np.linspace(corners, np.roll(corners, -1, axis=0), 4, endpoint=False, axis=1)
    points = (ragged + rng.normal(0, 5, ragged.shape)).ravel().tolist()
    fringe = (shade if ground == WHITE else 3 * shade), shade, shade
    ImageDraw.Draw(image).polygon(points, WHITE, fringe, int(rng.integers(1, 4)))
    return image.rotate(180) if rng.random() < 0.7 else image


def _lamp(rng: Rng) -> Image.Image:
    """Overexposed, it is white in a coloured ring, much like "No vehicles"."""
    axis = np.linspace(-1, 1, SIDE // 2)
    radius = np.hypot(axis, axis[:, None] - rng.uniform(0, 0.15))[..., None]
    core, glow = rng.uniform(0.35, 0.8), rng.uniform(0.05, 0.3)
    light = np.exp((core - radius).clip(max=0.2) / glow + rng.uniform(0, 1))
    visor = (
        rng.uniform(0, 1.2)
        * np.exp(-(((radius - core - 0.2) / 0.06) ** 2))
        * (axis[:, None, None] < 0.2)
    )
    pixels = _shade(rng) / 2 + (light + visor) * np.array(LIGHTS[rng.integers(3)])
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).convert("RGBA")


def _pictogram(
    pen: ImageDraw.ImageDraw,
    rng: Rng,
    centre: tuple[int, int],
    reach: float,
    ink: Colour,
    field: Colour,
) -> None:
    """A body, some limbs and wheels, and perhaps windows: as most real ones are made."""
    half = reach * rng.uniform(0.3, 1.1, 2)
    body = [*(centre - half), *(centre + half)]
    kind = rng.integers(4)
    if kind == 0:
        pen.rounded_rectangle(body, 3, ink)
        for x in np.linspace(body[0] + 3, body[2] - 7, rng.integers(1, 5)):
            pen.rectangle((x, body[1] + 3, x + 4, body[1] + 3 + half[1] / 2), field)
    elif kind == 1:
        pen.polygon((centre + rng.uniform(-reach, reach, (7, 2))).ravel().tolist(), ink)
    for _ in range(rng.integers(1, 4) + 2 * (kind > 1)):
        ends = centre + rng.uniform(-reach, reach, (3, 2))
        if rng.random() < 0.6:
            pen.line(ends.ravel().tolist(), ink, int(rng.integers(2, 6)), "curve")
        else:
            pen.circle(
                ends[0].tolist(),
                reach * rng.uniform(0.15, 0.4),
                ink if rng.random() < 0.5 else None,
                ink,
                2,
            )


def _plate(outline: str, rim: Colour, field: Colour) -> Image.Image:
    image = Image.new("RGBA", (SIDE, SIDE))
    pen = ImageDraw.Draw(image)
    pen.polygon(_corners(outline, 1), rim)
    pen.polygon(
        _corners(outline, 0.94 if rim != RED else 0.68 if outline == "triangle" else 0.76), field
    )
    return image


def _corners(outline: str, scale: float) -> list[float]:
    count, first, radius, middle = {
        "disc": (40, 0, 48, 48),
        "triangle": (3, 0, 56, 60),
        "diamond": (4, 0, 48, 48),
        "board": (4, 45, 67, 48),
    }[outline]
    turns = np.radians(first + np.arange(count) * 360 / count)
    points = scale * radius * np.stack([np.sin(turns), -np.cos(turns)], axis=1) + (48, middle)
    return points.ravel().tolist()

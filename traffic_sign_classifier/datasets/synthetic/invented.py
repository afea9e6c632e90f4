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


def decoy(rng: Rng) -> Image.Image:
    """Draw a traffic light, one of its lamps, the back of a sign, lettering or a gap of sky."""
    shade, kind = int(rng.uniform(10, 60)), rng.choice([0, 1, 2, 2, 3, 4])
    if kind == 3:
        return _lettering(rng)
    if kind == 4:
        return _gap(rng, shade)
    if kind == 0:
        return _lamp(rng, shade)
    if kind == 1:
        image = Image.new("RGBA", (44, 108), WHITE if rng.random() < 0.4 else (shade,) * 3)
        pen, lit = ImageDraw.Draw(image), rng.integers(3)
        pen.rectangle((4, 4, 39, 103), (shade,) * 3)
        for place, colour in enumerate(LIGHTS):
            middle = 22, 22 + 32 * place
            pen.circle(middle, rng.uniform(9, 15), colour if place == lit else (shade + 20,) * 3)
            if place == lit and rng.random() < 0.5:
                pen.circle(middle, rng.uniform(3, 9), (255, 245, 220))
        return image.crop((0, 32 * lit, 44, 32 * lit + 44)) if rng.random() < 0.3 else image
    grey, edge = (
        int(rng.uniform(50, 180)) + rng.integers(-8, 9, 3) + d for d in (0, rng.integers(-30, 70))
    )
    outline = rng.choice(["disc", "triangle", "diamond", "board"])
    image = _plate(outline, tuple(edge.tolist()), tuple(grey.tolist()))
    pen, pole = ImageDraw.Draw(image), (int(rng.uniform(30, 240)),) * 3
    for y in 38, 62:
        pen.line((30, y, 66, y), (shade + 30,) * 3, 3)
    pen.line((48, rng.uniform(0, 20), 48, SIDE), pole, int(rng.integers(5, 18)))
    return image.rotate(180) if rng.random() < 0.4 else image


def _lettering(rng: Rng) -> Image.Image:
    """Part of a shop's name, in which an O is much like "No vehicles", or a round logo."""
    image = Image.new("RGBA", (SIDE, SIDE), paint(rng) if rng.random() < 0.5 else WHITE)
    pen, ink = ImageDraw.Draw(image), paint(rng) if rng.random() < 0.5 else RED
    left, right = rng.choice(list(string.ascii_letters), 2).tolist()
    if rng.random() < 0.6:
        text = left + rng.choice(list("OOOQDCGAVo06")) + right
        pen.text((48, 48), text, ink, font(96), "mm", stroke_width=int(rng.integers(1, 6)))
    else:
        pen.circle((48, 48), rng.uniform(32, 44), ink)
        pen.text((48, 48), left + rng.choice([right, ""]), WHITE, font(54), "mm", stroke_width=2)
    return image


def _gap(rng: Rng, shade: int) -> Image.Image:
    """Sky between leaves or roofs, which is often a white triangle with a reddish fringe."""
    image = Image.new("RGBA", (SIDE, SIDE), tuple((shade + rng.integers(0, 40, 3)).tolist()))
    corners = np.reshape(_corners("triangle", rng.uniform(0.6, 1)), (3, 2))
    ragged = np.linspace(corners, np.roll(corners, -1, axis=0), 4, endpoint=False, axis=1)
    points = (ragged + rng.normal(0, 5, ragged.shape)).ravel().tolist()
    ImageDraw.Draw(image).polygon(points, WHITE, (3 * shade, shade, shade), int(rng.integers(3)))
    return image.rotate(180) if rng.random() < 0.7 else image


def _lamp(rng: Rng, shade: int) -> Image.Image:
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
    pixels = shade / 2 + (light + visor) * np.array(LIGHTS[rng.integers(3)])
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

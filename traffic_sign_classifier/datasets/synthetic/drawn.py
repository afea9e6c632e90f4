"""Signs drawn from plain geometry and digits, for the demo and the tests."""

import csv
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont

from ... import signs

SPEEDS = {1: "30", 2: "50", 4: "70", 7: "100"}
ARROWS = {35: 0, 38: 225, 39: 135}  # degrees anticlockwise from straight up
CLASS_IDS = tuple(sorted([*SPEEDS, *ARROWS, 12, 13, 14, 15, 17, 18]))
RED, BLUE, YELLOW = (200, 25, 35), (20, 80, 175), (250, 200, 20)
# As regular polygons: the corners, and one corner's angle from upright. The rest are round.
OUTLINES = {12: (4, 0), 13: (3, 180), 14: (8, 22.5), 18: (3, 0)}
SIDE = 200


@cache
def pictogram(class_id: int) -> Image.Image:
    """The sign alone, on a transparent square."""
    image = Image.new("RGBA", (SIDE, SIDE))
    pen = ImageDraw.Draw(image)
    corners, angle = OUTLINES.get(class_id, (48, 0))

    def plate(radius: float, colour: str | tuple[int, int, int]) -> None:
        middle = {(3, 0): 128, (3, 180): 72}.get((corners, int(angle)), 100)
        turns = np.radians(angle + np.arange(corners) * 360 / corners)
        points = np.stack([100 + radius * np.sin(turns), middle - radius * np.cos(turns)], axis=1)
        pen.polygon(points.ravel().tolist(), colour)

    def write(text: str, size: int, colour: str) -> None:
        font = ImageFont.load_default(size)
        pen.text((100, 100), text, colour, font, "mm", stroke_width=2, stroke_fill=colour)

    if class_id in ARROWS:
        plate(100, "white")
        plate(96, BLUE)
        pen.polygon([100, 18, 142, 82, 113, 76, 113, 178, 87, 178, 87, 76, 58, 82], "white")
        return image.rotate(ARROWS[class_id], Image.Resampling.BICUBIC)
    if class_id == 12:
        plate(100, "white")
        plate(62, YELLOW)
    elif class_id == 14:
        plate(106, "white")
        plate(99, RED)
        write("STOP", 62, "white")
    elif class_id == 17:
        plate(100, RED)
        pen.rectangle((22, 83, 178, 117), "white")
    else:
        plate(114 if corners == 3 else 100, RED)
        plate(76, "white")
    if class_id in SPEEDS:
        write(SPEEDS[class_id], 92 if len(SPEEDS[class_id]) == 2 else 70, "black")
    if class_id == 18:
        pen.polygon([92, 84, 108, 84, 104, 136, 96, 136], "black")
        pen.ellipse((92, 143, 108, 159), "black")
    return image


def draw(class_id: int, seed: int, size: int = 48, fill: float = 0.8) -> Image.Image:
    """The sign on a blotchy background, filling `fill` of the picture's width."""
    rng = np.random.default_rng([class_id, seed])
    blotches = rng.uniform(40, 220, 3) + rng.normal(0, 30, (5, 5, 1))
    blotches += rng.normal(0, 12, (5, 5, 3))
    picture = Image.fromarray(blotches.clip(0, 255).astype(np.uint8))
    picture = picture.resize((size, size), Image.Resampling.BICUBIC)
    width, height = (size * fill * rng.uniform(0.93, 1.05, 2)).astype(int).tolist()
    sign = pictogram(class_id).rotate(rng.uniform(-6, 6), Image.Resampling.BILINEAR)
    sign = sign.resize((width, height), Image.Resampling.LANCZOS)
    left, top = (rng.uniform(0.3, 0.7, 2) * (size - width, size - height)).astype(int).tolist()
    picture.paste(sign, (left, top), sign)
    picture = picture.filter(ImageFilter.GaussianBlur(rng.uniform(0, 0.8)))
    return ImageEnhance.Brightness(picture).enhance(rng.uniform(0.5, 1.1))


def write_dataset(folder: Path, train: int = 100, test: int = 20) -> None:
    """Draw `train` and `test` images of each sign, in a folder a class."""
    for split, seeds in ("train", range(train)), ("test", range(train, train + test)):
        for class_id in CLASS_IDS:
            class_folder = folder / split / str(class_id)
            class_folder.mkdir(parents=True, exist_ok=True)
            for seed in seeds:
                draw(class_id, seed).save(class_folder / f"{seed}.png", compress_level=1)
    with (folder / "signnames.csv").open("w", newline="") as file:
        names = [(class_id, signs.GTSRB[class_id].name) for class_id in CLASS_IDS]
        csv.writer(file).writerows([("ClassId", "SignName"), *names])

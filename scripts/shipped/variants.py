"""Drawings that the official artwork lacks: other numbers, other typefaces, and lit signs."""

import io
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import resvg_py
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from traffic_sign_classifier import signs

SIDE = 256
# Debian's fonts-liberation, fonts-open-sans, fonts-roadgeek and fonts-roboto-unhinted.
# DejaVu and Computer Modern stay out: the tests use them as typefaces that training never saw.
FONTS = [
    "LiberationSans-Bold.ttf", "LiberationSans-Regular.ttf", "LiberationSansNarrow-Bold.ttf",
    "OpenSans-Bold.ttf", "OpenSans-Semibold.ttf", "OpenSans-CondBold.ttf", "RG2014C.ttf",
    "RG2014D.ttf", "RG2014E.ttf", "Roboto-Medium.ttf", "RobotoCondensed-Bold.ttf", "Pillow's own",
]  # fmt: skip
OFFICIAL = "official"  # digits cut from the artwork
LIMITS = [5, *range(10, 140, 10)]
NO_LIMITS = [*range(15, 135, 10), 3, 6, 7, 8, 12, 140, 150]
LIT = ["101", "101-51", "114", "123", "124", "276", "277"]
WEIGHTS = ["1,5", "2,8", "3,5", "7,5", *map(str, [*range(2, 11), 12, 15, 16, 18, 20, 24, 30, 40])]
LENGTHS = [f"{dm / 10:g}".replace(".", ",") for dm in (18, 20, 21, 22, 25, 27, *range(30, 51, 2))]
SYLLABLES = "al bach berg burg dorf en feld gen hau heim lin ro sen wit".split()  # noqa: SIM905
NOT_ONE_SIGN = "156-", "224-51"  # a sign on a board or on a marker: as unknown, it would mislead


class Draughtsman:
    def __init__(self, artwork: Path, folder: Path) -> None:
        self.artwork, self.folder = artwork, folder
        self.rng = np.random.default_rng(0)
        self.official = cache(self._render)

    def draw_all(self) -> None:
        for path in self.artwork.glob("*.svg"):
            sign = signs.with_code(path.stem)
            kind = "plates" if len(path.stem.partition("-")[0].partition(".")[0]) == 4 else "boards"
            if not path.stem.startswith(NOT_ONE_SIGN):
                shutil.copy(
                    path, self._made(f"{sign.code}/official" if sign else f"_unknown/{kind}")
                )
        for font in [OFFICIAL] * 3 + FONTS:
            self._speeds(font)
        for font in FONTS:
            self._measures(font)
            self._towns(font)
            self._stops(font)
        for code in LIT:
            self._save(f"{code}/others", self.official(code), copies=2)
            self._save(f"{code}/others", _lit(self.official(code), self.rng))
        for code in (
            "209-30",
            "211",
            "211-10",
        ):  # square blue arrows are other countries' one-way signs
            board = Image.new("RGBA", (SIDE, SIDE), self.official(code).getpixel((60, 60)))
            board.paste(self.official(code).crop((40, 40, 216, 216)).resize((216, 216)), (20, 20))
            self._save("_unknown/boards", board, copies=8)

    def _speeds(self, font: str) -> None:
        for number in LIMITS + NO_LIMITS:
            text, width = str(number), {1: 70, 2: 140, 3: 150}[len(str(number))]
            limit = self._written(self.official("250"), text, font, (128, 128), (width, 100))
            end = Image.new("RGBA", (SIDE, SIDE))
            end.paste("white", mask=self.official("282"))
            end = self._written(end, text, font, (128, 128), (width + 20, 110), "grey")
            end = Image.fromarray(np.minimum(end, self.official("282")))
            if number in LIMITS:
                self._save(f"274-{number}/typefaces", limit)
                for _ in range(3):
                    self._save(f"274-{number}/lit", _lit(limit, self.rng) if number > 30 else limit)
                self._save(f"278-{number}/typefaces", end)
            else:
                self._save("_unknown/limits", limit)
                self._save("_unknown/more limits", limit, copies=number < 100)
                other = _lit(limit, self.rng) if self.rng.random() < 0.5 else end
                self._save("_unknown/more limits", other)
        for number in range(30, 110, 10):
            blue = self._erased("275-30", (40, 62, 216, 194), (128, 30))
            minimum = self._written(blue, str(number), font, (128, 128), (160, 112), "white")
            self._save("275/typefaces", minimum)
            ImageDraw.Draw(minimum).line(
                (44, 212, 212, 44), self.official("250").getpixel((128, 15)), 24
            )
            self._save("279/typefaces", minimum)

    def _measures(self, font: str) -> None:
        for weight in WEIGHTS * 2:
            size = min(150, 45 * len(weight) + 35), 88
            plate = self._written(self.official("250"), f"{weight}|t", font, (128, 128), size)
            # Whole numbers look like speeds, and "12t" most of all, so each kind has its share.
            self._save("262/fractions" if "," in weight else f"262/{len(weight)} digits", plate)
        for weight in self.rng.choice(WEIGHTS, 3):
            blank = self._erased("263-8", (84, 50, 172, 112), (128, 200))
            self._save(
                "263/typefaces", self._written(blank, f"{weight}|t", font, (128, 82), (80, 50))
            )
        for length in LENGTHS:
            for code, turn, width in ("265", 0, 150), ("264", 90, 122):
                blank = self._erased("265-3,8", (46, 82, 210, 178), (128, 75)).rotate(turn)
                size = min(width, 40 * len(length) + 65), self.rng.integers(75, 100)
                for unit in "|m", "^m":
                    plate = self._written(blank, length + unit, font, (128, 128), size)
                    self._save(f"{code}/fractions" if "," in length else f"{code}/whole", plate)

    def _towns(self, font: str) -> None:
        def name() -> str:
            return "".join(self.rng.choice(SYLLABLES, self.rng.integers(2, 5))).title()

        for _ in range(4):
            board = self._erased("310", (12, 12, 244, 158), (128, 16))
            lines = [(f"Stadt {name()}", 36, 20), (name(), 80, 44), (f"Kreis {name()}", 130, 24)]
            for text, y, height in lines[self.rng.integers(2) : self.rng.integers(2, 4)]:
                board = self._written(
                    board, text, font, (128, y), (min(215, height * len(text) // 2), height)
                )
            self._save("310/names", board)
            board = self._erased("311", (12, 12, 205, 55), (128, 10))
            self._save("311/names", self._written(board, name(), font, (108, 34), (170, 30)))

    def _stops(self, font: str) -> None:
        """Or a stop sign in any other typeface would be taken for a logo."""
        blank = self._erased("206", (20, 78, 236, 178), (128, 50))
        for height in 60, 75, 90:
            plate = self._written(blank, "STOP", font, (128, 128), (206, height), "white")
            self._save("206/typefaces", plate)

    def _written(
        self,
        plate: Image.Image,
        text: str,
        font: str,
        centre: tuple[int, int],
        size: tuple[int, int],
        colour: str = "black",
    ) -> Image.Image:
        """Fit the text into about `size`. A smaller unit may follow "|", or "^" if raised."""
        ink = self._official_digits(text) if font == OFFICIAL else self._typeset(text, font)
        width, height = (np.array(size) * self.rng.uniform([0.82, 0.75], 1.03)).astype(int).tolist()
        width = min(width, round(1.15 * height * ink.width / ink.height))
        plate = plate.copy()
        plate.paste(
            colour, (centre[0] - width // 2, centre[1] - height // 2), ink.resize((width, height))
        )
        return plate

    def _typeset(self, text: str, name: str) -> Image.Image:
        font = (
            ImageFont.truetype(name, 120) if name.endswith(".ttf") else ImageFont.load_default(120)
        )
        number, _, unit = text.replace("^", "|").partition("|")
        if unit and self.rng.random() < 0.3:
            number = number.replace(",", ".")
        ink, bolder = Image.new("L", (2400, 240)), int(self.rng.integers(3))
        pen = ImageDraw.Draw(ink)
        pen.text((20, 160), number, 255, font, "ls", stroke_width=bolder)
        start = 20 + font.getlength(number) + self.rng.uniform(2, 28)
        is_raised = "^" in text and self.rng.random() < 0.6
        smaller = font.font_variant(size=self.rng.uniform(55, 80 if is_raised else 120))
        pen.text((start, 160 - 50 * is_raised), unit, 255, smaller, "ls", stroke_width=bolder)
        return ink.crop(ink.getbbox())

    def _official_digits(self, text: str) -> Image.Image:
        glyphs = []
        for digit in text:
            is_black = (
                np.asarray(self.official(f"274-{int(digit) or 1}0")).astype(int) @ [1, 1, 1, -1]
                < -150
            )
            parts = sorted(
                ndimage.find_objects(ndimage.label(is_black)[0]), key=lambda part: part[1].start
            )
            glyph = Image.fromarray(is_black[parts[digit == "0"]]).convert("L")
            glyphs.append(np.pad(glyph.resize((glyph.width, 100)), ((0, 0), (0, 12))))
        return Image.fromarray(np.hstack(glyphs)[:, :-12])

    def _erased(
        self, code: str, box: tuple[int, int, int, int], like: tuple[int, int]
    ) -> Image.Image:
        """Paint over the box with the colour at a point, but spare the red rim."""
        pixels = np.array(self.official(code))
        part = pixels[box[1] : box[3], box[0] : box[2]]
        part[part[..., 0] < 2 * part[..., 1].astype(int) + 30] = self.official(code).getpixel(like)
        return Image.fromarray(pixels)

    def _render(self, code: str) -> Image.Image:
        png = resvg_py.svg_to_bytes(
            svg_path=str(self.artwork / f"{code}.svg"), width=SIDE, dpi=96, skip_system_fonts=True
        )
        return Image.open(io.BytesIO(png)).convert("RGBA")

    def _made(self, name: str) -> Path:
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def _save(self, name: str, image: Image.Image, copies: int = 1) -> None:
        for _ in range(copies):
            folder = self._made(name)
            image.reduce(2).save(folder / f"{len(list(folder.iterdir()))}.png", compress_level=1)


def _lit(sign: Image.Image, rng: np.random.Generator) -> Image.Image:
    """As on a motorway's gantry: white on black, in a thinner ring that glows."""
    pixels = np.asarray(sign).astype(int)
    is_red = (pixels[..., 0] > pixels[..., 1] + 40) & (pixels[..., 3] > 0)
    lit = np.where(ndimage.binary_dilation(is_red, iterations=2), 0, 255 - pixels[..., 1]) * (
        pixels[..., 3] > 250
    )
    lit = ndimage.grey_erosion(lit, rng.integers(1, 8))  # down to a single row of lamps
    colours = np.dstack([lit.clip(15)] * 3)
    colours[ndimage.binary_erosion(is_red, iterations=4)] = 255, rng.uniform(30, 85), 45
    glow = ndimage.gaussian_filter(colours, (*[rng.uniform(3, 9)] * 2, 0)) * rng.uniform(0, 1.6)
    colours = (colours + glow).clip(max=255)
    return Image.fromarray(np.dstack([colours, pixels[..., 3]]).astype(np.uint8))

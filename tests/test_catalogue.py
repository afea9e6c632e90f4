"""The shipped model on plates with numbers, in typefaces that it never saw."""

from pathlib import Path

import matplotlib
import pytest
from PIL import Image, ImageDraw, ImageFont
from streets import street

from traffic_sign_classifier import signs
from traffic_sign_classifier.datasets.synthetic import drawn

FONTS = [
    Path(matplotlib.get_data_path(), "fonts/ttf", name)
    for name in ("DejaVuSans-Bold.ttf", "cmss10.ttf")
]


def plate(text, font, marks="", is_lit=False):
    sign = drawn.pictogram(15).copy()
    pen = ImageDraw.Draw(sign)
    if is_lit:
        pen.ellipse((20, 20, 180, 180), "black")
    ink = Image.new("L", (600, 200))
    ImageDraw.Draw(ink).text(
        (10, 10), text, 255, ImageFont.truetype(font, 120), stroke_width=2 * ("cm" in font.name)
    )
    ink = ink.crop(ink.getbbox())
    height = 56 if marks else 72
    size = min(100 if marks == "width" else 118, height * ink.width // ink.height), height
    sign.paste(
        "white" if is_lit else "black", (100 - size[0] // 2, 100 - size[1] // 2), ink.resize(size)
    )
    for edge, tip in (28, 52), (172, 148):
        corners = [(78, edge), (122, edge), (100, tip)]
        if marks:
            pen.polygon(
                corners if marks == "height" else [corner[::-1] for corner in corners], "black"
            )
    return street([(sign, 6, 6, 60)], (72, 72))


def assert_right_or_none(shipped, cases):
    answers = [(code, shipped.predict(picture).code) for picture, code in cases]
    assert [(code, answer) for code, answer in answers if answer not in (code, None)] == []
    known = [answer for code, answer in answers if code in signs.BY_CODE]
    assert known.count(None) <= max(1, len(known) / 10)


@pytest.mark.parametrize("font", FONTS, ids=lambda path: path.stem)
def test_a_speed_gets_the_right_code_or_none(shipped, font):
    assert_right_or_none(shipped, [(plate(str(n), font), f"274-{n}") for n in range(5, 135, 5)])


@pytest.mark.parametrize("font", FONTS, ids=lambda path: path.stem)
@pytest.mark.parametrize(("marks", "code"), [("width", "264"), ("height", "265")])
def test_a_width_or_height_gets_the_right_code_or_none(shipped, font, marks, code):
    lengths = "2m", "2,5m", "3,8m", "4m"
    assert_right_or_none(shipped, [(plate(text, font, marks), code) for text in lengths])


@pytest.mark.parametrize("font", FONTS, ids=lambda path: path.stem)
def test_a_weight_gets_the_right_code_or_none(shipped, font):
    weights = "2,8", "3,5", "5", "7,5", "12", "30"
    assert_right_or_none(shipped, [(plate(f"{weight} t", font), "262") for weight in weights])


@pytest.mark.parametrize("speed", [60, 80, 100, 120])
def test_a_lit_limit_reads_as_its_speed(shipped, speed):
    assert shipped.predict(plate(str(speed), FONTS[0], is_lit=True)).code == f"274-{speed}"


def test_the_shipped_model_has_the_whole_catalogue(shipped):
    assert sorted(shipped.classes) == signs.CATALOGUE
    assert (
        len({sign.code for sign in shipped.classes})
        == len({sign.name for sign in shipped.classes})
        >= 160
    )

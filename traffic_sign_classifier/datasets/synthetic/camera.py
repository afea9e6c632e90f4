"""What weather, a viewpoint and a cheap camera do to a clean drawing."""

import io
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageFilter

from .clutter import Rng, paint, scribble

BILINEAR = Image.Resampling.BILINEAR
EYE = np.eye(3)
DEFACED = 0.15  # share of the signs
BLOTCHES = (240, 240, 245), (225, 225, 215), (70, 110, 40), (90, 65, 40)  # snow, wear, leaves, rust


class Tilt(NamedTuple):
    most: float  # degrees
    share: float  # of the signs; the others stand nearly upright


UPRIGHT = Tilt(0, 0)
_SOLID = [0] * 110 + [1] * 146  # by alpha


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def view(
    drawing: Image.Image, rng: Rng, side: float, tilt: Tilt, stretch: float = 1
) -> Image.Image:
    """Return an RGBA drawing as a weathered sign, seen at an angle and cut to its outline.

    `side` is that of a square of the sign's area, and `stretch` widens it.
    """
    aspect = drawing.width / drawing.height * stretch * (1 - min(abs(rng.normal(0, 0.14)), 0.5))
    size = np.maximum(side * np.array([aspect**0.5, aspect**-0.5]), 2)
    width, height = size.round().astype(int).tolist()
    flat = drawing.resize((width, height), BILINEAR)
    alpha = flat.getchannel("A")
    flat = flat.convert("RGB")
    if rng.random() < DEFACED:
        _deface(flat, rng)
    flat = _weathered(flat, rng)
    flat.putalpha(alpha)

    is_tilted = rng.random() < tilt.share
    angle = np.radians(rng.uniform(-tilt.most, tilt.most) if is_tilted else rng.normal(0, 2))
    cos, sin = np.cos(angle), np.sin(angle)
    # From nearby and below, a sign is also sheared and tapers.
    shear, *taper = rng.normal(0, (0.05, 0.08, 0.08)) * (2.2 if is_tilted else 1)
    turn = np.array([[cos, -sin, 0], [sin + shear, cos, 0], [*np.clip(taper, -0.4, 0.4) / size, 1]])
    corners = np.array([[-1, 1, 1, -1], [-1, -1, 1, 1]]) * size[:, None] / 2
    seen = turn @ np.vstack([corners, np.ones(4)])
    seen = seen[:2] / seen[2]
    start, extent = seen.min(axis=1), np.ceil(np.ptp(seen, axis=1)).astype(int)
    back = _shift(size / 2) @ _inverse(turn) @ _shift(start)
    coefficients = (back / back[2, 2]).ravel()[:8].tolist()
    sign = flat.transform(extent.tolist(), Image.Transform.PERSPECTIVE, coefficients, BILINEAR)
    # The soft edge is left out, or a small sign's box would be a tenth too large.
    return sign.crop(sign.getchannel("A").point(_SOLID).getbbox())


def with_stroke(drawing: Image.Image, change: int) -> Image.Image:
    """Thicken what is dark (`change` above 0) or what is light, as paint and glare do."""
    pixels = np.array(drawing)
    colours, spread = pixels[..., :3], np.minimum if change > 0 else np.maximum
    colours[pixels[..., 3] == 0] = 255 if change > 0 else 0
    for lines in colours, colours.swapaxes(0, 1):  # Pillow's rank filters take ten times as long
        lines[1:-1] = spread(spread(lines[:-2], lines[2:]), lines[1:-1])
    return Image.fromarray(pixels)


def photograph(image: Image.Image, rng: Rng, blur: float = 1) -> Image.Image:
    """Expose an RGB picture: focus and motion, day or night, noise, sharpening and JPEG."""
    if rng.random() < 0.5:
        radii = blur * rng.exponential(0.35, 2).clip(max=1.5)
        image = image.filter(ImageFilter.BoxBlur(radii.tolist()))
    if rng.random() < 0.1:  # a jolt, or two frames in one exposure
        jolt = rng.normal(0, 0.025 * min(*image.size, 80), 2).round().astype(int).tolist()
        image = Image.blend(image, ImageChops.offset(image, *jolt), rng.uniform(0.25, 0.5))
    gain = log_uniform(rng, 0.2, 0.7) if rng.random() < 0.2 else log_uniform(rng, 0.7, 1.7)
    image = recoloured(image, EYE * rng.normal(gain, 0.05 * gain, 3), rng.uniform(-10, 20) * gain)
    if rng.random() < 0.6:
        noise = _noise(int(rng.integers(1, 5)), 2 ** max(image.size).bit_length())
        left, top = rng.integers(noise.width - max(image.size), size=2).tolist()
        grain = noise.crop((left, top, left + image.width, top + image.height))
        image = ImageChops.add(image, grain, offset=-128)
    if rng.random() < 0.15:
        image = image.filter(ImageFilter.SHARPEN)
    if rng.random() < 0.35:
        file = io.BytesIO()
        image.save(file, "JPEG", quality=int(rng.integers(40, 96)))
        image = Image.open(file, formats=["JPEG"]).convert("RGB")
    return image


def recoloured(image: Image.Image, mix: NDArray[np.float64], black: float = 0) -> Image.Image:
    """Multiply each pixel by a 3 × 3 matrix, and add `black`."""
    return image.convert("RGB", tuple(value for row in mix.tolist() for value in (*row, black)))


def saturation(amount: float) -> NDArray[np.float64]:
    return amount * EYE + (1 - amount) / 3


def _deface(image: Image.Image, rng: Rng) -> None:
    """Add stickers and graffiti, or blotches."""
    if rng.random() < 0.5:
        for _ in range(rng.integers(1, 9)):
            scribble(image, rng, min(image.size) * rng.uniform(0.06, 0.18), paint(rng))
    else:
        mask = _blotches(int(rng.integers(256))).resize(image.size, BILINEAR)
        image.paste(BLOTCHES[rng.integers(len(BLOTCHES))], mask=mask)


@cache
def _blotches(number: int) -> Image.Image:
    """A mask that covers a fifth at most."""
    rng = np.random.default_rng(number)
    layers = (Image.fromarray(rng.random((n, n), np.float32)) for n in (4, 12, 40))
    field = np.sum([np.asarray(each.resize((64, 64), BILINEAR)) for each in layers], axis=0)
    return Image.fromarray(field > np.quantile(field, rng.uniform(0.8, 0.95))).convert("L")


def _weathered(image: Image.Image, rng: Rng) -> Image.Image:
    """Fade the colours and shift their hues, and light the sign apart from its surroundings."""
    hues = rng.normal(0, 0.08, (3, 3))
    mix = saturation(1.3 - rng.random() ** 1.3) + hues - hues.sum(axis=1, keepdims=True) / 3
    gains, fade = log_uniform(rng, 0.35, 1.4) * rng.normal(1, 0.05, (3, 1)), 0.4 * rng.random() ** 2
    return recoloured(image, mix * gains * (1 - fade), 255 * gains[1, 0] * fade)


def _inverse(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """Up to a factor. `np.linalg.inv` wakes BLAS's threads, which then spin beside training."""
    (a, b, c), (d, e, f), (g, h, i) = matrix.tolist()
    return np.array([
        [e * i - f * h, c * h - b * i, b * f - c * e],
        [f * g - d * i, a * i - c * g, c * d - a * f],
        [d * h - e * g, b * g - a * h, a * e - b * d],
    ])  # fmt: skip


def _shift(offset: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.array([[1, 0, offset[0]], [0, 1, offset[1]], [0, 0, 1]])


@cache
def _noise(strength: int, side: int) -> Image.Image:
    rng = np.random.default_rng(strength)
    grain = rng.normal(128, strength, (2 * side, 2 * side, 1)) + rng.normal(
        0, strength / 2, (2 * side, 2 * side, 3)
    )
    return Image.fromarray(grain.round().astype(np.uint8))

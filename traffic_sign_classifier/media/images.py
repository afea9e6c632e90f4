"""File → RGB pixels → model input: the one path for training and prediction."""

import os
import warnings
from typing import IO, Any, NamedTuple

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from ..errors import UserError

Pixels = NDArray[np.uint8]
Box = tuple[float, float, float, float]  # left, top, right, bottom
Source = str | os.PathLike[str] | IO[bytes] | Image.Image | NDArray[Any]

MAX_PIXELS = 250_000_000
# Pillow reads more than these, some of them by running other programs.
FORMATS = ("PPM", "JPEG", "PNG", "BMP", "GIF", "WEBP", "TIFF", "HEIF", "AVIF")
TURNS = {  # by EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# GTSRB's framing, which every model learns: a margin of a tenth of the sign on each side.
MARGIN = 0.1

pillow_heif.register_heif_opener(thumbnails=False)
Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own limit refuses a 200-megapixel phone's photos
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class UnreadableImage(UserError):
    """The message is the reason alone; the caller knows the file's name."""


class Photo(NamedTuple):
    image: Image.Image  # upright RGB, perhaps decoded at a fraction of its size
    size: tuple[int, int]  # upright, in full


def holds_image(path: str) -> bool:
    """By its first bytes, whatever its name."""
    try:
        Image.open(path, formats=FORMATS).close()
    except UnidentifiedImageError:
        return False
    except (OSError, ValueError, Image.DecompressionBombError):
        pass  # reading it will give the reason
    return True


def read(source: Source, enough: int | None = None) -> Photo:
    """Decode any ordinary image. A JPEG may come reduced, to no less than `enough` px a side."""
    try:
        if isinstance(source, np.ndarray):
            source = _from_array(source)
        if isinstance(source, Image.Image):
            return _upright_rgb(source, enough=None)
        with Image.open(source, formats=FORMATS) as image:
            return _upright_rgb(image, enough)
    except Image.DecompressionBombError as error:
        raise UnreadableImage(f"over the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except UnidentifiedImageError as error:
        raise UnreadableImage("not an image in a known format") from error
    except Exception as error:  # decoders raise almost anything at a damaged file
        raise UnreadableImage(getattr(error, "strerror", None) or str(error).strip()) from error


def _from_array(array: NDArray[Any]) -> Image.Image:
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
        raise ValueError(
            f"an array must be uint8, height × width × 3; this is {array.dtype}, {array.shape}"
        )
    return Image.fromarray(array)


def _upright_rgb(image: Image.Image, enough: int | None) -> Photo:
    width, height = image.size
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError
    if width * height == 0:
        raise ValueError("the image is empty")
    if enough:
        image.draft(None, (enough, enough))
    image.load()
    # TIFF and HEIF are turned as they load, and their tag cleared.
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    if orientation in TURNS:  # `exif_transpose` also rewrites the tags, and fails on odd ones
        image = image.transpose(TURNS[orientation])
    if orientation in (5, 6, 7, 8):
        width, height = height, width
    if image.mode.startswith("I") or image.mode == "F":
        image = _eight_bit(image)
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return Photo(image if image.mode == "RGB" else image.convert("RGB"), (width, height))


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep grey images to white."""
    values = np.asarray(image, np.float32)
    white = next((level for level in (1, 255, 65535) if values.max() <= level), values.max())
    return Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))


def with_margin(box: Box, margin: float = MARGIN) -> Box:
    left, top, right, bottom = box
    across, down = margin * (right - left), margin * (bottom - top)
    return left - across, top - down, right + across, bottom + down


def sign_in_crop(size: tuple[int, int]) -> Box:
    """Where the sign is, if the image is framed as GTSRB's are."""
    return with_margin((0, 0, *size), -MARGIN / (1 + 2 * MARGIN))


def model_input(image: Image.Image, size: int, box: Box | None = None) -> Pixels:
    """The image, or a box in it, as a square. Where the box overhangs, the edge is repeated."""
    if box is None:
        return np.asarray(image.resize((size, size), Image.Resampling.BICUBIC, reducing_gap=3))
    left, top, right, bottom = box
    inside = max(left, 0), max(top, 0), min(right, image.width), min(bottom, image.height)
    width = max(1, round(size * (inside[2] - inside[0]) / (right - left)))
    height = max(1, round(size * (inside[3] - inside[1]) / (bottom - top)))
    x = min(round(size * (inside[0] - left) / (right - left)), size - width)
    y = min(round(size * (inside[1] - top) / (bottom - top)), size - height)
    pixels = np.asarray(image.resize((width, height), Image.Resampling.BICUBIC, inside, 3))
    return np.pad(pixels, ((y, size - height - y), (x, size - width - x), (0, 0)), mode="edge")

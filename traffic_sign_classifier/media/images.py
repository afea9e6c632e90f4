"""File → RGB pixels → model input: the one path for training and prediction."""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.PngImagePlugin import PngInfo

from ..errors import UserError
from ..storage import MARK
from .boxes import Box, as_boxes, clip_boxes, with_margin
from .geotags import Geotag, read_geotag

Pixels = NDArray[np.uint8]
Source = str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | NDArray[Any]

MAX_PIXELS = 250_000_000
MAX_TRANSPARENT_PIXELS = 100_000_000  # beyond it they are halved, as flattening needs a copy
STRIP, CACHED_STRIP = 256, 48  # rows
# Pillow reads more than these, some of them by running other programs.
FORMATS = ("PPM", "JPEG", "PNG", "BMP", "GIF", "WEBP", "TIFF", "AVIF")
TURNS = {  # by EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class UnreadableImage(UserError):
    """The message is the reason alone; the caller knows the file's name."""


class Photo(NamedTuple):
    image: Image.Image  # upright RGB, perhaps decoded at a fraction of its size
    size: tuple[int, int]  # upright, in full
    geotag: Geotag | None = None

    def cut(self, box: Box, size: int) -> Pixels:
        """Return a box, given in the full photo's pixels, as a square of `size` px."""
        scale = self.image.width / self.size[0]
        left, top, right, bottom = (edge * scale for edge in box)
        return model_input(self.image, size, (left, top, right, bottom))

    def view(self, sign: Sequence[float]) -> Image.Image:
        """Return a sign, given in the full photo's pixels, at its own size and with its margin."""
        box = as_boxes(sign)[0] * self.image.width / self.size[0]
        left, top, right, bottom = (
            clip_boxes(with_margin(box), self.image.size)[0].round().astype(int).tolist()
        )
        return self.image.crop((left, top, right, bottom))


def holds_image(path: str) -> bool:
    """By its first bytes, whatever its name."""
    try:
        with _opened(path):
            return True
    except (UnidentifiedImageError, FileNotFoundError, UnreadableImage):  # such as an empty file
        return False
    except Exception:  # reading it will give the reason
        return True


def read(source: Source, enough: int | None = None, bgr: bool = False) -> Photo:
    """Decode any ordinary image, or raise UnreadableImage.

    A JPEG may come reduced, to no less than `enough` px a side. `bgr` says that an array's
    channels are in OpenCV's order.
    """
    try:
        if isinstance(source, np.ndarray):
            source = _from_array(source, bgr)
        if isinstance(source, Image.Image):
            return _upright_rgb(source, enough=None)
        with _opened(source) as image:
            return _upright_rgb(image, enough)
    except UnidentifiedImageError as error:
        raise UnreadableImage("not an image in a known format") from error
    except (UnreadableImage, Image.DecompressionBombError, TypeError) as error:
        raise UnreadableImage(str(error)) from error
    except Exception as error:  # decoders raise almost anything at a damaged file
        reason = getattr(error, "strerror", None) or "the file is damaged or cut short"
        raise UnreadableImage(reason) from error


def read_transparent(content: bytes) -> Image.Image:
    """Decode an image as RGBA, or raise UnreadableImage."""
    flat = read(content).image
    with _opened(content) as image:
        return (image if image.has_transparency_data else flat).convert("RGBA")


def encode(image: Image.Image, kind: str) -> bytes:
    """Return a PNG or JPEG file that bears our mark and none of the source's metadata."""
    image, file, notes = image.copy(), io.BytesIO(), PngInfo()
    image.info = {}
    notes.add_text("Software", MARK)
    image.save(file, kind, quality=92, comment=MARK, pnginfo=notes)
    return file.getvalue()


@contextmanager
def _opened(source: str | os.PathLike[str] | bytes | IO[bytes]) -> Iterator[Image.Image]:
    """`Image.open` refuses 200-megapixel photos, unless a process-wide limit is raised."""
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            source = stack.enter_context(Path(source).open("rb"))
        if isinstance(source, bytes | bytearray | memoryview):
            source = io.BytesIO(source)
        if not hasattr(source, "read"):
            raise UnreadableImage(f"{type(source).__name__} is no path, file, image or array")
        file = source if source.seekable() else io.BytesIO(source.read())
        file.seek(0)
        start = file.read(32)
        file.seek(0)
        if not start:
            raise UnreadableImage("the file is empty")
        yield _open(file, start)


def _open(file: IO[bytes], start: bytes) -> Image.Image:
    if pillow_heif.is_supported(start) and b"avi" not in start:  # AVIF shares HEIC's container
        return pillow_heif.HeifImageFile(file)
    for register in Image.preinit, Image.init:  # the second is slow, and seldom needed
        register()
        for decoder, accepts in (Image.OPEN[name] for name in FORMATS if name in Image.OPEN):
            if accepts and accepts(start) is True:
                return decoder(file, "")
    raise UnidentifiedImageError


def _from_array(array: NDArray[Any], bgr: bool) -> Image.Image:
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,), (4,)):
        raise UnreadableImage(
            f"an array must be uint8, height × width × 3; this is {array.dtype}, {array.shape}"
        )
    image = Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array)
    if bgr and image.mode != "L":
        blue, green, red, *alpha = image.split()
        return Image.merge(image.mode, (red, green, blue, *alpha))
    return image


def _upright_rgb(image: Image.Image, enough: int | None) -> Photo:
    width, height = image.size
    if width * height > MAX_PIXELS:
        raise UnreadableImage(f"over the limit of {MAX_PIXELS // 10**6} megapixels")
    if width * height == 0:
        raise UnreadableImage("the image is empty")
    if enough:
        image.draft(None, (enough, enough))
    image.load()
    exif = image.getexif()  # TIFF and HEIF are turned as they load, and their tag cleared
    geotag = read_geotag(exif) if exif else None
    if image.mode.startswith("I") or image.mode == "F":
        image = _eight_bit(image)
    if image.has_transparency_data:
        image = _on_white(image)
    orientation = exif.get(ExifTags.Base.Orientation, 1)
    if orientation in TURNS:  # `exif_transpose` also rewrites the tags, and fails on odd ones
        image = image.transpose(TURNS[orientation])
    if orientation in (5, 6, 7, 8):
        width, height = height, width
    return Photo(image if image.mode == "RGB" else image.convert("RGB"), (width, height), geotag)


def _on_white(image: Image.Image) -> Image.Image:
    """A strip at a time, since each step of compositing copies all that it is given."""
    factor = 2 if image.width * image.height > MAX_TRANSPARENT_PIXELS else 1
    flat = Image.new("RGB", (-(-image.width // factor), -(-image.height // factor)), "white")
    for top in range(0, image.height, STRIP):
        strip = image.crop((0, top, image.width, min(top + STRIP, image.height)))
        strip = strip.convert("RGBA").reduce(factor)
        flat.paste(strip, (0, top // factor), strip)
    return flat


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep grey images to white."""
    values = np.asarray(image, np.float32)
    white = next((level for level in (1, 255, 65535) if values.max() <= level), values.max())
    return Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))


def pixels_of(image: Image.Image, box: tuple[int, int, int, int]) -> Pixels:
    """Return a box of an RGB image, black where it overhangs.

    Pillow copies three times on the way to an array. In strips, those copies stay in the cache.
    """
    left, top, right, bottom = box
    pixels = np.empty((bottom - top, right - left, 3), np.uint8)
    for y in range(top, bottom, CACHED_STRIP):
        strip = image.crop((left, y, right, min(y + CACHED_STRIP, bottom)))
        pixels[y - top : y - top + CACHED_STRIP] = strip
    return pixels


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
    if (width, height) == (size, size):
        return pixels
    return np.pad(pixels, ((y, size - height - y), (x, size - width - x), (0, 0)), mode="edge")

import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from traffic_sign_classifier.datasets.synthetic import drawn
from traffic_sign_classifier.media import images

pillow_heif.register_heif_opener()  # to write them
CLEAN = drawn.draw(38, 0, size=96).crop((0, 8, 96, 88))
GREY = CLEAN.convert("L")


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return io.BytesIO(file.getvalue())


def assert_reads_as(file, expected):
    photo = images.read(file)
    assert photo.size == expected.size
    assert np.abs(np.asarray(photo.image, int) - expected.convert("RGB")).mean() < 4


@pytest.mark.parametrize(
    ("mode", "kind", "options"),
    [
        ("RGB", "JPEG", {"progressive": True, "quality": 95}),
        ("CMYK", "JPEG", {"quality": 95}),
        (
            "RGB",
            "MPO",
            {"save_all": True, "append_images": [ImageOps.invert(CLEAN)], "quality": 95},
        ),
        ("RGBA", "PNG", {}),
        ("RGB", "GIF", {}),
        ("RGB", "PPM", {}),
        ("RGB", "BMP", {}),
        ("RGB", "WEBP", {"quality": 95}),
        ("CMYK", "TIFF", {}),
        ("RGB", "AVIF", {"quality": 95}),
        ("RGB", "HEIF", {"quality": 95}),
    ],
)
def test_every_format_gives_the_clean_picture(mode, kind, options):
    assert_reads_as(saved(CLEAN.convert(mode), kind, **options), CLEAN)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
def test_sixteen_bits_do_not_turn_white(kind):
    assert_reads_as(saved(Image.fromarray(np.asarray(GREY, np.uint16) * 257), kind), GREY)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
def test_exif_rotation_is_applied_once(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    sideways = CLEAN.transpose(Image.Transpose.ROTATE_90)
    options = {} if kind == "TIFF" else {"quality": 95}
    assert_reads_as(saved(sideways, kind, exif=exif.tobytes(), **options), CLEAN)


@pytest.mark.parametrize("orientation", range(10))
def test_every_orientation_is_turned_as_pillow_turns_it(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = saved(CLEAN, "PNG", exif=exif)
    assert_reads_as(file, ImageOps.exif_transpose(Image.open(file)))


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_what_is_transparent_is_white(mode):
    hidden_black = Image.new("RGBA", (8, 8), (0, 0, 0, 0)).convert(mode)
    assert_reads_as(saved(hidden_black, "PNG"), Image.new("RGB", (8, 8), "white"))


@pytest.mark.parametrize("side", [16_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    png = bytearray(saved(CLEAN, "PNG").getvalue())
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(images.UnreadableImage, match="250 megapixels"):
        images.read(io.BytesIO(png))


@given(st.sampled_from(["JPEG", "PNG", "PPM", "WEBP", "BMP", "GIF", "HEIF"]), st.floats(0, 0.8))
def test_a_cut_file_is_unreadable_and_never_a_crash(kind, share):
    whole = saved(CLEAN, kind).getvalue()
    with pytest.raises(images.UnreadableImage):
        images.read(io.BytesIO(whole[: int(share * len(whole))]))


def test_an_array_of_floats_is_refused_not_guessed_at():
    with pytest.raises(images.UnreadableImage, match="uint8"):
        images.read(np.zeros((8, 8, 3)))


@given(st.floats(0, 95), st.floats(0, 79), st.floats(1, 300), st.floats(1, 300))
def test_any_box_about_a_point_of_the_image_gives_a_model_input(x, y, width, height):
    box = x - width, y - height, x + width, y + height
    flat = Image.new("RGB", CLEAN.size, (9, 99, 199))
    assert np.array_equal(images.model_input(flat, 20, box), np.tile([9, 99, 199], (20, 20, 1)))


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's count of memory")
def test_a_huge_transparent_png_takes_little_more_memory_than_its_pixels():
    Image.new("RGBA", (14_000, 13_000)).save("huge.png", compress_level=1)
    code = "from traffic_sign_classifier.media import images\nprint(images.read('huge.png').size)\n"
    code += "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    size, kilobytes = result.stdout.splitlines()
    assert (size, result.stderr) == ("(14000, 13000)", "")
    assert int(kilobytes) * 1024 < 1.5 * 14_000 * 13_000 * 4


@pytest.mark.parametrize(("share", "reason"), [(0, "is empty"), (0.5, "damaged or cut short")])
def test_an_empty_or_cut_file_is_called_that(share, reason):
    whole = saved(CLEAN, "HEIF").getvalue()
    with pytest.raises(images.UnreadableImage, match=reason):
        images.read(whole[: int(share * len(whole))])


@given(st.integers(-20, 40), st.integers(-20, 150), st.integers(1, 80), st.integers(1, 200))
def test_pixels_are_the_same_in_strips(left, top, width, height):
    image = Image.fromarray(np.random.default_rng(0).integers(256, size=(160, 50, 3), dtype="u1"))
    box = left, top, left + width, top + height
    assert np.array_equal(images.pixels_of(image, box), image.crop(box))

"""What a path says about an image: its split, and its track."""

import posixpath
import re
from functools import cache

SPLIT_WORD = re.compile(
    r"(?:.+[_-])?(?:(?P<train>train(?:ing)?)|(?P<valid>val(?:id(?:ation)?)?)|(?P<test>test(?:ing)?))"
    r"(?:[ _-]?(?:images|set|data|labels|gt))?(?:\.[ct]sv)?",
    re.IGNORECASE,
)
# 00012_00003.ppm and pole7_frame2.jpg are frames; IMG_0003.jpg and IMG_20240501_120001.jpg are not.
FRAME = re.compile(r"(.*\d)[_-](?:frame|f)?[_-]?\d{1,5}\.\w+", re.IGNORECASE)


@cache
def split_in(path: str) -> str | None:
    """The split that the path's innermost such part names."""
    words = filter(None, map(SPLIT_WORD.fullmatch, reversed(path.split("/"))))
    return next((word.lastgroup for word in words), None)


def split_above(picture: str) -> str | None:
    """Leaves out the picture's own folder, which may be a class: there are signs of trains."""
    return split_in("/".join(picture.split("/")[:-2]))


def split_of(picture: str) -> str | None:
    return split_above(picture) or split_in(posixpath.dirname(picture))


def track_of(picture: str) -> str:
    folder, file = posixpath.split(picture)
    frame = FRAME.fullmatch(file)
    return f"{folder}/{frame[1]}" if frame else picture

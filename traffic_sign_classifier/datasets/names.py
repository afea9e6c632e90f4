"""What a path says about an image: its split, and its track."""

import posixpath
import re
from functools import cache

SPLIT_WORD = re.compile(
    r"(?:.+[_-])?(?:(?P<train>train(?:ing)?)|(?P<valid>val(?:id(?:ation)?)?)|(?P<test>test(?:ing)?))"
    r"(?:[ _-]?(?:images|set|data|labels|gt|20\d\d))?(?:\.(?:[ct]sv|json))?",
    re.IGNORECASE,
)
# What Roboflow and file managers add to the name of a copy, and the file's own suffix.
COPY_MARKS = re.compile(
    r"(?:(?:_[a-z]{3,4})?\.rf\.[0-9a-f]+|(?: -)? copy(?: \(?\d+\)?)?)*\.+\w+$", re.I
)
# 00012_00003 and pole7_frame2 are frames; IMG_0003 and IMG_20240501_120001 are not.
FRAME = re.compile(r"(.*\d)(?<!(?:19|20)\d{6})[_-](?:frame|f)?[_-]?\d{1,9}", re.IGNORECASE)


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
    """Return a name that the frames of one sign, and the copies of one photo, have in common."""
    folder, file = posixpath.split(picture)
    stem = COPY_MARKS.sub("", file)
    frame = FRAME.fullmatch(stem)
    return f"{folder}/{frame[1]}_*" if frame else f"{folder}/{stem}"

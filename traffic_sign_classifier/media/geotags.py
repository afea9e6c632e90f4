"""Where and when a photo was taken, from its EXIF tags."""

import math
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base


class Geotag(NamedTuple):
    latitude: float  # degrees; south and west are negative
    longitude: float
    heading: float | None  # degrees clockwise from north, in which the camera looked
    time: str | None  # ISO 8601, with no zone where the camera gave none


def read_geotag(exif: Image.Exif) -> Geotag | None:
    """Return None for a photo with no position, or an impossible one."""
    with suppress(Exception):  # cameras write all kinds of nonsense, and Pillow passes it on
        gps = exif.get_ifd(IFD.GPSInfo)
        latitude = _degrees(gps[GPS.GPSLatitude], gps[GPS.GPSLatitudeRef])
        longitude = _degrees(gps[GPS.GPSLongitude], gps[GPS.GPSLongitudeRef])
        has_fix = gps.get(GPS.GPSStatus) != "V" and (latitude or longitude)
        if has_fix and abs(latitude) <= 90 and abs(longitude) <= 180:
            heading = float(gps.get(GPS.GPSImgDirection, math.nan))
            return Geotag(
                latitude, longitude, heading if 0 <= heading <= 360 else None, _time(exif)
            )
    return None


def _degrees(parts: tuple[Any, ...], side: str) -> float:
    degrees = sum(float(part) / 60**place for place, part in enumerate(parts))
    return round(degrees * {"N": 1, "E": 1, "S": -1, "W": -1}[side[0].upper()], 7)


def _time(exif: Image.Exif) -> str | None:
    tags = exif.get_ifd(IFD.Exif)
    taken = tags.get(Base.DateTimeOriginal)
    for text, zone in (f"{taken}{tags.get(Base.OffsetTimeOriginal)}", "%z"), (str(taken), ""):
        with suppress(ValueError):
            return datetime.strptime(text, f"%Y:%m:%d %H:%M:%S{zone}").isoformat()
    return None

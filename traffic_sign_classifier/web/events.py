"""What `detect` finds in one upload, as the events that the page shows."""

import base64
from collections.abc import Generator
from typing import IO, Any

from PIL import Image

from ..inference.detector import Detector
from ..inference.results import Detection, Failure
from ..media import images
from ..media.folders import is_video_name
from ..media.video import UnreadableVideo, Video

MAX_VIDEO_SECONDS = 600
MAX_FRAMES = 60 * MAX_VIDEO_SECONDS
PREVIEW_SIDE, SIGN_SIDE = 1600, 160

Event = dict[str, Any]
Events = Generator[Event, None, None]


def events(
    detector: Detector, name: str, file: IO[bytes], min_confidence: float, pictures: bool
) -> Events:
    """Each has one of the keys `sign`, `error`, `done` (a share) and `preview`."""
    starts = file.read(12)
    file.seek(0)
    is_video = is_video_name(name) or starts[4:11] in (b"ftypiso", b"ftypmp4", b"ftypqt ")
    yield from (_video if is_video and starts else _photo)(
        detector, name, file, min_confidence, pictures
    )


def data_url(image: Image.Image, side: int) -> str:
    """Browsers cannot show HEIC, TIFF or PPM."""
    scale = min(1, side / max(image.size))
    small = image.resize([max(1, round(each * scale)) for each in image.size], reducing_gap=2)
    return "data:image/jpeg;base64," + base64.b64encode(images.encode(small, "JPEG")).decode()


def _photo(
    detector: Detector, name: str, file: IO[bytes], min_confidence: float, pictures: bool
) -> Events:
    (outcome,) = detector.detect_each([file], min_confidence)
    if isinstance(outcome, Failure):
        yield {"error": str(outcome._replace(path=name))}
        return
    photo, signs = outcome
    found = (
        [{"preview": data_url(photo.image, PREVIEW_SIDE), "size": photo.size}] if pictures else []
    )
    found += [_sign(sign, name, photo.view(sign.box) if pictures else None) for sign in signs]
    del outcome, photo  # a slow reader must not keep a large photo in memory
    yield from found


def _video(
    detector: Detector, name: str, file: IO[bytes], min_confidence: float, pictures: bool
) -> Events:
    too_long = UnreadableVideo(f"it is over the limit of {MAX_VIDEO_SECONDS // 60} minutes")
    try:
        with Video(file) as video:
            if video.seconds > MAX_VIDEO_SECONDS:
                raise too_long
            for number, (frame, _, passed) in enumerate(
                detector.follow(video, name, min_confidence)
            ):
                yield from (_sign(sign, name, view if pictures else None) for sign, view in passed)
                if frame and (frame.time > MAX_VIDEO_SECONDS or number > MAX_FRAMES):
                    raise too_long
                if frame and number % 10 == 0:
                    yield {"done": video.share(frame), "size": frame.image.size}
    except UnreadableVideo as reason:
        yield {"error": str(Failure(name, str(reason)))}


def _sign(sign: Detection, name: str, view: Image.Image | None) -> Event:
    picture = {"picture": data_url(view, SIGN_SIDE)} if view else {}
    return {"sign": sign.as_dict() | {"path": name}} | picture

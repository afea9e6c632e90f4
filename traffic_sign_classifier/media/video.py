"""Reading and writing video files, through PyAV."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import IO, NamedTuple, Self

import av
import numpy as np
from PIL import Image

from ..errors import UserError
from ..storage import MARK

# Playlists and other formats could make FFmpeg open further files, or addresses.
LOCAL_ONLY = {"format_whitelist": "mov,avi,matroska", "protocol_whitelist": "none"}
MAX_FRAME_PIXELS = 8192 * 4320
SLACK = 0.25  # seconds by which a whole file may end before its header says
TIME_BASE = Fraction(1, 90_000)
TURNS = {
    90: Image.Transpose.ROTATE_90,
    180: Image.Transpose.ROTATE_180,
    270: Image.Transpose.ROTATE_270,
}


class UnreadableVideo(UserError):
    """The message is the reason alone; the caller knows the file's name."""


class Frame(NamedTuple):
    image: Image.Image  # upright RGB
    time: float  # seconds from the start


class Video:
    """An open video file. Use it in a `with` block."""

    def __init__(self, source: str | os.PathLike[str] | IO[bytes]) -> None:
        with ExitStack() as stack:
            try:
                if isinstance(source, str | os.PathLike):
                    source = stack.enter_context(Path(source).open("rb"))
                self._container = stack.enter_context(
                    av.open(source, "r", container_options=LOCAL_ONLY)
                )
            except av.FFmpegError as error:
                raise UnreadableVideo("not a whole MP4, MOV, AVI, MKV or WebM video") from error
            except OSError as error:
                raise UnreadableVideo(error.strerror) from error
            stream = self._container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or not stream.codec_context:
                raise UnreadableVideo("it has no pictures that can be decoded")
            if stream.codec_context.width * stream.codec_context.height > MAX_FRAME_PIXELS:
                raise UnreadableVideo("over the limit of 8K")
            self._stream, self._exit = stream, stack.pop_all()
        self.rate = float(stream.guessed_rate or 30)
        self.seconds = (self._container.duration or 0) / av.time_base  # 0 where it is not stated
        if self._container.format.name == "avi":  # whose stated length FFmpeg cuts to fit the file
            self.seconds = max(self.seconds, float(stream.frames * (stream.time_base or 0)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    def share(self, frame: Frame) -> float:
        """Return how much of the video lies before a frame: under 1, and 0 if that is unknown."""
        return min(frame.time / self.seconds, 0.999) if self.seconds else 0

    def __iter__(self) -> Iterator[Frame]:
        """Yield every frame. A damaged file yields what it has, and then raises UnreadableVideo."""
        start = (self._container.start_time or 0) / av.time_base
        time, reached, is_damaged = -1 / self.rate, 0.0, False
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    reached = max(
                        reached, float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    )
                if packet.stream is not self._stream:
                    continue
                try:
                    frames = self._stream.decode(packet)
                except av.InvalidDataError:  # the next key frame may be whole
                    is_damaged, frames = True, []
                for frame in frames:
                    stamp = time if frame.time is None else max(0, frame.time - start)
                    time = stamp if stamp > time else time + 1 / self.rate
                    yield Frame(_upright(frame), time)
        except av.FFmpegError:
            is_damaged = True
        if is_damaged or time < 0 or reached < self.seconds - SLACK - 1 / self.rate:
            raise UnreadableVideo(f"it is damaged or cut short; {max(time, 0):.1f} s were read")


def _upright(frame: av.VideoFrame) -> Image.Image:
    image = Image.fromarray(frame.to_ndarray(format="rgb24"))
    turn = TURNS.get(round(frame.rotation) % 360)
    return image if turn is None else image.transpose(turn)


class VideoWriter:
    """Writes an MP4 that browsers play: H.264, in yuv420p, with even sides."""

    def __init__(self, path: Path, rate: float) -> None:
        self._file = path.open("wb")
        # In fragments, so that the header with our mark comes first and a stopped file plays.
        flags = {"movflags": "frag_keyframe+delay_moov+default_base_moof"}
        self._container = av.open(self._file, "w", "mp4", container_options=flags)
        self._container.metadata["comment"] = MARK
        options = {"preset": "veryfast", "crf": "22"}
        self._stream = self._container.add_stream(
            "libx264", Fraction(rate).limit_denominator(1001), options
        )
        self._encoder = self._stream.codec_context
        self._encoder.pix_fmt, self._encoder.time_base = "yuv420p", TIME_BASE
        self._is_sized = False

    def write(self, frame: Frame) -> None:
        if not self._is_sized:
            self._encoder.width, self._encoder.height = (
                side + side % 2 for side in frame.image.size
            )
            self._is_sized = True
        picture = av.VideoFrame.from_ndarray(np.asarray(frame.image), "rgb24")
        picture.pts, picture.time_base = round(frame.time / TIME_BASE), TIME_BASE
        self._container.mux(self._stream.encode(picture))

    def close(self) -> None:
        with self._file, self._container:
            if self._is_sized:
                self._container.mux(self._stream.encode(None))

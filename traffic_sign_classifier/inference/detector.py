"""Every sign in a photo, and every physical sign in a video."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import IO, TYPE_CHECKING, Any, NamedTuple, overload

from PIL import Image

from ..errors import UserError
from ..media import images
from ..media.images import Photo, Source
from ..parallel import map_ahead, threads_for
from .confidence import ANSWER_FROM
from .reader import CLEAR, Reader, Reading, for_one_or_many, open_photo, path_of
from .results import UNNAMED, Detection, Failure

if TYPE_CHECKING:  # PyAV is slow to import, and photos have no use for it
    from ..media.video import Frame
    from .tracker import Track

JUST_LOST = 0.2  # seconds for which a sign that was missed keeps its label


class Sighting(NamedTuple):
    """A physical sign in a video."""

    detection: Detection
    best_view: Image.Image


class Step(NamedTuple):
    """What one frame brings. The last step has no frame."""

    frame: "Frame | None"
    in_view: list[Detection]  # named by all their views so far
    passed: list[Sighting]


class Detector(Reader):
    """A trained model and its locator. It is safe to share between threads."""

    @overload
    def detect(  # type: ignore[overload-overlap]
        self, source: Source, min_confidence: float = ..., bgr: bool = ...
    ) -> list[Detection]: ...
    @overload
    def detect(
        self, source: Iterable[Source], min_confidence: float = ..., bgr: bool = ...
    ) -> list[list[Detection]]: ...
    def detect(self, source: Any, min_confidence: float = ANSWER_FROM, bgr: bool = False) -> Any:
        """Return the signs in an image, from left to right; for an iterable of images, a list each.

        It takes all that `Classifier.predict` takes, and raises UserError as that does.
        """

        def each(sources: Iterable[Source]) -> Iterator[list[Detection] | Failure]:
            for outcome in self.detect_each(sources, min_confidence, bgr):
                yield outcome if isinstance(outcome, Failure) else outcome[1]

        return for_one_or_many(source, each)

    def detect_each(
        self, sources: Iterable[Source], min_confidence: float = ANSWER_FROM, bgr: bool = False
    ) -> Iterator[tuple[Photo, list[Detection]] | Failure]:
        """Yield each photo with its signs, going on past any that cannot be read."""

        def search(
            opened: tuple[str | None, Photo | Failure],
        ) -> tuple[Photo, list[Detection]] | Failure:
            path, photo = opened
            if isinstance(photo, Failure):
                return photo
            found = [self._detection(path, each, min_confidence) for each in self.read(photo)]
            signs = sorted(filter(None, found), key=lambda each: each.box)
            if place := photo.geotag:
                signs = [
                    replace(each, latitude=place.latitude, longitude=place.longitude)
                    for each in signs
                ]
            return photo, signs

        # The next photo is decoded while this one is searched.
        opened = ((path_of(each), open_photo(each, bgr=bgr)) for each in sources)
        return map_ahead(search, opened, threads_for(sources, 1))

    def track(
        self,
        source: str | os.PathLike[str] | IO[bytes] | Iterable[Source],
        min_confidence: float = ANSWER_FROM,
        bgr: bool = False,
        fps: float = 30,
    ) -> Iterator[Detection]:
        """Yield each physical sign of a video file, or of any frames, once it has passed.

        `fps` gives loose frames their times. A damaged file yields what it has, and then raises
        UserError.
        """
        from ..media.video import Frame, UnreadableVideo, Video

        def frames() -> Iterator[Frame]:
            if isinstance(source, str | os.PathLike) or hasattr(source, "read"):
                with Video(source) as video:  # type: ignore[arg-type]
                    yield from video
            else:
                for number, each in enumerate(source):
                    yield Frame(images.read(each, bgr=bgr).image.copy(), number / fps)

        try:
            for step in self.follow(frames(), path_of(source), min_confidence):
                yield from (sighting.detection for sighting in step.passed)
        except (UnreadableVideo, images.UnreadableImage) as reason:
            raise UserError(f"Cannot read {path_of(source) or 'the video'}: {reason}") from reason

    def follow(
        self, frames: Iterable["Frame"], path: str | None, min_confidence: float
    ) -> Iterator[Step]:
        """Yield a step for each frame. If the frames fail, the signs in view still come out."""
        from .tracker import Tracker

        def sightings(tracks: list["Track"]) -> list[Sighting]:
            return [
                Sighting(
                    replace(
                        found,
                        start=round(t.start, 3),
                        end=round(t.end, 3),
                        time=round(t.best_time, 3),
                    ),
                    t.best_view,
                )
                for t in tracks
                if (found := self._detection(path, t.reading, min_confidence))
            ]

        def search(frame: "Frame") -> tuple["Frame", list[Reading]]:
            return frame, self.search(Photo(frame.image, frame.image.size))

        tracker = Tracker()
        try:
            for frame, readings in map_ahead(search, frames):
                passed = sightings(tracker.update(frame, readings))
                in_view = (
                    self._detection(
                        path,
                        each.reading._replace(box=each.expected_box(frame.time).tolist()),
                        min_confidence,
                    )
                    for each in tracker.tracks
                    if each.is_confirmed and frame.time - each.end <= JUST_LOST
                )
                yield Step(frame, list(filter(None, in_view)), passed)
        except (UserError, KeyboardInterrupt):
            yield Step(None, [], sightings(tracker.finish()))
            raise
        yield Step(None, [], sightings(tracker.finish()))

    def _detection(
        self, path: str | None, reading: Reading, min_confidence: float
    ) -> Detection | None:
        box = list(map(round, reading.box))
        if reading.confidence >= min_confidence:
            sign = self.classes[int(reading.probabilities.argmax())]
            return Detection(path, sign.id, sign.code, sign.name, round(reading.confidence, 6), box)
        if not reading.is_named and reading.score >= max(CLEAR, min_confidence):
            return Detection(path, None, None, UNNAMED, round(reading.score, 6), box)
        return None

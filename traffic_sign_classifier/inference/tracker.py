"""From the signs in each frame to one track for each physical sign."""

from itertools import compress

import lap
import numpy as np
from PIL import Image

from ..media.boxes import box_area, box_centres
from ..media.images import Photo
from ..media.video import Frame
from .reader import CLEAR, Reading

MIN_VIEWS = 3
MIN_SECONDS = 0.15  # at a high frame rate, a fluke lasts several frames
MAX_HIDDEN = 1.0  # seconds
# A match costs its distance in widths of the sign, and more for another size or another name.
MAX_COST, SIZE_COST, NAME_COST = 2.5, 2.5, 1.8
MAX_FAINT_COST = 1.0
CUT, CUT_JUMP = 0.15, 4  # a cut changes the picture by so much, and so many times the usual


class Track:
    """Only sums and the best view are kept, so a long track takes no more memory."""

    def __init__(self, reading: Reading, frame: Frame) -> None:
        self.start = self.end = frame.time
        self.views, self.last = 0, reading
        self.velocity = np.zeros(2)  # px a second
        self._weight, self._evidence, self._scores, self._quality = (
            0.0,
            0 * reading.probabilities,
            0.0,
            -1.0,
        )
        self.add(reading, frame)

    def add(self, reading: Reading, frame: Frame) -> None:
        if seconds := frame.time - self.end:
            moved = (box_centres(reading.box) - box_centres(self.last.box))[0] / seconds
            self.velocity = moved if self.views == 1 else (self.velocity + moved) / 2
        self.last, self.end, self.views = reading, frame.time, self.views + 1
        # Near views say more than distant ones, and clear ones more than those cut off or blurred.
        weight = float(box_area(reading.box)[0]) * reading.score**2
        self._weight += weight
        self._evidence = self._evidence + weight * reading.probabilities
        self._scores += weight * reading.score
        if (quality := weight * (0.05 + reading.confidence)) > self._quality:
            self._quality, self.best_box, self.best_time = quality, reading.box, frame.time
            self.best_view: Image.Image = Photo(frame.image, frame.image.size).view(reading.box)

    @property
    def reading(self) -> Reading:
        """What all the views say together, at the best view's box."""
        return Reading(self.best_box, self._scores / self._weight, self._evidence / self._weight)

    @property
    def is_confirmed(self) -> bool:
        return self.views >= MIN_VIEWS and self.end - self.start >= MIN_SECONDS

    def expected_box(self, time: float) -> np.typing.NDArray[np.float64]:
        return np.add(self.last.box, np.tile(self.velocity * (time - self.end), 2))

    def cost(self, reading: Reading, time: float) -> float:
        """A sign near the camera moves further than its width, so overlap would lose it."""
        expected = self.expected_box(time)
        sides = np.sqrt(box_area(np.array([expected, reading.box])))
        travelled = np.linalg.norm(self.velocity) * (time - self.end)
        distance = np.linalg.norm(box_centres(expected) - box_centres(reading.box))
        ours, theirs = self.reading.probabilities, reading.probabilities
        disagreement = ours.sum() * theirs.sum() - ours @ theirs
        growth = abs(np.log(sides[1] / sides[0])) / (1 + 2 * (time - self.end))
        return float(
            distance / (sides.mean() + travelled / 2)
            + SIZE_COST * growth
            + NAME_COST * disagreement
        )


def _match(
    tracks: list[Track], readings: list[Reading], frame: Frame, limit: float
) -> tuple[list[Track], list[Reading]]:
    """Add readings to tracks at the least total cost. Returns those of each that are left over."""
    if not tracks or not readings:
        return tracks, readings
    costs = np.array([[track.cost(each, frame.time) for each in readings] for track in tracks])
    _, columns, rows = lap.lapjv(costs, extend_cost=True, cost_limit=limit)
    for track, column in zip(tracks, columns, strict=True):
        if column >= 0:
            track.add(readings[column], frame)
    return list(compress(tracks, columns < 0)), list(compress(readings, rows < 0))


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._thumbnail: np.typing.NDArray[np.float64] | None = None
        self._usual_change = CUT
        self._time = 0.0

    def update(self, frame: Frame, readings: list[Reading]) -> list[Track]:
        """Add a frame's signs. Returns the confirmed tracks that have ended."""
        is_cut = self._is_cut(frame.image)
        ended = self._remove(
            [each for each in self.tracks if is_cut or self._time - each.end > MAX_HIDDEN]
        )
        self._time = frame.time
        # As in ByteTrack (Zhang et al., 2022), faint finds come second, and begin no track.
        clear = [each for each in readings if each.is_named or each.score >= CLEAR]
        faint = [each for each in readings if not each.is_named and each.score < CLEAR]
        waiting, new = _match(self.tracks, clear, frame, MAX_COST)
        _match(waiting, faint, frame, MAX_FAINT_COST)
        self.tracks += [Track(each, frame) for each in new]
        # Flukes must not live on until they have gathered enough views by chance.
        self._remove(
            [
                each
                for each in self.tracks
                if not each.is_confirmed and frame.time - each.end > MIN_SECONDS
            ]
        )
        return ended

    def finish(self) -> list[Track]:
        return self._remove(self.tracks)

    def _remove(self, tracks: list[Track]) -> list[Track]:
        self.tracks = [each for each in self.tracks if each not in tracks]
        return [each for each in tracks if each.is_confirmed]

    def _is_cut(self, image: Image.Image) -> bool:
        """Compares thumbnails up to their brightness, which a tunnel changes too."""
        small = np.asarray(
            image.resize((128, 72), Image.Resampling.NEAREST).reduce(4), float
        ).ravel()
        small = (small - small.mean()) / (small.std() + 8)
        before, self._thumbnail = self._thumbnail, small
        if before is None:
            return False
        change = float(np.mean((small - before) ** 2) / 2)
        is_cut = change > max(CUT, CUT_JUMP * self._usual_change)
        self._usual_change += (min(change, CUT) - self._usual_change) / 3
        return is_cut

"""Scoring the whole pipeline on scenes with boxes."""

import heapq
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..datasets import Dataset, Scene, map_scenes
from ..datasets.listing import IGNORED
from ..inference.confidence import ANSWER_FROM
from ..inference.reader import Reader
from ..media.boxes import Box, box_iou, share_inside, with_margin
from ..media.images import Photo, Pixels
from ..progress import progress
from ..signs import SignClass
from .crops import class_places

MIN_IOU = 0.5
RECALLS = np.linspace(0, 1, 101)  # at which COCO samples the precision
PICTURE_SIDE = 72
MOST_KEPT = 24  # pictures of each kind of mistake


class Found(NamedTuple):
    box: Box
    label: int  # a place in the data's classes
    confidence: float


class Mistake(NamedTuple):
    """A missed sign, or a false alarm."""

    scene: str
    label: int
    confidence: float  # 0 for a missed sign
    picture: Pixels


@dataclass(frozen=True)
class SceneScores:
    classes: list[SignClass]
    scenes: int
    signs: NDArray[np.int64]  # how many each class has
    finds: NDArray[Any]  # rows of a label, a confidence and whether it is right
    missed: list[Mistake]
    false_alarms: list[Mistake]

    def summary(self) -> dict[str, Any]:
        """mAP counts every find; the rest count those that `detect` reports by default."""
        labels, confidences, is_right = self.finds.T
        precisions = [
            average_precision(confidences[labels == label], is_right[labels == label], count)
            for label, count in enumerate(self.signs)
            if count
        ]
        reported = is_right[confidences >= ANSWER_FROM]
        right, signs = int(reported.sum()), int(self.signs.sum())
        return {
            "map50": float(np.mean(precisions)) if precisions else 0.0,
            "precision": right / max(1, len(reported)),
            "recall": right / max(1, signs),
            "scenes": self.scenes,
            "signs": signs,
            "right": right,
            "false_alarms": len(reported) - right,
        }


def score_scenes(reader: Reader, dataset: Dataset, scenes: list[Scene]) -> SceneScores:
    """A find of a class that the data do not label is neither right nor false."""
    labels = {int(place): label for label, place in enumerate(class_places(reader, dataset))}

    def judge(scene: Scene, photo: Photo) -> tuple[list[Any], list[Mistake], list[Mistake]]:
        finds = [
            Found(each.box, labels[place], each.confidence)
            for each in reader.read(photo)
            if (place := int(each.probabilities.argmax())) in labels
        ]

        def mistake(box: Box, label: int, confidence: float = 0) -> Mistake:
            return Mistake(
                scene.name, label, confidence, photo.cut(with_margin(box, 0.3), PICTURE_SIDE)
            )

        matches = match(finds, scene)
        reported = [(find, sign) for find, sign in matches if find.confidence >= ANSWER_FROM]
        unfound = set(np.flatnonzero(scene.labels >= 0)) - {sign for _, sign in reported}
        return (
            [(find.label, find.confidence, sign is not None) for find, sign in matches],
            [mistake(scene.boxes[sign], scene.labels[sign]) for sign in sorted(unfound)],
            [mistake(*find) for find, sign in reported if sign is None],
        )

    rows = []
    missed: list[Mistake] = []
    false_alarms: list[Mistake] = []
    with progress("Scoring scenes") as advance:
        for done, (finds, misses, alarms) in enumerate(map_scenes(judge, dataset, scenes)):
            advance(done, len(scenes))
            rows += finds
            missed = (missed + misses)[:MOST_KEPT]
            false_alarms = heapq.nlargest(
                MOST_KEPT, false_alarms + alarms, lambda each: each.confidence
            )
    truth = np.concatenate([scene.labels[scene.labels >= 0] for scene in scenes])
    signs = np.bincount(truth, minlength=len(dataset.classes))
    return SceneScores(
        dataset.classes, len(scenes), signs, np.reshape(rows, (-1, 3)), missed, false_alarms
    )


def match(finds: list[Found], scene: Scene) -> list[tuple[Found, int | None]]:
    """Give each find, surest first, the free sign of its class that it overlaps most, or None.

    A find with none that lies in an ignored region is left out.
    """
    matches: list[tuple[Found, int | None]] = []
    is_free = np.ones(len(scene.labels), bool)
    for find in sorted(finds, key=lambda each: -each.confidence):
        overlaps = box_iou(find.box, scene.boxes)[0] * (is_free & (scene.labels == find.label))
        if overlaps.max(initial=0) >= MIN_IOU:
            is_free[sign := int(overlaps.argmax())] = False
            matches.append((find, sign))
        elif not (share_inside(find.box, scene.boxes[scene.labels == IGNORED]) >= MIN_IOU).any():
            matches.append((find, None))
    return matches


def average_precision(confidences: NDArray[Any], is_right: NDArray[Any], signs: int) -> float:
    """The mean, over RECALLS, of the best precision at that recall or beyond."""
    right = np.cumsum(is_right[np.argsort(-confidences, kind="stable")])
    precision = np.append(right / np.arange(1, len(right) + 1), 0)
    best_beyond = np.maximum.accumulate(precision[::-1])[::-1]
    return float(best_beyond[np.searchsorted(right / signs, RECALLS)].mean())

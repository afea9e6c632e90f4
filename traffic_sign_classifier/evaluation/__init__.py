"""Scores for crops and for scenes."""

from dataclasses import dataclass
from typing import Any

from .crops import Scores
from .scenes import SceneScores

SYNTHETIC = "synthetic"  # the split of images made from artwork
ALL = "all"  # the one split of a folder that has none, and that the run did not train on
TITLES = {SYNTHETIC: "synthetic images", ALL: "all images"}


@dataclass(frozen=True)
class Evaluation:
    """All that is measured on one split."""

    split: str
    crops: Scores
    scenes: SceneScores | None
    model_classes: int
    trained_on: int | None  # how many of the crops the model was trained on, where that is known
    skipped: int = 0  # images of classes that the model lacks

    @property
    def title(self) -> str:
        return TITLES.get(self.split, self.split)

    def summary(self) -> dict[str, Any]:
        scenes = self.scenes.summary() if self.scenes else {}
        counts = {
            "trained_on": self.trained_on,
            "skipped": self.skipped,
            "model_classes": self.model_classes,
            "among_classes": len(self.crops.classes),
        }
        return self.crops.summary() | scenes | counts

    def caveats(self) -> list[str]:
        """Return what a reader must know before quoting the scores."""
        among, lines = len(self.crops.classes), []
        if self.split == SYNTHETIC:
            lines.append("These images are made from the artwork. They say little of real photos.")
        elif self.trained_on is None:
            lines.append("It is not known whether the model was trained on any of these images.")
        else:
            count = f"{self.trained_on:,}" if self.trained_on else "none"
            lines.append(f"The model was trained on {count} of these images.")
        if among < self.model_classes:
            lines.append(
                f"It has {self.model_classes} classes, and was scored among the data's {among}."
            )
        if self.skipped:
            lines.append(f"{self.skipped:,} images of classes that it lacks were left out.")
        return lines

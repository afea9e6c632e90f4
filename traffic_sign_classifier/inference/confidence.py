"""Logits → probabilities that mean what they say, with room for "none of these"."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .network import Floats

ANSWER_FROM = 0.5  # a class is named when it is likelier than everything else together
NONE_SHARE = 0.68  # of a typical sign's evidence, at which "none of these" is as likely
MOST_DOUBTED = 0.01  # share of the validation images that may fall below that


class Calibration(NamedTuple):
    """Temperature scaling, with one more logit that is constant and stands for no known sign."""

    temperature: float
    none_logit: float

    def probabilities(self, logits: Floats) -> Floats:
        """Each row sums to less than one, by the probability of no known sign."""
        evidence = np.pad(centred(logits) - self.none_logit, ((0, 0), (0, 1))) / self.temperature
        odds = np.exp(evidence - evidence.max(axis=1, keepdims=True))
        return odds[:, :-1] / odds.sum(axis=1, keepdims=True)


def calibrate(logits: Floats, labels: NDArray[np.int64]) -> Calibration:
    evidence = centred(logits).max(axis=1)
    none_logit = min(NONE_SHARE * np.median(evidence), np.quantile(evidence, MOST_DOUBTED))
    # As Platt did, count one error more than was seen: a few flawless images prove no certainty.
    doubt = 1 / (len(labels) + 2)

    def loss(calibration: Calibration) -> float:
        right = calibration.probabilities(logits.astype(float))[np.arange(len(labels)), labels]
        right = right.clip(1e-15, 1 - 1e-15)
        return -np.mean((1 - doubt) * np.log(right) + doubt * np.log1p(-right))

    choices = (Calibration(float(t), float(none_logit)) for t in np.geomspace(0.1, 5, 60))
    return min(choices, key=loss)


def centred(logits: Floats) -> Floats:
    """The evidence for each class. Training leaves none for any, where there is no sign."""
    return logits - logits.mean(axis=1, keepdims=True)

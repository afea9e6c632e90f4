"""Logits → probabilities that mean what they say, with room for "none of these"."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .network import Floats

ANSWER_FROM = 0.5  # a class is named when it is likelier than everything else together
TRUSTED_SCORE = 0.9  # of the locator. It and the square below were chosen on training scenes


class Calibration(NamedTuple):
    """Temperature scaling, with one more logit that stands for no known sign."""

    temperature: float
    none_logit: float
    centring: float  # how much of the logits' mean is added to `none_logit`

    def probabilities(self, logits: Floats) -> Floats:
        """Each row sums to less than one, by the probability of no known sign."""
        none = self.none_logit + self.centring * logits.mean(axis=1, keepdims=True)
        evidence = (logits - none) / self.temperature
        highest = evidence.max(axis=1, keepdims=True).clip(0)
        odds = np.exp(evidence - highest)
        return odds / (odds.sum(axis=1, keepdims=True) + np.exp(-highest))


def with_locator_doubt(probabilities: Floats, scores: NDArray[np.float64]) -> Floats:
    """Lower the odds of there being a sign, in the boxes that the locator is unsure of."""
    scores = scores.clip(max=TRUSTED_SCORE)[:, None]
    weights = (scores / (1 - scores) * (1 - TRUSTED_SCORE) / TRUSTED_SCORE) ** 2
    some = probabilities.sum(axis=1, keepdims=True).clip(max=1)
    return (weights * probabilities / (weights * some + 1 - some)).astype(np.float32)


def calibrate(logits: Floats, labels: NDArray[np.int64]) -> Calibration:
    """Fit all three numbers by likelihood. A negative label means that no class is right."""
    from scipy.optimize import minimize  # installed only where training is

    # As Platt did, count one error more than was seen: a few flawless images prove no certainty.
    doubt = 1 / (len(labels) + 2)

    def loss(guess: NDArray[np.float64]) -> float:
        rows = Calibration(*guess).probabilities(logits.astype(float))
        right = np.where(labels < 0, 1 - rows.sum(axis=1), rows[np.arange(len(labels)), labels])
        right = right.clip(1e-12, 1 - 1e-12)
        return -np.mean((1 - doubt) * np.log(right) + doubt * np.log1p(-right))

    best = minimize(loss, [1, 2, 0.5], bounds=[(0.1, 10), (-10, 10), (0, 1)])
    return Calibration(*best.x.round(4).tolist())

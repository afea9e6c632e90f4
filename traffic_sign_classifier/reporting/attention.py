"""What part of an image decided the answer."""

import numpy as np

from ..inference.classifier import Classifier
from ..media.images import Pixels


def spotlight(classifier: Classifier, image: Pixels) -> Pixels:
    """The image, lit only where covering a patch weakens the model's first guess."""
    size = len(image)
    starts = np.arange(-(size // 8), size - size // 8, max(1, size // 24))
    spans = (np.arange(size) >= starts[:, None]) & (np.arange(size) < starts[:, None] + size // 4)
    masks = (spans[:, None, :, None] & spans[None, :, None, :]).reshape(-1, size, size)
    covered = np.where(masks[..., None], image.mean(axis=(0, 1)).astype(np.uint8), image)
    logits = classifier.network(np.concatenate([image[None], covered]))
    evidence = logits[:, logits[0].argmax()] - logits.mean(axis=1)
    drop = np.tensordot((evidence[0] - evidence[1:]).clip(0), masks, 1) / masks.sum(axis=0)
    light = 0.12 + 0.88 * drop / max(drop.max(), 1e-6)
    return (image / max(image.max(), 1) * 255 * light[..., None]).astype(np.uint8)

"""What the classifier learns and is calibrated on beyond its data: the locator's false alarms."""

import math
from itertools import compress

import numpy as np
from PIL import Image

from ..datasets import Scene
from ..datasets.listing import IGNORED, UNKNOWN
from ..datasets.material import VALIDATION_SEED, Material
from ..inference.confidence import calibrate
from ..inference.locator import Locator
from ..inference.model import CROP_SIDE
from ..inference.network import Network
from ..media.boxes import box_iou, share_inside, with_margin
from ..media.images import Photo, Pixels, model_input
from ..runs import Run
from ..storage import write_record

MOST_SEARCHED = 1000  # scenes
ALARMS_PER_SCENE = 12
ALARM_SCORE = 0.05  # below the usual threshold, since the locator has learnt these scenes
MOST_COPIES = 12  # of the surest false alarm, since the faint ones are many and easy
NON_SIGN_SHARE = 0.15  # of the calibration images
COARSE_SIDE = 14  # px, at which any model makes some mistakes


def false_alarms(material: Material, run: Run, split: str) -> Pixels | None:
    """Return crops of what the run's locator takes for signs, where the data show none."""
    if not material.dataset.scenes and not material.backgrounds:
        return None
    locator, size = Locator(run.locating.locator_file), material.config.model.image_size

    def search(scene: Scene, photo: Photo) -> list[Pixels]:
        boxes, scores = locator.find(photo.image, ALARM_SCORE, len(scene.boxes) + ALARMS_PER_SCENE)
        is_sign = (box_iou(boxes, scene.boxes) > 0.2).any(axis=1)
        is_ignored = (share_inside(boxes, scene.boxes[scene.labels == IGNORED]) > 0).any(axis=1)
        scale = photo.size[0] / photo.image.width
        return [
            crop
            for box, score in compress(zip(boxes, scores, strict=True), ~is_sign & ~is_ignored)
            for crop in [photo.cut(with_margin(box * scale), size)] * math.ceil(MOST_COPIES * score)
        ]

    crops = [crop for some in material.map_photos(search, split, MOST_SEARCHED) for crop in some]
    return np.array(crops, np.uint8).reshape(-1, size, size, 3)


def write_model_record(material: Material, run: Run) -> None:
    """Calibrate on held-out signs, on some too coarse to read well, and on non-signs."""
    size, rng = material.config.model.image_size, np.random.default_rng(VALIDATION_SEED)
    drawn = [material.synthetic_validation] if material.artwork else []
    splits = list(filter(None, [material.real("valid"), *drawn])) or [material.real("train")]
    signs = [
        pair
        for split in splits
        for pair in zip(split.thinned().images(), split.thinned().labels, strict=True)
    ]
    coarse = [
        (model_input(Image.fromarray(model_input(Image.fromarray(crop), COARSE_SIDE)), size), label)
        for crop, label in signs[::10]
    ]
    maker = material.crop_maker("valid", false_alarms(material, run, "valid"))
    others = [
        maker.unknown(rng) if number % 3 else (maker.non_sign(rng), UNKNOWN)
        for number in range(
            round(NON_SIGN_SHARE * len(signs)) * bool(material.config.augment.non_signs)
        )
    ]
    crops, labels = zip(*signs, *coarse, *others, strict=True)
    calibration = calibrate(Network(run.classifier_file)(np.stack(crops)), np.array(labels))

    train = material.real("train")
    sides = train.sizes[~train.is_cut].max(axis=1)
    record = {
        "image_size": size,
        **calibration._asdict(),
        "crop_side": max(CROP_SIDE, round(1.5 * np.percentile(sides, 99)) if len(sides) else 0),
        "classes": [(sign.id, sign.name) for sign in material.dataset.classes],
        "codes": [sign.code for sign in material.dataset.classes],
    }
    write_record(run.model_file, record)

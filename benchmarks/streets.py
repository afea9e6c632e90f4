"""The shipped model on whole scenes, beyond what `traffic-signs evaluate` gives.

python benchmarks/streets.py GTSDB_DIR ROMANIA_DIR
"""

import sys
from collections import Counter
from pathlib import Path

from traffic_sign_classifier import Classifier, Detector, load_dataset, signs
from traffic_sign_classifier.media.boxes import box_area, box_iou

SMALLEST = 20  # px, as the side of a square of the box's area
# The Romanian classes whose plate and pictogram are those of a German sign.
GERMAN_DESIGNS = {
    "forb_ahead": "267", "forb_overtake": "276", "forb_stopping": "283", "forb_trucks": "253",
    "forb_u_turn": "272", "forb_weight_over_3.5t": "262", "forb_weight_over_7.5t": "262",
    "info_crosswalk": "350", "info_parking": "314", "mand_bike_lane": "237", "mand_left": "209-10",
    "mand_left_right": "214-30", "mand_pass_left": "222-10", "mand_pass_right": "222",
    "mand_right": "209", "mand_roundabout": "215", "mand_straigh_left": "214-10",
    "mand_straight": "209-30", "mand_straight_right": "214", "prio_give_way": "205",
    "prio_priority_road": "306", "prio_stop": "206", "warn_construction": "123",
    "warn_other_dangers": "101", "warn_poor_road_surface": "112", "warn_slippery_road": "114",
    "warn_traffic_light": "131", "warn_two_way_traffic": "125", "warn_wild_animals": "142",
} | {f"forb_speed_over_{n}": f"274-{n}" for n in (5, *range(10, 140, 10))}  # fmt: skip


def empty_scenes(folder: Path) -> None:
    for split, scenes in load_dataset(folder, fraction=0).scenes.items():
        answers = Classifier.load().predict(
            folder / each.name for each in scenes if not len(each.boxes)
        )
        named = [each for each in answers if each.class_id in range(len(signs.GTSRB))]
        print(
            f"GTSDB's {split} scenes with no box: {len(named)} of {len(answers)} get one of the 43"
        )
        for each in named:
            print(f"  {each.path}: {each.name} at {each.box}")


def german_designs(folder: Path) -> None:
    dataset, detector, counts = load_dataset(folder, splits=["valid"]), Detector.load(), Counter()
    for scene in dataset.scenes["valid"]:
        found = [each for each in detector.detect(folder / scene.name) if each.code]
        for box, label in zip(scene.boxes, scene.labels, strict=True):
            code = GERMAN_DESIGNS.get(dataset.classes[label].name)
            if code and box_area(box) >= SMALLEST**2:
                codes = [each.code for each in found if box_iou(each.box, box) >= 0.5]
                counts["right" if code in codes else "wrong" if codes else "not named"] += 1
    shares = ", ".join(
        f"{count / counts.total():.1%} {name}" for name, count in counts.most_common()
    )
    print(f"Romania's {counts.total():,} validation signs of a German design: {shares}")


if __name__ == "__main__":
    empty_scenes(Path(sys.argv[1]))
    german_designs(Path(sys.argv[2]))

"""Holding out validation images. A track's side follows from its name, never from the seed."""

import hashlib
import math
import posixpath
import re
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from ..runs.seen import Seen
from .dataset import Dataset, Split
from .listing import Note

NUMBERED = re.compile(r"(.*?)\(?(\d{1,18})\)?")
STRETCH = 10  # images
SHORTEST_SEQUENCE = 3
USUAL_FRACTION = 0.05
ENOUGH_TO_CALIBRATE = 1000  # images


def hold_out(
    dataset: Dataset, fraction: float | None, min_tracks: int, seen: Seen | None = None
) -> Dataset:
    """Move whole tracks from training to validation, where the data have no validation set.

    With no `fraction`, it is the usual one, and beside a test set only the largest classes give.
    Images that a run has `seen` stay on the side on which it saw them.
    """
    if dataset.has_validation or "train" not in dataset.splits:
        return dataset
    train, scenes = dataset.train, dataset.scenes.get("train", [])
    tracks = [*train.tracks[~train.is_cut], *(scene.track for scene in scenes)]
    offered = held_tracks(tracks, USUAL_FRACTION if fraction is None else fraction, min_tracks)
    is_sparing = fraction is None and dataset.has_test
    held = _from_largest_classes(offered, tracks) if is_sparing else set(offered)
    # Format 1 knew fewer kinds of track, so one of today's may lie on both of its sides.
    pinned = set(np.setdiff1d(seen.held_out, seen.trained).tolist() if seen else ())
    if seen:
        ids = [*train.image_ids[~train.is_cut], *(scene.image_id for scene in scenes)]
        held |= set(np.array(tracks, object)[np.isin(ids, seen.held_out)])
        held -= set(np.array(tracks, object)[np.isin(ids, seen.trained)])
    for label in np.setdiff1d(train.labels, train.labels[~_is_in(train, held)]):
        held -= {
            train.tracks[train.labels == label][0]
        }  # every class keeps something to learn from

    def is_held(track: str, image_id: int) -> bool:
        return track in held or image_id in pinned

    def divided(parts: dict[str, Split]) -> dict[str, Split]:
        if "train" not in parts:
            return parts
        whole = parts["train"]
        mask = np.array(list(map(is_held, whole.tracks, whole.image_ids.tolist())), bool)
        sides = {"train": whole.subset(~mask), "valid": whole.subset(mask)}
        rest = {name: part for name, part in parts.items() if name != "train"}
        return {name: part for name, part in (sides | rest).items() if len(part)}

    splits = divided(dataset.splits)
    sides = {
        "train": [scene for scene in scenes if not is_held(scene.track, scene.image_id)],
        "valid": [scene for scene in scenes if is_held(scene.track, scene.image_id)],
        "test": dataset.scenes.get("test", []),
    }
    unchecked = np.setdiff1d(train.labels, train.labels[_is_in(train, offered | held)])
    trouble = "Classes with no validation images, as their file names show a single sign"
    is_odd = fraction != 0 and min_tracks == 2 and not scenes and len(unchecked)
    notes = [Note(trouble, [dataset.classes[i].name for i in unchecked])] if is_odd else []
    return replace(
        dataset,
        splits=splits,
        unknown=divided(dataset.unknown),
        scenes={name: some for name, some in sides.items() if some},
        notes=dataset.notes + notes,
    )


def held_tracks(tracks: list[str], fraction: float, min_tracks: int) -> set[str]:
    """Choose among tracks, which are given once an image, as a class, a tab and a path."""
    classes: dict[str, Counter[str]] = defaultdict(Counter)
    for track in tracks:
        classes[_class_of(track)][track] += 1
    held: set[str] = set()
    for frames in classes.values():
        if fraction and len(frames) >= min_tracks:
            half = frames.total() / 2
            spare = [track for track, count in frames.items() if count <= half]
            held |= _choose(spare, fraction) or {min(spare, key=_lot)}
    return held


def _from_largest_classes(offered: set[str], tracks: list[str]) -> set[str]:
    """Where a test set gives the score, validation need only serve the curves and calibration.

    The smaller classes then keep every track: any one may be the only one of its design.
    """
    images = Counter(map(_class_of, tracks))
    spared = Counter(_class_of(track) for track in tracks if track in offered)
    givers: set[str] = set()
    total = 0
    for name in sorted(spared, key=lambda name: (-images[name], name)):
        if total < ENOUGH_TO_CALIBRATE:
            givers.add(name)
            total += spared[name]
    return {track for track in offered if _class_of(track) in givers}


def _class_of(track: str) -> str:
    return track.partition("\t")[0]


def _choose(tracks: list[str], fraction: float) -> set[str]:
    sequences: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for track in tracks:
        numbered = NUMBERED.fullmatch(track)
        sequences[numbered[1] if numbered else track].append(
            (int(numbered[2]) if numbered else 0, track)
        )
    held = set()
    for sequence in sequences.values():
        if len(sequence) >= SHORTEST_SEQUENCE:
            held |= _stretches(sorted(sequence), fraction)
        else:
            held |= {track for _, track in sequence if _lot(track) < fraction}
    return held


def _stretches(sequence: list[tuple[int, str]], fraction: float) -> set[str]:
    """Numbered images may be a video's frames, so neighbours go together.

    The first stretch is only as long as a short sequence can spare.
    """
    first, head = sequence[0]
    gaps = np.diff([number for number, _ in sequence])
    # The usual gap between numbers, in coarse steps so that a few more files leave it as it is.
    step = math.gcd(*gaps.tolist()) or 1
    step *= 2 ** round(math.log2(max(1, float(np.median(gaps)) / step)))
    period = round(STRETCH / fraction)
    spared = int(fraction * len(sequence) + _lot(head))  # rounded by lot, so that it is fair
    return {
        track
        for rank, (number, track) in enumerate(sequence)
        if (place := (number - first) // step) % period < STRETCH
        and (place >= period or rank < spared)
    }


def _lot(track: str) -> float:
    """A number from 0 to 1, which moving the data's folders leaves as it is."""
    key = _class_of(track), posixpath.basename(track)
    return int.from_bytes(hashlib.sha256(ascii(key).encode()).digest()[:6], "big") / 2**48


def _is_in(split: Split, tracks: set[str]) -> np.typing.NDArray[np.bool_]:
    return np.array([track in tracks for track in split.tracks], bool)

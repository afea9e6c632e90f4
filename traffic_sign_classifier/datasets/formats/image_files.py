"""Image files, labelled in any of the formats, or else by their folders."""

import re
from collections import defaultdict
from posixpath import dirname

from ...media.folders import is_image_name
from ..files import Files
from ..listing import GTSRB_NAMES, Annotation, Listing, Note, Sample, spellings, tidy_label
from ..names import split_of, track_of
from . import coco, folder_labels, gtsdb, table_labels, voc, yolo
from .picture_index import PictureIndex
from .tables import is_table_name, read_class_names

OFFICIAL_FOLDER = re.compile(r"GTSRB[/_]Final_(Training|Test)")
READERS = table_labels, gtsdb, voc, yolo, coco  # where several label an image, the first counts
LABEL_SUFFIXES = ".csv", ".json", ".labels", ".names", ".tsv", ".txt", ".xml", ".yaml", ".yml"


def read(files: Files) -> Listing:
    # Kaggle's Meta holds pictograms and their table, which are not training data.
    kaggle = [name.removesuffix("Meta.csv") for name in files if f"/{name}".endswith("/Meta.csv")]
    meta = tuple(f"{root}{end}" for root in kaggle for end in ("Meta/", "meta/", "Meta.csv"))
    files = {name: reader for name, reader in files.items() if not name.startswith(meta)}
    pictures = [name for name in files if is_image_name(name)]

    index, class_names = PictureIndex(pictures), read_class_names(files)
    labelled: dict[str, Annotation] = {}
    layouts, notes = [], []
    for found in (reader.read(files, index) for reader in READERS):
        notes += found.notes
        if found.annotations.keys() - labelled.keys():
            layouts.append(found.layout)
            labelled, class_names = found.annotations | labelled, found.class_names | class_names
    if not labelled and not class_names:
        tables = list(filter(is_table_name, files))
        notes.append(Note("Tables with no 'filename' and 'label' columns", tables))
    annotations = labelled | _by_folder(pictures, labelled)
    notes += _left_out(list(files), pictures, annotations)

    layout = "Kaggle's layout" if kaggle else " and ".join(layouts) or "a folder a class"
    if annotations and all(map(OFFICIAL_FOLDER.search, annotations)):
        layout, class_names = "the official layout", GTSRB_NAMES
    samples = [
        Sample(name, track_of(name), files[name], annotations[name]) for name in sorted(annotations)
    ]
    texts = (label.text for each in annotations.values() for label in each.labels)
    return Listing(layout, samples, spellings(texts) | class_names, notes)


def _by_folder(pictures: list[str], labelled: dict[str, Annotation]) -> dict[str, Annotation]:
    """A split that has label files is labelled by them alone."""
    if any(each.is_scene for each in labelled.values()):
        return {}
    done = {each.split for each in labelled.values()}
    rest = [name for name in pictures if name not in labelled]
    found = folder_labels.label([name for name in rest if (split_of(name) or "train") not in done])

    # One folder that is no training class, such as test/new, just holds unlabelled images.
    classes = defaultdict(set)
    for each in (labelled | found).values():
        classes[each.split].add(tidy_label(each.labels[0].text))
    for split in "valid", "test":
        if classes["train"] and len(classes[split]) == 1 and not classes[split] & classes["train"]:
            found = {name: each for name, each in found.items() if each.split != split}
    return found


def _left_out(files: list[str], pictures: list[str], found: dict[str, Annotation]) -> list[Note]:
    homes = {name: name.rpartition("/")[0] for name in files}
    used = {homes[name] for name in found} - {""}
    parents = set(map(dirname, used))
    rest = [name for name in files if not is_image_name(name)]
    others = [name for name in rest if not name.lower().endswith(LABEL_SUFFIXES)]
    bare = {homes[name] for name in rest} - {homes[name] for name in pictures} - parents - {""}
    if any(each.is_scene for each in found.values()):
        bare -= {homes[name] for name in rest if name.lower().endswith(LABEL_SUFFIXES)}

    def twin(name: str) -> str:  # Kaggle's download has every file twice: in Train/ and train/
        return homes[name].lower() + name.removeprefix(homes[name])

    twins = set(map(twin, found))
    return [
        Note("Files with no label, left out", [n for n in pictures if twin(n) not in twins]),
        Note("Files not named as images, left out", [n for n in others if homes[n] in used]),
        Note("Folders with no images, left out", sorted(f for f in bare if dirname(f) in parents)),
    ]

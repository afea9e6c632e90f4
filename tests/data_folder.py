"""Writing and reading the data/ folder of a test."""

from pathlib import Path

from PIL import Image

from traffic_sign_classifier import load_dataset
from traffic_sign_classifier.datasets.synthetic import drawn

CLASSES = (2, 14, 38)
FRAMES = [(c, track, frame) for c in CLASSES for track in range(3) for frame in range(2)]


def put(path, content=None):
    path = Path("data", path)
    path.parent.mkdir(parents=True, exist_ok=True)
    content = drawn.draw(14, len(str(path))) if content is None else content
    if isinstance(content, Image.Image):
        content.save(path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def labelled(split=None):
    dataset = load_dataset(fraction=0)
    split = dataset.split(split or "train")
    pairs = zip(split.names, split.labels, strict=True)
    return {name: dataset.classes[label].name for name, label in pairs}


def notes():
    return "\n".join(map(str, load_dataset().notes))


def official(root="GTSRB"):
    for c in CLASSES:
        names = [f"{track:05}_{frame:05}.ppm" for k, track, frame in FRAMES if k == c]
        for seed, name in enumerate(names):
            put(f"{root}/Final_Training/Images/{c:05}/{name}", drawn.draw(c, seed))
        rows = "".join(f"{name};48;48;5;5;43;43;{c}\r\n" for name in names)
        headings = "Filename;Width;Height;Roi.X1;Roi.Y1;Roi.X2;Roi.Y2;ClassId\r\n"
        put(f"{root}/Final_Training/Images/{c:05}/GT-{c:05}.csv", headings + rows)
        put(f"{root}/Final_Test/Images/{c:05}.ppm", drawn.draw(c, 99))
    put(f"{root}/Final_Test/Images/GT-final_test.test.csv", "Filename;Width\n00002.ppm;48\n")
    put("GT-final_test.csv", "Filename;ClassId\n" + "".join(f"{c:05}.ppm;{c}\n" for c in CLASSES))

"""Drawn street scenes, clips, and data sets with boxes."""

import json
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from data_folder import put
from PIL import Image

from traffic_sign_classifier.datasets.synthetic import drawn

NAMES = {14: "stop", 13: "yield", 17: "no entry"}


def street(signs=(), size=(640, 360), seed=0):
    """`signs` are (a class or an RGBA picture, left, top, side)."""
    shades = np.random.default_rng(seed).normal((120, 140, 130), 35, (4, 6, 3)).clip(0, 255)
    photo = Image.fromarray(shades.astype(np.uint8)).resize(size, Image.Resampling.BILINEAR)
    for sign, left, top, side in signs:
        picture = drawn.pictogram(sign) if isinstance(sign, int) else sign
        picture = picture.resize((round(side),) * 2, Image.Resampling.LANCZOS)
        photo.paste(picture, (round(left), round(top)), picture)
    return photo


def write_clip(path, frames, times=None, rotation=0, options=None):
    codec = {".webm": "libvpx", ".avi": "mpeg4"}.get(Path(path).suffix, "libx264")
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, 20, {"g": "5"})
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.bit_rate = *frames[0].size, 3_000_000
        if times:
            encoder.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for number, image in enumerate(frames):
            frame = av.VideoFrame.from_image(image)
            if times:
                frame.pts, frame.time_base = round(1000 * times[number]), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def boxed_scenes(counts=(("train", 4), ("valid", 2), ("test", 2))):
    """Yields a split, a file name, a 320 × 200 picture, and (label, box) for each of its signs."""
    rng = np.random.default_rng(0)
    for split, count in counts:
        for number in range(count):
            classes = enumerate(rng.permutation(list(NAMES)).tolist())
            signs = [
                (c, 20 + 100 * i, *rng.integers([10, 28], [130, 60]).tolist()) for i, c in classes
            ]
            boxes = [(NAMES[c], (x, y, x + side, y + side)) for c, x, y, side in signs]
            yield (
                split,
                f"{split}{number}x.png",
                street(signs, (320, 200), rng.integers(999)),
                boxes,
            )


def yolo(images="{}/images", labels="{}/labels"):
    names = list(NAMES.values())
    put("data.yaml", f"train: ../train/images\nnames: {names}")
    for split, name, picture, boxes in boxed_scenes():
        put(f"{images.format(split)}/{name}", picture)
        lines = [
            f"{names.index(label)} {(a + c) / 640} {(b + d) / 400} {(c - a) / 320} {(d - b) / 200}"
            for label, (a, b, c, d) in boxes
        ]
        put(f"{labels.format(split)}/{name[:-4]}.txt", "\n".join(lines))


def coco():
    names = ["signs", *NAMES.values()]  # Roboflow's first category is never used
    categories = [{"id": number, "name": name} for number, name in enumerate(names)]
    files = {}
    for number, (split, name, picture, boxes) in enumerate(boxed_scenes()):
        put(f"{split}/{name}", picture)
        content = files.setdefault(
            split, {"images": [], "annotations": [], "categories": categories}
        )
        content["images"].append({"id": number, "file_name": name, "width": 320, "height": 200})
        content["annotations"] += [
            {"image_id": number, "category_id": names.index(label), "bbox": [a, b, c - a, d - b]}
            for label, (a, b, c, d) in boxes
        ]
    for split, content in files.items():
        put(f"{split}/_annotations.coco.json", json.dumps(content))


def voc():
    for split, name, picture, boxes in boxed_scenes():
        put(f"{split}/JPEGImages/{name}", picture)
        objects = "".join(
            f"<object><name>{label}</name><bndbox><xmin>{a + 1}</xmin><ymin>{b + 1}</ymin>"
            f"<xmax>{c}</xmax><ymax>{d}</ymax></bndbox></object>"
            for label, (a, b, c, d) in boxes
        )
        put(f"{split}/Annotations/{name[:-4]}.xml", f"<annotation>{objects}</annotation>")


def boxes_csv(scenes=None):
    lines = ["filename,label,xmin,ymin,xmax,ymax,split"]
    for split, name, picture, boxes in scenes or boxed_scenes():
        put(f"photos/{name}", picture)
        lines += [",".join(map(str, [name, label, *box, split])) for label, box in boxes]
    put("labels.csv", "\n".join(lines))

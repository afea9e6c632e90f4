# /// script
# requires-python = ">=3.11"
# dependencies = ["onnx", "torch==2.14.1", "ultralytics==8.4.190"]
# ///
"""The peer for speed: YOLO11n's network, as Ultralytics exports it. speed.py runs this.

yolo_peer.py FOLDER WIDTHxHEIGHT...: writes FOLDER/WIDTHxHEIGHT.onnx. Its weights are random, which
costs the same time and needs no download.
"""

import os
import sys
from pathlib import Path

folder = Path(sys.argv[1]).resolve()
os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": str(folder)}
os.chdir(folder)

from ultralytics import YOLO  # noqa: E402 (it reads those variables as it loads)

for size in sys.argv[2:]:
    width, height = map(int, size.split("x"))
    exported = YOLO("yolo11n.yaml").export(
        format="onnx", imgsz=(height, width), simplify=False, opset=17
    )
    Path(exported).replace(f"{size}.onnx")

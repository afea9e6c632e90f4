"""Time an image and peak memory, on GTSRB and on ten copies of it. Needs Linux.

python benchmarks/scale.py KAGGLE_DIR
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import COMMAND, memory_mb

from traffic_sign_classifier import load_config
from traffic_sign_classifier.runs import Run


def measure(data: Path, folder: Path, copies: int) -> float:
    for copy in range(copies):
        for source in (data / "Train").iterdir():
            link = folder / "data" / source.name / f"copy {copy}"
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(source.resolve())
    epochs = str(3 / copies)  # as many steps either way, so that fixed costs weigh the same
    flags = ["--data-dir", folder / "data", "--model-dir", folder / "run", "--epochs", epochs]
    own = resident = 0.0
    with subprocess.Popen([*COMMAND, "train", *flags], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            own = max(own, memory_mb(process.pid, "RssAnon"))
            resident = max(resident, memory_mb(process.pid, "VmHWM"))
            time.sleep(0.2)
    result = Run(folder / "run").result
    images = result["steps"] * load_config().batch_size
    each = result["training_seconds"] / images
    print(
        f"{copies}×: {images:,} images, {1e6 * each:.0f} µs each; "
        f"peak memory {own:,.0f} MB its own, {resident:,.0f} MB with mapped files"
    )
    return each


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TRAFFIC_SIGNS_CACHE"] = f"{scratch}/cache"
        one, ten = (measure(Path(sys.argv[1]), Path(scratch, str(n)), n) for n in (1, 10))
    print(f"Time an image at ten times the data: {ten / one:.2f}×")

"""Time a frame and peak memory, for a minute of video and for an hour. Needs Linux.

python benchmarks/long_video.py    The clips are small, at 5 frames/s, with a sign every 4 seconds.
"""

import os
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from common import COMMAND
from PIL import Image

from traffic_sign_classifier.datasets.synthetic import drawn
from traffic_sign_classifier.media.video import Frame, VideoWriter

RATE = 5


def measure(clip: Path, seconds: int) -> None:
    loop = [Image.new("RGB", (160, 96), "skyblue") for _ in range(4 * RATE)]
    for number, frame in enumerate(loop[:6]):
        sign = drawn.pictogram(14).resize((30 + 4 * number,) * 2)
        frame.paste(sign, (50 + 9 * number, 20), sign)
    with closing(VideoWriter(clip, RATE)) as writer:
        for number in range(seconds * RATE):
            writer.write(Frame(loop[number % len(loop)], number / RATE))

    process = subprocess.Popen(
        [*COMMAND, "detect", clip, "--format", "csv"], stdout=subprocess.PIPE
    )
    times = [time.perf_counter() for _ in process.stdout][
        1:
    ]  # of each row, so start-up is left out
    peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
    each = 1000 * (times[-1] - times[0]) / (len(times) - 1) / len(loop)
    print(f"{seconds:,} s: {len(times)} signs, {each:.2f} ms a frame, {peak:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for seconds in 60, 3600:
            measure(Path(scratch, "clip.mp4"), seconds)

"""Our whole pipeline against YOLO11n's network alone, in the same onnxruntime.

python benchmarks/speed.py GTSDB_DIR VIDEO
"""

import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click
import numpy as np
from common import COMMAND, command_seconds, seconds

from traffic_sign_classifier import Detector
from traffic_sign_classifier.inference.network import Network
from traffic_sign_classifier.media import images
from traffic_sign_classifier.media.video import Video, VideoWriter

SCENE = 1360, 800
CLIPS = {(1280, 720): 150, (1920, 1080): 90, (3840, 2160): 30}  # and how many frames of each
PEER = Path(__file__).with_name("yolo_peer.py")


def padded(size: tuple[int, int]) -> str:
    return "x".join(str(side + -side % 32) for side in size)


def peer_seconds(folder: Path, size: tuple[int, int]) -> float:
    width, height = map(int, padded(size).split("x"))
    planes = np.random.default_rng(0).random((1, 3, height, width), np.float32)
    return seconds(partial(Network(folder / f"{padded(size)}.onnx").outputs, planes), 7)


def folder_against_floor(detector: Detector, gtsdb: Path) -> None:
    """The floor is the time that decoding and the two networks take, one after the other."""
    parts, outputs = [], Network.outputs

    def timed(action: Callable[..., Any], *arguments: Any) -> Any:
        started, result = time.perf_counter(), action(*arguments)
        parts.append(time.perf_counter() - started)
        return result

    files = sorted(gtsdb.glob("00???.*"))
    with patch.object(Network, "outputs", lambda *arguments: timed(outputs, *arguments)):
        for path in files:
            detector.read(timed(images.read, path))
    whole = command_seconds(*COMMAND, "detect", *files)
    click.echo(f"detect, {len(files)} scenes: {whole:.1f} s, {whole / sum(parts):.2f}× the floor")


@click.command(help=__doc__)
@click.argument("gtsdb", type=Path)
@click.argument("video", type=Path)
@click.option("--peer-runner", default="uv run --no-project", help="Or a Python with ultralytics.")
def main(gtsdb: Path, video: Path, peer_runner: str) -> None:
    detector = Detector.load()
    with tempfile.TemporaryDirectory() as scratch:
        folder, sizes = Path(scratch), map(padded, [SCENE, *CLIPS])
        subprocess.run(
            [*shlex.split(peer_runner), PEER, folder, *sizes], check=True, stdout=subprocess.DEVNULL
        )
        scenes = [images.read(path).image for path in sorted(gtsdb.glob("006??.*"))]
        detector.detect(scenes[0])
        ours = np.mean([seconds(partial(detector.detect, scene)) for scene in scenes])
        peer = peer_seconds(folder, SCENE)
        click.echo(
            f"A scene: {1000 * ours:.1f} ms, the peer {1000 * peer:.0f} ms: {peer / ours:.1f}×"
        )

        folder_against_floor(detector, gtsdb)

        for size, count in CLIPS.items():
            clip = folder / "clip.mp4"
            with Video(video) as source, closing(VideoWriter(clip, source.rate)) as writer:
                frames = islice(source, count)
                written = len(
                    [writer.write(f._replace(image=f.image.resize(size))) for f in frames]
                )
            list(detector.track([]))  # loads what tracking needs
            started = time.perf_counter()
            list(detector.track(clip))
            rate, peer = written / (time.perf_counter() - started), 1 / peer_seconds(folder, size)
            click.echo(f"{size[1]}p: {rate:.1f} frames/s, the peer {peer:.1f}: {rate / peer:.1f}×")


if __name__ == "__main__":
    main()

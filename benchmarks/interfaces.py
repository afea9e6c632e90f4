"""Times a model through the command, Python and HTTP, on small and large inputs.

python benchmarks/interfaces.py KAGGLE_DIR [RUN]    GTSRB in Kaggle's layout. Memory needs Linux.
"""

import http.client
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from common import COMMAND, command_seconds, memory_mb, seconds
from PIL import Image

from traffic_sign_classifier import Classifier, Detector
from traffic_sign_classifier.datasets.synthetic import drawn
from traffic_sign_classifier.media import images
from traffic_sign_classifier.parallel import usable_cores

PORT, CLIENTS, LOAD_SECONDS = 8765, 16, 30


def photo(path: Path, width: int, height: int) -> Path:
    """With grain, so that it is as slow to decode as a camera's."""
    scene = np.asarray(drawn.draw(14, 0, size=500, fill=0.3).resize((width, height)))
    grain = np.random.default_rng(0).integers(-12, 13, (height, width, 1), np.int16)
    Image.fromarray((scene + grain).clip(0, 255).astype(np.uint8)).save(path, quality=92)
    return path


def post(path: Path, verb: str = "predict") -> int:
    head = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    connection = http.client.HTTPConnection("127.0.0.1", PORT)
    headers = {"Content-Type": "multipart/form-data; boundary=edge"}
    connection.request("POST", f"/{verb}", head + path.read_bytes() + b"\r\n--edge--\r\n", headers)
    with connection.getresponse() as response:
        response.read()
        return response.status


def load(inputs: list[Path], server: int) -> None:
    deadline = time.monotonic() + LOAD_SECONDS

    def client(turn: int) -> list[int]:
        statuses = []
        while time.monotonic() < deadline:
            statuses.append(post(inputs[(turn + len(statuses)) % len(inputs)]))
        return statuses

    with ThreadPoolExecutor(CLIENTS) as pool:
        results = pool.map(client, range(CLIENTS))
        memory = []
        for _ in range(6):
            time.sleep(LOAD_SECONDS / 6)
            memory.append(round(memory_mb(server, "RssAnon")))
        statuses = [status for each in results for status in each]
    failed = sum(status != 200 for status in statuses)
    print(f"{CLIENTS} clients: {len(statuses):,} requests, {failed} failed; memory, MB: {memory}")


def main(scratch: Path, data: Path, model_dir: Path | None = None) -> None:
    files = sorted(data.glob("Test/*.png"))
    inputs = {
        "crop": files[0],
        "1 MP": photo(scratch / "1.jpg", 1155, 866),
        "12 MP": photo(scratch / "12.jpg", 4000, 3000),
    }
    classifier = Classifier.load(model_dir)
    verbs = {"predict": classifier.predict, "detect": Detector.load(model_dir).detect}
    model = "--model-dir", classifier.folder
    print(f"--help: {command_seconds(*COMMAND, '--help', repeats=5):.2f} s")
    with subprocess.Popen(
        [*COMMAND, "serve", *model, "--port", str(PORT)], stderr=subprocess.PIPE
    ) as server:
        try:
            if not any(b"Open " in line for line in server.stderr):
                sys.exit(f"Cannot serve on port {PORT}.")
            for (verb, action), (name, path) in product(verbs.items(), inputs.items()):
                whole = command_seconds(*COMMAND, verb, *model, path, repeats=3)
                print(
                    f"{verb}, {name}: command {whole:.2f} s, "
                    f"Python {1000 * seconds(partial(action, path), 11):.1f} ms, "
                    f"HTTP {1000 * seconds(partial(post, path, verb), 11):.1f} ms"
                )
            load(list(inputs.values()), server.pid)
        finally:
            server.terminate()

    folder = command_seconds(*COMMAND, "predict", *model, data / "Test")
    started = time.perf_counter()
    crops = [images.model_input(images.read(f).image, classifier.image_size) for f in files]
    # As if decoding were shared evenly among the cores, as the network's work is.
    decoding = (time.perf_counter() - started) / usable_cores()
    floor = decoding + seconds(partial(classifier.network, np.stack(crops)))
    print(
        f"predict, {len(files):,} files: {folder:.1f} s, {folder / floor:.2f}× decoding and network"
    )
    os.environ["TRAFFIC_SIGNS_CACHE"] = str(scratch / "cache")
    for cache in "cold", "warm":
        flags = *model, "--data-dir", data
        print(f"evaluate, {cache} cache: {command_seconds(*COMMAND, 'evaluate', *flags):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *map(Path, sys.argv[1:]))

"""The peer and our presets, one after the other on the same data.

python benchmarks/compare.py [--data-dir data] [RECIPE]...    A recipe is PRESET or PRESET:SEED.
"""

import json
import shlex
from functools import partial
from pathlib import Path

import click
import numpy as np
from common import COMMAND, command_seconds, seconds

from traffic_sign_classifier import Classifier, load_config, load_dataset
from traffic_sign_classifier.inference.network import BATCH_SIZE, Network
from traffic_sign_classifier.runs import Run

RECIPES = [f"{preset}:{seed}" for preset in ("fast", "default") for seed in range(3)]
PEER = Path(__file__).with_name("peer.py")


@click.command(help=__doc__)
@click.option("--data-dir", default="data")
@click.option("--out", default="models/benchmark", type=Path, help="Must not exist yet.")
@click.option("--peer-runner", default="uv run --no-project", help="Or a Python that has timm.")
@click.argument("recipes", nargs=-1)
def main(data_dir: str, out: Path, peer_runner: str, recipes: tuple[str, ...]) -> None:
    out.mkdir(parents=True)
    dataset = load_dataset(data_dir, fraction=0)
    arrays = {}
    for name, split in dataset.splits.items():
        arrays |= {f"{name}_images": split.images(), f"{name}_labels": split.labels}
    np.savez(out / "arrays.npz", **arrays)
    whole = command_seconds(*shlex.split(peer_runner), PEER, out)
    (out / "arrays.npz").unlink()
    peer = json.loads((out / "peer.json").read_text())

    def row(name: str, result: dict, whole: float) -> None:
        test, training = result["scores"]["test"], result["training_seconds"]
        ratio = training / peer["training_seconds"]
        click.echo(
            f"{name:12}{test['accuracy']:9.2%}{test['errors']:8}"
            f"{training:9.1f} s{ratio:10.3f}{whole:9.1f} s"
        )

    click.echo(f"{'':12} accuracy  errors   training  / peer's    command")
    row("peer", peer, whole)
    for recipe in recipes or RECIPES:
        preset, _, seed = recipe.partition(":")
        load_dataset(data_dir, image_size=load_config(preset=preset).model.image_size)  # decode
        folder = out / f"{preset}-{seed or 0}"
        flags = "--preset", preset, "--seed", seed or 0, "--data-dir", data_dir
        whole = command_seconds(*COMMAND, "train", *flags, "--model-dir", folder)
        row(recipe, Run(folder).result, whole)
    if default := next(out.glob("default-*"), None):
        compare_inference(Classifier.load(default), Network(out / "peer.onnx"))


def compare_inference(ours: Classifier, peer: Network) -> None:
    rng = np.random.default_rng(0)
    for count in 1, BATCH_SIZE:
        crops = rng.integers(256, size=(count, ours.image_size, ours.image_size, 3), dtype="u1")
        planes = rng.normal(size=(count, 3, 64, 64)).astype(np.float32)
        our_rate = count / seconds(partial(ours.network, crops), 2000 // count)
        peer_rate = count / seconds(partial(peer, planes), 2000 // count)
        click.echo(
            f"onnxruntime, batches of {count}: {our_rate:,.0f} images/s, "
            f"the peer {peer_rate:,.0f}: {our_rate / peer_rate:.1f}×"
        )


if __name__ == "__main__":
    main()

"""On another country's signs: a few images a class, and labels that are wrong on purpose.

python benchmarks/transfer.py BELGIUM_DIR    BelgiumTSC, with Training/ and Testing/
"""

import csv
import shutil
import tempfile
from pathlib import Path

import click
import numpy as np

from traffic_sign_classifier import load_config, train
from traffic_sign_classifier.workflows.evaluate import evaluate


def by_class(data: Path) -> dict[str, list[Path]]:
    folders = sorted(path for path in (data / "Training").iterdir() if path.is_dir())
    return {folder.name: sorted(folder.glob("*.ppm")) for folder in folders}


def copy(path: Path, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(path, folder / f"{path.parent.name}-{path.name}"))


def few_images(data: Path, scratch: Path, count: int, seed: int, steps: int) -> None:
    rng = np.random.default_rng(seed)
    for label, paths in by_class(data).items():
        for path in rng.permutation(paths)[:count]:
            copy(path, scratch / "data/train" / label)
    (scratch / "data/test").symlink_to(data / "Testing")
    for start in "shipped", None:
        settings = {
            "preset": "fast",
            "min_steps": steps,
            "validation": {"fraction": 0},
            "seed": seed,
        }
        config = load_config(
            data_dir=scratch / "data", model_dir=scratch / str(start), init_from=start, **settings
        )
        test = train(config).result["scores"]["test"]
        click.echo(
            f"{count} a class, seed {seed}, from {start or 'scratch'}: "
            f"{test['errors']} wrong of {test['images']}"
        )


def wrong_labels(data: Path, scratch: Path) -> None:
    rng, classes, changed = np.random.default_rng(0), by_class(data), set()
    pairs = [(label, path) for label, paths in classes.items() for path in paths]
    chosen = set(rng.permutation(len(pairs))[: len(pairs) // 100].tolist())
    for index, (label, path) in enumerate(pairs):
        given = (
            rng.choice([other for other in classes if other != label]) if index in chosen else label
        )
        copied = copy(path, scratch / "data" / given)
        changed |= {copied.as_posix()} if index in chosen else set()
    run = train(load_config(preset="fast", data_dir=scratch / "data", model_dir=scratch / "run"))
    evaluate(run.folder, scratch / "data", "train", scratch / "rows.csv")
    rows = list(csv.DictReader((scratch / "rows.csv").read_text().splitlines()))
    found = changed & {row["path"] for row in rows[: len(rows) // 50]}
    click.echo(
        f"{len(found)} of {len(changed)} changed labels are in the first 2% of {len(rows):,} rows"
    )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(resolve_path=True, path_type=Path))
@click.option(
    "--images", "counts", multiple=True, default=[5, 10], help="A class. May be repeated."
)
@click.option("--seeds", default=3)
@click.option("--steps", default=100, help="Of 128 images, from the shipped model or from scratch.")
def main(data: Path, counts: list[int], seeds: int, steps: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        wrong_labels(data, Path(scratch))
        for count in counts:
            for seed in range(seeds):
                few_images(data, Path(scratch, f"{count}-{seed}"), count, seed, steps)


if __name__ == "__main__":
    main()

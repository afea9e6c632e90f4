"""Train the shipped model and locator, and put them into the package.

python scripts/shipped/make.py GTSRB GTSDB ARTWORK

GTSRB is in Kaggle's layout, GTSDB has its scenes beside gt.txt, and ARTWORK has an SVG file for
each German sign, named by its official number. No test image of either set is read.
"""

import csv
import shutil
from pathlib import Path

import click
import numpy as np
from variants import Draughtsman

from traffic_sign_classifier import load_config, load_dataset, runs, signs, train
from traffic_sign_classifier.config import Config
from traffic_sign_classifier.datasets.formats.gtsdb import FIRST_TEST_SCENE
from traffic_sign_classifier.datasets.material import Material
from traffic_sign_classifier.inference.quantisation import quantise_classifier, quantise_locator
from traffic_sign_classifier.progress import log_to_stderr
from traffic_sign_classifier.training.checkpoints import save_weights

# GTSDB boxes only GTSRB's 43 classes. These are its training scenes' other signs, model-labelled.
UNBOXED = Path(__file__).with_name("gtsdb-unboxed.csv")
FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


def lay_out(gtsrb: Path, gtsdb: Path, folder: Path) -> None:
    """Link both training sets into one data folder."""
    (folder / "scenes").mkdir(parents=True)
    for name in "Train", "Train.csv":
        (folder / name).symlink_to(gtsrb / name)
    scenes = {
        path.stem: path
        for path in sorted(gtsdb.glob("00???.*"))
        if int(path.stem) < FIRST_TEST_SCENE
    }
    rows: dict[str, list[list[object]]] = {stem: [] for stem in scenes}
    for name, *numbers in csv.reader((gtsdb / "gt.txt").read_text().splitlines(), delimiter=";"):
        left, top, right, bottom, class_id = map(int, numbers)
        rows.get(Path(name).stem, []).append([class_id, left, top, right + 1, bottom + 1])
    for stem, *box, code in list(csv.reader(UNBOXED.read_text().splitlines()))[1:]:
        rows[stem].append([signs.BY_CODE[code].id if code in signs.BY_CODE else code, *box])

    with (folder / "scenes.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["filename", "label", "xmin", "ymin", "xmax", "ymax"])
        for stem, path in scenes.items():
            (folder / "scenes" / path.name).symlink_to(path)
            table.writerows([f"scenes/{path.name}", *row] for row in rows[stem] or [[""] * 5])
    shutil.copy(Path(signs.__file__).with_suffix(".csv"), folder)


def quantise(run: runs.Run, config: Config) -> None:
    """Add the int8 copies, with ranges taken from real and synthetic training images."""
    dataset = load_dataset(config.data_dir, **config.data_options())
    material, rng = Material.gather(config, dataset), np.random.default_rng(0)
    real = dataset.train.images(np.sort(rng.permutation(len(dataset.train))[:256]))
    drawn = material.crop_maker("train").split(256, rng).images()
    quantise_classifier(run.classifier_file, run.int8_classifier_file, np.vstack([real, drawn]))
    maker = material.window_maker("train")
    windows = np.stack([maker.window(rng).image for _ in range(256)])
    quantise_locator(run.locator_file, run.int8_locator_file, windows)


def ship(run: runs.Run) -> None:
    """Copy what reading signs and `--init-from shipped` need."""
    shipped = runs.Run(runs.SHIPPED_DIR)
    shutil.rmtree(shipped.folder)
    save_weights(run.checkpoints, shipped.checkpoints)
    save_weights(runs.Run(run.locator_dir).checkpoints, runs.Run(shipped.locator_dir).checkpoints)
    files = run.record_file, run.seen_file, run.classifier_file, run.model_file, run.locator_file
    copies = run.int8_classifier_file, run.int8_locator_file
    for path in (*files, *copies, run.result_file, run.history.path):
        shutil.copy(path, shipped.folder)


@click.command(help=__doc__)
@click.argument("gtsrb", type=FOLDER)
@click.argument("gtsdb", type=FOLDER)
@click.argument("artwork", type=FOLDER)
@click.option("--work-dir", default="models/catalogue", type=Path, help="Run again to resume.")
def main(gtsrb: Path, gtsdb: Path, artwork: Path, work_dir: Path) -> None:
    log_to_stderr()
    data, drawings, run = work_dir / "data", work_dir / "artwork", runs.Run(work_dir / "run")
    if not run.is_started:
        if data.exists() or drawings.exists():
            raise click.ClickException(
                f"{work_dir} holds other files. Delete them, or name another."
            )
        lay_out(gtsrb, gtsdb, data)
        Draughtsman(artwork, drawings).draw_all()
    config = load_config(preset="catalogue", data_dir=data, artwork=drawings, model_dir=run.folder)
    quantise(train(config), config)
    ship(run)


if __name__ == "__main__":
    main()

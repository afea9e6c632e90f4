"""Kill a run at seeded random moments, and compare it with one that was left alone.

python scripts/kill_test.py [--kills 20] -- [flags for train, such as --preset fast]
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click

PHASES = {  # and the files whose writing shows that each has begun
    "caching": "cache/*/*/*.rgb",
    "training": "run/**/history.csv",
    "a checkpoint": "run/**/checkpoints/*_temp",
    "export": "run/.export",
}


def start(folder: Path, flags: tuple[str, ...]) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "traffic_sign_classifier", "train", *flags]
    command += ["--model-dir", str(folder / "run"), "--set", "checkpoint_seconds=2"]
    folder.mkdir(exist_ok=True)
    with (folder / "log").open("a") as log:
        environment = os.environ | {"TRAFFIC_SIGNS_CACHE": str(folder / "cache")}
        return subprocess.Popen(command, env=environment, stdout=log, stderr=log)


def finish(folder: Path, flags: tuple[str, ...]) -> float:
    if start(folder, flags).wait():
        sys.exit((folder / "log").read_text())
    scores = json.loads((folder / "run/result.json").read_text())["scores"]
    return list(scores.values())[-1]["accuracy"]


def wait_until(process: subprocess.Popen[bytes], condition: Callable[[], bool]) -> None:
    while process.poll() is None and not condition():
        time.sleep(0.002)


def kill_once(folder: Path, flags: tuple[str, ...], phase: str, seconds: float) -> bool:
    """Kill the run so long after it enters a phase. Returns whether it was still at work.

    A clock alone would miss the short phases.
    """
    began = time.time()
    process = start(folder, flags)
    pattern = PHASES[phase]

    def has_begun() -> bool:
        try:
            return any(path.stat().st_mtime > began for path in folder.glob(pattern))
        except FileNotFoundError:  # it has come and gone
            return True

    wait_until(process, has_begun)
    time.sleep(seconds)
    process.kill()
    if process.wait() > 0:
        sys.exit((folder / "log").read_text())
    outcome = "killed" if process.returncode else "too late"
    click.echo(f"{outcome}: {seconds:.3f} s into {phase}")
    return bool(process.returncode)


@click.command()
@click.option("--kills", default=20, type=click.IntRange(min=3))
@click.option("--seed", default=0)
@click.argument("flags", nargs=-1)
def main(kills: int, seed: int, flags: tuple[str, ...]) -> None:
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as scratch:
        calm, killed = Path(scratch, "calm"), Path(scratch, "killed")
        expected = finish(calm, flags)
        training = json.loads((calm / "run/result.json").read_text())["training_seconds"]

        few = 1 + kills // 10
        middle = rng.choices(["training", "a checkpoint"], k=kills - 2 * few)
        longest = {"caching": 0.02, "training": 0.5 * training / kills, "a checkpoint": 0.02}
        landed = sum(
            kill_once(killed, flags, phase, rng.uniform(0, longest.get(phase, 0.3)))
            for phase in ["caching"] * few + middle + ["export"] * few
        )
        actual = finish(killed, flags)

        calibrations = {(folder / "run/model.json").read_text() for folder in (calm, killed)}
        last_lines = {(f / "run/history.csv").read_text().split()[-1] for f in (calm, killed)}
        is_identical = len(calibrations) == len(last_lines) == 1
    click.echo(f"Left alone: {expected:.2%}. After {landed} of {kills} kills: {actual:.2%}.")
    click.echo(
        f"The last loss and the calibration are {'identical' if is_identical else 'unlike'}."
    )
    sys.exit(landed < kills or not is_identical or actual != expected)


if __name__ == "__main__":
    main()

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import streets

from traffic_sign_classifier.runs import Run

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@pytest.fixture
def start(drawings):
    started = []

    def launch(*flags, **options):
        command = [sys.executable, "-m", "traffic_sign_classifier", "train", "--model-dir", "run"]
        command += ["--data-dir", drawings, *flags]
        started.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options))
        return started[-1]

    yield launch
    for process in started:
        process.kill()
        process.communicate()


def wait_for(column, process):
    deadline = time.monotonic() + 120
    while not Run(Path("run")).history.curve(column):
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_sigterm_saves_and_the_same_command_finishes_with_the_same_model(start, run):
    first = start()
    wait_for("loss", first)
    first.send_signal(signal.SIGTERM)
    assert "Stopped, and saved" in first.communicate(timeout=60)[1]
    assert "Resuming at step" in start().communicate(timeout=120)[1]
    assert Run(Path("run")).history.curve("loss") == run.history.curve("loss")
    assert Path("run/model.json").read_text() == (run.folder / "model.json").read_text()


def test_sigkill_at_random_moments(drawings):
    script = Path(__file__).parents[2] / "scripts/kill_test.py"
    command = [
        sys.executable,
        script,
        "--kills",
        "3",
        "--",
        "--data-dir",
        drawings,
        "--epochs",
        "12",
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "After 3 of 3 kills" in result.stdout


@pytest.fixture
def start_workers(start):
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (a, b)]}
    tasks = [{"cluster": cluster, "task": {"type": "worker", "index": index}} for index in (0, 1)]
    return lambda *flags: [
        start(*flags, env=os.environ | {"TF_CONFIG": json.dumps(task)}) for task in tasks
    ]


def test_two_workers_train_a_locator_and_then_a_classifier(start_workers):
    streets.boxes_csv(streets.boxed_scenes([("train", 6), ("valid", 2)]))
    short = "--epochs", "4", "--set", "locator.min_steps=10", "--set", "locator.max_steps=10"
    for worker in start_workers("--data-dir", "data", *short):
        log = worker.communicate(timeout=180)[1]
        assert worker.returncode == 0, log
    run = Run(Path("run"))
    assert run.is_finished
    assert run.locating == run


def test_two_workers_finish_after_one_is_killed(start_workers):
    flags = "--epochs", "40", "--set", "checkpoint_seconds=1.5"
    chief, other = start_workers(*flags)
    wait_for("valid_loss", chief)
    other.kill()
    assert "Lost touch with a worker" in chief.communicate(timeout=60)[1]

    pair = start_workers(*flags)
    assert all("Resuming" in each.communicate(timeout=180)[1] for each in pair)
    assert [each.returncode for each in pair] == [0, 0]
    assert Run(Path("run")).result["scores"]["test"]["accuracy"] > 0.85
    assert not list(Path("run").rglob("tmp_worker*"))

"""The compose files, the docs, and how the package behaves in its process."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from traffic_sign_classifier import Classifier, parallel, runs, signs
from traffic_sign_classifier.cli import main
from traffic_sign_classifier.workflows import installation

ROOT = Path(__file__).parents[1]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def test_ports_are_on_loopback_and_are_the_ones_served():
    published = {name: each["ports"] for name, each in SERVICES.items() if "ports" in each}
    assert published.keys() == {"notebook", "tensorboard", "serve"}
    for name, (mapping,) in published.items():
        host, _, inner = mapping.split(":")
        assert host == "127.0.0.1"
        assert f"--port {inner}" in SERVICES[name]["command"]


def test_mounts_exist_in_a_fresh_clone():
    """Docker would create a missing one, as root."""
    for service in SERVICES.values():
        mounts = dict(volume.split(":") for volume in service["volumes"])
        assert {"./data", "./models", "./traffic_sign_classifier/configs.yml"} <= mounts.keys()
        for source, target in mounts.items():
            assert (ROOT / source).exists()
            assert target == "/app" + source[1:]


def test_commands():
    for name in "train", "serve":
        program, verb, *flags = shlex.split(SERVICES[name]["command"])
        assert (program, verb) == ("traffic-signs", name)
        main.commands[verb].make_context(verb, flags)
    assert "token" not in SERVICES["notebook"]["command"]  # Jupyter's own random one stays on
    assert SERVICES["ipython-shell"]["stdin_open"]
    assert SERVICES["ipython-shell"]["tty"]


def test_no_two_services_build_one_tag():
    workers = yaml.safe_load((ROOT / "docker-compose.workers.yml").read_text())["services"]
    tags = [service["image"] for service in (SERVICES | workers).values()]
    assert len(set(tags)) == len(tags)


def test_jupyter_opens_in_a_folder_that_is_kept():
    root = re.search(r"preferred_dir=(\S+)", SERVICES["notebook"]["command"])[1]
    assert f"./notebooks:{root}" in SERVICES["notebook"]["volumes"]


def test_the_docs_list_the_catalogue():
    page = (ROOT / "docs/signs.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| (\d+) \| `(.*)` \| (.*) \|$", page, re.M)
    assert listed == [(str(sign.id), sign.code, sign.name) for sign in signs.CATALOGUE]


def test_the_shipped_files_are_small():
    assert sum(path.stat().st_size for path in runs.SHIPPED_DIR.rglob("*")) < 12e6


def test_without_tensorflow_train_gives_the_command_that_works(cli, monkeypatch):
    monkeypatch.setattr(installation, "find_spec", lambda _: None)
    monkeypatch.setattr(sys, "argv", ["traffic-signs", "train", "--data-dir", "my data"])
    for verb in "train", "demo":
        command = shlex.split(cli(verb).stderr.splitlines()[1])
        assert command[:5] == ["uvx", "--python", "3.11", "--from", ROOT.resolve().as_uri()]
        assert command[5:] == sys.argv


def test_help_loads_nothing_that_it_does_not_need():
    command = [sys.executable, "-X", "importtime", "-m", "traffic_sign_classifier", "--help"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "click" in loaded
    assert not loaded & {"logging", "numpy", "PIL", "pydantic", "rich"}


def test_using_the_package_changes_nothing_outside_it(tmp_path):
    code = """
import warnings, matplotlib, numpy, scipy.optimize, av
from PIL import Image
before = Image.MAX_IMAGE_PIXELS, list(warnings.filters)
from traffic_sign_classifier import Classifier, load_dataset
Classifier.load().predict(Image.new("RGB", (400, 300)))
assert (Image.MAX_IMAGE_PIXELS, warnings.filters) == before
"""
    kept = {key: os.environ[key] for key in ("PATH", "SYSTEMROOT") if key in os.environ}
    environment = kept | dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR"], str(tmp_path))
    # The guard is read as onnxruntime loads. Without it, the test stops before anything is sent.
    guard = """
import os, sys
def check(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        assert os.environ.get("ORT_DISABLE_TELEMETRY") == "1"
sys.addaudithook(check)
"""
    result = subprocess.run(
        [sys.executable, "-c", guard + code], env=environment, capture_output=True
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_onnxruntime_keeps_to_the_cores_that_it_may_use(monkeypatch, tmp_path):
    def threads():
        return Classifier.load().network.session.get_session_options().intra_op_num_threads

    monkeypatch.setattr(parallel, "CGROUP_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 4, 5})
    assert threads() == 3
    parallel.CGROUP_QUOTA.write_text("150000 100000")
    assert threads() == 2

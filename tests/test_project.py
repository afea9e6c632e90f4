"""The compose file and the notebooks."""

import shlex
import shutil
from pathlib import Path

import nbformat
import pytest
import yaml
from nbclient import NotebookClient

from traffic_sign_classifier.cli import main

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


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_notebook(path, run, drawings):
    shutil.copytree(run.folder, "models/run")
    shutil.copytree(drawings, "data")
    shutil.copytree(ROOT / "test_images", "test_images", ignore=shutil.ignore_patterns("*.[!p]*"))
    Path("notebooks").mkdir()
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, resources={"metadata": {"path": "notebooks"}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert any("Data: data" in output.get("text", "") for output in outputs)

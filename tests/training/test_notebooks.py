import re
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_notebook(path, run, drawings):
    shutil.copytree(run.folder, "models/run")
    shutil.copytree(drawings, "data")
    shutil.copytree(ROOT / "test_images", "test_images")
    Path("notebooks").mkdir()
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, resources={"metadata": {"path": "notebooks"}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert any(re.search("Data: data|206 +Stop", output.get("text", "")) for output in outputs)

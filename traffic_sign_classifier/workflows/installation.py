"""Telling the user how to train, on a Python that has no TensorFlow."""

import json
import shlex
import sys
from importlib.metadata import distribution
from importlib.util import find_spec

from ..errors import UserError


def require_tensorflow() -> None:
    """Raise UserError, with the command that would work, unless this Python can train."""
    if find_spec("tensorflow_estimator") and sys.version_info < (3, 12):
        return
    # Installers note where a package came from (PEP 610).
    origin = json.loads(
        distribution("traffic-sign-classifier").read_text("direct_url.json") or "{}"
    )
    source = origin.get("url", "PATH_TO_YOUR_CLONE")
    if git := origin.get("vcs_info"):
        source = f"{git['vcs']}+{source}@{git['commit_id']}"
    words = sys.argv[1:] if sys.argv[1:2] in (["train"], ["demo"], ["export"]) else ["train"]
    command = shlex.join(["uvx", "--python", "3.11", "--from", source, "traffic-signs", *words])
    raise UserError(
        "This needs TensorFlow 2.15, which exists only for Python 3.11. With uv installed "
        f"(`pip install uv`), this fetches both:\n  {command}\nWhat it makes works here."
    )

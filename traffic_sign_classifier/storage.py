"""Writing files so that a kill at any moment leaves the old one or the new one, never half."""

import json
import os
from pathlib import Path
from typing import Any

from .errors import UserError

FORMAT = 1  # of run.json, model.json and the folders that they describe


def write_whole(path: Path, content: str | bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def write_record(path: Path, record: dict[str, Any]) -> None:
    write_whole(path, json.dumps({"format": FORMAT, **record}, indent=1) + "\n")


def read_record(path: Path) -> dict[str, Any]:
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
        is_newer = record["format"] > FORMAT
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged ({error}). Restore it from a copy.") from error
    if is_newer:
        raise UserError(f"{path} is from a newer release of traffic-signs. Upgrade to open it.")
    return record

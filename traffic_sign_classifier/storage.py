"""Writing files so that a kill at any moment leaves the old one or the new one, never half."""

import json
import os
from pathlib import Path
from typing import Any

from .errors import UserError

FORMAT = 2  # of run.json, model.json and the folders that they describe
MARK = "made by traffic-signs"  # in the metadata of every picture, page and video that we write
MARK_WITHIN = 2**16  # bytes


def write_whole(path: Path, content: str | bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def is_ours(path: Path, mark: str = MARK) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return mark.encode() in file.read(MARK_WITHIN)


def check_replaceable(path: Path, mark: str = MARK) -> None:
    """Raise UserError if there is a file at `path` that this program did not write."""
    if os.path.lexists(path) and not is_ours(path, mark):
        raise UserError(f"{path} exists, and traffic-signs did not write it. Choose another name.")


def write_record(path: Path, record: dict[str, Any]) -> None:
    write_whole(path, json.dumps({"format": FORMAT, **record}, indent=1) + "\n")


def read_record(path: Path) -> dict[str, Any]:
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
        is_newer = record["format"] > FORMAT
    except FileNotFoundError as error:
        raise UserError(f"{path} is missing. Restore it from a copy.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged ({error}). Restore it from a copy.") from error
    if is_newer:
        raise UserError(f"{path} is from a newer release of traffic-signs. Upgrade to open it.")
    return record

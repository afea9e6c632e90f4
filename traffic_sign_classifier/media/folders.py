"""Finding image files."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..errors import UserError
from .images import holds_image

# fmt: off
IMAGE_SUFFIXES = (
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpe", ".jpeg", ".jpg", ".mpo", ".pgm",
    ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp",
)
# fmt: on


def is_image_name(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def is_system_file(name: str) -> bool:
    """Whether an operating system, not a person, made this file or folder."""
    return name.startswith(".") or name.lower() in ("__macosx", "thumbs.db", "desktop.ini")


def files_under(folder: Path) -> list[str]:
    """Every file beneath a folder, as sorted relative paths. An empty folder ends with "/"."""
    found: list[str] = []

    def visit(path: Path, prefix: str, above: frozenset[Path]) -> None:
        if (real := path.resolve()) in above:  # a link back up
            return
        entries = [entry for entry in os.scandir(path) if not is_system_file(entry.name)]
        if prefix and not entries:
            found.append(prefix)
        for entry in entries:
            if entry.is_dir():
                visit(Path(entry), f"{prefix}{entry.name}/", above | {real})
            else:
                found.append(prefix + entry.name)

    visit(folder, "", frozenset())
    return sorted(found)


def expand(paths: Iterable[str]) -> tuple[list[str], list[str]]:
    """The images that these files and folders hold, and the folders' other files."""
    found: list[str] = []
    others: list[str] = []
    for path in paths:
        if not Path(path).is_dir():
            found.append(path)
            continue
        before, prefix = len(found), path.rstrip("/\\")
        for name in files_under(Path(path)):
            file = f"{prefix}/{name}"
            if not name.endswith("/"):
                (found if is_image_name(name) or holds_image(file) else others).append(file)
        if len(found) == before:
            raise UserError(f"{path} holds no images.")
    return found, others

"""Finding image files."""

import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import UserError
from .images import holds_image

logger = logging.getLogger(__name__)

VIDEO_SUFFIXES = ".avi", ".m4v", ".mkv", ".mov", ".mp4", ".webm"
# fmt: off
SYSTEM_NAMES = (
    "$recycle.bin", "__macosx", "desktop.ini", "lost+found", "system volume information",
    "thumbs.db",
)
IMAGE_SUFFIXES = (
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpe", ".jpeg", ".jpg", ".mpo", ".pgm",
    ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp",
)
# fmt: on


def is_image_name(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def is_video_name(name: str) -> bool:
    return name.lower().endswith(VIDEO_SUFFIXES)


def is_system_file(name: str) -> bool:
    """Whether an operating system, not a person, made this file or folder."""
    return name.startswith(".") or name.lower() in SYSTEM_NAMES


def files_under(folder: Path) -> list[str]:
    """Every file beneath a folder, as sorted relative paths. An empty folder ends with "/"."""
    found: list[str] = []

    def visit(path: Path, prefix: str, above: frozenset[Path]) -> None:
        if (real := path.resolve()) in above:  # a link back up
            return
        try:
            entries = [entry for entry in os.scandir(path) if not is_system_file(entry.name)]
        except PermissionError:
            if not prefix:
                raise
            logger.warning("%s may not be read, and is passed over.", path)
            return
        if prefix and not entries:
            found.append(prefix)
        for entry in entries:
            with suppress(OSError):  # a link that loops
                if entry.is_dir():
                    visit(Path(entry), f"{prefix}{entry.name}/", above | {real})
                elif entry.is_file() or not Path(entry).exists():  # a pipe would block for ever
                    found.append(prefix + entry.name)

    visit(folder, "", frozenset())
    return sorted(found)


def expand(paths: Iterable[str], videos: bool = False) -> tuple[list[str], list[str]]:
    """Return the images (and `videos`) that these files and folders hold, and the other files."""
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
                is_named = is_image_name(name) or (videos and is_video_name(name))
                (found if is_named or holds_image(file) else others).append(file)
        if len(found) == before:
            hint = " For videos, use `traffic-signs detect`." * any(map(is_video_name, others))
            raise UserError(f"{path} holds no images.{hint}")
    return found, others

"""Fetching the official GTSRB archives."""

import logging
import os
import shutil
from pathlib import Path

import pooch
from filelock import FileLock

from ..errors import UserError
from ..progress import Advance, progress

logger = logging.getLogger(__name__)

ADDRESS = "https://sid.erda.dk/public/archives/daaeac0d7ce1152aea9b61d9f1e19370/"
ARCHIVES = {
    "GTSRB_Final_Test_GT.zip": "f94e5a7614d75845c74c04ddb26b8796b9e483f43541dd95dd5b726504e16d6d",
    "GTSRB_Final_Test_Images.zip": (
        "48ba6fab7e877eb64eaf8de99035b0aaecfbc279bee23e35deca4ac1d0a837fa"
    ),
    "GTSRB_Final_Training_Images.zip": (
        "d32ac4b5fa9a1cbd1994768413902e8193599d9434cf0a8eb9cfd00a6d3a290c"
    ),
}
TIMEOUTS = 4, 20  # seconds to connect, and of silence


def download(folder: Path) -> None:
    """The archives reach `folder` only once all are whole, so half a data set is never read."""
    address = os.environ.get("TRAFFIC_SIGNS_DATA_URL", ADDRESS).rstrip("/") + "/"
    staging = folder / ".download"
    staging.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".download.lock"):
        for name in ARCHIVES:
            if not (folder / name).exists():
                _fetch(address, name, staging)
            elif pooch.file_hash(folder / name) != ARCHIVES[name]:
                raise UserError(
                    f"{folder / name} is not the published archive: its checksum differs. "
                    "Delete or move it, and try again."
                )
        for name in ARCHIVES:
            if not (folder / name).exists():
                (staging / name).replace(folder / name)
        shutil.rmtree(staging, ignore_errors=True)


def _fetch(address: str, name: str, staging: Path) -> None:
    logger.info(f"Fetching {address}{name}")
    pooch.get_logger().setLevel("ERROR")
    try:
        with progress("Downloading") as advance:
            downloader = pooch.HTTPDownloader(progressbar=_Bar(advance), timeout=TIMEOUTS)
            pooch.retrieve(address + name, ARCHIVES[name], name, staging, downloader=downloader)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or type(error).__name__
        if type(error) is ValueError:
            cause = "it arrived damaged: its checksum differs"
        raise UserError(
            f"Could not download {name} ({cause}). You can:\n"
            f"  - put {', '.join(ARCHIVES)} from {address} into {staging.parent}\n"
            "  - check the network, and try again\n"
            "  - run `traffic-signs demo`, which needs no data"
        ) from error


class _Bar:
    """Our progress bar, with the methods that pooch calls."""

    def __init__(self, advance: Advance) -> None:
        self.advance = advance
        self.total = self.done = 0

    def update(self, count: int) -> None:
        self.done += count
        if self.total:
            self.advance(min(self.done, self.total), self.total, f"{self.done / 1e6:.0f} MB")

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass

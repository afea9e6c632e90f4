"""What a run folder holds, and which run a command means."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..media.folders import is_system_file
from ..signs import SignClass
from ..storage import read_record, write_record
from .history import History

MODELS_DIR = Path("models")
DEMO_DIR = MODELS_DIR / "demo"
SHIPPED_DIR = Path(__file__).parents[1] / "shipped"
LATEST = "latest"

Identity = dict[str, Any]  # the recipe's settings by dotted key, and digests of what it starts from


@dataclass(frozen=True)
class Run:
    """run.json is written first, and says what the run is. result.json comes last."""

    folder: Path

    @cached_property
    def record(self) -> dict[str, Any]:
        if not self.is_started:
            raise UserError(f"{self.folder} holds no run. `traffic-signs train` makes one.")
        return read_record(self.folder / "run.json")

    @property
    def settings(self) -> Identity:
        return self.record["settings"]

    @property
    def classes(self) -> list[SignClass]:
        return [SignClass(*entry) for entry in self.record["classes"]]

    @property
    def data_dir(self) -> Path:
        """Where the data were, seen from the run, so that both can move together."""
        return Path(os.path.normpath(self.folder.resolve() / self.record["data_dir"]))

    @property
    def history(self) -> History:
        return History(self.folder / "history.csv")

    @property
    def is_started(self) -> bool:
        return (self.folder / "run.json").exists()

    @property
    def is_finished(self) -> bool:
        return (self.folder / "result.json").exists()

    @property
    def result(self) -> dict[str, Any]:
        return read_record(self.folder / "result.json")

    def check_is(self, identity: Identity) -> None:
        stored = self.settings
        differences = [
            f"  {key}: {stored.get(key)} there, {value} here"
            for key, value in identity.items()
            if stored.get(key) != value
        ]
        if differences:
            lead = f"{self.folder} holds another run. Choose another --model-dir, or match it:"
            raise UserError("\n".join([lead, *differences]))

    @contextmanager
    def claimed(self, identity: Identity, data_dir: Path, **details: Any) -> Iterator[None]:
        """Start or reopen the run, and keep any other `train` out of it."""
        from filelock import FileLock, Timeout  # slow to import, and `predict` has no use for it

        if set("*?[") & set(str(self.folder)):
            raise UserError(f"{self.folder}: TensorFlow cannot use a path with * ? or [ in it.")
        self.folder.mkdir(parents=True, exist_ok=True)
        strangers = [path for path in self.folder.iterdir() if not is_system_file(path.name)]
        if set(strangers) - {data_dir} and not self.is_started:
            raise UserError(f"{self.folder} holds other files. Choose an empty --model-dir.")
        try:
            lock = FileLock(self.folder / ".lock").acquire(timeout=0)
        except Timeout:
            raise UserError(f"Another `train` is at work in {self.folder}.") from None
        with lock:
            if not self.is_started:
                here, data = self.folder.resolve(), data_dir.resolve()
                way = Path(os.path.relpath(data, here)) if here.drive == data.drive else data
                record = {"settings": identity, "data_dir": way.as_posix(), **details}
                write_record(self.folder / "run.json", record)
            self.check_is(identity)
            yield

    def finish(self, result: dict[str, Any]) -> None:
        write_record(self.folder / "result.json", result | {"finished": time.time()})
        link = self.folder.parent / LATEST
        if link.parent.resolve() == MODELS_DIR.resolve() and (run := newest(link.parent)):
            # For file browsers alone, and Windows may forbid it: `find` does not read the link.
            with suppress(OSError):
                if link.is_symlink():
                    link.unlink()
                link.symlink_to(run.folder.name, target_is_directory=True)


def digest(identity: Identity) -> str:
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:8]


def folder_for(identity: Identity, preset: str | None) -> Path:
    """Named for the identity; a preset's name is only a label, so any label will do."""
    existing = sorted(MODELS_DIR.glob(f"*-{digest(identity)}"))
    return existing[0] if existing else MODELS_DIR / f"{preset or 'default'}-{digest(identity)}"


def newest(models_dir: Path = MODELS_DIR) -> Run | None:
    """The newest finished run, never the demo's."""
    runs = [Run(path.parent) for path in models_dir.glob("*/result.json")]
    real = [run for run in runs if not run.folder.is_symlink() and run.record["preset"] != "demo"]
    return max(real, key=lambda run: run.result["finished"], default=None)


def find(model_dir: str | Path | None) -> Run:
    """The finished run that a folder's name means; with no name, the newest or the shipped one."""
    if model_dir is None:
        return newest() or Run(SHIPPED_DIR)
    run = Run(Path(model_dir))
    if run.folder.name == LATEST and (run.folder.is_symlink() or not run.is_started):
        run = newest(run.folder.parent) or run
    if run.record and not run.is_finished:
        raise UserError(f"{run.folder} is not finished. Its `traffic-signs train` will resume it.")
    return run

"""A run's folder, and its files by name."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..earlier_settings import ADDED_SETTINGS
from ..errors import UserError
from ..media.folders import is_system_file
from ..signs import SignClass
from ..storage import read_record, write_record
from .history import History
from .seen import Seen

if TYPE_CHECKING:
    from ..config import Architecture

SHIPPED_DIR = Path(__file__).parents[1] / "shipped"

Identity = dict[str, Any]  # the recipe's settings by dotted key, and digests of what it starts from


def digest(identity: Identity) -> str:
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:8]


def _file(name: str) -> Any:
    return property(lambda run: run.folder / name)


def _if_there(path: Path) -> Path | None:
    return path if path.exists() else None


@dataclass(frozen=True)
class Run:
    """run.json is written first, and says what the run is. result.json comes last."""

    folder: Path

    record_file = _file("run.json")
    seen_file = _file("seen.npz")
    checkpoints = _file("checkpoints")
    classifier_file = _file("model.onnx")
    model_file = _file("model.json")
    locator_file = _file("locator.onnx")
    int8_classifier_file = _file("model.int8.onnx")
    int8_locator_file = _file("locator.int8.onnx")
    locator_dir = _file("locator")  # its checkpoints and history
    saved_model = _file("saved_model")
    report_file = _file("report.html")
    result_file = _file("result.json")

    @cached_property
    def record(self) -> dict[str, Any]:
        if not self.is_started:
            raise UserError(f"{self.folder} holds no run. `traffic-signs train` makes one.")
        return read_record(self.record_file)

    @cached_property
    def settings(self) -> Identity:
        """With the settings that are newer than the run filled in."""
        stored = self.record["settings"]
        return stored | {key: value for key, value in ADDED_SETTINGS.items() if key not in stored}

    @property
    def architecture(self) -> "Architecture":
        from ..config import Architecture

        return Architecture(
            **{key: self.settings[f"model.{key}"] for key in Architecture.model_fields}
        )

    @property
    def classes(self) -> list[SignClass]:
        return [SignClass(*entry) for entry in self.record["classes"]]

    @property
    def seen(self) -> Seen | None:
        """None for a run of format 1, until it has been opened beside its data."""
        return Seen.load(self.seen_file) if self.seen_file.exists() else None

    @property
    def is_named_for_itself(self) -> bool:
        """Whether `train` chose the folder's name, and not the user."""
        return self.folder.name.endswith(f"-{digest(self.record['settings'])}")

    @property
    def locating(self) -> "Run":
        """The run whose locator serves this one: itself, or else the shipped one."""
        return self if self.locator_file.exists() else Run(SHIPPED_DIR)

    @property
    def quickest_classifier(self) -> Path:
        return _if_there(self.int8_classifier_file) or self.classifier_file

    @property
    def quickest_locator(self) -> Path:
        return _if_there(self.locating.int8_locator_file) or self.locating.locator_file

    @property
    def is_shipped(self) -> bool:
        return self.folder == SHIPPED_DIR

    @property
    def data_dir(self) -> Path:
        """Where the data were, seen from the run, so that both can move together."""
        return Path(os.path.normpath(self.folder.resolve() / self.record["data_dir"]))

    @property
    def artwork_dir(self) -> Path | None:
        way = self.record.get("artwork_dir")
        return Path(os.path.normpath(self.folder.resolve() / way)) if way else None

    def way_to(self, folder: Path) -> str:
        here, there = self.folder.resolve(), folder.resolve()
        return (
            Path(os.path.relpath(there, here)) if here.drive == there.drive else there
        ).as_posix()

    @property
    def history(self) -> History:
        return History(self.folder / "history.csv")

    @property
    def is_started(self) -> bool:
        return self.record_file.exists()

    @property
    def is_finished(self) -> bool:
        return self.result_file.exists()

    @property
    def result(self) -> dict[str, Any]:
        return read_record(self.result_file)

    def differences(self, identity: Identity) -> list[str]:
        stored = self.settings
        return [
            f"  {key}: {stored.get(key)} there, {value} here"
            for key, value in identity.items()
            if stored.get(key) != value
        ]

    def check_is(self, identity: Identity) -> None:
        if differences := self.differences(identity):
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
                record = {"settings": identity, "data_dir": self.way_to(data_dir), **details}
                write_record(self.record_file, record)
            self.check_is(identity)
            yield

    def finish(self, result: dict[str, Any]) -> None:
        write_record(self.result_file, result | {"finished": time.time()})

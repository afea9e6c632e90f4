"""Finding the signs in files, and writing annotated copies and crops as it goes."""

import csv
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import count, groupby
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from ..errors import UserError
from ..inference.detector import Detector
from ..inference.results import Detection, Failure
from ..media import images
from ..media.folders import is_video_name
from ..media.geotags import Geotag
from ..reporting.annotation import annotate
from ..storage import check_replaceable, is_ours, write_whole

NAMES_FILE, NAMES_HEADINGS = "signnames.csv", "ClassId,SignName,Code"


class Result(NamedTuple):
    """A photo's signs, or those that have just passed in a video."""

    path: str
    signs: list[Detection]
    size: tuple[int, int] | None = None  # a photo's
    geotag: Geotag | None = None
    done: float = 1  # share of the file


class Detecting:
    """Raises UserError before any work, if an annotated copy would replace someone's file."""

    def __init__(
        self,
        detector: Detector,
        files: list[str],
        min_confidence: float,
        annotated: Path | None,
        crops: Path | None,
    ) -> None:
        self.detector, self.files, self.min_confidence, self.crops = (
            detector,
            files,
            min_confidence,
            crops,
        )
        self.copies = _copy_paths(files, annotated) if annotated else {}
        if crops:
            self._write_names(crops)

    def __iter__(self) -> Iterator[Result | Failure]:
        for is_video, group in groupby(self.files, is_video_name):
            files = list(group)
            if is_video:
                for path in files:
                    yield from self._video(path)
            else:
                yield from self._photos(files)

    def _photos(self, files: list[str]) -> Iterator[Result | Failure]:
        for path, outcome in zip(
            files, self.detector.detect_each(files, self.min_confidence), strict=True
        ):
            if isinstance(outcome, Failure):
                yield outcome
                continue
            photo, signs = outcome
            scale = photo.size[0] / photo.image.width
            if copy := self.copies.get(path):
                _save(annotate(photo.image, signs, scale), copy)
            for number, sign in enumerate(signs if self.crops else []):
                self._save_crop(photo.view(sign.box), sign, number)
            yield Result(path, signs, photo.size, photo.geotag)

    def _video(self, path: str) -> Iterator[Result | Failure]:
        from ..media.video import UnreadableVideo, Video, VideoWriter

        numbers = count()
        try:
            with ExitStack() as stack:
                video, writer = stack.enter_context(Video(path)), None
                for frame, in_view, passed in self.detector.follow(
                    video, path, self.min_confidence
                ):
                    if frame and (copy := self.copies.get(path)):
                        copy.parent.mkdir(parents=True, exist_ok=True)
                        writer = writer or stack.enter_context(
                            closing(VideoWriter(copy, video.rate))
                        )
                        writer.write(
                            frame._replace(image=annotate(frame.image, in_view, is_frame=True))
                        )
                    for sign, view in passed if self.crops else []:
                        self._save_crop(view, sign, next(numbers))
                    done = video.share(frame) if frame else 1
                    yield Result(path, [each.detection for each in passed], done=done)
        except UnreadableVideo as reason:
            yield Failure(path, str(reason))

    def _save_crop(self, view: Image.Image, sign: Detection, number: int) -> None:
        """Named so that namesakes stay apart, and `train` keeps one file's crops together."""
        assert self.crops and sign.path
        source = Path(sign.path)
        name = f"{source.stem[:100].lstrip('.')}-{zlib.crc32(bytes(source.resolve()))}_{number}.png"
        _save(
            view,
            self.crops / ("_unknown" if sign.class_id is None else _folder_name(sign.name)) / name,
        )

    def _write_names(self, folder: Path) -> None:
        """A folder cannot be called "km/h", so a table gives `train` the true names."""
        check_replaceable(folder / NAMES_FILE, NAMES_HEADINGS)
        table = io.StringIO()
        rows = ((_folder_name(sign.name), sign.name, sign.code) for sign in self.detector.classes)
        csv.writer(table).writerows(
            [
                NAMES_HEADINGS.split(","),
                *(row for row in rows if row[0] != row[1] and row[1][0].isalnum()),
            ]
        )
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(folder / NAMES_FILE, table.getvalue())


def without_outputs(files: list[str], *folders: Path | None) -> list[str]:
    """Leave out what an earlier call wrote into a folder among the inputs."""
    outputs = [folder.resolve() for folder in folders if folder]

    def is_output(path: Path) -> bool:
        return any(path.resolve().is_relative_to(each) for each in outputs) and is_ours(path)

    return [name for name in files if not is_output(Path(name))] or files


def _copy_paths(files: list[str], folder: Path) -> dict[str, Path]:
    """The copies keep the inputs' layout beneath the folder that those have in common."""
    sources = {name: Path(os.path.abspath(name)) for name in files}  # noqa: PTH100 (links keep their names)
    common = os.path.commonpath([path.parent for path in sources.values()])
    inputs, copies = {path.resolve() for path in sources.values()}, {}
    for name, source in sources.items():
        copy = folder / source.relative_to(common)
        suffixes = (".mp4",) if is_video_name(name) else (".jpg", ".jpeg", ".png")
        copies[name] = (
            copy if copy.suffix.lower() in suffixes else copy.with_name(copy.name + suffixes[0])
        )
        if copies[name].resolve() in inputs:
            raise UserError(f"--annotate {folder} would overwrite {name}. Choose another folder.")
        check_replaceable(copies[name])
    return copies


def _folder_name(class_name: str) -> str:
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]', "-", class_name).strip(". =+@-")[:100] or "sign"


def _save(image: Image.Image, path: Path) -> None:
    check_replaceable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, images.encode(image, "PNG" if path.suffix.lower() == ".png" else "JPEG"))

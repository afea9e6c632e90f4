"""All that a run learns from: real images, artwork and background photos."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np

from ..config import Config
from ..errors import UserError
from ..media import images
from ..media.boxes import as_boxes
from ..media.folders import files_under, is_image_name
from ..media.images import Photo, Pixels
from ..parallel import map_ahead
from . import map_scenes
from .dataset import Dataset, Scene, Split
from .decoding import image_id
from .listing import Note
from .synthetic import tiles
from .synthetic.artwork import Artwork, load_artwork
from .synthetic.camera import Tilt
from .synthetic.crops import CropMaker
from .synthetic.scenes import WindowMaker
from .synthetic.tiles import Tiles

T = TypeVar("T")

BACKGROUND_TILES = {"train": 9000, "valid": 300}  # at most; each takes 0.2 MB of disk
SYNTHETIC_VALIDATION = 2000  # images
VALIDATION_SEED = 2**31  # beyond any run's


@dataclass(frozen=True)
class Material:
    config: Config
    dataset: Dataset  # with the artwork's classes too
    artwork: Artwork | None
    backgrounds: list[Scene]

    @classmethod
    def gather(cls, config: Config, dataset: Dataset) -> "Material":
        """Read the artwork and the backgrounds that the settings name."""
        artwork = load_artwork(config.artwork, dataset) if config.artwork else None
        backgrounds, notes = (
            _list_backgrounds(config.backgrounds) if config.backgrounds else ([], [])
        )
        dataset = replace(dataset, notes=dataset.notes + notes)
        if artwork:
            dataset = replace(dataset, classes=artwork.classes, is_german=artwork.is_german)
        material = cls(config, dataset, artwork, backgrounds)
        if (
            len({*material.real("train").labels.tolist(), *(artwork.drawings if artwork else ())})
            < 2
        ):
            raise UserError(f"Training needs two classes or more. Found:\n{material.describe()}")
        return material

    def describe(self) -> str:
        lines = [f"Data: {self.dataset.describe() if self.dataset.splits else 'no real images'}"]
        if self.artwork:
            lines.append(f"Artwork: {self.artwork.describe()}")
            lines.append(f"Synthetic images: {self.synthetic_share:.0%} of the signs in each batch")
        if self.backgrounds:
            lines.append(
                f"Backgrounds: {self.config.backgrounds}: {len(self.backgrounds):,} photos"
            )
        return "\n".join(lines)

    def digests(self) -> dict[str, str | None]:
        ids = ascii(sorted(scene.image_id for scene in self.backgrounds)).encode()
        return {
            "data": self.dataset.digest[:16],
            "artwork": self.artwork.digest if self.artwork else None,
            "backgrounds": hashlib.sha256(ids).hexdigest()[:16] if self.backgrounds else None,
        }

    def real(self, split: str) -> Split:
        """Return the real crops of a split, which may be none."""
        return self.dataset.splits.get(split) or self._no_crops

    @property
    def synthetic_share(self) -> float:
        if not self.artwork:
            return 0
        return self.config.synthetic.share if len(self.real("train")) else 1

    @property
    def images_per_epoch(self) -> int:
        real = len(self.real("train"))
        drawn = (
            len(self.artwork.drawings) * self.config.synthetic.images_per_class
            if self.artwork
            else 0
        )
        return max(drawn, real and round(real / (1 - self.synthetic_share)))

    @property
    def boxed_signs(self) -> int:
        return int(self.real("train").is_cut.sum())

    @cached_property
    def synthetic_validation(self) -> Split:
        rng = np.random.default_rng(VALIDATION_SEED)
        return self.crop_maker("valid").split(SYNTHETIC_VALIDATION, rng)

    def crop_maker(self, split: str, false_alarms: Pixels | None = None) -> CropMaker:
        unknown = self.dataset.unknown.get(split, self._no_crops).images()
        if false_alarms is not None:
            unknown = np.concatenate([unknown, false_alarms])
        dataset, config = self.dataset, self.config
        return CropMaker(
            config.model.image_size, dataset.classes, dataset.is_german, self._tilt,
            self.artwork, self._tiles[split], unknown,
        )  # fmt: skip

    def window_maker(self, split: str, false_alarms: Pixels | None = None) -> WindowMaker:
        crops = self.real(split) or self.real("train")
        seed = self.config.seed if split == "train" else VALIDATION_SEED
        return WindowMaker(
            self._tiles[split],
            crops,
            self.artwork,
            self._tilt,
            seed,
            self._no_crops.images() if false_alarms is None else false_alarms,
        )

    def map_photos(
        self, action: Callable[[Scene, Photo], T], split: str, most: int | None = None
    ) -> Iterator[T]:
        """Call `action` on a split's scenes and the background photos, `most` of each at most."""

        def on_background(scene: Scene) -> T:
            return action(scene, images.read(scene.name))

        def thinned(scenes: list[Scene]) -> list[Scene]:
            return scenes[:: max(1, -(-len(scenes) // most)) if most else 1]

        if scenes := self.dataset.scenes.get(split):
            yield from map_scenes(action, self.dataset, thinned(scenes))
        yield from map_ahead(on_background, thinned(self.backgrounds if split == "train" else []))

    @cached_property
    def _tiles(self) -> dict[str, Tiles]:
        def cut(split: str, budget: int) -> Tiles:
            photos = len(self.dataset.scenes.get(split, [])) + len(self.backgrounds) * (
                split == "train"
            )
            each = max(1, budget // max(1, photos))
            most = None if split == "train" else budget
            found = self.map_photos(
                lambda scene, photo: tiles.cut(scene, photo.image, each), split, most
            )
            return Tiles(chain.from_iterable(found))

        return {split: cut(split, budget) for split, budget in BACKGROUND_TILES.items()}

    @property
    def _tilt(self) -> Tilt:
        return Tilt(self.config.synthetic.tilt, self.config.synthetic.tilted)

    @cached_property
    def _no_crops(self) -> Split:
        size = self.config.model.image_size
        return Split.in_memory(np.empty((0, size, size, 3), np.uint8), np.empty(0, np.int64), "")


def _list_backgrounds(folder: Path) -> tuple[list[Scene], list[Note]]:
    if not folder.is_dir():
        raise UserError(f"{folder}: no such folder of backgrounds.")

    def check(path: Path) -> Scene | str:
        try:
            images.read(content := path.read_bytes(), enough=1)
        except (OSError, images.UnreadableImage) as reason:
            return f"{path} ({reason})"
        return Scene(str(path), "", image_id(content), as_boxes([]), np.empty(0, np.int64))

    found = list(
        map_ahead(check, (folder / name for name in files_under(folder) if is_image_name(name)))
    )
    scenes = [each for each in found if isinstance(each, Scene)]
    if not scenes:
        raise UserError(f"{folder} holds no photos that can be read.")
    unreadable = [each for each in found if isinstance(each, str)]
    return scenes, [Note("Unreadable backgrounds, left out", unreadable)] if unreadable else []

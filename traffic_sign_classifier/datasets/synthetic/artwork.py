"""A folder of drawings: an SVG or PNG a class, or a folder of them."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import resvg_py
from PIL import Image

from ... import signs
from ...errors import UserError
from ...media import images
from ...media.folders import files_under, is_image_name
from ...parallel import map_ahead
from ...signs import SignClass
from ..dataset import Dataset
from ..listing import RESERVED, Note, natural_order, tidy_label
from .camera import with_stroke
from .clutter import Rng

SIDE = 128
MAX_SVG_BYTES = 10**7
OFFICIAL_NUMBER = re.compile(r"\d{3,4}(\.\d)?(-[\d,]+)?")


@dataclass
class Drawing:
    image: Image.Image  # RGBA, cut to the sign
    strokes: dict[int, Image.Image] = field(default_factory=dict)

    def variant(self, rng: Rng) -> Image.Image:
        """Return the drawing, or a copy with thicker or thinner strokes."""
        change = (0, 0, 0, 1, 1, -1, -1)[rng.integers(7)]
        if change not in self.strokes:
            self.strokes[change] = with_stroke(self.image, change) if change else self.image
        return self.strokes[change]


@dataclass(frozen=True)
class Artwork:
    folder: Path
    classes: list[SignClass]  # the real data's, then those that are only drawn
    is_german: bool
    drawings: dict[int, list[list[Drawing]]]  # by place in `classes`, then by folder
    unknown: list[list[Drawing]]  # signs of no class, by folder
    digest: str
    notes: list[Note]

    def describe(self) -> str:
        count = sum(len(group) for groups in self.drawings.values() for group in groups)
        others = sum(map(len, self.unknown))
        line = f"{self.folder}: {count:,} drawings of {len(self.drawings)} classes"
        return "\n  ".join(
            [line + f", and {others:,} of no class" * bool(others), *map(str, self.notes)]
        )

    def choose(self, rng: Rng) -> tuple[Image.Image, int]:
        """Return a drawing and its label. A class counts once for each folder, up to three."""
        label = self._labels[rng.integers(len(self._labels))]
        return pick(self.drawings[label], rng), label

    @cached_property
    def _labels(self) -> list[int]:
        return [label for label, groups in self.drawings.items() for _ in groups[:3]]


def pick(groups: list[list[Drawing]], rng: Rng) -> Image.Image:
    """Every folder is as likely, so that many variants cannot crowd out the one true drawing."""
    drawings = groups[rng.integers(len(groups))]
    return drawings[rng.integers(len(drawings))].variant(rng)


def load_artwork(folder: Path, real: Dataset) -> Artwork:
    """Read the drawings, and match their classes to those of the `real` data, which may be none.

    Files that are named by German official numbers get the catalogue's classes.
    """
    if not folder.is_dir():
        raise UserError(f"{folder}: no such artwork folder.")
    names = [
        name for name in files_under(folder) if name.lower().endswith(".svg") or is_image_name(name)
    ]
    while len(outer := {name.rpartition("/")[0].partition("/")[0] for name in names}) == 1:
        if not (title := outer.pop()) or _find(title, real.classes) is not None:
            break
        folder, names = folder / title, [name.partition("/")[2] for name in names]

    digest, unreadable = hashlib.sha256(), []
    by_folder: dict[str, list[Drawing]] = defaultdict(list)
    for name, image in zip(names, map_ahead(lambda name: _read(folder / name), names), strict=True):
        if isinstance(image, str):
            unreadable.append(f"{name} ({image})")
            continue
        digest.update(ascii(name).encode() + (folder / name).read_bytes())
        by_folder[name.rpartition("/")[0] or name.rpartition(".")[0]].append(Drawing(image))
    if not by_folder:
        raise UserError(
            f"{folder} holds no drawings. It needs an SVG or PNG file for each class. "
            + "".join(unreadable[:1])
        )

    titles = {
        place: place.partition("/")[0].strip() for place in sorted(by_folder, key=natural_order)
    }
    is_german = _is_german(set(titles.values()), real)
    classes = list(real.classes)
    # Real folders may be named by official numbers too. GTSRB's numbers are not those.
    own = {
        title
        for title in titles.values()
        if not real.is_german and _find(title, classes) is not None
    }
    if is_german:
        drawn = {signs.with_code(title) for title in titles.values() if title not in own}
        for sign in signs.CATALOGUE:
            if sign in drawn:
                _place(sign.name, classes, sign.id if real.is_german or not real.classes else None)
    drawings: dict[int, list[list[Drawing]]] = defaultdict(list)
    unknown: dict[str, list[Drawing]] = defaultdict(list)
    for place, title in titles.items():
        if title.lower() in RESERVED:
            unknown[place] += by_folder[place]
        elif title in own:
            drawings[_place(title, classes)].append(by_folder[place])
        elif is_german and (german := signs.with_code(title)):
            drawings[_place(german.name, classes)].append(by_folder[place])
        elif is_german and OFFICIAL_NUMBER.fullmatch(title):  # a board, a plate or a road marking
            unknown[""] += by_folder[place]
        else:
            drawings[_place(title, classes)].append(by_folder[place])
    notes = [Note("Unreadable drawings, left out", unreadable)] if unreadable else []
    is_german = real.is_german if real.classes else is_german
    return Artwork(
        folder,
        classes,
        is_german,
        dict(drawings),
        list(unknown.values()),
        digest.hexdigest()[:16],
        notes,
    )


def _is_german(titles: set[str], real: Dataset) -> bool:
    """Other countries number their signs from 101 too, but without variants such as 274-50."""
    known = [title for title in titles if signs.with_code(title)]
    is_telling = any("-" in title and title in signs.BY_CODE for title in known)
    return real.is_german or (is_telling and len(known) >= len(titles) / 3)


def _find(title: str, classes: list[SignClass]) -> int | None:
    label = tidy_label(title)
    fitting = (
        i
        for i, sign in enumerate(classes)
        if label in (tidy_label(sign.name), str(sign.id), sign.name.removeprefix("Class "))
    )
    return next(fitting, None)


def _place(title: str, classes: list[SignClass], class_id: int | None = None) -> int:
    """Find the class by its name or number, or add it."""
    if (place := _find(title, classes)) is not None:
        return place
    label = tidy_label(title)
    if label.isdecimal():
        class_id, title = int(label), f"Class {label}"
    elif class_id is None:
        has_codes = any(sign.code for sign in classes)  # the catalogue's numbers are taken
        class_id = max([len(signs.CATALOGUE) * has_codes, *(sign.id + 1 for sign in classes)])
    classes.append(signs.sign_class(class_id, title))
    return len(classes) - 1


def _read(path: Path) -> Image.Image | str:
    """Returns the reason in place of a drawing that cannot be read."""
    try:
        content = path.read_bytes()
        if path.suffix.lower() == ".svg":
            if len(content) > MAX_SVG_BYTES:
                return "over the limit of 10 MB"
            content = bytes(
                resvg_py.svg_to_bytes(
                    svg_path=str(path),
                    width=2 * SIDE,
                    height=2 * SIDE,
                    dpi=96,
                    skip_system_fonts=b"<text" not in content,
                )
            )
        image = images.read_transparent(content)
    except (OSError, ValueError, images.UnreadableImage) as error:
        return str(error)
    if not (box := image.getbbox()):
        return "it is blank"
    image = image.crop(box)
    image.thumbnail((SIDE, SIDE))
    return image

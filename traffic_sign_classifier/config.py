"""Typed, validated settings. Their values, and what each one means, are in configs.yml."""

import difflib
import math
import os
import reprlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from .earlier_settings import ADDED_SETTINGS, CHANGED_IN_PRESETS, CHANGED_SETTINGS
from .errors import UserError
from .yaml_text import parse_yaml

PACKAGED_CONFIGS = Path(__file__).with_name("configs.yml")
MAX_FILE_BYTES = 100_000

Fraction = Annotated[float, Field(ge=0, le=1)]
FractionBelowOne = Annotated[float, Field(ge=0, lt=1)]
Channels = Annotated[int, Field(ge=1, le=1024)]
Folder = Annotated[Path, BeforeValidator(lambda name: Path(str(name)).expanduser())]
ClassPair = Annotated[list[int | str], Field(min_length=2, max_length=2)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class Architecture(Section):
    image_size: int = Field(ge=16, le=256)
    trim: int = Field(ge=0)
    log_pixels: bool
    layer: Literal["plain", "bottleneck"]
    stem_channels: Channels
    stem_kernel: int = Field(ge=1, le=11)
    stem_stride: int = Field(ge=1, le=4)
    stem_pool: bool
    blocks: list[Annotated[int, Field(ge=1, le=64)]] = Field(min_length=1, max_length=6)
    growth: Channels
    compression: float = Field(gt=0, le=1)
    head_channels: int = Field(ge=0, le=4096)
    pooling: Literal["average", "max"]
    dropout: FractionBelowOne

    @property
    def trimmed_size(self) -> int:
        return self.image_size - 2 * self.trim

    @model_validator(mode="after")
    def _trim_leaves_the_sign(self) -> Self:
        if self.trim > self.image_size // 4:
            raise ValueError(f"trim must be at most {self.image_size // 4}, a quarter of the size")
        return self


class Augment(Section):
    flips: bool
    near_flips: bool
    balance: Fraction
    rotation: float = Field(ge=0, le=180)
    zoom: Fraction
    stretch: Fraction
    tight: Fraction
    askew: Fraction
    shift: float = Field(ge=0, le=0.5)
    brightness: Fraction
    contrast: Fraction
    saturation: Fraction
    exposure: Fraction
    tint: Fraction
    blur: Fraction
    sharpen: Fraction
    glare: Fraction
    shadow: Fraction
    erase: Fraction
    non_signs: float = Field(ge=0, le=0.3)
    unknown_signs: float = Field(ge=0, le=0.3)


class Symmetries(Section):
    left_right: list[int | str | ClassPair]
    top_bottom: list[int | str | ClassPair]
    half_turn: list[int | str | ClassPair]


class Validation(Section):
    fraction: float | None = Field(ge=0, le=0.5)
    min_tracks: int = Field(ge=2)


class Synthetic(Section):
    share: float = Field(gt=0, lt=1)
    images_per_class: int = Field(ge=1, le=10**6)
    tilt: float = Field(ge=0, le=180)
    tilted: Fraction


class LocatorRecipe(Section):
    epochs: float = Field(ge=0, le=100_000)
    min_steps: int = Field(ge=0, le=10**8)
    max_steps: int = Field(ge=1, le=10**8)
    batch_size: int = Field(ge=2, le=1024)
    learning_rate: float = Field(gt=0)
    weight_decay: Fraction

    def total_steps(self, signs: int) -> int:
        steps = max(self.min_steps, math.ceil(self.epochs * signs / self.batch_size))
        return min(steps, self.max_steps) if self.epochs else 0


class Config(Section):
    preset: str | None
    epochs: float = Field(gt=0, le=100_000)
    min_steps: int = Field(ge=0, le=10**8)
    batch_size: int = Field(ge=2, le=8192)
    optimizer: Literal["muon", "adam"]
    learning_rate: float = Field(gt=0)
    schedule: Literal["linear", "constant"]
    weight_decay: Fraction
    label_smoothing: FractionBelowOne
    decline_weight: float = Field(gt=0, le=10)
    seed: int = Field(ge=0, lt=2**31)
    model: Architecture
    augment: Augment
    symmetries: Symmetries
    validation: Validation
    synthetic: Synthetic
    locator: LocatorRecipe
    data_dir: Folder
    artwork: Folder | None
    backgrounds: Folder | None
    model_dir: Folder | None
    init_from: Folder | None
    precision: Literal["auto", "float32", "bfloat16"]
    checkpoint_seconds: float = Field(gt=0)
    summary_steps: int = Field(ge=1)
    overrides: list[str] = Field(default=[], exclude=True)  # what changed configs.yml, in words

    def recipe(self) -> dict[str, Any]:
        """The settings that make a run what it is, by dotted key."""
        paths = {"data_dir", "model_dir", "init_from", "artwork", "backgrounds"}
        incidental = {"preset", "precision", "checkpoint_seconds", "summary_steps"}
        return _flatten(self.model_dump(exclude=paths | incidental))

    def in_format_1(self) -> Self:
        """Return what the same command meant then. Values that the user chose stay."""
        values = _flatten(self.model_dump())
        chosen = {change.partition("=")[0] for change in self.overrides}
        changed = CHANGED_SETTINGS | CHANGED_IN_PRESETS.get(self.preset, {})
        for key, (then, now) in changed.items():
            if values[key] == now and key not in chosen:
                values[key] = then
        return self.model_validate(_nest(values) | {"overrides": self.overrides})

    def data_options(self) -> dict[str, Any]:
        """What `load_dataset` needs to size and split data as this recipe does."""
        return {"image_size": self.model.image_size, **self.validation.model_dump()}

    def total_steps(self, training_images: int) -> int:
        return max(self.min_steps, math.ceil(self.epochs * training_images / self.batch_size))


def load_config(config: str | Path | None = None, /, **overrides: Any) -> Config:
    """configs.yml, then its preset, then the file `config`, then keyword overrides.

    For example: `load_config(preset="fast", seed=1, model={"growth": 48})`.
    """
    base_file = os.environ.get("TRAFFIC_SIGNS_CONFIGS", str(PACKAGED_CONFIGS))
    base, own = _read(Path(base_file)), _read(Path(config)) if config else {}
    presets = (base.pop("presets", None) or {}) | (own.get("presets") or {})
    has_presets = own.pop("presets", None)
    base, own, overrides = ADDED_SETTINGS | _flatten(base), _flatten(own), _flatten(overrides)
    if has_presets and own.keys() >= _keys(Config) - ADDED_SETTINGS.keys():
        # A whole copy stands in for configs.yml.
        base_file, base, own = str(config), ADDED_SETTINGS | own, {}
    asked = own | overrides

    preset = (base | asked).get("preset")
    if str(preset).lower() in ("none", "default"):
        preset = None
    elif not isinstance(presets.get(str(preset)), dict):
        raise UserError(f"Unknown preset '{preset}'. {_nearest(str(preset), map(str, presets))}")
    layers = [
        (base_file, base),
        (f"preset {preset}", _flatten(presets[str(preset)]) if preset else {}),
        (str(config), own),
        ("Override", overrides | {"preset": preset}),
    ]

    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for origin, layer in layers:
        if unknown := sorted(layer.keys() - _keys(Config)):
            hint = _nearest(unknown[0], _keys(Config))
            raise UserError(f"{origin}: unknown setting '{unknown[0]}'. {hint}")
        values |= layer
        origins |= dict.fromkeys(layer, origin)
        for section in "", "locator.":
            if f"{section}epochs" in layer and f"{section}min_steps" not in layer:
                values[f"{section}min_steps"] = 0  # whoever asks for one epoch gets one epoch

    changes = [f"preset {preset}"] if preset else []
    changes += [f"{key}={value}" for key, value in asked.items() if key != "preset"]
    try:
        return Config.model_validate(_nest(values) | {"overrides": changes})
    except ValidationError as error:
        raise UserError(_explain(error.errors()[0], origins, base_file)) from None


def parse_assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise UserError(f"--set {text}: write KEY=VALUE, as in --set model.growth=48")
    return key.strip(), parse_yaml(value, f"--set {key}")


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise UserError(f"{path}: no such settings file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_FILE_BYTES:,} bytes for settings.")
    settings = parse_yaml(path.read_bytes(), str(path)) or {}
    if not isinstance(settings, dict) or not isinstance(settings.get("presets") or {}, dict):
        raise UserError(f"{path} must hold lines of 'key: value', with a space after the colon.")
    return settings


def _keys(section: type[Section], prefix: str = "") -> set[str]:
    keys = set()
    for name, field in section.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            keys |= _keys(field.annotation, f"{name}.")
        elif not field.exclude:
            keys.add(prefix + name)
    return keys


def _flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        name = prefix + str(key).lower().replace("-", "_")
        if value is None and any(known.startswith(f"{name}.") for known in _keys(Config)):
            continue  # a section with every line commented out
        flat |= _flatten(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
    return flat


def _nest(flat: Mapping[str, Any]) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key, value in flat.items():
        section, _, name = key.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[name] = value
    return nested


def _nearest(word: str, choices: Iterable[str]) -> str:
    def likeness(choice: str) -> float:
        spellings = choice, choice.rpartition(".")[2]
        return max(difflib.SequenceMatcher(None, word, each).ratio() for each in spellings)

    return f"Did you mean '{max(sorted(choices), key=likeness, default='default')}'?"


def _explain(error: ErrorDetails, origins: Mapping[str, str], base_file: str) -> str:
    place = [str(part) for part in error["loc"]]
    key = place[0] if place[0] in origins else ".".join(place[:2])
    if error["type"] == "missing":
        return f"{base_file}: the setting '{key}' is missing."
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}."
    wanted = error["msg"].removeprefix("Input ")
    return f"{origins[key]}: {key} {wanted}, not {reprlib.repr(error['input'])}."

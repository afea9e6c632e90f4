"""Train a DenseNet on traffic signs, and find and name signs in photos and videos."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .config import load_config
    from .datasets import load_dataset
    from .errors import UserError
    from .inference.classifier import Classifier
    from .inference.detector import Detector
    from .workflows.train import train

__all__ = ["Classifier", "Detector", "UserError", "load_config", "load_dataset", "train"]

# Imported on first use, so that `--help` answers at once.
_MODULES = {
    "Classifier": ".inference.classifier",
    "Detector": ".inference.detector",
    "UserError": ".errors",
    "load_config": ".config",
    "load_dataset": ".datasets",
    "train": ".workflows.train",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)

"""What the settings were in earlier releases, so that their runs stay known for their own."""

from typing import Any

# What a run, or a copy of configs.yml, gets for a setting that is newer than itself.
# Every new setting needs a line here.
ADDED_SETTINGS: dict[str, Any] = {
    "artwork": None,
    "backgrounds": None,
    "decline_weight": 1.0,
    "model.head_channels": 0,
    "model.pooling": "average",
    "augment.tight": 0.0,
    "augment.askew": 0.0,
    "augment.unknown_signs": 0.04,
    "synthetic.share": 0.5,
    "synthetic.images_per_class": 300,
    "synthetic.tilt": 30,
    "synthetic.tilted": 0.15,
    "locator.epochs": 20,
    "locator.min_steps": 1500,
    "locator.max_steps": 12000,
    "locator.batch_size": 16,
    "locator.learning_rate": 4e-3,
    "locator.weight_decay": 0.1,
}

# The values of configs.yml that have changed since format 1: then, and now.
CHANGED_SETTINGS: dict[str, tuple[Any, Any]] = {
    "epochs": (11, 10),
    "weight_decay": (0.1, 0.05),
    "decline_weight": (1.0, 0.5),
    "model.blocks": ([3, 2, 3], [2, 3, 4]),
    "model.head_channels": (0, 256),
    "model.pooling": ("average", "max"),
    "augment.tight": (0.0, 0.15),
    "validation.fraction": (0.05, None),
    "locator.weight_decay": (0.1, 0.03),
}
CHANGED_IN_PRESETS: dict[str | None, dict[str, tuple[Any, Any]]] = {
    "fast": {
        "augment.rotation": (10, 7),
        "augment.zoom": (0.12, 0.08),
        "augment.shift": (0.07, 0.05),
    },
    "best": {"validation.min_tracks": (30, 60)},
}

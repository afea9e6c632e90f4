"""Runs: what a run's folder holds, and which run a command means."""

from .lookup import DEMO_DIR, MODELS_DIR, all_runs, find, link_latest, newest
from .run import SHIPPED_DIR, Identity, Run, digest

__all__ = [
    "DEMO_DIR", "MODELS_DIR", "SHIPPED_DIR", "Identity", "Run", "all_runs", "digest", "find",
    "link_latest", "newest",
]  # fmt: skip

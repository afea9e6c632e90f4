"""The runs under models/, side by side."""

from typing import Any

from .. import runs


def compare_runs() -> list[dict[str, Any]]:
    """Return a row a run: its state, scores and time, and the settings in which runs differ."""
    found = runs.all_runs()
    keys = found[0].settings if found else {}
    differing = [key for key in keys if len({repr(run.settings.get(key)) for run in found}) > 1]
    rows = []
    for run in found:
        result = run.result if run.is_finished else {"scores": {}}
        valid, test = (result["scores"].get(split, {}) for split in ("valid", "test"))
        rows.append({
            "run": run.folder.as_posix(),
            "state": "finished" if run.is_finished else "unfinished",
            "valid_accuracy": valid.get("accuracy"),
            "test_accuracy": test.get("accuracy"),
            "map50": test.get("map50", valid.get("map50")),
            "training_seconds": result.get("training_seconds"),
            "settings": {key: run.settings.get(key) for key in differing},
        })  # fmt: skip
    return rows

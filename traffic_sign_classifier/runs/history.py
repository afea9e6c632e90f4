"""A run's history.csv: losses and validation scores, by step."""

import csv
from pathlib import Path

from ..storage import write_whole

COLUMNS = ("step", "loss", "valid_loss", "valid_accuracy")


class History:
    def __init__(self, path: Path | None) -> None:
        """With no path nothing is kept, which suits a worker that is not the chief."""
        self.path = path

    def rewind(self, step: int) -> None:
        """Forget what came after the checkpoint from which a run resumes."""
        if self.path:
            kept = [line for line in self._lines()[1:] if int(line.split(",")[0]) <= step]
            write_whole(self.path, "\n".join([",".join(COLUMNS), *kept, ""]))

    def add(self, step: int, **values: float) -> None:
        if self.path:
            cells = [f"{values[name]:.6g}" if name in values else "" for name in COLUMNS[1:]]
            with self.path.open("a") as file:
                print(step, *cells, sep=",", file=file)

    def curve(self, column: str) -> dict[int, float]:
        rows = csv.DictReader(self._lines())
        return {int(row["step"]): float(row[column]) for row in rows if row[column]}

    def _lines(self) -> list[str]:
        """Whole lines only: a kill may have cut the last one short."""
        return self.path.read_text().split("\n")[:-1] if self.path and self.path.exists() else []

"""Which images a run has seen, so that none of them is ever scored as if it were new."""

import io
import zipfile
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..storage import write_whole


class Seen(NamedTuple):
    """The ids of image files."""

    trained: NDArray[np.int64]  # by this run, or by one that it started from
    held_out: NDArray[np.int64]

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with np.load(path) as arrays:
                return cls(**arrays)
        except (ValueError, EOFError, TypeError, zipfile.BadZipFile) as error:
            raise UserError(f"{path} is damaged. Restore it from a copy.") from error

    def save(self, path: Path) -> None:
        file = io.BytesIO()
        np.savez(file, **self._asdict())
        write_whole(path, file.getvalue())

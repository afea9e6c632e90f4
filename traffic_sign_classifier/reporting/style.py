"""What all figures have in common."""

import io
import warnings
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from ..storage import MARK
from ..terminal import printable

BLUE, ORANGE, GREEN, GREY = "#1f5fa8", "#e08a1e", "#2a9d57", "#8a8f98"
STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "text.parse_math": False,  # a "$" in a class or file name stays one
    "svg.fonttype": "none",  # text stays text
}
styled = mpl.rc_context(STYLE)


class Picture(Figure):
    """A figure that needs no pyplot, and shows itself in a notebook."""

    def png(self) -> bytes:
        return self._saved("png", {"Software": MARK})

    def svg(self) -> str:
        """Return the `<svg>` element, which serves both as a file and within a page."""
        text = self._saved("svg", dict.fromkeys(["Creator", "Date", "Format", "Type"])).decode()
        return text[text.index("<svg") :]

    def _saved(self, kind: str, metadata: dict[str, Any]) -> bytes:
        buffer = io.BytesIO()
        with warnings.catch_warnings(), mpl.rc_context(STYLE):
            warnings.filterwarnings("ignore", "Glyph .* missing")
            self.savefig(buffer, format=kind, dpi=110, metadata=metadata)
        return buffer.getvalue()

    _repr_png_ = png


def short(name: str, most: int = 52) -> str:
    name = printable(name)
    return name if len(name) <= most else name[: most - 1] + "…"

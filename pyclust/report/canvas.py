"""What all charts share: their look, and becoming inline SVG."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, GREY = "#1f2933", "#66707c"
_STYLE: Any = {
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "pyclust",  # the same chart gives the same bytes
    "text.parse_math": False,  # dollar signs are text
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#c5cbd3",
    "axes.labelcolor": INK,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 9),
    "xtick.color": GREY,
    "ytick.color": GREY,
}


@contextmanager
def chart(width: float, height: float) -> Iterator[tuple[Axes, io.StringIO]]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure, svg = Figure((width, height), layout="constrained"), io.StringIO()
        yield figure.add_subplot(), svg
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )


def element(svg: io.StringIO) -> str:
    document = svg.getvalue()
    return document[document.index("<svg") :]

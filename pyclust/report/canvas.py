"""What all charts share: their look, and becoming SVG or PNG.

Only this file imports matplotlib, and only to draw, because that takes a quarter of a second.
"""

import io
import logging
import threading
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from pyclust.report.options import ChartFormat

if TYPE_CHECKING:
    import matplotlib.axes

    Axes = matplotlib.axes.Axes
else:
    Axes = Any

INK, GREY = "#1f2933", "#66707c"
_STYLE: Any = {
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "pyclust",  # the same chart gives the same bytes
    "text.parse_math": False,  # dollar signs are text
    "text.usetex": False,
    "text.color": INK,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#c5cbd3",
    "axes.labelcolor": INK,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 9),
    "legend.frameon": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
}
_CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans SC", "Source Han Sans SC", "PingFang SC"),
    *("Hiragino Sans GB", "Microsoft YaHei", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "SimHei"),
    *("Droid Sans Fallback", "Arial Unicode MS"),
)
_DOTS_PER_INCH = 160
_LEGEND_LINES = 25  # per column
# The style is global to matplotlib, and a flow's tasks may draw at the same time.
_DRAWING = threading.Lock()


@dataclass(frozen=True)
class Chart:
    """It is drawn only when it is asked for."""

    title: str
    size: tuple[float, float]  # in inches
    draw: Callable[[Axes], None]
    # Colours by their meaning. A file shows them, where a page has its own legend.
    legend: Mapping[str, str] = field(default_factory=dict)

    def inline(self) -> Markup:
        """An SVG element for a page."""
        document = self._drawn("svg", stands_alone=False).decode()
        return Markup(document[document.index("<svg") :])  # matplotlib has escaped the text

    def file(self, format: ChartFormat) -> bytes:
        """With its title and legend."""
        return self._drawn(format, stands_alone=True)

    def _drawn(self, format: ChartFormat, *, stands_alone: bool) -> bytes:
        import matplotlib
        from matplotlib.figure import Figure

        style = _STYLE | ({"font.family": _raster_fonts()} if format == "png" else {})
        unsaid = ["Creator", "Date", "Format", "Type"] if format == "svg" else ["Software"]
        with _DRAWING, matplotlib.rc_context(style), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure, output = Figure(self.size, layout="constrained"), io.BytesIO()
            self.draw(axes := figure.add_subplot())
            if stands_alone:
                self._caption(axes)
            figure.savefig(
                output,
                format=format,
                dpi=_DOTS_PER_INCH,
                bbox_inches="tight" if stands_alone else None,
                metadata=dict.fromkeys(unsaid),
            )
        return output.getvalue()

    def _caption(self, axes: Axes) -> None:
        """Outside the figure, which grows to hold it."""
        figure = axes.figure
        figure.text(0.01, 1.01, self.title, va="bottom", size=12, weight="bold")
        if self.legend:
            dots = [axes.plot([], [], "o", color=colour)[0] for colour in self.legend.values()]
            columns = -(-len(dots) // _LEGEND_LINES)
            figure.legend(dots, self.legend, loc="upper left", bbox_to_anchor=(1, 1), ncols=columns)


@cache
def _raster_fonts() -> list[str]:
    """matplotlib's own font, and after it one for Chinese, Japanese and Korean if there is any."""
    from matplotlib.font_manager import fontManager

    # It would complain on the terminal of each font that has no bold.
    logging.getLogger("matplotlib.font_manager").addFilter(
        lambda it: "font weight" not in str(it.msg)
    )
    installed = {font.name for font in fontManager.ttflist}
    return ["DejaVu Sans", *[name for name in _CJK_FONTS if name in installed][:1]]


def whole_ticks(axes: Axes) -> None:
    """Along the bottom."""
    axes.locator_params("x", nbins=12, integer=True, min_n_ticks=1)

"""The house style, and the pieces of figures that studies share."""

from cetalab.plotting.captions import explain, letter_panels
from cetalab.plotting.confusion import plot_confusion
from cetalab.plotting.legends import legend, legend_above
from cetalab.plotting.style import (
    COLOURS,
    LINES,
    MARKERS,
    PAGE_WIDTH,
    axes_or_new,
    colours,
    markers,
    panels,
    use_style,
)

__all__ = [
    "COLOURS",
    "LINES",
    "MARKERS",
    "PAGE_WIDTH",
    "axes_or_new",
    "colours",
    "explain",
    "legend",
    "legend_above",
    "letter_panels",
    "markers",
    "panels",
    "plot_confusion",
    "use_style",
]

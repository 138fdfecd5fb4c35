"""Keys whose marks are large enough to read, however small they are in the figure."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend_handler import HandlerTuple
from matplotlib.lines import Line2D

IN_A_ROW = {tuple: HandlerTuple(ndivide=None, pad=0)}


def mark(colour: Any, marker: str = "o", **look: Any) -> Line2D:
    return Line2D([], [], **{"color": colour, "marker": marker, "ls": "", "ms": 4, **look})


def marks(colours: Sequence[Any]) -> tuple[Line2D, ...]:
    """One entry for things that take these colours in turn."""
    return tuple(mark(colour, ms=3.5) for colour in colours)


def line(colour: Any, **look: Any) -> Line2D:
    return Line2D([], [], **{"color": colour, "lw": 1, **look})


def above_panel(ax: Axes, key: Mapping[str, Any], *, columns: int = 4) -> None:
    """On the right, which leaves the left for the panel's title."""
    ax.legend(
        list(key.values()),
        list(key),
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=columns,
        borderaxespad=0,
        columnspacing=1.2,
        handletextpad=0.4,
        handler_map=IN_A_ROW,
    )


def above_figure(figure: Figure, key: Mapping[str, Any], *, columns: int = 4) -> None:
    figure.legend(
        list(key.values()),
        list(key),
        loc="outside upper center",
        ncols=columns,
        columnspacing=1.5,
        handletextpad=0.5,
        handler_map=IN_A_ROW,
    )

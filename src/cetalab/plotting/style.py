"""The house style: sizes, colours and grids of panels."""

from collections.abc import Iterable
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

STYLE = Path(__file__).with_name("cetalab.mplstyle")
PAGE_WIDTH = 7.2  # inches: two columns of a journal
# Okabe and Ito's colour-blind-safe palette.
VERMILION = "#D55E00"
COLOURS = ["#E69F00", "#0072B2", "#009E73", "#CC79A7", VERMILION, "#56B4E9", "#555555"]
MARKERS = ["o", "^", "s", "D", "v", "P"]
LINES = ["-", "--", "-.", ":"]


def use_style() -> None:
    """Give all later figures the fonts, sizes and colours of the project."""
    plt.style.use(STYLE)


def colours(classes: Iterable[str]) -> dict[str, str]:
    """A class keeps its colour as long as the classes keep their order."""
    without_red = [colour for colour in COLOURS if colour != VERMILION]  # to stand beside green
    return dict(zip(classes, cycle(without_red)))


def markers(classes: Iterable[str]) -> dict[str, str]:
    """A marker for each class, in turn, so that colour is never the only sign of it."""
    return dict(zip(classes, cycle(MARKERS)))


def axes_or_new(ax: Axes | None, *, size: tuple[float, float] = (4.5, 3.2)) -> Axes:
    """The axes given, or those of a new figure of that size in inches."""
    return plt.subplots(figsize=size)[1] if ax is None else ax


def panels(n: int, *, columns: int, height: float, **options: Any) -> tuple[Figure, list[Axes]]:
    """A page-wide figure of ``n`` panels, ``height`` inches to a row."""
    width = PAGE_WIDTH * max(min(n, columns) / columns, 0.55)
    columns = min(n, columns)
    rows = -(-n // columns)
    figure, grid = plt.subplots(
        rows, columns, figsize=(width, height * rows), squeeze=False, **options
    )
    for spare in grid.ravel()[n:]:
        spare.remove()
    return figure, list(grid.ravel()[:n])

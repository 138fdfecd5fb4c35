"""Legends that show every label, whatever a user has called her classes."""

import re
from itertools import accumulate
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend

MOST_COLUMNS = 5
LETTERS_PER_INCH = 18
KEY_LETTERS = 8  # the width of a key, and of the gap after its label
UNLABELLED = re.compile(r"|_nolegend_|_(child|container|line|collection)\d+")  # matplotlib's own


def labelled(*axes: Axes) -> dict[str, Any]:
    """What has a label in these axes. matplotlib would leave out a user's class called ``_a``."""
    entries = {}
    for ax in axes:
        artists: list[Any] = [*ax.get_children(), *ax.containers]
        for artist in artists:
            label = str(artist.get_label() or "")
            if artist not in (ax.xaxis, ax.yaxis) and not UNLABELLED.fullmatch(label):
                entries[label] = artist
    return entries


def legend(ax: Axes, **options: Any) -> Legend:
    """As ``ax.legend``, with everything that is `labelled`."""
    entries = labelled(ax)
    return ax.legend(list(entries.values()), list(entries), **options)


def legend_above(figure: Figure, *axes: Axes) -> None:
    """One legend for the figure, from what is `labelled` in these axes."""
    entries = labelled(*axes)
    if not entries:
        return
    figure.legend(
        list(entries.values()),
        list(entries),
        loc="outside upper center",
        ncols=_n_columns(list(entries), figure.get_figwidth()),
    )


def _n_columns(labels: list[str], width_inches: float) -> int:
    """As many as fit across the figure, if its longest labels shared a row."""
    lengths = sorted((len(label) + KEY_LETTERS for label in labels), reverse=True)
    room = LETTERS_PER_INCH * width_inches
    return max(1, sum(total <= room for total in accumulate(lengths[:MOST_COLUMNS])))

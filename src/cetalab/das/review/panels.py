"""The plots of one note."""

import math
from collections.abc import Mapping

import numpy as np

from cetalab.das.calls import Call
from cetalab.das.notes.description import NoteTypes
from cetalab.das.picking.pick_table import NONE
from cetalab.das.review.glimpses import spectrogram_span_s
from cetalab.review import Line, Panel

MOST_DOTS = 150  # of each colour, which keeps the page small
ON_STRAIN = "#00b8d4"  # which stands out from every shade of the picture
OWN = "#0072B2"
OTHERS = "#E69F00"
LOOSE = "#b4bcc6"


def picks_panel(
    title: str,
    picks: np.ndarray,
    note: int,
    view: Mapping[str, float],
    *,
    on_strain: bool = False,
) -> Panel:
    """From rows of time, distance and note in order of time, those inside the view."""
    first, end = np.searchsorted(picks[:, 0], [view["from_s"], view["to_s"]])
    then = picks[first:end]
    is_inside = (then[:, 1] >= view["near_m"]) & (then[:, 1] <= view["far_m"])
    time_s, distance_m, notes = then[is_inside].T

    def dots(name: str, is_drawn: np.ndarray, colour: str, most: int = MOST_DOTS) -> Line:
        rows = np.flatnonzero(is_drawn)
        rows = rows[:: max(1, math.ceil(len(rows) / most))]
        x = time_s[rows] - view["first_s"]
        return Line(name=name, x=x, y=distance_m[rows] / 1000, colour=colour, style="dots")

    if not on_strain:
        lines = [
            dots("in no note", notes == NONE, LOOSE),
            dots("other notes", (notes != NONE) & (notes != note), OTHERS, 2 * MOST_DOTS),
            dots("this note", notes == note, OWN),
        ]
    else:
        lines = [dots("its picks (light is loud)", notes == note, ON_STRAIN)]
    return Panel(
        title=title,
        x_label="Time from its first pick (s)",
        y_label="Along the cable (km)",
        x_range=(view["from_s"] - view["first_s"], view["to_s"] - view["first_s"]),
        y_range=(view["near_m"] / 1000, view["far_m"] / 1000),
        lines=lines,
    )


def spectrogram_panel(levels: np.ndarray, call: Call, types: NoteTypes) -> Panel:
    low_hz, high_hz = call.band_hz
    lines = []
    if types.widest_s and types.sweep_hz_s is None:
        name = f"{types.flat} is centred below this, and {types.swept} above"
        lines.append(Line(name=name, y=[types.split_hz] * 2, colour=ON_STRAIN, style="dashed"))
    return Panel(
        title="On its clearest channel",
        x_label="Time from that channel's pick (s)",
        y_label="Frequency (Hz)",
        x_range=spectrogram_span_s(call),
        y_range=(low_hz, high_hz),
        lines=lines,
        image=levels,
    )

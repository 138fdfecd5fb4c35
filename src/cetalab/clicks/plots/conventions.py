"""What the figures share: the colour and name of each call, shaded bands, and histograms."""

from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from cetalab.clicks.classification.bands import band_edges_hz
from cetalab.clicks.events import NO_EVENT, NOISE, REVIEW
from cetalab.clicks.extras.rule import built_in_rule
from cetalab.plotting import COLOURS, colours

NOT_SPECIES = {NOISE: "0.45", REVIEW: COLOURS[3], NO_EVENT: "0.88"}
OTHER_SPECIES = ["#332288", "#56B4E9", "#999933", "#000000", "#882255", "#DDCC77"]
CALLS_IN_WORDS = {REVIEW: "left for review", NO_EVENT: "too few clicks"}
TITLE_WIDTH = 34  # characters that fit above half a page, after its letter
NARROW_TITLE_WIDTH = 24  # and above a third of one
CLIP_COLOUR = COLOURS[2]
BAND_COLOUR = "#dcebf5"
BANDS_EXPLAINED = "Shading marks the one-third octave bands of the ratios, named in kHz."
BAND_NAME_COLOUR = "#35698c"


def call_colours(calls: Iterable[str]) -> dict[str, str]:
    """The paper's two species have the colours that they have in its figures, whatever else."""
    known = colours(built_in_rule().classes) | NOT_SPECIES
    others = sorted(set(calls) - set(known))
    return known | dict(zip(others, cycle(OTHER_SPECIES)))


def shade_bands(ax: Axes, bands_khz: Iterable[float]) -> None:
    """One-third octave bands behind a spectrum in kHz, each with its name."""
    for band in bands_khz:
        shade_band(ax, [edge_hz / 1000 for edge_hz in band_edges_hz(band)], f"{band:g}")
        ax.patches[-1].set_label("one-third octave band")


def shade_band(ax: Axes, edges_khz: Sequence[float], name: str) -> None:
    low_khz, high_khz = edges_khz
    ax.axvspan(low_khz, high_khz, color=BAND_COLOUR, lw=0, zorder=0)
    ax.text(
        (low_khz + high_khz) / 2,
        0.01,
        name,
        transform=ax.get_xaxis_transform(),
        ha="center",
        va="bottom",
        size=7,
        color=BAND_NAME_COLOUR,
    )


def draw_shares(ax: Axes, values: np.ndarray, edges: np.ndarray, **style: Any) -> None:
    """The outline of a histogram that sums to 1."""
    counts, _ = np.histogram(values, edges)
    ax.stairs(counts / max(int(counts.sum()), 1), edges, lw=1.2, **style)

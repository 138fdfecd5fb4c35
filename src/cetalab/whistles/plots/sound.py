"""Whistles in their spectrograms."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patheffects import withStroke

from cetalab import plotting
from cetalab.whistles.extras.excerpts import Excerpt
from cetalab.whistles.measurement.rocca import quarter_points
from cetalab.whistles.wording import label_of

OURS = plotting.COLOURS[5]
ANALYSTS = "w"
OUTLINED = [withStroke(linewidth=1.8, foreground="k")]  # so that white shows in a key too
TOP_DB = 20  # of the colour scale, so that faint whistles show beside loud ones
LEVEL = "Level above the noise (dB)"
TIME = "Time (s)"
COLOUR = f"Colour is the level above the background noise, from 0 to {TOP_DB} dB or more."
FREQUENCY = "Frequency (kHz)"
ONE_WHISTLE = (4.8, 2.8)  # inches
LONGEST_NAME = 18  # characters that fit above a panel of the contact sheet


def plot_spectrogram(spectrogram: xr.DataArray, *, ax: Axes | None = None) -> Axes | None:
    """What `spectrogram` gives: each cell's level above the noise."""
    if not spectrogram.size:
        return None
    ax = plotting.axes_or_new(ax, size=ONE_WHISTLE)
    _add_colour_bar(_draw_cells(ax, spectrogram), ax=ax, pad=0.02)
    ax.set(xlabel=TIME, ylabel=FREQUENCY)
    return ax


def plot_path(
    spectrogram: xr.DataArray, contour: pd.DataFrame, *, ax: Axes | None = None
) -> Axes | None:
    """A contour over its spectrogram, with the loudest cell of each frame to compare it with."""
    ax = plot_spectrogram(spectrogram, ax=ax)
    if ax is None:
        return None
    loudest_khz = spectrogram.idxmax("frequency_hz") / 1000
    ax.plot(spectrogram["time_s"], loudest_khz, "wo", mec="k", mew=0.4, ms=3, label="loudest cell")
    _draw_contour(ax, contour, color=OURS, lw=1.2, label="contour")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    plotting.explain(ax, "The blue line is the contour, and each white dot a frame's loudest cell.")
    return ax


def plot_contour_variables(
    contour: pd.DataFrame, variables: pd.DataFrame, *, ax: Axes | None = None
) -> Axes | None:
    """One contour, marked with some of the variables that `measure_contours` took from it."""
    if variables.empty:
        return None
    ax = plotting.axes_or_new(ax, size=(6.2, 3))
    measured = variables.iloc[0]
    time_s = contour["time_s"].to_numpy()
    contour_khz = contour["frequency_hz"] / 1000
    ax.plot(time_s, contour_khz, ".-", color=plotting.COLOURS[1], lw=0.8, ms=3, label="contour")

    for name in ("FREQMIN", "FREQMEAN", "FREQMAX"):
        khz = measured[name] / 1000
        ax.axhline(khz, color="0.6", lw=0.6, ls=":")
        ax.text(1.01, khz, label_of(name), va="center", size=7, transform=ax.get_yaxis_transform())

    names = ["FREQBEG", "FREQQUARTER1", "FREQQUARTER2", "FREQQUARTER3", "FREQEND"]
    marked_s = time_s[[0, *quarter_points(len(time_s)), -1]]
    marked_khz = measured[names] / 1000
    ax.plot(marked_s, marked_khz, "o", color=plotting.COLOURS[4], ms=5, label="measured point")
    for at_s in marked_s:
        ax.axvline(at_s, color="0.85", lw=0.6, zorder=0)
    above = ax.secondary_xaxis("top")
    labels = [label_of(name).replace(" ", "\n") for name in names]
    above.set_xticks(marked_s, labels, size=7, color=plotting.COLOURS[4])
    above.spines["top"].set_visible(False)
    above.tick_params(length=0)
    ax.set(xlabel=f"{TIME}; the duration is {measured['DURATION']:.2f} s", ylabel=FREQUENCY)
    ax.margins(0.06, 0.12)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1.14), ncols=2)
    plotting.explain(
        ax,
        "The small dots are the contour's points, one for each frame. The large ones are where "
        "its frequency is read: at the start, at each quarter of its duration, and at the end. "
        "The dotted lines are its minimum, mean and maximum frequency.",
    )
    return ax


def plot_excerpts(
    excerpts: Sequence[Excerpt], *, columns: int = 1, numbered: bool = False
) -> Figure | None:
    """Each excerpt's spectrogram, with our contours in blue and an analyst's in white dashes.

    Parameters
    ----------
    columns
        Of panels.
    numbered
        Whether to write each contour's ``whistle`` above it.
    """
    if not excerpts:
        return None
    height = 2.7 if len(excerpts) <= columns else 2.1
    figure, axes = plotting.panels(len(excerpts), columns=columns, height=height)
    for ax, excerpt in zip(axes, excerpts, strict=True):
        _draw_excerpt(ax, excerpt)
        ax.set_title(excerpt.name)
        if numbered:
            _number_contours(ax, excerpt.contours)
    figure.supxlabel(TIME)
    figure.supylabel(FREQUENCY)
    plotting.legend_above(figure, *axes)
    plotting.explain(
        figure, "A title names the sound file, and each blue line is a contour of ours."
    )
    if numbered:
        plotting.explain(figure, "A contour's number stands above its middle.")
    if any(excerpt.analysts is not None for excerpt in excerpts):
        plotting.explain(figure, "White dashes are an analyst's trace.")
    _add_colour_bar(axes[0].images[0], ax=axes, pad=0.02)
    return figure


def plot_contact_sheet(poorest: Sequence[Excerpt], table: pd.DataFrame) -> Figure | None:
    """The `poorest_excerpts` of a table of whistles, each under its name and its quality."""
    if not poorest:
        return None
    # The panels are all alike, and fitting each to its labels would take longer than drawing it.
    figure, axes = plotting.panels(len(poorest), columns=5, height=1.45, layout="none")
    figure.set_figheight(figure.get_figheight() + 0.4)  # for the labels that they share
    width, height = figure.get_size_inches()
    margins = {"left": 0.5 / width, "bottom": 0.42 / height, "top": 1 - 0.55 / height}
    figure.subplots_adjust(**margins, right=1 - 0.7 / width, wspace=0.22, hspace=0.52)
    for ax, excerpt in zip(axes, poorest, strict=True):
        _draw_excerpt(ax, excerpt)
        name = excerpt.name.removeprefix("sel_")
        if len(name) > LONGEST_NAME:
            name = "…" + name[1 - LONGEST_NAME :]
        quality = table.at[excerpt.name, "quality"]
        ax.set_title(f"Quality {quality:.2f}\n{name}", size=6.5, y=1, pad=3)
        ax.tick_params(labelsize=5.5, length=2, pad=1)
        ax.locator_params(nbins=3)
    figure.suptitle(f"The {len(poorest)} poorest of {len(table):,} traces", size=8, y=1)
    figure.legend(handles=axes[0].lines[:1], loc="upper right", borderaxespad=0)
    plotting.explain(
        figure,
        "Each panel is one whistle, with our contour in blue. Its title gives its quality, which "
        "is the share of the contour that lies on a clear ridge, and its name.",
    )
    bar_height = min(1.6 / height, margins["top"] - margins["bottom"])
    bar = figure.add_axes((1 - 0.58 / width, margins["top"] - bar_height, 0.1 / width, bar_height))
    _add_colour_bar(axes[0].images[0], cax=bar)
    figure.supxlabel(TIME, y=0)
    figure.supylabel(FREQUENCY, x=0)
    return figure


def _draw_excerpt(ax: Axes, excerpt: Excerpt) -> None:
    _draw_cells(ax, excerpt.spectrogram)
    for _, contour in excerpt.contours.groupby("whistle"):
        _draw_contour(ax, contour, color=OURS, label="our contour")
    if excerpt.analysts is not None:
        dashes: dict[str, Any] = {"color": ANALYSTS, "ls": "--", "path_effects": OUTLINED}
        _draw_contour(ax, excerpt.analysts, label="an analyst's trace", **dashes)


def _draw_contour(ax: Axes, contour: pd.DataFrame, lw: float = 0.7, **style: Any) -> None:
    khz = contour["frequency_hz"] / 1000
    ax.plot(contour["time_s"], khz, lw=lw, **style)


def _add_colour_bar(image: AxesImage, **place: Any) -> None:
    image.axes.figure.colorbar(image, label=LEVEL, ticks=range(0, TOP_DB + 1, 5), **place)
    plotting.explain(image.axes, COLOUR)


def _number_contours(ax: Axes, contours: pd.DataFrame) -> None:
    style: dict[str, Any] = {"color": "w", "size": 7, "ha": "left", "path_effects": OUTLINED}
    for number, contour in contours.groupby("whistle"):
        middle = contour.iloc[len(contour) // 2]
        place = (middle["time_s"], middle["frequency_hz"] / 1000)
        ax.annotate(str(number), place, (-3, 2), textcoords="offset points", **style)


def _draw_cells(ax: Axes, spectrogram: xr.DataArray) -> AxesImage:
    time_s = _outer_edges(spectrogram["time_s"].to_numpy())
    khz = _outer_edges(spectrogram["frequency_hz"].to_numpy() / 1000)
    cells = spectrogram.transpose("frequency_hz", "time_s").to_numpy()
    extent = (*time_s, *khz)
    image = ax.imshow(cells, origin="lower", aspect="auto", extent=extent, vmin=0, vmax=TOP_DB)
    ax.set(xlim=time_s, ylim=khz)  # so that contours cannot widen the view
    return image


def _outer_edges(centres: np.ndarray) -> tuple[float, float]:
    width = centres[1] - centres[0] if len(centres) > 1 else 0.01
    return centres[0] - width / 2, centres[-1] + width / 2

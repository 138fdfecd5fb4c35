"""Whistles in their spectrograms."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from cetalab import plotting
from cetalab.whistles.extras.excerpts import Excerpt
from cetalab.whistles.measurement.rocca import quarter_points

OURS = plotting.COLOURS[5]
ANALYSTS = "w"
TOP_DB = 20  # of the colour scale, so that faint whistles show beside loud ones
LEVEL = "Level above the noise (dB)"
TIME = "Time (s)"
FREQUENCY = "Frequency (kHz)"
ONE_WHISTLE = (4.8, 2.8)  # inches
LONGEST_NAME = 18  # characters that fit above a panel of the contact sheet


def plot_spectrogram(spectrogram: xr.DataArray, *, ax: Axes | None = None) -> Axes | None:
    """What `spectrogram` gives: each cell's level above the noise."""
    if not spectrogram.size:
        return None
    ax = plotting.axes_or_new(ax, size=ONE_WHISTLE)
    ax.figure.colorbar(_draw_cells(ax, spectrogram), ax=ax, label=LEVEL, pad=0.02)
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
    ax.plot(contour["time_s"], contour["frequency_hz"] / 1000, color=OURS, label="contour")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return ax


def plot_contour_variables(
    contour: pd.DataFrame, variables: pd.DataFrame, *, ax: Axes | None = None
) -> Axes | None:
    """One contour, marked with some of the variables that `measure_contours` took from it."""
    if variables.empty:
        return None
    ax = plotting.axes_or_new(ax, size=(5.4, 2.8))
    measured = variables.iloc[0]
    time_s = contour["time_s"].to_numpy()
    ax.plot(time_s, contour["frequency_hz"] / 1000, ".-", color=plotting.COLOURS[1], lw=0.8, ms=3)

    for name in ("FREQMIN", "FREQMEAN", "FREQMAX"):
        khz = measured[name] / 1000
        ax.axhline(khz, color="0.6", lw=0.6, ls=":")
        ax.text(1.01, khz, name, va="center", size=7, transform=ax.get_yaxis_transform())

    names = ["FREQBEG", "FREQQUARTER1", "FREQQUARTER2", "FREQQUARTER3", "FREQEND"]
    marked_s = time_s[[0, *quarter_points(len(time_s)), -1]]
    ax.plot(marked_s, measured[names] / 1000, "o", color=plotting.COLOURS[4], ms=5)
    for at_s in marked_s:
        ax.axvline(at_s, color="0.85", lw=0.6, zorder=0)
    above = ax.secondary_xaxis("top")
    above.set_xticks(marked_s, names, size=7, color=plotting.COLOURS[4])
    above.spines["top"].set_visible(False)
    above.tick_params(length=0)
    ax.set(xlabel=f"{TIME}; DURATION is {measured['DURATION']:.2f} s", ylabel=FREQUENCY)
    ax.margins(0.06, 0.12)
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
        Whether to write each contour's ``whistle`` at its start.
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
    figure.colorbar(axes[0].images[0], ax=axes, label=LEVEL, pad=0.02)
    figure.supxlabel(TIME)
    figure.supylabel(FREQUENCY)
    return figure


def plot_contact_sheet(poorest: Sequence[Excerpt], table: pd.DataFrame) -> Figure | None:
    """The `poorest_excerpts` of a table of whistles, each under its name and its quality."""
    if not poorest:
        return None
    # The panels are all alike, and fitting each to its labels would take longer than drawing it.
    figure, axes = plotting.panels(len(poorest), columns=5, height=1.35, layout="none")
    figure.set_figheight(figure.get_figheight() + 0.4)  # for the labels that they share
    width, height = figure.get_size_inches()
    margins = {"left": 0.5 / width, "bottom": 0.42 / height, "top": 1 - 0.45 / height}
    figure.subplots_adjust(**margins, right=0.99, wspace=0.22, hspace=0.42)
    for ax, excerpt in zip(axes, poorest, strict=True):
        _draw_excerpt(ax, excerpt)
        name = excerpt.name.removeprefix("sel_")
        if len(name) > LONGEST_NAME:
            name = "…" + name[1 - LONGEST_NAME :]
        ax.set_title(f"{name}: {table.at[excerpt.name, 'quality']:.2f}", size=6.5, y=1, pad=4)
        ax.tick_params(labelsize=5.5, length=2, pad=1)
        ax.locator_params(nbins=3)
    figure.suptitle(f"The {len(poorest)} poorest of {len(table):,} traces", size=8, y=1)
    figure.supxlabel(TIME, y=0)
    figure.supylabel(FREQUENCY, x=0)
    return figure


def _draw_excerpt(ax: Axes, excerpt: Excerpt) -> None:
    _draw_cells(ax, excerpt.spectrogram)
    for _, contour in excerpt.contours.groupby("whistle"):
        ax.plot(contour["time_s"], contour["frequency_hz"] / 1000, color=OURS, lw=0.7)
    hers = excerpt.analysts
    if hers is not None:
        ax.plot(hers["time_s"], hers["frequency_hz"] / 1000, "--", color=ANALYSTS, lw=0.7)


def _number_contours(ax: Axes, contours: pd.DataFrame) -> None:
    for start in contours.drop_duplicates("whistle").itertuples():
        place = (start.time_s, start.frequency_hz / 1000)
        ax.annotate(start.whistle, place, (0, 5), textcoords="offset points", color="w", size=7)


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

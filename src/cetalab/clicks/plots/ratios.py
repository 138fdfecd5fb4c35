"""Events' spectra, and the ratios between their bands."""

import math
import textwrap

import numpy as np
import pandas as pd
import seaborn as sns
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from cetalab import plotting
from cetalab.clicks.classification.bands import bin_frequencies
from cetalab.clicks.classification.ratios import (
    Pairs,
    amplitude_mean_db,
    bands_in,
    bands_named,
    has_all_bands,
    ratio_label,
)
from cetalab.clicks.detection.settings import settings_of
from cetalab.clicks.events import events_where, has_spectra
from cetalab.clicks.plots.conventions import BANDS_EXPLAINED, TITLE_WIDTH, shade_bands

MOST_SPECTRA = 300  # drawn behind a mean
PAPERS_LETTERS = "bd"  # of the mean spectra in its Figure 3
DIFFERENCE = "First minus\nsecond"
N_COLUMNS = 2  # of classes, in Figure 5
SHOWN_KHZ = 60  # at least, as in the paper's Figure 5


def plot_examples(
    events: xr.Dataset, pairs_khz: Pairs, *, frequency_axis: str = "true"
) -> Figure | None:
    """Figure 3b and d: each event's mean spectrum less its maximum, with the bands shaded."""
    if not has_spectra(events):
        return None
    colours = plotting.colours(np.unique(events["species"]))
    khz = bin_frequencies(events["spectrum_db"], frequency_axis) / 1000
    figure, axes = plotting.panels(events.sizes["event"], columns=2, height=2.8, sharey=True)
    for number, ax in enumerate(axes):
        event = events.isel(event=number)
        species = event["species"].item()
        level_db = event["spectrum_db"] - event["spectrum_db"].max()
        ax.plot(khz, level_db, color=colours[species], label=species)
        lines = [_with_clicks(species, event), f"event {event['event'].item()}"]
        title = "\n".join(textwrap.fill(line, TITLE_WIDTH) for line in lines)
        ax.set(title=title, xlim=(0, khz[-1]), xlabel="Frequency (kHz)")
        shade_bands(ax, bands_in(pairs_khz))
    figure.supylabel("Level below the maximum (dB)")
    plotting.legend_above(figure, *axes)
    if len(axes) == len(PAPERS_LETTERS):
        plotting.letter_panels(figure, PAPERS_LETTERS)
    plotting.explain(figure, "Each line is the mean spectrum of all the clicks of one event.")
    if pairs_khz:
        plotting.explain(figure, BANDS_EXPLAINED)
    return figure


def plot_spectra_and_ratios(
    events: xr.Dataset, ratios: pd.DataFrame, pairs_khz: Pairs, *, frequency_axis: str = "true"
) -> Figure:
    """Figure 5: each class's spectra, if there are any, above the distribution of its ratios."""
    colours = plotting.colours(np.unique(events["species"]))
    every_band_khz = bands_named(ratios) if has_all_bands(ratios) else []
    ratios = ratios.rename(columns=lambda name: ratio_label(name, unit=""))
    if ratios.shape[1] > 1 and not every_band_khz:
        ratios[DIFFERENCE] = ratios.iloc[:, 0] - ratios.iloc[:, 1]
    reach_db = 10 * np.ceil(ratios.abs().to_numpy().max() / 10 + 1e-9)
    figure, stacks = _stacked_panels(len(colours), n_deep=2 if has_spectra(events) else 1)
    for (species, colour), stack in zip(colours.items(), stacks, strict=True):
        is_own = (events["species"] == species).to_numpy()
        own = events_where(events, is_own)
        if has_spectra(events):
            _draw_spectra(stack[0], own, bands_in(pairs_khz), frequency_axis, colour)
        if every_band_khz:
            _draw_bands(stack[-1], every_band_khz[:-1], ratios[is_own], colour)
        else:
            _draw_violins(stack[-1], ratios[is_own], colour)
        stack[-1].set_ylim(-reach_db, reach_db)
        counts = _with_clicks(f"{is_own.sum():,} events", own)
        stack[-1].set_title(textwrap.fill(f"{species}: ratios", TITLE_WIDTH))
        stack[0].set_title(f"{textwrap.fill(species, TITLE_WIDTH)}\n{counts}")
    if has_spectra(events):
        _explain_spectra(figure, events, pairs_khz)
    _explain_ratios(figure, ratios, is_of_all_bands=bool(every_band_khz))
    plotting.legend_above(figure, *stacks[0])
    return figure


def plot_tol_ratios(ratios: pd.DataFrame, species: pd.Series, *, ax: Axes | None = None) -> Axes:
    """Place each event by its first two ratios, or by its only one; see also `two_to_draw`."""
    shown = two_to_draw(ratios, species)
    ax = plotting.axes_or_new(ax, size=(4.2, 3.6))
    draw_events(ax, shown, species)
    plotting.legend(
        ax, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=min(species.nunique(), 4)
    )
    plotting.explain(
        ax,
        "Each mark is one event, shown by its class. A ratio is the level in the first band minus "
        "that in the second, so it is negative where the spectrum climbs.",
    )
    if has_all_bands(ratios):
        plotting.explain(ax, "Of all the ratios, these two differ most between the classes.")
    return ax


def draw_events(ax: Axes, ratios: pd.DataFrame, species: pd.Series) -> None:
    """A mark for each event, at its first two ratios or its only one."""
    classes = species.astype("category").cat.categories
    colours = plotting.colours(classes)
    markers = plotting.markers(classes)
    has_two = ratios.shape[1] > 1
    for name, rows in ratios.groupby(species):
        x = rows.iloc[:, 0]
        y = rows.iloc[:, 1] if has_two else np.full(len(rows), name)
        ax.plot(x, y, markers[name], color=colours[name], mec="w", mew=0.3, ms=5, label=name)
    ax.set_xlabel(ratio_label(ratios.columns[0], unit=" ratio (dB)"))
    if has_two:
        ax.set_ylabel(ratio_label(ratios.columns[1], unit=" ratio (dB)"))


def two_to_draw(ratios: pd.DataFrame, species: pd.Series) -> pd.DataFrame:
    """Of the ratios of all bands, the two in which the classes differ most.

    This is for drawing only. Any other ratios come back as they are.
    """
    if not has_all_bands(ratios):
        return ratios
    return ratios[_between_classes(ratios, species).nlargest(2).index]


def label_bands(ax: Axes) -> None:
    """An x axis for values in every band."""
    ax.set(xscale="log", xlabel="Lower band (kHz)")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(NullFormatter())


def _between_classes(ratios: pd.DataFrame, species: pd.Series) -> pd.Series:
    """The share of each column's variance that lies between the classes' means."""
    return (ratios.groupby(species).transform("mean").var() / ratios.var()).fillna(0)


def _explain_spectra(figure: Figure, events: xr.Dataset, pairs_khz: Pairs) -> None:
    plotting.explain(
        figure,
        "For each class, the upper panel has the mean spectrum of each event (thin lines, at most "
        f"{MOST_SPECTRA}) and their mean (solid black), relative to the class's highest level.",
    )
    if events.sizes["noise_frequency"]:
        plotting.explain(figure, "The dashed line is the mean background.")
    if np.isfinite(events.clip_level_db):
        plotting.explain(figure, "The right-hand scale gives the power spectral density.")
    if pairs_khz:
        plotting.explain(figure, BANDS_EXPLAINED)


def _explain_ratios(figure: Figure, ratios: pd.DataFrame, *, is_of_all_bands: bool) -> None:
    if is_of_all_bands:
        plotting.explain(
            figure,
            "In the panels of ratios, each thin line gives one event's level in each one-third "
            "octave band minus that in the next, and the black line is their median.",
        )
        return
    plotting.explain(
        figure,
        "Each violin is the spread over events of one ratio: the level in the first band minus "
        "that in the second. Its white mark is the median and its thick bar the middle half, and "
        "its whiskers reach the farthest events within 1.5 times that bar's length.",
    )
    if DIFFERENCE in ratios:
        plotting.explain(figure, "The last violin is the first ratio minus the second.")


def _draw_bands(ax: Axes, bands_khz: list[float], ratios: pd.DataFrame, colour: str) -> None:
    shown = ratios.iloc[:: math.ceil(len(ratios) / MOST_SPECTRA)]
    ax.plot(bands_khz, shown.T.to_numpy(), color=colour, lw=0.4, alpha=0.5)
    ax.plot(bands_khz, ratios.median(), "k.-", lw=0.9, ms=3, label="median ratio")
    ax.set_ylabel("Ratio to the next band (dB)")
    label_bands(ax)


def _with_clicks(title: str, events: xr.Dataset) -> str:
    n_clicks = events["n_clicks"].sum(skipna=False).item()
    return f"{title}, {n_clicks:,.0f} clicks" if np.isfinite(n_clicks) else title


def _stacked_panels(n_stacks: int, *, n_deep: int) -> tuple[Figure, list[list[Axes]]]:
    """Stacks of panels, one above the other, and two stacks side by side."""
    n_rows = n_deep * math.ceil(n_stacks / N_COLUMNS)
    figure, axes = plotting.panels(N_COLUMNS * n_rows, columns=N_COLUMNS, height=2.8)
    stacks = []
    for top_left in range(0, len(axes), N_COLUMNS * n_deep):
        block = axes[top_left : top_left + N_COLUMNS * n_deep]
        stacks += [block[column::N_COLUMNS] for column in range(N_COLUMNS)]
    for spare in stacks[n_stacks:]:
        for ax in spare:
            ax.remove()
    return figure, stacks[:n_stacks]


def _draw_violins(ax: Axes, ratios: pd.DataFrame, colour: str) -> None:
    sns.violinplot(
        ratios,
        color=colour,
        saturation=1,
        density_norm="width",
        cut=0,
        linewidth=0,
        inner_kws={"box_width": 4, "whis_width": 0.9, "color": "k"},
        ax=ax,
    )
    ax.plot([], [], color="k", lw=4, solid_capstyle="butt", label="middle half")
    ax.axhline(0, color="0.6", lw=0.6, zorder=0)
    ax.set_ylabel("Ratio of band levels (dB)")
    ax.tick_params("x", labelsize=7.5, labelrotation=30 if ratios.shape[1] > 3 else 0)


def _draw_spectra(
    ax: Axes, events: xr.Dataset, bands_khz: list[float], frequency_axis: str, colour: str
) -> None:
    khz, levels_db = _per_hertz(events, "spectrum_db", frequency_axis)
    top_db = levels_db.to_numpy().max()
    shown_db = levels_db.iloc[:: math.ceil(len(levels_db) / MOST_SPECTRA)] - top_db
    alpha = float(np.clip(3 / len(shown_db) ** 0.5, 0.2, 0.7))
    ax.plot(khz, shown_db.T.to_numpy(), color=colour, lw=0.4, alpha=alpha)
    ax.plot([], [], color=colour, lw=0.4, label="one event")
    ax.plot(khz, amplitude_mean_db(levels_db) - top_db, color="k", label="mean")
    if events.sizes["noise_frequency"]:
        noise_khz, noise_db = _per_hertz(events, "noise_db", frequency_axis)
        mean_db = amplitude_mean_db(noise_db) - top_db
        ax.plot(noise_khz, mean_db, "k--", lw=0.9, label="background")

    right_khz = khz[-1]
    if bands_khz and settings_of(events).types.has_papers_bands:
        right_khz = min(max(SHOWN_KHZ, 1.3 * max(bands_khz)), right_khz)
    bottom_db = np.quantile(shown_db.loc[:, khz <= right_khz], 0.005) - 5
    ax.set(xlim=(0, right_khz), ylim=(bottom_db, 2))
    ax.set(xlabel="Frequency (kHz)", ylabel="Level below the maximum (dB)")
    shade_bands(ax, bands_khz)
    offset_db = top_db + events.clip_level_db
    if np.isfinite(offset_db):
        there_and_back = (lambda db: db + offset_db, lambda db: db - offset_db)
        ax.secondary_yaxis("right", there_and_back).set_ylabel("dB re 1 µPa²/Hz")


def _per_hertz(
    events: xr.Dataset, name: str, frequency_axis: str
) -> tuple[np.ndarray, pd.DataFrame]:
    """So that FFTs of different lengths compare. As in the paper, the window's loss stays in."""
    frequency_hz = bin_frequencies(events[name], frequency_axis)
    n = events.sample_rate_hz / (frequency_hz[1] - frequency_hz[0])
    per_hertz_db = 10 * np.log10(((n - 1) / 2) ** 2 / (n * events.sample_rate_hz))
    return frequency_hz / 1000, events[name].to_pandas() + per_hertz_db

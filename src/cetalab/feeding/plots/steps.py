"""One tag at each step of its preparation. A tag that lacks the step gives None."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from cetalab import plotting
from cetalab.feeding.motion.fluking import Fluking, band_of, pitch_spectrum
from cetalab.feeding.plots.records import by_panel, first_of, thinned
from cetalab.feeding.tags import seconds, settings_of, table_of
from cetalab.plotting import COLOURS, PAGE_WIDTH

AXES = {"x, forward": COLOURS[0], "y, right": COLOURS[1], "z, down": "0.2"}
SHAPES = {"square": (COLOURS[1], "s"), "U": (COLOURS[2], "o"), "V": (COLOURS[0], "v")}
EFFORT_MEANINGS = {
    "jerk": "jerk, which is how fast acceleration changes, in units of gravity (g) a second",
    "odba": "overall dynamic body acceleration (ODBA), the fast part of acceleration on all axes",
    "depth_m": "depth",
}
SPECTRUM_LABEL = "Power of pitch rate (peak = 1)"
MOST_SPECTRA = 24
STROKE_TICKS_HZ = [0.03, 0.1, 0.3, 1, 3]
CLOSE_UP_S = 240
SURFACE_M = 3  # how much of the water the close-up of the surface shows


def plot_depths(recorded: xr.Dataset, corrected: xr.Dataset) -> Figure:
    """A tag's depth before and after `correct_offset`: all of it, and near the surface."""
    figure, (whole, top) = plt.subplots(2, figsize=(PAGE_WIDTH, 3.4), sharex=True)
    lines = [(recorded, "as recorded", "0.7", 1.6), (corrected, "corrected", COLOURS[1], 0.6)]
    surfaces_m = []
    for tag, label, colour, width in lines:
        some = thinned(tag)
        depth_m = tag["depth_m"].where(tag["on_whale"]).to_numpy()[some]
        for ax in (whole, top):
            ax.plot(seconds(tag)[some] / 60, depth_m, color=colour, lw=width, label=label)
        surfaces_m.append(np.fmin.reduce(depth_m, initial=SURFACE_M))
    top.axhline(0, color="0.2", lw=0.6, ls="--", label="0 m")
    whole.set(title="The whole record", ylabel="Depth (m)", yinverted=True)
    top.set(
        title="Near the surface",
        xlabel=f"Minutes on {corrected.name}",
        ylabel="Depth (m)",
        ylim=(max(surfaces_m) + SURFACE_M, min(0, *surfaces_m) - 0.5),
    )
    plotting.legend_above(figure, top)
    plotting.explain(
        figure,
        "(a) The whole record, and (b) its top few metres. The thick grey line is the depth as "
        "recorded, and the thin blue line is what is left after any offset of the pressure sensor "
        "is subtracted. Where they coincide, nothing was changed. The dashed line is 0 m.",
    )
    return figure


def plot_rotation(tag: xr.Dataset) -> Figure | None:
    """Acceleration in the tag's frame and in the whale's, with slips shaded."""
    if "tag_acc_g" not in tag or "acc_g" not in tag:
        return None
    figure, axes = plt.subplots(2, figsize=(PAGE_WIDTH, 3.6), sharex=True, sharey=True)
    some = thinned(tag)
    titles = {"tag_acc_g": "As the tag felt it", "acc_g": "In the whale's frame"}
    for ax, (name, title) in zip(axes, titles.items(), strict=True):
        for values, (axis, colour) in zip(tag[name].to_numpy().T, AXES.items(), strict=True):
            ax.plot(seconds(tag)[some] / 60, values[some], color=colour, lw=0.6, label=axis)
        for start, stop in table_of(tag, "slip").to_numpy() / 60:
            ax.axvspan(start, stop, color="0.85", lw=2, zorder=0, label="tag slip")
        ax.set(title=title, ylabel="Acceleration (g)", ylim=(-1.5, 1.5))
    axes[1].set_xlabel(f"Minutes on {tag.name}")
    plotting.legend_above(figure, axes[0])
    plotting.explain(
        figure,
        "Acceleration along (a) the tag's three axes and (b) the whale's, in units of gravity (g). "
        "A level whale at rest reads 0, 0 and −1 in (b). Any grey band is a slip of the tag.",
    )
    return figure


def plot_effort(tag: xr.Dataset) -> Figure | None:
    """Jerk and ODBA, above the depth at which they were felt."""
    if "jerk" not in tag:
        return None
    labels = {"jerk": "Jerk (g/s)", "odba": "ODBA (g)", "depth_m": "Depth (m)"}
    shown = [name for name in labels if name in tag]
    figure, axes = plt.subplots(len(shown), figsize=(PAGE_WIDTH, 3.6), sharex=True)
    some = thinned(tag)
    for ax, name in zip(axes, shown, strict=True):
        ax.plot(seconds(tag)[some] / 60, tag[name].to_numpy()[some], color=COLOURS[1], lw=0.5)
        ax.set_ylabel(labels[name])
    axes[-1].set(xlabel=f"Minutes on {tag.name}", yinverted=True)
    plotting.explain(figure, by_panel(EFFORT_MEANINGS[name] for name in shown))
    return figure


def plot_fluking(tag: xr.Dataset) -> Figure | None:
    """The spectrum that gave a tag its band, and what the band makes of a few minutes of pitch."""
    if "fluking_signal" not in tag:
        return None
    layout: list[Any] = [["spectrum", name] for name in ("pitch", "signal", "rate")]
    figure, axes = plt.subplot_mosaic(layout, figsize=(PAGE_WIDTH, 4.2), width_ratios=[1, 2])
    _draw_spectrum(axes["spectrum"], pitch_spectrum(tag, settings_of(tag, Fluking)), band_of(tag))
    axes["spectrum"].set(xlabel="Frequency (Hz)", ylabel=SPECTRUM_LABEL)
    deepest = int(tag["depth_m"].fillna(-np.inf).to_numpy().argmax())
    first = max(0, deepest - round(CLOSE_UP_S / 2 * tag.rate_hz))
    rows = slice(first, first + round(CLOSE_UP_S * tag.rate_hz))
    minutes = seconds(tag)[rows] / 60
    part = tag.isel(time=rows)
    axes["pitch"].plot(minutes, part["pitch"], color="0.65", label="pitch")
    axes["pitch"].plot(
        minutes, part["body_orientation"], color=COLOURS[1], label="body orientation"
    )
    axes["pitch"].set(ylabel="Pitch (rad)", xticklabels=[])
    axes["signal"].axhline(0, color="0.8", lw=0.6)
    axes["signal"].plot(minutes, part["fluking_signal"], color=COLOURS[2], lw=0.8)
    axes["signal"].set(ylabel="Fluking\nsignal (rad)", xticklabels=[])
    axes["rate"].plot(minutes, part["fluking_rate"], color=COLOURS[2])
    axes["rate"].set(xlabel=f"Minutes on {tag.name}", ylabel="Fluking rate\n(crossings/min)")
    plotting.legend_above(figure, axes["spectrum"], axes["pitch"])
    plotting.explain(
        figure,
        "(a) The spectrum of the rate of change of pitch, with the band that counts as fluking "
        "shaded. (b) Pitch in grey, and in blue the body orientation, which is the part of pitch "
        "below that band. (c) The fluking signal, which is the part within the band. (d) How often "
        "that signal crosses zero in the minute about each moment; a stroke crosses twice.",
    )
    return figure


def plot_fluking_bands(spectra: Mapping[str, pd.Series], summary: pd.DataFrame) -> Figure | None:
    """Each whale's spectrum of pitch rate, with the band that was taken as fluking."""
    shown = dict(list(spectra.items())[:MOST_SPECTRA])
    if not shown:
        return None
    figure, axes = plotting.panels(
        len(shown),
        columns=3 if len(shown) < 7 else 4,
        height=2.4 if len(shown) < 4 else 1.5,
        sharex=True,
        sharey=True,
    )
    for ax, (name, spectrum) in zip(axes, shown.items(), strict=True):
        _draw_spectrum(ax, spectrum, list(summary.loc[name, ["fluking_low_hz", "fluking_high_hz"]]))
        ax.set_title(name)
    figure.supxlabel("Frequency (Hz)" + first_of(len(shown), len(spectra)))
    figure.supylabel(SPECTRUM_LABEL)
    plotting.legend_above(figure, axes[0])
    plotting.explain(
        figure,
        "Each panel is one tag. The line is the spectrum of the rate of change of pitch, and the "
        "shaded band holds the frequencies that count as strokes of the tail.",
    )
    return figure


def plot_jiggle(
    tag: xr.Dataset, toolbox_speeds: Mapping[str, np.ndarray] | None = None
) -> Figure | None:
    """The calibration of jiggle on steep diving, and the speed that it gives.

    ``toolbox_speeds`` has the CATS toolbox's speed for some tags, by name, to draw behind it.
    """
    if "jiggle_db" not in tag:
        return None
    other_speed = (toolbox_speeds or {}).get(tag.name, np.empty(0))
    figure, (fit, series) = plt.subplots(
        1, 2, figsize=(PAGE_WIDTH, 2.6), width_ratios=[1, 2], sharey=True
    )
    used = tag[["jiggle_db", "ocdr_m_s", "speed_m_s"]].to_dataframe().dropna()
    fit.plot(used["jiggle_db"], used["ocdr_m_s"], ".", color="0.3", ms=1.5, rasterized=True)
    fit.plot(used["jiggle_db"], used["speed_m_s"], ".", color=COLOURS[1], ms=1.5, rasterized=True)
    fit.set(
        xlabel="Jiggle (dB re 1 g)", ylabel="Speed (m/s)", ylim=(0, 1.4 * used["ocdr_m_s"].max())
    )
    minutes = seconds(tag) / 60
    has_other = len(other_speed) == len(minutes)
    if has_other:
        series.plot(minutes, other_speed, color=COLOURS[0], lw=1.6, label="the CATS toolbox")
    series.plot(minutes, tag["speed_m_s"], color=COLOURS[1], lw=0.5, label="from jiggle")
    series.plot(minutes, tag["ocdr_m_s"], color="0.3", lw=0.8, label="from depth and pitch")
    series.set(xlabel=f"Minutes on {tag.name}", xlim=(0, min(minutes[-1], 30)))
    plotting.legend_above(figure, series)
    plotting.explain(
        figure,
        "(a) On steep parts of dives, speed from the rate of sinking and the pitch (dark grey) "
        "against the tag's vibration, or jiggle, with the speed fitted to them (blue). (b) Both "
        "speeds through the start of the record.",
    )
    if has_other:
        plotting.explain(figure, "The orange line is the CATS toolbox's speed for the same record.")
    return figure


def plot_dives(tag: xr.Dataset, dives: pd.DataFrame, *, ax: Axes | None = None) -> Axes | None:
    """Up to three hours of depth, with each bottom phase marked by its dive's shape."""
    if dives.empty:
        return None
    ax = plotting.axes_or_new(ax, size=(PAGE_WIDTH, 2.6))
    rows = slice(0, round(3 * 3600 * tag.rate_hz), max(1, round(tag.rate_hz)))
    time_s = seconds(tag)[rows]
    depth_m = tag["depth_m"].to_numpy()[rows]
    ax.plot(time_s / 60, depth_m, color="0.6", lw=0.6)
    for shape, (colour, marker) in SHAPES.items():
        own = dives[(dives["shape"] == shape) & (dives["start_s"] < time_s[-1])]
        n_begun = np.searchsorted(own["bottom_start_s"], time_s)
        n_ended = np.searchsorted(own["bottom_end_s"], time_s)
        ax.plot(time_s / 60, np.where(n_begun > n_ended, depth_m, np.nan), color=colour)
        middle_s = (own["bottom_start_s"] + own["bottom_end_s"]) / 2
        below_m = own["max_depth_m"] + 0.05 * np.fmax.reduce(depth_m)
        ax.plot(middle_s / 60, below_m, marker, color=colour, ms=4, label=f"{shape} dive")
    ax.set(xlabel=f"Minutes on {tag.name}", ylabel="Depth (m)", yinverted=True)
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0)
    plotting.explain(
        ax,
        "The grey line is depth, for up to the first three hours. Each dive's bottom phase is "
        "coloured, and the mark below it gives the dive's shape: square if the bottom phase is "
        "long, U if it is shorter, and V if it is brief.",
    )
    return ax


def _draw_spectrum(ax: Axes, spectrum: pd.Series, band_hz: list[float]) -> None:
    spectrum = spectrum[(spectrum.index > 0.015) & (spectrum.index <= 5)]
    low_hz, high_hz = band_hz
    ax.axvspan(low_hz, high_hz, color=COLOURS[5], alpha=0.3, lw=0, label="fluking band")
    ax.semilogx(spectrum / (spectrum.max() or 1), color="0.15")
    ax.set_xticks(STROKE_TICKS_HZ, [f"{hz:g}" for hz in STROKE_TICKS_HZ])
    ax.xaxis.set_minor_formatter(NullFormatter())

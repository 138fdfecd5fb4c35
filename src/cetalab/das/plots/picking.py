"""Figures of the steps from strain to picks."""

import math

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from cetalab import plotting
from cetalab.das.io.stored_picks import BASICS, Picks, as_stored
from cetalab.das.io.strain.arrays import SECOND, piece_of, samples_of
from cetalab.das.plots import keys
from cetalab.das.plots.maps import edges_of
from cetalab.plotting import COLOURS, PAGE_WIDTH

DISTANCE = "Distance along the fibre (km)"
LEVEL_EVERY_S = 0.25  # a page has too few dots for every sample
MOST_ROWS = 180  # or for every channel
N_COLOURS = 10  # with more, noise would make the image several times larger


def plot_strain(
    strain: xr.DataArray,
    picks: pd.DataFrame | None = None,
    *,
    by_channel: bool = False,
    ax: Axes | None = None,
) -> Axes | None:
    """How much the strain varies in each quarter second along the cable, with any picks on it.

    Levels count from the median of the whole cable or, ``by_channel``, from each channel's own.
    """
    if not strain.size:
        return None
    ax = plotting.axes_or_new(ax, size=(PAGE_WIDTH, 2.9))
    level_db = _level_db(strain, by_channel)
    mesh = ax.pcolormesh(
        level_db["time"],
        level_db["distance"] / 1000,
        level_db,
        cmap=plt.get_cmap("magma", N_COLOURS),
        vmin=0,
        vmax=N_COLOURS * (0.8 if by_channel else 1.5),
        alpha=1 if picks is None else 0.25,
        rasterized=True,
    )
    if picks is not None:
        ax.plot(picks["time_s"], picks["distance_m"] / 1000, "k.", ms=2, mew=0, rasterized=True)
        keys.above_panel(ax, {"pick": keys.mark("k", ".")})
    ax.set(xlabel=_time_label(strain), ylabel=DISTANCE, facecolor="w")
    median = "the channel's median" if by_channel else "the cable's median"
    ax.figure.colorbar(mesh, label=f"Level above {median} (dB)", pad=0.02, extend="both")
    plotting.explain(
        ax,
        f"Colour shows how much the strain varies in each {LEVEL_EVERY_S:g} s, in decibels above "
        f"{median}. Dead channels, if any, are left blank.",
    )
    if picks is not None:
        plotting.explain(ax, "The colours are faded, and each black dot is a pick on one channel.")
    return ax


def _level_db(strain: xr.DataArray, by_channel: bool) -> xr.DataArray:
    """Over ``distance`` and ``time`` in seconds; NaN where a channel is dead."""
    n_samples = max(2, round(LEVEL_EVERY_S * piece_of(strain).rate_hz))
    n_channels = math.ceil(strain.sizes["distance"] / MOST_ROWS)
    n_times = strain.sizes["time"] // n_samples
    values = samples_of(strain)
    variance = np.empty((len(values), n_times))
    with np.errstate(invalid="ignore", over="ignore"):
        for n in range(n_times):  # a quarter second fits the processor's cache
            some = values[:, n * n_samples : (n + 1) * n_samples]
            variance[:, n] = np.ascontiguousarray(some.T, float).var(axis=0)
    time_s = _seconds(strain)[: n_times * n_samples].reshape(n_times, -1).mean(axis=1)
    coords = {"distance": strain["distance"].to_numpy(), "time": time_s}
    power = xr.DataArray(variance, coords)
    power = power.sortby("distance").coarsen(distance=n_channels, boundary="trim").reduce(_mean)
    power = power.where(power > 0).transpose("distance", "time")
    table = power.to_pandas()  # whose medians pass over a dead stretch without a warning
    usual = table.median(axis=1)
    reference = usual.to_numpy()[:, None] if by_channel else usual.median()
    return power.copy(data=10 * np.log10(power.to_numpy() / reference))


def _mean(power: np.ndarray, axis: tuple[int, ...]) -> np.ndarray:
    """Of the finite values, or 0 if there are none."""
    is_finite = np.isfinite(power)
    return np.sum(power, axis, where=is_finite) / np.maximum(is_finite.sum(axis), 1)


def plot_bands(bands: xr.DataArray, *, ax: Axes | None = None) -> Axes | None:
    """The first channel of `wavelet_bands`: its strain in each band, all to one scale."""
    if not bands.size:
        return None
    traces = bands.isel(distance=0)
    ax = _stacked(0.9 * traces / (float(np.abs(traces).max()) or 1), ax)
    ax.set_title(f"The channel at {float(traces['distance']):,.0f} m")
    plotting.explain(
        ax,
        "Each line is the channel's strain in one narrow band of frequencies, whose centre is on "
        "the left. All lines have the same scale.",
    )
    return ax


def plot_kurtosis(
    kurtosis: xr.DataArray, picks: pd.DataFrame, *, ax: Axes | None = None
) -> Axes | None:
    """The first channel of `running_kurtosis` in each band, and that channel's picks."""
    if not kurtosis.size:
        return None
    traces = kurtosis.isel(distance=0)
    excess = traces - 3  # above that of noise
    tallest = float(excess.fillna(1).max().clip(min=1))
    ax = _stacked(0.9 * excess / tallest, ax)
    own_s = picks.loc[picks["distance_m"] == float(traces["distance"]), "time_s"]
    ax.vlines(own_s, -0.5, traces.sizes["band_hz"], color=COLOURS[4], lw=0.7, ls="--")
    ax.set_title(f"Kurtosis: each band's line rests at 3, and the highest is {tallest + 3:.0f}")
    keys.above_panel(ax, {"pick": keys.line(COLOURS[4], ls="--")})
    plotting.explain(
        ax,
        "Each solid line is the kurtosis of the last few seconds in one band, on one channel. It "
        "begins once the picker has warmed up. Dashed lines mark any picks on that channel.",
    )
    return ax


def _stacked(traces: xr.DataArray, ax: Axes | None) -> Axes:
    """A line for each band, one unit above the last."""
    ax = plotting.axes_or_new(ax, size=(PAGE_WIDTH, 3.1))
    traces = traces.sortby("band_hz").transpose("time", "band_hz")
    rows = np.arange(traces.sizes["band_hz"])
    time_s = _seconds(traces)
    ax.plot(time_s, traces.to_numpy() + rows, color=COLOURS[1], lw=0.5)
    ax.set_yticks(rows, [f"{centre_hz:.1f}" for centre_hz in traces["band_hz"].to_numpy()])
    ax.set(xlim=(0, time_s[-1]), xlabel=_time_label(traces), ylabel="Centre of the band (Hz)")
    return ax


def _seconds(strain: xr.DataArray) -> np.ndarray:
    time = strain["time"].to_numpy()
    return (time - time[0]) / SECOND


def _time_label(strain: xr.DataArray) -> str:
    return f"Time from {pd.Timestamp(strain['time'].to_numpy()[0]):%Y-%m-%d %H:%M:%S} UTC (s)"


def plot_section(
    section: xr.DataArray | None, picks: Picks, *, ax: Axes | None = None
) -> Axes | None:
    """The strain of `filtered_section` over distance and time, with the picks that fall in it."""
    if section is None:
        return None
    ax = plotting.axes_or_new(ax, size=(PAGE_WIDTH, 3.4))
    section = section.sortby("distance_m")
    time_s = section["time_s"].to_numpy()
    km = section["distance_m"].to_numpy() / 1000
    from_s = time_s[0]
    edges = edges_of(km), edges_of(time_s - from_s)
    mesh = ax.pcolorfast(*edges, section.to_numpy().T, cmap="RdBu_r", vmin=-6, vmax=6)
    inside = as_stored(picks).between(from_s, time_s[-1], BASICS)
    ax.plot(inside["distance_m"] / 1000, inside["time_s"] - from_s, "k.", ms=1.5)
    ax.set(xlim=(km.min(), km.max()), xlabel=DISTANCE, ylabel=f"Time after second {from_s:.1f} (s)")
    ax.figure.colorbar(mesh, label="Strain (multiples of the channel's noise)", pad=0.02)
    keys.above_panel(ax, {"pick": keys.mark("k", ".")})
    plotting.explain(
        ax,
        "Red and blue are positive and negative strain after filtering, each channel scaled by its "
        "own noise. Black dots are picks.",
    )
    return ax

"""One click on its way through the method: its waveform, trigger, type and spectrum."""

import textwrap

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cetalab import plotting
from cetalab.clicks.detection.click_types import (
    DROPPED,
    FIRST_TYPE,
    ClickTypes,
    judged_spectra,
    loudest_run,
)
from cetalab.clicks.detection.clips import Clips
from cetalab.clicks.detection.spectra import FAINTEST
from cetalab.clicks.plots.conventions import CLIP_COLOUR, TITLE_WIDTH, shade_band
from cetalab.plotting import COLOURS, PAGE_WIDTH

N_COLUMNS = 1500  # in which a long signal is drawn, about one to a printed dot
CLOSE_UP = np.arange(-100, 220)  # samples about the start of a clip
RANGE_DB = 60  # of a spectrum, below its peak
AMPLITUDE = "Amplitude (share of full scale)"
SOUND_COLOUR = "0.3"
TYPE_COLOURS = ["#332288", COLOURS[5], "#999933"]  # none of them a species'


def plot_waveform(recording: xr.DataArray | Clips) -> Figure | None:
    """The sound of `example_recording`, and a close-up of its loudest click.

    Of a PAMGuard binary, which holds no sound between its clips, there is only the close-up.
    """
    if isinstance(recording, Clips):
        return _stored_waveform(recording.loudest())
    click_s = recording.attrs.get("click_s")
    n_panels = 1 if click_s is None else 2
    figure, axes = plotting.panels(n_panels, columns=n_panels, height=2.6, sharey=True)
    time_s, lowest, highest = _extremes(recording)
    axes[0].fill_between(time_s, lowest, highest, color=SOUND_COLOUR, lw=0.3, label="sound")
    title = textwrap.fill(recording.attrs["file"], TITLE_WIDTH)
    axes[0].set(title=title, xlabel="Time (s)", ylabel=AMPLITUDE)
    axes[0].margins(x=0)
    if click_s is None:
        plotting.explain(figure, "The waveform of the file in the title. It holds no click.")
        return figure
    axes[0].axvline(click_s, color=CLIP_COLOUR, lw=5, alpha=0.35, zorder=0, label="shown in (b)")
    near = _close_up(recording, recording.indexes["time_s"].get_loc(click_s))
    axes[1].plot(1000 * (near["time_s"] - click_s), near, color=SOUND_COLOUR, lw=0.8)
    axes[1].set(title="The loudest click", xlabel=f"Time from {click_s:.3f} s (ms)")
    axes[1].margins(x=0)
    axes[1].locator_params("x", nbins=5)
    plotting.legend_above(figure, axes[0])
    plotting.explain(
        figure,
        "(a) The waveform of the file in the title, with a shaded bar at its loudest click. "
        "(b) That click, close up.",
    )
    return figure


def plot_trigger(means: xr.Dataset | None, clips: Clips) -> Figure | None:
    """The `running_means` with a mark for each of `find_clips`, and a close-up of the loudest."""
    if means is None:
        return None
    levels_db = 20 * xr.ufuncs.log10(means.clip(min=FAINTEST))
    n_panels = 2 if len(clips) else 1
    figure, axes = plotting.panels(n_panels, columns=n_panels, height=2.5, sharey=True)
    highest = levels_db.coarsen(time_s=_per_column(means), boundary="trim").max()
    _draw_means(axes[0], highest["time_s"], highest, short_width=0.4)
    top_db = max(levels_db["short"].max().item(), levels_db["threshold"].max().item())
    starts_s = means["time_s"][clips.start_sample]
    above_db = np.full(len(clips), top_db + 3)
    axes[0].plot(starts_s, above_db, "|", color=CLIP_COLOUR, mew=0.7, label="start of a clip")
    axes[0].set(title=f"{len(clips):,} clips", xlabel="Time (s)", ylabel="Level (dB re full scale)")
    axes[0].set_ylim(levels_db["long"].median().item() - 12, top_db + 6)
    plotting.explain(
        figure,
        "The trigger fires wherever the short mean (grey) rises above the threshold (dashed), "
        "which lies a fixed number of decibels above the long mean (blue).",
    )

    if len(clips):
        click = clips.loudest()
        start_s = means["time_s"][click.start_sample[0]].item()
        near = _close_up(levels_db, click.start_sample[0])
        _draw_means(axes[1], 1000 * (near["time_s"] - start_s), near, short_width=1)
        length_ms = 1000 * click.lengths[0] / click.rate_hz
        axes[1].axvspan(0, length_ms, color=CLIP_COLOUR, alpha=0.2, lw=0, label="clip")
        axes[1].set(title="The loudest clip", xlabel=f"Time from {start_s:.3f} s (ms)")
        axes[1].locator_params("x", nbins=5)
        plotting.explain(
            figure,
            "(a) The whole piece, with a tick at the start of each clip. (b) The loudest clip, "
            "close up and shaded.",
        )
    plotting.legend_above(figure, *axes)
    return figure


def plot_click_type(
    click: Clips, typed: pd.DataFrame, settings: ClickTypes, *, ax: Axes | None = None
) -> Axes | None:
    """The spectrum on which `type_clicks` judged the first clip, with the bands of its tests."""
    if not len(click):
        return None
    ax = plotting.axes_or_new(ax, size=(PAGE_WIDTH, 2.5))
    n = settings.fft_length
    power = judged_spectra(click, loudest_run(click, settings.within_db), n)[0]
    level_db = 10 * np.log10(power.clip(min=FAINTEST**2))
    edges_khz = np.arange(n // 2 + 1) * click.rate_hz / n / 1000
    ax.stairs(level_db - level_db.max(), edges_khz, baseline=None, color=SOUND_COLOUR, lw=1.2)
    ax.plot(edges_khz[level_db.argmax()], 0, "o", color="k", label="peak")
    plotting.explain(
        ax,
        "The stepped line is the clip's spectrum, and the dot is its peak. The clip is kept only "
        "if the dot lies under one of the bars, each of which gives a type.",
    )
    if settings.has_second_test:
        shade_band(ax, settings.control_band_khz, "control band")
        shade_band(ax, settings.test_band_khz, "test band")
        plotting.explain(
            ax,
            "A clip that peaks from 20 to 50 kHz must also be louder in the shaded test band than "
            "in the control band.",
        )
    for number, band_khz in enumerate(settings.peak_bands_khz):
        label = f"where type {FIRST_TYPE + number} peaks"
        colour = TYPE_COLOURS[number % len(TYPE_COLOURS)]
        ax.plot(band_khz, [5, 5], lw=4, solid_capstyle="butt", color=colour, label=label)
    click_type = typed["click_type"].iloc[0]
    verdict = "dropped" if click_type == DROPPED else "kept"
    ax.set(
        title=f"Type {click_type}: {verdict}",
        xlabel="Frequency (kHz)",
        ylabel="Level below the peak (dB)",
        xlim=(0, edges_khz[-1]),
        ylim=(-RANGE_DB, 8),
    )
    plotting.legend(ax, loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0)
    return ax


def plot_click_spectrum(
    signal: xr.DataArray, noise: xr.DataArray, *, ax: Axes | None = None
) -> Axes | None:
    """The first clip's row of `click_spectra`, over its row of `noise_spectra`."""
    if not signal.sizes["click"]:
        return None
    ax = plotting.axes_or_new(ax, size=(PAGE_WIDTH, 2.5))
    signal_db = 20 * np.log10(signal[0].clip(min=FAINTEST))
    noise_db = 20 * np.log10(noise[0].clip(min=FAINTEST))
    # A binary's noise has wider bins, which hold more.
    noise_db -= 10 * np.log10(signal.sizes["frequency"] / noise.sizes["frequency"])
    ax.plot(signal["frequency"] / 1000, signal_db, color=SOUND_COLOUR, label="click")
    ax.plot(noise["frequency"] / 1000, noise_db, "--", color="0.55", lw=0.9, label="background")
    top_db = float(max(signal_db.max(), noise_db.max()))
    ax.set(xlabel="Frequency (kHz)", ylabel="Level (dB re full scale)")
    ax.set_ylim(top_db - RANGE_DB, top_db + 3)
    ax.margins(x=0)
    plotting.legend(ax, loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
    plotting.explain(ax, "The solid line is the click, and the dashed line is its background.")
    return ax


def _stored_waveform(click: Clips) -> Figure | None:
    if not len(click):
        return None
    figure, (ax,) = plotting.panels(1, columns=2, height=2.3)
    samples = click.frames(click.lengths[0])[0]
    ax.plot(1000 * np.arange(len(samples)) / click.rate_hz, samples, color=SOUND_COLOUR, lw=0.8)
    ax.set(title="The loudest click", xlabel="Time (ms)", ylabel=AMPLITUDE)
    plotting.explain(figure, "A PAMGuard binary holds only clips, so only the click is drawn.")
    return figure


def _draw_means(ax: Axes, time: xr.DataArray, levels_db: xr.Dataset, *, short_width: float) -> None:
    ax.plot(time, levels_db["short"], color="0.5", lw=short_width, label="short mean")
    ax.plot(time, levels_db["long"], color=COLOURS[1], label="long mean")
    ax.plot(time, levels_db["threshold"], "--", color="k", label="threshold")
    ax.margins(x=0)


def _extremes(sound: xr.DataArray) -> tuple[xr.DataArray, xr.DataArray, xr.DataArray]:
    """The time of each column of the drawing, and its lowest and highest sample."""
    columns = sound.coarsen(time_s=_per_column(sound), boundary="trim")
    lowest = columns.min()
    return lowest["time_s"], lowest, columns.max()


def _per_column(signal: xr.DataArray | xr.Dataset) -> int:
    return max(signal.sizes["time_s"] // N_COLUMNS, 1)


def _close_up[Signal: (xr.DataArray, xr.Dataset)](signal: Signal, start: int) -> Signal:
    samples = start + CLOSE_UP
    return signal.isel(time_s=samples[(samples >= 0) & (samples < signal.sizes["time_s"])])

"""The clicks that were kept: in their sound, side by side, and by their measures."""

import math
from collections.abc import Iterator, Mapping
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from scipy.signal import spectrogram

from cetalab import plotting
from cetalab.audio import AudioFile
from cetalab.clicks.detection.archive import Detection
from cetalab.clicks.detection.spectra import FAINTEST, Spectrum, fft_length
from cetalab.clicks.events import EVENT_KEYS, NOISE_BIN_DB
from cetalab.clicks.io.excerpts import up_to_damage
from cetalab.clicks.io.pgdf_inventory import has_sound
from cetalab.clicks.plots.conventions import CALLS_IN_WORDS, CLIP_COLOUR, call_colours, draw_shares
from cetalab.io.inventory import Inventory

SHOWN_S = 2  # of sound, in which single clicks can still be told apart
LEAD_IN = 1 / 40  # the share of that before the first click
MOST_MEASURED = 100_000  # clicks of each call in a histogram; more would not change its shape
MEASURES = {
    "snr_db": "Signal-to-noise ratio (dB)",
    "peak_khz": "Peak frequency (kHz)",
    "centre_khz": "Centre frequency (kHz)",
    "bandwidth_khz": "Bandwidth (kHz)",
    "duration_us": "Duration (µs)",
    "ici_s": "Interval between clicks (s)",
}


def plot_busiest_hours(
    inventory: Inventory, found: Detection, calls: pd.DataFrame, *, channel: int = 1
) -> Figure | None:
    """Figure 2: for each ``call`` among these events, sound from the one with most clicks."""
    if calls.empty or not has_sound(inventory):
        return None
    counts = found.stored.counts
    by_call = {}
    for event in _busiest(calls).itertuples():
        is_own = (counts["site"] == event.site) & (counts["start"] == event.start)
        path = _busiest_file(counts[is_own])
        clicks = found.stored.of_event(event.site, event.start, ["file", "start_sample"])
        title = CALLS_IN_WORDS.get(event.call, event.call)
        by_call[title] = path, clicks.loc[clicks["file"] == path, "start_sample"]
    figure = _spectrograms(inventory, by_call, found.method.spectrum, channel)
    plotting.explain(figure, "Each is from the event with most clicks of the class in its title.")
    return figure


def plot_recordings(
    inventory: Inventory, found: Detection, *, n_sites: int = 2, channel: int = 1
) -> Figure | None:
    """For each of the last sites, the two seconds of sound with most clicks, marked above."""
    if not found.n_clicks or not has_sound(inventory):
        return None
    by_site = {}
    for site, counts in list(found.stored.counts.groupby("site"))[-n_sites:]:
        path = _busiest_file(counts)
        by_site[f"From {site}"] = (
            path,
            found.stored.of_file(path, ["start_sample"])["start_sample"],
        )
    figure = _spectrograms(inventory, by_site, found.method.spectrum, channel)
    plotting.explain(figure, "Each is the busiest stretch of the site or file in its title.")
    return figure


def plot_concatenated(events: xr.Dataset, found: Detection, calls: pd.DataFrame) -> Figure | None:
    """Figure 3: for each ``call``, the busiest event's clicks side by side, and their mean."""
    if calls.empty:
        return None
    busiest = _busiest(calls)
    colours = call_colours(busiest["call"])
    figure, grid = plt.subplots(
        len(busiest),
        2,
        figsize=(plotting.PAGE_WIDTH, 0.4 + 1.9 * len(busiest)),
        width_ratios=[2, 1],
        sharey=True,
        squeeze=False,
    )
    for (left, right), (name, call) in zip(grid, busiest["call"].items(), strict=True):
        event = events.sel(event=name)
        _draw_single_clicks(left, event, found, CALLS_IN_WORDS.get(call, call))
        _draw_mean(right, event, colours[call], CALLS_IN_WORDS.get(call, call))
    grid[-1, 0].set_xlabel("Click, in order of time")
    grid[-1, 1].set_xlabel("Mean level (dB)")
    plotting.legend_above(figure, *grid[:, 1])
    plotting.explain(
        figure,
        "Each row is the event with most clicks of the class in its title. On the left, each "
        "column is the spectrum of one click, drawn at random from that event. On the right are "
        "the mean spectrum of all its clicks (solid) and of their background (dashed). Levels are "
        "relative to the maximum of the mean spectrum.",
    )
    return figure


def plot_measures(found: Detection, calls: pd.DataFrame) -> Figure | None:
    """The spread of each of `measure_clicks` over the clicks of these events, by their ``call``.

    Of a call with over 100,000 clicks it draws that many or a few less, evenly spaced.
    """
    if calls.empty:
        return None
    columns = found.on_disk.columns
    measures = {name: label for name, label in MEASURES.items() if name in columns}
    clicks = pd.concat(_evenly_spaced(found, calls, list(measures)), ignore_index=True)
    colours = call_colours(calls["call"])
    lines = dict(zip(sorted(set(calls["call"])), cycle(plotting.LINES)))
    figure, axes = plotting.panels(len(measures), columns=3, height=1.9)
    for ax, (name, label) in zip(axes, measures.items(), strict=True):
        values = clicks[name].astype(float)
        values = values[np.isfinite(values)]
        low, high = values.quantile([0.005, 0.99]).fillna(0)
        edges = np.linspace(low, high + 1e-6, 24)
        for call, own in values.groupby(clicks["call"]):
            style = {"color": colours[call], "ls": lines[call]}
            draw_shares(ax, own.to_numpy(), edges, label=CALLS_IN_WORDS.get(call, call), **style)
        ax.set_xlabel(label)
    figure.supylabel("Share of clicks")
    plotting.legend_above(figure, *axes)
    plotting.explain(
        figure,
        "Each panel is one measure, and each outline is a histogram of the clicks in the events of "
        "one class. The lowest 0.5% and the highest 1% of values are left out.",
    )
    return figure


def _busiest(calls: pd.DataFrame) -> pd.DataFrame:
    return calls.sort_values("n_clicks").groupby("call").tail(1).sort_values("call")


def _busiest_file(counts: pd.DataFrame) -> str:
    return counts.groupby("file")["n_clicks"].sum().idxmax()


def _evenly_spaced(
    found: Detection, calls: pd.DataFrame, columns: list[str]
) -> Iterator[pd.DataFrame]:
    for call, events in calls.groupby("call"):
        keys = pd.MultiIndex.from_frame(events[EVENT_KEYS])
        step = math.ceil(found.stored.n_clicks[keys].sum() / MOST_MEASURED)
        n_before = 0
        for site, start in keys:
            clicks = found.stored.of_event(site, start, columns)
            yield clicks.take(range(-n_before % step, len(clicks), step)).assign(call=call)
            n_before += len(clicks)


def _spectrograms(
    inventory: Inventory,
    groups: Mapping[str, tuple[str, pd.Series]],
    settings: Spectrum,
    channel: int,
) -> Figure:
    """For each title, a file's path and the samples at which its clicks begin."""
    figure, axes = plotting.panels(len(groups), columns=2, height=2.7, sharey=True)
    files = inventory.table.set_index("path")["audio"]
    for ax, (title, (path, at)) in zip(axes, groups.items(), strict=True):
        image = _draw_spectrogram(ax, files[path], np.sort(at), settings, channel)
        ax.set_title(title)
    figure.colorbar(image, ax=axes, label="Level above the median (dB)", pad=0.02)
    figure.supxlabel("Time (s)")
    figure.supylabel("Frequency (kHz)")
    plotting.legend_above(figure, axes[0])
    plotting.explain(
        figure,
        f"Spectrograms of up to {SHOWN_S} s of sound, in which lighter colours are louder. A tick "
        "above the spectrogram marks each click that the detector kept.",
    )
    return figure


def _draw_spectrogram(
    ax: Axes, file: AudioFile, at: np.ndarray, settings: Spectrum, channel: int
) -> AxesImage:
    """Of the stretch that holds most of the clicks, which begin ``at`` those samples."""
    n = min(SHOWN_S * file.rate_hz, file.n_frames)
    n_following = np.searchsorted(at, at + n) - np.arange(len(at))
    start = int(np.clip(at[n_following.argmax()] - int(LEAD_IN * n), 0, file.n_frames - n))
    sound = up_to_damage(file, start, start + n, channel=channel)
    n_fft = fft_length(file.rate_hz, settings.bin_hz)
    frequency_hz, _, power = spectrogram(sound, file.rate_hz, "hann", n_fft, n_fft // 2)
    is_shown = frequency_hz <= settings.highest_hz
    level_db = 10 * np.log10(power[is_shown] + 1e-20)
    image = ax.imshow(
        level_db - np.median(level_db),
        origin="lower",
        aspect="auto",
        extent=(0, len(sound) / file.rate_hz, 0, frequency_hz[is_shown][-1] / 1000),
        vmin=-3,
        vmax=30,
    )
    top_khz = settings.highest_hz / 1000
    marked_s = (at[(at >= start) & (at < start + len(sound))] - start) / file.rate_hz
    above_khz = np.full(len(marked_s), 1.03 * top_khz)
    ax.plot(marked_s, above_khz, "|", color=CLIP_COLOUR, mew=0.7, label="kept click")
    ax.set_ylim(0, 1.055 * top_khz)
    ax.locator_params("x", nbins=5)
    return image


def _draw_single_clicks(ax: Axes, event: xr.Dataset, found: Detection, call: str) -> None:
    frequency_hz = found.method.spectrum.frequency_hz
    amplitudes = found.stored.examples_of(event["site"].item(), pd.Timestamp(event["start"].item()))
    level_db = 20 * np.log10(amplitudes.T.clip(min=FAINTEST)) - event["spectrum_db"].max().item()
    low_db, high_db = np.nanquantile(level_db, [0.01, 0.99])
    numbers = np.arange(len(amplitudes)) + 1
    mesh = ax.pcolormesh(
        numbers, frequency_hz / 1000, level_db, vmin=low_db, vmax=high_db, rasterized=True
    )
    ax.figure.colorbar(mesh, ax=ax, pad=0.02, format="%g dB")
    ax.set_title(f"{call}: {len(amplitudes)} of {event['n_clicks'].item():,.0f} clicks")
    ax.set_ylabel("Frequency (kHz)")


def _draw_mean(ax: Axes, event: xr.Dataset, colour: str, call: str) -> None:
    top_db = event["spectrum_db"].max().item()
    noise_db = event["noise_db"] - NOISE_BIN_DB - top_db
    ax.plot(event["spectrum_db"] - top_db, event["frequency"] / 1000, color=colour, label=call)
    ax.plot(
        noise_db, event["noise_frequency"] / 1000, "--", color="0.5", lw=0.8, label="background"
    )
    highest_db = max(0, noise_db.max().item())  # PAMpal's background can exceed the clicks
    ax.set(xlim=(-45, highest_db + 2), ylabel="Frequency (kHz)")
    ax.tick_params(labelleft=True)

"""The figure of one note on one channel, with its features drawn on."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from cetalab import plotting
from cetalab.das.extras.examples import Example
from cetalab.das.notes import snippets
from cetalab.das.notes.feature_settings import VIEWS
from cetalab.das.notes.features import DECAY_TO
from cetalab.das.plots import keys
from cetalab.plotting import COLOURS, PAGE_WIDTH

ENVELOPE = COLOURS[1]
DECAY = COLOURS[4]
SPREAD = COLOURS[5]
CUT_OUT = "0.93"


def plot_note(example: Example | None) -> Figure | None:
    """Figures 4 and 5: a note's waveform and both spectrograms, with its features drawn on."""
    if example is None:
        return None
    figure, (wave, *axes) = plt.subplots(1, 3, figsize=(PAGE_WIDTH, 3.2), sharex=True)
    analytic = example.snippet()
    analytic /= np.abs(analytic).max()
    found = example.features()
    _draw_waveform(wave, example, analytic, found)
    for ax, view in zip(axes, VIEWS, strict=True):
        mesh = _draw_spectrogram(ax, example, analytic, found, view)
    axes[0].set_ylabel("Frequency (Hz)")
    figure.colorbar(mesh, label="Level relative to the peak (dB)", pad=0.03)
    figure.supxlabel("Time from the pick (s)")
    key = {
        "waveform": keys.line("0.45"),
        "envelope": keys.line(ENVELOPE),
        "decay": keys.line(DECAY, lw=2),
        "part that is measured": Patch(color=CUT_OUT),
        "centre": keys.mark(COLOURS[1], "+", ms=7),
        "spread": Patch(fill=False, ec=SPREAD),
        "ridge": keys.mark("k", "."),
        "slope of the ridge": keys.line("k"),
    }
    keys.above_figure(figure, key)
    plotting.explain(
        figure,
        "(a) The filtered waveform and its envelope, with the part that is measured shaded. A bar "
        f"gives the time in which the envelope decays to {DECAY_TO:.0%} of its peak, if it does. "
        "SNR is the signal-to-noise ratio. (b, c) Spectrograms that are sharper in time and in "
        "frequency. The cross is the centre of the energy, and the box its spread. Dots mark the "
        "ridge, which is the strongest frequency at each time, and the line through them its "
        "slope. The text gives the centre ± the spread, and the ridge's range and slope.",
    )
    return figure


def _draw_waveform(ax: Axes, example: Example, analytic: np.ndarray, found: pd.Series) -> None:
    settings = example.settings
    rate_hz = example.rate_hz
    time_s = np.arange(analytic.size) / rate_hz - settings.lead_s
    (level,) = snippets.envelope(analytic, rate_hz, settings)
    (centre_s,) = snippets.note_centre_s(
        snippets.spectrogram(analytic.real, rate_hz, "time", settings)
    )
    half_s = settings.note_s / 2
    ax.axvspan(centre_s - half_s, centre_s + half_s, color=CUT_OUT)
    ax.plot(time_s, analytic.real[0], color="0.45", lw=0.5)
    ax.plot(time_s, level, color=ENVELOPE)

    peak = np.where(np.abs(time_s - centre_s) <= half_s, level, 0).argmax()
    decay_s = found["T_decay_s"]
    decayed = DECAY_TO * level[peak]
    ax.plot([time_s[peak], time_s[peak] + decay_s], [decayed, decayed], color=DECAY, lw=2)
    ax.set(title="Waveform", ylabel="Amplitude (of its peak)", ylim=(-1.5, 1.05))
    ax.set_xlim(-0.6 * settings.lead_s, centre_s + half_s + 0.4)
    decay = f"decay {decay_s:.2f} s" if np.isfinite(decay_s) else f"no decay to {DECAY_TO:.0%}"
    _caption(ax, f"SNR {found['SNR_db']:.1f} dB\n{decay}", "k")


def _draw_spectrogram(
    ax: Axes, example: Example, analytic: np.ndarray, found: pd.Series, view: str
) -> QuadMesh:
    low_hz, high_hz = example.settings.filter_hz
    drawn_hz = 0.6 * low_hz, 1.2 * high_hz
    cells = snippets.spectrogram(
        analytic.real, example.rate_hz, view, example.settings, band_hz=drawn_hz
    )
    level_db = 10 * np.log10(cells.power[0].T / cells.power.max() + 1e-12)
    mesh = ax.pcolormesh(
        cells.time_s, cells.frequency_hz, level_db, vmin=-30, vmax=0, rasterized=True
    )

    t, t_dur = found[[f"{view}_T_s", f"{view}_T_dur_s"]]
    f, f_dur = found[[f"{view}_F_hz", f"{view}_F_dur_hz"]]
    corner = t - t_dur, f - f_dur
    ax.add_patch(Rectangle(corner, 2 * t_dur, 2 * f_dur, fill=False, ec=SPREAD, lw=1))
    is_inside = np.abs(cells.time_s - t) <= t_dur
    ridge_s = cells.time_s[is_inside]
    ridge_hz = cells.frequency_hz[level_db.argmax(axis=0)][is_inside]
    slope = found[f"{view}_S_hz_s"] + 0.0  # which turns -0.0 into 0.0
    ax.plot(ridge_s, ridge_hz, "k.", ms=3)
    ax.plot(ridge_s, ridge_hz.mean() + slope * (ridge_s - ridge_s.mean()), "k", lw=0.7)
    ax.plot(t, f, "+", color=COLOURS[1], ms=7)

    ax.set(title=f"Sharp in {view}", ylim=(low_hz - 1, high_hz + 1), facecolor="k")
    lowest_hz, highest_hz = found[[f"{view}_F_min_hz", f"{view}_F_max_hz"]]
    centre = f"{f:.1f} ± {f_dur:.1f} Hz at {t:.2f} ± {t_dur:.2f} s"
    _caption(ax, f"{centre}\nridge {lowest_hz:.1f}–{highest_hz:.1f} Hz, {slope:.1f} Hz/s", "w")
    return mesh


def _caption(ax: Axes, text: str, colour: str) -> None:
    ax.text(0.03, 0.03, text, color=colour, size=6.5, transform=ax.transAxes)

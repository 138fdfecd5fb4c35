"""Figures that compare wavelets, detectors and bends. Those behind a slider simulate too."""

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from cetalab import plotting
from cetalab.das.extras.examples import Example, compare_wavelets, in_noise
from cetalab.das.picking.kvp import MORLET, RICKER
from cetalab.das.plots import keys
from cetalab.das.plots.scores import plot_score_map
from cetalab.das.positions.grid_search import score_map
from cetalab.das.simulate.exercises import one_note
from cetalab.das.simulate.scenes import simulate_cable
from cetalab.plotting import COLOURS, MARKERS, PAGE_WIDTH

DETECTOR_COLOURS = {"Morlet": COLOURS[1], "Ricker": COLOURS[0], "matched filter": COLOURS[6]}
FROM_ONSET = "Time from the note's onset (s)"


def plot_in_noise(example: Example | None, *, snr_db: float, seed: int = 0) -> Figure | None:
    """Figure 2: a note in added noise, through the nearest band of each of the two wavelets."""
    if example is None:
        return None
    faint = in_noise(example, snr_db=snr_db, seed=seed)
    responses = compare_wavelets(faint, {"Ricker": RICKER, "Morlet": MORLET})
    figure, grid = plt.subplots(
        3, len(responses), figsize=(PAGE_WIDTH, 5.6), sharey="row", squeeze=False
    )
    for (name, response), (top, middle, bottom) in zip(responses.items(), grid.T, strict=True):
        colour = DETECTOR_COLOURS[name]
        top.axvspan(*example.settings.note_hz, color="0.92")
        top.plot(response.gain / response.gain.max(), color=colour)
        top.set(title=f"{name}, {response.centre_hz:.1f} Hz band", xlabel="Frequency (Hz)")
        near = response.traces.loc[-3.0:4.0]
        middle.plot(near["filtered"] / near["filtered"].abs().max(), color=colour, lw=0.5)
        bottom.plot(near["kurtosis"], color=colour)
        bottom.axhline(3, color="0.5", lw=0.6, ls=":")
        middle.set(xlabel=FROM_ONSET)
        bottom.set(xlabel=FROM_ONSET, xlim=middle.get_xlim())
    grid[0, 0].set_ylabel("Gain (of its peak)")
    grid[1, 0].set_ylabel("Note and added noise,\nfiltered (of its peak)")
    grid[2, 0].set_ylabel("Kurtosis")
    key = {
        "band in which notes are sought": Patch(color="0.92"),
        "kurtosis of steady noise": keys.line("0.5", ls=":"),
    }
    keys.above_figure(figure, key)
    plotting.explain(
        figure,
        "Each column is one wavelet, in its band nearest the note. The top row shows how much of "
        "each frequency it lets through. The middle row is the note after that wavelet, with "
        f"simulated white noise added for a signal-to-noise ratio of {snr_db:g} dB. The bottom row "
        "is the kurtosis of that trace, whose leap makes a pick.",
    )
    return figure


def plot_recall(curves: pd.DataFrame) -> Figure:
    """The curves of `recall_curves`: a panel for each noise and kind of note."""
    cases = curves.groupby(["noise", "notes"], sort=False)
    figure, axes = plotting.panels(len(cases), columns=2, height=2.1, sharex=True, sharey=True)
    for ax, ((noise, notes), case) in zip(axes, cases, strict=True):
        detectors = case.groupby("detector", sort=False)
        for (name, curve), marker in zip(detectors, MARKERS, strict=False):
            colour = DETECTOR_COLOURS[name]
            ax.plot(curve["snr_db"], curve["recall"], marker=marker, color=colour, label=name)
        ax.set_title(f"{notes.capitalize()}, {noise}")
    figure.supxlabel("Signal-to-noise ratio of the planted note (dB)")
    figure.supylabel("Share of notes found")
    plotting.legend_above(figure, axes[0])
    plotting.explain(
        figure,
        "Each line is one detector on single channels: the kurtosis picker with a Morlet or a "
        "Ricker wavelet, or a matched filter. Each panel is one kind of note in one kind of "
        "noise. The templates are the sweeps that the matched filter seeks, and knocks are sudden "
        "broadband noises.",
    )
    return figure


def plot_bend(bend_deg: float) -> Axes:
    """The score map of one simulated note, beside a cable that turns by that angle."""
    cable = simulate_cable(length_m=12_000, bend_deg=bend_deg)
    x_m = 8700
    y_m = -800
    picks = one_note(cable, x_m=x_m, y_m=y_m)
    ax = plot_score_map(score_map(picks, cable), picks, cable)
    assert ax is not None
    ax.annotate(
        "whale",
        (x_m / 1000, y_m / 1000),
        (-40, -25),
        textcoords="offset points",
        color="w",
        arrowprops={"arrowstyle": "->", "color": "w", "shrinkB": 6},
    )
    ax.text(0.03, 0.97, f"A bend of {bend_deg:g}°", color="w", va="top", transform=ax.transAxes)
    plotting.explain(ax, "The arrow points to the whale's true place.")
    return ax

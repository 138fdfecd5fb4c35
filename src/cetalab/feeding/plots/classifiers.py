"""What the classifiers are given, how they are tested, and how they score."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cetalab import plotting
from cetalab.feeding.classification.accuracy import confusion
from cetalab.feeding.classification.splits import BLOCKS, RANDOM, WHALE, Split
from cetalab.feeding.motion import filters
from cetalab.feeding.motion.daylight import DAYLIGHT
from cetalab.feeding.plots.records import STATES, spell_out
from cetalab.feeding.tags import Tags
from cetalab.plotting import COLOURS, MARKERS, PAGE_WIDTH

TITLES = {
    "depth_m": "Depth (m)",
    "acc_x": "Acceleration x (g)",
    "acc_y": "Acceleration y (g)",
    "acc_z": "Acceleration z (g)",
    "gyro_x": "Rotation x (rad/s)",
    "gyro_y": "Rotation y (rad/s)",
    "gyro_z": "Rotation z (rad/s)",
    "pitch": "Pitch (rad)",
    "roll": "Roll (rad)",
    "heading": "Heading (rad)",
    "speed_m_s": "Speed (m/s)",
    "jerk": "Jerk (g/s)",
    "fluking_signal": "Fluking signal (rad)",
    "body_orientation": "Body orientation (rad)",
    "fluking_rate": "Fluking rate (per min)",
    "odba": "ODBA (g)",
    "hour": "Local hour",
    "daylight": "Daylight",
}
HELD_OUT = {
    RANDOM: "“Random rows” tests on scattered samples, whose neighbours the model has learnt from.",
    BLOCKS: "“Blocks of time” tests on stretches of record that it did not learn from.",
    WHALE: "“Whale held out” tests on each whale in turn, after learning from the others.",
}
SPREAD = 0.2  # of a model's row, between the marks of two tests, so that neither hides the other


def plot_predictors(table: pd.DataFrame, tag: xr.Dataset, *, minutes: float = 20) -> Figure:
    """Each column of a tag's `predictor_table` from when it first fed, with feeding shaded."""
    is_open = tag["mouth_open"].to_numpy() == 1
    n_shown = round(60 * minutes * tag.rate_hz)
    first = max(0, min(int(is_open.argmax()) - n_shown // 10, len(table) - n_shown))
    rows = slice(first, first + n_shown)
    time_min = table.index[rows] / 60
    # Fitting so many panels to their labels would take longer than drawing them.
    figure, axes = plotting.panels(
        table.shape[1], columns=3, height=0.95, sharex=True, layout="none"
    )
    figure.set_figheight(figure.get_figheight() + 0.8)  # for the legend and the label below
    width, height = figure.get_size_inches()
    margins = {"left": 0.5 / width, "bottom": 0.55 / height, "top": 1 - 0.5 / height}
    figure.subplots_adjust(**margins, right=0.99, wspace=0.3, hspace=0.45)
    for ax, name in zip(axes, table, strict=True):
        ax.plot(time_min, table[name].to_numpy()[rows], color=COLOURS[1], lw=0.5, rasterized=True)
        for start, stop in filters.runs(is_open[rows]):
            span = time_min[start], time_min[stop - 1]
            ax.axvspan(*span, color=STATES["mouth open"][1], alpha=0.2, lw=0, label="mouth open")
        ax.set(title=TITLES[name], yinverted=name == "depth_m")
        if name == "daylight":
            ax.set_yticks(range(3), DAYLIGHT[:3], size=7)
            ax.set_ylim(-0.3, 2.3)
        elif name == "hour":
            ax.set(ylim=(-1, 24), yticks=[0, 12, 24])
    figure.supxlabel(f"Minutes on {tag.name}")
    plotting.legend_above(figure, axes[0])
    plotting.explain(
        figure,
        "Each panel is one predictor in its own units, and shading marks where the audit has the "
        "mouth open. The whale's axes are x forward, y right and z down; g is gravity, and ODBA is "
        "overall dynamic body acceleration.",
    )
    return figure


def plot_split(tags: Tags, split: Split, *, ax: Axes | None = None) -> Axes:
    """Which of each whale's audited time a split learns from, and which it tests."""
    ax = plotting.axes_or_new(ax, size=(PAGE_WIDTH, 1 + 0.3 * len(tags)))
    roles = [("learnt from", split.train, "0.65"), ("tested", split.test, COLOURS[1])]
    for place, (name, tag) in enumerate(tags.items()):
        step = max(1, round(tag.rate_hz))
        is_audited = tag["mouth_open"].notnull().to_numpy()
        for label, masks, colour in roles:
            spans_h = filters.runs((masks[name] & is_audited)[::step]) * step / tag.rate_hz / 3600
            bars = [(start, stop - start) for start, stop in spans_h]
            ax.broken_barh(bars, (place - 0.35, 0.7), color=colour, lw=0, label=label)
    ax.set_yticks(np.arange(len(tags)), list(tags))
    ax.set(xlabel=f"Time on the whale (h), split by {split.scheme}", yinverted=True)
    plotting.legend(ax, loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
    plotting.explain(
        ax,
        "Each row is one whale. The model learns from the grey time, and is tested on the blue. "
        "White time was not audited.",
    )
    return ax


def plot_schemes(scores: pd.DataFrame) -> Figure:
    """Each model's accuracy and kappa under each way of holding data out, beside the baseline."""
    height = 1.2 + 0.3 * len(scores.index.unique("model"))
    figure, axes = plotting.panels(2, columns=2, height=height, sharey=True)
    for ax, name in zip(axes, ["accuracy", "kappa"], strict=True):
        table = scores[name].unstack(sort=False)
        places = np.arange(len(table))
        offsets = SPREAD * (np.arange(table.shape[1]) - (table.shape[1] - 1) / 2)
        for place, values in zip(places, table.to_numpy(), strict=True):
            ax.plot(values, place + offsets, color="0.8", lw=1)
        for scheme, offset, colour, marker in zip(table, offsets, COLOURS, MARKERS, strict=False):
            ax.plot(table[scheme], places + offset, marker, color=colour, ms=4, label=scheme)
        ax.set_yticks(places, table.index)
    # The tests do not all judge the same seconds, so each has a baseline of its own.
    for baseline in scores["baseline"].groupby("scheme", sort=False).max():
        axes[0].axvline(baseline, color="0.3", ls="--", lw=0.8, label="always the commoner state")
    axes[1].axvline(0, color="0.3", ls="--", lw=0.8)
    axes[0].set(xlabel="Accuracy", yinverted=True)
    axes[0].xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes[0].xaxis.set_major_formatter("{x:.0%}")
    axes[1].set_xlabel("Cohen's kappa")
    plotting.legend_above(figure, axes[0])
    plotting.explain(
        figure,
        "(a) The share of seconds that each model got right, and (b) Cohen's kappa, which is 0 for "
        "guessing and 1 if all are right. A grey line joins one model's tests. Dashed lines show "
        "what always saying the commoner state would score in each test.",
    )
    _explain_terms(figure, scores.index.unique("scheme"), scores.index.unique("model"))
    return figure


def plot_confusions(counts: pd.DataFrame, model: str) -> Figure:
    """One model's `confusion` under each way of holding data out."""
    schemes = counts[counts["model"] == model].groupby("scheme", sort=False)
    figure, axes = plotting.panels(schemes.ngroups, columns=3, height=2.4)
    for ax, (scheme, own) in zip(axes, schemes, strict=True):
        plotting.plot_confusion(confusion(own), ax=ax).set_title(scheme)
    plotting.explain(figure, "The counts are seconds, and the mouth's true state is the audit's.")
    _explain_terms(figure, counts["scheme"].unique(), [model])
    return figure


def _explain_terms(figure: Figure, schemes: Iterable[str], models: Iterable[str]) -> None:
    for scheme in schemes:
        plotting.explain(figure, HELD_OUT.get(scheme, ""))
    spell_out(figure, models)

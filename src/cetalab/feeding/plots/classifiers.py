"""What the classifiers are given, how they are tested, and how they score."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cetalab import plotting
from cetalab.feeding.classification.accuracy import confusion
from cetalab.feeding.classification.predictors import UNITS
from cetalab.feeding.classification.splits import Split
from cetalab.feeding.motion import filters
from cetalab.feeding.plots.records import STATES
from cetalab.feeding.tags import Tags
from cetalab.plotting import COLOURS, MARKERS, PAGE_WIDTH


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
    figure.subplots_adjust(**margins, right=0.99, wspace=0.27, hspace=0.45)
    for ax, name in zip(axes, table, strict=True):
        ax.plot(time_min, table[name].to_numpy()[rows], color=COLOURS[1], lw=0.5, rasterized=True)
        for start, stop in filters.runs(is_open[rows]):
            span = time_min[start], time_min[stop - 1]
            ax.axvspan(*span, color=STATES["mouth open"][1], alpha=0.2, lw=0, label="mouth open")
        ax.set(title=f"{name} ({UNITS[name]})", yinverted=name == "depth_m")
    figure.supxlabel(f"Minutes on {tag.name}")
    plotting.legend_above(figure, axes[0])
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
    return ax


def plot_schemes(scores: pd.DataFrame) -> Figure:
    """Each model's accuracy and kappa under each way of holding data out, beside the baseline."""
    height = 1.1 + 0.25 * len(scores.index.unique("model"))
    figure, axes = plotting.panels(2, columns=2, height=height, sharey=True)
    for ax, name in zip(axes, ["accuracy", "kappa"], strict=True):
        table = scores[name].unstack(sort=False)
        ax.hlines(table.index, table.min(axis=1), table.max(axis=1), color="0.8")
        for scheme, colour, marker in zip(table, COLOURS, MARKERS, strict=False):
            ax.plot(table[scheme], table.index, marker, color=colour, ms=5, label=scheme)
    # The tests do not all judge the same seconds, so each has a baseline of its own.
    for baseline in scores["baseline"].groupby("scheme", sort=False).max():
        axes[0].axvline(baseline, color="0.3", ls="--", lw=0.8, label="always the commoner state")
    axes[1].axvline(0, color="0.3", ls="--", lw=0.8)
    axes[0].set(xlabel="Accuracy", yinverted=True)
    axes[0].xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes[0].xaxis.set_major_formatter("{x:.0%}")
    axes[1].set_xlabel("Kappa")
    plotting.legend_above(figure, axes[0])
    return figure


def plot_confusions(counts: pd.DataFrame, model: str) -> Figure:
    """One model's `confusion` under each way of holding data out."""
    schemes = counts[counts["model"] == model].groupby("scheme", sort=False)
    figure, axes = plotting.panels(schemes.ngroups, columns=3, height=2.4)
    for ax, (scheme, own) in zip(axes, schemes, strict=True):
        plotting.plot_confusion(confusion(own), ax=ax).set_title(scheme)
    return figure

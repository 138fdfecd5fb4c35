"""Events and bouts of the behaviours other than feeding."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from cetalab import plotting
from cetalab.errors import listing
from cetalab.feeding.budgets.timeline import ANALYST, MODEL
from cetalab.feeding.extras.behaviours.records import Found
from cetalab.feeding.marks import marks_of
from cetalab.feeding.plots.records import (
    DIVE_LABELS,
    DIVE_MEANINGS,
    MOST_PANELS,
    by_panel,
    first_of,
)
from cetalab.feeding.tags import seconds
from cetalab.plotting import COLOURS

LEAD_S = 120  # of record before the first mark


def plot_behaviours(found: Found) -> Figure:
    """Each whale's depth, with its events as marks and its bouts shaded."""
    names = found.budgets.index.unique("behaviour")
    colours = plotting.colours(names)
    markers = plotting.markers(names)
    # Bouts may overlap, and shades alone are hard to tell apart, so each kind has its own height.
    lanes = sorted(set(found.bouts.get("behaviour", [])))
    shown = found.whales.index[:MOST_PANELS]
    figure, axes = plotting.panels(len(shown), columns=1, height=1.25 if len(shown) > 1 else 2.05)
    figure.set_size_inches(plotting.PAGE_WIDTH, figure.get_figheight() + 0.3)
    for ax, whale in zip(axes, shown, strict=True):
        depths = found.depths[found.depths["whale"] == whale]
        ax.plot(depths["time_s"] / 3600, depths["depth_m"], color="0.6", lw=0.7, rasterized=True)
        ax.set(title=whale, yinverted=True)
        if found.events is not None:
            events = found.events[found.events["deployment"] == whale]
            for (name, decider), own in events.groupby(["behaviour", "decided_by"]):
                ax.plot(
                    own["time_s"] / 3600,
                    own["depth_m"],
                    markers[name],
                    color=colours[name],
                    mfc={ANALYST: colours[name], MODEL: "none"}[decider],
                    ms=4,
                    label=f"{name}, by the {decider}",
                )
        if len(found.bouts):
            for name, own in found.bouts[found.bouts["whale"] == whale].groupby("behaviour"):
                bars = np.column_stack([own["start_s"], own["stop_s"] - own["start_s"]]) / 3600
                style = {"color": colours[name], "alpha": 0.3, "lw": 0, "label": name}
                lane = 1 - (lanes.index(name) + 1) / len(lanes), 1 / len(lanes)
                ax.broken_barh(bars, lane, transform=ax.get_xaxis_transform(), **style)
    figure.supxlabel("Time on the whale (h)" + first_of(len(shown), len(found.whales)))
    figure.supylabel("Depth (m)")
    plotting.legend_above(figure, *axes)
    plotting.explain(figure, "The grey line is each whale's depth.")
    if found.events is not None:
        plotting.explain(
            figure,
            "A filled mark is an event that the analyst marked, and a hollow one the model's.",
        )
    if lanes:
        plotting.explain(
            figure,
            "Shading marks when bouts happened, whatever their depth. From the top of each panel, "
            f"it is for {listing(lanes)}.",
        )
    return figure


def plot_chances(
    tag: xr.Dataset, votes: pd.Series, found: pd.DataFrame, *, minutes: float = 20
) -> Figure:
    """From a tag's first event on: its motion, a column of its `chances`, and what was found."""
    behaviour = str(votes.name)
    marked_s = marks_of(tag, behaviour)[:, 0]
    first_s = max(0, marked_s[0] - LEAD_S) if len(marked_s) else 0
    shown = [name for name in ("depth_m", "speed_m_s") if name in tag]
    figure, axes = plotting.panels(len(shown) + 1, columns=1, height=1.35, sharex=True)
    for ax, name in zip(axes, shown, strict=False):
        ax.plot(seconds(tag) / 60, tag[name], color="0.4", lw=0.7, rasterized=True)
        ax.set(ylabel=DIVE_LABELS[name], yinverted=name == "depth_m")
    axes[-1].plot(votes.index / 60, votes, color="0.4", lw=0.7)
    own = found[found["behaviour"] == behaviour]
    axes[-1].plot(
        own["start_s"] / 60, own["probability"], "o", color=COLOURS[1], label="found by the model"
    )
    for ax in axes:
        label = f"{behaviour}, as marked"
        ax.vlines(
            marked_s / 60, 0, 1, COLOURS[4], lw=0.8, transform=ax.get_xaxis_transform(), label=label
        )
    axes[-1].set(xlim=(first_s / 60, first_s / 60 + minutes), ylim=(0, 1.1))
    axes[-1].set(xlabel=f"Minutes on {tag.name}", ylabel="Share of votes")
    plotting.legend_above(figure, axes[-1])
    meanings = [DIVE_MEANINGS[name] for name in shown]
    plotting.explain(figure, by_panel([*meanings, f"the model's votes for {behaviour}"]))
    plotting.explain(
        figure, "Upright lines are the marked events, and dots are those that the model found."
    )
    return figure

"""Figures of what we added to the paper: other bands, the rule and the screen."""

import textwrap
from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from cetalab import plotting
from cetalab.clicks.classification.ratios import Pairs
from cetalab.clicks.events import NOISE, REVIEW
from cetalab.clicks.extras.rule import SpeciesRule, of_its_classes
from cetalab.clicks.extras.screen import WHALE, Screen
from cetalab.clicks.plots.conventions import (
    CALLS_IN_WORDS,
    NARROW_TITLE_WIDTH,
    NOT_SPECIES,
    draw_shares,
)
from cetalab.plotting import COLOURS, PAGE_WIDTH

LIGHT_ABOVE = 0.82  # the score whose colour is too light for white text


def plot_band_pairs(
    separation: pd.DataFrame | None, *, marked: Pairs, ax: Axes | None = None
) -> Axes | None:
    """`extras.band_pair_separation` as a grid, with the ``marked`` pairs outlined."""
    if separation is None:
        return None
    ax = plotting.axes_or_new(ax, size=(4.8, 3.8))
    grid = separation["separation"].unstack("lower_khz")
    image = ax.imshow(grid, vmin=0.5, vmax=1, origin="lower")
    size = min(6.5, 64 / len(grid))
    for (lower, upper), score in separation["separation"].items():
        x = grid.columns.get_loc(lower)
        y = grid.index.get_loc(upper)
        text = f"{score:.2f}".removeprefix("0")
        colour = "k" if score > LIGHT_ABOVE else "w"
        ax.text(x, y, text, ha="center", va="center", size=size, color=colour)
        if [lower, upper] in map(sorted, marked):
            corner = x - 0.5, y - 0.5
            outline = Rectangle(corner, 1, 1, fill=False, ec=COLOURS[1], lw=2, zorder=3)
            ax.add_patch(outline).set_label("pair in use")
    ax.set_xticks(range(grid.shape[1]), [f"{khz:g}" for khz in grid.columns], size=7)
    ax.set_yticks(range(len(grid)), [f"{khz:g}" for khz in grid.index], size=7)
    ax.set(xlabel="Lower band (kHz)", ylabel="Upper band (kHz)")
    ax.figure.colorbar(image, label="Separation (area under the ROC curve)", shrink=0.8)
    plotting.explain(
        ax,
        "Each cell is the ratio of two one-third octave bands. Its number and colour give the area "
        "under the receiver operating characteristic (ROC) curve for the two classes that it "
        "separates worst: 0.5 is no use, and 1 is no overlap.",
    )
    if ax.patches:
        plotting.legend(ax, loc="lower right")
        plotting.explain(ax, "The pairs that the classifier uses are outlined.")
    return ax


def plot_rule(
    rule: SpeciesRule | None,
    events: xr.Dataset,
    unseen: Mapping[str, xr.Dataset],
    *,
    ax: Axes | None = None,
) -> Axes | None:
    """Each site's events, and any ``unseen`` ones, along the one number that a rule reads."""
    if rule is None:
        return None
    groups = dict(list(events.groupby("site"))) | of_its_classes(rule, unseen)
    ax = plotting.axes_or_new(ax, size=(PAGE_WIDTH, 0.9 + 0.55 * len(groups)))
    classes = sorted(rule.classes)
    colours = plotting.colours(classes)
    markers = plotting.markers(classes)
    for row, group in enumerate(groups.values()):
        difference_db = rule.apply(group)["difference_db"].to_numpy()
        for name in classes:
            x = difference_db[group["species"] == name]
            y = row + np.linspace(-0.3, 0.3, len(x))
            ax.plot(x, y, markers[name], color=colours[name], alpha=0.7, label=name)
    ax.axvline(rule.threshold_db, color="0.3", ls="--", lw=0.8, label="threshold")
    ax.set_yticks(range(len(groups)), list(groups))
    low, middle, high = rule.bands_khz
    label = f"{low:g} to {middle:g} kHz ratio minus {middle:g} to {high:g} kHz ratio (dB)"
    ax.set(xlabel=label, yinverted=True)
    plotting.legend(ax, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    above, below = rule.classes
    plotting.explain(
        ax,
        "Each mark is one event, shown by its true class and spread vertically only to keep it in "
        f"sight. The rule says {above} to the right of the dashed threshold, and {below} to the "
        "left. The threshold was fitted on the sites' own events, without any other set.",
    )
    return ax


def plot_screen(screen: Screen | None, votes: pd.DataFrame | None) -> Figure | None:
    """`extras.screen_votes` in each test, by the truth, with the band that goes to review."""
    if screen is None or votes is None:
        return None
    tests = votes.groupby("test", sort=False)
    figure, axes = plotting.panels(len(tests), columns=3, height=2.4, sharey=True)
    edges = np.linspace(0, 1, 21)
    for ax, (title, rows) in zip(axes, tests, strict=True):
        label = CALLS_IN_WORDS[REVIEW]
        ax.axvspan(*screen.review, color=NOT_SPECIES[REVIEW], alpha=0.2, lw=0, label=label)
        of_noise = rows.loc[~rows["is_whale"], "whale"]
        of_whales = rows.loc[rows["is_whale"], "whale"]
        draw_shares(ax, of_noise, edges, color=NOT_SPECIES[NOISE], ls="--", label=NOISE)
        draw_shares(ax, of_whales, edges, color=COLOURS[1], label=WHALE)
        if rows["unusual"].any():
            title += f" ({rows['unusual'].sum()} unusual)"
        ax.set_title(textwrap.fill(title, NARROW_TITLE_WIDTH), size=7.5)
    figure.supxlabel("Share of trees that vote whale")
    figure.supylabel("Share of events")
    plotting.legend_above(figure, axes[0])
    plotting.explain(
        figure,
        "Each panel is one test, with histograms of the screen's votes on events that are truly "
        "whales (solid) and truly noise (dashed). Events in the shaded band go to an analyst. So "
        "do unusual ones, which are unlike any in training; a title counts any such events.",
    )
    return figure

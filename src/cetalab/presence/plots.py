"""The figure of presence."""

from collections.abc import Mapping
from typing import Any

import matplotlib.dates
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from cetalab import plotting
from cetalab.presence.shares import by_day, by_hour

MOST_SITES = 8  # in one figure; the tables have all
NIGHT = "#2b3150"
STRIP_FROM = 0.92  # of a panel's height, above which the strip of night runs
BEHIND_BARS = 0.2  # how dark the night is there, beside the strip
DARKNESS = LinearSegmentedColormap.from_list("darkness", ["white", NIGHT])
UNRECORDED: dict[str, Any] = {"hatch": "////", "hatchcolor": "0.6", "facecolor": "none", "lw": 0}


def plot_presence(
    hours: pd.DataFrame | None, *, colours: Mapping[str, str] | None = None
) -> Figure | None:
    """For each site, the share of recorded time with each class, by day and by hour of day.

    Classes are stacked. Time that was not recorded is hatched. The strip at the top is as dark as
    the share of night, and the hours of night are shaded too.

    Parameters
    ----------
    hours
        From `tally`. None gives None.
    colours
        By class.
    """
    days = by_day(hours)
    clock = by_hour(hours)
    if days is None or clock is None:
        return None
    classes = days["class"].unique()
    colours = plotting.colours(classes) | dict(colours or {})
    sites = days["site"].unique()
    shown = sites[:MOST_SITES]
    figure, axes = plotting.panels(
        2 * len(shown), columns=2, height=1.9, sharey=True, width_ratios=[3, 2]
    )
    for site, left, right in zip(shown, axes[::2], axes[1::2], strict=True):
        _draw_days(left, days[days["site"] == site], colours)
        _draw_hours(right, clock[clock["site"] == site], colours)
        left.set_title(site)
        right.set_title(site)
    by_days = days.groupby(["site", "day"])["share"].sum()
    by_hours = clock.groupby(["site", "hour"])["share"].sum()
    tallest = max(by_days.max(), by_hours.max())
    axes[0].set_ylim(0, (tallest or 1) / (STRIP_FROM - 0.02))
    axes[0].yaxis.set_major_formatter(PercentFormatter(1))
    if len(sites) > len(shown):
        figure.supxlabel(f"The first {len(shown)} of {len(sites)} sites")
    _add_key(figure, {name: colours[name] for name in classes}, days["night"].notna().any())
    return figure


def _add_key(figure: Figure, colours: Mapping[str, str], has_night: bool) -> None:
    """In the figure and in its caption."""
    key = {name: Patch(color=colour) for name, colour in colours.items()}
    key["not recorded"] = Patch(**UNRECORDED)
    plotting.explain(
        figure,
        "Bars give the share of the recorded time that lies in periods with a detection: for each "
        "day on the left, and for each hour of the day on the right. Classes that share a panel "
        "are stacked. Hatching marks time that was not recorded.",
    )
    if has_night:
        key["night (strip)"] = Patch(color=NIGHT)
        key["night (shading)"] = Patch(color=DARKNESS(BEHIND_BARS))
        plotting.explain(
            figure,
            "The strip along the top is darker the more of that day or hour the sun was below the "
            "horizon, and on the right the hours of night are also shaded behind the bars.",
        )
    figure.legend(list(key.values()), list(key), loc="outside upper center", ncols=min(len(key), 4))


def _draw_days(ax: Axes, days: pd.DataFrame, colours: Mapping[str, str]) -> None:
    days = days.assign(at=matplotlib.dates.date2num(days["day"]).round())
    _draw(ax, days, colours)
    first, end = ax.get_xlim()
    locator = matplotlib.dates.AutoDateLocator(minticks=3, maxticks=7)
    ax.xaxis.set_major_locator(matplotlib.dates.DayLocator() if end - first < 7 else locator)
    ax.xaxis.set_major_formatter(
        matplotlib.dates.ConciseDateFormatter(ax.xaxis.get_major_locator())
    )
    ax.set(xlabel="Day", ylabel="Share of\nrecorded time")


def _draw_hours(ax: Axes, clock: pd.DataFrame, colours: Mapping[str, str]) -> None:
    night = clock.groupby("hour")["night"].first().reindex(range(24)).fillna(0)
    _shade(ax, np.arange(25), BEHIND_BARS * night, [0, STRIP_FROM])
    _draw(ax, clock.assign(at=clock["hour"]), colours)
    ax.set(xticks=range(0, 25, 6), xlabel=f"Hour of the day ({clock['zone'].iloc[0]})")


def _draw(ax: Axes, table: pd.DataFrame, colours: Mapping[str, str]) -> None:
    """Rows whose ``at`` is the left edge of a bar of width 1."""
    edges = np.arange(table["at"].min(), table["at"].max() + 2)
    shares = table.pivot(index="at", columns="class", values="share").reindex(edges[:-1])
    night = table.groupby("at")["night"].first().reindex(edges[:-1]).fillna(0)
    _shade(ax, edges, night, [STRIP_FROM, 1])
    unrecorded = STRIP_FROM * shares.isna().all(axis=1)
    ax.stairs(unrecorded, edges, fill=True, transform=ax.get_xaxis_transform(), **UNRECORDED)
    tops = shares.fillna(0).cumsum(axis=1)
    for name in reversed(tops.columns):
        ax.stairs(tops[name], edges, fill=True, color=colours[name], lw=0)
    ax.set_xlim(edges[0], edges[-1])


def _shade(ax: Axes, edges: np.ndarray, darkness: pd.Series, heights: list[float]) -> None:
    options: dict[str, Any] = {"cmap": DARKNESS, "vmin": 0, "vmax": 1, "zorder": 0}
    ax.pcolormesh(edges, heights, [darkness], transform=ax.get_xaxis_transform(), **options)

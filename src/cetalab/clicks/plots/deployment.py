"""When the recorders heard what."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from cetalab import plotting
from cetalab.clicks.classification.presence import WEEK
from cetalab.clicks.events import MINUTES_PER_DAY
from cetalab.clicks.plots.conventions import CALLS_IN_WORDS, call_colours

ICE_COLOUR = "#3d9bd5"
MOST_SITES = 24  # in the figure of hours
NOT_RECORDED = "////"
WIDEST_MARGIN = pd.Timedelta(days=75)  # about the weeks, as in the paper's Figure 4


def plot_hours(hours: pd.DataFrame) -> Figure | None:
    """A cell for each of `hourly_presence`, by its call, and hatching where none was recorded."""
    if hours.empty:
        return None
    event_minutes = hours.attrs.get("event_minutes", 60)
    every_site = list(hours.reset_index().groupby("site"))
    sites = dict(every_site[:MOST_SITES])
    colours = call_colours(hours["call"])
    n_days = max(np.ptp(own["start"]).days for own in sites.values()) + 2
    height = float(np.clip(0.9 + 0.22 * n_days, 1.6, 5))
    figure, axes = plotting.panels(len(sites), columns=2, height=height)
    for ax, (site, own) in zip(axes, sites.items(), strict=True):
        _draw_days(ax, own, colours, event_minutes)
        ax.set_title(site)

    calls = set(hours["call"])
    patches = {
        CALLS_IN_WORDS.get(call, call): Patch(color=colour)
        for call, colour in colours.items()
        if call in calls
    }
    patches["not recorded"] = Patch(fc="w", ec="0.7", hatch=NOT_RECORDED)
    figure.legend(
        list(patches.values()),
        list(patches),
        loc="outside upper center",
        ncols=min(len(patches), 6),
    )
    label = "Hour of the day"
    if len(sites) < len(every_site):
        label += f" (the first {len(sites)} of {len(every_site)} sites)"
    figure.supxlabel(label)
    plotting.explain(
        figure,
        f"Each site has a row for each day and a cell for each {event_minutes} minutes, coloured "
        "by what was assigned to it. Hatched time was not recorded, and says nothing about whales.",
    )
    return figure


def plot_presence(
    weekly: pd.DataFrame, sites: pd.DataFrame, *, ice: pd.DataFrame | None = None
) -> Figure | None:
    """Figure 4: `weekly_presence` as bars, grey where nothing was recorded, and any sea ice."""
    if weekly.empty:
        return None
    colours = plotting.colours(weekly["species"].unique())
    # The commonest species comes first, as in the paper.
    in_all = weekly.groupby("species")["hours"].transform("sum")
    ordered = weekly.assign(rank=-in_all).sort_values(["site", "rank", "species", "week"])
    groups = ordered.groupby(["site", "species"], sort=False)
    figure, axes = plotting.panels(
        len(groups), columns=min(len(colours), 3), height=1.75, sharex=True, sharey=True
    )
    first = sites["first_hour"].min()
    last = sites["last_hour"].max()
    margin = max(min((last - first) * 0.45, WIDEST_MARGIN), WEEK)
    grey_means = "not recorded" if weekly["recorded_hours"].notna().any() else "effort unknown"
    for ax, ((site, species), weeks) in zip(axes, groups, strict=True):
        _draw_bars(ax, weeks, colours[species], with_unlabelled=weekly["unlabelled_hours"].any())
        blanks = [(week, week + WEEK) for week in weeks["week"][weeks["hours"].isna()]]
        blanks.append((first - margin, sites.at[site, "first_hour"]))
        blanks.append((sites.at[site, "last_hour"] + pd.Timedelta(hours=1), last + margin))
        for blank in blanks:
            ax.axvspan(*blank, color="0.9", lw=0, zorder=0, antialiased=False, label=grey_means)
        ax.set(title=f"{site}: {species}", xlim=(first - margin, last + margin))
        ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        ax.tick_params("x", labelsize=7)
        if ice is not None:
            _draw_ice(ax, ice[ice["site"] == site])
    figure.supylabel("Hours with clicks per week")
    plotting.legend_above(figure, *figure.axes)
    plotting.explain(
        figure,
        "Each panel is one species at one site. A filled bar counts the hours of one week that are "
        f"labelled with that species. Grey means {grey_means}, which is not the same as no whales.",
    )
    if weekly["unlabelled_hours"].any():
        plotting.explain(figure, "An open bar adds the hours with clicks that nobody has labelled.")
    if ice is not None:
        plotting.explain(figure, "The line is the daily cover of sea ice, on the right-hand scale.")
    return figure


def _draw_days(ax: Axes, hours: pd.DataFrame, colours: dict[str, str], event_minutes: int) -> None:
    start = hours["start"]
    days = pd.date_range(start.min().normalize(), start.max().normalize())
    cells = np.full((len(days), MINUTES_PER_DAY // event_minutes), np.nan)
    column = (60 * start.dt.hour + start.dt.minute) // event_minutes
    cells[(start - days[0]).dt.days, column] = hours["call"].map(list(colours).index)
    ax.patch.set(hatch=NOT_RECORDED, edgecolor="0.8")
    ax.imshow(
        cells,
        cmap=ListedColormap(list(colours.values())),
        vmin=-0.5,
        vmax=len(colours) - 0.5,
        aspect="auto",
        extent=(0, 24, len(days), 0),
        interpolation="nearest",
    )
    ticks = np.arange(0, len(days), 1 + len(days) // 10)
    ax.set_yticks(ticks + 0.5, days[ticks].strftime("%Y-%m-%d"))
    ax.set_xticks(range(0, 25, 6))
    if event_minutes < 60 and len(days) == 1:  # a few hours of short events would be a sliver
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        ax.set_xlim(start.min().hour, start.max().hour + 1)


def _draw_bars(ax: Axes, weeks: pd.DataFrame, colour: str, *, with_unlabelled: bool) -> None:
    shape: dict[str, Any] = {"width": 0.9 * WEEK, "align": "edge"}
    hours = weeks["hours"].to_numpy(float, na_value=0)
    ax.bar(weeks["week"], hours, color=colour, label=weeks["species"].iloc[0], **shape)
    if with_unlabelled:
        ax.bar(
            weeks["week"],
            weeks["unlabelled_hours"].to_numpy(float),
            bottom=hours,
            fill=False,
            ec="0.5",
            lw=0.4,
            label="clicks without a label",
            **shape,
        )


def _draw_ice(ax: Axes, ice: pd.DataFrame) -> None:
    right = ax.twinx()
    right.plot(ice["date"], ice["ice_percent"], color=ICE_COLOUR, lw=0.8, label="sea ice")
    right.set(ylim=(0, 102), xlim=ax.get_xlim())
    right.set_ylabel("Sea ice (%)", color=ICE_COLOUR)
    right.spines["right"].set_visible(True)

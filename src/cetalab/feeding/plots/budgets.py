"""When, where and how much the whales feed."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from cetalab import plotting
from cetalab.feeding.budgets.gape import gape_m2
from cetalab.feeding.classification.prediction import Predictions
from cetalab.feeding.plots.records import STATES, spell_out
from cetalab.plotting import COLOURS, PAGE_WIDTH

DENSITIES = {
    "speed_m_s": "Speed (m/s)",
    "fluking_rate": "Fluking rate (crossings/min)",
    "depth_m": "Depth (m)",
}
LIGHTS = {"day": "Day", "twilight": "Twilight", "night": "Night", "unknown": "Daylight unknown"}


def plot_densities(predictions: Predictions, model: str) -> Figure | None:
    """Figures 5 and S4: speed, fluking rate and depth as a model sorts them, if it was run."""
    if model not in predictions.columns:
        return None
    rows = predictions.rows
    column = predictions.columns[model]
    names = [name for name in DENSITIES if rows[name].notna().any()]
    parts = dict(list(rows[rows["daylight"] != "twilight"].groupby("daylight"))) or {
        "twilight": rows
    }
    figure, grid = plt.subplots(
        len(parts),
        len(names),
        figsize=(PAGE_WIDTH, 0.6 + 1.7 * len(parts)),
        sharex="col",
        squeeze=False,
    )
    for axes, (light, part) in zip(grid, parts.items(), strict=True):
        for ax, name in zip(axes, names, strict=True):
            low, high = rows[name].quantile([0, 0.995])
            # Rates are whole numbers of crossings, which other bins would comb.
            edges = (
                np.arange(int(high) + 3) - 0.5
                if name == "fluking_rate"
                else np.linspace(low, high + 1e-6, 45)
            )
            for label, (code, colour) in STATES.items():
                counts, _ = np.histogram(part[name][part[column] == code], edges)
                ax.stairs(
                    counts / (counts.max() or 1),
                    edges,
                    color=colour,
                    fill=True,
                    alpha=0.65,
                    label=label,
                )
            ax.set(yticks=[0, 1], title=LIGHTS[str(light)])
        axes[0].set_ylabel("Relative density")
    for ax, name in zip(grid[-1], names, strict=True):
        ax.set_xlabel(DENSITIES[name])
    plotting.legend_above(figure, grid[0, 0])
    plotting.explain(
        figure,
        f"Each panel has two histograms of all the whales' seconds: those in which the {model} "
        "says that the mouth is open (orange), and closed (grey). Each is scaled to a peak of 1. "
        "Twilight is left out where there is other time, and so are the highest 0.5% of values.",
    )
    spell_out(figure, [model])
    return figure


def plot_time_and_depth(predictions: Predictions) -> Figure | None:
    """Figure 6: each hour's share of time in each 2 m, by state, for each model."""
    rows = predictions.rows[predictions.rows["hour"].notna()]
    columns = predictions.columns
    if rows.empty:
        return None
    figure, grid = plt.subplots(
        len(columns),
        2,
        figsize=(PAGE_WIDTH, 0.75 + 2.1 * len(columns)),
        sharex=True,
        sharey=True,
        squeeze=False,
    )
    edges = np.arange(25), np.arange(0, rows["depth_m"].max() + 2, 2)
    for axes, (title, column) in zip(grid, columns.items(), strict=True):
        known = rows[rows[column].notna()]
        per_hour = np.bincount(known["hour"].astype(int), minlength=24)
        for ax, (label, (code, _)) in zip(axes, STATES.items(), strict=True):
            part = known[known[column] == code]
            counts = np.histogram2d(part["hour"], part["depth_m"].clip(lower=0), edges)[0].T
            share = np.where(per_hour > 0, (counts / per_hour.clip(min=1)).clip(min=1e-4), np.nan)
            mesh = ax.pcolormesh(*edges, share, norm=LogNorm(1e-4, 1), rasterized=True)
            is_day = (known["daylight"] == "day").groupby(known["hour"]).mean() > 0.5
            for hour in is_day.index[1:][np.diff(is_day) & (np.diff(is_day.index) == 1)]:
                ax.axvline(hour, color="w", lw=0.8, ls="--", label="start or end of day")
            ax.set(
                title=f"{title}: {label}",
                xticks=range(0, 25, 6),
                ylim=(edges[1][-1], 0),
                facecolor="0.85",
            )
    figure.colorbar(mesh, ax=grid, label="Share of the hour", format="%g", pad=0.02, shrink=0.8)
    if lines := grid[0, 0].lines:  # which need a dark ground to be seen
        ground = {"frameon": True, "facecolor": "0.2", "labelcolor": "w", "framealpha": 1}
        figure.legend(handles=lines[:1], loc="outside upper center", **ground)
    figure.supxlabel("Local hour")
    figure.supylabel("Depth (m)")
    plotting.explain(
        figure,
        "Each row is one model's prediction, with the mouth closed on the left and open on the "
        "right. Colour is the share of all the whales' time in that hour that they spent in that "
        "state and that 2 m of depth, on a logarithmic scale. White dashed lines mark where day "
        "begins and ends, and any grey column is an hour that no tag covers.",
    )
    spell_out(figure, columns)
    return figure


def plot_gape(whales: pd.DataFrame | None, *, ax: Axes | None = None) -> Axes:
    """Gape against age in both kinds of units, with the authors' values if they are at hand."""
    ax = plotting.axes_or_new(ax, size=(4.5, 3))
    age = np.linspace(1, 50, 200)
    ax.plot(
        age,
        gape_m2(age, units="published"),
        "--",
        color=COLOURS[0],
        label="with the unit error, as published",
    )
    ax.plot(age, gape_m2(age), color=COLOURS[1], label="in consistent units")
    if whales is not None:
        ax.plot(
            whales["age"],
            whales["authors_gape_m2"],
            "o",
            mfc="none",
            color="0.2",
            label="the authors' whales",
        )
    ax.set(xlabel="Age (years)", ylabel="Gape (m²)", ylim=(0, None))
    ax.legend(loc="lower right")
    plotting.explain(
        ax,
        "Gape is the area of a right whale's open mouth, and growth is taken to stop at 30 years. "
        "The dashed line uses the line for head width in centimetres, as the authors did. The "
        "solid line uses it in metres, in which it was fitted.",
    )
    if whales is not None:
        plotting.explain(ax, "Circles are the gapes in the authors' table of their whales.")
    return ax


def plot_filtration(whales: pd.DataFrame) -> Figure | None:
    """Figure 7: each whale's rate of filtration and share of time feeding, with 95% intervals."""
    if whales["rate_m3_h"].isna().all():
        return None
    # A whale whose gape was given may have no age to be drawn at.
    has_ages = whales["age"][whales["rate_m3_h"].notna()].notna().all()
    along, x_label = ("age", "Age (years)") if has_ages else ("gape_m2", "Gape (m²)")
    figure, axes = plotting.panels(2, columns=2, height=2.8, sharex=True)
    for ax, name, column, label in [
        (axes[0], "rate", "rate_m3_h", "Water filtered (m³/h)"),
        (axes[1], "share", "share", "Share of time feeding"),
    ]:
        interval = whales[f"{name}_low"], whales[f"{name}_high"]
        ax.plot(whales[along], whales[column], "o", color=COLOURS[1], zorder=3, label="one whale")
        ax.vlines(whales[along], *interval, color="0.7", label="95% interval")
        ax.set(xlabel=x_label, ylabel=label, xlim=(0, 1.05 * whales[along].max()), ylim=(0, None))
    axes[1].yaxis.set_major_formatter(PercentFormatter(1))
    plotting.legend_above(figure, axes[0])
    plotting.explain(
        figure,
        "Each dot is one whale: (a) the water that it filtered for each hour of its record, and "
        "(b) its share of time feeding. Grey lines are 95% intervals. They allow for the "
        "classifier's error in the time that it decided, and in (a) also for errors of speed and "
        "of a gape that comes from age.",
    )
    return figure

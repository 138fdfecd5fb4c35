"""Depth records and single dives, coloured by whether the mouth is open."""

from collections.abc import Iterable, Mapping
from string import ascii_lowercase

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from cetalab import plotting
from cetalab.feeding.budgets.timeline import rows_of
from cetalab.feeding.tags import Tags, seconds
from cetalab.plotting import COLOURS, PAGE_WIDTH

STATES = {"mouth closed": (0, "0.65"), "mouth open": (1, COLOURS[4])}
DIVE_LABELS = {
    "fluking_signal": "Fluking\nsignal (rad)",
    "speed_m_s": "Speed (m/s)",
    "depth_m": "Depth (m)",
}
DIVE_MEANINGS = {
    "fluking_signal": "the fluking signal, which is the rocking of the body with each stroke",
    "speed_m_s": "speed",
    "depth_m": "depth",
}
STATE_MEANINGS = (
    "The line is dark orange where the mouth is open, and grey where it is closed. Any pale blue "
    "part is time for which that is unknown."
)
ABBREVIATIONS = {
    "SVM": "An SVM is a support vector machine.",
    "LSTM": "The LSTM is a long short-term memory network.",
}
MOST_PANELS = 6
MOST_POINTS = 20_000
MARGIN_S = 60  # either side of a dive
WITHOUT_DIVES_S = 600  # how much to show of a tag that has none
FEEDING_DIVE = 0.3  # the share of a dive that must be feeding for it to show that


def plot_depth_records(records: Mapping[str, tuple[pd.DataFrame, str]]) -> Figure | None:
    """Figures 2 and S3: for each title, depth from (rows, the column that says feeding)."""
    shown = dict(list(records.items())[:MOST_PANELS])
    if not shown:
        return None
    figure, axes = plotting.panels(len(shown), columns=1, height=1.25 if len(shown) > 1 else 2.05)
    for ax, (title, (rows, column)) in zip(axes, shown.items(), strict=True):
        # A row of NaN in each gap keeps the line from crossing it.
        gaps = np.flatnonzero(rows["time_s"].diff() > 1.5 * rows["seconds"])
        values = np.insert(rows[["time_s", "depth_m", column]].to_numpy(float), gaps, np.nan, 0)
        time_s, depth_m, state = values.T
        _draw_by_state(ax, time_s / 3600, depth_m, state)
        ax.set(title=title, yinverted=True)
    figure.supxlabel("Time on the whale (h)" + first_of(len(shown), len(records)))
    figure.supylabel("Depth (m)")
    plotting.legend_above(figure, *axes)
    plotting.explain(figure, f"Depth is drawn against the time since tagging. {STATE_MEANINGS}")
    spell_out(figure, shown)
    return figure


def plot_whales(rows: pd.DataFrame, column: str) -> Figure | None:
    """Figure 2: the depth of each whale that has any state in a column, such as ``mouth_open``."""
    has_any = rows[column].notna().groupby(rows["whale"]).transform("any")
    drawn = rows.loc[has_any, ["whale", "time_s", "seconds", "depth_m", column]]
    return plot_depth_records(
        {name: (own, column) for name, own in drawn.groupby("whale", sort=False)}
    )


def plot_audits(tags: Tags) -> Figure | None:
    """Figure 2, from prepared tags."""
    return plot_depth_records({name: (rows_of(tag), "mouth_open") for name, tag in tags.items()})


def plot_one_dive(tag: xr.Dataset) -> Figure | None:
    """Figure 3: stroke, speed and depth through a prepared tag's deepest dive."""
    if "fluking_signal" not in tag or tag["dive"].max() < 0:
        return None
    dive = tag.isel(time=_around_dive(tag))
    figure = _dive_panels({tag.name: (dive, dive.get("mouth_open"))})
    meanings = [meaning for name, meaning in DIVE_MEANINGS.items() if name in tag]
    plotting.explain(figure, f"It is this tag's deepest. {by_panel(meanings)}")
    if "mouth_open" in tag:
        plotting.explain(figure, STATE_MEANINGS)
    return figure


def plot_example_dives(audited: xr.Dataset, other: xr.Dataset, predicted: np.ndarray) -> Figure:
    """Figure 4: an audited dive, and a deep and a shallow one with a model's prediction."""
    audit = audited["mouth_open"].to_numpy()
    filmed = _around_dive(audited, feeding=audit)
    deep = _around_dive(other, feeding=predicted)
    shallow = _around_dive(other, feeding=predicted, deepest=False)
    figure = _dive_panels(
        {
            "Audited": (audited.isel(time=filmed), audit[filmed]),
            "Predicted, deep": (other.isel(time=deep), predicted[deep]),
            "Predicted, shallow": (other.isel(time=shallow), predicted[shallow]),
        }
    )
    plotting.letter_panels(figure, "abc")  # the paper letters its columns
    plotting.explain(
        figure,
        f"Column (a) is from {audited.name}, as its audit marks it. Columns (b) and (c) are from "
        f"{other.name}, as the model predicts: its deepest and its shallowest dive, among those "
        f"with feeding if there are any. {STATE_MEANINGS}",
    )
    return figure


def spell_out(figure: Figure, titles: Iterable[str]) -> None:
    """Add to its caption the meaning of any model's abbreviation in those titles."""
    words = " ".join(titles)
    for abbreviation, meaning in ABBREVIATIONS.items():
        if abbreviation in words:
            plotting.explain(figure, meaning)


def by_panel(meanings: Iterable[str]) -> str:
    """A sentence for a caption.

    Examples
    --------
    >>> by_panel(["speed", "depth"])
    'The panels show (a) speed; (b) depth.'
    """
    parts = [f"({letter}) {text}" for letter, text in zip(ascii_lowercase, meanings, strict=False)]
    return f"The panels show {'; '.join(parts)}."


def thinned(tag: xr.Dataset) -> slice:
    """Few enough of its rows to draw."""
    return slice(None, None, 1 + tag.sizes["time"] // MOST_POINTS)


def first_of(n_shown: int, n_tags: int) -> str:
    return f"; the first {n_shown} of {n_tags} tags" if n_shown < n_tags else ""


def _around_dive(
    tag: xr.Dataset, *, deepest: bool = True, feeding: np.ndarray | None = None
) -> slice:
    """The rows of the deepest or shallowest dive, among those with ``feeding`` if there are any."""
    fed = 0 if feeding is None else feeding
    rows = pd.DataFrame({"dive": tag["dive"], "depth": tag["depth_m"], "fed": fed})
    dives = rows[rows["dive"] >= 0].groupby("dive").agg({"depth": "max", "fed": "mean"})
    if dives.empty:
        return slice(0, round(WITHOUT_DIVES_S * tag.rate_hz))
    dives["fed"] = dives["fed"] > FEEDING_DIVE
    chosen = dives.sort_values(["fed", "depth"], ascending=[True, deepest]).index[-1]
    first, last = np.flatnonzero(rows["dive"] == chosen)[[0, -1]]
    margin = round(MARGIN_S * tag.rate_hz)
    return slice(max(first - margin, 0), last + margin)


def _dive_panels(panels: Mapping[str, tuple[xr.Dataset, ArrayLike | None]]) -> Figure:
    """For each title, (a stretch of tag, whether it feeds or None)."""
    shown = [name for name in DIVE_LABELS if any(name in tag for tag, _ in panels.values())]
    size = PAGE_WIDTH, 1 + 1.15 * len(shown)
    figure, grid = plt.subplots(len(shown), len(panels), figsize=size, sharex="col", squeeze=False)
    for column, (title, (tag, state)) in zip(grid.T, panels.items(), strict=True):
        for ax, name in zip(column, shown, strict=True):
            if name in tag:
                _draw_by_state(ax, seconds(tag) / 60, tag[name], state)
        column[0].set_title(title)
        column[-1].set(xlabel="Time (min)", yinverted=True)
    for ax, name in zip(grid[:, 0], shown, strict=True):
        ax.set_ylabel(DIVE_LABELS[name])
    plotting.legend_above(figure, *grid[-1])
    return figure


def _draw_by_state(ax: Axes, x: ArrayLike, values: ArrayLike, state: ArrayLike | None) -> None:
    """A line whose colour says if the mouth is open, closed or unknown."""
    values = np.asarray(values)
    if state is None:
        ax.plot(x, values, color=COLOURS[1], lw=0.7)
        return
    state = np.asarray(state)
    if (np.isnan(state) & np.isfinite(values)).any():
        ax.plot(
            x, np.where(np.isnan(state), values, np.nan), color=COLOURS[5], lw=0.7, label="unknown"
        )
    for label, (code, colour) in STATES.items():
        ax.plot(
            x,
            np.where(state == code, values, np.nan),
            color=colour,
            lw=1 if code else 0.7,
            label=label,
            rasterized=True,
        )

"""Maps of where the notes were sung, and of where each singer swam."""

from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from cetalab import plotting
from cetalab.das.extras.fit.regions import REGION, covariances
from cetalab.das.io.cable import MIRROR, in_metres_of
from cetalab.das.io.published import OoiArrivals
from cetalab.das.io.stored_picks import Picks
from cetalab.das.plots import keys, maps
from cetalab.das.positions.errors import SURE
from cetalab.plotting import COLOURS, PAGE_WIDTH

TRACK_COLOURS = [*COLOURS[:4], "#882255", "#999933", "#332288", COLOURS[5]]
MOST_REGIONS = 25  # more would hide the notes
HALO = [withStroke(linewidth=2, foreground="w")]  # keeps a number clear of the lines under it


def plot_positions(
    located: pd.DataFrame,
    cable: pd.DataFrame,
    *,
    depth_m: xr.DataArray | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Both mirror positions of every note, with the 95% regions of a few if they have them."""
    ax = maps.chart(ax, [cable], depth_m, maps.on_both_sides(located))
    is_told = located.get("probability", pd.Series(0, located.index)) > SURE
    told = located[is_told]
    doubtful = located[~is_told]
    dot: dict[str, Any] = {"color": COLOURS[0], "ms": 3, "mew": 0.5}
    maps.draw_places(ax, told, "", "o", **dot)
    maps.draw_places(ax, told, MIRROR, "x", color="0.6", ms=2, mew=0.5)
    maps.draw_places(ax, doubtful, "", "o", mfc="none", **dot)
    maps.draw_places(ax, doubtful, MIRROR, "o", mfc="none", **dot)
    key = {"cable": keys.line("k"), "note, on either side": keys.mark(COLOURS[0], mfc="none")}
    plotting.explain(
        ax,
        "The black line is the cable. A note whose side of it is in doubt is drawn as an open "
        "circle on both sides.",
    )
    if len(told):
        key["note, on its likelier side"] = keys.mark(COLOURS[0])
        key["its mirror image"] = keys.mark("0.6", "x")
        plotting.explain(
            ax,
            f"Where one side has a probability over {SURE:g}, the note is a filled circle "
            "and its mirror image a grey cross.",
        )
    if "probability" in located:
        _draw_regions(ax, located.iloc[:: 1 + len(located) // MOST_REGIONS])
        key["95% region"] = keys.line(COLOURS[1])
        plotting.explain(
            ax, f"Blue ellipses are the 95% regions of up to {MOST_REGIONS} notes, on one side."
        )
    if "known_x_m" in located:
        maps.draw_places(ax, located, "known_", "+", **maps.KNOWN)
        key["true place"] = keys.mark("k", "+")
        plotting.explain(ax, "Black crosses are the true places.")
    keys.above_panel(ax, key, columns=3 if len(key) > 4 else 4)
    return ax


def _draw_regions(ax: Axes, located: pd.DataFrame) -> None:
    turn = np.linspace(0, 2 * np.pi, 60)
    edges_m = REGION * np.linalg.cholesky(covariances(located)) @ [np.cos(turn), np.sin(turn)]
    edges_m += located[["x_m", "y_m"]].to_numpy()[..., None]
    x_km, y_km = edges_m.transpose(1, 2, 0) / 1000
    ax.plot(x_km, y_km, color=COLOURS[1], lw=0.5)


def plot_tracks(
    tracks: pd.DataFrame,
    cable: pd.DataFrame,
    *,
    second: tuple[Picks, pd.DataFrame] | None = None,
    depth_m: xr.DataArray | None = None,
    known: pd.DataFrame | None = None,
    known_as: str = "true place",
) -> Figure | None:
    """Every singer's track, and under them the longest three with their notes.

    Where the side is in doubt, both are drawn alike. ``second`` is as for `locate`, and
    ``known_as`` says what the ``known`` places are.
    """
    if tracks.empty:
        return None
    cables = [cable] if second is None else [cable, in_metres_of(cable, second[1])]
    longest = tracks["singer"].value_counts().index[:3].sort_values()
    figure = plt.figure(figsize=(PAGE_WIDTH, 6.2))
    cells = figure.add_gridspec(2, len(longest), height_ratios=[1.5, 1])

    overview = maps.chart(figure.add_subplot(cells[0, :]), cables, depth_m, _places_drawn(tracks))
    _draw_tracks(overview, tracks, known)
    overview.set_title("All singers")
    for singer, end in tracks.groupby("singer")[["x_m", "y_m"]].last().iterrows():
        place_km = tuple(end / 1000)
        overview.annotate(
            str(singer), place_km, (5, -9), textcoords="offset points", path_effects=HALO
        )

    for column, singer in enumerate(longest):
        ax = figure.add_subplot(cells[1, column])
        own_m = _places_drawn(tracks[tracks["singer"] == singer])
        maps.frame_square(ax, own_m.min(axis=0), own_m.max(axis=0), margin_km=0.4)
        for each in cables:
            maps.draw_cable(ax, each, "k")
        _draw_tracks(ax, tracks, known)
        ax.locator_params(nbins=4)
        ax.set_title(f"Singer {singer}")
    _explain_tracks(figure, known_as if known is not None else "")
    return figure


def _explain_tracks(figure: Figure, known_as: str) -> None:
    key = {
        "cable": keys.line("k"),
        "note": keys.mark("0.5", "."),
        "track, side known": keys.line("0.5", lw=1.6),
        "track, on either side": keys.line("0.5", lw=1.6, ls=":"),
        "end of a track": keys.mark("0.7", mec="k"),
    }
    plotting.explain(
        figure,
        "(a) Every singer, in a colour of its own and with its number. The panels below enlarge "
        "the singers with most notes. Small dots are located notes, and a ringed dot ends each "
        "smoothed track. A track is solid if its side of the cable has a probability over "
        f"{SURE:g}, and is otherwise dotted and drawn on both sides. Thin black lines are cables.",
    )
    if known_as:
        key[known_as] = keys.mark("k", "+")
        plotting.explain(figure, f"Each black cross is a {known_as}.")
    keys.above_figure(figure, key, columns=3)


def plot_oregon_tracks(tracks: pd.DataFrame | None, heard: OoiArrivals | None) -> Figure | None:
    """`plot_tracks` for those of `follow_off_oregon`, beside the positions of DAS4Whales."""
    if tracks is None or heard is None:
        return None
    return plot_tracks(
        tracks,
        heard.cable,
        second=heard.second,
        depth_m=heard.depth_m,
        known=heard.known,
        known_as="position by DAS4Whales",
    )


def _places_drawn(tracks: pd.DataFrame) -> np.ndarray:
    doubtful = tracks[tracks["probability"] <= SURE]
    return np.concatenate([tracks[["x_m", "y_m"]], doubtful[["mirror_x_m", "mirror_y_m"]]])


def _draw_tracks(ax: Axes, tracks: pd.DataFrame, known: pd.DataFrame | None) -> None:
    if known is not None:
        maps.draw_places(ax, known, "", "+", **maps.KNOWN)
    for (_, track), colour in zip(tracks.groupby("singer"), cycle(TRACK_COLOURS)):
        maps.draw_places(ax, track, "note_", ".", color=colour, ms=4, alpha=0.6, mew=0)
        line: dict[str, Any] = {"color": colour, "lw": 1.6, "ms": 4, "mec": "k", "markevery": [-1]}
        if track["probability"].iloc[0] > SURE:
            maps.draw_places(ax, track, "", "-o", **line)
        else:
            maps.draw_places(ax, track, "", ":o", **line)
            maps.draw_places(ax, track, MIRROR, ":o", **line)

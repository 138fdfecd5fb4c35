"""Both of the paper's later stages, beside ours, on real arrivals at two cables off Oregon."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cetalab.das.extras.singers import link_singers
from cetalab.das.extras.tracks import follow
from cetalab.das.io.cable import route_at
from cetalab.das.io.published import OoiArrivals, OoiPicks
from cetalab.das.notes.accuracy import score
from cetalab.das.notes.association import associate
from cetalab.das.notes.clustering import CLUSTERING, Clustering
from cetalab.das.positions.errors import position_errors
from cetalab.das.positions.grid_search import GRID, Grid
from cetalab.das.positions.locating import locate

EVERY = 5  # of the channels for DBSCAN, which brings their spacing near that of the paper's
BOXES = "the paper's boxes"
CURVES = "our curves"


class Associated(NamedTuple):
    """Real picks with the notes that one method gave them, and the arrivals that were marked."""

    picks: pd.DataFrame
    marked: pd.DataFrame


def associate_off_oregon(
    oregon: Mapping[str, OoiPicks], settings: Clustering = CLUSTERING
) -> dict[str, Associated]:
    """Each cable's real picks through `associate`, by the paper's boxes and by our curves.

    Parameters
    ----------
    oregon
        From the ``given`` of `load_recordings`.
    settings
        Those of the paper's method, which is given every fifth channel.
    """
    found = {}
    for name, (picks, marked, cable) in oregon.items():
        thinned = picks[picks["distance_m"].rank(method="dense") % EVERY == 1]
        by_paper = associate(thinned, method="paper", settings=settings)
        found[f"{name} cable, {BOXES}"] = Associated(by_paper, marked)
        found[f"{name} cable, {CURVES}"] = Associated(associate(picks, cable), marked)
    return found


def score_off_oregon(associated: Mapping[str, Associated]) -> pd.DataFrame | None:
    """`score` for each result of `associate_off_oregon`, if it gave any."""
    if not associated:
        return None
    scores = {name: score(picks, marked) for name, (picks, marked) in associated.items()}
    return pd.DataFrame(scores).T.convert_dtypes().rename_axis("picks")


def locate_off_oregon(
    oregon: Mapping[str, OoiArrivals], grid: Grid = GRID
) -> dict[str, pd.DataFrame]:
    """Each cable's marked notes through `locate` in three ways, with their `position_errors`.

    Those are from the positions of DAS4Whales. A fourth table sets the fit to one cable against our
    own fit to both, for the notes that both heard. That of the grid search says whether each of
    their positions ``is_known_in_grid``, since it cannot find one beyond its edge.

    Parameters
    ----------
    oregon
        From the ``given`` of `load_measurements`.
    grid
        Its speed of sound is replaced by that which DAS4Whales used.
    """
    compared = {}
    for name, real in oregon.items():
        their_grid = replace(grid, speed_m_s=real.speed_m_s)
        ways: dict[str, dict[str, Any]] = {
            "grid": {"method": "paper"},
            "fit": {},
            "fit, both cables": {"second": real.second},
        }
        for way, options in ways.items():
            found = locate(real.picks, real.cable, grid=their_grid, water=real.water, **options)
            compared[f"{name}: {way}"] = position_errors(found, real.picks, real.cable, real.known)
        searched = compared[f"{name}: grid"]
        searched["is_known_in_grid"] = _is_known_in_grid(searched, real, grid)
        on_both = compared[f"{name}: fit, both cables"].query("cables == 2")
        on_one = compared[f"{name}: fit"]
        compared[f"{name}: fit, against ours from both"] = position_errors(
            on_one[on_one["note"].isin(on_both["note"])], real.picks, real.cable, on_both
        )
    return compared


def _is_known_in_grid(searched: pd.DataFrame, real: OoiArrivals, grid: Grid) -> np.ndarray:
    earliest = real.picks.sort_values("time_s").groupby("note")["distance_m"].first()
    centres_m = route_at(real.cable, searched["note"].map(earliest))[:, :2]
    offsets_m = searched[["known_x_m", "known_y_m"]].to_numpy() - centres_m
    return np.abs(offsets_m).max(axis=1) <= grid.half_width_m


def of_both_cables(compared: Mapping[str, pd.DataFrame], way: str) -> pd.DataFrame:
    """What `locate_off_oregon` gave in one way, such as "fit", by cable and ``note``."""
    tables = {}
    for label, located in compared.items():
        cable, _, its_way = label.partition(": ")
        if its_way == way:
            tables[cable] = located.set_index("note")
    return pd.concat(tables)


def follow_off_oregon(
    oregon: Mapping[str, OoiArrivals], compared: Mapping[str, pd.DataFrame], name: str
) -> pd.DataFrame | None:
    """The tracks of the singers that one cable heard, from the fits of `locate_off_oregon` to both.

    Without the published files, it gives None.
    """
    if not oregon:
        return None
    located = compared[f"{name}: fit, both cables"]
    return follow(located.assign(singer=link_singers(located)), oregon[name].cable)

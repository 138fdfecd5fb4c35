"""Which of the notes' picks the cable's route reaches."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cetalab.das.io.stored_picks import Picks, as_stored
from cetalab.das.picking.pick_table import NONE, in_notes


def beyond_route(picks: Picks, cable: pd.DataFrame) -> list[str]:
    """A sentence on the notes' picks that the route does not reach, if there are any."""
    first_m, last_m = _ends_m(cable)
    reach = reach_of(picks, cable)
    if not reach.n_beyond:
        return []
    return [
        f"{reach.n_beyond:,} of the notes' picks ({reach.n_beyond / reach.n_picks:.0%}) lie beyond "
        f"the cable's route and cannot be used to locate. The route covers {first_m:,.0f} to "
        f"{last_m:,.0f} m of the fibre, and the picks {reach.near_m:,.0f} to {reach.far_m:,.0f} m."
    ]


class Reach(NamedTuple):
    """How many picks the notes have, how many are beyond the route, and where they all lie."""

    n_picks: int = 0
    n_beyond: int = 0
    near_m: float = np.inf
    far_m: float = -np.inf


def reach_of(picks: Picks, cable: pd.DataFrame) -> Reach:
    first_m, last_m = _ends_m(cable)
    reach = Reach()
    for piece in as_stored(picks).pieces(["note", "distance_m"]):
        distance_m = piece["distance_m"].to_numpy(float)[piece["note"].to_numpy() != NONE]
        is_reached = (distance_m >= first_m) & (distance_m <= last_m)
        reach = Reach(
            n_picks=reach.n_picks + len(distance_m),
            n_beyond=reach.n_beyond + (~is_reached).sum(),
            near_m=np.fmin.reduce(distance_m, initial=reach.near_m),
            far_m=np.fmax.reduce(distance_m, initial=reach.far_m),
        )
    return reach


def on_route(picks: Picks, cable: pd.DataFrame) -> Picks:
    """The notes' picks that the route reaches."""
    ends_m = _ends_m(cable)
    return in_notes(picks).pipe(lambda some: some[some["distance_m"].between(*ends_m)])


def _ends_m(cable: pd.DataFrame) -> tuple[float, float]:
    distance_m = cable["distance_m"]
    return distance_m.min(), distance_m.max()

"""Which of the notes' picks the cable's route reaches."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cetalab.das.io.stored_picks import Picks, as_stored
from cetalab.das.picking.pick_table import in_notes


def beyond_route(picks: Picks, cable: pd.DataFrame) -> list[str]:
    """A sentence on the notes' picks that the route does not reach, if there are any."""
    first_m, last_m = cable["distance_m"].agg(["min", "max"])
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
    ends_m = cable["distance_m"].agg(["min", "max"])
    reach = Reach()
    for piece in as_stored(in_notes(picks)).pieces(["distance_m"]):
        distance_m = piece["distance_m"]
        reach = Reach(
            n_picks=reach.n_picks + len(piece),
            n_beyond=reach.n_beyond + (~distance_m.between(*ends_m)).sum(),
            near_m=np.fmin(reach.near_m, distance_m.min()),
            far_m=np.fmax(reach.far_m, distance_m.max()),
        )
    return reach


def on_route(picks: Picks, cable: pd.DataFrame) -> Picks:
    """The notes' picks that the route reaches."""
    ends_m = cable["distance_m"].agg(["min", "max"])
    return in_notes(picks).pipe(lambda some: some[some["distance_m"].between(*ends_m)])

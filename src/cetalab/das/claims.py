"""Our value for each published one, keyed as in ``data/claims/detect_notes.csv``."""

import hashlib

import numpy as np
import pandas as pd

from cetalab.das.io.archives import Archive, records_in
from cetalab.das.io.pick_files import GivenPicks
from cetalab.das.notes.clustering import CLUSTERING
from cetalab.notebook.scorecard import Supplied

# How we know the authors' example strain, and the note in it whose fit they publish.
EXAMPLE_START = pd.Timestamp("2024-01-13 07:57:44.92")
EXAMPLE_APEX_S = 40.1
EXAMPLE_APEX_M = 18_061
# Their table of picks may have no clock, so it is known by a checksum of those round the note.
EXAMPLE_BOX = {"time_s": (39.9, 41.2), "distance_m": (16_500, 19_500)}
EXAMPLE_PICKS = "76aba040c88e233cdf196bcef71d6a6ef6ca0447633069a4844cdadd9d48e7d8"
SAME_NOTE_M = 1500  # between two apexes, with time turned into metres


def claimed_values(
    records: Archive, fits: pd.DataFrame, *, as_in_demo: bool = True
) -> dict[str, Supplied]:
    """The fit of the authors' example note, if these records are their example from Estepona.

    Parameters
    ----------
    records
        Their strain, or their own raw picks of it.
    fits
        From `fit_boxes`.
    as_in_demo
        Whether the rules were those of the demo code that made that note: on stripes and sizes,
        but not on bands. With others, a difference would say nothing of our fit.
    """
    if not (as_in_demo and _is_example(records)):
        return {}
    late_m = CLUSTERING.speed_m_s * (fits["t0_s"] - EXAMPLE_APEX_S)
    apart_m = np.hypot(late_m, fits["d0_m"] - EXAMPLE_APEX_M)
    if not (apart_m < SAME_NOTE_M).any():
        return {}
    nearest = fits.loc[apart_m.idxmin()]
    return {f"example {name}": Supplied(float(value)) for name, value in nearest.items()}


def _is_example(records: Archive) -> bool:
    if isinstance(records, GivenPicks):
        return _checksum(records.stored.between(0, 2 * EXAMPLE_APEX_S)) == EXAMPLE_PICKS
    strain = records_in(records)
    return bool(strain) and abs(strain[0].start - EXAMPLE_START) <= pd.Timedelta("5ms")


def _checksum(picks: pd.DataFrame) -> str:
    """Of the picks in ``EXAMPLE_BOX``, to the millisecond and the metre, in any order."""
    inside = picks[list(EXAMPLE_BOX)].round({"time_s": 3, "distance_m": 0})
    for name, limits in EXAMPLE_BOX.items():
        inside = inside[inside[name].between(*limits)]
    rows = sorted(f"{time_s:.3f} {distance_m:.0f}" for time_s, distance_m in inside.to_numpy())
    return hashlib.sha256("\n".join(rows).encode()).hexdigest()

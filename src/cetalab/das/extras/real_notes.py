"""The paper's picker and its band rule, tried on real notes as they were recorded."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cetalab.das.calls import FIN_20HZ
from cetalab.das.extras.examples import Example
from cetalab.das.io.strain.arrays import make_strain
from cetalab.das.picking.detection import pick
from cetalab.das.picking.pick_table import BAND_COLUMNS
from cetalab.das.picking.rules import fits_band_rule


def pick_as_published(examples: Sequence[Example]) -> pd.DataFrame | None:
    """The bands that each note triggers at the paper's settings, and whether it ``is_kept``.

    A note without a pick, such as one in the picker's warm-up, has no row. No notes give None.
    """
    if not examples:
        return None
    kvp, prefilter = FIN_20HZ.papers_picking
    rows = []
    for number, example in enumerate(examples, start=1):
        strain = make_strain(
            example.trace[None], rate_hz=example.rate_hz, distance_m=np.zeros(1), start="1970"
        )
        picks = pick(strain, kvp=kvp, prefilter=prefilter)
        is_at_onset = (picks["time_s"] - example.pick_s).abs() <= FIN_20HZ.matching.near_s
        rows.append(picks[is_at_onset].head(1).assign(note=number))
    picked = pd.concat(rows).set_index("note")
    bands = picked.loc[:, picked.columns.isin(BAND_COLUMNS)]
    return bands.assign(is_kept=fits_band_rule(picked))

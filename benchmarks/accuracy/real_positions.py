"""Score positions on the three batches of marked arrivals off Oregon.

The fit's model was chosen on batches 1 and 2, before batch 3 was opened.
"""

import numpy as np
import pandas as pd

from cetalab import das
from cetalab.das.io import published
from cetalab.das.io.cable import route_at
from cetalab.das.io.published import OoiArrivals
from cetalab.notebook import origins

WORST_FIT_S = 0.25  # r.m.s., of the marks about a known place that explains them


def known_misfit_s(note: pd.Series, heard: OoiArrivals) -> float:
    marks = heard.picks[heard.picks["note"] == note["note"]]
    whale = [note["known_x_m"], note["known_y_m"], das.Grid().source_depth_m]
    range_m = np.linalg.norm(route_at(heard.cable, marks["distance_m"]) - whale, axis=1)
    return (marks["time_s"] - range_m / heard.speed_m_s).std()


folder = origins.locate("das", "published").path
tables: dict[str, list[pd.DataFrame]] = {}
for batch in published.OOI_BATCHES:
    oregon = published.ooi_arrivals(folder, batch)
    compared = das.locate_off_oregon(oregon)
    for name, heard in oregon.items():
        fitted = compared[f"{name}: fit"]
        is_explained = fitted.apply(known_misfit_s, axis=1, heard=heard) < WORST_FIT_S
        compared[f"{name}: fit, where their place fits the marks"] = fitted[is_explained]
        reached = compared[f"{name}: grid"].query("is_known_in_grid")
        compared[f"{name}: grid, within its reach"] = reached
        compared[f"{name}: fit, within that reach"] = fitted[fitted["note"].isin(reached["note"])]
    part = "held out" if batch == published.HELD_OUT else "tuning"
    for label, located in compared.items():
        tables.setdefault(f"{part}: {label.partition(': ')[2]}", []).append(located)
summary = das.error_summary({name: pd.concat(tables[name]) for name in sorted(tables)})
print(summary.round(2).to_string())

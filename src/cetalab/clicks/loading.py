"""One call that gives the study's data in one shape, whichever kind it is."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from cetalab import datasets
from cetalab.clicks.events import read_events
from cetalab.clicks.forests import check_counts
from cetalab.clicks.published import read_published
from cetalab.clicks.simulate import simulate_study


@dataclass(frozen=True)
class Study:
    events: xr.Dataset  # see `make_events`
    sites: pd.DataFrame  # latitude, longitude, first_hour, last_hour; NaN where unknown
    unseen: dict[str, xr.Dataset]  # events from outside the study, to try a finished forest on
    origin: datasets.Origin

    @property
    def frequency_axis(self) -> str:
        """The true frequencies, except where the aim is to arrive at the paper's numbers."""
        return "pampal" if self.origin.kind == "published" else "true"


def load_study(data: str | Path = "auto", *, seed: int = 0, **columns: Any) -> Study:
    """Load ``data``: "auto", "published", "simulated", or a path for `read_events`."""
    origin = datasets.locate("clicks", data)
    if origin.path is None:
        return Study(*simulate_study(seed), origin)
    if origin.kind == "published":
        return Study(*read_published(origin.path), origin)
    events, sites, notes = read_events(origin.path, **columns)
    notes += check_counts(events["species"].to_pandas(), events["site"].to_pandas())
    if events["start"].notnull().any():
        notes.append(
            "Effort is unknown: each site is taken to record from its first event to its last."
        )
    return Study(events, sites, {}, origin.noting(notes))

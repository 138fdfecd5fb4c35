"""One call that gives the study's data in one shape, whichever kind it is."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from cetalab import datasets
from cetalab.clicks.events import read_events
from cetalab.clicks.forests import check_counts
from cetalab.clicks.published import read_published, read_screening
from cetalab.clicks.screen import NOISE
from cetalab.clicks.simulate import simulate_study
from cetalab.errors import InputError


@dataclass(frozen=True)
class Study:
    events: xr.Dataset  # see `make_events`
    sites: pd.DataFrame  # latitude, longitude, first_hour, last_hour; NaN where unknown
    unseen: dict[str, xr.Dataset]  # events from outside the study, to try a finished forest on
    origin: datasets.Origin
    # Whales and noise for a screen to learn from, and others to try it on.
    screening: list[xr.Dataset] = field(default_factory=list)
    screening_tests: dict[str, xr.Dataset] = field(default_factory=dict)

    @property
    def frequency_axis(self) -> str:
        """The true frequencies, except where the aim is to arrive at the paper's numbers."""
        return "pampal" if self.origin.kind == "published" else "true"


def load_study(data: str | Path = "auto", *, seed: int = 0, **columns: Any) -> Study:
    """Load ``data``: "auto", "published", "simulated", or a path for `read_events`.

    The path can also be the results folder of ``detect_clicks``.
    """
    origin = datasets.locate("clicks", data)
    if origin.path is None:
        events, sites, unseen = simulate_study(seed)
        return Study(events, sites, unseen, origin, [events, unseen["Ice and other noise"]])
    if origin.kind == "published":
        (events, sites, unseen), (fisher, kong) = (
            read_published(origin.path),
            read_screening(origin.path),
        )
        tests = {
            "Kong Oscar, six-hour events": kong,
            "Another recorder": unseen["Another recorder"],
        }
        return Study(events, sites, unseen, origin, [fisher], tests)
    unseen, screening = {}, []
    if (handed_over := origin.path / "labelled_events.csv").is_file():
        events, sites, notes = read_events(handed_over)
        if (is_noise := (events["species"] == NOISE).to_numpy()).any():
            screening, unseen = [events], {"Ice and other noise": events.isel(event=is_noise)}
        events = events.isel(event=~is_noise)
    elif origin.path.is_dir():
        raise InputError(f"{origin.path} is not a table. For recordings, run `cetalab run clicks`.")
    else:
        events, sites, notes = read_events(origin.path, **columns)
        if events["start"].notnull().any():
            notes.append(
                "Effort is unknown: each site is taken to record from its first event to its last."
            )
    notes += check_counts(events["species"].to_pandas(), events["site"].to_pandas())
    return Study(events, sites, unseen, origin.noting(notes), screening)

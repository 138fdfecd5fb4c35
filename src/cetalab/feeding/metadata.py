"""What users know of their deployments, from small tables with a ``deployment`` column."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cetalab import tables
from cetalab.errors import InputError, listing, refuse
from cetalab.feeding.boris import read_boris
from cetalab.feeding.gape import length_m
from cetalab.feeding.labels import events_by_tag, label_tag
from cetalab.feeding.tags import seconds_at, with_table
from cetalab.files import find_files
from cetalab.resources import TABLE_SUFFIXES

BAND = ["fluking_low_hz", "fluking_high_hz"]
# For each table: its numbers, its times, and numbers that it need not have.
LAYOUTS = {
    "ages": (["age"], [], ["utc_offset_h", *BAND]),
    "slips": (["start_s", "stop_s"], [], []),
    "videos": (["duration_s"], ["start_utc"], []),
    "fixes": (["latitude", "longitude"], ["time_utc"], []),
}


def deployment_name(path: Path) -> str:
    """A file's name without what the CATS toolbox or the authors add to it.

    Examples
    --------
    >>> deployment_name(Path("mn160727-11 10Hzprh.mat")), deployment_name(Path("a_prh10.nc"))
    ('mn160727-11', 'a')
    """
    return re.sub(r"(?i)(?<=.)( ?\d+Hzprh|_prh\d+|processed)$", "", path.stem)


def read_metadata(
    kind: str, path: str | Path, names: Collection[str], *, time_format: str = "ISO8601"
) -> pd.DataFrame:
    """One of `LAYOUTS`, indexed by the deployments among ``names`` that it speaks of."""
    numbers, times, optional = LAYOUTS[kind]
    cells = tables.read_cells(path, expected=["deployment", "name", *numbers, *times, *optional])
    optional = [name for name in optional if name in cells]
    text = ["deployment", *["name"] * (kind == "videos" and "name" in cells)]
    table = tables.typed(
        cells,
        text=text,
        numbers=[*numbers, *optional],
        times=times,
        time_format=time_format,
        may_be_empty=["age", *optional],
    )
    typed_names = table.pop("deployment").map(lambda name: deployment_name(Path(f"{name}.x")))
    table.index = tables.spelt_as(typed_names, names)
    if (table := table[table.index.notna()]).empty:
        refuse(Path(path).name, [f"It names none of the deployments: {listing(names)}."])
    if kind == "ages":
        length_m(table["age"])  # which refuses an age outside the growth curve
        if table.index.has_duplicates:
            refuse(
                Path(path).name,
                [f"{listing(table.index[table.index.duplicated()])} is listed twice."],
            )
    return table


def read_labels(
    path: str | Path, names: Collection[str], *, close_open: bool = False, **named: Any
) -> dict[str, pd.DataFrame]:
    """Each deployment's events, from a BORIS file or a folder of them; see `events_by_tag`."""
    files = find_files(path, {".boris", *TABLE_SUFFIXES})
    parts = [
        read_boris(file, close_open=close_open).replace({"observation": {"": file.stem}})
        for file in files
    ]
    events = pd.concat(parts).drop_duplicates(
        ["observation", "subject", "behaviour", "start_s", "stop_s"], ignore_index=True
    )
    return events_by_tag(events, names, **named)


@dataclass(frozen=True, kw_only=True)
class Metadata:
    known: dict[str, pd.DataFrame] = field(default_factory=dict)  # by kind of `LAYOUTS`
    events: dict[str, pd.DataFrame] = field(default_factory=dict)
    behaviour: str = "MouthOpen"
    unseen: Collection[str] = ()
    subject: str | None = None

    def value(self, name: str, column: str) -> float | None:
        """A deployment's entry in the table of ages."""
        found = (
            self.known.get("ages", pd.DataFrame()).reindex(index=[name], columns=[column]).iat[0, 0]
        )
        return None if pd.isna(found) else float(found)

    def band_hz(self, name: str) -> list[float] | None:
        band = [edge for column in BAND if (edge := self.value(name, column)) is not None]
        if len(band) == 1:
            raise InputError(f"{name} needs both {listing(BAND)}, or neither.")
        return band or None

    def about(self, name: str) -> "Metadata":
        """Only what bears on one deployment."""
        known = {
            kind: table.loc[[name]] for kind, table in self.known.items() if name in table.index
        }
        events = {name: self.events[name]} if name in self.events else {}
        return replace(self, known=known, events=events)

    def as_text(self) -> str:
        """All of it, which the ``repr`` of a table is not."""
        held = [*self.known.items(), *self.events.items()]
        whole = [(name, table.to_dict("list")) for name, table in held]
        return repr((whole, self.behaviour, list(self.unseen), self.subject))

    def apply(self, tag: xr.Dataset) -> xr.Dataset:
        """The tag with its age, slips, videos, fixes and labels."""
        own = self.about(tag.name).known
        if "slips" in own:
            tag = with_table(with_table(tag, "slip", own["slips"]), "orientation", [])
        if (videos := own.get("videos")) is not None:
            tag = with_table(
                tag,
                "video",
                videos.assign(
                    start_s=seconds_at(tag, videos["start_utc"]), name=videos.get("name", "")
                ),
            )
        if (fixes := own.get("fixes")) is not None:
            tag = with_table(tag, "fix", fixes.assign(time_s=seconds_at(tag, fixes["time_utc"])))
            tag = tag.assign_attrs(fixes[["latitude", "longitude"]].iloc[0].to_dict())
        if tag.name in self.events:
            tag = label_tag(
                tag,
                self.events[tag.name],
                behaviour=self.behaviour,
                unseen=self.unseen,
                subject=self.subject,
            )
        return tag.assign_attrs(age=self.value(tag.name, "age") or tag.attrs.get("age", np.nan))

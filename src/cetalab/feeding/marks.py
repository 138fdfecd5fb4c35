"""The behaviours that an analyst marked on a tag, as bouts or as point events.

Feeding, whose bouts filter water, is the tag's ``mouth_open``. Every other behaviour is in its
table of marks, beside a table of the time that was watched.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.errors import InputError, listing
from cetalab.feeding.motion import filters
from cetalab.feeding.tags import noted, seconds, table_of, with_series, with_table
from cetalab.io.tables import spelt_as

BOUTS = "bouts"
EVENTS = "events"
MOUTH_OPEN = "MouthOpen"
FEWEST_MARKS = 5  # from which a behaviour other than feeding is learnt


@dataclass(frozen=True, kw_only=True)
class Ethogram:
    """The behaviours to learn: the one that is ``feeding``, and the kind of each of the others."""

    feeding: str | None = None
    others: Mapping[str, str] = field(default_factory=dict)

    @property
    def kinds(self) -> dict[str, str]:
        feeding = {self.feeding: BOUTS} if self.feeding else {}
        return {**feeding, **self.others}


def with_audit(
    tag: xr.Dataset, marks: pd.DataFrame, is_watched: np.ndarray, ethogram: Ethogram
) -> xr.Dataset:
    """The tag with marks of ``name``, ``start_s`` and ``stop_s``, wherever it was watched."""
    is_watched = is_watched & tag["on_whale"].to_numpy()
    if ethogram.feeding:
        is_open = during(tag, _spans_s(marks, ethogram.feeding))
        tag = with_series(tag, mouth_open=np.where(is_watched, is_open, np.nan))
        tag = tag.assign_attrs(feeding_behaviour=ethogram.feeding)
    watched_s = filters.runs(is_watched) / tag.rate_hz if ethogram.others else np.empty((0, 2))
    marks = marks[marks["name"].isin(ethogram.others)].sort_values("start_s", kind="stable")
    is_event = marks["start_s"] == marks["stop_s"]
    is_unseen = is_event & ~is_within(marks["start_s"].to_numpy(float), watched_s)
    for name, count in marks["name"][is_unseen].value_counts().items():
        tag = noted(tag, f"{count} event(s) of {name} are outside audited time, and are not used.")
    tag = with_table(tag, "mark", marks[~is_unseen])
    tag = with_table(tag, "watch", watched_s)
    return tag.assign_attrs(other_behaviours=json.dumps(dict(ethogram.others)))


def other_behaviours(tag: xr.Dataset) -> dict[str, str]:
    """The kind of each behaviour, besides feeding, for which the tag was audited."""
    return json.loads(tag.attrs.get("other_behaviours", "{}")) if "watch" in tag.dims else {}


def respelt(tag: xr.Dataset, known: Collection[str]) -> xr.Dataset:
    """The tag with its other behaviours spelt as among the ``known``, where only case differs."""
    kinds = other_behaviours(tag)
    own = pd.Series(list(kinds), list(kinds), dtype=object)
    spelling = spelt_as(own, known).fillna(own).to_dict()
    tag = with_table(tag, "mark", table_of(tag, "mark").replace({"name": spelling}))
    renamed = {spelling[name]: kind for name, kind in kinds.items()}
    return tag.assign_attrs(other_behaviours=json.dumps(renamed))


def feeding_name(tag: xr.Dataset) -> str:
    """What the analyst called the behaviour that is its ``mouth_open``."""
    return tag.attrs.get("feeding_behaviour", MOUTH_OPEN)


def marks_of(tag: xr.Dataset, behaviour: str) -> np.ndarray:
    """A row of start and stop for each mark of one of the `other_behaviours`."""
    return _spans_s(table_of(tag, "mark"), behaviour)


def watched_for(tag: xr.Dataset, behaviour: str) -> np.ndarray:
    """A row of start and stop for each stretch that was audited for a behaviour."""
    if behaviour not in other_behaviours(tag):
        return np.empty((0, 2))
    return table_of(tag, "watch").to_numpy(float)


def audit_summary(tag: xr.Dataset) -> pd.DataFrame:
    """A row for each behaviour that a tag was audited for: the hours watched, and its marks."""
    rows = []
    if "mouth_open" in tag:
        state = tag["mouth_open"].to_numpy()
        bouts_s = filters.runs(state == 1) / tag.rate_hz
        watched_s = np.isfinite(state).sum() / tag.rate_hz
        rows.append((feeding_name(tag), BOUTS, True, watched_s, len(bouts_s), _total_s(bouts_s)))
    for name, kind in other_behaviours(tag).items():
        marks_s = marks_of(tag, name)
        if kind == BOUTS:  # which may overlap, or reach beyond what was watched
            marks_s = (
                filters.runs(as_feeding(tag, name)["mouth_open"].to_numpy() == 1) / tag.rate_hz
            )
        watched_s = _total_s(watched_for(tag, name))
        rows.append((name, kind, False, watched_s, len(marks_s), _total_s(marks_s)))
    columns = ["behaviour", "kind", "is_feeding", "audited_s", "marks", "in_bouts_s"]
    return pd.DataFrame(rows, columns=columns)


def as_feeding(tag: xr.Dataset, behaviour: str, *, lasting_s: float = 0) -> xr.Dataset:
    """The tag with another of its behaviours as ``mouth_open``, for the paper's classifiers.

    Parameters
    ----------
    lasting_s
        How long after each mark the state lasts. Point events need this.
    """
    kinds = other_behaviours(tag)
    if behaviour not in kinds:
        raise InputError(
            f"{tag.name} has no marks of {behaviour!r}. It has: {listing(kinds) or 'none'}."
        )
    if kinds[behaviour] == EVENTS and lasting_s <= 0:
        raise InputError(f"{behaviour} is marked as points in time. Set lasting_s above 0.")
    is_in = during(tag, marks_of(tag, behaviour) + np.array([0, lasting_s]))
    is_watched = during(tag, watched_for(tag, behaviour))
    tag = with_series(tag, mouth_open=np.where(is_watched, is_in, np.nan))
    return tag.assign_attrs(feeding_behaviour=behaviour)


def with_unfilmed_closed(tag: xr.Dataset) -> xr.Dataset:
    """The tag with its mouth closed wherever it was on the whale, and nobody saw."""
    state = tag["mouth_open"].to_numpy()
    is_unseen = np.isnan(state) & tag["on_whale"].to_numpy()
    return with_series(tag, mouth_open=np.where(is_unseen, 0, state))


def during(tag: xr.Dataset, spans_s: np.ndarray) -> np.ndarray:
    """Whether each sample is in one of the spans."""
    is_during = np.zeros(tag.sizes["time"], bool)
    for first, stop in np.searchsorted(seconds(tag), spans_s - 1e-6):
        is_during[first:stop] = True
    return is_during


def seconds_outside(tag: xr.Dataset, spans_s: np.ndarray, is_kept: np.ndarray) -> float:
    """How much of the spans is beyond the tag's record, or in samples that are not kept."""
    on_record_s = spans_s.clip(0, tag.sizes["time"] / tag.rate_hz)
    beyond_s = _total_s(spans_s) - _total_s(on_record_s)
    return float(beyond_s + (during(tag, spans_s) & ~is_kept).sum() / tag.rate_hz)


def is_within(time_s: np.ndarray, spans_s: np.ndarray) -> np.ndarray:
    """Whether each time is in one of the spans, which hold their start and may overlap.

    Examples
    --------
    >>> is_within(np.array([0, 1, 2, 3]), np.array([[1, 3]])).tolist()
    [False, True, True, False]
    """
    n_begun = np.searchsorted(np.sort(spans_s[:, 0]), time_s, "right")
    n_ended = np.searchsorted(np.sort(spans_s[:, 1]), time_s, "right")
    return n_begun > n_ended


def _total_s(spans_s: np.ndarray) -> float:
    return float(np.ptp(spans_s, axis=1).sum())


def _spans_s(marks: pd.DataFrame, behaviour: str) -> np.ndarray:
    return marks.loc[marks["name"] == behaviour, ["start_s", "stop_s"]].to_numpy(float)

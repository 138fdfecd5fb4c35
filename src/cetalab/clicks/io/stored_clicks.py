"""The clicks of an archive as they lie on disk, a piece for each span or binary that has any."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from cetalab.clicks.detection import sums
from cetalab.clicks.detection.settings import Settings
from cetalab.clicks.events import EVENT_KEYS, event_length
from cetalab.compute.batch import Results
from cetalab.io.inventory import gaps_s
from cetalab.io.pieces import sizes
from cetalab.io.pieces.disk_table import Columns, DiskTable, Piece

SEAM_S = 0.001  # between stretches of effort that follow one another
NO_CLICKS = {
    "time": "M8[ns]",
    "file": "str",
    **dict.fromkeys(["start_sample", "n_samples", "click_type"], "int64"),
    "duration_us": "float64",
    **dict.fromkeys(["peak_to_peak_db", "snr_db", "peak_khz", "centre_khz"], "float32"),
    **dict.fromkeys(["bandwidth_khz", "difference_db"], "float32"),
    "site": "str",
    "ici_s": "float64",
}
NO_COUNTS = {
    "file": "str",
    "start": "M8[ns]",
    "n_clicks": "int64",
    "last_time": "M8[ns]",
    "site": "str",
    "piece": "int64",
}


class StoredClicks:
    """Reads the clicks and spectra of one event or file, and none of the others.

    Attributes
    ----------
    table
        Every click, site by site, in the order of recording.
    counts
        The ``n_clicks`` of each ``site``, ``file`` and event's ``start`` in each ``piece``.
    n_clicks
        Those of each event, by ``site`` and ``start``.
    """

    def __init__(self, results: Results, effort: pd.DataFrame, settings: Settings) -> None:
        self._sums = results.on_disk("sums")
        self.counts = _counts(self._sums)
        self.n_clicks = self.counts.groupby(EVENT_KEYS)["n_clicks"].sum()
        self.table = _with_intervals(results.on_disk("clicks"), self.counts, effort)
        self._examples = results.on_disk("examples")
        self._counts_of_event = self.counts.groupby(EVENT_KEYS).indices
        self._piece_of_count = self.counts["piece"].to_numpy()
        self._length = event_length(settings.event_minutes)
        self._n_bins = len(settings.spectrum.frequency_hz)

    def of_event(self, site: str, start: pd.Timestamp, columns: Sequence[str]) -> pd.DataFrame:
        """The ``time`` and those columns of one event's clicks."""
        return self._rows_of_event(self.table, site, start, columns)

    def of_file(self, path: str, columns: Sequence[str]) -> pd.DataFrame:
        """The ``file`` and those columns of one file's clicks."""
        return self._rows_of_file(self.table, path, columns)

    def sums_of_file(self, path: str) -> pd.DataFrame:
        """One file's rows of ``sums``, without the noise."""
        columns = ["minute", "n_clicks", "first_sample", "last_sample", "clicks"]
        return self._rows_of_file(self._sums, path, columns)

    def examples_of(self, site: str, start: pd.Timestamp) -> np.ndarray:
        """The amplitudes of some of an event's clicks, with a row for each."""
        examples = self._rows_of_event(self._examples, site, start, ["amplitudes"])
        chosen = sums.drawn(examples["time"].to_numpy())
        return sums.as_rows(examples["amplitudes"].iloc[chosen], sums.SINGLE)

    def sums_of(self, events: pd.Index) -> dict[str, np.ndarray]:
        """``filled``, ``clicks`` and ``noise``, with a row for each ``site`` and ``start``."""
        filled = np.zeros(len(events))
        spectra = {what: np.zeros((len(events), self._n_bins)) for what in ("clicks", "noise")}
        row_of = {key: row for row, key in enumerate(events)}
        for piece in self._sums.stored if len(events) else ():
            for minute in piece.load(["site", "start", "filled", *spectra]).to_dict("records"):
                row = row_of.get((minute["site"], minute["start"]))
                if row is None:
                    continue
                filled[row] += minute["filled"]
                for what, totals in spectra.items():
                    totals[row] += np.frombuffer(minute[what], sums.SUMMED)
        return spectra | {"filled": filled}

    def _rows_of_file(self, table: DiskTable, path: str, columns: Sequence[str]) -> pd.DataFrame:
        pieces = self._piece_of_count[self.counts["file"] == path]
        rows = _loaded(table, np.unique(pieces), ["file", *columns])
        return rows[rows["file"] == path]

    def _rows_of_event(
        self, table: DiskTable, site: str, start: pd.Timestamp, columns: Sequence[str]
    ) -> pd.DataFrame:
        pieces = self._piece_of_count[self._counts_of_event[site, start]]
        rows = _loaded(table, np.unique(pieces), ["time", *columns])
        times = rows["time"].to_numpy()
        is_own = (times >= start.to_datetime64()) & (times < (start + self._length).to_datetime64())
        return rows if is_own.all() else rows[is_own]


def _counts(summed: DiskTable) -> pd.DataFrame:
    columns = [name for name in NO_COUNTS if name != "piece"]
    pieces = (each.load(columns).assign(piece=n) for n, each in enumerate(summed.stored))
    minutes = sizes.joined([_empty(NO_COUNTS), *pieces])
    groups = minutes.groupby(["piece", "site", "file", "start"], sort=False)
    return groups.agg({"n_clicks": "sum", "last_time": "last"}).reset_index()


def _with_intervals(clicks: DiskTable, counts: pd.DataFrame, effort: pd.DataFrame) -> DiskTable:
    """``ici_s`` is worked out on reading, since a span cannot know the click before its first."""
    if counts.empty:
        return DiskTable([Piece(0, partial(_empty, NO_CLICKS))])
    effort = effort.sort_values(["site", "start"])
    follows_at_once = gaps_s(effort, "site") <= SEAM_S
    resumed = effort[~follows_at_once]
    resumed_at = {
        site: resumed.loc[resumed["site"] == site, "start"].to_numpy("M8[ns]")
        for site in counts["site"].unique()
    }
    before = counts.groupby(["site", "file"])["last_time"].shift()
    firsts = counts.assign(before=before).drop_duplicates("piece")
    pieces = []
    for piece, first in zip(clicks.stored, firsts.itertuples(), strict=True):
        load = partial(_load_with_intervals, piece, first.before, resumed_at[first.site])
        pieces.append(replace(piece, load=load))
    return DiskTable(pieces)


def _load_with_intervals(
    piece: Piece, click_before: pd.Timestamp, resumed_at: np.ndarray, columns: Columns
) -> pd.DataFrame:
    """Since the click before in the same file; NaN across time that was not listened to."""
    if columns is None:
        clicks = piece.load(None)
    elif "ici_s" in columns:
        clicks = piece.load(sorted({"time", "file", *columns} - {"ici_s"}))
    else:
        return piece.load(columns)
    times = np.append(click_before.to_datetime64(), clicks["time"].to_numpy("M8[ns]"))
    intervals_s = np.diff(times) / np.timedelta64(1, "s")
    follows_a_break = np.diff(resumed_at.searchsorted(times, "right")) != 0
    begins_a_file = sums.changes(clicks["file"].array)
    begins_a_file[0] = pd.isna(click_before)
    return clicks.assign(ici_s=np.where(follows_a_break | begins_a_file, np.nan, intervals_s))


def _loaded(table: DiskTable, pieces: np.ndarray, columns: Sequence[str]) -> pd.DataFrame:
    columns = list(dict.fromkeys(columns))
    loaded = [table.stored[number].load(columns) for number in pieces]
    return loaded[0] if len(loaded) == 1 else pd.concat(loaded, ignore_index=True)


def _empty(types: dict[str, str], columns: Columns = None) -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series(dtype=types[name]) for name in columns or types})

"""Sums of spectra by event, which stand in for the clicks' own, since those would fill a disk.

``sums`` has a row for each ``minute`` of a ``file``, or two if an event's ``start`` falls within
it: its ``n_clicks``, where the first and the last of them lie, the sum of their `window_filled`,
and the sums of their amplitudes under ``clicks`` and ``noise``. ``examples`` has the ``time`` and
``amplitudes`` of some single clicks of each event, for figures. A spectrum is one cell of bytes,
because a table with a column for each bin takes ten times as long to write and to read.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.clicks.detection.spectra import FAINTEST, Spectrum, on_event_bins
from cetalab.clicks.events import event_length
from cetalab.compute.cache import Tables

EXAMPLES_PER_EVENT = 150  # at most; more would not show in a figure
SUMMED = np.float64
SINGLE = np.float32


class _Minute(NamedTuple):
    start: np.datetime64  # of its event
    file: str
    minute: int


@dataclass
class _Sum:
    first_sample: int
    last_sample: int = 0
    last_time: Any = None
    n_clicks: int = 0
    filled: float = 0.0
    clicks: Any = 0.0
    noise: Any = 0.0


class EventSums:
    """The sums and examples of one span or binary, to which its batches are added in turn."""

    def __init__(self, settings: Spectrum, event_minutes: int) -> None:
        self._settings = settings
        self._event_length = event_length(event_minutes)
        self._sums: dict[_Minute, _Sum] = {}
        self._examples: dict[np.datetime64, tuple[np.ndarray, np.ndarray]] = {}
        self._bin_hz: dict[str, float] = {}

    def add(
        self,
        clicks: pd.DataFrame,
        signal: xr.DataArray,
        noise: xr.DataArray,
        *,
        filled: np.ndarray,
        rate_hz: float,
    ) -> None:
        """A batch of clicks, with their ``time``, ``file`` and ``start_sample``."""
        self._bin_hz = {"clicks": _bin_hz(signal), "noise": _bin_hz(noise)}
        times = clicks["time"].to_numpy()
        starts = clicks["time"].array.floor(self._event_length).to_numpy()
        files = clicks["file"].array
        samples = clicks["start_sample"].to_numpy()
        minutes = samples // round(60 * rate_hz)
        firsts = np.flatnonzero(changes(starts) | changes(files) | changes(minutes))
        for first, end in pairwise([*firsts, len(clicks)]):
            amplitudes = signal.to_numpy()[first:end]
            key = _Minute(starts[first], files[first], minutes[first])
            summed = self._sums.setdefault(key, _Sum(samples[first]))
            summed.last_sample = samples[end - 1]
            summed.last_time = times[end - 1]
            summed.n_clicks += end - first
            summed.filled += filled[first:end].sum()
            summed.clicks += amplitudes.sum(axis=0, dtype=SUMMED)
            summed.noise += noise.to_numpy()[first:end].sum(axis=0, dtype=SUMMED)
            self._draw_from(key.start, times[first:end], amplitudes)

    def tables(self) -> Tables:
        rows = [key._asdict() | vars(summed) for key, summed in self._sums.items()]
        sums = {name: [row[name] for row in rows] for name in rows[0]}
        for what in ("clicks", "noise"):
            sums[what] = self._cells(sums[what], what, SUMMED)
        times, amplitudes = zip(*self._examples.values(), strict=True)
        examples = {
            "time": np.concatenate(times),
            "amplitudes": self._cells(amplitudes, "clicks", SINGLE),
        }
        return {"sums": pd.DataFrame(sums), "examples": pd.DataFrame(examples)}

    def _draw_from(self, start: np.datetime64, times: np.ndarray, amplitudes: np.ndarray) -> None:
        earlier_times, earlier = self._examples.get(start, (times[:0], amplitudes[:0]))
        times = np.concatenate([earlier_times, times])
        rows = drawn(times)
        is_earlier = rows < len(earlier)
        chosen = [earlier[rows[is_earlier]], amplitudes[rows[~is_earlier] - len(earlier)]]
        self._examples[start] = times[rows], np.concatenate(chosen)

    def _cells(self, spectra: Sequence[np.ndarray], what: str, dtype: type) -> list[bytes]:
        rows = on_event_bins(np.vstack(spectra), self._bin_hz[what], self._settings)
        return [row.tobytes() for row in rows.astype(dtype)]


def changes(values: Any) -> np.ndarray:
    """Where an array differs from its entry before, as its first does."""
    return np.append(True, values[1:] != values[:-1])


def as_rows(cells: pd.Series, dtype: type) -> np.ndarray:
    """The spectra in a column of ``sums`` or ``examples``."""
    return np.frombuffer(b"".join(cells), dtype).reshape(len(cells), -1)


def mean_db(sums: np.ndarray, n_clicks: np.ndarray) -> np.ndarray:
    """In the bins that every row reaches. It overwrites the sums, of which a season has many."""
    levels = sums[:, : np.isfinite(sums).all(axis=0).sum()]
    levels /= n_clicks[:, None]
    np.log10(levels.clip(min=FAINTEST, out=levels), out=levels)
    levels *= 20
    return levels


def drawn(times: np.ndarray) -> np.ndarray:
    """Which of an event's clicks are its examples: a random draw, in their own order.

    A click's lot comes from its time alone. So a draw from the draws of an event's parts is the
    draw from the whole, however it was cut.
    """
    lots = pd.util.hash_array(times.astype("M8[ns]").view(np.int64))
    return np.sort(np.argsort(lots, kind="stable")[:EXAMPLES_PER_EVENT])


def _bin_hz(spectra: xr.DataArray) -> float:
    return spectra.indexes["frequency"][1]

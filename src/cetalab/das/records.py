"""Join files into unbroken records, and read any stretch of one at a workable rate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import resample_poly

from cetalab.das import formats
from cetalab.das.formats import Piece
from cetalab.errors import InputError
from cetalab.files import Problem, find_files, survey, why_unreadable
from cetalab.inventory import UTC, Inventory

WORKING_RATE_HZ = 100  # the paper's; faster records are decimated to less than twice this
FILTER_REACH = 10  # of resample_poly's low-pass, in decimated samples
RAW_AT_ONCE = 2**25  # samples
MOST_LOADED = 1e10  # samples
MAX_DRIFT_S = 0.5  # of the files' time stamps from the count of samples


@dataclass(frozen=True)
class Record:
    """Pieces that follow one another, each from its sample ``skip`` on, where it overlaps."""

    pieces: tuple[Piece, ...]
    skips: tuple[int, ...]
    before: int = 0  # samples in the pieces that `around` has left out

    @property
    def first(self) -> Piece:
        return self.pieces[0]

    @property
    def decimation(self) -> int:
        return max(1, int(self.first.rate_hz // WORKING_RATE_HZ))

    @property
    def rate_hz(self) -> float:
        """The rate at which `read` delivers; ``n_samples`` counts at this rate too."""
        return self.first.rate_hz / self.decimation

    @property
    def n_samples(self) -> int:
        return -(-int(self._edges[-1]) // self.decimation)

    @property
    def seconds(self) -> float:
        return int(self._edges[-1]) / self.first.rate_hz

    @cached_property
    def _edges(self) -> np.ndarray:
        return np.cumsum(
            [self.before, *(p.n_samples - s for p, s in zip(self.pieces, self.skips, strict=True))]
        )

    def parts(self, start: int, stop: int) -> list[tuple[Piece, int, int]]:
        """The pieces, with their own first and last samples, that `read` would use."""
        return self._raw_parts(*self._raw_span(start, stop))

    def around(self, start: int, stop: int) -> "Record":
        """With only the pieces that reading those samples needs; they keep their numbers."""
        low, high = self._raw_span(start, stop)
        held = slice(
            np.searchsorted(self._edges, low, "right") - 1, np.searchsorted(self._edges, high)
        )
        return Record(self.pieces[held], self.skips[held], int(self._edges[held.start]))

    def read(self, start: int, stop: int, failures: list[Problem] | None = None) -> np.ndarray:
        """A new (channel, time) array. With ``failures``, an unreadable file is NaN and listed."""
        if self.decimation == 1:
            return self.read_raw(start, stop, failures)
        step = max(20 * FILTER_REACH, RAW_AT_ONCE // len(self.first.distance_m) // self.decimation)
        values = None
        for begin in range(start, stop, step):
            end = min(begin + step, stop)
            low, high = self._raw_span(begin, end)
            raw = self.read_raw(low, high, failures)
            slow = resample_poly(raw, 1, self.decimation, axis=1, padtype="edge")
            if values is None:
                values = np.empty((len(slow), stop - start), slow.dtype)
            skipped = begin - low // self.decimation
            values[:, begin - start : end - start] = slow[:, skipped : skipped + end - begin]
        assert values is not None
        return values

    def read_raw(self, start: int, stop: int, failures: list[Problem] | None = None) -> np.ndarray:
        """As `read`, at the files' own rate."""
        values = np.zeros((len(self.first.distance_m), stop - start), np.float32)
        filled = 0
        for piece, begin, end in self._raw_parts(start, stop):
            try:
                part = piece.read(begin, end)
                values = values.astype(np.result_type(values, part), copy=False)
                values[:, filled : filled + end - begin] = part.reshape(len(values), end - begin)
            except Exception as error:  # each format's library has its own
                if piece.path is None:
                    raise
                why = why_unreadable(piece.path, error)
                if failures is None:
                    raise InputError(f"{piece.path.name} cannot be used. {why}") from error
                failures.append(Problem(str(piece.path), why, "treated as a gap", piece.seconds))
                values[:, filled : filled + end - begin] = np.nan
            filled += end - begin
        return values

    def load(self, start_s: float = 0, stop_s: float = np.inf) -> xr.DataArray:
        """The strain between two times, in seconds from the start, at the files' own rate."""
        piece = self.first
        start, stop = np.clip([start_s, stop_s], 0, self.seconds) * piece.rate_hz
        return formats.make_strain(
            self.read_raw(round(start), round(stop)),
            rate_hz=piece.rate_hz,
            distance_m=piece.distance_m,
            start=piece.start + pd.Timedelta(seconds=round(start) / piece.rate_hz),
            quantity=piece.quantity,
            units=piece.units,
        )

    def _raw_span(self, start: int, stop: int) -> tuple[int, int]:
        reach = FILTER_REACH * (self.decimation > 1)
        low, high = self.decimation * (start - reach), self.decimation * (stop + reach)
        return max(low, 0), min(high, int(self._edges[-1]))

    def _raw_parts(self, start: int, stop: int) -> list[tuple[Piece, int, int]]:
        parts = []
        for i in range(
            np.searchsorted(self._edges, start, "right") - 1, np.searchsorted(self._edges, stop)
        ):
            shift = self.skips[i] - int(self._edges[i])
            end = min(stop + shift, self.pieces[i].n_samples)
            parts.append((self.pieces[i], max(start + shift, self.skips[i]), end))
        return parts


def record_of(strain: xr.DataArray) -> Record:
    return Record((formats.piece_of(strain),), (0,))


def find_records(
    path: str | Path, *, first_distance_m: float | None = None
) -> tuple[list[Record], list[Problem]]:
    """Survey a file or folder of strain, without reading the samples.

    A gap of even one sample, or a change of settings, starts a new record. ``first_distance_m``
    replaces the first channel's distance along the fibre, where the files have it wrong.
    """
    layouts: dict[bytes, np.ndarray] = {}

    def scan(file: Path) -> list[Piece]:
        pieces = []
        for piece in formats.scan(file):
            shift = 0 if first_distance_m is None else first_distance_m - piece.distance_m[0]
            # A season's files share one array of distances.
            shared = layouts.setdefault(piece.distance_m.tobytes(), piece.distance_m + shift)
            pieces += [replace(piece, distance_m=shared)] * bool(piece.n_samples)
        if not pieces:
            raise InputError("It holds no samples.")
        return pieces

    found, problems = survey(scan, find_files(path, formats.SUFFIXES))
    pieces = [piece for each in found.values() for piece in each]
    records, overlaps = join(pieces)
    return records, problems + overlaps


def join(pieces: Sequence[Piece]) -> tuple[list[Record], list[Problem]]:
    """Put pieces in order of time; what two of them both hold is used once."""
    runs: list[list[tuple[Piece, int]]] = []
    problems, counted_s = [], 0.0
    for piece in sorted(pieces, key=lambda piece: (piece.start, -piece.seconds)):
        skip, follows = 0, False
        if runs:
            last = runs[-1][-1][0]
            overlap_s = (last.start - piece.start).total_seconds() + last.seconds
            skip, is_alike = round(overlap_s * piece.rate_hz), _settings(last) == _settings(piece)
            if skip > 0 and not (is_alike and _holds_the_same(last, piece, skip)):
                raise InputError(
                    f"{last.path} and {piece.path} cover the same time with different channels, "
                    "rates or strain. Give each cable or setting a folder of its own."
                )
            if skip > 0:
                is_spare = skip >= piece.n_samples
                what = f"It repeats {min(overlap_s, piece.seconds):.3g} s of {last.path}."
                action = "skipped" if is_spare else "used once"
                problems.append(Problem(str(piece.path), what, action, 0.0))
                if is_spare:
                    continue
            stamped_s = (piece.start - runs[-1][0][0].start).total_seconds() + max(overlap_s, 0)
            has_drifted = skip == 0 and abs(stamped_s - counted_s) > MAX_DRIFT_S
            follows = is_alike and skip >= 0 and not has_drifted
        if not follows:
            runs.append([])
            skip, counted_s = 0, 0.0
        runs[-1].append((piece, skip))
        counted_s += (piece.n_samples - skip) / piece.rate_hz
    return [Record(tuple(p for p, _ in run), tuple(s for _, s in run)) for run in runs], problems


def inventory_of(records: Sequence[Record], problems: Sequence[Problem]) -> Inventory:
    rows = [
        {
            "layout": f"{len(piece.distance_m)} channels from {piece.distance_m[0]:.0f} m",
            "path": str(piece.path or f"simulated {number}"),
            "start": piece.start,
            "seconds": piece.seconds,
            "clock": UTC,
            "rate_hz": piece.rate_hz,
            "skip_s": skip / piece.rate_hz,
            "chain": number,
        }
        for number, record in enumerate(records)
        for piece, skip in zip(record.pieces, record.skips, strict=True)
    ]
    return Inventory.of(rows, problems, "layout")


def record_table(records: Sequence[Record]) -> pd.DataFrame:
    """A row for each record: when, how long, which channels and what they measure."""
    rows = [
        {
            "start_utc": record.first.start,
            "seconds": record.seconds,
            "files": len({piece.path for piece in record.pieces} - {None}),
            "rate_hz": record.first.rate_hz,
            "channels": len(record.first.distance_m),
            "first_m": record.first.distance_m[0],
            "last_m": record.first.distance_m[-1],
            "quantity": record.first.quantity,
        }
        for record in records
    ]
    return pd.DataFrame(rows).rename_axis("record")


def read(path: str | Path, *, first_distance_m: float | None = None) -> xr.DataArray:
    """Load a file, or a folder of consecutive files, over ``distance`` (m) and ``time`` (UTC).

    Values and rate are the file's own; ``attrs["quantity"]`` says if they are strain or strain
    rate. For more than fits in memory, use `find_records` and `detect`.
    """
    records, problems = find_records(path, first_distance_m=first_distance_m)
    if lost := [problem for problem in problems if problem.seconds_lost != 0]:
        raise InputError(f"{lost[0].file} cannot be used. {lost[0].what}")
    if len(records) > 1:
        raise InputError(
            f"{path} holds {len(records)} records with gaps or changes between them; the second "
            f"starts at {records[1].first.start}. das.find_records gives each one."
        )
    if (
        n := records[0].seconds * records[0].first.rate_hz * len(records[0].first.distance_m)
    ) > MOST_LOADED:
        raise InputError(
            f"{path} holds {n:.3g} samples; the limit for reading at once is {MOST_LOADED:.0e}. "
            "das.find_records and das.detect take any length."
        )
    return records[0].load()


def _holds_the_same(last: Piece, piece: Piece, overlap: int) -> bool:
    """Only a long overlap is compared; a short one may be an error in the time stamps."""
    if overlap <= piece.n_samples / 2 or overlap > last.n_samples:
        return True
    at, n = last.n_samples - overlap, min(overlap, piece.n_samples, 4)
    try:
        ours, theirs = piece.read(0, n), last.read(at, at + n)
    except Exception:  # damage is reported when the file is read for good
        return True
    return bool(np.allclose(ours, theirs, rtol=1e-3, atol=0, equal_nan=True))


def _settings(piece: Piece) -> tuple[float, str, bytes]:
    return piece.rate_hz, piece.quantity, piece.distance_m.round(3).tobytes()

"""A record: an unbroken stretch of strain, however many files hold it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.das.io.strain.arrays import make_strain, piece_of
from cetalab.das.io.strain.pieces import Piece, as_strain
from cetalab.errors import InputError
from cetalab.io.files import Problem, why_unreadable
from cetalab.io.streams import Stream


@dataclass(frozen=True, eq=False)
class Record:
    """Pieces of strain that follow one another without a gap. Samples are read when asked for.

    Attributes
    ----------
    pieces, skips
        Each piece, and how many of its first samples the one before it holds already.
    start, rate_hz, distance_m, quantity, units
        Those of the first piece, which hold for all.
    n_before
        The samples in the earlier pieces that `around` has left out.
    """

    pieces: tuple[Piece, ...]
    skips: tuple[int, ...]
    start: pd.Timestamp
    rate_hz: float
    distance_m: np.ndarray
    quantity: str
    units: str
    n_before: int = 0

    @classmethod
    def of(cls, chain: Sequence[tuple[Piece, int]]) -> Record:
        """From each piece with the samples that it skips."""
        pieces, skips = zip(*chain, strict=True)
        first = pieces[0]
        return cls(
            pieces, skips, first.start, first.rate_hz, first.distance_m, first.quantity, first.units
        )

    @property
    def n_samples(self) -> int:
        return self._stream.stop

    @property
    def seconds(self) -> float:
        return self.n_samples / self.rate_hz

    def spans_s(self) -> list[tuple[Piece, float, float]]:
        """Each piece, and the seconds of the record from and to which it is used."""
        edges_s = (self._stream.edges / self.rate_hz).tolist()
        return list(zip(self.pieces, edges_s[:-1], edges_s[1:], strict=True))

    def around(self, start: int, stop: int) -> Record:
        """With only the pieces that hold those samples, which keep their numbers."""
        held = self._stream.holding(start, stop)
        return replace(
            self,
            pieces=self.pieces[held],
            skips=self.skips[held],
            n_before=int(self._stream.edges[held.start]),
        )

    def read(self, start: int, stop: int, failures: list[Problem] | None = None) -> np.ndarray:
        """A new (channel, time) array. With ``failures``, an unreadable file is NaN and listed."""
        values = np.zeros((len(self.distance_m), stop - start), np.float32)
        n_filled = 0
        for number, begin, end in self._stream.shares(start, stop):
            piece = self.pieces[number]
            skip = self.skips[number]
            columns = slice(n_filled, n_filled + end - begin)
            try:
                for first, part in piece.blocks(skip + begin, skip + end):
                    at = n_filled + first - skip - begin
                    values = values.astype(np.result_type(values, part), copy=False)
                    values[:, at : at + part.shape[1]] = part
            except Exception as error:  # each format's library has its own
                if piece.path is None:
                    raise
                why = why_unreadable(piece.path, error)
                if failures is None:
                    raise InputError(f"{piece.path.name} cannot be used. {why}") from error
                failures.append(Problem(str(piece.path), why, "treated as a gap", piece.seconds))
                values[:, columns] = np.nan
            n_filled = columns.stop
        return values

    def load(self, start_s: float = 0, stop_s: float = np.inf) -> xr.DataArray:
        """The strain between two times, in seconds from the start, at the files' own rate."""
        start, stop = map(round, np.clip([start_s, stop_s], 0, self.seconds) * self.rate_hz)
        return self.labelled(self.read(start, stop), start / self.rate_hz, self.rate_hz)

    def labelled(self, values: np.ndarray, start_s: float, rate_hz: float) -> xr.DataArray:
        """Samples of this record, which begin at ``start_s``, with their distances and times."""
        return make_strain(
            values,
            rate_hz=rate_hz,
            distance_m=self.distance_m,
            start=self.start + pd.Timedelta(seconds=start_s),
            quantity=self.quantity,
            units=self.units,
        )

    @cached_property
    def _stream(self) -> Stream:
        used = [piece.n_samples - skip for piece, skip in zip(self.pieces, self.skips, strict=True)]
        return Stream.of(used, first=self.n_before)


def record_of(strain: xr.DataArray) -> Record:
    """Strain that is in memory, as a record."""
    return Record.of([(as_strain(piece_of(strain)), 0)])


def start_s(records: Sequence[Record], number: int) -> float:
    """When one record begins, on the clock of every table: seconds from the first one's start."""
    return (records[number].start - records[0].start).total_seconds()

"""Picks that lie on disk in order of time, and are read a stretch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np
import pandas as pd

from cetalab.io.pieces.disk_table import DiskTable
from cetalab.io.pieces.sizes import joined

PIECE_ROWS = 100_000  # about 30 MB with every feature
SAMPLES_PER_PIECE = 100  # of the picks' times, from which the edges of pieces are chosen
ALL_TIME = -np.inf, np.inf
BASICS = ["note", "time_s", "distance_m"]

type Picks = pd.DataFrame | StoredPicks
type Columns = Sequence[str] | None  # None for all. Those that the picks lack are passed over


@dataclass(frozen=True, eq=False, repr=False)
class StoredPicks:
    """A table of picks that need not fit in memory. Every step takes it in place of a DataFrame.

    `read` gives it whole, `between` gives a stretch of time, and `pieces` gives each stretch in
    turn. A step that adds a column to it gives another such table.

    Attributes
    ----------
    no_rows
        An empty DataFrame with its columns.
    spans_s
        A row for each piece, with the times between which its picks lie.
    load
        Gives some columns of the piece with a given number.
    attrs
        As for a DataFrame.
    """

    no_rows: pd.DataFrame
    spans_s: np.ndarray
    load: Callable[[int, list[str]], pd.DataFrame]
    attrs: dict[str, Any] = field(default_factory=dict)

    @property
    def columns(self) -> pd.Index:
        return self.no_rows.columns

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __len__(self) -> int:
        return self._n_rows

    def __repr__(self) -> str:
        return f"<{len(self):,} stored picks, with {', '.join(self.columns)}>"

    def pieces(self, columns: Columns = None) -> Iterator[pd.DataFrame]:
        """Each stretch of time in turn. There is always one, and any may be empty."""
        for number in range(len(self.spans_s)):
            yield self.load(number, self._present(columns))

    def read(self, columns: Columns = None) -> pd.DataFrame:
        """All the picks at once."""
        table = joined(self.pieces(columns))
        table.attrs = self.attrs
        return table

    def between(self, from_s: float, to_s: float, columns: Columns = None) -> pd.DataFrame:
        """The picks from one time to another, both included."""
        return joined(self.during(from_s, to_s).pieces(columns))

    def during(self, from_s: float, to_s: float) -> StoredPicks:
        """What `between` gives, without reading it."""
        first_s, last_s = self.spans_s.T
        numbers = np.flatnonzero((first_s <= to_s) & (last_s >= from_s)).tolist()
        if not numbers:
            return as_stored(self.no_rows)

        def load(number: int, names: list[str]) -> pd.DataFrame:
            piece = self.load(numbers[number], self._present([*names, "time_s"]))
            return piece.loc[piece["time_s"].between(from_s, to_s), names]

        return StoredPicks(self.no_rows, self.spans_s[numbers], load, dict(self.attrs))

    def pipe(self, change: Callable[[pd.DataFrame], pd.DataFrame], *needs: str) -> StoredPicks:
        """With each piece changed as it is read, by its ``note``, ``time_s`` and ``distance_m``.

        The function is also given any columns that it ``needs``. It may drop rows and add columns,
        but must not move picks in time.
        """

        def load(number: int, names: list[str]) -> pd.DataFrame:
            return change(self.load(number, self._present([*names, *BASICS, *needs])))[names]

        return StoredPicks(change(self.no_rows), self.spans_s, load, dict(self.attrs))

    def assign(self, **added: StoredPicks) -> StoredPicks:
        """With further columns, each as a step gave it for these same picks."""

        def load(number: int, names: list[str]) -> pd.DataFrame:
            piece = self.load(number, [name for name in names if name not in added] or ["time_s"])
            values = {
                name: column.load(number, list(column.columns)).iloc[:, 0].to_numpy()
                for name, column in added.items()
                if name in names
            }
            return piece.assign(**values)[names]

        empty = {name: column.no_rows.iloc[:, 0].to_numpy() for name, column in added.items()}
        return StoredPicks(self.no_rows.assign(**empty), self.spans_s, load, dict(self.attrs))

    def new_column(self, name: str, values: Iterable[np.ndarray]) -> StoredPicks:
        """Keep an array for each piece, as a column for `assign`."""
        no_rows, load = _kept(pd.DataFrame({name: each}) for each in values)
        return StoredPicks(no_rows, self.spans_s, load)

    def later_by(self, seconds: float) -> StoredPicks:
        """On a clock that starts that much earlier."""

        def moved(time_s: Any) -> Any:
            return (time_s + seconds).round(9)  # so that the sum's last digit decides nothing

        picks = self.pipe(lambda piece: piece.assign(time_s=moved(piece["time_s"])))
        return replace(picks, spans_s=moved(self.spans_s))

    @cached_property
    def _n_rows(self) -> int:
        return sum(map(len, self.pieces(self.columns[:1])))

    def _present(self, columns: Columns) -> list[str]:
        return [name for name in self.columns if columns is None or name in columns]


def store(pieces: Iterable[pd.DataFrame]) -> StoredPicks:
    """Keep one table of picks or more, each as it comes."""
    spans_s = []

    def filled() -> Iterator[pd.DataFrame]:
        for piece in pieces:
            if len(piece):
                spans_s.append((piece["time_s"].min(), piece["time_s"].max()))
                yield piece
        if not spans_s:
            spans_s.append(ALL_TIME)
            yield piece

    no_rows, load = _kept(filled())
    return StoredPicks(no_rows, np.array(spans_s, float), load)


def as_stored(picks: Picks) -> StoredPicks:
    """A DataFrame becomes a table of one piece, so that each step is written once for both."""
    if isinstance(picks, StoredPicks):
        return picks
    all_time = np.array([ALL_TIME])
    return StoredPicks(picks.iloc[:0], all_time, lambda _, names: picks[names], dict(picks.attrs))


def column_for(picks: Picks, column: StoredPicks) -> Any:
    """From `StoredPicks.new_column`, what these picks' own ``assign`` takes."""
    if isinstance(picks, StoredPicks):
        return column
    return column.read().iloc[:, 0].set_axis(picks.index)


def in_stretches(picks: StoredPicks) -> Iterator[tuple[float, float]]:
    """Times from and to which about `PIECE_ROWS` picks lie, in whatever order they were stored."""
    every = max(1, PIECE_ROWS // SAMPLES_PER_PIECE)
    samples_s = []
    n_before = 0
    for piece in picks.pieces(["time_s"]):
        samples_s.append(np.sort(piece["time_s"])[-n_before % every :: every].copy())
        n_before += len(piece)
    edges_s = np.unique(np.sort(np.concatenate(samples_s))[SAMPLES_PER_PIECE::SAMPLES_PER_PIECE])
    for from_s, next_s in pairwise([-np.inf, *edges_s, np.inf]):
        yield from_s, np.nextafter(next_s, -np.inf)


def _kept(
    pieces: Iterable[pd.DataFrame],
) -> tuple[pd.DataFrame, Callable[[int, list[str]], pd.DataFrame]]:
    """Their columns, and what reads them again. A single piece stays in memory."""
    rest = iter(pieces)
    first = list(islice(rest, 2))
    if len(first) == 1:
        only = first[0].reset_index(drop=True)
        return only.iloc[:0], lambda _, names: only[names]
    edges = [0]

    def counted(piece: pd.DataFrame) -> pd.DataFrame:
        edges.append(edges[-1] + len(piece))
        return piece

    def load(number: int, names: list[str]) -> pd.DataFrame:
        return table.read(names, rows=slice(*edges[number : number + 2]))

    table = DiskTable.write(map(counted, chain(first, rest)))
    return table.read(rows=slice(0)), load

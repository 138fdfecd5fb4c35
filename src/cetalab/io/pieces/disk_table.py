"""A table that lies on disk as Parquet, of which only what is asked for is read."""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import ArrayLike

from cetalab.errors import InputError, listing
from cetalab.io import files
from cetalab.io.pieces import sizes

__all__ = ["DiskTable"]

Columns = Sequence[str] | None
Where = Mapping[str, Any] | None


@dataclass(frozen=True, slots=True)
class Piece:
    """Some rows of a `DiskTable`, not yet read.

    ``load`` gives the columns that it is asked for, or all. ``bounds`` has the least and the
    greatest value of some columns, by which a search passes the piece over.
    """

    n_rows: int
    load: Callable[[Columns], pd.DataFrame]
    bounds: Mapping[str, tuple[Any, Any]] = field(default_factory=dict)


class DiskTable:
    """A table that stays on disk, such as every click of a season.

    ``len(table)`` counts its rows, `pieces` goes through them in little memory, and `read` gives a
    DataFrame of some or all. It comes from `open`, from `write`, or from a batch's results.

    Attributes
    ----------
    stored
        Its pieces in order, unread. Each has ``n_rows`` and ``load(columns)``.

    Examples
    --------
    >>> days = (pd.DataFrame({"day": day, "level_db": [120, 130]}) for day in (1, 2, 3))
    >>> table = DiskTable.write(days)
    >>> len(table), table.columns
    (6, ['day', 'level_db'])
    >>> table.read(["day"], where={"day": slice(2, None), "level_db": 130})
       day
    3    2
    5    3
    """

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.stored = [piece for piece in pieces if piece.n_rows] or list(pieces[:1])

    @classmethod
    def open(cls, path: str | Path) -> DiskTable:
        """A Parquet file, such as ``tables/clicks.parquet``. Its row groups are the pieces."""
        path = files.absolute(path)
        try:
            about = pq.read_metadata(path)
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"{path}: {files.why_unreadable(path, error)}") from error
        load = partial(_load_group, path, files.identity(path), about)
        groups = map(about.row_group, range(about.num_row_groups))
        pieces = [
            Piece(group.num_rows, partial(load, [number]), _bounds_of(group))
            for number, group in enumerate(groups)
        ]
        return cls(pieces or [Piece(0, partial(load, []))])

    @classmethod
    def write(cls, pieces: Iterable[pd.DataFrame], path: str | Path | None = None) -> DiskTable:
        """Write DataFrames as they come, without their index, to one Parquet file.

        Small pieces are joined and none is split, so rows that come together stay together.

        Parameters
        ----------
        pieces
            With the same columns. The first that has rows sets their types.
        path
            By default a temporary file, which lasts as long as the table does.
        """
        if path is None:
            scratch = Path(tempfile.mkdtemp(prefix="cetalab-"))
            try:
                table = cls.write(pieces, scratch / "table.parquet")
            except BaseException:
                shutil.rmtree(scratch)
                raise
            weakref.finalize(table, shutil.rmtree, scratch, ignore_errors=True)
            return table
        with files.replacing(files.absolute(path)) as unfinished:
            _write_groups(sizes.gathered(pieces), unfinished)
        return cls.open(path)

    def __len__(self) -> int:
        return sum(piece.n_rows for piece in self.stored)

    def __repr__(self) -> str:
        return f"DiskTable of {len(self):,} rows: {listing(self.columns, most=30)}"

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return list(self._no_rows.columns)

    def pieces(
        self, columns: Columns = None, *, rows: slice | ArrayLike | None = None, where: Where = None
    ) -> Iterator[pd.DataFrame]:
        """What `read` gives, a piece at a time. If that is no rows, it is one empty piece."""
        where = where or {}
        self._check([*(columns or ()), *where])
        needed = None if columns is None else list(dict.fromkeys([*columns, *where]))
        numbers = self._numbers(rows)
        is_empty = True
        end = 0
        for piece in self.stored:
            start = end
            end = start + piece.n_rows
            chosen = _between(numbers, start, end)
            if not len(chosen) or _is_ruled_out(piece, where):
                continue
            table = piece.load(needed).set_axis(range(start, end))
            if len(chosen) < piece.n_rows:
                table = table.loc[chosen]
            for name, wanted in where.items():
                table = table[_matches(table[name], wanted)]
            if len(table):
                is_empty = False
                yield table if columns is None else table[list(columns)]
        if is_empty:
            yield self._no_rows.copy() if columns is None else self._no_rows[list(columns)]

    def read(
        self, columns: Columns = None, *, rows: slice | ArrayLike | None = None, where: Where = None
    ) -> pd.DataFrame:
        """Some or all of the table, in its own order. The index is each row's number in it.

        Parameters
        ----------
        columns
            By default all.
        rows
            A slice, or the numbers of rows.
        where
            For each of some columns: a value, a list of values, or a ``slice(low, high)``, which
            holds ``low`` and not ``high``. A `Period`'s ``span`` is such a slice.
        """
        return pd.concat(self.pieces(columns, rows=rows, where=where))

    @cached_property
    def _no_rows(self) -> pd.DataFrame:
        if not self.stored:
            return pd.DataFrame()
        # A slice would keep the whole piece in memory.
        return self.stored[0].load(None).take([]).reset_index(drop=True)

    def _check(self, names: Sequence[str]) -> None:
        if missing := [name for name in names if name not in self._no_rows]:
            raise InputError(f"No column {listing(missing)}. There are: {listing(self.columns)}.")

    def _numbers(self, rows: slice | ArrayLike | None) -> range | np.ndarray:
        everything = range(len(self))
        if rows is None:
            return everything
        if isinstance(rows, slice):
            chosen = everything[rows]
            return chosen if chosen.step == 1 else np.sort(chosen)
        numbers = np.unique(rows)
        if len(numbers) and not (
            numbers.dtype.kind in "iu" and numbers[0] >= 0 and numbers[-1] < len(self)
        ):
            raise InputError(f"rows must be whole numbers from 0 to {len(self) - 1}.")
        return numbers


def _between(numbers: range | np.ndarray, start: int, end: int) -> range | np.ndarray:
    if isinstance(numbers, range):
        return range(max(start, numbers.start), min(end, numbers.stop))
    return numbers[numbers.searchsorted(start) : numbers.searchsorted(end)]


def _matches(values: pd.Series, wanted: Any) -> pd.Series:
    if pd.api.types.is_list_like(wanted):
        return values.isin(wanted)
    if not isinstance(wanted, slice):
        return values == wanted
    is_inside = pd.Series(True, values.index)
    if wanted.start is not None:
        is_inside &= values >= wanted.start
    if wanted.stop is not None:
        is_inside &= values < wanted.stop
    return is_inside


def _is_ruled_out(piece: Piece, where: Mapping[str, Any]) -> bool:
    return not all(
        _may_lie_within(wanted, *piece.bounds[name])
        for name, wanted in where.items()
        if name in piece.bounds
    )


def _may_lie_within(wanted: Any, least: Any, greatest: Any) -> bool:
    try:
        if isinstance(wanted, slice):
            is_before = wanted.start is not None and greatest < wanted.start
            is_after = wanted.stop is not None and least >= wanted.stop
            return not (is_before or is_after)
        values = wanted if pd.api.types.is_list_like(wanted) else [wanted]
        return any(pd.isna(value) or least <= value <= greatest for value in values)
    except TypeError:  # such as a time given as text, which only pandas can compare
        return True


def _bounds_of(group: pq.RowGroupMetaData) -> dict[str, tuple[Any, Any]]:
    columns = map(group.column, range(group.num_columns))
    return {
        column.path_in_schema: (column.statistics.min, column.statistics.max)
        for column in columns
        # pandas compares single precision in its own way.
        if column.is_stats_set and column.statistics.has_min_max and column.physical_type != "FLOAT"
    }


def _load_group(
    path: Path, identity: object, about: pq.FileMetaData, numbers: list[int], columns: Columns
) -> pd.DataFrame:
    try:
        if files.identity(path) != identity:
            raise InputError(f"{path} has changed since it was opened. Open it again.")
        with pq.ParquetFile(path, metadata=about, page_checksum_verification=True) as file:
            group = file.read_row_groups(numbers, columns, use_threads=False)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path}: {files.why_unreadable(path, error)}") from error
    return group.to_pandas(use_threads=False)


def repeating_columns(schema: pa.Schema) -> list[str]:
    """Those that gain from Parquet's dictionary. One of measurements would be thrown away."""
    return [each.name for each in schema if not pa.types.is_floating(each.type)]


def _write_groups(pieces: Iterator[pd.DataFrame], path: Path) -> None:
    groups = map(_as_arrow, pieces)
    group = next(groups, pa.table({}))
    schema = group.schema
    repeated = repeating_columns(schema)
    with pq.ParquetWriter(path, schema, use_dictionary=repeated, write_page_checksum=True) as file:
        while group is not None:
            if set(group.column_names) != set(schema.names):
                odd = sorted(set(group.column_names) ^ set(schema.names))
                raise InputError(f"Only some pieces of the table have {listing(odd)}.")
            if len(group):
                file.write_table(group.select(schema.names).cast(schema), len(group))
            group = next(groups, None)


def _as_arrow(piece: pd.DataFrame) -> pa.Table:
    """Categories become plain values, since each piece may have its own."""
    categories = piece.select_dtypes("category")
    plain = {name: column.cat.categories.dtype for name, column in categories.items()}
    return pa.Table.from_pandas(piece.astype(plain) if plain else piece, None, False, nthreads=1)

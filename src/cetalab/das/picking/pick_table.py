"""What every step expects of a table of picks."""

from collections.abc import Collection, Iterator
from typing import cast

import numpy as np
import pandas as pd

from cetalab.das.io.stored_picks import BASICS, Columns, Picks, StoredPicks, as_stored
from cetalab.errors import listing, refuse
from cetalab.io.pieces.sizes import joined

NONE = -1  # in place of the number of a cluster, note, song or singer
ANALYST_LABEL = "analyst_label"  # the column in which a pick carries her word on its note
BAND_COLUMNS = ["n_bands", "lowest_band_hz", "highest_band_hz"]


def check_picks(picks: Picks, *also: str) -> None:
    """Refuse picks without a number for ``time_s``, ``distance_m`` and each column of ``also``."""
    problems = []
    for name in ("time_s", "distance_m", *also):
        if name not in picks:
            problems.append(f"No column {name!r}. The columns are: {listing(picks.columns)}.")
        elif isinstance(picks, pd.DataFrame) and len(picks) and not _is_finite(picks[name]):
            problems.append(f"{name!r} must hold a finite number in every row.")
    refuse("The picks", problems)


def has_bands(picks: Picks) -> bool:
    return set(picks.columns) >= set(BAND_COLUMNS)


def in_notes[Table: Picks](picks: Table) -> Table:
    """The picks that belong to a note: those whose ``note`` is not -1."""
    return cast(Table, picks.pipe(lambda some: some[some["note"] != NONE]))


def note_spans(picks: Picks) -> pd.DataFrame:
    """By ``note``: how many ``picks`` it has, and their ``first_s`` and ``last_s``."""
    parts = []
    for piece in map(in_notes, as_stored(picks).pieces(["note", "time_s"])):
        times_s = piece["time_s"].groupby(piece["note"])
        parts.append(_spans(times_s.size(), times_s.min(), times_s.max()))
    if len(parts) == 1:
        return parts[0]
    groups = joined(parts, keep_index=True).groupby("note")
    return _spans(groups["picks"].sum(), groups["first_s"].min(), groups["last_s"].max())


def _spans(n_picks: pd.Series, first_s: pd.Series, last_s: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"picks": n_picks, "first_s": first_s, "last_s": last_s})


def whole_notes(picks: Picks, columns: Columns = ()) -> Iterator[pd.DataFrame]:
    """The notes' picks, a stretch of time at once, with no note cut in two.

    Each table has ``note``, ``time_s``, ``distance_m`` and any other ``columns``.
    """
    stored = as_stored(in_notes(picks))
    pieces = stored.pieces(None if columns is None else [*BASICS, *columns])
    if len(stored.spans_s) == 1:
        yield from pieces
        return
    last_s = note_spans(stored)["last_s"]
    held: list[pd.DataFrame] = []
    for piece, (_, to_s) in zip(pieces, stored.spans_s, strict=True):
        rows = joined([*held, piece])
        is_whole = rows["note"].map(last_s) <= to_s
        held = [rows[~is_whole]]
        yield rows[is_whole]


def each_note(
    picks: Picks, notes: Collection[int], columns: Columns = ()
) -> Iterator[tuple[int, pd.DataFrame]]:
    """Each of those notes with its picks, in about the order of time."""
    for some in whole_notes(picks, columns):
        yield from some[some["note"].isin(notes)].groupby("note")


def of_notes(picks: Picks, spans: pd.DataFrame, columns: Columns = None) -> pd.DataFrame:
    """The picks of some rows of `note_spans`, which should lie near one another in time."""
    then = as_stored(picks).between(spans["first_s"].min(), spans["last_s"].max(), columns)
    return then[then["note"].isin(spans.index)]


def with_only_notes(picks: Picks, kept: np.ndarray) -> Picks:
    """With those notes, given in order, counted from 0. The picks of any other are in none."""
    numbers = pd.Index(kept)
    return picks.pipe(lambda some: some.assign(note=numbers.get_indexer(some["note"])))


def renumbered(column: StoredPicks, numbers: np.ndarray) -> StoredPicks:
    """A column of notes or clusters with each n made ``numbers[n]``. -1 stays as it is."""
    (name,) = column.columns
    with_none = np.append(numbers, NONE).astype(int)
    return column.pipe(lambda piece: piece.assign(**{name: with_none[piece[name].to_numpy(int)]}))


def median_of_counts(counts: pd.Series) -> float:
    """The median of the values in the index, each taken as often as it is counted.

    Examples
    --------
    >>> median_of_counts(pd.Series({7.0: 3, 1.0: 1, 2.0: 2}))
    4.5
    """
    if counts.empty:
        return np.nan
    counts = counts.sort_index()
    n_up_to = counts.cumsum().to_numpy()
    middles = [np.searchsorted(n_up_to, n_up_to[-1] / 2, side) for side in ("left", "right")]
    return float(np.mean(counts.index[middles]))


def times_and_distances(picks: pd.DataFrame) -> np.ndarray:
    """As two rows."""
    return np.array([picks["time_s"], picks["distance_m"]], float)


def _is_finite(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" and bool(np.isfinite(column).all())

"""A table of contours, in memory or on disk, of which a step takes only what it needs."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain

import pandas as pd

from cetalab.io.pieces import sizes
from cetalab.io.pieces.disk_table import DiskTable

type Contours = pd.DataFrame | DiskTable


def in_pieces(contours: Contours) -> Iterator[pd.DataFrame]:
    """At least one piece. No whistle is ever split between two."""
    if isinstance(contours, pd.DataFrame):
        return iter([contours])
    return sizes.gathered(contours.pieces())


def by_whistle[Rows: (pd.DataFrame, pd.Series)](
    describe: Callable[[pd.DataFrame], Rows], contours: Contours
) -> Rows:
    """What a function that gives a row for each whistle makes of all the pieces."""
    return pd.concat(map(describe, in_pieces(contours)))


def points_of(contours: Contours, **wanted: Collection[str]) -> pd.DataFrame:
    """The points with one of those values of ``path``, and of ``whistle``.

    Giving the paths spares a table on disk from reading the other files' contours.
    """
    if isinstance(contours, DiskTable):
        return contours.read(where={name: list(set(values)) for name, values in wanted.items()})
    for name, values in wanted.items():
        contours = contours[contours[name].isin(values)]
    return contours


def edited(
    contours: Contours, *, without: Collection[str], added: Sequence[pd.DataFrame] = ()
) -> Contours:
    """Without some whistles and with others, in memory or on disk as they were."""
    if not len(without) and not added:
        return contours
    kept = (piece[~piece["whistle"].isin(without)] for piece in in_pieces(contours))
    pieces = chain(kept, added)
    return DiskTable.write(pieces) if isinstance(contours, DiskTable) else sizes.joined(pieces)

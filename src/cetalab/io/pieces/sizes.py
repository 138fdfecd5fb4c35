"""The same rows in pieces of another size."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

USUAL_ROWS = 2**15  # enough that pandas' cost for each call does not count, and a few MB


def joined(pieces: Iterable[pd.DataFrame], *, keep_index: bool = False) -> pd.DataFrame:
    """The pieces as one table, with its rows numbered afresh unless ``keep_index``."""
    pieces = list(pieces)
    # An empty table's columns have no types to speak of.
    filled = [piece for piece in pieces if len(piece)] or pieces[:1]
    return pd.concat(filled, ignore_index=not keep_index) if filled else pd.DataFrame()


def gathered(pieces: Iterable[pd.DataFrame], n_rows: int = USUAL_ROWS) -> Iterator[pd.DataFrame]:
    """Join neighbours until they have ``n_rows``. No piece is ever split.

    Examples
    --------
    >>> pieces = [pd.DataFrame({"n": range(n)}) for n in (2, 2, 5, 0, 1)]
    >>> [len(piece) for piece in gathered(pieces, 3)]
    [4, 5, 1]
    """
    waiting: list[pd.DataFrame] = []
    n_waiting = 0
    is_first = True
    for piece in pieces:
        if len(piece) or not waiting:
            waiting.append(piece)
        n_waiting += len(piece)
        if n_waiting >= n_rows:
            yield joined(waiting)
            waiting = []
            n_waiting = 0
            is_first = False
    if n_waiting or (waiting and is_first):
        yield joined(waiting)


def cut(pieces: Iterable[pd.DataFrame], n_rows: int) -> Iterator[pd.DataFrame]:
    """Pieces of exactly ``n_rows``, and then the rest.

    Examples
    --------
    >>> pieces = [pd.DataFrame({"n": range(n)}) for n in (2, 2, 5, 0, 1)]
    >>> [len(piece) for piece in cut(pieces, 3)]
    [3, 3, 3, 1]
    """
    waiting: list[pd.DataFrame] = []
    is_first = True
    for piece in gathered(pieces, min(n_rows, USUAL_ROWS)):
        waiting.append(piece)
        while (n_over := _n_rows(waiting) - n_rows) >= 0:
            last = waiting.pop()
            n_taken = len(last) - n_over
            yield joined([*waiting, last.iloc[:n_taken]])
            waiting = [last.iloc[n_taken:]]
            is_first = False
    if _n_rows(waiting) or (waiting and is_first):
        yield joined(waiting)


def _n_rows(pieces: Sequence[pd.DataFrame]) -> int:
    return sum(map(len, pieces))

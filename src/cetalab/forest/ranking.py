"""Replace each column's values by their ranks, which are all that a tree needs to find a cut."""

from typing import NamedTuple

import numpy as np

MOST_EXACT = 2**13  # rows of a table whose every distinct value has a rank of its own
N_BINS = 2**10  # for a column of a larger table, so that their counts stay in the processor's cache


class Ranked(NamedTuple):
    ranks: np.ndarray  # of each row
    lowest: np.ndarray  # the least value of each rank
    highest: np.ndarray


def n_ranks(n_rows: int) -> int:
    """The most that a column of such a table can have."""
    return n_rows if n_rows <= MOST_EXACT else N_BINS


def rank_column(values: np.ndarray) -> Ranked:
    """Each value's place among the distinct ones or, if they are too many, among even bins.

    Examples
    --------
    >>> rank_column(np.array([0.5, -2, 0.5, 7])).ranks.tolist()
    [1, 0, 1, 2]
    """
    most = n_ranks(len(values))
    values = np.ascontiguousarray(values)
    order = np.argsort(values)
    rising = values[order]
    is_first = np.ones(len(values), bool)
    is_first[1:] = rising[1:] != rising[:-1]
    starts = np.flatnonzero(is_first)
    if len(starts) > most:
        starts = starts[np.arange(most) * len(starts) // most]
    ends = np.concatenate([starts[1:], [len(values)]])
    ranked = Ranked(np.empty(len(values), np.uint16), np.zeros(most), np.zeros(most))
    ranked.ranks[order] = np.arange(len(starts), dtype=np.uint16).repeat(ends - starts)
    ranked.lowest[: len(starts)] = rising[starts]
    ranked.highest[: len(starts)] = rising[ends - 1]
    return ranked

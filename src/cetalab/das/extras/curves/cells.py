"""Picks thinned to cells: bursts on one stretch of cable, too full to be common by chance."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import poisson

from cetalab.das.extras.curves import kernels
from cetalab.das.extras.curves.kernels import CELL_S
from cetalab.das.extras.curves.stretches import Stretches, divide, effective_spacing_m
from cetalab.das.io.stored_picks import StoredPicks
from cetalab.das.picking.pick_table import times_and_distances

CELL_SHARE = 0.12  # a cell is a burst of picks on this share of a stretch's channels
SAMPLED = 200_000  # picks, which show how dense they are where they lie on no grid
SETTLED_S = 1.0  # after which no later pick can change a cell, nor a later cell a stripe


class Census(NamedTuple):
    """What the search must know of all the picks before it begins."""

    first_s: float
    seconds: float
    channels_m: np.ndarray
    n_picks: np.ndarray  # on each channel
    sample: np.ndarray  # the earliest picks, as rows of seconds from the first and of distances

    @classmethod
    def of(cls, picks: StoredPicks) -> Census:
        counts = pd.Series([], dtype=float)
        sample = np.empty((2, 0))
        last_s = 0.0
        for _, t, d in in_order(picks):
            counts = counts.add(pd.Series(d).value_counts(), fill_value=0)
            if sample.shape[1] < SAMPLED:
                sample = np.hstack([sample, [t, d]])[:, :SAMPLED]
            last_s = t[-1] if len(t) else last_s
        first_s = sample[0, 0] if sample.size else 0.0
        sample[0] -= first_s
        counts = counts.sort_index()
        return cls(
            first_s, last_s - first_s, counts.index.to_numpy(float), counts.to_numpy(), sample
        )

    @property
    def spacing_m(self) -> float:
        return effective_spacing_m(self.channels_m, *self.sample)


def in_order(picks: StoredPicks) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each piece: the order that sorts it by time, and then its times and distances."""
    for piece in picks.pieces(["time_s", "distance_m"]):
        order = np.argsort(piece["time_s"].to_numpy(), kind="stable")
        time_s, distance_m = times_and_distances(piece)
        yield order, time_s[order], distance_m[order]


class Cells:
    """The cells round the time that is being searched. Later picks are read as they are needed.

    Times count from the first pick, and the arrays are in their order.
    """

    def __init__(self, picks: StoredPicks, census: Census, cable: pd.DataFrame | None) -> None:
        self.stretches = divide(census.channels_m, census.spacing_m, cable)
        self.time_s = np.empty(0)
        self.at = np.empty(0, np.int64)
        self.is_free = np.empty(0, bool)
        self.is_stripe = np.empty(0, bool)
        self._known_to_s = -np.inf
        self._coming = _in_turn(picks, census, self.stretches)

    def free_rows(self, from_s: float, to_s: float) -> np.ndarray:
        """Those of that time which no curve has taken, and which are in no stripe."""
        self.read_to(to_s)
        rows = np.arange(*np.searchsorted(self.time_s, [from_s, to_s]))
        return rows[self.is_free[rows] & ~self.is_stripe[rows]]

    def next_s(self, from_s: float) -> float:
        """The time of the first from then on that is in no stripe, or infinity."""
        while True:
            is_settled = self.time_s < self._known_to_s - SETTLED_S
            found_s = self.time_s[(self.time_s >= from_s) & is_settled & ~self.is_stripe]
            if len(found_s) or self._known_to_s == np.inf:
                return found_s.min(initial=np.inf)
            self._read_more()

    def read_to(self, to_s: float) -> None:
        while self._known_to_s < to_s + SETTLED_S:
            self._read_more()

    def forget_before(self, from_s: float) -> None:
        self._keep(np.flatnonzero(self.time_s >= from_s - SETTLED_S))

    def _read_more(self) -> None:
        time_s, at, self._known_to_s = next(self._coming)
        self.time_s = np.append(self.time_s, time_s)
        self.at = np.append(self.at, at)
        self.is_free = np.append(self.is_free, np.ones(len(at), bool))
        self._keep(np.lexsort([self.at, self.time_s]))

    def _keep(self, rows: np.ndarray) -> None:
        self.time_s = self.time_s[rows]
        self.at = self.at[rows]
        self.is_free = self.is_free[rows]
        self.is_stripe = kernels.in_stripes(self.time_s, self.stretches.middle_m[self.at])


def _in_turn(
    picks: StoredPicks, census: Census, stretches: Stretches
) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    """The times and stretches of each piece's cells, and the time up to which all are known."""
    n_picks = np.bincount(stretches.at(census.channels_m), census.n_picks)
    by_chance = n_picks * CELL_S / max(census.seconds, 60) + 1e-9
    fewest = np.maximum(
        round(CELL_SHARE * stretches.channels_each), poisson.isf(0.2, by_chance) + 1
    )
    time_s = np.empty(0)
    at = np.empty(0, np.int64)
    for _, t, d in in_order(picks):
        if not len(t):
            continue
        time_s = np.append(time_s, t - census.first_s)
        at = np.append(at, stretches.at(d))
        until_s = time_s[-1] - SETTLED_S if time_s[-1] < census.seconds else np.inf
        order = np.argsort(at, kind="stable")
        time_s = time_s[order]
        at = at[order]
        is_middle, is_waiting = kernels.cells(time_s, at, fewest, until_s)
        yield time_s[is_middle], at[is_middle], until_s
        time_s = time_s[is_waiting]
        at = at[is_waiting]

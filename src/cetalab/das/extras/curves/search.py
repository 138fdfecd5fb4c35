"""Take the likeliest arrival curve, remove its cells, and look again.

A curve is the time that sound takes from one place to each channel. It gains by every stretch of
cable that was picked on it, the more so where picks are rare, and loses by every stretch that was
not, except abeam of the place, where a fibre is deaf. Only its best unbroken part counts, so one
score serves notes that are narrow, wide or one-armed, and a curve ends at a long silence.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter, uniform_filter1d

from cetalab.compute.threads import thread_map
from cetalab.das.extras.curves import kernels
from cetalab.das.extras.curves.kernels import NEAR_S, TICK_S
from cetalab.das.extras.curves.stretches import Stretches
from cetalab.das.notes.songs import SONGS

HEARD = 0.5  # the chance of a cell on a note
RAREST = 0.03  # the least chance of one off any note
HOPELESS = 5.0  # a guess with less evidence is not refined
# Guesses at a lone arm drift away for ever, each losing a little evidence and so its turn.
AS_GOOD = 0.5  # of evidence, within which two curves are equals
MARGIN_M = 1000  # beyond a curve's best part, within which it takes cells and picks
CROSSING_M = 2000  # along each arm, over which two notes that cross are told from one


@dataclass(frozen=True, kw_only=True)
class Curves:
    """Our settings for finding notes as arrival curves.

    Attributes
    ----------
    evidence
        The log likelihood ratio that a note needs, which is about log(curves tried).
    tolerance_s
        How near its curve a pick must lie.
    echo_s
        What follows a curve within this time is its echo.
    lone_arm_s
        A single arm that passes along the cable more quickly could be the scrap of any note.
    shortest_interval_s
        Between two notes of one singer.
    """

    evidence: float = 15.0
    tolerance_s: float = 0.5
    echo_s: float = 1.0
    lone_arm_s: float = 1.2
    shortest_interval_s: float = SONGS.shortest_interval_s

    def covers(self, late_s: np.ndarray) -> np.ndarray:
        """Whether what comes so long after a curve is of that note, or of its echo."""
        return (late_s > -self.tolerance_s) & (late_s < self.echo_s)


CURVES = Curves()


class Curve(NamedTuple):
    time_s: np.ndarray  # at each stretch of cable
    heard: slice  # the stretches of its best part
    cells: np.ndarray  # that lie on that part
    used: np.ndarray  # those, and their echoes
    is_repeat: bool = False


class Search:
    """The cells of a few minutes, and which of them no curve has taken yet."""

    def __init__(
        self, cell_s: np.ndarray, cell_at: np.ndarray, stretches: Stretches, settings: Curves
    ) -> None:
        self.settings = settings
        self.start_s = cell_s[0] - 2
        self.stretches = stretches
        n = len(stretches.middle_m)
        self.cell_s = cell_s - self.start_s
        self.cell_at = cell_at
        rate = np.bincount(cell_at, minlength=n) / max(self.cell_s[-1], 60)
        rate = np.maximum(rate, uniform_filter1d(rate, stretches.count(1000)))
        self.chance = (2 * NEAR_S * rate).clip(RAREST, 0.9 * HEARD)
        self.miss = np.log((1 - self.chance) / (1 - HEARD))
        self.worth = np.log(HEARD / self.chance) + self.miss
        self.nearest_s = np.empty((n, int((self.cell_s[-1] + 2) / TICK_S)), np.float32)
        self.release()
        self.closeness = kernels.closeness_image(self.nearest_s)
        self.guesses = self._guesses()

    def release(self) -> None:
        """Free every cell."""
        self.is_free = np.ones(len(self.cell_s), bool)
        self.nearest_s[:] = np.inf
        kernels.mark_nearest(self.nearest_s, self.cell_s, self.cell_at)

    def take(self, time_s: np.ndarray, heard: slice) -> Curve:
        """Remove the cells on a curve, and its echoes."""
        cell_s = self.cell_s
        cell_at = self.cell_at
        late_s = cell_s - time_s[cell_at]
        outside = np.maximum(heard.start - cell_at, cell_at + 1 - heard.stop)
        used = (
            self.is_free
            & self.settings.covers(late_s)
            & (outside <= self.stretches.count(MARGIN_M))
        )
        self.is_free &= ~used
        kernels.unmark(self.nearest_s, cell_s[used], cell_at[used])
        near = self.is_free & (np.abs(late_s) < 2 * self.settings.echo_s)
        kernels.mark_nearest(self.nearest_s, cell_s[near], cell_at[near])
        own = used & (late_s < self.settings.tolerance_s) & (outside <= 0)
        return Curve(time_s + self.start_s, heard, own, used)

    def best_first(self) -> Iterator[Curve]:
        """Take each curve that has enough evidence."""
        # Taking cells only lowers evidence, so a guess need be refined only when it is on top.
        fresh = self.guesses[np.lexsort(self.guesses.T[::-1])]
        bounds = fresh[:, 0].copy()
        guesses = fresh[:, 1:].copy()
        route = self.stretches.route
        terms = kernels.Terms(self.nearest_s, route, self.worth, self.miss, self.chance, HOPELESS)
        refined: list[tuple[float, ...]] = []  # a heap of rows like those of ``guesses``
        taken = []
        at = 0
        reach = self.stretches.count(CROSSING_M)
        while True:
            stop = max(at, int(np.searchsorted(bounds, refined[0][0] if refined else np.inf)))
            at += kernels.count_failing(guesses[at:stop], terms, self.settings.evidence)
            if at < stop:
                guess = guesses[at]
                at += 1
            elif refined:
                guess = np.array(heapq.heappop(refined)[1:])
            else:
                break
            time_s, first, last, evidence = kernels.refine(guess, terms)
            if evidence < self.settings.evidence:
                continue
            rival = -min([0, *bounds[at : at + 1], *(row[0] for row in refined[:1])])
            if evidence < rival - AS_GOOD:
                heapq.heappush(refined, (-evidence, *guess))
            elif not _is_crossing(time_s, first, last, self.closeness, reach):
                taken.append((-evidence, *guess))
                yield self.take(time_s, slice(first, last + 1))
        self.guesses = np.reshape(taken, (-1, 5))  # all that a second search tries

    def _guesses(self) -> np.ndarray:
        """Each peak of a coarse scan: minus the most evidence it could have, and its curve."""
        places = self.stretches.places
        route = self.stretches.route
        image = np.round(kernels.UNITS * self.worth[:, None] * self.closeness).astype(np.int16)
        scans = thread_map(
            lambda some: kernels.scan(image, route, self.miss, some), np.array_split(places, 4)
        )
        score, which = map(np.concatenate, zip(*scans, strict=True))
        apex, tick = np.nonzero(
            (score > 0.6 * self.settings.evidence) & (score == maximum_filter(score, 3))
        )
        curves = [places[apex, which[apex, tick]], tick * TICK_S, np.ones(len(tick))]
        return np.column_stack([-1.3 * score[apex, tick], *curves])


def _is_crossing(time_s: np.ndarray, first: int, last: int, image: np.ndarray, reach: int) -> bool:
    """Whether both arms run on through the apex to earlier times, so are two notes' halves."""
    apex = first + int(time_s[first : last + 1].argmin())
    if min(apex - first, last - apex) < reach // 2:
        return False
    at = (apex + np.outer([-1, 1], np.arange(reach // 3, reach + 1))).clip(0, len(image) - 1)
    ticks = np.round((2 * time_s[apex] - time_s[at]) / TICK_S).astype(int)
    is_picked = image[at, ticks.clip(0, image.shape[1] - 1)] > 0
    return bool(is_picked.mean(axis=1).min() > 0.5)

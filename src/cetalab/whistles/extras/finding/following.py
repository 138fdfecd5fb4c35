"""Follow a ridge both ways from each seed, rub it out, and go on to the next."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from cetalab.compute.compilation import inner, kernel
from cetalab.whistles.extras.finding import walking
from cetalab.whistles.extras.finding.seeds import (
    POOLS,
    RECALLED_BINS,
    empty_runs,
    is_still_strong,
    seeds_of,
)
from cetalab.whistles.extras.finding.walking import ANY_SLOPE, Start, Walk
from cetalab.whistles.measurement.grids import Field, smear_of
from cetalab.whistles.measurement.path_search import (
    EVEN_DB,
    N_SLOPES,
    NO_STEP,
    Costs,
    Trellis,
    empty_trellis,
)

WINDOW_BINS = 128  # about the best path so far, in which the search goes on
STEP_COST = 10.0  # less than in a box, since each step is checked
RANGE_DB = 27  # below its seed, what goes on from a loud whistle is reverberation
SETTLING_FRAMES = 10  # from a seed, within which its path is on the ridge that made its run
WIDEST_BINS = 16  # beyond a ridge's own smear are rubbed out at most, if they are loud
LOUD_POWER = 2.5  # 4 dB
RUBBED_HARMONICS = 4  # which saves following each on its own
ZONE_BINS = 32  # in which ridges are counted; a seed looks at its own zone and two either side
NO_STEPS_AMONG = 2  # ridges, where a step would only lead to another
MOST_RIDGES = 5  # more make a pulsed call, whose other bands it would take long to follow


class Ridges(NamedTuple):
    """Paths laid end to end: ridge k has the bins from ``starts[k]`` to ``starts[k + 1]``."""

    bins: np.ndarray
    starts: np.ndarray
    first_frames: np.ndarray
    evidence: np.ndarray

    @classmethod
    def of(
        cls, paths: Sequence[np.ndarray], first_frames: np.ndarray, evidence: np.ndarray
    ) -> Self:
        starts = np.cumsum([0, *map(len, paths)])
        return cls(np.concatenate([np.empty(0, int), *paths]), starts, first_frames, evidence)

    def paths(self) -> list[np.ndarray]:
        return [self.bins[start:stop] for start, stop in pairwise(self.starts)]

    def take(self, numbers: np.ndarray) -> Self:
        paths = self.paths()
        chosen = [paths[number] for number in numbers]
        return self.of(chosen, self.first_frames[numbers], self.evidence[numbers])


def ridges_of(field: Field, threshold: float) -> Ridges:
    """The ridges whose evidence reaches the threshold, those with the strongest seeds first."""
    n_frames, n_bins = field.power.shape
    trellis = empty_trellis(n_frames, min(WINDOW_BINS, n_bins))
    seeds = seeds_of(field.power)
    is_tried = np.zeros(field.power.shape, bool)
    left = field.power.copy()
    found = _follow_all(
        seeds, field.power, left, is_tried, field.first_bin, float(threshold), trellis
    )
    return Ridges(*found)


@kernel
def _follow_all(
    seeds: np.ndarray,
    heard: np.ndarray,
    left: np.ndarray,
    is_tried: np.ndarray,
    first_bin: int,
    threshold: float,
    trellis: Trellis,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """``left`` is the power that no ridge has taken yet, of all that was ``heard``."""
    runs = empty_runs(2 * RECALLED_BINS)
    onward = walking.empty_walk(len(left))
    back = walking.empty_walk(len(left))
    ridge = walking.empty_walk(len(left))
    above = np.empty(len(left), np.int64)
    counts = np.zeros((len(left), left.shape[1] // ZONE_BINS + 1), np.int64)
    bins = [0][:0]
    starts = [0]
    first_frames = np.empty(len(seeds), np.int64)
    evidence = np.empty(len(seeds))
    for seed in seeds:
        if is_tried[seed[0], seed[1]]:
            continue
        zone = seed[1] // ZONE_BINS
        n_near = counts[seed[0], max(zone - 2, 0) : zone + 3].sum()
        if n_near >= MOST_RIDGES or not is_still_strong(left, seed, runs):
            continue
        step_cost = STEP_COST if n_near < NO_STEPS_AMONG else NO_STEP
        first_frame, stop = _both_ways(left, heard, seed, step_cost, trellis, onward, back, ridge)
        start = _false_start(ridge.worth[:stop])
        first_frame += start
        path = ridge.bins[start:stop]
        length = len(path)
        total = ridge.worth[start:stop].sum()
        is_kept = total >= threshold
        _take(left, is_tried, first_frame, path, is_kept)
        if not is_kept:
            continue
        for harmonic in range(2, RUBBED_HARMONICS + 1):
            for i in range(length):
                above[i] = harmonic * (path[i] + first_bin) - first_bin
            _take(left, is_tried, first_frame, above[:length], is_kept)
        first_frames[len(starts) - 1] = first_frame
        evidence[len(starts) - 1] = total
        for i in range(length):
            bins.append(path[i])
            counts[first_frame + i, path[i] // ZONE_BINS] += 1
        starts.append(len(bins))
    n_ridges = len(starts) - 1
    return np.array(bins), np.array(starts), first_frames[:n_ridges], evidence[:n_ridges]


@inner
def _both_ways(
    power: np.ndarray,
    heard: np.ndarray,
    seed: np.ndarray,
    step_cost: float,
    trellis: Trellis,
    onward: Walk,
    back: Walk,
    ridge: Walk,
) -> tuple[int, int]:
    """Fill in a seed's ``ridge``, and return its first frame and length.

    A seed ends a run, and may lie in the noise beyond it. So the way back is followed first, and
    the way on begins where that is surest.
    """
    frame = seed[0]
    at = seed[1]
    costs = Costs(max(EVEN_DB, 10 * np.log10(power[frame, at]) - RANGE_DB), step_cost)
    from_seed = Start(frame, -1, at, POOLS[seed[2]] // 2, ANY_SLOPE)
    n_back = walking.follow(power, heard, from_seed, costs, trellis, back)
    turn = _surest(back, n_back)
    opposite = N_SLOPES - 1 - back.slopes[turn] if turn else ANY_SLOPE
    from_turn = Start(frame - turn, 1, back.bins[turn], 0, opposite)
    n_onward = walking.follow(power, heard, from_turn, costs, trellis, onward)

    n_before = n_back - 1 - turn
    for i in range(n_before):
        ridge.bins[i] = back.bins[n_back - 1 - i]
        ridge.worth[i] = back.worth[n_back - 1 - i]
    for i in range(n_onward):
        ridge.bins[n_before + i] = onward.bins[i]
        ridge.worth[n_before + i] = onward.worth[i]
    return frame - n_back + 1, n_before + n_onward


@inner
def _false_start(worth: np.ndarray) -> int:
    """The first frames of a ridge that together are worth nothing, as where its seed was noise."""
    total = 0.0
    least = 0.0
    n_frames = 0
    for i in range(len(worth) - 1):
        total += worth[i] - walking.LUCK
        if total < least:
            least = total
            n_frames = i + 1
    return n_frames


@inner
def _surest(walk: Walk, length: int) -> int:
    """The frame, early in a walk, that is the middle of the three which are worth most."""
    best = 0
    most = -np.inf
    first = 2 if length > 3 else 1  # by when it has found its slope
    for count in range(first, min(SETTLING_FRAMES, length - 1)):
        worth = walk.worth[count - 1] + walk.worth[count] + walk.worth[count + 1]
        if worth > most:
            best = count
            most = worth
    return best


@inner
def _take(
    left: np.ndarray, is_tried: np.ndarray, first_frame: int, path: np.ndarray, is_rubbed: bool
) -> None:
    """Mark a ridge's cells as tried, as far out as they stay loud.

    Rubbing leaves the power of noise in them, so that a crossing path can still pass through.
    """
    for at in range(len(path)):
        frame = first_frame + at
        smear = smear_of(path, at) + 1
        for side in (-1, 1):
            n_quiet = 0
            for offset in range(smear + WIDEST_BINS):
                other = path[at] + side * offset
                if not 0 <= other < left.shape[1]:
                    break
                n_quiet = n_quiet + 1 if left[frame, other] < LOUD_POWER else 0
                if offset > smear and n_quiet > 1:
                    break
                is_tried[frame, other] = True
                if is_rubbed:
                    left[frame, other] = min(left[frame, other], 1)

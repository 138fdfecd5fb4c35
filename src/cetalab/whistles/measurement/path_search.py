"""The best smooth path through a spectrogram, by dynamic programming over frequency and slope.

Carrying the slope lets a path keep its course through a gap, or where two whistles cross. It also
says how wide the whistle should look: a steep one is smeared over many bins, by the length of a
frame and by its echoes, so a steep path is judged by the mean power of that many.
"""

import math
from typing import NamedTuple

import numpy as np

from cetalab.compute.compilation import inner, kernel, step
from cetalab.errors import InputError
from cetalab.whistles.measurement.noise import larger, smaller

# In bins a frame, of which one is 4.4 kHz/s. Wider smears need fewer slopes.
RISES = np.array([0, 1, 2, 3, 4, 6, 8, 11, 14, 18, 23, 29, 36, 45, 56, 70])
WIDTH_OF_RISE = np.array([0, 0, 1, 1, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4])
SLOPES = np.concatenate([-RISES[:0:-1], RISES])
WIDTHS = np.concatenate([WIDTH_OF_RISE[:0:-1], WIDTH_OF_RISE])
STEEPEST = int(RISES[-1])
N_SLOPES = len(SLOPES)
FLAT = N_SLOPES // 2
# Width k is a triangle of 2**(k + 1) - 1 bins, which holds this many independent cells of noise.
LOOKS = np.array([1, 1.65, 3.1, 6.2, 12.4])
N_WIDTHS = len(LOOKS)
MARGIN = 2 ** (N_WIDTHS - 1)  # bins either side that the widest reaches
SHARPEST_BEND = 3  # places in SLOPES
STEP_DOUBLINGS = 6  # an even number, so that they end in the row where they began
LONGEST_STEP = 2 ** (STEP_DOUBLINGS - 1) - 1  # bins, which is 1.5 kHz
FARTHEST_MOVE = STEEPEST + LONGEST_STEP  # of a window, between two frames
ROOM = FARTHEST_MOVE + STEEPEST  # bins either side of a window, to which a path may look back
EVEN_DB = 3.7  # over the noise: a cell at this level is as likely noise as whistle
MOST_GAIN = 15.6  # of one cell; near the noise, that gives 0.45 for each dB
LEAST_GAIN = -2.0  # so that one deep hole in the noise does not end a whistle
WIDE_GAIN = 1.9  # the most by which averaging raises an amplitude, so that a loud tone looks narrow
OVER_FLANK = 6.0  # the most by which a wide mean may exceed its weaker side, which is 8 dB
SLOPE_COST = 0.04  # a frame, for each place in SLOPES away from flat
BEND_COSTS = (0.6, 1.6, 3.0)  # of moving by one, two and three places in SLOPES
NO_STEP = 1e6  # as its cost
NEVER = np.float32(-1e9)  # the score of a state that no path reaches
MOST_SCORES = 10**9  # 4 GB, which is more than 30 s of sound at 500 kHz needs


class Costs(NamedTuple):
    """Those that differ from one search to another."""

    even_db: float
    step: float  # of a jump in frequency, to any slope


class Trellis(NamedTuple):
    """The best score of each state, in a window of bins that may move from frame to frame."""

    scores: np.ndarray  # (frame, slope, bin of the window), with unreachable slopes either side
    tops: np.ndarray  # (frame, bin of the window): the best of any slope
    origins: np.ndarray  # each frame's first bin
    gains: np.ndarray  # (width, bin of the window), of the latest frame
    scratch: np.ndarray  # (3, bin), with room either side of the window
    means: np.ndarray  # (width, bin): the latest frame's power, with a MARGIN either side


def empty_trellis(n_frames: int, n_bins: int) -> Trellis:
    shape = (n_frames, N_SLOPES + 2 * SHARPEST_BEND, n_bins)
    if math.prod(shape) > MOST_SCORES:
        raise InputError(
            f"A spectrogram of {n_frames:,} frames and {n_bins:,} bins is too large to search. "
            "Choose less sound or a narrower band."
        )
    return Trellis(
        np.empty(shape, np.float32),
        np.empty((n_frames, n_bins), np.float32),
        np.zeros(n_frames, np.int64),
        np.empty((N_WIDTHS, n_bins), np.float32),
        np.empty((3, n_bins + 2 * ROOM), np.float32),
        np.empty((N_WIDTHS, n_bins + 2 * MARGIN), np.float32),
    )


def path_across(
    power: np.ndarray, step_cost: float, through: tuple[int, int] = (-1, 0)
) -> np.ndarray:
    """The bin, in every frame, of the best path from the first frame to the last.

    It must pass ``through`` a frame and bin, if those are given.
    """
    return _across(power, Costs(EVEN_DB, float(step_cost)), through, empty_trellis(*power.shape))


@kernel
def _across(
    power: np.ndarray, costs: Costs, through: tuple[int, int], trellis: Trellis
) -> np.ndarray:
    n_frames = len(power)
    for frame in range(n_frames):
        weigh(power[frame], trellis.origins[frame], costs, trellis)
        if frame == through[0]:
            trellis.gains[:, : through[1]] = NEVER
            trellis.gains[:, through[1] + 1 :] = NEVER
        if frame:
            advance(trellis, frame, costs)
        else:
            begin(trellis, (0, power.shape[1]), (0, N_SLOPES))
    path = np.empty(n_frames, np.int64)
    trace_back(trellis, n_frames - 1, costs, path, np.empty(n_frames, np.int64))
    return path


@inner
def weigh(row: np.ndarray, origin: int, costs: Costs, trellis: Trellis) -> None:
    """Fill in the ``gains``: what each cell of a frame's window adds to a path of each width."""
    gains = trellis.gains
    means = trellis.means
    _average(row, origin, means)
    one = np.float32(1)
    even = np.float32(10 ** (costs.even_db / 40))
    least = np.float32(LEAST_GAIN)
    wide = np.float32(WIDE_GAIN)
    over_flank = np.float32(OVER_FLANK)
    for width in range(N_WIDTHS):
        apart = 2**width // 2
        mean = means[width, MARGIN:]
        lower = means[max(width - 1, 0), MARGIN - apart :]
        upper = means[max(width - 1, 0), MARGIN + apart :]
        sureness = np.float32(math.sqrt(LOOKS[width]))
        for i in range(gains.shape[1]):
            # A smear is loud on both sides. Otherwise a path could leap from tone to tone for free.
            amplitude = np.sqrt(smaller(mean[i], over_flank * smaller(lower[i], upper[i])))
            # That of one cell which noise would reach as seldom.
            as_one = smaller(one + sureness * (amplitude - one), wide * amplitude)
            root = np.sqrt(larger(as_one, np.float32(0)))
            gain = np.float32(MOST_GAIN) * (root - even) / (root + even)  # a tanh of the dB
            gains[width, i] = larger(gain, least)


@inner
def _average(row: np.ndarray, origin: int, means: np.ndarray) -> None:
    """Fill in a window's power, and its means of each width. Beyond the band there is noise."""
    n_padded = means.shape[1]
    for i in range(n_padded):
        means[0, i] = 1
    first = max(origin - MARGIN, 0)
    heard = row[first : origin + n_padded - MARGIN]
    into = means[0, first - origin + MARGIN :]
    for i in range(len(heard)):
        into[i] = heard[i]
    for width in range(1, N_WIDTHS):
        apart = 2 ** (width - 1)
        lost = 2**width - 1  # bins at each end, which the averaging has used up
        lower = means[width - 1, lost - apart :]
        middle = means[width - 1, lost:]
        upper = means[width - 1, lost + apart :]
        wider = means[width, lost:]
        for i in range(n_padded - 2 * lost):
            wider[i] = np.float32(0.25) * (lower[i] + upper[i] + middle[i] + middle[i])


@inner
def begin(trellis: Trellis, bins: tuple[int, int], slopes: tuple[int, int]) -> None:
    """Fill in the first frame, for paths that begin in those ranges of the window and of SLOPES."""
    scores = trellis.scores[0]
    tops = trellis.tops[0]
    scores[:] = NEVER
    tops[:] = NEVER
    for slope in range(slopes[0], slopes[1]):
        for i in range(max(bins[0], 0), min(bins[1], len(tops))):
            value = trellis.gains[WIDTHS[slope], i] - SLOPE_COST * abs(slope - FLAT)
            scores[SHARPEST_BEND + slope, i] = value
            tops[i] = max(tops[i], value)


@inner
def advance(trellis: Trellis, frame: int, costs: Costs) -> None:
    """Fill in a frame's scores from those of the frame before, and the latest ``gains``."""
    n_bins = np.uint64(trellis.tops.shape[1])
    moved = trellis.origins[frame] - trellis.origins[frame - 1]
    _spread_over_a_step(trellis, frame - 1)
    stepping = trellis.scratch[0, ROOM + moved - LONGEST_STEP :]
    step_cost = np.float32(costs.step)
    slight_cost = np.float32(BEND_COSTS[0])
    medium_cost = np.float32(BEND_COSTS[1])
    sharp_cost = np.float32(BEND_COSTS[2])
    # The best score with which a path can leave each bin, with room for those beyond the window.
    leaving = trellis.scratch[2]
    for i in range(len(leaving)):
        leaving[i] = NEVER
    leaving_window = leaving[ROOM:]
    scores = trellis.scores[frame]
    tops = trellis.tops[frame]
    for i in range(n_bins):
        tops[i] = NEVER
    for edge in range(SHARPEST_BEND):
        for i in range(n_bins):
            scores[edge, i] = NEVER
            scores[SHARPEST_BEND + N_SLOPES + edge, i] = NEVER
    # Indices are unsigned, and no row is sliced out, since either would cost as much as the work.
    before = trellis.scores[frame - 1]
    gains = trellis.gains
    for slope in range(N_SLOPES):
        own = SHARPEST_BEND + slope
        for i in range(n_bins):
            slight = larger(before[own - 1, i], before[own + 1, i]) - slight_cost
            medium = larger(before[own - 2, i], before[own + 2, i]) - medium_cost
            sharp = larger(before[own - 3, i], before[own + 3, i]) - sharp_cost
            leaving_window[i] = larger(larger(before[own, i], slight), larger(medium, sharp))
        slope_cost = np.float32(SLOPE_COST * abs(slope - FLAT))
        source = np.uint64(ROOM + moved - SLOPES[slope])
        width = np.uint64(WIDTHS[slope])
        for i in range(n_bins):
            arriving = larger(leaving[source + i], stepping[i] - step_cost)
            value = arriving + gains[width, i] - slope_cost
            scores[own, i] = value
            tops[i] = larger(tops[i], value)


@inner
def _spread_over_a_step(trellis: Trellis, frame: int) -> None:
    """Leave in the first scratch row the best score from each bin to two steps above it."""
    tops = trellis.tops[frame]
    best = trellis.scratch[0]
    wider = trellis.scratch[1]
    for i in range(len(best)):
        best[i] = NEVER
        wider[i] = NEVER
    window = best[ROOM:]
    for i in range(len(tops)):
        window[i] = tops[i]
    covered = 1
    for _ in range(STEP_DOUBLINGS):
        apart = min(covered, 2 * LONGEST_STEP + 1 - covered)
        further = best[apart:]
        for i in range(len(further)):
            wider[i] = larger(best[i], further[i])
        best, wider = wider, best
        covered += apart


@step
def is_a_step(path: np.ndarray, slopes: np.ndarray, at: int) -> bool:
    """Whether a path reached that frame by a step, where it might have glided."""
    is_glide = path[at] - path[at - 1] == SLOPES[slopes[at]]
    return not is_glide or abs(slopes[at] - slopes[at - 1]) > SHARPEST_BEND


@inner
def highest(values: np.ndarray) -> int:
    """``argmax``, without its search for NaN."""
    best = 0
    top = values[0]
    for i in range(len(values)):
        if values[i] > top:
            best = i
            top = values[i]
    return best


@inner
def best_slope(trellis: Trellis, frame: int, at: int) -> int:
    scores = trellis.scores[frame, SHARPEST_BEND:]
    best = FLAT
    for slope in range(N_SLOPES):
        if scores[slope, at] > scores[best, at]:
            best = slope
    return best


@inner
def trace_back(
    trellis: Trellis, end: int, costs: Costs, path: np.ndarray, slopes: np.ndarray
) -> None:
    """Fill in the bins, and the places in SLOPES, of the best path that ends at a frame."""
    n_bins = trellis.tops.shape[1]
    at = highest(trellis.tops[end])
    path[end] = trellis.origins[end] + at
    slopes[end] = best_slope(trellis, end, at)
    for frame in range(end - 1, -1, -1):
        level = path[frame + 1] - trellis.origins[frame]
        slope = slopes[frame + 1]
        best = -np.inf
        low = max(level - LONGEST_STEP, 0)
        high = min(level + LONGEST_STEP + 1, n_bins)
        if low < high:
            at = low + highest(trellis.tops[frame, low:high])
            best = trellis.tops[frame, at] - costs.step
            slopes[frame] = best_slope(trellis, frame, at)
        glided = level - SLOPES[slope]
        if 0 <= glided < n_bins:
            for bend in range(-SHARPEST_BEND, SHARPEST_BEND + 1):
                score = trellis.scores[frame, SHARPEST_BEND + slope + bend, glided]
                if bend:
                    score -= BEND_COSTS[abs(bend) - 1]
                if score > best:
                    best = score
                    at = glided
                    slopes[frame] = slope + bend
        path[frame] = trellis.origins[frame] + at

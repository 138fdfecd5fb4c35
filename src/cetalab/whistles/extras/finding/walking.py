"""Follow one ridge from a cell on it, in one direction, for as long as it is one whistle."""

from typing import NamedTuple

import numpy as np

from cetalab.compute.compilation import inner, kernel, step
from cetalab.whistles.measurement import path_search, steps
from cetalab.whistles.measurement.path_search import (
    FARTHEST_MOVE,
    N_SLOPES,
    NO_STEP,
    SHARPEST_BEND,
    SLOPES,
    Costs,
    Trellis,
)
from cetalab.whistles.measurement.steps import SIDE_FRAMES, Track

ANY_SLOPE = -1
LUCK = 0.4  # what the best path through noise may gain in a frame, so that a whistle must gain more
SHARE = 0.25  # of its usual gain, which a loud whistle must keep up
RISING = 0.15  # the weight of a louder frame in that usual gain
FALLING = 0.06  # and of a quieter one, so that a faint neighbour does not soon become usual
FLASH = 2.0  # the most by which one frame counts above it, since that may be another sound
GAP = 8.0  # a path that falls this far short without recovering has left its whistle
SIDES_WITHIN = 30  # times one another's power, which is 15 dB
SIDE_POWER = 25  # 14 dB, below which a step cannot be told from the start of another whistle


class Start(NamedTuple):
    """Where a walk begins."""

    frame: int
    way: int  # 1 to go on in time, and -1 to go back
    at: int  # the bin
    reach: int  # bins either side that will do as well
    slope: int  # a place in SLOPES


class Walk(NamedTuple):
    """A path from its start outwards."""

    bins: np.ndarray
    slopes: np.ndarray  # places in SLOPES
    worth: np.ndarray  # what each frame adds to its score


@kernel
def empty_walk(n_frames: int) -> Walk:
    return Walk(np.empty(n_frames, np.int64), np.empty(n_frames, np.int64), np.empty(n_frames))


@inner
def follow(
    power: np.ndarray, heard: np.ndarray, start: Start, costs: Costs, trellis: Trellis, walk: Walk
) -> int:
    """Fill in the ``walk``, and return how many of its frames are one whistle.

    ``power`` is what no ridge has taken yet of all that was ``heard``. If the walk steps across to
    another whistle, it is made again without steps.
    """
    for step_cost in (costs.step, NO_STEP):
        length = _best_walk(power, start, Costs(costs.even_db, step_cost), trellis, walk)
        track = Track(heard, start.frame, start.way, walk.bins[:length])
        kept, has_strayed = _before_a_gap(track, walk)
        if not has_strayed:
            break
    return kept


@inner
def _best_walk(power: np.ndarray, start: Start, costs: Costs, trellis: Trellis, walk: Walk) -> int:
    """The search moves its window along with the best path so far, until that stops gaining."""
    n_window = trellis.tops.shape[1]
    n_ahead = len(power) - start.frame if start.way > 0 else start.frame + 1
    heading = start.at
    score = 0.0
    usual = 0.0
    total = 0.0
    peak = -np.inf
    end = 0
    for count in range(n_ahead):
        origin = min(max(heading - n_window // 2, 0), power.shape[1] - n_window)
        if count:
            before = trellis.origins[count - 1]
            origin = min(max(origin, before - FARTHEST_MOVE), before + FARTHEST_MOVE)
        trellis.origins[count] = origin
        path_search.weigh(power[start.frame + start.way * count], origin, costs, trellis)
        if count:
            path_search.advance(trellis, count, costs)
        else:
            bins = (start.at - origin - start.reach, start.at - origin + start.reach + 1)
            slopes = (0, N_SLOPES) if start.slope == ANY_SLOPE else (start.slope, start.slope + 1)
            path_search.begin(trellis, bins, slopes)
        best = path_search.highest(trellis.tops[count])
        heading = origin + best + SLOPES[path_search.best_slope(trellis, count, best)]
        worth = trellis.tops[count, best] - score
        score += worth
        surplus, usual = _surplus(worth, usual if count else worth)
        total += surplus
        if total > peak:
            peak = total
            end = count
        elif total < peak - GAP:
            break

    path_search.trace_back(trellis, end, costs, walk.bins, walk.slopes)
    so_far = 0.0
    for count in range(end + 1):
        place = walk.bins[count] - trellis.origins[count]
        score = trellis.scores[count, SHARPEST_BEND + walk.slopes[count], place]
        walk.worth[count] = score - so_far
        so_far = score
    return end + 1


@inner
def _before_a_gap(track: Track, walk: Walk) -> tuple[int, bool]:
    """How much of a walk is one whistle, and whether it was a step that led away from that."""
    usual = max(walk.worth[0], 0.0)
    total = 0.0
    peak = 0.0
    kept = 1
    settled = 0  # a whistle does not end just after a step
    for count in range(1, len(track.bins)):
        if path_search.is_a_step(walk.bins, walk.slopes, count):
            if count < settled or not _is_one_voice(track, count):
                return kept, True
            settled = count + SIDE_FRAMES
            continue
        surplus, usual = _surplus(walk.worth[count], usual)
        total += surplus
        if total > peak and count >= settled:
            peak = total
            kept = count + 1
        elif total < peak - GAP:
            break
    return kept, False


@step
def _surplus(worth: float, usual: float) -> tuple[float, float]:
    """What a frame is worth beyond what is asked of it, and the whistle's usual worth after it."""
    surplus = min(worth, usual + FLASH) - max(LUCK, SHARE * usual)
    if worth > 0:
        usual += (RISING if worth > usual else FALLING) * (worth - usual)
    return surplus, usual


@inner
def _is_one_voice(track: Track, lands: int) -> bool:
    """Whether a step joins clear parts of like level, of which neither goes on through it."""
    if lands + SIDE_FRAMES > len(track.bins):
        return False
    near = steps.side_power(track, lands - 1, -1)
    far = steps.side_power(track, lands, 1)
    weaker = min(near, far)
    if weaker <= SIDE_POWER or max(near, far) >= SIDES_WITHIN * weaker:
        return False
    return not steps.joins_two_voices(track, lands)

"""Tell a step in one whistle from a path's jump between two.

At a true step, the sound before it stops and the sound after it starts. If either side goes on
through the step, there are two voices.
"""

from typing import NamedTuple

import numpy as np

from cetalab.compute.compilation import inner

SIDE_FRAMES = 4  # either side of a step, by which it is judged
BLURRED_FRAMES = 2  # next to a step, which hear both sides of it
NEAR_BINS = 2  # either side of a course, in which its ridge is looked for
ABRUPT_BINS = 6  # beyond twice its usual move, for a track to have stepped
NOISE_POWER = 4.0  # which the loudest of those bins seldom reaches for SIDE_FRAMES in noise
HEARD_BEFORE = 0.07  # of the later side's power: if that much was there before, it is another's
HEARD_AFTER = 0.25  # the same of the earlier side, and more, since that reverberates


class Track(NamedTuple):
    """A path through a spectrogram, forwards or backwards in time."""

    power: np.ndarray
    first_frame: int
    way: int  # 1 to go on in time, and -1 to go back
    bins: np.ndarray


@inner
def changes_voice(track: Track) -> bool:
    """Whether a track anywhere jumps from one whistle to another."""
    n_jumps = 0
    for lands in range(1, len(track.bins)):
        n_jumps += _is_abrupt(track, lands) and joins_two_voices(track, lands)
    return n_jumps > 0


@inner
def _is_abrupt(track: Track, lands: int) -> bool:
    """Whether a track moves much further into that frame than it does a few frames either side."""
    bins = track.bins
    earlier = _within(track, lands - SIDE_FRAMES)
    later = _within(track, lands + SIDE_FRAMES - 1)
    around = min(abs(bins[earlier + 1] - bins[earlier]), abs(bins[later] - bins[later - 1]))
    return abs(bins[lands] - bins[lands - 1]) > 2 * around + ABRUPT_BINS


@inner
def joins_two_voices(track: Track, lands: int) -> bool:
    """Whether either side of the step that ``lands`` at that place goes on through it."""
    return _goes_on(track, lands - 1, -1) or _goes_on(track, lands, 1)


@inner
def side_power(track: Track, edge: int, away: int) -> float:
    """The mean power along a track, from the ``edge`` of a step ``away`` from it."""
    total = 0.0
    for i in range(SIDE_FRAMES):
        count = _within(track, edge + away * i)
        total += _about(track, count, track.bins[count])
    return total / SIDE_FRAMES


@inner
def _goes_on(track: Track, edge: int, away: int) -> bool:
    """Whether the ridge on that side of a step is also heard beyond it, on the same course."""
    inner_count = _within(track, edge + away)
    outer_count = _within(track, edge + away * (SIDE_FRAMES - 1))
    rise = track.bins[outer_count] - track.bins[inner_count]
    slope = rise / (outer_count - inner_count) if outer_count != inner_count else 0.0
    beyond = 0.0
    for i in range(SIDE_FRAMES):
        count = edge - away * (BLURRED_FRAMES + 1 + i)
        at = round(track.bins[inner_count] + slope * (count - inner_count))
        beyond += _about(track, count, at) / SIDE_FRAMES
    share = HEARD_BEFORE if away == track.way else HEARD_AFTER
    return beyond > max(share * side_power(track, edge, away), NOISE_POWER)


@inner
def _within(track: Track, count: int) -> int:
    return min(max(count, 0), len(track.bins) - 1)


@inner
def _about(track: Track, count: int, at: int) -> float:
    """The most power near a cell, or none outside the spectrogram."""
    power = track.power
    frame = track.first_frame + track.way * count
    most = 0.0
    if 0 <= frame < len(power):
        for other in range(max(at - NEAR_BINS, 0), min(at + NEAR_BINS + 1, power.shape[1])):
            most = max(most, power[frame, other])
    return most

"""The picker's inner loops: filter, running kurtosis and jumps in one pass, channels in lanes."""

from typing import NamedTuple

import numpy as np

from cetalab.compute.compilation import inner, step
from cetalab.compute.lanes import load, repeated, store
from cetalab.das.picking.cleaning_kernels import LANES

# Where a lane keeps each running value.
SUM1 = 0 * LANES  # the window's sums of the first four powers
SUM2 = 1 * LANES
SUM3 = 2 * LANES
SUM4 = 3 * LANES
PEAK = 4 * LANES  # the highest SUM4 since the sums were last made afresh
FLOOR = 5 * LANES  # near the lowest kurtosis of late
WATCH = 6 * LANES  # for how many more samples a jump is possible
STATE_SIZE = 7 * LANES
# Once a sum has fallen this far below its peak, what is left of it is partly rounding error.
STALE = 1e-5
CACHE_LINE = 64  # bytes
u64 = np.uint64


class Band(NamedTuple):
    """One wavelet. All lengths but the taps' count samples after decimation."""

    centre_hz: float
    taps: np.ndarray  # from the centre outwards
    decimation: int
    window: int  # of the kurtosis
    rise: int  # the window in which it must jump
    gap: int  # without a jump, before the next counts


def in_lanes(traces: np.ndarray) -> np.ndarray:
    """Up to ``LANES`` traces as a (time, lane) block, with zeros in the spare lanes.

    Its rows begin on a line of the processor's cache. Those of numpy's own arrays need not, and
    `convolve_at` reads them more slowly.
    """
    n_traces, n_samples = traces.shape
    n_bytes = 4 * n_samples * LANES
    memory = np.empty(n_bytes + CACHE_LINE, np.uint8)
    first = -memory.ctypes.data % CACHE_LINE
    block = memory[first : first + n_bytes].view(np.float32).reshape(n_samples, LANES)
    block[:, :n_traces] = traces.T
    block[:, n_traces:] = 0
    return block


@step
def convolve_at(block: np.ndarray, centre: int, taps: np.ndarray, out: np.ndarray) -> None:
    """out = the sum over k of taps[k] * (block[centre - k] + block[centre + k]), in every lane."""
    total = repeated(np.float32(0), LANES)
    for k in range(len(taps)):
        pair = load(block, (centre - k) * LANES, LANES) + load(block, (centre + k) * LANES, LANES)
        total = total + pair * taps[k]
    store(out, 0, total)


@step
def kurtosis(s1: float, s2: float, s3: float, s4: float, n: float) -> float:
    """From the sums of the first four powers of ``n`` values; 0 if they are all 0."""
    mean = s1 * (1 / n)
    second = s2 - mean * s1
    fourth = s4 - mean * (4 * s3 - mean * (6 * s2 - 3 * mean * s1))
    return n * fourth / (second * second + 1e-300)


@inner
def sum_afresh(recent: np.ndarray, lane: int, state: np.ndarray) -> float:
    """Replace a lane's running sums by exact ones, and return their kurtosis."""
    s1 = 0.0
    s2 = 0.0
    s3 = 0.0
    s4 = 0.0
    for i in range(len(recent)):
        y = np.float64(recent[i, lane])
        s1 += y
        s2 += y * y
        s3 += y * y * y
        s4 += (y * y) * (y * y)
    state[SUM1 + lane] = s1
    state[SUM2 + lane] = s2
    state[SUM3 + lane] = s3
    state[SUM4 + lane] = s4
    state[PEAK + lane] = s4
    return kurtosis(s1, s2, s3, s4, len(recent))


@inner
def jump_start(
    history: np.ndarray, lane: int, first: int, rise: int, jump: float, keep_ghosts: bool
) -> int:
    """Where kurtosis is lowest in the ``rise`` samples from ``first``, if it then jumps; or -1."""
    mask = len(history) - 1
    low = first
    high = first
    lowest = history[first & mask, lane]
    highest = lowest
    for n in range(first + 1, first + rise):
        value = history[u64(n & mask), lane]
        if value < lowest:
            low = n
            lowest = value
        if value > highest:
            high = n
            highest = value
    is_jump = low < high and highest - lowest > jump
    # Kurtosis also jumps as a loud note leaves the window, but the fourth powers then fall.
    is_arrival = history[high & mask, LANES + lane] > history[low & mask, LANES + lane]
    return low if is_jump and (is_arrival or keep_ghosts) else -1


def find_onsets(
    block: np.ndarray,
    band: Band,
    jump: float,
    keep_ghosts: bool,
    onsets: np.ndarray,
    counts: np.ndarray,
) -> None:
    """List each lane's onsets in one band, in samples of the block."""
    taps = band.taps.copy()
    taps[0] /= 2  # which `convolve_at` counts twice
    recent = np.zeros((band.window, LANES), np.float32)  # the filtered samples in the window
    newest = np.empty(LANES, np.float32)
    history = np.zeros((1 << band.rise.bit_length(), 2 * LANES))  # kurtosis, then fourth powers
    state = np.zeros(STATE_SIZE)
    last_hot = np.full(LANES, -band.gap - 1)
    scratch = recent, newest, history, state, last_hot
    _scan(block, band._replace(taps=taps), float(jump), keep_ghosts, scratch, onsets, counts)


@inner
def _scan(
    block: np.ndarray,
    band: Band,
    jump: float,
    keep_ghosts: bool,
    scratch: tuple[np.ndarray, ...],
    onsets: np.ndarray,
    counts: np.ndarray,
) -> None:
    _, taps, decimation, window, rise, gap = band
    recent, y, history, state, last_hot = scratch
    start = -(-(len(taps) - 1) // decimation)
    # FLOOR never lies more than half a jump above the lowest kurtosis in reach, so only a lane
    # that stands half a jump above it needs a closer look.
    creep = jump / (2 * rise)
    slot = 0
    for n in range(start, (len(block) - len(taps)) // decimation + 1):
        convolve_at(block, n * decimation, taps, y)
        oldest = recent[u64(slot)]
        now = history[u64(n & (len(history) - 1))]
        slot = slot + 1 if slot + 1 < window else 0
        any_stale = False
        for lane in range(LANES):
            new = np.float64(y[lane])
            old = np.float64(oldest[lane])
            oldest[lane] = y[lane]
            new2 = new * new
            old2 = old * old
            s1 = state[SUM1 + lane] + (new - old)
            s2 = state[SUM2 + lane] + (new2 - old2)
            s3 = state[SUM3 + lane] + (new2 * new - old2 * old)
            s4 = state[SUM4 + lane] + (new2 * new2 - old2 * old2)
            peak = max(state[PEAK + lane], s4)
            state[SUM1 + lane] = s1
            state[SUM2 + lane] = s2
            state[SUM3 + lane] = s3
            state[SUM4 + lane] = s4
            state[PEAK + lane] = peak
            now[lane] = kurtosis(s1, s2, s3, s4, window)
            now[LANES + lane] = s4
            any_stale |= bool(s4 < STALE * peak)
        if any_stale:
            for lane in range(LANES):
                if state[SUM4 + lane] < STALE * state[PEAK + lane]:
                    now[lane] = sum_afresh(recent, lane, state)
                    now[LANES + lane] = state[SUM4 + lane]
        any_watched = False
        for lane in range(LANES):
            value = now[lane]
            floor = min(state[FLOOR + lane] + creep, value)
            state[FLOOR + lane] = floor
            watch = max(state[WATCH + lane] - 1, rise * np.float64(value - floor > jump / 2))
            state[WATCH + lane] = watch
            any_watched |= bool(watch > 0)
        first = n - rise + 1
        if first < start + window - 1:  # a window is still filling
            for lane in range(LANES):
                state[FLOOR + lane] = now[lane] - jump
                state[WATCH + lane] = 0
        elif any_watched:
            for lane in range(LANES):
                if state[WATCH + lane] <= 0:
                    continue
                low = jump_start(history, lane, first, rise, jump, keep_ghosts)
                if low >= 0:
                    if first - last_hot[lane] > gap:
                        # The reference rounds half the window one way out and the other way back.
                        onsets[lane, counts[lane]] = (low + (window % 4 == 3)) * decimation
                        counts[lane] += 1
                    last_hot[lane] = first


def group_onsets(
    onsets: np.ndarray, counts: np.ndarray, gaps: np.ndarray, fewest: int
) -> np.ndarray:
    """Let each unused onset, from the lowest band up, take the nearest in every higher band.

    Each row is a pick: its lane, twice its median sample, and its number of bands, lowest band
    and highest band.
    """
    found = np.empty((counts.sum(), 5), np.int64)
    is_used = np.zeros(onsets.shape, np.bool_)
    group = np.empty(len(onsets), np.int64)
    return found[: _group(onsets, counts, gaps, fewest, is_used, group, found)]


@inner
def _group(
    onsets: np.ndarray,
    counts: np.ndarray,
    gaps: np.ndarray,
    fewest: int,
    is_used: np.ndarray,
    group: np.ndarray,
    found: np.ndarray,
) -> int:
    n_bands = len(onsets)
    n_found = 0
    for lane in range(LANES):
        for seed_band in range(n_bands - 1, -1, -1):
            reach = gaps[seed_band] // 2
            for i in range(counts[seed_band, lane]):
                if is_used[seed_band, lane, i]:
                    continue
                seed = onsets[seed_band, lane, i]
                group[0] = seed
                size = 1
                highest = seed_band
                for band in range(seed_band - 1, -1, -1):
                    times = onsets[band, lane, : counts[band, lane]]
                    nearest = _nearest_unused(times, is_used[band, lane], seed, reach)
                    if nearest >= 0:
                        is_used[band, lane, nearest] = True
                        _insert_in_order(group, size, times[nearest])
                        size += 1
                        highest = band
                if size >= fewest:
                    row = found[n_found]
                    row[0] = lane
                    row[1] = group[(size - 1) // 2] + group[size // 2]
                    row[2] = size
                    row[3] = seed_band
                    row[4] = highest
                    n_found += 1
    return n_found


@inner
def _nearest_unused(times: np.ndarray, is_used: np.ndarray, seed: int, reach: int) -> int:
    """Which of the sorted times lies nearest the seed, and within reach; or -1."""
    nearest = -1
    least = reach + 1
    first = 0  # by bisection, which compiles in a fraction of the time of np.searchsorted
    end = len(times)
    while first < end:
        middle = (first + end) >> 1
        if times[middle] < seed - reach:
            first = middle + 1
        else:
            end = middle
    for j in range(first, len(times)):
        if times[j] > seed + reach:
            break
        if not is_used[j] and abs(times[j] - seed) < least:
            nearest = j
            least = abs(times[j] - seed)
    return nearest


@inner
def _insert_in_order(group: np.ndarray, size: int, time: int) -> None:
    place = size
    while place and group[place - 1] > time:
        group[place] = group[place - 1]
        place -= 1
    group[place] = time

"""The pre-filter's inner loops: dead stretches, common-mode noise, spikes and the band-pass."""

import numpy as np

from cetalab.compute.compilation import inner, kernel

LANES = 32  # channels that are filtered together, one to each lane of the vector unit
DEAD_AFTER = 25  # equal samples in a row, which noise never gives
FEWEST_FOR_COMMON_MODE = 16  # live channels; the median of fewer would hold the whale too
TIMES_AT_ONCE = 64  # samples of every channel, which fit the processor's cache
# Keeps a filter with no input from decaying into denormal numbers, which are very slow.
TRICKLE = 1e-100


@inner
def blank_dead(values: np.ndarray) -> None:
    """Set infinite and stuck samples to NaN. A lone one is filled in from its neighbours."""
    n = values.shape[1]
    for channel in range(len(values)):
        row = values[channel]
        n_suspects = 0
        for i in range(1, n):
            is_repeat = row[i] - row[i - 1] == 0
            is_not_finite = row[i] - row[i] != 0
            n_suspects += is_repeat | is_not_finite
        if n_suspects == 0 and np.isfinite(row[0]):
            continue
        start = 0
        for i in range(1, n + 1):
            if i == n or row[i] != row[start]:
                if i - start >= DEAD_AFTER or not np.isfinite(row[start]):
                    for j in range(start, i):
                        row[j] = np.nan
                start = i
        for i in range(1, n - 1):
            if np.isnan(row[i]):  # and stays so if either neighbour is
                row[i] = (row[i - 1] + row[i + 1]) / 2


@kernel
def missing_runs(values: np.ndarray) -> list[tuple[int, int, int]]:
    """Each run of NaN, as (channel, start, stop)."""
    runs = []
    n = values.shape[1]
    for channel in range(len(values)):
        row = values[channel]
        if _count_missing(row) == 0:
            continue
        start = 0
        for i in range(n + 1):
            if i == n or not np.isnan(row[i]):
                if i > start:
                    runs.append((channel, start, i))
                start = i + 1
    return runs


@inner
def _count_missing(row: np.ndarray) -> int:
    n_missing = 0
    for i in range(np.uint64(len(row))):
        n_missing += row[i] != row[i]
    return n_missing


@inner
def _gather_steps(values: np.ndarray, start: int, steps: np.ndarray) -> None:
    for channel in range(np.uint64(len(values))):
        row = values[channel, start - 1 :]
        for i in range(np.uint64(len(steps))):
            steps[i, channel] = row[i + np.uint64(1)] - row[i]


def common_mode(values: np.ndarray) -> np.ndarray:
    """What all live channels share: the running sum of the median of their steps.

    The median of the strain itself would follow whichever channel's slow drift lies in the
    middle, and copy that channel's noise and whale along the whole cable.
    """
    n_channels, n_samples = values.shape
    medians = np.zeros(n_samples)
    buffer = np.empty((TIMES_AT_ONCE, n_channels), values.dtype)
    for start in range(1, n_samples, TIMES_AT_ONCE):
        steps = buffer[: n_samples - start]
        _gather_steps(values, start, steps)
        steps.sort(axis=1)  # NaN goes last
        n_live = np.full(len(steps), n_channels)
        if np.isnan(steps[:, -1]).any():
            n_live -= np.isnan(steps).sum(axis=1)
        rows = np.arange(len(steps))
        middle = (steps[rows, (n_live - 1) // 2] + steps[rows, n_live // 2]) / 2
        medians[start : start + len(steps)] = np.where(n_live >= FEWEST_FOR_COMMON_MODE, middle, 0)
    return medians.cumsum()


def clean(row: np.ndarray, common: np.ndarray, spike_factor: float) -> np.ndarray:
    """One channel less the common mode and its first value, through the median filter.

    NaN becomes the last value before it.
    """
    x = np.empty(len(row))
    out = np.empty(len(row))
    clean_into(row, common, spike_factor, x, out)
    return out


@inner
def clean_into(
    row: np.ndarray, common: np.ndarray, spike_factor: float, x: np.ndarray, out: np.ndarray
) -> None:
    """`clean`, with ``x`` to work in."""
    for i in range(np.uint64(len(x))):
        x[i] = row[i] - common[i]
    if _count_missing(x):
        _hold_over_gaps(x)
    first = x[0]
    for i in range(np.uint64(len(x))):
        x[i] -= first
        out[i] = x[i]
    for i in range(len(x) - 6):
        before = x[i + 2]
        here = x[i + 3]
        after = x[i + 4]
        median = max(min(before, after), min(max(before, after), here))
        step_before = max(abs(x[i + 1] - x[i]), abs(before - x[i + 1]))
        step_after = max(abs(x[i + 5] - after), abs(x[i + 6] - x[i + 5]))
        is_spike = abs(here - median) > spike_factor * max(step_before, step_after)
        out[i + 3] = median if is_spike else here


@inner
def _hold_over_gaps(x: np.ndarray) -> None:
    """Replace NaN by the last value before it or, at the start, by the first after it."""
    held = 0.0
    for i in range(len(x)):
        if not np.isnan(x[i]):
            held = x[i]
            break
    for i in range(len(x)):
        if np.isnan(x[i]):
            x[i] = held
        held = x[i]


@inner
def _filter_lanes(block: np.ndarray, sos: np.ndarray, state: np.ndarray, backwards: bool) -> None:
    """Run second-order sections down a (time, lane) block, in place and from rest."""
    for i in range(len(block)):
        x = block[len(block) - 1 - i if backwards else i]
        for lane in range(LANES):
            x[lane] += TRICKLE
        for section in range(len(sos)):
            b0 = sos[section, 0]
            b1 = sos[section, 1]
            b2 = sos[section, 2]
            a1 = sos[section, 4]
            a2 = sos[section, 5]
            z = state[section]
            for lane in range(LANES):
                value = x[lane]
                y = b0 * value + z[lane]
                x[lane] = y
                z[lane] = b1 * value - a1 * y + z[LANES + lane]
                z[LANES + lane] = b2 * value - a2 * y


@kernel
def clean_and_filter(
    values: np.ndarray,
    first: int,
    common: np.ndarray,
    spike_factor: float,
    sos: np.ndarray,
    out: np.ndarray,
) -> None:
    """`clean` ``LANES`` channels from the ``first``, and filter them forwards and backwards.

    ``values`` is over (channel, time), and ``out`` over (time, channel).
    """
    n_samples = values.shape[1]
    n_lanes = min(LANES, len(values) - first)
    rows = np.zeros((LANES, n_samples))
    spare = np.empty(n_samples)
    for lane in range(n_lanes):
        clean_into(values[first + lane], common, spike_factor, spare, rows[lane])
    block = np.empty((n_samples, LANES))
    for i in range(n_samples):
        for lane in range(LANES):
            block[i, lane] = rows[lane, i]
    for backwards in (False, True):
        _filter_lanes(block, sos, np.zeros((len(sos), 2 * LANES)), backwards)
    for i in range(n_samples):
        for lane in range(np.uint64(n_lanes)):
            out[i, np.uint64(first) + lane] = block[i, lane]

"""Filters that one NaN cannot spoil and that do not sag at the ends. Time is the first axis."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d
from scipy.signal import butter, firwin, oaconvolve, sosfiltfilt

LONGEST_GAP_S = 1
SLOWEST_SENSOR_S = 10


def runs(is_in: np.ndarray) -> np.ndarray:
    """A (start, stop) row for each stretch of True.

    Examples
    --------
    >>> runs(np.array([True, False, True, True])).tolist()
    [[0, 1], [2, 4]]
    """
    return np.flatnonzero(np.diff(np.concatenate([[False], is_in, [False]]))).reshape(-1, 2)


def is_whole(values: np.ndarray) -> np.ndarray:
    """Which rows hold only finite values."""
    is_finite = np.isfinite(values).reshape(len(values), -1)
    # numpy is slow along short rows, and most records have no gap.
    return np.ones(len(values), bool) if is_finite.all() else is_finite.all(axis=1)


def on_finite_runs(function: Callable[[np.ndarray], np.ndarray], values: np.ndarray) -> np.ndarray:
    result = np.full(values.shape, np.nan)
    for start, stop in runs(is_whole(values)):
        result[start:stop] = function(values[start:stop])
    return result


def bridge(values: np.ndarray, most: int) -> np.ndarray:
    """Join the ends of each gap of up to ``most`` samples with a straight line."""
    is_missing = np.isnan(values)
    if not is_missing.any():
        return values.copy()
    if values.ndim > 1:
        return np.column_stack([bridge(column, most) for column in values.T])
    lengths = np.ptp(runs(is_missing), axis=1)
    if not (lengths <= most).any():
        return values.copy()
    filled = pd.Series(values).interpolate(limit_area="inside").to_numpy(copy=True)
    # pandas' own limit would fill the start of a long gap.
    filled[np.flatnonzero(is_missing)[np.repeat(lengths > most, lengths)]] = np.nan
    return filled


def bridge_short_gaps(values: np.ndarray, rate_hz: float) -> np.ndarray:
    """`bridge` up to a second, and the blank rows between the samples of a slower sensor."""
    most = round(LONGEST_GAP_S * rate_hz)
    is_there = ~np.isnan(values.reshape(len(values), -1)[:, 0])
    if 1 < is_there.sum() < len(values):
        usual_gap = int(np.median(np.diff(np.flatnonzero(is_there)))) - 1
        most = max(most, min(usual_gap, round(SLOWEST_SENSOR_S * rate_hz)))
    return bridge(values, most)


def fir(
    values: np.ndarray, rate_hz: float, band_hz: float | tuple[float, float], seconds: float
) -> np.ndarray:
    """A Hamming low-pass or band-pass that lasts ``seconds``, with no delay and mirrored ends."""
    half = round(seconds * rate_hz / 2)
    if np.max(band_hz) >= rate_hz / 2:
        return values
    taps = firwin(2 * half + 1, band_hz, pass_zero=np.isscalar(band_hz), fs=rate_hz)

    def apply(run: np.ndarray) -> np.ndarray:
        padded = np.pad(run.T, [(0, 0)] * (run.ndim - 1) + [(half, half)], "reflect")
        return oaconvolve(padded, np.array(taps, ndmin=run.ndim), "valid", axes=-1).T

    return on_finite_runs(apply, values)


def high_pass(values: np.ndarray, rate_hz: float, cutoff_hz: float, order: int = 2) -> np.ndarray:
    """Butterworth, forwards and backwards."""
    sos = butter(order, cutoff_hz, "highpass", fs=rate_hz, output="sos")
    return on_finite_runs(
        lambda run: sosfiltfilt(sos, run, axis=0, padlen=min(30, len(run) - 1)), values
    )


def moving_mean(values: np.ndarray, n: int) -> np.ndarray:
    """Over ``n`` samples about each, of those that are there; NaN stays NaN."""
    is_there = np.isfinite(values)
    n = max(n, 1)
    if values.ndim == 1 and len(values) > 2 * n and is_there.all():
        means = uniform_filter1d(values, n, mode="constant", output=float)
        # Only at the ends is a window short of samples.
        filled = uniform_filter1d(np.ones(2 * n), n, mode="constant")
        means[:n] /= filled[:n]
        means[-n:] /= filled[-n:]
        return means
    total = uniform_filter1d(np.where(is_there, values, 0.0), n, axis=0, mode="constant")
    count = uniform_filter1d(is_there.astype(float), n, axis=0, mode="constant")
    return np.divide(total, count, out=np.full(values.shape, np.nan), where=is_there)


def resample(
    values: np.ndarray, rate_hz: float, time_s: np.ndarray, *, is_angle: bool = False
) -> np.ndarray:
    """Values at other, even times, low-passed first if those are sparser; NaN beyond the ends."""
    at = time_s * rate_hz
    if len(at) == len(values) and np.allclose(at[[0, -1]], [0, len(at) - 1], rtol=0, atol=1e-3):
        return values
    if is_angle:
        sine = resample(np.sin(values), rate_hz, time_s)
        cosine = resample(np.cos(values), rate_hz, time_s)
        return np.arctan2(sine, cosine)
    if len(at) > 1 and (step := at[1] - at[0]) > 1.2:
        values = fir(values, rate_hz, 0.4 * rate_hz / step, 12 * step / rate_hz)
    at = np.where(at < len(values), at.clip(max=len(values) - 1), np.nan)
    columns = [
        np.interp(at, np.arange(len(x)), x, left=np.nan) for x in values.reshape(len(values), -1).T
    ]
    return np.column_stack(columns).reshape(-1, *values.shape[1:])

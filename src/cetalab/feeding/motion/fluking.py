"""The stroke of the flukes, which rides on a whale's pitch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks, periodogram

from cetalab.errors import InputError
from cetalab.feeding.motion import filters
from cetalab.feeding.tags import LISTED_BAND, noted, with_series, with_settings

# Where a tag's band came from: its spectrum, `Fluking.band_hz`, or its row in the table of ages.
FOUND = "spectrum"
SET = "setting"
LISTED = "ages"
FILTER_PERIODS = 4  # of the band's low edge, which gives the authors' 801 taps at 0.05 Hz


@dataclass(frozen=True, kw_only=True)
class Fluking:
    """Which frequencies of pitch are the stroke. The authors chose a band for each whale by eye.

    Attributes
    ----------
    band_hz
        A low and a high edge for every whale. Without them, each one's is found from its spectrum.
    strokes_hz
        Where to look for the spectrum's peak. Above these, a whale's pitch is mostly vibration.
    about_peak
        The band's edges as multiples of that peak; for a right whale they give 0.05 to 0.5 Hz.
    fallback_band_hz
        The band of a spectrum without a peak.
    below_m, fewest_s
        The spectrum is of time below this depth, clear of waves and breaths, if there is so much.
    scale_ends
        Whether a count of crossings near an end or a gap is scaled up to a whole minute. The
        authors' code does not do so, and their rate falls off there.
    """

    band_hz: Sequence[float] = ()
    strokes_hz: tuple[float, float] = (0.05, 1.0)
    about_peak: tuple[float, float] = (1 / 3, 3.2)
    fallback_band_hz: tuple[float, float] = (0.05, 0.5)
    below_m: float = 2
    fewest_s: float = 120
    scale_ends: bool = True

    def __post_init__(self) -> None:
        if len(self.band_hz) not in (0, 2):
            raise InputError(
                f"fluking_band_hz needs a low and a high edge in Hz, not {list(self.band_hz)}."
            )
        object.__setattr__(self, "band_hz", tuple(map(float, self.band_hz)))


def add_fluking(tag: xr.Dataset, settings: Fluking | None = None) -> xr.Dataset:
    """Split pitch into ``body_orientation`` and ``fluking_signal``, and count the ``fluking_rate``.

    As in Kirkham et al. (2026), the first is pitch below the band and the second pitch within it,
    by FIR filters without delay. The rate is the signal's zero crossings in the minute about each
    sample, so two for each stroke.

    Parameters
    ----------
    settings
        A `Fluking`. A band that the table of ages lists for this whale comes before it.
    """
    settings = settings or Fluking()
    if "pitch" not in tag:
        return tag
    if LISTED_BAND in tag.attrs:
        band_from = LISTED
        low_hz, high_hz = tag.attrs[LISTED_BAND]
    elif settings.band_hz:
        band_from = SET
        low_hz, high_hz = settings.band_hz
    else:
        band_from = FOUND
        low_hz, high_hz = find_band(tag, settings)
        if low_hz >= high_hz:
            return noted(tag, f"At {tag.rate_hz:.3g} Hz it is too slow to show fluke strokes.")
    pitch = tag["pitch"].to_numpy().astype(float)
    series = split_pitch(pitch, tag.rate_hz, (low_hz, high_hz), scale_ends=settings.scale_ends)
    tag = with_series(tag, **series)
    tag = with_settings(tag, replace(settings, band_hz=()))
    tag.attrs.pop(LISTED_BAND, None)
    return tag.assign_attrs(fluking_low_hz=low_hz, fluking_high_hz=high_hz, band_from=band_from)


def band_of(tag: xr.Dataset) -> list[float]:
    """The band that `add_fluking` used; empty if there was none."""
    edges = ("fluking_low_hz", "fluking_high_hz")
    return [float(tag.attrs[edge]) for edge in edges if edge in tag.attrs]


def find_band(tag: xr.Dataset, settings: Fluking) -> tuple[float, float]:
    """The band about the stroke's peak in the `pitch_spectrum`."""
    stroke_hz = peak_hz(pitch_spectrum(tag, settings), settings.strokes_hz)
    if np.isnan(stroke_hz):
        low_hz, high_hz = settings.fallback_band_hz
    else:
        low_hz, high_hz = np.multiply(settings.about_peak, stroke_hz)
    return float(low_hz), float(min(high_hz, 0.45 * tag.rate_hz))


def pitch_spectrum(tag: xr.Dataset, settings: Fluking) -> pd.Series:
    """Welch's spectrum of the change in pitch, where waves and breaths do not disturb it."""
    pitch = tag["pitch"].to_numpy()
    at_depth = np.where(tag["depth_m"].to_numpy() > settings.below_m, pitch, np.nan)
    is_enough = np.isfinite(at_depth).sum() > settings.fewest_s * tag.rate_hz
    return stroke_spectrum(at_depth if is_enough else pitch, tag.rate_hz)


def stroke_spectrum(values: np.ndarray, rate_hz: float, *, seconds: float = 50) -> pd.Series:
    """Welch's spectrum of the change from sample to sample, which keeps slow posture out of it."""
    steps = np.nan_to_num(np.diff(values.reshape(len(values), -1), axis=0))
    if not len(steps):
        return pd.Series([0.0], pd.Index([0.0], name="frequency_hz"))
    n = min(2 ** max(1, round(np.log2(seconds * rate_hz))), len(steps))
    # scipy's welch gives the same, but loops over the segments in Python.
    segments = sliding_window_view(steps, n, axis=0)[:: n - n // 2]
    frequency_hz, power = periodogram(segments, rate_hz, "hann")
    return pd.Series(power.mean(axis=0).sum(axis=0), pd.Index(frequency_hz, name="frequency_hz"))


def peak_hz(spectrum: pd.Series, within_hz: tuple[float, float]) -> float:
    """The highest peak in a range, refined by a parabola; NaN if there is none."""
    power = spectrum.to_numpy()
    frequency_hz = spectrum.index.to_numpy()
    peaks, _ = find_peaks(power)
    peaks = peaks[(frequency_hz[peaks] >= within_hz[0]) & (frequency_hz[peaks] <= within_hz[1])]
    if not len(peaks):
        return np.nan
    top = peaks[power[peaks].argmax()]
    below, at, above = power[top - 1 : top + 2]
    shift_hz = frequency_hz[1] * (below - above) / (2 * (below - 2 * at + above))
    return float(frequency_hz[top] + shift_hz)


def split_pitch(
    pitch: np.ndarray, rate_hz: float, band_hz: tuple[float, float], *, scale_ends: bool = True
) -> dict[str, np.ndarray]:
    """The three variables of `add_fluking`."""
    low_hz, high_hz = band_hz
    if not 0 < low_hz < high_hz < rate_hz / 2:
        raise InputError(
            f"The fluking band must rise from above 0 to below {rate_hz / 2:g} Hz, not {band_hz}."
        )
    signal = filters.fir(pitch, rate_hz, band_hz, FILTER_PERIODS / low_hz)
    side = np.where(np.isnan(signal), np.nan, signal > 0)
    crossings = np.abs(np.diff(side, prepend=side[0]))
    minute = round(60 * rate_hz)
    per_sample = filters.moving_mean(crossings, minute)
    if not scale_ends:
        share_there = uniform_filter1d(
            np.isfinite(crossings), minute, mode="constant", output=float
        )
        per_sample *= share_there
    return {
        "body_orientation": filters.fir(pitch, rate_hz, low_hz, FILTER_PERIODS / low_hz),
        "fluking_signal": signal,
        "fluking_rate": 60 * rate_hz * per_sample,
    }

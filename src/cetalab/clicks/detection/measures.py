"""Measures of single clicks, for ``clicks.csv``. The paper's method uses none of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import fft

from cetalab.clicks.classification.bands import band_edges_hz, band_shares
from cetalab.clicks.detection.clips import Clips
from cetalab.clicks.detection.spectra import Spectrum, amplitudes, click_frames, fft_length
from cetalab.errors import InputError

HANN_WIDTH = 1.5  # bins: the noise bandwidth of a Hann window
SECOND_DIFFERENCE = [1, -2, 1]  # the first ratio less the second, as weights on three levels


@dataclass(frozen=True, kw_only=True)
class Measures:
    """The settings of `measure_clicks`.

    Attributes
    ----------
    lowest_khz
        Sound below this is not measured.
    bandwidth_db
        A click's band ends this far below its peak.
    ratio_bands_khz
        The three one-third octave bands of ``difference_db``, which is NaN for sound without them.
    bin_hz
        As in `Spectrum`.
    """

    lowest_khz: float = 10.0
    bandwidth_db: float = 10.0
    ratio_bands_khz: tuple[float, float, float] = (16, 25, 40)
    bin_hz: float = Spectrum.bin_hz


MEASURES = Measures()


def measure_clicks(clips: Clips, settings: Measures = MEASURES) -> pd.DataFrame:
    """The level, signal-to-noise ratio and frequencies of each click.

    They come from the power spectrum of the samples about its peak, without a window.

    Parameters
    ----------
    clips
        From `find_clips`.
    settings
        The bands and the drop that defines a bandwidth.

    Returns
    -------
    measures
        ``peak_to_peak_db`` re full scale; ``snr_db``, the click's power over that of the sound
        before it; ``peak_khz``; ``centre_khz`` and ``bandwidth_khz``, between the nearest points
        ``bandwidth_db`` below the peak; and ``difference_db``, the first TOL ratio less the second.
    """
    n = fft_length(clips.rate_hz, settings.bin_hz)
    frequency_hz = fft.rfftfreq(n, 1 / clips.rate_hz)
    lowest = np.searchsorted(frequency_hz, 1000 * settings.lowest_khz)
    measured_hz = frequency_hz[lowest:]
    bands_hz = [band_edges_hz(band) for band in settings.ratio_bands_khz]
    shares = band_shares(frequency_hz, bands_hz).astype(np.float32)

    def from_spectra(some: Clips) -> np.ndarray:
        frames = click_frames(some, n)
        power = np.abs(fft.rfft(frames)) ** 2
        measured = power[:, lowest:]
        places = _peak_and_edges(measured, settings.bandwidth_db)
        columns = [*places, np.ptp(frames, axis=1), measured.sum(axis=1), power @ shares]
        return np.column_stack(columns).astype(np.float32)

    found = clips.in_groups(n, from_spectra)
    peak, low, high = found[:, :3].T.astype(int)
    peak_to_peak, total = found[:, 3:5].T
    in_bands = found[:, 5:]
    if np.max(bands_hz) >= clips.rate_hz / 2:
        in_bands[:] = np.nan
    with np.errstate(divide="ignore", invalid="ignore"):
        click_power = 2 * total / n / np.minimum(clips.lengths, n)
        columns = {
            "peak_to_peak_db": 20 * np.log10(peak_to_peak),
            "snr_db": 10 * np.log10(click_power / _background_power(clips, settings.lowest_khz)),
            "peak_khz": measured_hz[peak] / 1000,
            "centre_khz": (measured_hz[low] + measured_hz[high]) / 2000,
            "bandwidth_khz": (high - low) * frequency_hz[1] / 1000,
            "difference_db": 10 * np.log10(in_bands) @ SECOND_DIFFERENCE,
        }
    return pd.DataFrame(columns, dtype=np.float32)


def check_rate(
    rate_hz: float, subject: str, bands_khz: Sequence[float] = Measures.ratio_bands_khz
) -> None:
    """Refuse a sampling rate that cannot carry the highest of the bands."""
    _, top_hz = band_edges_hz(max(bands_khz))
    if rate_hz <= 2 * top_hz:
        raise InputError(
            f"{subject} has a sampling rate of {rate_hz:g} Hz, but the {max(bands_khz):g} kHz band "
            f"needs more than {2 * top_hz:.0f} Hz. Resampling cannot bring it back. For a whale "
            "that clicks lower, set peak_bands_khz."
        )


def _peak_and_edges(power: np.ndarray, drop_db: float) -> tuple[np.ndarray, ...]:
    """Each row's highest bin, and the nearest on each side that is ``drop_db`` lower."""
    peak = power.argmax(axis=1)
    rows = np.arange(len(power))
    n_bins = power.shape[1]
    floor = power[rows, peak] * np.float32(10 ** (-drop_db / 10))
    is_low = power < floor[:, None]
    is_above = np.arange(n_bins, dtype=np.int16) > peak.astype(np.int16)[:, None]
    below = is_low & ~is_above
    above = is_low & is_above
    below[:, 0] = True
    above[:, -1] = True
    low = n_bins - 1 - below[:, ::-1].argmax(axis=1)
    high = above.argmax(axis=1)
    return peak, low, high


def _background_power(clips: Clips, lowest_khz: float) -> np.ndarray:
    background = clips.background()
    n = int(background.lengths.max(initial=2))
    lowest = int(1000 * lowest_khz * n / clips.rate_hz)

    def total(some: Clips) -> np.ndarray:
        return (amplitudes(some.frames(n))[:, lowest:] ** 2).sum(axis=1)

    return background.in_groups(n, total) / HANN_WIDTH

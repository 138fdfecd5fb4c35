"""Step 3. The spectrum of each click, and of its background, as PAMpal takes them."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd
import xarray as xr
from scipy import fft

from cetalab.clicks.detection.clips import Clips
from cetalab.errors import InputError

FAINTEST = 1e-15  # an amplitude for silence, which has no level in dB
FEWEST_BINS = 8  # that a table of events may have
MOST_BINS = 2**14  # each is a column of every table of spectra


@dataclass(frozen=True, kw_only=True)
class Spectrum:
    """The settings of `click_spectra`. The defaults are the paper's 512 samples at 144 kHz.

    Attributes
    ----------
    bin_hz
        The width of a bin. At another rate, the FFT is the power of two that comes nearest to it.
    highest_hz
        Events keep their spectra up to here, or to Nyquist if that is lower, in bins of ``bin_hz``
        whatever the rate.
    """

    bin_hz: float = 281.25
    highest_hz: float = 72_000.0

    def __post_init__(self) -> None:
        if not (self.bin_hz > 0 and FEWEST_BINS <= self.highest_hz / self.bin_hz <= MOST_BINS):
            raise InputError(
                f"highest_hz must be from {FEWEST_BINS} to {MOST_BINS:,} times bin_hz, and both "
                f"above 0, not {self.highest_hz:g} and {self.bin_hz:g}."
            )

    @property
    def frequency_hz(self) -> np.ndarray:
        """The bins on which events are kept. There is an even number, and the first is 0 Hz."""
        n_bins = 2 * math.ceil(self.highest_hz / self.bin_hz / 2)
        return np.arange(n_bins) * self.bin_hz


SPECTRUM = Spectrum()


def click_spectra(clips: Clips, settings: Spectrum = SPECTRUM) -> xr.DataArray:
    """The spectrum of each clip, as the r.m.s. amplitude in each bin.

    As in PAMpal 1.0.4, ``A = sqrt(2) |FFT(w x)| / sum(w)``, where w is a Hann window and x the
    samples about the clip's peak. A shorter clip is padded at its end, not centred, and so sits on
    the window's rising flank. The published spectra were all taken that way.

    Parameters
    ----------
    clips
        From `find_clips`.
    settings
        The width of a bin.

    Returns
    -------
    amplitudes
        Over ``click`` and ``frequency`` (Hz, from 0 to just short of Nyquist). Full scale is 1.

    Examples
    --------
    >>> tone = np.sqrt(2) * np.sin(2 * np.pi * 36_000 * np.arange(512) / 144_000)
    >>> amplitudes = click_spectra(Clips.of([tone], 144_000))
    >>> round(amplitudes.sel(frequency=36_000).item(), 3)
    1.0
    """
    n = fft_length(clips.rate_hz, settings.bin_hz)
    rows = clips.in_groups(n, lambda some: amplitudes(click_frames(some, n)))
    return _labelled(rows, clips.rate_hz)


def noise_spectra(clips: Clips, settings: Spectrum = SPECTRUM) -> xr.DataArray:
    """As `click_spectra`, for the background of each clip.

    That is the sound just before it, cut to its length so that the window treats both alike. A
    PAMGuard binary holds no such sound, and gets `pampal_noise_spectra`.

    Parameters
    ----------
    clips, settings
        As for `click_spectra`.
    """
    if not clips.n_before:
        return pampal_noise_spectra(clips, settings)
    lengths = clips.lengths.clip(max=clips.n_before)
    before = replace(clips.background(), lengths=lengths)
    n = fft_length(clips.rate_hz, settings.bin_hz)
    rows = before.in_groups(n, lambda some: amplitudes(some.frames(n)))
    return _labelled(rows, clips.rate_hz)


def pampal_noise_spectra(clips: Clips, settings: Spectrum = SPECTRUM) -> xr.DataArray:
    """The background as PAMpal 1.0.4 takes it: from the clip itself, at half the resolution.

    The paper's backgrounds were taken so. For a short clip this is the click, not its background.

    Parameters
    ----------
    clips, settings
        As for `click_spectra`.
    """
    n = fft_length(clips.rate_hz, settings.bin_hz) // 2
    rows = clips.in_groups(n, lambda some: amplitudes(pampal_noise_frames(some, n)))
    return _labelled(rows, clips.rate_hz)


def fft_length(rate_hz: float, bin_hz: float) -> int:
    """The power of two whose bins are most nearly ``bin_hz`` wide.

    Examples
    --------
    >>> [fft_length(rate_hz, 281.25) for rate_hz in (96_000, 144_000, 576_000)]
    [256, 512, 2048]
    """
    return 2 ** round(np.log2(rate_hz / bin_hz))


def amplitudes(frames: np.ndarray) -> np.ndarray:
    """Each row's r.m.s. amplitude in each bin below Nyquist, under a Hann window."""
    return np.abs(fft.rfft(frames * _scaled_window(frames.shape[1])))[:, :-1]


def click_frames(clips: Clips, n: int) -> np.ndarray:
    """``n`` samples about each peak."""
    return clips.frames(n, _window_starts(clips, n))


def pampal_noise_frames(clips: Clips, n: int) -> np.ndarray:
    """What PAMpal calls noise: samples before the click's window, then after it, then in it.

    For a clip of ``n`` samples or fewer, that is the click itself.
    """
    start = _window_starts(clips, n)[:, None]
    length = clips.lengths[:, None]
    n_after = np.minimum(n - start, length - start - n).clip(min=0)
    at = np.arange(n)
    at = np.where(at >= n - n_after, length - n + at, at)
    is_inside = at < length
    samples = clips.samples[clips.starts[:, None] + np.where(is_inside, at, 0)]
    return np.where(is_inside, samples, 0)


def window_filled(clips: Clips, settings: Spectrum) -> np.ndarray:
    """The share of its amplitude that a steady sound keeps, when cut to each clip's length."""
    n = fft_length(clips.rate_hz, settings.bin_hz)
    energy = np.cumsum(np.hanning(n) ** 2)
    return np.sqrt(energy[np.minimum(clips.lengths, n) - 1] / energy[-1])


def on_event_bins(rows: np.ndarray, bin_hz: float, settings: Spectrum) -> np.ndarray:
    """Amplitudes in bins of ``bin_hz``, as they would be on the events' bins; NaN beyond them."""
    n = rows.shape[1]
    at = settings.frequency_hz / bin_hz
    below = np.minimum(at.astype(int), n - 1)
    above = np.minimum(below + 1, n - 1)
    part = at % 1
    between = rows[:, below] * (1 - part) + rows[:, above] * part
    # Power is in proportion to a bin's width.
    return np.where(at < n, between * np.sqrt(at[1]), np.nan)


@lru_cache
def _scaled_window(n: int) -> np.ndarray:
    window = np.hanning(n)
    return (np.sqrt(2) * window / window.sum()).astype(np.float32)


def _window_starts(clips: Clips, n: int) -> np.ndarray:
    peak, _ = clips.peaks()
    return np.minimum(peak - n // 2, clips.lengths - n).clip(min=0)


def _labelled(rows: np.ndarray, rate_hz: float) -> xr.DataArray:
    return xr.DataArray(rows, _frequencies(rows.shape[1], rate_hz), ["click", "frequency"])


@lru_cache
def _frequencies(n_bins: int, rate_hz: float) -> xr.Coordinates:
    """Kept, since making an index takes longer than the spectra of a few clicks."""
    return xr.Coordinates({"frequency": pd.Index(np.arange(n_bins) * rate_hz / (2 * n_bins))})

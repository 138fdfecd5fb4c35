"""Spectra of clicks as PAMpal takes them, and measures of single clicks."""

import numpy as np
import pandas as pd
from scipy import fft

from cetalab.clicks.bands import DIFFERENCE, band_edges_hz, band_shares
from cetalab.clicks.clips import Clips

PAPERS_RATE_HZ, PAPERS_FFT = 144_000, 512
LOWEST_PEAK_HZ, BANDWIDTH_DB = 10_000, 10


def fft_length(rate_hz: float) -> int:
    """The power of two that lasts most nearly as long as the paper's 512 samples.

    Examples
    --------
    >>> [fft_length(rate_hz) for rate_hz in (96_000, 144_000, 576_000)]
    [256, 512, 2048]
    """
    return 2 ** round(np.log2(PAPERS_FFT * rate_hz / PAPERS_RATE_HZ))


def amplitudes(frames: np.ndarray) -> np.ndarray:
    """Each row's r.m.s. amplitude in each bin below Nyquist, under a Hann window."""
    window = np.hanning(frames.shape[1])
    return np.abs(
        fft.rfft(frames * (np.sqrt(2) * window / window.sum()).astype(np.float32))[:, :-1]
    )


def click_frames(clips: Clips, n: int) -> np.ndarray:
    """``n`` samples about each peak.

    A shorter clip is padded at its end, not centred, and so sits on the window's rising flank.
    The published spectra, from which our models learn, were all taken that way.
    """
    return clips.frames(n, _window_starts(clips, n))


def pampal_noise_frames(clips: Clips, n: int) -> np.ndarray:
    """What PAMpal calls noise: samples before the click's window, then after it, then in it.

    For a clip of ``n`` samples or fewer that is the click itself, so it serves only where the
    sound ahead of a click is not at hand.
    """
    start = _window_starts(clips, n)[:, None]
    n_after = np.minimum(n - start, clips.lengths[:, None] - start - n).clip(min=0)
    at = np.arange(n)
    at = np.where(at >= n - n_after, clips.lengths[:, None] - n + at, at)
    inside = at < clips.lengths[:, None]
    return inside * clips.samples[clips.starts[:, None] + at * inside]


def measure_clicks(clips: Clips, before: Clips, rate_hz: float) -> pd.DataFrame:
    """Level, SNR and frequencies of each click, from its spectrum above 10 kHz.

    Bandwidth and centre are between the nearest points 10 dB below the peak. The SNR sets the
    click's power against that of the sound ``before`` it, in the same band.
    """
    n = fft_length(rate_hz)
    frequency, frames = fft.rfftfreq(n, 1 / rate_hz), click_frames(clips, n)
    power = np.abs(fft.rfft(frames)) ** 2
    above = power[:, (lowest := np.searchsorted(frequency, LOWEST_PEAK_HZ)) :]
    top, bins = above.argmax(axis=1), np.arange(above.shape[1], dtype=np.int16)
    is_low = above < above.max(axis=1, keepdims=True) * np.float32(10 ** (-BANDWIDTH_DB / 10))
    below = (is_low * (bins < top[:, None]) * bins).max(axis=1)
    beyond = np.where(is_low & (bins > top[:, None]), bins, bins[-1]).min(axis=1)
    n_before = int(before.lengths.max(initial=2))
    background = amplitudes(before.frames(n_before))[:, int(LOWEST_PEAK_HZ * n_before / rate_hz) :]
    shares = band_shares(frequency, [band_edges_hz(band) for band in DIFFERENCE])
    with np.errstate(divide="ignore", invalid="ignore"):
        click_power = 2 * above.sum(axis=1) / n / np.minimum(clips.lengths, n)
        columns = {
            "peak_to_peak_db": 20 * np.log10(np.ptp(frames, axis=1)),
            "snr_db": 10
            * np.log10(click_power / ((background**2).sum(axis=1) / 1.5)),  # Hann's width
            "peak_khz": frequency[lowest + top] / 1000,
            "centre_khz": (frequency[lowest + below] + frequency[lowest + beyond]) / 2000,
            "bandwidth_khz": (beyond - below) * frequency[1] / 1000,
            "difference_db": 10
            * np.log10(power @ shares.astype(np.float32))
            @ list(DIFFERENCE.values()),
        }
    return pd.DataFrame(columns, dtype=np.float32)


def _window_starts(clips: Clips, n: int) -> np.ndarray:
    return np.minimum(clips.peaks()[0] - n // 2, clips.lengths - n).clip(min=0)

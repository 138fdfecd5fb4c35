"""Cut the paper's signal out of the strain at each pick, and take its spectrograms and envelope."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.ndimage import convolve1d
from scipy.signal import butter, savgol_coeffs, sosfreqz, windows

from cetalab.compute.compilation import inner
from cetalab.das.io.strain.quantities import STRAIN_RATE
from cetalab.das.notes.feature_settings import Features
from cetalab.das.picking.cleaning_kernels import clean_into
from cetalab.errors import InputError


class Channels(NamedTuple):
    """Strain as plain arrays, with what is needed to clean it."""

    values: np.ndarray  # over (channel, time)
    common_mode: np.ndarray
    spike_factor: float
    rate_hz: float
    quantity: str


class Spectrogram(NamedTuple):
    time_s: np.ndarray  # of each frame's centre, from the pick
    frequency_hz: np.ndarray
    power: np.ndarray  # over (snippet, frame, frequency), per Hz


def cut_snippets(
    strain: Channels, channel: np.ndarray, sample: np.ndarray, features: Features
) -> np.ndarray:
    """The band-passed strain at each (channel, sample), as a row of analytic signal."""
    rate_hz = strain.rate_hz
    needed_hz = 2 * features.filter_hz[1]
    if rate_hz <= needed_hz:
        raise InputError(
            f"Note features need more than {needed_hz:g} samples a second, not {rate_hz:g}."
        )
    length = round(features.length_s * rate_hz)
    margin = round(features.margin_s * rate_hz)
    first = sample - round(features.lead_s * rate_hz) - margin
    n = length + 2 * margin
    snippets = np.zeros((len(channel), n))
    spare = np.empty((2, n))
    _cut(strain.values, strain.common_mode, strain.spike_factor, channel, first, spare, snippets)
    # Tapering the margins keeps slow drift, which dwarfs a note, out of the band.
    snippets -= snippets.mean(axis=1, keepdims=True)
    snippets *= windows.tukey(n, 1.5 * margin / n)

    n_fft = fft.next_fast_len(n)
    frequency_hz = fft.rfftfreq(n_fft, 1 / rate_hz)
    sos = butter(features.filter_order, features.filter_hz, "bandpass", fs=rate_hz, output="sos")
    _, response = sosfreqz(sos, frequency_hz, fs=rate_hz)
    gain = 2 * np.abs(response) ** 2  # forwards and backwards, and with no negative frequencies
    if strain.quantity == STRAIN_RATE:
        gain = gain / (2j * np.pi * frequency_hz.clip(min=1))
    return fft.ifft(fft.rfft(snippets, n_fft) * gain, n_fft)[:, margin : margin + length]


def is_whole(
    strain: Channels, channel: np.ndarray, sample: np.ndarray, features: Features
) -> np.ndarray:
    """Whether each snippet lies inside the strain, and holds no dead sample."""
    first = sample - round(features.lead_s * strain.rate_hz)
    n = round(features.length_s * strain.rate_hz)
    is_inside = (first >= 0) & (first + n <= strain.values.shape[1])
    if is_inside.any():
        spans = sliding_window_view(strain.values, n, axis=1)
        is_inside[is_inside] = ~np.isnan(spans[channel[is_inside], first[is_inside]].sum(axis=1))
    return is_inside


def spectrogram(
    signal: np.ndarray,
    rate_hz: float,
    view: str,
    features: Features,
    *,
    band_hz: Sequence[float] | None = None,
) -> Spectrogram:
    """Hamming frames of each row, for the bins in the note's band or in another."""
    low_hz, high_hz = band_hz or features.note_hz
    n = features.fft_length(rate_hz, view)
    hop = features.hop(n)
    taper = windows.hamming(n)
    frequency_hz = fft.rfftfreq(n, 1 / rate_hz)
    frequency_hz = frequency_hz[(frequency_hz >= low_hz) & (frequency_hz <= high_hz)]
    if not len(frequency_hz):
        raise InputError(
            f"No bin of {rate_hz / n:.3g} Hz lies from {low_hz:g} to {high_hz:g} Hz. Widen "
            "note_hz, or lengthen the frames."
        )
    # For so few bins, a product of matrices is quicker than an FFT.
    waves = taper[:, None] * np.exp(2j * np.pi * np.outer(np.arange(n), frequency_hz) / rate_hz)
    frames = np.ascontiguousarray(sliding_window_view(signal, n, axis=1)[:, ::hop])
    spectra = (frames @ waves.view(float)).view(complex)
    power = (spectra.real**2 + spectra.imag**2) * (2 / (rate_hz * (taper @ taper)))
    time_s = (hop * np.arange(frames.shape[1]) + (n - 1) / 2) / rate_hz - features.lead_s
    return Spectrogram(time_s, frequency_hz, power)


def note_centre_s(time_oriented: Spectrogram) -> np.ndarray:
    """The time of each snippet's strongest cell, about which the note is cut."""
    return time_oriented.time_s[time_oriented.power.max(axis=2).argmax(axis=1)]


def envelope(analytic: np.ndarray, rate_hz: float, features: Features) -> np.ndarray:
    """The modulus, through a quadratic Savitzky-Golay filter."""
    odd_length = int(features.smooth_s * rate_hz) | 1
    return convolve1d(np.abs(analytic), savgol_coeffs(odd_length, 2), axis=1, mode="nearest")


@inner
def _cut(
    values: np.ndarray,
    common: np.ndarray,
    spike_factor: float,
    channel: np.ndarray,
    first: np.ndarray,
    spare: np.ndarray,
    snippets: np.ndarray,
) -> None:
    """Fill in cleaned snippets, which hold their end value where they reach outside the record."""
    length = snippets.shape[1]
    for i in range(len(channel)):
        start = max(first[i], 0)
        stop = min(first[i] + length, values.shape[1])
        if start >= stop:
            continue
        row = spare[0][: stop - start]
        work = spare[1][: stop - start]
        clean_into(values[channel[i]][start:stop], common[start:stop], spike_factor, work, row)
        for j in range(length):
            snippets[i, j] = row[min(max(first[i] + j - start, 0), len(row) - 1)]

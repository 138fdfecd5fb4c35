"""Step 2. PAMGuard's sweep classifier, which keeps the clicks that peak in certain bands."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import fft

from cetalab.clicks.detection.clips import Clips
from cetalab.compute.compilation import kernel
from cetalab.errors import refuse

DROPPED = 0  # the type of a clip that passes no test
FIRST_TYPE = 2  # as the paper numbers them
SHORTEST_FFT = 16  # samples


@dataclass(frozen=True, kw_only=True)
class ClickTypes:
    """The settings of `type_clicks`: the paper's, and PAMGuard's defaults where it states none.

    Attributes
    ----------
    peak_bands_khz
        A click is kept if it peaks in one of these. The first band gives type 2, the next type 3.
    tested_peak_band_khz
        The one peak band that has a second test, if it is among them. All others have none.
    test_band_khz, control_band_khz, above_control_db
        That test: a click must have this much more energy in the first than in the second.
    fft_length
        Samples in the spectrum on which it is judged.
    within_db
        A click lasts as long as its envelope is within this of its peak.
    """

    peak_bands_khz: Sequence[Sequence[float]] = ((20, 50), (50, 70))
    tested_peak_band_khz: Sequence[float] = (20, 50)
    test_band_khz: Sequence[float] = (30, 40)
    control_band_khz: Sequence[float] = (10, 20)
    above_control_db: float = 5.0
    fft_length: int = 128
    within_db: float = 6.0

    def __post_init__(self) -> None:
        faults = []
        if not len(self.peak_bands_khz):
            faults.append("peak_bands_khz needs one band or more.")
        single = ["tested_peak_band_khz", "test_band_khz", "control_band_khz"]
        bands = [("peak_bands_khz", band) for band in self.peak_bands_khz]
        bands += [(name, getattr(self, name)) for name in single]
        for name, band in bands:
            if np.shape(band) != (2,) or not 0 <= band[0] < band[1]:
                faults.append(
                    f"A band of {name} is its lower and upper edge, such as [20, 50], not {band}."
                )
        if self.fft_length < SHORTEST_FFT or self.fft_length % 2:
            faults.append(f"fft_length must be even, and {SHORTEST_FFT} or more.")
        if not self.within_db > 0:
            faults.append("within_db must be above 0.")
        refuse("The click types' settings", faults)
        # So that the same bands are equal, whether they came as lists or as tuples.
        object.__setattr__(self, "peak_bands_khz", tuple(map(_edges, self.peak_bands_khz)))
        for name in single:
            object.__setattr__(self, name, _edges(getattr(self, name)))

    @property
    def has_papers_bands(self) -> bool:
        return self.peak_bands_khz == ClickTypes.peak_bands_khz

    @property
    def bands_in_words(self) -> str:
        return " or ".join(f"{low:g} to {high:g} kHz" for low, high in self.peak_bands_khz)

    @property
    def has_second_test(self) -> bool:
        return self.tested_peak_band_khz in self.peak_bands_khz


def _edges(band: Sequence[float]) -> tuple[float, ...]:
    return tuple(map(float, band))


CLICK_TYPES = ClickTypes()


def type_clicks(clips: Clips, settings: ClickTypes = CLICK_TYPES) -> pd.DataFrame:
    """Give each clip a type by where its spectrum peaks. Clips of type 0 are dropped later.

    This is the sweep classifier of PAMGuard 2.02.09, on the `judged_spectra`. Zahn et al. (2024)
    keep type 2, which peaks from 20 to 50 kHz and has 5 dB more energy from 30 to 40 kHz than from
    10 to 20, and type 3, which peaks from 50 to 70 kHz.

    Parameters
    ----------
    clips
        From `find_clips`.
    settings
        The bands.

    Returns
    -------
    types
        A row for each clip: ``click_type``, the two measures that decide it (``peak_hz`` and
        ``band_diff_db``, the test band over the control band), and ``duration_us``.
    """
    return pd.DataFrame(type_columns(clips, settings), copy=False)


def type_columns(clips: Clips, settings: ClickTypes) -> dict[str, np.ndarray]:
    """Those of `type_clicks`."""
    first, last = loudest_run(clips, settings.within_db)
    power = judged_spectra(clips, (first, last), settings.fft_length)
    edges_hz = np.arange(settings.fft_length // 2 + 1) * clips.rate_hz / settings.fft_length
    peak_hz = edges_hz[power.argmax(axis=1)]
    test = _energy(power, edges_hz, settings.test_band_khz)
    control = _energy(power, edges_hz, settings.control_band_khz)
    with np.errstate(divide="ignore", invalid="ignore"):
        band_diff_db = 10 * np.log10(test / control)

    passes = []
    for low, high in settings.peak_bands_khz:
        is_of_type = (peak_hz >= 1000 * low) & (peak_hz <= 1000 * high)
        if (low, high) == settings.tested_peak_band_khz:
            is_of_type &= band_diff_db >= settings.above_control_db
        passes.append(is_of_type)
    return {
        "click_type": np.select(passes, range(FIRST_TYPE, FIRST_TYPE + len(passes)), DROPPED),
        "peak_hz": peak_hz,
        "band_diff_db": band_diff_db,
        "duration_us": (last - first + 1) * 1e6 / clips.rate_hz,
    }


def judged_spectra(clips: Clips, run: tuple[np.ndarray, np.ndarray], n: int) -> np.ndarray:
    """The power in each bin of ``n`` samples, under a Hann window centred on each `loudest_run`."""
    first, last = run
    frames = clips.frames(n, np.maximum(0, (first + last - n) // 2))
    frames *= np.hanning(n).astype(np.float32)
    spectrum = _half_spectrum(frames)
    return spectrum.real**2 + spectrum.imag**2


def loudest_run(clips: Clips, within_db: float) -> tuple[np.ndarray, np.ndarray]:
    """The first and last sample of the run in which each envelope stays near its peak."""

    def runs_of(some: Clips, n: int) -> np.ndarray:
        spectrum = _half_spectrum(some.frames(n))
        spectrum[:, 0] /= 2
        return _runs(fft.ifft(spectrum, n), some.lengths, 10 ** (-within_db / 20)).T

    runs = np.empty((len(clips), 2), np.int64)
    sizes = 2 ** np.ceil(np.log2(clips.lengths.clip(min=2))).astype(int)
    for n in np.unique(sizes):
        rows = np.flatnonzero(sizes == n)
        runs[rows] = clips.take(rows).in_groups(n, partial(runs_of, n=n))
    return runs[:, 0], runs[:, 1]


def _energy(power: np.ndarray, edges_hz: np.ndarray, band_khz: Sequence[float]) -> np.ndarray:
    """Each bin counts by how much of it lies inside the band."""
    low, high = band_khz
    inside_hz = np.diff(edges_hz.clip(1000 * low, 1000 * high))
    return power @ inside_hz.astype(np.float32)


def _half_spectrum(frames: np.ndarray) -> np.ndarray:
    """As PAMGuard packs it, with the Nyquist term in the imaginary part of bin 0."""
    spectrum = fft.rfft(frames)
    spectrum[:, 0] += 1j * spectrum[:, -1]
    return spectrum[:, :-1]


@kernel
def _runs(analytic: np.ndarray, lengths: np.ndarray, share_of_peak: float) -> np.ndarray:
    runs = np.zeros((2, len(lengths)), np.int64)
    # The envelope is a five-point sum of the modulus, which has two zeros beyond each end.
    modulus = np.zeros(analytic.shape[1] + 4, np.float32)
    envelope = np.empty(analytic.shape[1], np.float32)
    for i in range(len(lengths)):
        n = lengths[i]
        if not n:
            continue
        row = analytic[i]
        for j in range(n):
            modulus[j + 2] = np.sqrt(row[j].real ** 2 + row[j].imag ** 2)
        modulus[n + 2] = 0
        modulus[n + 3] = 0
        for j in range(n):
            envelope[j] = (
                modulus[j] + modulus[j + 1] + modulus[j + 2] + modulus[j + 3] + modulus[j + 4]
            )
        peak = envelope[:n].argmax()
        floor = envelope[peak] * share_of_peak
        first = peak
        while first > 0 and envelope[first - 1] >= floor:
            first -= 1
        last = peak
        while last + 1 < n and envelope[last + 1] >= floor:
            last += 1
        if last == n - 1:  # where PAMGuard gives the clip's length
            last = n
        runs[0, i] = first
        runs[1, i] = last
    return runs

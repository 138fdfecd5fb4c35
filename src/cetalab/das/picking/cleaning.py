"""The pre-filter: flag dead channels and shared noise, then remove that noise and band-pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import xarray as xr
from scipy.signal import butter

from cetalab.compute.threads import thread_map
from cetalab.das.io.strain.arrays import piece_of, samples_of
from cetalab.das.io.strain.records import record_of
from cetalab.das.picking import cleaning_kernels as kernels
from cetalab.errors import InputError

SETTLE_CYCLES = 15  # of its lower edge, after which the band-pass has forgotten a step
PAPERS_RATE_HZ = 100.0
WORKING_PER_CYCLE = 2.5  # samples of the top of the band, as in the paper
# How far a sample must stand from the median of three, in local steps, to be replaced by it.
SPIKE_FACTORS = {"spikes": 6.0, "all": 0.0, "none": np.inf}
COMMON_MODE = "common_mode"  # the coordinate that holds it


@dataclass(frozen=True, kw_only=True)
class Prefilter:
    """What is done to the strain before picking.

    Attributes
    ----------
    common_mode
        Subtract what all channels share. Skipped where fewer than 16 are alive.
    median_filter
        A median of three samples in time, for "spikes" only, for "all" samples or for "none".
        The paper gives no size, and filtering all samples distorts a note of five to a cycle.
    separate_cleaning
        As in the paper, use the median filter only before picking, and subtract the common mode
        only before measuring. An impulse on the whole cable then deafens the picker.
    band_hz, order
        The zero-phase Butterworth band-pass.
    working_rate_hz
        `pick` and `detect` decimate faster strain to less than twice this. By default it is 2.5
        times the top of the band, and no lower than the paper's 100 Hz.
    """

    common_mode: bool = True
    median_filter: str = "spikes"
    separate_cleaning: bool = False
    band_hz: Sequence[float] = (10.0, 40.0)
    order: int = 4
    working_rate_hz: float | None = None

    def __post_init__(self) -> None:
        if self.median_filter not in SPIKE_FACTORS:
            raise InputError(
                f"median_filter must be 'spikes', 'all' or 'none', not {self.median_filter!r}."
            )
        if self.working_rate_hz is not None and not self.working_rate_hz > 0:
            raise InputError(f"working_rate_hz must be above 0, not {self.working_rate_hz}.")
        object.__setattr__(self, "band_hz", checked_band(self.band_hz, "band_hz"))

    @property
    def rate_hz(self) -> float:
        """The working rate, as given or as the band needs it."""
        return self.working_rate_hz or max(WORKING_PER_CYCLE * self.band_hz[1], PAPERS_RATE_HZ)

    @property
    def spike_factor(self) -> float:
        return SPIKE_FACTORS[self.median_filter]

    @property
    def spike_factor_of_features(self) -> float:
        return SPIKE_FACTORS["none"] if self.separate_cleaning else self.spike_factor

    @property
    def settle_s(self) -> float:
        low_hz, high_hz = self.band_hz
        return SETTLE_CYCLES / min(low_hz, high_hz - low_hz)

    def sections(self, rate_hz: float) -> np.ndarray:
        high_hz = self.band_hz[1]
        if rate_hz <= 2 * high_hz:
            raise InputError(
                f"A band up to {high_hz:g} Hz needs more than {2 * high_hz:g} samples a second, "
                f"but the strain is picked at {rate_hz:g}. Lower band_hz, or record faster."
            )
        return _butterworth(self.order, tuple(self.band_hz), rate_hz).copy()


@lru_cache
def _butterworth(order: int, band_hz: tuple[float, ...], rate_hz: float) -> np.ndarray:
    """Designing it takes as long as filtering a few dozen channels, and every window needs it."""
    return butter(order, band_hz, "bandpass", fs=rate_hz, output="sos")


def checked_band(band_hz: Sequence[float], name: str) -> tuple[float, ...]:
    """As a tuple of floats, so that settings from a notebook's list equal the defaults."""
    if len(band_hz) != 2 or not 0 < band_hz[0] < band_hz[1]:
        raise InputError(f"{name} must be a low and a high edge, not {band_hz}.")
    return tuple(map(float, band_hz))


PREFILTER = Prefilter()


def flag_noise(
    strain: xr.DataArray, prefilter: Prefilter = PREFILTER, *, overwrite: bool = False
) -> xr.DataArray:
    """Blank the samples of dead channels, and measure the noise that all live channels share.

    A sample is dead if it is not finite, or is one of 25 equal ones in a row. The *common mode* c
    steps as the median channel does: c[n] - c[n-1] = median(x[n] - x[n-1]). Diego-Tortosa et al.
    (2026) remove such noise without saying how.

    Parameters
    ----------
    strain
        Over ``distance`` and ``time``, as from `read` or `one_minute`.
    prefilter
        Says whether to look for a common mode.
    overwrite
        Save memory by changing ``strain`` itself, which must then hold floats.

    Returns
    -------
    flagged
        The strain with NaN for dead samples, and a coordinate ``common_mode`` along its time.
        `band_pass` and `measure_picks` subtract that.
    """
    piece = piece_of(strain)
    if len(piece.distance_m) and not overwrite:
        strain = record_of(strain).load()
    values = samples_of(strain)
    kernels.blank_dead(values)
    if prefilter.common_mode and len(values):
        common = kernels.common_mode(values)
    else:
        common = np.zeros(piece.n_samples)
    return strain.assign_coords({COMMON_MODE: ("time", common)})


def band_pass(
    flagged: xr.DataArray, prefilter: Prefilter = PREFILTER, *, n_jobs: int = -1
) -> xr.DataArray:
    """Subtract the common mode, take out spikes, and filter each channel to the whales' band.

    As in Diego-Tortosa et al. (2026), a median filter comes before a Butterworth band-pass that is
    run forwards and backwards, so that it delays nothing. A dead channel holds its last value, and
    so falls silent.

    Parameters
    ----------
    flagged
        Strain from `flag_noise`. From any other, no common mode is subtracted.
    prefilter
        The median filter and the band. With ``separate_cleaning``, the common mode stays in.
    """
    sos = prefilter.sections(piece_of(flagged).rate_hz)
    values = samples_of(flagged)
    common = common_mode_of(flagged)
    if prefilter.separate_cleaning:
        common = np.zeros_like(common)
    # With time first, neighbouring channels lie side by side, as the picker reads them.
    filtered = np.empty(values.shape[::-1], np.float32)

    def on_block(first: int) -> None:
        kernels.clean_and_filter(values, first, common, prefilter.spike_factor, sos, filtered)

    list(thread_map(on_block, range(0, len(values), kernels.LANES), n_jobs=n_jobs))
    labels = flagged.drop_vars(COMMON_MODE, errors="ignore").transpose("distance", "time")
    return labels.copy(deep=False, data=filtered.T)


def common_mode_of(strain: xr.DataArray) -> np.ndarray:
    """That which `flag_noise` found; zeros for other strain."""
    if COMMON_MODE in strain.coords:
        return strain.coords.variables[COMMON_MODE].values
    return np.zeros(strain.sizes["time"])

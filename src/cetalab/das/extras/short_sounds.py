"""How long a sound lasts. An airgun's thump is over too soon to be a note."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.compute.compilation import inner
from cetalab.das.io.strain.arrays import channels_at, piece_of, samples_of
from cetalab.errors import InputError

FEWEST_MEASURED = 5  # picks of a note, so that a knock on the cable cannot speak for it


@dataclass(frozen=True, kw_only=True)
class ShortSounds:
    """How a sound's duration is measured, and which are too short to be notes. This is ours.

    Attributes
    ----------
    smooth_s
        Power is averaged over this time, so no sound measures less.
    before_s, after_s
        The strain that is looked at, on each side of the pick. The median of its power is the
        background.
    peak_within_s
        How soon after the pick the sound's peak must come.
    summed_s
        The time round that peak whose energy is summed.
    edge_db
        The sound lasts for as long as it stays within this of its peak.
    clear_db
        A peak that stands less far above the background gives no ``duration_s``, since noise
        would cut the sound into pieces.
    shortest_s
        A sound whose median ``equivalent_s`` is less is no note. A thump of 0.1 s has about 0.11,
        and a fin whale's note 0.2 or more.
    """

    smooth_s: float = 0.1
    before_s: float = 2.0
    after_s: float = 3.0
    peak_within_s: float = 1.2
    summed_s: float = 1.0
    edge_db: float = 10.0
    clear_db: float = 12.0
    shortest_s: float = 0.16

    def __post_init__(self) -> None:
        is_in_order = 0 < self.smooth_s < self.peak_within_s <= self.after_s
        if not (is_in_order and min(self.before_s, self.summed_s, self.edge_db) > 0):
            raise InputError(
                "smooth_s, peak_within_s and after_s must rise in that order from 0, and before_s, "
                f"summed_s and edge_db must be above 0: {self}."
            )

    @property
    def spans_s(self) -> tuple[float, ...]:
        return self.smooth_s, self.before_s, self.after_s, self.peak_within_s, self.summed_s


SHORT_SOUNDS = ShortSounds()


def measure_duration(
    filtered: xr.DataArray, picks: pd.DataFrame, short_sounds: ShortSounds = SHORT_SOUNDS
) -> pd.DataFrame:
    """Add how long the sound at each pick lasts, by its smoothed power P less the background.

    Parameters
    ----------
    filtered
        Strain from `band_pass`.
    picks
        With ``time_s`` from its start, and ``distance_m``.
    short_sounds
        The lengths of time, and the levels.

    Returns
    -------
    duration_s
        The unbroken time for which P stays within 10 dB of its peak. It is NaN for a faint sound,
        and for one whose start or end is not seen.
    equivalent_s
        sum(P dt) / max(P) round the peak: how long the sound would last at its full power. Even a
        faint sound has one, so it is by this that `associate` tells thumps from notes.
    """
    piece = piece_of(filtered)
    channel = channels_at(piece.distance_m, picks["distance_m"])
    sample = np.floor(picks["time_s"].to_numpy(float) * piece.rate_hz + 0.25).astype(int)
    counts = tuple(max(1, round(seconds * piece.rate_hz)) for seconds in short_sounds.spans_s)
    edge = 10 ** (-short_sounds.edge_db / 10)
    clear = 10 ** (short_sounds.clear_db / 10)
    spare = np.empty((2, sum(counts)))
    lengths = np.full((2, len(channel)), np.nan)
    _lengths(samples_of(filtered), channel, sample, counts, edge, clear, spare, lengths)
    duration_s, equivalent_s = lengths / piece.rate_hz
    return picks.assign(duration_s=duration_s, equivalent_s=equivalent_s)


def note_durations_s(picks: pd.DataFrame) -> pd.Series:
    """By ``note``, the median ``duration_s`` of its picks; NaN if too few have one."""
    durations_s = picks.groupby("note")["duration_s"]
    return durations_s.median().where(durations_s.count() >= FEWEST_MEASURED)


def is_too_short(picks: pd.DataFrame, note: np.ndarray, short_sounds: ShortSounds) -> np.ndarray:
    """Whether each pick's note is a thump. Without an ``equivalent_s``, none is."""
    if "equivalent_s" not in picks:
        return np.zeros(len(picks), bool)
    equivalent_s = picks["equivalent_s"].groupby(note).transform("median").to_numpy()
    return equivalent_s < short_sounds.shortest_s


@inner
def _lengths(
    traces: np.ndarray,
    channel: np.ndarray,
    sample: np.ndarray,
    counts: tuple[int, ...],
    edge: float,
    clear: float,
    spare: np.ndarray,
    lengths: np.ndarray,
) -> None:
    """Fill in two rows, in samples: each pick's duration, and its equivalent duration."""
    n_smooth, n_before, n_after, n_peak, n_summed = counts
    for i in range(len(channel)):
        start = max(sample[i] - n_before, 0)
        trace = traces[channel[i], start : sample[i] + n_after]
        at_pick = max(sample[i] - start - n_smooth, 0)
        if at_pick >= len(trace) - n_smooth:
            continue
        power = spare[0][: len(trace) - n_smooth]
        _smoothed_power(trace, n_smooth, spare[1], power)
        top = at_pick
        for n in range(at_pick, min(at_pick + n_peak, len(power))):
            if power[n] > power[top]:
                top = n
        background = _median_of_every(power, n_smooth, spare[1])
        is_clear = power[top] > clear * background
        for n in range(len(power)):
            power[n] -= background
        if is_clear:
            lengths[0, i] = _run_above(power, top, edge * power[top])
        first = top - n_summed // 2
        if power[top] > 0 and first >= 0 and first + n_summed <= len(power):
            total = 0.0
            for n in range(first, first + n_summed):
                total += power[n]
            lengths[1, i] = total / power[top]


@inner
def _smoothed_power(trace: np.ndarray, n_smooth: int, energy: np.ndarray, out: np.ndarray) -> None:
    total = 0.0
    for n in range(len(trace)):
        total += np.float64(trace[n]) * np.float64(trace[n])
        energy[n] = total
    for n in range(len(out)):
        out[n] = (energy[n + n_smooth] - energy[n]) / n_smooth


@inner
def _median_of_every(values: np.ndarray, step: int, ordered: np.ndarray) -> float:
    """By insertion, since there are few, and np.median takes seconds to compile."""
    n = 0
    for i in range(0, len(values), step):
        place = n
        while place and ordered[place - 1] > values[i]:
            ordered[place] = ordered[place - 1]
            place -= 1
        ordered[place] = values[i]
        n += 1
    return (ordered[(n - 1) // 2] + ordered[n // 2]) / 2


@inner
def _run_above(values: np.ndarray, top: int, level: float) -> float:
    """How many values in a row round ``top`` exceed the level; NaN if they reach an end."""
    first = top
    while first >= 0 and values[first] > level:
        first -= 1
    last = top
    while last < len(values) and values[last] > level:
        last += 1
    if first < 0 or last == len(values):
        return np.nan
    return last - first - 1

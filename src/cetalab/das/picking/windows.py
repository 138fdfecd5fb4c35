"""One window of strain through every step of picking, and how a record is cut into windows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from joblib import effective_n_jobs

from cetalab.compute.threads import thread_map
from cetalab.das.extras.long_sounds import LONG_SOUNDS, LongSounds, measure_sustain
from cetalab.das.extras.short_sounds import SHORT_SOUNDS, ShortSounds, measure_duration
from cetalab.das.io.strain.arrays import channels_at, samples_of
from cetalab.das.io.strain.records import Record
from cetalab.das.notes.feature_settings import FEATURES, Features
from cetalab.das.notes.features import measure_picks
from cetalab.das.picking import outages
from cetalab.das.picking.cleaning import PREFILTER, Prefilter, band_pass, flag_noise
from cetalab.das.picking.cleaning_kernels import LANES, missing_runs
from cetalab.das.picking.decimation import Decimated
from cetalab.das.picking.kvp import MORLET, Kvp, pick_onsets
from cetalab.das.picking.pick_table import check_picks
from cetalab.errors import InputError
from cetalab.io.files import Problem, problem_table

WINDOW_SAMPLES = 64_000_000  # over all channels, at single precision: 256 MB for each worker
SHORTEST_WINDOW_S = 60  # below which most of the work would be on the overlaps
LONGEST_WINDOW_S = 600  # so that an interrupted run loses little
FILTERED_AT_ONCE = 2**22  # samples, so that no window is held a second time

type Picker = Callable[[xr.DataArray], pd.DataFrame]


@dataclass(frozen=True, kw_only=True)
class Steps:
    """The settings of each step from strain to picks. `detect` describes them."""

    prefilter: Prefilter = PREFILTER
    kvp: Kvp = MORLET
    long_sounds: LongSounds = LONG_SOUNDS
    short_sounds: ShortSounds = SHORT_SOUNDS
    features: Features | None = FEATURES  # None to measure nothing
    picker: Picker | None = None


class Window(NamedTuple):
    """The picks from ``start`` to ``stop`` of a record, and the samples that they depend on."""

    strain: Decimated
    start: int
    stop: int
    read_from: int
    read_to: int


def pick_window(window: Window, *, steps: Steps, n_threads: int) -> dict[str, pd.DataFrame]:
    """The window's ``picks``, its ``dead`` channels, its ``outages`` and any ``failures`` to read.

    Times are in seconds from the start of the record.
    """
    rate_hz = window.strain.rate_hz
    distance_m = window.strain.record.distance_m
    failures: list[Problem] = []
    strain = window.strain.read(window.read_from, window.read_to, failures)
    flagged = flag_noise(strain, steps.prefilter, overwrite=True)
    dead = np.array(missing_runs(samples_of(flagged)), np.int64).reshape(-1, 3)
    dead[:, 1:] += window.read_from
    deaf = _deaf_spans(dead, steps, rate_hz)

    if steps.picker is None:
        picks = _filter_and_pick(flagged, steps, n_threads)
    else:
        picks = _checked(steps.picker(flagged))
    # Counted in half samples, a pick's time is the same whichever window finds it.
    sample = np.round(2 * rate_hz * picks["time_s"].to_numpy(float)) / 2 + window.read_from
    channel = channels_at(distance_m, picks["distance_m"])
    is_kept = (sample >= window.start) & (sample < window.stop) & ~_is_inside(channel, sample, deaf)
    picks = picks[is_kept].reset_index(drop=True)
    if steps.features is not None:
        picks = measure_picks(flagged, picks, steps.features, prefilter=steps.prefilter)

    silences = outages.find(dead, len(distance_m), window.start, window.stop)
    return {
        "picks": picks.assign(time_s=sample[is_kept] / rate_hz),
        "dead": _dead_table(window, dead, deaf),
        "outages": silences / rate_hz,
        "failures": problem_table(failures),
    }


def _filter_and_pick(flagged: xr.DataArray, steps: Steps, n_threads: int) -> pd.DataFrame:
    """The paper's picker, on some of the channels at a time."""
    n_channels, n_samples = flagged.shape
    most = min(FILTERED_AT_ONCE / n_samples, n_channels / effective_n_jobs(n_threads))
    size = LANES * math.ceil(most / LANES)

    def on_channels(first: int) -> pd.DataFrame:
        filtered = band_pass(flagged[first : first + size], steps.prefilter, n_jobs=1)
        picks = pick_onsets(filtered, steps.kvp, n_jobs=1)
        picks = measure_sustain(filtered, picks, steps.long_sounds)
        return measure_duration(filtered, picks, steps.short_sounds)

    parts = thread_map(on_channels, range(0, n_channels, size), n_jobs=n_threads)
    return pd.concat(parts, ignore_index=True)


def why_unusable(record: Record, steps: Steps) -> str:
    """Why a record is too slow or too short to be picked, or nothing."""
    rate_hz = Decimated.of(record, steps.prefilter.rate_hz).rate_hz
    try:
        steps.prefilter.sections(rate_hz)
        steps.kvp.bands(rate_hz)
    except InputError as error:
        return str(error)
    needed_s = steps.kvp.warm_up_s + steps.kvp.reach_s
    if record.seconds > needed_s:
        return ""
    return (
        f"The record lasts {record.seconds:.3g} s, but the picker needs {needed_s:.1f} s to warm "
        "up. Give a folder of consecutive files, or lower cf_cycles."
    )


def cut_into_windows(record: Record, steps: Steps, window_s: float | None) -> list[Window]:
    """Windows that overlap so far that they give the picks of the record in one piece."""
    strain = Decimated.of(record, steps.prefilter.rate_hz)
    kvp = steps.kvp
    settle_s = steps.prefilter.settle_s
    # Every band must keep the same samples as it would in one piece.
    unit = math.lcm(*(band.decimation for band in kvp.bands(strain.rate_hz)))

    def in_samples(seconds: float) -> int:
        return unit * math.ceil(seconds * strain.rate_hz / unit)

    # Triggers and groups depend on their neighbours within a gap, and those on theirs.
    around_s = 2 * settle_s + kvp.reach_s + 3 * kvp.mingap
    features = steps.features or FEATURES
    timed_from_s = max(steps.long_sounds.before_s, steps.short_sounds.before_s)
    timed_to_s = max(steps.long_sounds.after_s, steps.short_sounds.after_s)
    measured_from_s = max(features.before_s, timed_from_s + settle_s)
    measured_to_s = max(features.after_s, timed_to_s + settle_s)
    before = in_samples(max(kvp.warm_up_s + around_s, measured_from_s))
    after = in_samples(max(around_s, measured_to_s))
    fitting_s = (WINDOW_SAMPLES / len(record.distance_m) - before - after) / strain.rate_hz
    length = in_samples(window_s or float(np.clip(fitting_s, SHORTEST_WINDOW_S, LONGEST_WINDOW_S)))
    windows = []
    for start in range(0, strain.n_samples, length):
        read_from = max(start - before, 0)
        read_to = min(start + length + after, strain.n_samples)
        needed = strain.around(read_from, read_to)
        windows.append(Window(needed, start, start + length, read_from, read_to))
    return windows


def _checked(picks: pd.DataFrame) -> pd.DataFrame:
    """What a picker of the user's own gave."""
    if not isinstance(picks, pd.DataFrame):
        raise InputError(
            f"A picker must give a DataFrame with time_s and distance_m, not {picks!r:.60}."
        )
    check_picks(picks)
    return picks.astype({"time_s": float, "distance_m": float})


def _deaf_spans(dead: np.ndarray, steps: Steps, rate_hz: float) -> np.ndarray:
    """Each dead (channel, start, stop), widened by what the filters and the picker remember."""
    settle = (steps.prefilter.settle_s + steps.kvp.reach_s) * rate_hz
    return dead + np.array([0, -settle, settle + steps.kvp.warm_up_s * rate_hz])


def _is_inside(channel: np.ndarray, sample: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Whether each sample lies in any (channel, start, stop) of its own channel."""
    apart = 2.0**36  # lays the channels end to end
    starts = np.sort(apart * spans[:, 0] + spans[:, 1])
    stops = np.sort(apart * spans[:, 0] + spans[:, 2])
    at = apart * channel + sample
    return np.searchsorted(starts, at, "right") > np.searchsorted(stops, at, "right")


def _dead_table(window: Window, dead: np.ndarray, deaf: np.ndarray) -> pd.DataFrame:
    """Within the window: when each spell was dead, and from and to when its channel was deaf."""
    rate_hz = window.strain.rate_hz
    from_s, to_s = deaf[:, 1:].clip(window.start, window.stop).T / rate_hz
    died_s, revived_s = dead[:, 1:].clip(window.start, window.stop).T / rate_hz
    columns = {
        "distance_m": window.strain.record.distance_m[dead[:, 0]],
        "died_s": died_s,
        "revived_s": revived_s,
        "from_s": from_s,
        "to_s": to_s,
    }
    return pd.DataFrame(columns)[to_s > from_s]

"""Simulated sound: click trains, buzzes and ice cracks over a background."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import fft

from cetalab.clicks.events import NOISE
from cetalab.clicks.simulate import voices
from cetalab.clicks.simulate.pulses import PULSES, pulse_spectra_db
from cetalab.clicks.simulate.voices import (
    RATE_HZ,
    SEA_TILT_DB,
    VOICES,
    WIDE_RATE_HZ,
    WIDE_RECORDER,
    Recorder,
)
from cetalab.errors import InputError

SEA_RMS = 0.002  # of full scale
WAVE_S = 0.002  # the length of each click's or crack's waveform
RINGING_S = 0.15 * 0.0006  # in which a crack decays by a factor of e
BUZZ_S = 0.25  # the length of a buzz
BUZZ_INTERVAL_S = 0.005  # 200 clicks a second
SHORTEST_TURN_S = 0.3  # which holds a buzz
LEVEL_WINDOW = 128  # samples at 144 kHz, in which a click stands its level above the background
# The published noise events have a broad, low hump where a narwhal has a step.
ICE_KHZ = [0, 15, 30, 45, 72]
ICE_DB = [-3, -5, 0, -5, -10]


def simulate_audio(
    sources: Sequence[str],
    *,
    seconds: float = 4,
    rate_hz: int | None = None,
    recorder: Recorder | None = None,
    buzz: bool = True,
    seed: int = 0,
) -> tuple[np.ndarray, pd.DataFrame]:
    """Sound in which whales and ice take turns. Return it, and each click's ``time_s``.

    A whale's train swells and fades as its beam sweeps past.

    Parameters
    ----------
    sources
        Any of "beluga", "narwhal", "porpoise", "dolphin" and "noise" (ice), in order. With none,
        the sea is empty.
    seconds
        The length.
    rate_hz, recorder
        The sampling rate and the ``simulate.Recorder``. None is the paper's at 144 kHz or, with a
        porpoise or a dolphin, a wider one at 384 kHz.
    buzz
        Whether a narwhal's train ends in a fainter burst of 200 clicks a second.
    seed
        For every draw.
    """
    usual_rate_hz, usual_recorder = equipment_for(sources)
    rate_hz = rate_hz or usual_rate_hz
    recorder = recorder or usual_recorder
    shortest_s = SHORTEST_TURN_S * max(len(sources), 1)
    if seconds < shortest_s:
        raise InputError(f"These sources need {shortest_s:g} seconds or more, not {seconds}.")
    rng = np.random.default_rng(seed)
    sound = _sea(rng, round(seconds * rate_hz), rate_hz, recorder)
    scale = SEA_RMS / sound.std()
    truth = []
    for turn, source in enumerate(sources):
        begin_s, end_s = seconds * np.array([turn + 0.05, turn + 0.95]) / len(sources)
        times_s = begin_s + np.cumsum(_intervals_s(rng, source, seconds, len(sources)))
        times_s = times_s[times_s < end_s]
        levels_db = _levels_db(rng, times_s)
        if buzz and source == "narwhal":
            times_s, levels_db = _ending_in_a_buzz(times_s, levels_db, end_s)
        waves = _waves(rng, source, len(times_s), rate_hz, recorder)
        heights = _gain(levels_db) * np.sqrt(LEVEL_WINDOW * rate_hz / RATE_HZ)
        for time_s, height, wave in zip(times_s, heights, waves, strict=True):
            at = round(time_s * rate_hz) - len(wave) // 2
            sound[at : at + len(wave)] += height * wave
        truth.append(pd.DataFrame({"time_s": times_s, "source": source}))
    if not truth:
        truth.append(pd.DataFrame(columns=["time_s", "source"]))
    return scale * sound, pd.concat(truth, ignore_index=True)


def equipment_for(sources: Sequence[str]) -> tuple[int, Recorder]:
    """The sampling rate and the recorder that suit these sources."""
    voices.check_classes(sources, [*VOICES, *PULSES])
    if set(sources) & set(PULSES):
        return WIDE_RATE_HZ, WIDE_RECORDER
    return RATE_HZ, Recorder()


def _sea(rng: Generator, n: int, rate_hz: int, recorder: Recorder) -> np.ndarray:
    khz, response_db = _response(n, rate_hz, recorder)
    tilt_db = SEA_TILT_DB + rng.normal(0, 3)
    white = fft.rfft(rng.standard_normal(n, np.float32))
    sea = _gain(voices.background_db(khz, tilt_db) + response_db)
    self_noise = 10 ** (recorder.self_noise_db / 20)
    return fft.irfft(white * np.sqrt(sea**2 + self_noise**2), n)


@lru_cache(maxsize=1)
def _response(n: int, rate_hz: int, recorder: Recorder) -> tuple[np.ndarray, np.ndarray]:
    """Each frequency of a file, and the recorder's gain there. A deployment's files share them."""
    khz = fft.rfftfreq(n, 1000 / rate_hz)
    return khz, recorder.response_db(khz)


def _intervals_s(rng: Generator, source: str, seconds: float, n_sources: int) -> np.ndarray:
    """More than fill a turn. Whales click evenly; ice cracks at random, and five times as often."""
    interval_s = rng.uniform(0.03, 0.05) / n_sources
    if source == NOISE:
        return rng.exponential(interval_s / 5, int(seconds / 0.003))
    return np.full(int(seconds / 0.01), interval_s)


def _levels_db(rng: Generator, times_s: np.ndarray) -> np.ndarray:
    mean_db = rng.uniform(21, 33)
    sweep_db = 4 * np.sin(2 * np.pi * (times_s / 1.7 + rng.random()))
    return mean_db + sweep_db + rng.normal(0, 1.5, len(times_s))


def _ending_in_a_buzz(
    times_s: np.ndarray, levels_db: np.ndarray, end_s: float
) -> tuple[np.ndarray, np.ndarray]:
    buzz_s = np.arange(end_s - BUZZ_S, end_s, BUZZ_INTERVAL_S)
    buzz_db = np.full(len(buzz_s), levels_db.mean() - 5)
    is_before = times_s < buzz_s[0]
    return np.append(times_s[is_before], buzz_s), np.append(levels_db[is_before], buzz_db)


def _waves(
    rng: Generator, source: str, n_waves: int, rate_hz: int, recorder: Recorder
) -> np.ndarray:
    """A row for each click, which is at its middle."""
    n = round(WAVE_S * rate_hz) // 2 * 2
    khz = fft.rfftfreq(n, 1000 / rate_hz)
    response_db = recorder.response_db(khz)
    if source in PULSES:
        spectra_db = pulse_spectra_db(rng, PULSES[source], n_waves, khz)
        return fft.fftshift(fft.irfft(_gain(spectra_db + response_db)), axes=1)
    voice = VOICES[source]
    edge_khz = voice.edge_khz * rng.normal(1, 0.03)
    slope_db = voice.slope_db + rng.normal(0, 0.12)
    if source == NOISE:
        # Each begins with the draw that a whale's click takes for its tilt.
        ringing = rng.standard_normal((n_waves, 1 + n))[:, 1:]
        ringing *= np.exp(-np.arange(n) / (RINGING_S * rate_hz))
        ringing /= np.linalg.norm(ringing, axis=1, keepdims=True)
        ice_db = np.interp(khz, ICE_KHZ, ICE_DB) + response_db
        return fft.irfft(fft.rfft(np.roll(ringing, n // 2, axis=1)) * _gain(ice_db))
    shape_db = voices.click_db(khz, edge_khz, voice.width_khz, slope_db) + response_db
    tilts_db = rng.normal(0, 0.08, (n_waves, 1)) * (khz - 35)
    return fft.fftshift(fft.irfft(_gain(shape_db) * _gain(tilts_db)), axes=1)


def _gain(level_db: np.ndarray) -> np.ndarray:
    return np.exp(level_db * (np.log(10) / 20))  # several times as fast as a power of ten

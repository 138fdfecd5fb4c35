"""Simulated recordings of whistles, with their harmonics and echoes, among other sounds."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import soundfile
from scipy.signal import spectrogram

from cetalab.compute.threads import thread_map
from cetalab.whistles.simulate.hazards import (
    HIGHEST_SHARE,
    LIKE_THE_SEA,
    Hazards,
    fades,
    machine,
    ping,
    pulsed_call,
    with_echoes,
)
from cetalab.whistles.simulate.sea import sea_noise
from cetalab.whistles.simulate.traits import (
    FALSE_KILLER_WHALE,
    Species,
    draw_contour_hz,
    draw_traits,
)

SNR_BAND_HZ = 125  # the noise that a whistle is set against: one bin of silbido's spectrogram
FADING_S = 0.08  # between the levels that a whistle passes through
HARMONICS_DB = {2: -6, 3: -14, 4: -20}  # below the fundamental
STEP_SIZES = (0.06, 0.18)  # of the frequency
STEP_PLACES = (0.2, 0.8)  # along the whistle
OTHERS_ABOVE_DB = (0, 15)  # by which another sound is louder than the usual whistle
TRUTH_HZ = 500  # points a second in a true contour
RECORDERS_HZ = [48_000, 96_000]  # encounters take these rates in turn
LEVELS_DB = [12, 16, 20]  # and these levels over the noise
SURVEY = {"Pelagic": 5, "NWHI": 5, "MHI": 4}
# Higher, longer and far steeper than a false killer whale's whistles, as common dolphins' are.
DOLPHIN = Species(
    log_frequency_hz=(9.3, 0.2),
    log_duration_s=(-0.5, 0.4),
    trend=(0, 0.45),
    log_arch=(-2, 0.6),
    log_wobble=(-3, 0.7),
)

type Height = Callable[[Any, Any], Any]  # the amplitude of a tone, from its frequency and level


def simulate_audio(
    *,
    n_whistles: int = 20,
    snr_db: float = 15,
    every_s: float = 0.8,
    longest_s: float = 2,
    rate_hz: int = 96_000,
    background: np.ndarray | None = None,
    species: Species = FALSE_KILLER_WHALE,
    traits: pd.DataFrame | None = None,
    hazards: Hazards = LIKE_THE_SEA,
    seed: int = 0,
) -> tuple[np.ndarray, pd.DataFrame]:
    """Whistles at random times, so that some overlap and cross, and their true contours.

    Parameters
    ----------
    snr_db
        The usual power of a fundamental over that of the noise in 125 Hz about it.
    every_s, longest_s
        The mean time between whistles, and the most that one lasts.
    background
        Sound of your own, which is repeated to the length needed. By default it is the sea, a
        ship and clicks.
    species
        As for `simulate_whistles`.
    traits
        A row for each whistle, as in the truth of `simulate_whistles`, in place of random ones.
    hazards
        Echoes, fading, steps, pulsed calls, sonar pings and machines.

    Returns
    -------
    sound, truth
        The samples, and the ``whistle``, ``time_s`` and ``frequency_hz`` of the contours.
    """
    rng = np.random.default_rng(seed)
    if traits is None:
        traits = draw_traits(
            rng, {"any": 1}, n_whistles, population_effect=0, encounter_effect=0.5, species=species
        )
    seconds = len(traits) * every_s + 2
    if background is None:
        noise = sea_noise(seconds, rate_hz, seed=seed)
    else:
        noise = np.resize(background, round(seconds * rate_hz))
    begin_s = np.sort(rng.uniform(0.2, seconds - 1.5, len(traits)))
    levels_db = rng.normal(snr_db, hazards.spread_db, len(traits))
    planned = traits.assign(begin_s=begin_s, snr_db=levels_db)
    sound = noise.astype(np.float32)
    height = _heights_over(noise, rate_hz)
    truth = _plant_whistles(rng, sound, rate_hz, planned, longest_s, height, hazards)
    shares = {pulsed_call: hazards.pulsed_calls, ping: hazards.pings, machine: hazards.machines}
    for make, share in shares.items():
        for _ in range(round(share * len(traits))):
            other, frequency_hz = make(rng, rate_hz)
            other *= height(frequency_hz, snr_db + rng.uniform(*OTHERS_ABOVE_DB))
            _add(sound, other, int(rng.integers(len(sound))))
    return sound, truth


def write_encounters(
    folder: Path, *, n_whistles: int = 30, encounters: Mapping[str, int] = SURVEY, seed: int = 0
) -> tuple[pd.Series, pd.DataFrame]:
    """A file for each encounter, from two recorders. Returns their populations and true contours.

    The populations differ more than the real ones do, so that a few whistles can show it.
    """
    rng = np.random.default_rng(seed)
    traits = draw_traits(rng, encounters, n_whistles, population_effect=0.45, encounter_effect=0.3)
    groups = list(traits.groupby("encounter"))

    def write(number: int) -> pd.DataFrame:
        encounter, own = groups[number]
        rate_hz = RECORDERS_HZ[number % len(RECORDERS_HZ)]
        snr_db = LEVELS_DB[number % len(LEVELS_DB)]
        sound, truth = simulate_audio(
            traits=own, snr_db=snr_db, rate_hz=rate_hz, seed=100 * seed + number
        )
        path = folder / f"{encounter}.wav"
        soundfile.write(path, sound.clip(-1, 1), rate_hz, "PCM_16")
        return truth.assign(path=str(path))

    contours = pd.concat(thread_map(write, range(len(groups))), ignore_index=True)
    populations = traits.groupby("encounter")["population"].first()
    return populations.astype(str).rename(index=str), contours


def _heights_over(noise: np.ndarray, rate_hz: int) -> Height:
    noise_hz, density = _median_density(noise[: 10 * rate_hz], rate_hz)

    def height(frequency_hz: Any, snr_db: Any) -> Any:
        noise_power = SNR_BAND_HZ * np.interp(frequency_hz, noise_hz, density)
        return np.sqrt(2 * noise_power * 10 ** (snr_db / 10))

    return height


def _median_density(noise: np.ndarray, rate_hz: int) -> tuple[np.ndarray, np.ndarray]:
    """Welch's median spectrum. scipy's own takes each of its thousands of frames in turn."""
    n_frame = round(rate_hz / 500)
    noise_hz, _, power = spectrogram(noise, rate_hz, "hann", n_frame, n_frame // 2)
    even = 2 * np.arange(1, (power.shape[1] + 1) // 2)
    median_over_mean = 1 + np.sum(1 / (even + 1) - 1 / even)
    return noise_hz, np.median(power, axis=1) / median_over_mean


def _add(sound: np.ndarray, other: np.ndarray, start: int) -> None:
    sound[start : start + len(other)] += other[: len(sound) - start]


def _plant_whistles(
    rng: np.random.Generator,
    sound: np.ndarray,
    rate_hz: int,
    planned: pd.DataFrame,
    longest_s: float,
    height: Height,
    hazards: Hazards,
) -> pd.DataFrame:
    """Add a whistle for each row of traits, ``begin_s`` and ``snr_db``; return their contours."""
    contours = []
    for number, row in enumerate(planned.itertuples()):
        start = round(row.begin_s * rate_hz)
        duration_s = min(np.exp(row.log_duration_s), longest_s)
        n_samples = min(round(duration_s * rate_hz), len(sound) - start)
        frequency_hz = draw_contour_hz(rng, row, n_samples)
        if rng.random() < hazards.steps:
            step_at = round(rng.uniform(*STEP_PLACES) * n_samples)
            frequency_hz[step_at:] *= (1 + rng.uniform(*STEP_SIZES)) ** rng.choice([-1, 1])
        levels_db = row.snr_db + hazards.fading_db * _wandering(rng, n_samples, rate_hz)
        whistle = _wave(rng, frequency_hz, rate_hz, hazards.harmonic_spread_db)
        whistle *= height(frequency_hz, levels_db) * fades(n_samples, rate_hz)
        if rng.random() < hazards.echoes:
            whistle = with_echoes(rng, whistle, rate_hz)
        _add(sound, whistle, start)

        some = np.arange(0, n_samples, rate_hz // TRUTH_HZ)
        time_s = start / rate_hz + some / rate_hz
        columns = {"whistle": number, "time_s": time_s, "frequency_hz": frequency_hz[some]}
        contours.append(pd.DataFrame(columns))
    if not contours:
        return pd.DataFrame(columns=["whistle", "time_s", "frequency_hz"], dtype=float)
    return pd.concat(contours, ignore_index=True)


def _wandering(rng: np.random.Generator, n_samples: int, rate_hz: int) -> np.ndarray:
    """Straight lines between standard normal values."""
    places = np.arange(n_samples) / (FADING_S * rate_hz)
    values = rng.standard_normal(int(places[-1]) + 2)
    return np.interp(places, np.arange(len(values)), values)


def _wave(
    rng: np.random.Generator, frequency_hz: np.ndarray, rate_hz: int, spread_db: float
) -> np.ndarray:
    """A fundamental of amplitude 1, and its harmonics, wherever the rate carries them."""
    phase = (2 * np.pi * (np.cumsum(frequency_hz / rate_hz) % 1)).astype(np.float32)
    levels_db = {1: 0.0} | {k: rng.normal(usual, spread_db) for k, usual in HARMONICS_DB.items()}
    wave = np.zeros(len(phase))
    for harmonic, level_db in levels_db.items():
        is_carried = harmonic * frequency_hz < HIGHEST_SHARE * rate_hz
        wave += np.where(is_carried, 10 ** (level_db / 20) * np.sin(harmonic * phase), 0)
    return wave

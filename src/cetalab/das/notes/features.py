"""The paper's twelve features of a note on one channel, from its waveform and two spectrograms."""

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.das.io.stored_picks import Picks
from cetalab.das.io.strain.arrays import channels_at, piece_of, samples_of
from cetalab.das.notes import snippets
from cetalab.das.notes.feature_settings import FEATURES, VIEWS, Features
from cetalab.das.notes.snippets import Channels, Spectrogram
from cetalab.das.picking.cleaning import PREFILTER, Prefilter, common_mode_of
from cetalab.das.picking.pick_table import check_picks

SPREAD = 1.5  # standard deviations in a half-width, as in Equation 6
DECAY_TO = 0.4  # of the envelope's peak, as in the paper
PICKS_AT_ONCE = 256  # whose snippets fit the processor's cache
TINY = np.finfo(float).tiny  # so that silence has a level
SPECTRAL = ["T_s", "F_hz", "T_dur_s", "F_dur_hz", "F_min_hz", "F_max_hz"]
SPECTRAL += ["E_mean_db", "E_std_db", "S_hz_s", "S_r"]
INSTANTANEOUS = ["F_hz", "F_min_hz", "F_max_hz"]
OF_WAVEFORM = ["SNR_db", "T_decay_s"]
FEATURE_COLUMNS = [
    *OF_WAVEFORM,
    *(f"{view}_{name}" for view in VIEWS for name in SPECTRAL),
    *(f"instantaneous_{name}" for name in INSTANTANEOUS),
]


def measure_picks(
    flagged: xr.DataArray,
    picks: pd.DataFrame,
    features: Features = FEATURES,
    *,
    prefilter: Prefilter = PREFILTER,
) -> pd.DataFrame:
    """Add the features of the sound at each pick (Diego-Tortosa et al. 2026, Equations 3 to 6).

    The signal s is 4 s of band-passed strain, and the note is the 1.2 s round its strongest cell.
    Features are NaN where s runs out of the strain or into a dead stretch: the silence there would
    pass for its noise, and make a faint note seem very loud.

    Parameters
    ----------
    flagged
        Strain from `flag_noise`. Strain rate is integrated.
    picks
        With ``time_s`` from its start, and ``distance_m``.
    features
        The bands and the lengths.
    prefilter
        Its median filter is applied first, unless it asks for ``separate_cleaning``.

    Returns
    -------
    SNR_db
        10 log10(max |note - median(note)| / median |s - median(s)|).
    T_decay_s
        From the envelope's peak until it falls below 40% of that.
    T_s, F_hz, T_dur_s, F_dur_hz
        The power-weighted mean time (from the pick) and frequency, and 1.5 standard deviations of
        each. These and the next come twice: as ``time_T_s`` from the spectrogram that is sharper
        in time, and as ``frequency_T_s`` from the other.
    E_mean_db, E_std_db
        The mean and standard deviation of the level within those spreads.
    F_min_hz, F_max_hz, S_hz_s, S_r
        The ends of the ridge, and the slope and R^2 of its line. R^2 is NaN if the ridge is flat.
    instantaneous_F_hz, instantaneous_F_min_hz, instantaneous_F_max_hz
        The mean and the extremes of the rate at which the phase turns.
    """
    check_picks(picks)
    piece = piece_of(flagged)
    strain = Channels(
        samples_of(flagged),
        common_mode_of(flagged),
        prefilter.spike_factor_of_features,
        piece.rate_hz,
        piece.quantity,
    )
    channel = channels_at(piece.distance_m, picks["distance_m"])
    sample = np.floor(picks["time_s"].to_numpy(float) * piece.rate_hz + 0.25).astype(int)
    measured = np.empty((len(picks), len(FEATURE_COLUMNS)))
    for start in range(0, len(picks), PICKS_AT_ONCE):
        some = slice(start, start + PICKS_AT_ONCE)
        analytic = snippets.cut_snippets(strain, channel[some], sample[some], features)
        measured[some] = measure_snippets(analytic, piece.rate_hz, features)
        measured[some][~snippets.is_whole(strain, channel[some], sample[some], features)] = np.nan
    unmeasured = picks.drop(columns=FEATURE_COLUMNS, errors="ignore")
    return pd.concat([unmeasured, pd.DataFrame(measured, picks.index, FEATURE_COLUMNS)], axis=1)


def without_spectral_features(picks: Picks) -> Picks:
    """The picks with only two of their features, SNR and decay, which keeps a long table small."""
    spectral = [name for name in FEATURE_COLUMNS if name not in OF_WAVEFORM]
    return picks.pipe(lambda some: some.drop(columns=spectral, errors="ignore"))


def measure_snippets(analytic: np.ndarray, rate_hz: float, features: Features) -> np.ndarray:
    """A row of the ``FEATURE_COLUMNS`` for each row of `cut_snippets`."""
    signal = np.ascontiguousarray(analytic.real)
    views = {view: snippets.spectrogram(signal, rate_hz, view, features) for view in VIEWS}
    centre_s = snippets.note_centre_s(views["time"])
    n_note = round(features.note_s * rate_hz)
    first = np.round((centre_s + features.lead_s - features.note_s / 2) * rate_hz).astype(int)
    index = first.clip(0, signal.shape[1] - n_note)[:, None] + np.arange(n_note)
    note = np.take_along_axis(analytic, index, axis=1)

    with np.errstate(divide="ignore", invalid="ignore"):
        columns = {
            "SNR_db": _snr_db(note.real, signal),
            "T_decay_s": _samples_to_decay(snippets.envelope(note, rate_hz, features)) / rate_hz,
        }
        for view, cells in views.items():
            for name, values in _spectral(cells, centre_s, features.note_s).items():
                columns[f"{view}_{name}"] = values
        time_s = index[:, 1:] / rate_hz - features.lead_s
        is_near = np.abs(time_s - columns["time_T_s"][:, None]) <= columns["time_T_dur_s"][:, None]
        for name, values in _instantaneous(note, rate_hz, is_near).items():
            columns[f"instantaneous_{name}"] = values
    return np.column_stack([columns[name] for name in FEATURE_COLUMNS])


def _snr_db(note: np.ndarray, signal: np.ndarray) -> np.ndarray:
    peak = np.abs(note - _median(note)).max(axis=1)
    noise = _median(np.abs(signal - _median(signal)))[:, 0]
    return 10 * np.log10(peak / noise)


def _samples_to_decay(level: np.ndarray) -> np.ndarray:
    top = level.argmax(axis=1)
    is_later = np.arange(level.shape[1]) > top[:, None]
    has_fallen = is_later & (level < DECAY_TO * level.max(axis=1, keepdims=True))
    return np.where(has_fallen.any(axis=1), has_fallen.argmax(axis=1) - top, np.nan)


def _spectral(cells: Spectrogram, centre_s: np.ndarray, note_s: float) -> dict[str, np.ndarray]:
    time_s, frequency_hz, power = cells
    in_note = np.abs(time_s - centre_s[:, None]) <= note_s / 2 + 1e-9
    t, t_dur = _centre_and_spread(power.sum(axis=2) * in_note, time_s)
    f, f_dur = _centre_and_spread(np.einsum("ntf,nt->nf", power, in_note), frequency_hz)
    frames = in_note & (np.abs(time_s - t[:, None]) <= t_dur[:, None])
    bins = np.abs(frequency_hz - f[:, None]) <= f_dur[:, None]

    in_box = (frames[:, :, None] & bins[:, None, :]).reshape(len(power), -1)
    level_db = 10 * np.log10(power + TINY).reshape(in_box.shape)
    mean_db = _weighted_mean(level_db, in_box)
    variance = _weighted_mean((level_db - mean_db[:, None]) ** 2, in_box)

    ridge_hz = frequency_hz[power.argmax(axis=2)]
    lowest_hz, highest_hz = _extremes(ridge_hz, frames)
    dt = time_s - _weighted_mean(time_s, frames)[:, None]
    df = ridge_hz - _weighted_mean(ridge_hz, frames)[:, None]
    tt = _weighted_mean(dt * dt, frames)
    tf = _weighted_mean(dt * df, frames)
    ff = _weighted_mean(df * df, frames)
    return {
        "T_s": t,
        "F_hz": f,
        "T_dur_s": t_dur,
        "F_dur_hz": f_dur,
        "F_min_hz": lowest_hz,
        "F_max_hz": highest_hz,
        "E_mean_db": mean_db,
        "E_std_db": np.sqrt(variance),
        "S_hz_s": tf / tt,
        "S_r": np.where(highest_hz > lowest_hz, tf**2 / (tt * ff), np.nan),
    }


def _instantaneous(note: np.ndarray, rate_hz: float, is_near: np.ndarray) -> dict[str, np.ndarray]:
    """The rate of change of phase: its power-weighted mean, and its extremes in the note."""
    turn = note[:, 1:] * note[:, :-1].conj()
    frequency_hz = np.angle(turn) * rate_hz / (2 * np.pi)
    lowest_hz, highest_hz = _extremes(frequency_hz, is_near)
    mean_hz = _weighted_mean(frequency_hz, np.abs(turn))
    return {"F_hz": mean_hz, "F_min_hz": lowest_hz, "F_max_hz": highest_hz}


def _median(rows: np.ndarray) -> np.ndarray:
    """As np.median, by a sort, which is the faster on short rows."""
    ordered = np.sort(rows, axis=1)
    n = rows.shape[1]
    return (ordered[:, (n - 1) // 2, None] + ordered[:, n // 2, None]) / 2


def _centre_and_spread(weight: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    share = weight / weight.sum(axis=1, keepdims=True)
    centre = (share * x).sum(axis=1)
    return centre, SPREAD * np.sqrt((share * (x - centre[:, None]) ** 2).sum(axis=1))


def _weighted_mean(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Of each row. Unlike np.average, it gives NaN for a row without weight."""
    return (values * weight).sum(axis=1) / weight.sum(axis=1)


def _extremes(values: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    inside = np.where(mask, values, np.nan)
    return np.fmin.reduce(inside, axis=1), np.fmax.reduce(inside, axis=1)

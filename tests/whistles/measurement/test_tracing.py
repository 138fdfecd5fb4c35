import numpy as np
import pandas as pd
import pytest
import soundfile

from cetalab import InputError, whistles
from cetalab.whistles.measurement import noise, path_search
from cetalab.whistles.simulate.sea import sea_noise

BOX = {"begin_s": 0.7, "end_s": 1.3, "low_hz": 5000, "high_hz": 10_000}


def error_hz(contour, from_hz=6000, to_hz=9000):
    true_hz = np.interp(contour["time_s"], [0.7, 1.3], [from_hz, to_hz])
    return np.abs(contour["frequency_hz"] - true_hz).mean()


def tone(corners, height=0.05):
    """Two seconds at 48 kHz, with a tone that goes straight between those times and frequencies."""
    t = np.arange(96_000) / 48_000
    times_s, frequencies_hz = np.transpose(corners)
    phase = 2 * np.pi * np.cumsum(np.interp(t, times_s, frequencies_hz)) / 48_000
    return np.where((t > times_s[0]) & (t < times_s[-1]), height * np.sin(phase), 0)


def gains_by_hand(power):
    """(width, frame, bin), from the formula: by convolution, with a real tanh."""
    padded = np.pad(power, [(0, 0), (20, 20)], constant_values=1)
    triangles = [np.convolve(np.ones(2**k), np.ones(2**k)) / 4**k for k in range(5)]
    means = np.array([[np.convolve(row, each, "same") for row in padded] for each in triangles])
    gains = []
    for width, looks in enumerate(path_search.LOOKS):
        narrower = means[max(width - 1, 0)]
        sides = [np.roll(narrower, way * (2**width // 2), axis=1) for way in (-1, 1)]
        amplitude = np.sqrt(np.minimum(means[width], 6 * np.minimum(*sides)))[:, 20:-20]
        as_one = np.minimum(1 + np.sqrt(looks) * (amplitude - 1), 1.9 * amplitude)
        level_db = 20 * np.log10(as_one.clip(1e-9))
        gains.append(np.maximum(15.6 * np.tanh((level_db - 3.7) * np.log(10) / 80), -2))
    return np.array(gains)


def best_sum(gains, step_cost, path=None):
    """Of all paths, or of all ways to take this one, from a table of every move's cost."""
    n_slopes = len(path_search.SLOPES)
    place, at = np.divmod(np.arange(n_slopes * gains.shape[2]), gains.shape[2])
    bend = np.abs(place[:, None] - place).clip(max=4)
    move = at - at[:, None]
    gliding = np.where(
        move == path_search.SLOPES[place], np.take([0, 0.6, 1.6, 3, np.inf], bend), np.inf
    )
    cost = np.minimum(gliding, np.where(np.abs(move) <= 31, step_cost, np.inf))
    worth = gains[path_search.WIDTHS[place], :, at].T - 0.04 * np.abs(place - n_slopes // 2)
    if path is not None:
        worth[at != path[:, None]] = -np.inf
    total = worth[0]
    for row in worth[1:]:
        total = (total[:, None] - cost).max(axis=0) + row
    return total.max()


@pytest.mark.parametrize("seed", range(4))
def test_the_path_is_the_best_of_all(seed):
    power = np.random.default_rng(seed).lognormal(0, 2.5, (6, 36)).astype(np.float32)
    gains = gains_by_hand(power)
    path = path_search.path_across(power, step_cost=5)
    assert best_sum(gains, 5, path) == pytest.approx(best_sum(gains, 5), abs=1e-3)  # float32


def test_the_noise_about_a_cell_is_the_median_of_medians_of_its_blocks():
    power = np.random.default_rng(0).exponential(size=(3, 163)).astype(np.float32)
    steady = np.linspace(1, 2, 163)
    left = power / steady
    blocks = np.pad(left[:, :160].reshape(3, 20, 8).mean(axis=2), [(0, 0), (7, 7)], "symmetric")
    about = np.lib.stride_tricks.sliding_window_view(blocks, 15, axis=1).reshape(3, 20, 5, 3)
    medians = np.median(np.median(about, axis=3), axis=2)[:, np.minimum(np.arange(163) // 8, 19)]
    noise.whiten(power, steady)
    np.testing.assert_allclose(power, left / medians * noise.BLOCK_MEDIAN_OF_MEAN, rtol=1e-5)


def test_a_step_stays_a_step_on_a_finer_grid(record):
    path = record(
        "a.wav", sea_noise(2, 48_000) + tone([(0.7, 6000), (1, 6300), (1.001, 7300), (1.3, 7500)])
    )
    for hop_ms in (10.67, 2.67):
        contour = whistles.trace(path, **BOX, resolution=whistles.Resolution(hop_ms=hop_ms))
        assert whistles.measure_contours(contour)["FREQNUMSTEPS"].item() == 1


def test_a_louder_neighbour_at_the_edge_of_a_box_is_not_traced(record):
    boxed = tone([(0.7, 6000), (1.3, 9000)], height=0.01)
    neighbour = tone([(0.5, 5600), (1.5, 5900)])
    contour = whistles.trace(
        record("a.wav", sea_noise(2, 48_000) + boxed + neighbour),
        **BOX | {"low_hz": 5500, "high_hz": 9500},
    )
    assert error_hz(contour) < 50


def test_a_trace_does_not_step_to_a_louder_whistle_that_begins_in_its_box(record):
    boxed = tone([(0.7, 6000), (1.3, 6600)], height=0.005)
    neighbour = tone([(1, 7400), (1.5, 7600)])
    contour = whistles.trace(record("a.wav", sea_noise(2, 48_000) + boxed + neighbour), **BOX)
    assert error_hz(contour, to_hz=6600) < 50


def test_every_rate_gives_the_same_frames_and_nearly_the_same_variables(at_sea):
    traces = [whistles.trace(at_sea(rate_hz), **BOX) for rate_hz in (22_050, 96_000, 150_000)]
    for each in traces:
        assert error_hz(each) < 30 and each["time_s"].equals(traces[0]["time_s"])
    variables = pd.concat(map(whistles.measure_contours, traces))
    slopes = variables[["FREQMEAN", "FREQPOSSLOPEMEAN", "FREQSLOPEMEAN"]]
    assert (np.ptp(slopes, axis=0) / slopes.mean() < 0.05).all()


def test_a_box_from_0_hz_to_beyond_nyquist_gives_the_fundamental_under_a_louder_harmonic(at_sea):
    path = at_sea(96_000, harmonics=(0.005, 0.03, 0.01))
    assert error_hz(whistles.trace(path, begin_s=0.7, end_s=1.3, low_hz=0, high_hz=60_000)) < 50
    found = whistles.find_whistles(path)
    assert found["whistle"].nunique() == 1 and error_hz(found) < 50


def test_a_flat_whistle_that_fills_its_file_is_not_taken_for_background(record):
    t = np.arange(24_000) / 48_000
    path = record("a.wav", sea_noise(0.5, 48_000) + 0.02 * np.sin(2 * np.pi * 7500 * t))
    contour = whistles.trace(path, begin_s=-1, end_s=9, low_hz=4000, high_hz=12_000)
    assert error_hz(contour, 7500, 7500) < 10


@pytest.mark.parametrize(
    "box", [(1, 1, 0, 9000), (5, 6, 0, 9000), (0, 1, 30_000, 40_000), (0, 0.02, 0, 9000)]
)
def test_an_empty_box_is_refused(at_sea, box):
    with pytest.raises(InputError, match="The box from"):
        whistles.trace(at_sea(48_000), **dict(zip(BOX, box, strict=True)))


def test_the_steps_one_at_a_time_give_the_trace(at_sea):
    path = at_sea(48_000)
    by_steps = whistles.best_path(whistles.spectrogram(path, **BOX))
    pd.testing.assert_frame_equal(by_steps, whistles.trace(path, **BOX))


def test_noise_lies_at_0_db_whatever_the_gain(tmp_path):
    hiss = np.random.default_rng(0).normal(0, 0.1, 96_000)
    levels = []
    for gain in (1, 0.01):
        soundfile.write(tmp_path / f"{gain}.wav", gain * hiss, 48_000, "FLOAT")
        levels.append(whistles.spectrogram(tmp_path / f"{gain}.wav", **BOX))
    np.testing.assert_allclose(*levels, atol=0.01)  # float32's rounding, in the deepest cells
    mean_power_db = 10 * np.log10((10 ** (levels[0] / 10)).mean())
    assert abs(mean_power_db) < 0.5  # without the median's offset it would be 1.59


def test_another_resolution_gives_its_own_grid(at_sea):
    resolution = whistles.Resolution(bin_hz=93.75, hop_ms=5)
    contour = whistles.trace(at_sea(48_000), **BOX, resolution=resolution)
    np.testing.assert_allclose(np.diff(contour["time_s"]), 0.005)
    assert (contour["frequency_hz"] % 93.75 == 0).all() and error_hz(contour) < 93.75 / 2

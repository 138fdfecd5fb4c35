import numpy as np
import pandas as pd
import pytest
import soundfile

from cetalab import InputError, whistles
from cetalab.whistles.extras.contour_accuracy import FOR_DRAWN, as_arrays
from cetalab.whistles.simulate import hazards
from cetalab.whistles.simulate.sea import sea_noise


def line(whistle, begin_s, end_s, hz):
    time_s = np.linspace(begin_s, end_s, 11)
    return pd.DataFrame({"whistle": whistle, "time_s": time_s, "frequency_hz": hz})


def heard(*whistled, seconds=3, rate_hz=48_000, height=0.02):
    """Noise, with tones that go straight between the times and frequencies of their corners."""
    t = np.arange(seconds * rate_hz) / rate_hz
    sound = np.random.default_rng(0).normal(0, 0.003, len(t))
    for corners in whistled:
        times_s, frequencies_hz = np.transpose(corners)
        phase = 2 * np.pi * np.cumsum(np.interp(t, times_s, frequencies_hz)) / rate_hz
        sound += np.where((t > times_s[0]) & (t < times_s[-1]), height * np.sin(phase), 0)
    return sound


def spans_s(found):
    return found.groupby("whistle")["time_s"].agg(["min", "max"]).to_numpy()


def test_silence_and_noise_hold_no_whistle(record):
    for sound in (np.zeros(48_000), sea_noise(40, 48_000, seed=7)):
        assert whistles.find_whistles(record("a.wav", sound)).empty


def test_precision_and_recall_at_10_db_in_a_calm_sea(record):
    sound, truth = whistles.simulate_audio(
        n_whistles=100, snr_db=10, rate_hz=48_000, hazards=hazards.CALM, seed=1050
    )
    scores = whistles.score_contours(whistles.find_whistles(record("a.wav", sound)), truth)
    assert scores.loc[0, ["precision", "recall"]].min() >= 0.9


def test_a_lower_threshold_finds_fainter_whistles(record):
    sound, truth = whistles.simulate_audio(n_whistles=30, snr_db=6, rate_hz=48_000, seed=1051)
    path = record("a.wav", sound)
    found = [whistles.find_whistles(path, threshold=threshold) for threshold in (60, 12, 4)]
    recalls = [whistles.score_contours(each, truth)["recall"].item() for each in found]
    assert recalls[0] < recalls[1] < recalls[2]


def test_a_whistle_across_two_stretches_is_found_once_and_whole(record, sweep):
    sound = np.roll(sweep(seconds=18), round(14.7 * 48_000))  # a stretch ends at 16 s
    (box,) = whistles.boxes_of(whistles.find_whistles(record("a.wav", sound))).itertuples()
    assert [box.begin_s, box.end_s] == pytest.approx([15.7, 16.3], abs=0.03)  # three frames


def test_a_whistle_of_six_seconds_is_not_cut_where_its_stretch_ends(record):
    corners = [(15 + n, 7000 + 3000 * (n % 2)) for n in range(7)]
    found = whistles.find_whistles(record("a.wav", heard(corners, seconds=23)))
    np.testing.assert_allclose(spans_s(found), [[15, 21]], atol=0.03)


@pytest.mark.parametrize("begin_s", [15.85, 15.99, 16.01])
def test_a_whistle_that_begins_where_two_stretches_meet_is_found_once(record, begin_s):
    sound = heard([(begin_s, 6000), (begin_s + 0.5, 8000)], seconds=17)
    assert whistles.find_whistles(record("a.wav", sound))["whistle"].nunique() == 1


@pytest.mark.parametrize(
    "corners",
    [
        [(1, 6000), (1.2, 7000), (1.23, 9000), (1.29, 17_000), (1.32, 19_000), (1.5, 19_500)],
        [(1, 6000), (1.25, 6400), (1.251, 7400), (1.5, 7600)],
    ],
    ids=["at 130 kHz a second", "with a step"],
)
def test_a_hard_whistle_is_found_in_one_piece(record, corners):
    found = whistles.find_whistles(record("a.wav", heard(corners)))
    np.testing.assert_allclose(spans_s(found), [[1, 1.5]], atol=0.03)


@pytest.mark.parametrize("rise_hz", [3000, 5000])
@pytest.mark.parametrize("fall_hz", [2400, 4000])
def test_whistles_that_cross_keep_their_courses(record, rise_hz, fall_hz):
    """At a shallower angle they may exchange their ends, as docs/whistle-finder.md says."""
    ends_hz = 7500 + np.array([[-rise_hz / 2, rise_hz / 2], [0.4 * fall_hz, -0.6 * fall_hz]])
    sound = heard(*np.stack([[[1, 1.6], [1.1, 1.7]], ends_hz], axis=2))
    ends = whistles.find_whistles(record("a.wav", sound)).groupby("whistle")["frequency_hz"]
    np.testing.assert_allclose(ends.agg(["first", "last"]), ends_hz, atol=150)


def test_no_contour_leaps_off_its_whistle(record):
    """With no steps planted, a move of 1 kHz beyond the steepest whistle's is a leap."""
    smooth = hazards.Hazards(steps=0)
    sound, truth = whistles.simulate_audio(
        n_whistles=60, snr_db=20, rate_hz=48_000, hazards=smooth, seed=1052
    )
    found = whistles.find_whistles(record("a.wav", sound))
    assert found["whistle"].nunique() > 40
    for time_s, frequency_hz in as_arrays(found):
        moves_hz = np.abs(frequency_hz[3:] - frequency_hz[:-3])
        at = moves_hz.argmax()
        at_once = truth[truth["time_s"].between(time_s[at] - 0.02, time_s[at + 3] + 0.02)]
        true_moves_hz = at_once.groupby("whistle")["frequency_hz"].agg(np.ptp)
        assert moves_hz[at] < max(true_moves_hz, default=0) + 1000


def test_a_whistle_does_not_step_to_one_that_begins_before_it_ends(record):
    sound = heard([(1, 6000), (1.5, 6800)], height=0.008)
    sound += heard([(1.3, 7600), (1.8, 8600)]) - heard()
    found = whistles.find_whistles(record("a.wav", sound))
    np.testing.assert_allclose(spans_s(found), [[1, 1.5], [1.3, 1.8]], atol=0.03)


def test_a_comb_and_a_ping_leave_ridges_that_are_no_whistles(record):
    comb = [[(0.3, 600 * band), (1.1, 660 * band)] for band in range(4, 20)]
    path = record("a.wav", heard(*comb, [(2, 9000), (2.4, 9000)]))
    assert whistles.find_whistles(path).empty
    ridges = whistles.boxes_of(whistles.find_whistles(path, min_score=0))
    assert (ridges["begin_s"] < 1).any() and (ridges["begin_s"] > 1.9).any()


def test_any_resolution_finds_the_same_whistles_on_its_own_grid(record):
    path = record("a.wav", heard([(1, 6000), (1.6, 9000)]))
    usual = whistles.find_whistles(path)
    fine = whistles.find_whistles(path, resolution=whistles.Resolution(bin_hz=30, hop_ms=2.5))
    assert fine["score"].unique() == usual["score"].unique()
    np.testing.assert_allclose(np.diff(fine["time_s"]), 0.0025)
    assert (fine["frequency_hz"] % 30 == 0).all()
    true_hz = np.interp(fine["time_s"], [1, 1.6], [6000, 9000])
    assert np.abs(fine["frequency_hz"] - true_hz).mean() < 15  # half a bin


@pytest.mark.parametrize(
    ("rate_hz", "band_hz"), [(8000, (500, 3000)), (22_050, (2000, 22_000)), (250_000, (30e3, 60e3))]
)
def test_the_band_and_the_threshold_work_at_any_rate(tmp_path, rate_hz, band_hz):
    low_hz = 1.5 * band_hz[0]
    corners = [(0.5, low_hz), (1, low_hz + 900)]
    soundfile.write(path := tmp_path / "a.wav", heard(corners, seconds=2, rate_hz=rate_hz), rate_hz)
    found = whistles.find_whistles(path, band_hz=band_hz)
    np.testing.assert_allclose(spans_s(found), [[0.5, 1]], atol=0.03)
    assert whistles.find_whistles(path, band_hz=(low_hz + 1500, low_hz + 2500)).empty
    # Its 47 frames can gain 15.6 each at most.
    assert whistles.find_whistles(path, band_hz=band_hz, threshold=800).empty


def test_a_whistle_is_whole_if_it_runs_on_only_into_a_faint_contour():
    truth = [line(0, 0, 1, 5000), line(1, 1, 2, 5000), line(2, 3, 4, 5000)]
    truth = pd.concat(truth).assign(clear=lambda table: table["whistle"] != 1)
    found = pd.concat([line(0, 0, 2, 5000), line(1, 3, 5, 5000)])
    scores = whistles.score_contours(found, truth).iloc[0]
    assert scores[["whistles", "recall", "whole"]].tolist() == [2, 1, 0.5]


def test_the_shipped_trees_still_fit_the_real_clips_that_they_learnt_from(reference):
    """It fails if the features change and the trees are not fitted again. It is no score."""
    folder = reference / "sound"
    truth = pd.read_csv(folder / "contours.csv").rename(columns={"file": "path"})
    truth = truth[truth["path"].str.contains("fkw")]
    found = [whistles.find_whistles(folder / p).assign(path=p) for p in truth["path"].unique()]
    scores = whistles.score_contours(pd.concat(found), truth, FOR_DRAWN).iloc[0]
    assert scores[["precision", "recall"]].min() >= 0.9


@pytest.mark.parametrize(
    "options", [{"band_hz": (30e3, 40e3)}, {"band_hz": [5e3]}, {"threshold": 1}, {"min_score": 50}]
)
def test_a_search_that_could_find_nothing_is_refused(record, sweep, options):
    with pytest.raises(InputError, match=r"band|threshold|min_score"):
        whistles.find_whistles(record("a.wav", sweep()), **options)


def test_a_spectrogram_with_holes_is_refused(record, sweep):
    box = {"begin_s": 0, "end_s": 3, "low_hz": 2000, "high_hz": 12_000}
    snr_db = whistles.spectrogram(record("a.wav", sweep()), **box)
    assert whistles.find_paths(snr_db)["whistle"].nunique() == 1
    with pytest.raises(InputError, match="holds NaN"):
        whistles.find_paths(snr_db.where(snr_db > 3))


def test_silbidos_rule_worked_by_hand():
    truth = [line("in two", 0, 1, 5000), line("missed", 2, 3, 5000), line("short", 4, 4.1, 5000)]
    found = [
        line("first piece", 0, 0.25, 5300),
        line("second piece", 0.75, 1, 4700),
        line("too far off", 2, 3, 5400),
        line("excused", 4, 4.1, 5000),
    ]
    scores = whistles.score_contours(pd.concat(found), pd.concat(truth)).iloc[0]
    expected = {"whistles": 2, "precision": 2 / 3, "recall": 1 / 2}
    assert scores.to_dict() == pytest.approx(
        expected | {"coverage": 6 / 11, "fragmentation": 2, "whole": 0}
    )


def test_real_whistles_are_traced_in_tight_and_loose_boxes_and_found(published):
    clips = whistles.real_clips(published.origin)
    for margin_hz in (500, 1e6):
        errors = whistles.score_traces(clips, margin_hz=margin_hz)
        assert len(errors) == 2
        assert errors["mean_error_hz"].max() <= 100 and errors["within_350_hz"].min() >= 0.95
    for path, hers in clips.items():
        found = whistles.find_whistles(path)
        if hers is None:
            loud = whistles.boxes_of(found).query("snr_db > 20 and end_s - begin_s > 0.25")
            assert set(np.searchsorted([1.2, 2.5], loud["begin_s"])) == {0, 1, 2}
        else:
            any_length = whistles.Matching(shortest_s=0)
            scores = whistles.score_contours(found, hers.assign(whistle=0), any_length)
            assert scores["recall"].item() == 1

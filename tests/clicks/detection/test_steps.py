"""Each step on one input, with an answer known by hand."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.signal import sosfilt

from cetalab import InputError, clicks
from cetalab.clicks.detection.clips import joined
from cetalab.clicks.detection.trigger import stream_clips

RATE = 144_000


def tones(*pairs_of_khz_and_height):
    """One short clip of those tones together."""
    t = (np.arange(200) - 100) / RATE
    wave = sum(height * np.cos(2000 * np.pi * khz * t) for khz, height in pairs_of_khz_and_height)
    return clicks.Clips.of([wave * np.exp(-((t / 200e-6) ** 2))], RATE)


@pytest.mark.parametrize(
    ("held", "click_type"),
    [
        ([(35, 1)], 2),
        ([(60, 1)], 3),
        ([(60, 1), (15, 0.9)], 3),  # type 3 has no test of bands
        ([(15, 1), (35, 0.9)], 0),  # it peaks too low
        ([(35, 1), (15, 10 ** (-5.5 / 20))], 2),
        ([(35, 1), (15, 10 ** (-4.5 / 20))], 0),  # the test band leads by less than 5 dB
    ],
)
def test_a_type_follows_from_the_peak_and_the_two_bands(held, click_type):
    assert clicks.type_clicks(tones(*held))["click_type"].item() == click_type


def test_other_peak_bands_keep_other_clicks():
    low = clicks.ClickTypes(peak_bands_khz=[(10, 20)])
    assert clicks.type_clicks(tones((15, 1)), low)["click_type"].item() == 2
    assert clicks.type_clicks(tones((35, 1)), low)["click_type"].item() == 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: clicks.Trigger(threshold_db=0, pre_filter_order=3), "2 problems"),
        (lambda: clicks.Trigger(trigger_filter_hz=80_000).sections(RATE), "nothing above 72000"),
        (lambda: clicks.ClickTypes(peak_bands_khz=[(50, 20)]), "lower and upper edge"),
        (lambda: clicks.Spectrum(bin_hz=0), "above 0"),
    ],
)
def test_unusable_settings_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.fixture
def inventory(sound_file):
    samples, _ = clicks.simulate_audio(["narwhal"], seconds=2, seed=2)
    return sound_file(samples)


def test_clips_begin_where_the_drawn_means_cross(inventory):
    recording = clicks.example_recording(inventory)
    means = clicks.running_means(recording)
    over = np.flatnonzero(means["short"] > means["threshold"])
    firsts = over[np.diff(over, prepend=-1000) > 102]
    assert len(firsts) > 50
    assert clicks.find_clips(recording).start_sample.tolist() == (firsts - 40).tolist()


@pytest.mark.parametrize("seed", range(12))
def test_clips_are_scipys_whatever_their_lengths_and_the_blocks(seed):
    rng = np.random.default_rng(seed)
    pre, apart, more, n_before = rng.choice([1, 40, 511, 700], 4).tolist()
    settings = clicks.Trigger(
        threshold_db=8,
        pre_samples=pre,
        post_samples=apart // 2,
        min_separation=apart,
        max_length=pre + 3 * more,
    )
    loudness = np.repeat(rng.choice([1, 30], 150, p=[0.9, 0.1]), 150)
    loudness = np.concatenate([np.ones(RATE // 10), loudness, np.ones(1000)])
    sound = loudness * rng.normal(size=len(loudness))
    means = clicks.running_means(xr.DataArray(sound, attrs={"rate_hz": RATE}), settings)
    over = np.flatnonzero(means["short"] > means["threshold"])
    runs = np.split(over, 1 + np.flatnonzero(np.diff(over) > apart + 2))
    filtered = sosfilt(settings.sections(RATE)[:2], sound - sound[0])
    filtered = np.concatenate([np.zeros(n_before), filtered])

    blocks = np.split(sound, np.unique(rng.integers(1, len(sound), 40)))
    clips = joined(list(stream_clips(blocks, RATE, settings, n_before=n_before)), RATE)
    assert len(clips) == len(runs) > 3
    for run, at, length in zip(runs, clips.starts, clips.lengths, strict=True):
        start = max(run[0] - pre, 0)
        assert length == min(run[-1] + apart // 2 + 1 - start, settings.max_length)
        found = clips.samples[at - n_before : at + length]
        # Single precision.
        np.testing.assert_allclose(found, filtered[start:][: n_before + length], atol=1e-4)


def test_the_steps_by_hand_give_the_event_of_the_batch(inventory):
    clips = clicks.find_clips(clicks.example_recording(inventory))
    kept = clips.take(clicks.type_clicks(clips)["click_type"].to_numpy() > 0)
    found = clicks.detect_all(inventory)
    event = clicks.hourly_events(found).isel(event=0)
    assert found.clicks["start_sample"].tolist() == kept.start_sample.tolist()
    by_hand = 20 * np.log10(clicks.click_spectra(kept).mean("click"))
    # The tolerance is that of single precision.
    np.testing.assert_allclose(event["spectrum_db"], by_hand, atol=1e-3)


def test_a_step_of_the_users_takes_the_place_of_ours(inventory, tmp_path):
    def only_long(clips, types):
        return pd.DataFrame({"click_type": np.where(clips.lengths >= longest, 7, 0)})

    usual = clicks.detect_all(inventory, cache=tmp_path / "cache")
    longest = int(usual.clicks["n_samples"].max())
    found = clicks.detect_all(inventory, type_clicks=only_long, cache=tmp_path / "cache")
    assert found.clicks["click_type"].tolist() == [7] * (usual.clicks["n_samples"] == longest).sum()
    with pytest.raises(InputError, match="type_clicks must give a DataFrame"):
        clicks.detect_all(inventory, type_clicks=lambda clips, types: [2] * len(clips))


def test_pampals_noise_is_the_click_itself_and_changes_nothing_else(sound_file):
    inventory = sound_file(clicks.simulate_audio(["narwhal"], seconds=2)[0])
    ours = clicks.hourly_events(clicks.detect_all(inventory))
    found = clicks.detect_all(inventory, noise_spectra=clicks.pampal_noise_spectra)
    pampals = clicks.hourly_events(found)
    assert pampals["spectrum_db"].equals(ours["spectrum_db"])
    # At 36 kHz the planted clicks stand far above the sea.
    excess_db = (pampals["noise_db"] - ours["noise_db"]).sel(noise_frequency=36_000).item()
    assert excess_db > 15

"""For lessons: a narwhal to listen to and try thresholds on, and a survey to proofread."""

from functools import cache

import numpy as np
import xarray as xr
from scipy.signal import sosfilt

from cetalab.clicks.detection.trigger import Trigger
from cetalab.clicks.simulate.sound import simulate_audio
from cetalab.clicks.simulate.spectra import simulate_events
from cetalab.clicks.simulate.voices import RATE_HZ

SECONDS = 3
PLAYED_S = 1.2  # at its end, which last a quarter of a minute when slowed down
PLAYED_ABOVE_HZ = 10_000  # below which the sea would drown the clicks


@cache
def narwhal_recording() -> xr.DataArray:
    """A train of clicks and its buzz, as `find_clips` takes it."""
    samples, _ = simulate_audio(["narwhal"], seconds=SECONDS, seed=1)
    time_s = np.arange(len(samples)) / RATE_HZ
    return xr.DataArray(samples, {"time_s": time_s}, attrs={"rate_hz": RATE_HZ})


def narwhal_to_play() -> tuple[np.ndarray, int]:
    """The end of a simulated narwhal's train of clicks and its buzz, and the sampling rate."""
    high_pass = Trigger(trigger_filter_hz=PLAYED_ABOVE_HZ).sections(RATE_HZ)
    sound = sosfilt(high_pass, narwhal_recording())
    return sound[-round(PLAYED_S * RATE_HZ) :], RATE_HZ


def survey_with_a_wrong_label(*, seed: int = 0) -> tuple[xr.Dataset, str]:
    """Simulated events in which one narwhal is labelled beluga, and that event's name.

    Parameters
    ----------
    seed
        For every draw.
    """
    events, truth = simulate_events(seed=seed)
    narwhals = truth[truth["species"] == "narwhal"]
    loudest = narwhals["excess_db"].idxmax()  # whose species is beyond doubt
    events["species"].loc[loudest] = "beluga"
    # The simulator lists each species together, which would give the odd one away.
    order = np.random.default_rng(seed).permutation(len(truth))
    shuffled = events.isel(event=order)
    place = shuffled.indexes["event"].get_loc(loudest)
    return shuffled.assign_coords(event=events["event"].to_numpy()), str(truth.index[place])

"""Small simulations to listen to and to drag a slider over."""

from functools import cache

import numpy as np
from matplotlib.axes import Axes
from scipy.signal import sosfilt

from cetalab import plotting
from cetalab.clicks.simulate_audio import simulate_audio
from cetalab.clicks.trigger import Trigger, find_triggers

RATE_HZ, SECONDS, LAST_S, CELL = 144_000, 3, 1.2, 144


@cache
def _recording() -> np.ndarray:
    return simulate_audio(["narwhal"], seconds=SECONDS, rate_hz=RATE_HZ, seed=1)[0]


def narwhal() -> tuple[np.ndarray, int]:
    """The end of a train of clicks and its buzz, above 10 kHz, and the sampling rate."""
    sound = sosfilt(Trigger(trigger_filter_hz=10_000).sections(RATE_HZ), _recording())
    return sound[-round(LAST_S * RATE_HZ) :], RATE_HZ


def at_threshold(threshold_db: float) -> Axes:
    """The loudest sample of each millisecond, with a mark for each trigger."""
    settings = Trigger(threshold_db=threshold_db)
    batches = find_triggers([_recording()], RATE_HZ, settings, from_rest=False)
    found_s = np.concatenate([[], *(batch.start_sample for batch in batches)]) / RATE_HZ
    peaks = np.abs(sosfilt(settings.sections(RATE_HZ), _recording())).reshape(-1, CELL).max(axis=1)
    level_db = 20 * np.log10(peaks / np.median(peaks))
    ax = plotting.axes_or_new(None, size=(plotting.PAGE_WIDTH, 2.2))
    ax.plot(np.arange(len(peaks)) * CELL / RATE_HZ, level_db, color="0.35", lw=0.5)
    ax.plot(found_s, np.full(len(found_s), level_db.max() + 3), "|", color=plotting.COLOURS[2])
    ax.set(xlabel="Time (s)", ylabel="Peak above the usual (dB)", xlim=(0, SECONDS))
    ax.set(ylim=(-5, level_db.max() + 6), title=f"{len(found_s):,} triggers at {threshold_db:g} dB")
    return ax

"""A figure to drag a slider over."""

import numpy as np
from matplotlib.axes import Axes
from scipy.signal import sosfilt

from cetalab import plotting
from cetalab.clicks.detection.trigger import Trigger, find_clips
from cetalab.clicks.plots.conventions import CLIP_COLOUR
from cetalab.clicks.simulate.lessons import narwhal_recording


def plot_threshold(threshold_db: float) -> Axes:
    """A simulated narwhal's loudest sample in each millisecond, with a mark for each trigger."""
    settings = Trigger(threshold_db=threshold_db)
    recording = narwhal_recording()
    rate_hz = recording.attrs["rate_hz"]
    found_s = find_clips(recording, settings).start_sample / rate_hz
    filtered = sosfilt(settings.sections(rate_hz), recording)
    peaks = np.abs(filtered).reshape(-1, rate_hz // 1000).max(axis=1)
    level_db = 20 * np.log10(peaks / np.median(peaks))

    ax = plotting.axes_or_new(None, size=(plotting.PAGE_WIDTH, 2.2))
    ax.plot(np.arange(len(peaks)) / 1000, level_db, color="0.35", lw=0.5, label="filtered sound")
    above_db = np.full(len(found_s), level_db.max() + 3)
    ax.plot(found_s, above_db, "|", color=CLIP_COLOUR, label="trigger")
    ax.set(
        title=f"{len(found_s):,} triggers at {threshold_db:g} dB",
        xlabel="Time (s)",
        ylabel="Peak above the median (dB)",
        xlim=(0, len(peaks) / 1000),
        ylim=(-5, level_db.max() + 6),
    )
    plotting.legend(ax, loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
    plotting.explain(
        ax,
        "The line is the loudest sample in each millisecond, after the trigger's filters. A tick "
        "above it marks each trigger.",
    )
    return ax

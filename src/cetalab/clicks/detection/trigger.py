"""Step 1. PAMGuard's click trigger: two filters, and two running means of what they pass."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np
import xarray as xr
from scipy.signal import butter, lfilter, sosfilt

from cetalab.audio.sound import full_scale
from cetalab.clicks.detection import trigger_loop
from cetalab.clicks.detection.clips import Clips, joined
from cetalab.clicks.detection.spectra import SPECTRUM, Spectrum, fft_length
from cetalab.errors import InputError, refuse

LONGEST_CLIP = 2**16  # samples, which bounds the memory of a batch of clips
SETTLED_AFTER = 21  # time constants, after which a mean has forgotten its start to nine digits
FIRST_BLOCKS_PER_S = 10  # PAMGuard starts its means from a tenth of a second of sound,
FIRST_BLOCK_AT_LEAST = 1000  # or from this many samples
NO_FILTER = [1.0, -2, 1, 1, -2, 1]  # a second-order section whose poles cancel its zeros


@dataclass(frozen=True, kw_only=True)
class Trigger:
    """The settings of `find_clips`: the paper's, and PAMGuard's defaults where it states none.

    As in PAMGuard, the means' weights and all lengths count samples, whatever the rate.

    Attributes
    ----------
    threshold_db
        By which the short mean must stand above the long one.
    pre_filter_hz, pre_filter_order
        The Butterworth high-pass after which clips are cut.
    trigger_filter_hz, trigger_filter_order
        A second one, whose output the means follow.
    short_alpha, long_alpha
        The weight of each new sample in the two means.
    pre_samples, post_samples
        Kept before the first sample over the threshold, and after the last.
    min_separation
        Samples under the threshold that end a click.
    max_length
        Samples at which a clip is cut off.
    """

    threshold_db: float = 14.0
    pre_filter_hz: float = 1000.0
    pre_filter_order: int = 4
    trigger_filter_hz: float = 20_000.0
    trigger_filter_order: int = 4
    short_alpha: float = 0.1
    long_alpha: float = 1e-5
    pre_samples: int = 40
    post_samples: int = 40
    min_separation: int = 100
    max_length: int = 1024

    def __post_init__(self) -> None:
        faults = []
        if not self.threshold_db > 0:
            faults.append("threshold_db must be above 0.")
        if not {self.pre_filter_order, self.trigger_filter_order} <= {2, 4}:
            faults.append("Filters' orders must be 2 or 4.")
        if not (self.pre_filter_hz > 0 and self.trigger_filter_hz > 0):
            faults.append("Filters must cut above 0 Hz.")
        if not 0 < self.long_alpha < self.short_alpha <= 1:
            faults.append("long_alpha must be above 0, below short_alpha and that at most 1.")
        if not 0 <= self.post_samples <= self.min_separation <= LONGEST_CLIP:
            faults.append("post_samples must be from 0 to min_separation.")
        if not 0 <= self.pre_samples < self.max_length <= LONGEST_CLIP:
            faults.append(f"max_length must be from pre_samples to {LONGEST_CLIP}.")
        refuse("The trigger's settings", faults)

    @property
    def ratio(self) -> float:
        """The threshold as a ratio of amplitudes."""
        return 10 ** (self.threshold_db / 20)

    @property
    def memory(self) -> int:
        """Samples after which it no longer matters where the trigger began."""
        return round(SETTLED_AFTER / self.long_alpha)

    def sections(self, rate_hz: float) -> np.ndarray:
        """Both filters for ``scipy.signal.sosfilt``, as two second-order sections each."""
        if max(self.pre_filter_hz, self.trigger_filter_hz) >= rate_hz / 2:
            raise InputError(
                f"Sound sampled at {rate_hz:g} Hz holds nothing above {rate_hz / 2:g} Hz. Set "
                "trigger_filter_hz and pre_filter_hz below that."
            )
        pre_filter = _high_pass(self.pre_filter_order, self.pre_filter_hz, rate_hz)
        trigger_filter = _high_pass(self.trigger_filter_order, self.trigger_filter_hz, rate_hz)
        return np.vstack([pre_filter, trigger_filter])


TRIGGER = Trigger()


def find_clips(
    sound: xr.DataArray | Clips, settings: Trigger = TRIGGER, *, spectrum: Spectrum = SPECTRUM
) -> Clips:
    """Cut out a clip wherever the sound rises suddenly above its background.

    This is the Click Detector of PAMGuard 2.02.09. With z the magnitude of the sound after both
    filters, each sample moves a mean M to ``(1 - alpha) M + alpha z``. A click is where the short
    mean exceeds the long one by ``threshold_db``. `detect_all` runs the same trigger over sound
    that is too long to hold.

    Parameters
    ----------
    sound
        Samples along ``time_s``, with ``attrs["rate_hz"]``, as from `example_recording`. Clips
        from a PAMGuard binary have been cut already, and come back as they are.
    settings
        The filters, the threshold and the lengths.
    spectrum
        Each clip keeps enough of the sound before it for one such spectrum of the background.
    """
    if isinstance(sound, Clips):
        return sound
    rate_hz = sound.attrs["rate_hz"]
    n_before = fft_length(rate_hz, spectrum.bin_hz)
    batches = stream_clips([np.asarray(sound, float)], rate_hz, settings, n_before=n_before)
    return joined(list(batches), rate_hz)


def running_means(sound: xr.DataArray | Clips, settings: Trigger = TRIGGER) -> xr.Dataset | None:
    """What the trigger of `find_clips` compares, at every sample, for drawing.

    Parameters
    ----------
    sound, settings
        As for `find_clips`.

    Returns
    -------
    means
        ``short``, ``long`` and the ``threshold`` that the first must pass, with the sound's units.
        None for the clips of a PAMGuard binary, which holds no sound between them.
    """
    if isinstance(sound, Clips):
        return None
    rate_hz = sound.attrs["rate_hz"]
    samples = np.asarray(sound, float)
    magnitude = np.abs(sosfilt(settings.sections(rate_hz), samples - samples[0]))
    level = magnitude[: _n_first(rate_hz)].mean()

    def running_mean(alpha: float, start: float) -> xr.DataArray:
        mean, _ = lfilter([alpha], [1, alpha - 1], magnitude, zi=[(1 - alpha) * start])
        return sound.copy(data=mean)

    short = running_mean(settings.short_alpha, level * settings.ratio)
    long = running_mean(settings.long_alpha, level)
    return xr.Dataset({"short": short, "long": long, "threshold": long * settings.ratio})


def stream_clips(
    blocks: Iterable[np.ndarray],
    rate_hz: float,
    settings: Trigger,
    *,
    n_before: int = 0,
    from_rest: bool = False,
) -> Iterator[Clips]:
    """Yield batches of clips from a stream of sound, whose blocks can be of any size.

    A click that is still open when the stream ends is dropped, as PAMGuard drops it. PAMGuard also
    starts its filters ``from_rest``, so that a recorder's constant offset triggers once.
    """
    first, blocks = _peek(blocks, _n_first(rate_hz))
    if not len(first):
        return
    sos = settings.sections(rate_hz)
    offset = 0.0 if from_rest else first[0]
    level = np.abs(sosfilt(sos, first - offset)).mean()
    rules = trigger_loop.Rules(
        short_alpha=float(settings.short_alpha),
        long_alpha=float(settings.long_alpha),
        ratio=settings.ratio,
        pre=settings.pre_samples,
        post=settings.post_samples,
        reach=settings.min_separation + 2,  # as PAMGuard counts
        max_length=settings.max_length,
        n_before=n_before,
    )
    state = trigger_loop.first_state(rules, sos, offset=offset, level=level)
    output = trigger_loop.empty_output(rules)
    for block in _flushed(blocks):
        while len(block):
            n_done = trigger_loop.scan(block, full_scale(block), sos, rules, state, output)
            block = block[n_done:]
            if output.n_clicks >= trigger_loop.CLICKS_AT_ONCE:
                yield _as_clips(output, rate_hz, n_before)
                output = trigger_loop.empty_output(rules)
    if output.n_clicks:
        yield _as_clips(output, rate_hz, n_before)


def _flushed(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """The stream, and the silence that carries its last sample through the loop."""
    for block in blocks:
        yield block
    yield np.zeros(trigger_loop.LAG, block.dtype)


@lru_cache
def _high_pass(order: int, cut_hz: float, rate_hz: float) -> np.ndarray:
    sos = butter(order, cut_hz, "highpass", fs=rate_hz, output="sos")
    return sos if len(sos) == 2 else np.vstack([sos, NO_FILTER])


def _n_first(rate_hz: float) -> int:
    return max(int(rate_hz // FIRST_BLOCKS_PER_S), FIRST_BLOCK_AT_LEAST)


def _peek(blocks: Iterable[np.ndarray], n: int) -> tuple[np.ndarray, Iterator[np.ndarray]]:
    """The first ``n`` samples of a stream at a full scale of 1, and the whole stream."""
    rest = iter(blocks)
    seen = []
    n_seen = 0
    for block in rest:
        seen.append(block)
        n_seen += len(block)
        if n_seen >= n:
            break
    scaled = [full_scale(block) * block[:n] for block in seen]
    return np.concatenate([[], *scaled])[:n], chain(seen, rest)


def _as_clips(output: trigger_loop.Output, rate_hz: float, n_before: int) -> Clips:
    start_sample, lengths, excess = output.found[: output.n_clicks].T
    lengths = lengths.astype(np.int64)
    ends = np.cumsum(lengths + n_before)
    with np.errstate(divide="ignore"):
        excess_db = 20 * np.log10(excess)
    return Clips(
        rate_hz=rate_hz,
        samples=output.samples[: ends[-1]],
        starts=ends - lengths,
        lengths=lengths,
        start_sample=start_sample.astype(np.int64),
        signal_excess_db=excess_db,
        n_before=n_before,
    )

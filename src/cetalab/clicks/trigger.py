"""PAMGuard's click trigger: two filters and two running means, in one pass over the sound."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.signal import butter, sosfilt

from cetalab.audio.sound import full_scale
from cetalab.clicks.clips import Clips
from cetalab.errors import refuse

CLICKS_AT_ONCE = 1000
LONGEST_CLIP = 2**16
# Keeps digital silence from decaying into denormal numbers, which are very slow.
TRICKLE = np.array([1e-100, -1e-100])


@dataclass(frozen=True, kw_only=True)
class Trigger:
    """The paper's settings, and PAMGuard's defaults for those that it does not state.

    Both filters are Butterworth high-passes. Clips are cut after the first; a click is where the
    short mean of the second's magnitude stands ``threshold_db`` above the long one. As in
    PAMGuard, the means' weights and all lengths count samples, whatever the rate.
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
        orders = {self.pre_filter_order, self.trigger_filter_order}
        cuts_hz = self.pre_filter_hz, self.trigger_filter_hz
        checks = {
            "threshold_db must be above 0.": self.threshold_db > 0,
            "Filters' orders must be 2 or 4.": orders <= {2, 4},
            "Filters must cut between 0 and 44,000 Hz.": all(0 < hz < 44_000 for hz in cuts_hz),
            "long_alpha must be above 0, below short_alpha and that at most 1.": (
                0 < self.long_alpha < self.short_alpha <= 1
            ),
            "post_samples must be from 0 to min_separation.": (
                0 <= self.post_samples <= self.min_separation <= LONGEST_CLIP
            ),
            f"max_length must be from pre_samples to {LONGEST_CLIP}.": (
                0 <= self.pre_samples < self.max_length <= LONGEST_CLIP
            ),
        }
        refuse(
            "The trigger's settings", [message for message, holds in checks.items() if not holds]
        )

    @property
    def memory(self) -> int:
        """Samples after which it no longer matters, to nine digits, where the trigger began."""
        return round(21 / self.long_alpha)

    def sections(self, rate_hz: float) -> np.ndarray:
        """Two second-order sections for each filter; a spare one's poles cancel its zeros."""
        sos = np.tile([1.0, -2, 1, 1, -2, 1], (4, 1))
        for row, (order, hz) in {
            0: (self.pre_filter_order, self.pre_filter_hz),
            2: (self.trigger_filter_order, self.trigger_filter_hz),
        }.items():
            sos[row : row + order // 2] = butter(order, hz, "highpass", fs=rate_hz, output="sos")
        return sos


PAPER = Trigger()
PAMGUARD_DEFAULT = Trigger(
    threshold_db=10, pre_filter_hz=500, trigger_filter_hz=2000, trigger_filter_order=2
)


class Triggers(NamedTuple):
    start_sample: np.ndarray
    signal_excess_db: np.ndarray
    clips: Clips
    before: Clips  # the background just ahead of each


def find_triggers(
    blocks: Iterable[np.ndarray],
    rate_hz: float,
    settings: Trigger = PAPER,
    *,
    n_before: int = 0,
    from_rest: bool = True,
) -> Iterator[Triggers]:
    """Yield batches of clicks from a stream of sound, whose blocks can be of any size.

    A click that is still open when the stream ends is dropped, as PAMGuard drops it. It also
    starts its filters ``from_rest``, so that a recorder's constant offset triggers once.
    """
    blocks, sos, ratio = (
        iter(blocks),
        settings.sections(rate_hz),
        10 ** (settings.threshold_db / 20),
    )
    head: list[np.ndarray] = []
    n_head = max(int(rate_hz // 10), 1000)
    while sum(b.size for b in head) < n_head and (block := next(blocks, None)) is not None:
        head.append(block)
    if not len(first := np.concatenate([[], *(full_scale(b) * b[:n_head] for b in head)])[:n_head]):
        return
    offset = 0.0 if from_rest else first[0]
    level, held_back = np.abs(sosfilt(sos, first - offset)).mean(), offset * sos[0, 0] * sos[1, 0]
    levels = np.array([-held_back, held_back, *np.zeros(6), level * ratio, level, 0.0])
    marks = np.array([0, -1, 0])
    sizes = (
        settings.pre_samples,
        settings.post_samples,
        settings.min_separation + 2,
        settings.max_length,
        n_before,
    )
    ring = np.zeros(1 << (sum(sizes) + 2).bit_length(), np.float32)
    held = np.zeros(n_before + settings.max_length, np.float32)
    weights = settings.short_alpha, settings.long_alpha, ratio

    def empty() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return (
            np.empty((CLICKS_AT_ONCE, 3)),
            np.empty(CLICKS_AT_ONCE * len(held), np.float32),
            np.zeros(2, np.int64),
        )

    def batch_of(found: np.ndarray, samples: np.ndarray, filled: np.ndarray) -> Triggers:
        start, lengths = found[: filled[0], :2].T.astype(np.int64)
        begins = np.cumsum(lengths + n_before) - lengths
        before = Clips(samples, begins - n_before, np.full(len(begins), n_before))
        with np.errstate(divide="ignore"):
            return Triggers(
                start, 20 * np.log10(found[: filled[0], 2]), Clips(samples, begins, lengths), before
            )

    out, state = empty(), (sos, weights, sizes, levels, marks, ring, held)
    for block in chain(head, blocks):
        while len(block):
            block = block[_scan(block, full_scale(block), *state, *out) :]
            if out[2][0] == CLICKS_AT_ONCE:
                yield batch_of(*out)
                out = empty()
    if out[2][0]:
        yield batch_of(*out)


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
def _scan(
    block: np.ndarray,
    scale: float,
    sos: np.ndarray,
    weights: tuple[float, float, float],
    sizes: tuple[int, int, int, int, int],
    levels: np.ndarray,
    marks: np.ndarray,
    ring: np.ndarray,
    held: np.ndarray,
    found: np.ndarray,
    samples: np.ndarray,
    filled: np.ndarray,
) -> int:
    """Go through a block until the output is full, and return how far that was.

    ``levels`` carries the filters' state, both means and the open click's excess; ``marks`` the
    samples so far, and the open click's start (-1 for none) and last sample over the threshold.
    """
    short_alpha, long_alpha, ratio = weights
    pre, post, reach, max_length, n_before = sizes
    p0, q0, p1, q1, p2, q2, p3, q3, short, long, excess = levels
    n, start, last = marks
    mask = np.uint64(len(ring) - 1)
    # Every high-pass section is a gain times 1, -2, 1. Taking the gains out saves a third.
    scale, gain = scale * sos[0, 0] * sos[1, 0], short_alpha * sos[2, 0] * sos[3, 0]
    c0, c1, c2, c3 = (
        (sos[0, 4], sos[0, 5]),
        (sos[1, 4], sos[1, 5]),
        (sos[2, 4], sos[2, 5]),
        (sos[3, 4], sos[3, 5]),
    )
    short_keep, long_keep, long_gain = (
        1 - short_alpha,
        1 - long_alpha,
        gain * long_alpha / short_alpha,
    )
    done, stop = 0, len(block)
    while done < stop:
        y, p0, q0 = _biquad(c0, scale * block[np.uint64(done)] + TRICKLE[done & 1], p0, q0)
        y, p1, q1 = _biquad(c1, y, p1, q1)
        z, p2, q2 = _biquad(c2, y, p2, q2)
        z, p3, q3 = _biquad(c3, z, p3, q3)
        ring[np.uint64(n) & mask] = y
        short = short_keep * short + gain * abs(z)
        long = long_keep * long + long_gain * abs(z)
        if start >= 0:
            is_over = n > last + reach
            if n == start + max_length or (is_over and n < start + max_length):
                for j in range(n_before + n - start):  # before the ring comes round to them
                    held[j] = ring[np.uint64(start - n_before + j) & mask]
            if is_over:
                length = min(last + post - start + 1, max_length)
                found[filled[0], 0], found[filled[0], 1], found[filled[0], 2] = (
                    start,
                    length,
                    excess,
                )
                kept = samples[filled[1] :]
                for j in range(n_before + length):
                    kept[j] = held[j]
                filled[0], filled[1], start = filled[0] + 1, filled[1] + n_before + length, -1
                if filled[0] == len(found):
                    stop = done + 1
        if short > long * ratio and short > 1e-50:
            if start < 0:
                start, excess = max(0, n - pre), short / long
            elif n == last + 1:  # PAMGuard passes over the first sample after each gap
                excess = max(excess, short / long)
            last = n
        n, done = n + 1, done + 1
    for i, value in enumerate((p0, q0, p1, q1, p2, q2, p3, q3, short, long, excess)):
        levels[i] = value
    marks[0], marks[1], marks[2] = n, start, last
    return done


@njit(inline="always")
def _biquad(a: tuple[float, float], x: float, p: float, q: float) -> tuple[float, float, float]:
    y = x + p
    return y, (q - 2 * x) - a[0] * y, x - a[1] * y

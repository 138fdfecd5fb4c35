"""The waveforms of many clicks, end to end in one array."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from cetalab.compute.compilation import kernel

LEAD_IN = 32  # samples at a clip's start that are background; PAMGuard keeps 40 ahead of a click
SAMPLES_AT_ONCE = 2**16  # of frames, which then stay in the cache and need no fresh memory
LAST_PLACE = 2**32 - 1


@dataclass(frozen=True, kw_only=True, eq=False)
class Clips:
    """The short waveforms that a trigger has cut out, which the later steps take.

    Attributes
    ----------
    samples, starts, lengths
        All waveforms in one array, and where each begins in it and how long it is.
    start_sample
        Where each begins in its recording.
    signal_excess_db
        How far the trigger's short mean rose above its long one; NaN if that is not known.
    n_before
        The samples of background that ``samples`` holds ahead of each. A binary file has none.
    """

    rate_hz: float
    samples: np.ndarray = field(repr=False)
    starts: np.ndarray = field(repr=False)
    lengths: np.ndarray
    start_sample: np.ndarray
    signal_excess_db: np.ndarray = field(repr=False)
    n_before: int = 0

    @classmethod
    def of(cls, waves: Sequence[np.ndarray], rate_hz: float) -> Self:
        """Clips of those waveforms, as if they had been recorded end to end."""
        lengths = np.array([len(wave) for wave in waves], np.int64)
        starts = np.cumsum(lengths) - lengths
        return cls(
            rate_hz=rate_hz,
            samples=np.concatenate([[], *waves]).astype(np.float32),
            starts=starts,
            lengths=lengths,
            start_sample=starts,
            signal_excess_db=np.full(len(waves), np.nan),
        )

    def __len__(self) -> int:
        return len(self.lengths)

    def take(self, rows: np.ndarray | slice) -> Self:
        """Some of the clips, by their numbers or by a mask."""
        return replace(
            self,
            starts=self.starts[rows],
            lengths=self.lengths[rows],
            start_sample=self.start_sample[rows],
            signal_excess_db=self.signal_excess_db[rows],
        )

    def loudest(self) -> Self:
        """The one clip with the largest sample, or none if there are none."""
        _, heights = self.peaks()
        return self.take(np.argsort(-heights, kind="stable")[:1])

    def table(self) -> pd.DataFrame:
        """Each clip's ``start_sample``, ``n_samples``, ``signal_excess_db`` and ``max_abs``."""
        return pd.DataFrame(self.columns())

    def columns(self) -> dict[str, np.ndarray]:
        """Those of `table`."""
        _, heights = self.peaks()
        return {
            "start_sample": self.start_sample,
            "n_samples": self.lengths,
            "signal_excess_db": self.signal_excess_db,
            "max_abs": heights,
        }

    def frames(self, n: int, first: np.ndarray | int = 0) -> np.ndarray:
        """A row for each clip: ``n`` samples from its ``first``, with zeros past its end."""
        return _gather(self.samples, self.starts + first, self.starts + self.lengths, n)

    def in_groups(self, n: int, rows_of: Callable[[Self], np.ndarray]) -> np.ndarray:
        """What ``rows_of`` gives for these clips, done for a few frames of ``n`` at a time."""
        size = max(1, SAMPLES_AT_ONCE // n)
        starts = range(0, max(len(self), 1), size)
        return np.concatenate([rows_of(self.take(slice(at, at + size))) for at in starts])

    def peaks(self) -> tuple[np.ndarray, np.ndarray]:
        """The first index of each clip's largest magnitude, and that magnitude."""
        return _peaks(self.samples, self.starts, self.lengths)

    def background(self) -> Self:
        """The sound just ahead of each clip or, if that was not kept, its first few samples."""
        if not self.n_before:
            return replace(self, lengths=self.lengths.clip(max=LEAD_IN))
        lengths = np.full(len(self), self.n_before)
        return replace(self, starts=self.starts - self.n_before, lengths=lengths, n_before=0)


def joined(batches: Sequence[Clips], rate_hz: float) -> Clips:
    """Batches from one stream of sound as one."""
    if not batches:
        return Clips.of([], rate_hz)
    offsets = np.cumsum([0, *(len(batch.samples) for batch in batches)])
    return replace(
        batches[0],
        samples=np.concatenate([batch.samples for batch in batches]),
        starts=np.concatenate([batch.starts + offsets[i] for i, batch in enumerate(batches)]),
        lengths=np.concatenate([batch.lengths for batch in batches]),
        start_sample=np.concatenate([batch.start_sample for batch in batches]),
        signal_excess_db=np.concatenate([batch.signal_excess_db for batch in batches]),
    )


@kernel
def _gather(samples: np.ndarray, begins: np.ndarray, ends: np.ndarray, n: int) -> np.ndarray:
    rows = np.zeros((len(begins), n), np.float32)
    for i in range(len(begins)):
        row = rows[i]
        clip = samples[begins[i] : ends[i]]
        for j in range(min(n, len(clip))):
            row[j] = clip[j]
    return rows


@kernel
def _peaks(
    samples: np.ndarray, starts: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    where = np.zeros(len(starts), np.int64)
    height = np.zeros(len(starts))
    for i in range(len(starts)):
        clip = samples[starts[i] : starts[i] + lengths[i]]
        # Magnitudes order as their bits do. Below them, an earlier place counts as more.
        best = np.int64(LAST_PLACE)
        for j in range(len(clip)):
            bits = np.int64(np.float32(abs(clip[j])).view(np.int32))
            best = max(best, bits << 32 | LAST_PLACE - j)
        where[i] = LAST_PLACE - (best & LAST_PLACE)
        height[i] = np.int32(best >> 32).view(np.float32)
    return where, height

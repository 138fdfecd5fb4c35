"""A sound file as it would be at a lower rate, resampled as it is read."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy.signal import resample_poly

from cetalab.audio.sound import AudioFile, full_scale

ANTI_ALIASING = "kaiser", 4  # a window that keeps the filter flat nearly to Nyquist
REACH = 10  # of resample_poly's filter to either side, in samples of the lower rate
LONGEST_ROW = 1000  # samples; rates whose ratio repeats less often would need too large a matrix
BLOCK = 2**17  # samples, so that a block stays in the processor's cache


@dataclass(frozen=True)
class Resampled:
    """Stands in for an `AudioFile` where sound is only listened to. Frames are of ``rate_hz``."""

    file: AudioFile
    rate_hz: int

    @property
    def path(self) -> Path:
        return self.file.path

    def blocks(
        self, start: int, stop: int, *, channel: int = 1, size: int = BLOCK
    ) -> Iterator[np.ndarray]:
        """What ``resample_poly`` would make of the whole file, between those frames."""
        n_in, n_out = _row_lengths(self.file.rate_hz, self.rate_hz)
        size = min(size, BLOCK)
        for at in range(start, stop, size):
            n = min(size, stop - at)
            # The filter reaches into one more row on each side.
            first_row = at // n_out - 1
            end_row = math.ceil((at + n) / n_out) + 1
            sound = self._read(first_row * n_in, end_row * n_in, channel)
            yield _inner_rows(sound, n_in, n_out)[at % n_out :][:n]

    def _read(self, start: int, stop: int, channel: int) -> np.ndarray:
        """Unlike `AudioFile.read`, it leaves the error of a damaged file to the listener."""
        sound = np.zeros(stop - start, np.float32)
        at = max(start, 0)
        end = min(stop, self.file.n_frames)
        for block in self.file.blocks(at, end, channel=channel, size=len(sound)):
            np.multiply(block, np.float32(full_scale(block)), out=sound[at - start :][: len(block)])
            at += len(block)
        return sound


def _row_lengths(from_hz: int, to_hz: int) -> tuple[int, int]:
    """Samples of each rate that last equally long, and no less long than the filter does."""
    common_hz = math.gcd(from_hz, to_hz)
    n_repeats = math.ceil(2 * REACH * common_hz / to_hz)
    return n_repeats * from_hz // common_hz, n_repeats * to_hz // common_hz


def _inner_rows(sound: np.ndarray, n_in: int, n_out: int) -> np.ndarray:
    """Resample all rows but the first and last. As a product of matrices it is far faster."""
    if n_in > LONGEST_ROW:
        return resample_poly(sound, n_out, n_in, window=ANTI_ALIASING)[n_out:-n_out]
    weights = _weights(n_in, n_out)
    n_before = n_in // 2
    rows = sound[n_in - n_before : -n_before].reshape(-1, n_in)
    resampled = rows[:-1] @ weights[:n_in]
    resampled += rows[1:] @ weights[n_in:]
    return resampled.ravel()


@lru_cache
def _weights(n_in: int, n_out: int) -> np.ndarray:
    """What each sample of a row, and of half a row on each side, gives to that row."""
    impulses = np.eye(2 * n_in, 3 * n_in, n_in - n_in // 2)
    responses = resample_poly(impulses, n_out, n_in, axis=1, window=ANTI_ALIASING)
    return responses[:, n_out:-n_out].astype(np.float32)

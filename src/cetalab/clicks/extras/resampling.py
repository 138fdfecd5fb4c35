"""A sound file as it would be at a lower rate, resampled as it is read."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy.signal import resample_poly

from cetalab.audio.sound import AudioFile, full_scale
from cetalab.compute.compilation import inner
from cetalab.compute.lanes import load, repeated, store

ANTI_ALIASING = "kaiser", 4  # a window that keeps the filter flat nearly to Nyquist
STRIP = 16  # samples that are made at once, and more than the 10 that the filter reaches each way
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
    """Samples of each rate that last equally long. Those of the second make whole strips."""
    n_out = math.lcm(to_hz // math.gcd(from_hz, to_hz), STRIP)
    return n_out * from_hz // to_hz, n_out


def _inner_rows(sound: np.ndarray, n_in: int, n_out: int) -> np.ndarray:
    """Resample all rows but the first and last. By strips it is far faster."""
    if n_in > LONGEST_ROW:
        return resample_poly(sound, n_out, n_in, window=ANTI_ALIASING)[n_out:-n_out]
    resampled = np.empty((len(sound) // n_in - 2, n_out), np.float32)
    _fill_strips(sound, n_in, *_strips(n_in, n_out), resampled)
    return resampled.ravel()


@lru_cache
def _strips(n_in: int, n_out: int) -> tuple[np.ndarray, np.ndarray]:
    """For each strip of a row: the first sample that it hears, and (sample, place) weights.

    Samples are counted from the start of the row before.
    """
    responses = resample_poly(np.eye(3 * n_in), n_out, n_in, axis=1, window=ANTI_ALIASING)
    strips = np.hsplit(responses[:, n_out:-n_out], n_out // STRIP)
    heard = [np.flatnonzero(strip.any(axis=1)) for strip in strips]
    n_heard = max(each[-1] + 1 - each[0] for each in heard)
    firsts = [min(each[0], len(responses) - n_heard) for each in heard]
    weights = [strip[first : first + n_heard] for strip, first in zip(strips, firsts, strict=True)]
    return np.array(firsts), np.array(weights, np.float32)


@inner
def _fill_strips(
    sound: np.ndarray, n_in: int, firsts: np.ndarray, weights: np.ndarray, resampled: np.ndarray
) -> None:
    """Four rows at a time, so that no sum waits for the one before it."""
    last = len(resampled) - 1
    for row in range(0, len(resampled), 4):
        rows = (row, min(row + 1, last), min(row + 2, last), min(row + 3, last))
        for strip in range(len(firsts)):
            heard = sound[firsts[strip] :]
            a = b = c = d = repeated(np.float32(0), STRIP)
            for i in range(weights.shape[1]):
                weight = load(weights[strip], STRIP * i, STRIP)
                a = a + weight * heard[np.uint64(rows[0] * n_in + i)]
                b = b + weight * heard[np.uint64(rows[1] * n_in + i)]
                c = c + weight * heard[np.uint64(rows[2] * n_in + i)]
                d = d + weight * heard[np.uint64(rows[3] * n_in + i)]
            store(resampled[rows[0]], STRIP * strip, a)
            store(resampled[rows[1]], STRIP * strip, b)
            store(resampled[rows[2]], STRIP * strip, c)
            store(resampled[rows[3]], STRIP * strip, d)

"""A moment of each event's sound, about its loudest click."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import butter, sosfiltfilt

from cetalab.audio import AudioFile
from cetalab.clicks.detection.archive import part_of
from cetalab.clicks.io.excerpts import up_to_damage
from cetalab.compute.batch import for_each
from cetalab.compute.cache import Tables
from cetalab.io.inventory import Inventory
from cetalab.review import as_mp3

PLAYED_HZ = 12_000  # so that any sampling rate is slowed into our hearing
PLAYED_S = 4
CLOSE_UP = 160  # samples
FEWEST_TO_FILTER = 32  # samples
PLACE = ["file", "start_sample", "n_samples"]  # the columns that say where a click is


class Moment(NamedTuple):
    file: AudioFile
    click: int  # the frame at which the click's clip begins
    n_samples: int  # of that clip


class Heard(NamedTuple):
    mp3: bytes
    close_up: np.ndarray


def moments_of(loudest: pd.DataFrame, inventory: Inventory) -> list[Moment]:
    """For rows of a table of clicks."""
    files = loudest["file"].map(inventory.table.set_index("path")["audio"])
    clips = zip(files, loudest["start_sample"], loudest["n_samples"], strict=True)
    return [Moment(file, int(start), int(n)) for file, start, n in clips]


def listen_to(
    moments: list[Moment],
    inventory: Inventory,
    *,
    above_hz: float,
    channel: int,
    cache: str | Path | None,
) -> Iterator[Heard]:
    """Each moment's slowed sound and waveform, without the noise of the sea below ``above_hz``."""
    parts = [part_of(inventory, each, each.file.path) for each in moments]
    results = for_each(
        _listen, parts, cache=cache, passes_over=(), above_hz=above_hz, channel=channel
    )
    both = zip(results.pieces("sound.mp3"), results.pieces("close_up"), strict=True)
    for (_, mp3), (_, close_up) in both:
        yield Heard(mp3, np.frombuffer(close_up, np.float32))


@lru_cache
def _high_pass(above_hz: float, rate_hz: float) -> np.ndarray:
    return butter(4, above_hz, "highpass", fs=rate_hz, output="sos")


def _listen(moment: Moment, *, above_hz: float, channel: int) -> Tables:
    file = moment.file
    n_frames = PLAYED_HZ * PLAYED_S
    start = max(min(moment.click - n_frames // 2, file.n_frames - n_frames), 0)
    samples = up_to_damage(file, start, min(start + n_frames, file.n_frames), channel=channel)
    clip_from = moment.click - start
    samples = np.pad(samples, (0, max(clip_from + FEWEST_TO_FILTER - len(samples), 0)))
    samples = sosfiltfilt(_high_pass(above_hz, file.rate_hz), samples)
    peak = clip_from + np.abs(samples[clip_from : clip_from + moment.n_samples]).argmax()
    close_up = np.pad(samples, CLOSE_UP // 2)[peak : peak + CLOSE_UP]
    return {
        "sound.mp3": as_mp3(samples, PLAYED_HZ),
        "close_up": close_up.astype(np.float32).tobytes(),
    }

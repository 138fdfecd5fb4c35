"""A small picture of the strain round each note, and the sound of its clearest channel.

Notes that are close in time share one reading of the files, of which only a few hundred channels
are cleaned and filtered. That keeps the page cheap beside the search.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import resample, windows

from cetalab.compute.batch import FAILURES, Part, for_each
from cetalab.compute.cache import Tables
from cetalab.das.calls import Call
from cetalab.das.io.strain.arrays import samples_of
from cetalab.das.io.strain.pieces import Piece
from cetalab.das.io.strain.records import Record, start_s
from cetalab.das.picking.cleaning import Prefilter, band_pass, flag_noise
from cetalab.das.picking.decimation import Decimated
from cetalab.io.files import Problem, problem_table
from cetalab.review import as_mp3

SHAPE = 80, 96  # the rows and columns of the picture of strain
SPECTROGRAM_SHAPE = 48, 48
STRAIN_RANGE_DB = 18  # above each channel's usual level
SPECTROGRAM_RANGE_DB = 25  # below its peak
FRAME_SD = 0.15  # of the call's duration
TOGETHER_S = 120  # notes that begin within one such stretch are read together
PLAYED_HZ = 8000
PITCH_HZ = 320  # to which the middle of the band is raised, so that a laptop can play it


class View(NamedTuple):
    """What is shown of one note. Times count from the start of its record."""

    from_s: float
    to_s: float
    near_m: float
    far_m: float
    clearest_s: float
    clearest_m: float


class Glimpse(NamedTuple):
    """Both pictures have levels from 0 to 1. The spectrogram spans `spectrogram_span_s`."""

    strain: np.ndarray
    spectrogram: np.ndarray
    mp3: bytes


class _Batch(NamedTuple):
    strain: Decimated
    start: int
    stop: int
    views: tuple[View, ...]


def times_faster(call: Call) -> int:
    return max(1, round(PITCH_HZ / math.sqrt(math.prod(call.band_hz))))


def spectrogram_span_s(call: Call) -> tuple[float, float]:
    """From the pick on the clearest channel."""
    return -call.duration_s, 2 * call.duration_s


def take_glimpses(
    records: Sequence[Record],
    views: pd.DataFrame,
    wanted: pd.Index,
    *,
    call: Call,
    prefilter: Prefilter,
    cache: str | Path | None,
) -> dict[int, dict[str, bytes]]:
    """For each wanted note, what `unpacked` takes.

    ``views`` has every note's ``record`` and the columns of a `View`, on the clock of the picks.
    A batch holds its unwanted notes too, so that the cache serves whichever are wanted next time.
    """
    parts = []
    for (number, _), some in views.groupby(["record", views["from_s"] // TOGETHER_S]):
        if some.index.isin(wanted).any():
            batch = _batch(records[number], some, start_s(records, number), prefilter)
            files = [piece.path for piece in batch.strain.record.pieces if piece.path]
            parts.append(Part(batch, files, {"notes": some.index}))
    results = for_each(_look, parts, cache=cache, passes_over=(), call=call, prefilter=prefilter)
    glimpses: dict[int, dict[str, bytes]] = {note: {} for note in wanted}
    for name in Glimpse._fields:
        for part, table in results.pieces(name):
            for note, content in zip(part.labels["notes"], table[name], strict=True):
                if note in glimpses:
                    glimpses[note][name] = content
    return glimpses


def unpacked(packed: dict[str, bytes]) -> Glimpse:
    def levels(name: str, shape: tuple[int, int]) -> np.ndarray:
        return np.frombuffer(packed[name], np.uint8).reshape(shape) / 255

    return Glimpse(levels("strain", SHAPE), levels("spectrogram", SPECTROGRAM_SHAPE), packed["mp3"])


def _batch(record: Record, views: pd.DataFrame, offset_s: float, prefilter: Prefilter) -> _Batch:
    views = views[list(View._fields)]
    views[["from_s", "to_s", "clearest_s"]] -= offset_s
    strain = Decimated.of(record, prefilter.rate_hz)
    from_s = views["from_s"].min() - prefilter.settle_s
    to_s = views["to_s"].max() + prefilter.settle_s
    start = max(round(from_s * strain.rate_hz), 0)
    stop = min(round(to_s * strain.rate_hz), strain.n_samples)
    rows = tuple(map(View._make, views.round(6).to_numpy().tolist()))
    return _Batch(strain.around(start, stop), start, stop, rows)


def _look(batch: _Batch, *, call: Call, prefilter: Prefilter) -> Tables:
    record = batch.strain.record
    rate_hz = batch.strain.rate_hz
    n_rows, n_columns = SHAPE

    def nearest(distance_m: np.ndarray) -> np.ndarray:
        return np.abs(record.distance_m - distance_m[:, None]).argmin(axis=1)

    pictured = [nearest(_centres(view.near_m, view.far_m, n_rows)) for view in batch.views]
    clearest = nearest(np.array([view.clearest_m for view in batch.views]))
    # The common mode is that of the whole cable, and not of the stretch that hears a note.
    everywhere = nearest(_centres(record.distance_m[0], record.distance_m[-1], n_rows))
    channels = np.unique(np.concatenate([*pictured, clearest, everywhere]))

    failures: list[Problem] = []
    thinned = replace(batch.strain, record=_with_only(record, channels))
    flagged = flag_noise(thinned.read(batch.start, batch.stop, failures), prefilter, overwrite=True)
    filtered = samples_of(band_pass(flagged, prefilter, n_jobs=1))

    def cut(some: np.ndarray, from_s: float, to_s: float) -> np.ndarray:
        """Those channels, with zeros beyond the ends of the record."""
        start = round(from_s * rate_hz) - batch.start
        stop = round(to_s * rate_hz) - batch.start
        inside = filtered[np.searchsorted(channels, some), max(start, 0) : stop].astype(float)
        n_before = max(-start, 0)
        return np.pad(inside, [(0, 0), (n_before, stop - start - n_before - inside.shape[1])])

    glimpses = []
    before_s, after_s = spectrogram_span_s(call)
    for view, rows, channel in zip(batch.views, pictured, clearest[:, None], strict=True):
        section = cut(rows, view.from_s, view.to_s)
        (close_up,) = cut(channel, view.clearest_s + before_s, view.clearest_s + after_s)
        (trace,) = cut(channel, view.from_s, view.to_s)
        glimpses.append(
            [
                _packed(_against_usual(section, n_columns)),
                _packed(_spectrogram(close_up, rate_hz, call)),
                _sped_up(trace, rate_hz * times_faster(call)),
            ]
        )
    table = pd.DataFrame(glimpses, columns=list(Glimpse._fields))
    return {name: table[[name]] for name in Glimpse._fields} | {FAILURES: problem_table(failures)}


def _centres(low: float, high: float, n: int) -> np.ndarray:
    """Of that many equal cells."""
    return low + (high - low) * (np.arange(n) + 0.5) / n


def _with_only(record: Record, channels: np.ndarray) -> Record:
    distance_m = record.distance_m[channels]
    pieces = [
        replace(piece, read=partial(_read_only, piece, channels), distance_m=distance_m)
        for piece in record.pieces
    ]
    return replace(record, pieces=tuple(pieces), distance_m=distance_m)


def _read_only(piece: Piece, channels: np.ndarray, start: int, stop: int) -> np.ndarray:
    """A reader gives every channel, so it is asked for a little at a time."""
    return np.concatenate([block[channels] for _, block in piece.blocks(start, stop)], axis=1)


def _against_usual(section: np.ndarray, n_columns: int) -> np.ndarray:
    """Each channel's power in that many columns, against its own median."""
    edges = np.linspace(0, section.shape[1], n_columns + 1).astype(int)
    power = np.add.reduceat(section**2, edges[:-1], axis=1) / np.diff(edges).clip(min=1)
    usual = np.median(power, axis=1, keepdims=True)
    ratio = np.divide(power, usual, out=np.ones_like(power), where=usual > 0)
    return 10 * np.log10(ratio.clip(min=1)) / STRAIN_RANGE_DB


def _spectrogram(trace: np.ndarray, rate_hz: float, call: Call) -> np.ndarray:
    """Over the call's band, in Gaussian frames."""
    n_bins, n_frames = SPECTROGRAM_SHAPE
    time_s = np.arange(len(trace)) / rate_hz
    lags_s = time_s[:, None] - _centres(0, len(trace) / rate_hz, n_frames)
    low_hz, high_hz = call.band_hz
    # In a longer frame, a steady tone could fall between two bins.
    sd_s = min(FRAME_SD * call.duration_s, n_bins / (np.pi * (high_hz - low_hz)))
    frames = trace[:, None] * np.exp(-0.5 * (lags_s / sd_s) ** 2)
    waves = np.exp(2j * np.pi * np.outer(_centres(low_hz, high_hz, n_bins), time_s))
    amplitude = np.abs(waves @ frames)
    of_peak = amplitude / (amplitude.max() or 1)
    return 1 + 20 * np.log10(of_peak.clip(min=1e-6)) / SPECTROGRAM_RANGE_DB


def _sped_up(trace: np.ndarray, as_if_hz: float) -> bytes:
    faded = trace * windows.tukey(len(trace), 0.1)
    return as_mp3(resample(faded, round(len(trace) * PLAYED_HZ / as_if_hz)), PLAYED_HZ)


def _packed(levels: np.ndarray) -> bytes:
    return np.round(255 * levels.clip(0, 1)).astype(np.uint8).tobytes()

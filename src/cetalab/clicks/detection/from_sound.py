"""Clicks from sound files: all triggers of one file, or one span of an archive."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from soundfile import LibsndfileError

from cetalab import audio
from cetalab.audio.listening import CELL, Listener
from cetalab.clicks.detection.click_types import CLICK_TYPES, ClickTypes, type_columns
from cetalab.clicks.detection.clips import Clips
from cetalab.clicks.detection.measures import check_rate
from cetalab.clicks.detection.method import Findings, Method
from cetalab.clicks.detection.settings import check_bands_are_heard
from cetalab.clicks.detection.spectra import fft_length
from cetalab.clicks.detection.trigger import TRIGGER, Trigger, stream_clips
from cetalab.compute.batch import FAILURES, NOTES, Part
from cetalab.compute.cache import Tables
from cetalab.errors import InputError
from cetalab.io.files import Problem, problem_table
from cetalab.io.inventory import Inventory
from cetalab.io.period import Period

READ_ON_S = 1  # beyond a span, for a click that is still open


class Span(NamedTuple):
    """Frames of a chain of files. The clicks that begin between them are this span's."""

    chain: audio.Chain
    start: int
    stop: int


def detect(
    path: str | Path,
    *,
    settings: Trigger = TRIGGER,
    types: ClickTypes = CLICK_TYPES,
    channel: int = 1,
    block_size: int = 2**18,
) -> pd.DataFrame:
    """Every trigger in one sound file, and its type, exactly as PAMGuard gives them.

    Parameters
    ----------
    path
        A sound file of any length.
    settings, types
        Those of `find_clips` and of `type_clicks`.
    channel
        Counted from 1.
    block_size
        Samples that are read at a time. It changes no result.

    Returns
    -------
    triggers
        ``start_sample``, ``n_samples``, PAMGuard's ``signal_excess_db``, the clip's ``max_abs``,
        and ``click_type`` with the other columns of `type_clicks`. The paper keeps types 2 and 3.
    """
    file = audio.scan(path)
    if types.has_papers_bands:
        check_rate(file.rate_hz, file.path.name)
    else:
        check_bands_are_heard(types, file.rate_hz / 2)

    def described(clips: Clips) -> dict[str, np.ndarray]:
        return clips.columns() | type_columns(clips, types)

    blocks = file.blocks(0, file.n_frames, channel=channel, size=block_size)
    try:
        batches = list(map(described, stream_clips(blocks, file.rate_hz, settings, from_rest=True)))
    except (LibsndfileError, EOFError) as error:
        raise InputError(f"{file.path.name} is damaged part-way: {error}.") from error
    if not batches:
        return pd.DataFrame(described(Clips.of([], file.rate_hz)))
    columns = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
    triggers = pd.DataFrame(columns, copy=False)
    # PAMGuard's filters start from rest, so the steady offset of a dead channel sets them off.
    begins_dead = np.ptp(file.read(0, min(CELL, file.n_frames), channel=channel)) == 0
    if begins_dead:
        return triggers[triggers["start_sample"] > 0].reset_index(drop=True)
    return triggers


def spans_of(
    inventory: Inventory, method: Method, period: Period, *, span_s: float, needed_hz: float = 0
) -> tuple[list[Part], list[Problem]]:
    """A period cut into spans, and a problem for each file that is sampled too slowly."""
    parts: list[Part] = []
    problems = []
    for chain in audio.chains_of(inventory):
        stretches = _frames_within(chain, period)
        if not stretches:
            continue
        try:
            _check_is_fast_enough(chain.files[0].rate_hz, method, needed_hz)
        except InputError as error:
            paths = dict.fromkeys(str(file.path) for file in chain.files)
            problems += [Problem(path, str(error), "skipped") for path in paths]
            continue
        for span in _cut(chain, stretches, method.trigger, span_s):
            files = [file.path for file in span.chain.files]
            parts.append(Part(span, files, {"site": chain.site}))
    return parts, problems


def search_span(span: Span, *, method: Method, channel: int) -> Tables:
    """The tables of a span's `Findings`, with its ``effort`` and its ``dead`` sound."""
    chain = span.chain
    rate_hz = chain.files[0].rate_hz
    n_before = fft_length(rate_hz, method.spectrum.bin_hz)
    listener = Listener(chain, channel)
    findings = Findings(method)
    # The trigger starts afresh after dead sound, against which any background would be a click.
    for first, blocks in listener.living(*_listened_to(span, method.trigger)):
        for clips in stream_clips(blocks, rate_hz, method.trigger, n_before=n_before):
            at = first + clips.start_sample
            piece, frame = chain.stream.places(at)
            is_skipped = frame < chain.skip_s[piece] * rate_hz
            is_ours = (at >= span.start) & (at < span.stop) & ~is_skipped
            where = _places(chain, piece[is_ours], frame[is_ours])
            ours = replace(clips.take(is_ours), start_sample=where["start_sample"].to_numpy())
            findings.add(where, [ours])
    tables = findings.tables() | _effort_and_dead(span, listener)
    for name, problems in {FAILURES: listener.failures, NOTES: listener.notes}.items():
        if problems:
            tables[name] = problem_table(problems)
    return tables


def _check_is_fast_enough(rate_hz: float, method: Method, needed_hz: float) -> None:
    if method.types.has_papers_bands:
        check_rate(rate_hz, "It", method.measures.ratio_bands_khz)
    if rate_hz / 2 < needed_hz:
        raise InputError(
            f"It holds nothing above {rate_hz / 2000:g} kHz, but peak_bands_khz or the model needs "
            f"sound up to {needed_hz / 1000:.0f} kHz."
        )


def _frames_within(chain: audio.Chain, period: Period) -> list[range]:
    """Clocks can step back between files, so a period may hold more than one run of frames."""
    edges = chain.stream.edges
    begins = edges[:-1] if period.start is None else edges[:-1] + _n_before(chain, period.start)
    ends = edges[1:] if period.end is None else edges[:-1] + _n_before(chain, period.end)
    is_inside = ends > begins
    runs: list[range] = []
    for begin, end in zip(begins[is_inside].tolist(), ends[is_inside].tolist(), strict=True):
        follows = bool(runs) and runs[-1].stop == begin
        runs.append(range(runs.pop().start if follows else begin, end))
    return runs


def _n_before(chain: audio.Chain, time: pd.Timestamp) -> np.ndarray:
    """How many frames of each piece come before that time."""
    pieces = np.arange(len(chain.files))
    after_s = (time.to_datetime64() - chain.starts) / np.timedelta64(1, "s")
    nearest = np.round(after_s * chain.files[0].rate_hz).clip(0, chain.lengths).astype(np.int64)
    is_early = _times(chain, pieces, nearest) < time
    return np.minimum(nearest + is_early, chain.lengths)


def _cut(
    chain: audio.Chain, stretches: list[range], trigger: Trigger, span_s: float
) -> Iterator[Span]:
    """Each span holds only the files that it reads, so that no other file can outdate it."""
    step = CELL * max(1, round(span_s * chain.files[0].rate_hz / CELL))
    for frames in stretches:
        # Counted from the chain's start, so that the cache serves every period.
        cuts = range(frames.start // step * step + step, frames.stop, step)
        for start, stop in pairwise([frames.start, *cuts, frames.stop]):
            near, first = chain.around(*_listened_to(Span(chain, start, stop), trigger))
            # Nor can a new name for the site, which another recorder's files may bring.
            yield Span(replace(near, site=""), start - first, stop - first)


def _listened_to(span: Span, trigger: Trigger) -> tuple[int, int]:
    """From early enough that the trigger is in the state that one pass would have left it in."""
    n_before = CELL * math.ceil(trigger.memory / CELL)
    n_after = READ_ON_S * span.chain.files[0].rate_hz
    return max(span.start - n_before, 0), min(span.stop + n_after, int(span.chain.stream.edges[-1]))


def _places(chain: audio.Chain, piece: np.ndarray, frame: np.ndarray) -> pd.DataFrame:
    columns = {
        "time": _times(chain, piece, frame),
        "file": _paths(chain)[piece],
        "start_sample": chain.firsts[piece] + frame,
    }
    return pd.DataFrame(columns)


def _effort_and_dead(span: Span, listener: Listener) -> Tables:
    chain = span.chain
    rate_hz = chain.files[0].rate_hz
    piece, begin, end, states = np.array(listener.stretches, np.int64).reshape(-1, 4).T
    is_live = states.astype(bool)
    begin = np.maximum(begin, span.start - chain.stream.edges[piece])
    end = np.minimum(end, span.stop - chain.stream.edges[piece])

    counted_from = np.maximum(begin, chain.skip_s[piece] * rate_hz)
    effort = {
        "start": _times(chain, piece, counted_from),
        "seconds": (end - counted_from) / rate_hz,
    }
    tables = {"effort": pd.DataFrame(effort)[is_live & (end > counted_from)]}

    is_dead = ~is_live & (end > begin)
    if is_dead.any():
        dead = {
            "path": _paths(chain)[piece],
            "begin_s": (chain.firsts[piece] + begin) / rate_hz,
            "end_s": (chain.firsts[piece] + end) / rate_hz,
        }
        tables["dead"] = pd.DataFrame(dead)[is_dead]
    return tables


def _times(chain: audio.Chain, piece: np.ndarray, frame: np.ndarray) -> np.ndarray:
    after_ns = np.round(frame * (1e9 / chain.files[0].rate_hz))
    return chain.starts[piece] + after_ns.astype("m8[ns]")


def _paths(chain: audio.Chain) -> np.ndarray:
    return np.array([str(file.path) for file in chain.files], object)

"""From sound files or PAMGuard binaries to clicks, and to sums of their spectra by the hour."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from soundfile import LibsndfileError

from cetalab import audio, batch
from cetalab.audio.files import full_scale
from cetalab.clicks import pgdf, spectra, sweep
from cetalab.clicks.bands import band_edges_hz, on_standard_bins
from cetalab.clicks.clips import Clips
from cetalab.clicks.trigger import PAPER, Trigger, find_triggers
from cetalab.errors import InputError

LOWEST_RATE_HZ = 2 * band_edges_hz(40)[1]
SPAN_S, READ_ON_S = 1200, 1  # of one task; and beyond it, for a click that is still open
CELL = 2**13  # samples; one that never changes is dead
EXAMPLES_PER_BATCH, EXAMPLES_PER_HOUR = 100, 150  # single clicks' spectra, for figures
MEASURES = ["peak_to_peak_db", "snr_db", "peak_khz", "centre_khz", "bandwidth_khz", "difference_db"]
CLICK_COLUMNS = [
    "time",
    "file",
    "start_sample",
    "n_samples",
    "click_type",
    "duration_us",
    *MEASURES,
]


class Span(NamedTuple):
    chain: audio.Chain
    start: int
    stop: int


@dataclass(frozen=True)
class Detection:
    """Each table has a ``site``. Spectra are on `bands.STANDARD_HZ`, a column to a bin."""

    clicks: pd.DataFrame  # those of the kept types
    sums: pd.DataFrame  # by ``hour`` and ``what``: the number ``n`` and the sum of their amplitudes
    examples: pd.DataFrame  # by ``hour``: the amplitudes of some single clicks
    effort: pd.DataFrame  # ``start`` and ``seconds`` of each stretch that was listened to
    n_triggers: int
    problems: list[batch.Problem]


def check_rate(file: audio.AudioFile) -> None:
    _check_rate(file.rate_hz, file.path.name)


def detect(
    path: str | Path, *, settings: Trigger = PAPER, channel: int = 1, block_size: int = 2**16
) -> pd.DataFrame:
    """Every trigger in one sound file: ``start_sample``, ``n_samples`` and ``click_type``.

    With them come PAMGuard's ``signal_excess_db``, the clip's ``max_abs``, and the measures of
    `sweep.classify`. The paper keeps types 2 and 3. Channels count from 1.
    """
    check_rate(file := audio.scan(path))
    parts = []
    try:
        for found in find_triggers(
            file.blocks(0, file.n_frames, channel=channel, size=block_size), file.rate_hz, settings
        ):
            parts.append(
                _described(found.start_sample, found.signal_excess_db, found.clips, file.rate_hz)
            )
    except (LibsndfileError, EOFError) as error:
        raise InputError(f"{file.path.name} is damaged part-way: {error}.") from error
    nothing = np.empty(0, np.int64)
    return pd.concat(
        parts or [_described(nothing, 1.0 * nothing, Clips.of([]), file.rate_hz)], ignore_index=True
    )


def detect_all(
    inventory: audio.Inventory,
    *,
    settings: Trigger = PAPER,
    channel: int = 1,
    span_s: float = SPAN_S,
    cache: str | Path | None = None,
    n_jobs: int = -1,
) -> Detection:
    """Go through every recording, in spans that a rerun finds in the ``cache``.

    Each span first listens to the sound before it, in whichever file, until the trigger is in
    the state that one pass would have left it in.
    """
    spans = []
    for chain in inventory.chains():
        step, end = (
            CELL * max(1, round(span_s * chain.files[0].rate_hz / CELL)),
            int(chain.edges[-1]),
        )
        spans += [Span(chain, start, min(start + step, end)) for start in range(0, end, step)]

    def key(span: Span) -> object:
        parts = span.chain.parts(*_heard(span, settings))
        rows = span.chain.rows[["start", "skip_s"]].to_numpy()
        return (
            [(batch.identity(span.chain.files[i].path), *rows[i], a, b) for i, a, b in parts],
            span[1:],
            settings,
            channel,
        )

    results = batch.run(
        lambda span: _detect_span(span, settings, channel),
        spans,
        key=key,
        cache=cache,
        label="    audio",
        n_jobs=n_jobs,
    )
    return _joined(
        [span.chain.rows["site"].iloc[0] for span in spans], list(results), inventory.problems
    )


def read_all(
    path: str | Path, *, sample_rate_hz: float | None, cache: str | Path | None = None
) -> Detection:
    """The same from PAMGuard's binaries, whose clicks are typed afresh by the paper's tests."""
    if sample_rate_hz is None:
        raise InputError("PAMGuard's binaries do not hold their sampling rate. Set sample_rate_hz.")
    _check_rate(sample_rate_hz, "The sound behind these binaries")
    root, rate_hz = Path(path).expanduser(), sample_rate_hz
    files = batch.find_files(root, {".pgdf"})

    def work(file: Path) -> batch.Tables:
        try:
            clicks, channels, start, end = pgdf.read_click_file(file)
            pgdf.check_rate(clicks, rate_hz, file.name)
        except (InputError, OSError) as error:
            return {
                "failures": batch.problem_table(
                    [batch.Problem(str(file), batch.why_unreadable(file, error), "skipped")]
                )
            }
        clicks = clicks[["time", "start_sample"]].assign(file=str(file))
        parts = []
        for rows in np.array_split(clicks.index, 1 + len(clicks) // 1000):
            some = [clips.take(rows) for clips in channels]
            before = some[0]._replace(
                lengths=some[0].lengths.clip(max=32)
            )  # PAMGuard keeps 40 ahead
            parts.append(_summarise(clicks.loc[rows], some, before, rate_hz, noise_from_clip=True))
        effort = pd.DataFrame({"start": [start], "seconds": (end - start).total_seconds()})
        return _merged(parts) | {"effort": effort}

    results = list(
        batch.run(
            work,
            files,
            key=lambda file: (batch.identity(file), rate_hz),
            cache=cache,
            label="    files",
        )
    )
    if not any("effort" in result for result in results):
        causes = "".join(f"\n  - {result['failures']['what'].item()}" for result in results[:5])
        raise InputError(f"None of the {len(files)} file(s) can be used:{causes}")
    return _joined(
        [audio.inventory.site_folder(file, root) or root.resolve().stem for file in files],
        results,
        [],
    )


def _check_rate(rate_hz: float, subject: str) -> None:
    if rate_hz <= LOWEST_RATE_HZ:
        raise InputError(
            f"{subject} has a sampling rate of {rate_hz:g} Hz, but the 40 kHz band needs more than "
            f"{LOWEST_RATE_HZ:.0f} Hz. Resampling cannot bring it back."
        )


def _described(
    start: np.ndarray, excess_db: np.ndarray, clips: Clips, rate_hz: float
) -> pd.DataFrame:
    where = pd.DataFrame(
        {
            "start_sample": start,
            "n_samples": clips.lengths,
            "signal_excess_db": excess_db,
            "max_abs": clips.peaks()[1],
        }
    )
    return pd.concat([where, sweep.classify(clips, rate_hz)], axis=1)


def _heard(span: Span, settings: Trigger) -> tuple[int, int]:
    before = -(-settings.memory // CELL) * CELL
    return max(span.start - before, 0), min(
        span.stop + READ_ON_S * span.chain.files[0].rate_hz, int(span.chain.edges[-1])
    )


def _detect_span(span: Span, settings: Trigger, channel: int) -> batch.Tables:
    chain, (first, last) = span.chain, _heard(span, settings)
    rate_hz, failures, notes = chain.files[0].rate_hz, list[batch.Problem](), list[batch.Problem]()
    live: list[tuple[int, int, int]] = []  # file, and its first and last frame

    def blocks() -> Iterator[np.ndarray]:
        for i, at, stop in chain.parts(first, last):
            file, n_clipped = chain.files[i], 0
            try:
                for block in file.blocks(at, stop, channel=channel):
                    n_clipped += _watch(block, i, at, live)
                    at += len(block)
                    yield block
            except (LibsndfileError, EOFError, OSError) as error:
                what = f"It cannot be read from {at / rate_hz:.0f} s on: {error}"
                failures.append(
                    batch.Problem(str(file.path), what, "used in part", (stop - at) / rate_hz)
                )
                for start in range(at, stop, 2**16):  # silence keeps later clicks at their times
                    yield np.zeros(min(2**16, stop - start), np.int16)
            if n_clipped > 1e-4 * stop:
                notes.append(
                    batch.Problem(
                        str(file.path), "More than 0.01% of its samples are clipped.", "used"
                    )
                )

    starts, skips = (
        chain.rows["start"].to_numpy("M8[ns]"),
        (chain.rows["skip_s"] * rate_hz).to_numpy(),
    )
    paths, parts = chain.rows["path"].to_numpy(), []

    def time_of(number: np.ndarray, frame: np.ndarray) -> np.ndarray:
        return starts[number] + np.round(frame * (1e9 / rate_hz)).astype("m8[ns]")

    for found in find_triggers(blocks(), rate_hz, settings, n_before=spectra.fft_length(rate_hz)):
        at = first + found.start_sample
        number, frame = chain.file_of(at)
        ours = (at >= span.start) & (at < span.stop) & (frame >= skips[number])
        where = pd.DataFrame(
            {"time": time_of(number, frame), "file": paths[number], "start_sample": frame}
        )
        parts.append(
            _summarise(where[ours], [found.clips.take(ours)], found.before.take(ours), rate_hz)
        )

    number, begin, end = np.array(live, np.int64).reshape(-1, 3).T
    begin = np.maximum(begin, np.maximum(skips[number], span.start - chain.edges[number]))
    end = np.minimum(end, span.stop - chain.edges[number])
    effort = pd.DataFrame({"start": time_of(number, begin), "seconds": (end - begin) / rate_hz})
    tables = {
        "effort": effort[end > begin],
        "failures": batch.problem_table(failures),
        "notes": batch.problem_table(notes),
    }
    return _merged(parts) | tables


def _watch(block: np.ndarray, file: int, at: int, live: list[tuple[int, int, int]]) -> int:
    """Add a block's living cells to the ``live`` stretches; count its clipped samples."""
    cells = np.arange(0, len(block), CELL)
    if not len(cells):
        return 0
    highest, lowest = np.maximum.reduceat(block, cells), np.minimum.reduceat(block, cells)
    for start in at + cells[highest > lowest]:
        joins = live and live[-1][::2] == (file, start)
        live.append((file, live.pop()[1] if joins else start, min(start + CELL, at + len(block))))
    limit = 0.9999 / full_scale(block)
    is_loud = highest.max() >= limit or lowest.min() <= -limit
    return (
        int(
            np.count_nonzero(
                (np.abs(block, dtype=float) - 1 / full_scale(block)) ** 2 <= (1e-4 * limit) ** 2
            )
        )
        if is_loud
        else 0
    )


def _summarise(
    where: pd.DataFrame,
    channels: Sequence[Clips],
    before: Clips,
    rate_hz: float,
    *,
    noise_from_clip: bool = False,
) -> batch.Tables:
    """Type a batch of clicks, measure those that are kept, and sum their spectra by the hour."""
    typed = sweep.classify(channels[0], rate_hz)
    kept, n = typed["click_type"].isin(sweep.KEPT_TYPES).to_numpy(), spectra.fft_length(rate_hz)
    tables = {"triggers": pd.DataFrame({"n": [len(where)]})}
    if not kept.any():
        return tables
    channels, before = [clips.take(kept) for clips in channels], before.take(kept)
    described = [
        where[kept].assign(n_samples=channels[0].lengths),
        typed[kept],
        spectra.measure_clicks(channels[0], before, rate_hz),
    ]
    clicks = pd.concat([part.reset_index(drop=True) for part in described], axis=1)[CLICK_COLUMNS]
    # Background is cut to each click's length, so that the window treats both alike.
    noise = (
        [spectra.pampal_noise_frames(clips, n // 2) for clips in channels]
        if noise_from_clip
        else [before._replace(lengths=channels[0].lengths).frames(n)]
    )
    window = np.cumsum(np.hanning(n) ** 2)
    filled = np.sqrt(window[np.minimum(channels[0].lengths, n) - 1] / window[-1])
    frames = {"clicks": [spectra.click_frames(clips, n) for clips in channels], "noise": noise}
    hours, hour_of = np.unique(clicks["time"].to_numpy("M8[h]"), return_inverse=True)
    members, sums = (hour_of == np.arange(len(hours))[:, None]).astype(float), []
    for what, each in frames.items():
        amplitudes = np.mean([spectra.amplitudes(one) for one in each], axis=0)
        total = on_standard_bins(members @ amplitudes, rate_hz)
        sums.append(
            total.assign(hour=hours, what=what, n=members.sum(axis=1), filled=members @ filled)
        )
        if what == "clicks":
            some = slice(None, None, 1 + len(clicks) // EXAMPLES_PER_BATCH)
            tables["examples"] = (
                on_standard_bins(amplitudes[some], rate_hz)
                .astype(np.float32)
                .assign(hour=hours[hour_of[some]])
            )
    return tables | {"clicks": clicks, "sums": pd.concat(sums)}


def _merged(parts: list[batch.Tables]) -> batch.Tables:
    names = {name for part in parts for name in part}
    tables = {
        name: pd.concat([p[name] for p in parts if name in p], ignore_index=True) for name in names
    }
    if "sums" in tables:
        tables["sums"] = (
            tables["sums"]
            .groupby([k for k in ("site", "hour", "what") if k in tables["sums"]])
            .sum(skipna=False)
            .copy()
            .reset_index()
        )
        examples = tables["examples"]
        groups = examples.groupby([k for k in ("site", "hour") if k in examples])["hour"]
        tables["examples"] = examples[
            groups.cumcount() % -(-groups.transform("size") // EXAMPLES_PER_HOUR) == 0
        ]
    return tables


def _joined(
    sites: list[str], results: list[batch.Tables], problems: Sequence[batch.Problem]
) -> Detection:
    tables = _merged(
        [
            {name: table.assign(site=site) for name, table in result.items()}
            for site, result in zip(sites, results, strict=True)
        ]
    )
    reported = [
        tables[name].drop(columns="site").drop_duplicates(["file", "what"])
        for name in ("failures", "notes")
        if name in tables
    ]
    clicks = tables.get(
        "clicks", pd.DataFrame(columns=[*CLICK_COLUMNS, "site"]).astype({"time": "M8[ns]"})
    )
    clicks = clicks.sort_values(["site", "time"], ignore_index=True)
    clicks["ici_s"] = clicks.groupby(["site", "file"])["time"].diff().dt.total_seconds()
    return Detection(
        clicks,
        tables.get("sums", pd.DataFrame()),
        tables.get("examples", pd.DataFrame()),
        tables["effort"],
        int(tables["triggers"]["n"].sum()) if "triggers" in tables else 0,
        [*problems, *(batch.Problem(*row) for table in reported for row in table.to_numpy())],
    )

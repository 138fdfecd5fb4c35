"""A folder of recordings as a timeline: sites, start times, duplicates and unbroken chains."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cetalab import batch
from cetalab.audio import files, times
from cetalab.audio.files import AudioFile
from cetalab.batch import Problem

CONTIGUOUS_S, TONES_S = 2, 3
UNDATED = "undated"


@dataclass(frozen=True)
class Chain:
    """Files that follow one another without a break: rows of `Inventory.table`."""

    rows: pd.DataFrame

    @cached_property
    def files(self) -> list[AudioFile]:
        return self.rows["audio"].tolist()

    @cached_property
    def edges(self) -> np.ndarray:
        """The frame of the chain at which each file begins, and then its end."""
        return np.cumsum([0, *(file.n_frames for file in self.files)])

    def parts(self, start: int, stop: int) -> Iterator[tuple[int, int, int]]:
        """Each file's number, and its own first and last frame, between two frames of the chain."""
        for i in range(
            np.searchsorted(self.edges, start, "right") - 1, np.searchsorted(self.edges[:-1], stop)
        ):
            yield (
                i,
                int(max(start - self.edges[i], 0)),
                int(min(stop, self.edges[i + 1]) - self.edges[i]),
            )

    def file_of(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The file that holds each frame of the chain, and the frame within it."""
        number = np.searchsorted(self.edges[:-1], frames, "right") - 1
        return number, frames - self.edges[number]


@dataclass(frozen=True)
class Inventory:
    """``table`` has a row for each file that is used, in order of site and time.

    ``skip_s`` is its first seconds that do not count: calibration tones, or an overlap.
    """

    table: pd.DataFrame
    problems: list[Problem]

    def chains(self) -> list[Chain]:
        return [Chain(rows) for _, rows in self.table.groupby("chain")]

    def summary(self) -> pd.DataFrame:
        """For each site: its files, first and last time, clock, rates, hours and gaps."""
        table = self.table.assign(
            end=self.table["start"] + pd.to_timedelta(self.table["seconds"], "s").dt.round("s")
        )
        return table.groupby("site").agg(
            files=("path", "size"),
            first=("start", "min"),
            last=("end", "max"),
            clock=("clock", lambda clocks: ", ".join(sorted(set(clocks)))),
            rate_hz=("rate_hz", lambda rates: ", ".join(map(str, sorted(set(rates))))),
            hours=("seconds", lambda seconds: seconds.sum() / 3600),
            gaps=("chain", lambda chains: chains.nunique() - 1),
        )


def take_inventory(
    path: str | Path,
    *,
    time_pattern: str | None = None,
    utc_offset_h: float | None = None,
    skip_start_s: float | None = None,
    check: Callable[[AudioFile], None] | None = None,
) -> Inventory:
    """Survey a file or folder of recordings.

    A start comes from the name less ``utc_offset_h`` if that is given, else from a SoundTrap log,
    else from the name as it stands: the ``clock`` is then "recorder", not "UTC". With the
    ``time_pattern`` "undated", each file is its own site and begins in 1970. ``skip_start_s``
    defaults to 3 where a log tells of tones. ``check`` may refuse an `AudioFile` by raising.
    """
    root = Path(path).expanduser()

    def describe(path: Path) -> dict[str, Any]:
        audio, log = files.scan(path), times.soundtrap_log(path)
        if check:
            check(audio)
        notes = [
            audio.note,
            f"Its log counts {log.dropped_s:g} s of dropped samples." * bool(log.dropped_s),
        ]
        start, clock, recorder = _start(path, log, time_pattern, utc_offset_h, notes)
        middle = audio.n_frames // 2
        return {
            "path": str(path),
            "folder": site_folder(path, root),
            "recorder": recorder,
            "start": start,
            "clock": clock,
            "seconds": audio.seconds,
            "rate_hz": audio.rate_hz,
            "skip_s": TONES_S * log.has_tones if skip_start_s is None else skip_start_s,
            "audio": audio,
            "middle": middle,
            "notes": " ".join(filter(None, notes)),
        }

    paths = batch.find_files(root, files.SUFFIXES)
    unpacked = {path.stem for path in paths if path.suffix.lower() != ".sud"}
    packed = [path for path in paths if path.suffix.lower() == ".sud" and path.stem in unpacked]
    found, problems = batch.survey(
        describe, [path for path in paths if path not in set(packed)] if packed else paths
    )
    problems += [Problem(str(path), "It is also here unpacked.", "skipped", 0) for path in packed]
    table = _without_copies(pd.DataFrame(found.values()).sort_values(["start", "path"]), problems)
    problems += [Problem(row.path, row.notes, "used") for row in table.itertuples() if row.notes]
    return Inventory(_chained(with_sites(table, root), problems), problems)


def with_sites(table: pd.DataFrame, root: Path) -> pd.DataFrame:
    """Name each file's site by its folder, and by its recorder if the folder holds several."""
    needs_recorder = (table.groupby("folder")["recorder"].transform("nunique") > 1) | (
        table["folder"] == ""
    )
    site = (table["folder"] + " " + table["recorder"].where(needs_recorder, "")).str.strip()
    return table.assign(site=site.replace("", root.resolve().stem)).sort_values(
        ["site", "start"], ignore_index=True
    )


def site_folder(path: Path, root: Path) -> str:
    """The folders between root and file, less those named for a date or a format."""
    parts = path.relative_to(root).parts[:-1] if root.is_dir() else ()
    is_generic = re.compile(r"(?i)[\d\-_. ]{1,2}|(19|20)\d\d[\d\-_. ]*|wav|flac|sud|audio|data")
    return " ".join(part for part in parts if not is_generic.fullmatch(part))


def _start(
    path: Path, log: times.Log, pattern: str | None, utc_offset_h: float | None, notes: list[str]
) -> tuple[pd.Timestamp, str, str]:
    if pattern == UNDATED:
        return pd.Timestamp(0), UNDATED, path.stem
    try:
        stamp = times.stamp_in(path.stem, pattern)
    except ValueError:
        if log.start_utc is None:
            raise
        return log.start_utc, "UTC", ""
    if stamp.is_utc:
        return stamp.time, "UTC", stamp.recorder
    start = stamp.time - pd.Timedelta(hours=utc_offset_h or 0)
    if log.start_utc is not None:
        # A name in local time differs by whole quarters of an hour, which needs no remark.
        apart_s = (start - log.start_utc).total_seconds()
        if abs(apart_s if utc_offset_h is not None else (apart_s + 450) % 900 - 450) > CONTIGUOUS_S:
            notes.append(f"Its name and its log differ by {apart_s:.0f} s.")
        if utc_offset_h is None:
            return log.start_utc, "UTC", stamp.recorder
    return start, "recorder" if utc_offset_h is None else "UTC", stamp.recorder


def _without_copies(table: pd.DataFrame, problems: list[Problem]) -> pd.DataFrame:
    """Files with one name and the same samples are one recording, in whatever folder or format."""
    names = table["path"].map(lambda path: Path(path).stem)
    suspects = table[table.assign(name=names).duplicated(["name", "middle"], keep=False)]
    first_with: dict[tuple[str, bytes], str] = {}
    for row in suspects.itertuples():
        try:
            samples = row.audio.read(row.middle, row.middle + 4096).tobytes()
        except ValueError:  # damaged, which is reported when it is read for good
            continue
        if (first := first_with.setdefault((names[row.Index], samples), row.path)) != row.path:
            problems.append(Problem(row.path, f"It is a copy of {first}.", "skipped", 0))
            table = table.drop(row.Index)
    return table.drop(columns="middle")


def _chained(table: pd.DataFrame, problems: list[Problem]) -> pd.DataFrame:
    end = (table["start"] + pd.to_timedelta(table["seconds"], "s")).groupby(table["site"]).cummax()
    gap_s = (table["start"] - end.groupby(table["site"]).shift()).dt.total_seconds()
    for row in table[gap_s < -CONTIGUOUS_S].itertuples():
        problems.append(
            Problem(
                row.path,
                f"It overlaps the one before by {-gap_s[row.Index]:.0f} s.",
                "used once",
                0,
            )
        )
    kind = table["audio"].map(lambda audio: (audio.rate_hz, audio.n_channels))
    follows = (gap_s.abs() <= CONTIGUOUS_S) & (kind == kind.shift())
    skip_s = np.maximum(table["skip_s"], (-gap_s).where(gap_s < -CONTIGUOUS_S, 0))
    return table.assign(chain=(~follows).cumsum(), skip_s=skip_s).drop(
        columns=["folder", "recorder", "notes"]
    )

"""A folder of recordings as a timeline: sites, start times, duplicates and unbroken chains."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cetalab.audio import sound, times
from cetalab.audio.copies import without_copies
from cetalab.audio.sound import AudioFile
from cetalab.errors import InputError
from cetalab.files import Problem, absolute, find_files, survey
from cetalab.inventory import CONTIGUOUS_S, UNDATED, UTC, Inventory, gaps_s, overlaps_s

TONES_S = 3
FORMAT = re.compile(r"(?i)wav|flac|sud|audio|data")
DATE = re.compile(r"[\d\-_. ]{1,2}|(19|20)\d\d[\d\-_. ]*")


def take_inventory(
    path: str | Path,
    *,
    time_pattern: str | None = None,
    utc_offset_h: float | None = None,
    skip_start_s: float | None = None,
    channel: int = 1,
    check: Callable[[AudioFile], None] | None = None,
) -> Inventory:
    """Survey a file or folder of recordings, in order of site and time.

    A start comes from the name less ``utc_offset_h`` if that is given, else from a SoundTrap log,
    else from the name as it stands: the ``clock`` is then "recorder", not "UTC". With the
    ``time_pattern`` "undated", each file is its own site and begins in 1970. ``skip_start_s``
    defaults to 3 where a log tells of tones. ``check`` may refuse an `AudioFile` by raising.
    """
    root = absolute(path)

    def describe(file: AudioFile, notes: list[str]) -> dict[str, Any]:
        if check:
            check(file)
        log = times.soundtrap_log(file.path)
        notes += [f"Its log counts {log.dropped_s:g} s of dropped samples."] * bool(log.dropped_s)
        start, clock, recorder = start_of(file.path, log, time_pattern, utc_offset_h, notes)
        skip_s = TONES_S * log.has_tones if skip_start_s is None else skip_start_s
        return {"recorder": recorder, "start": start, "clock": clock, "skip_s": skip_s}

    table, problems = survey_sound(root, describe, channel=channel)
    table = _on_one_clock(with_sites(table, root), time_pattern, problems)
    table = table.sort_values(["site", "start", "path"], ignore_index=True)
    return Inventory(_chained(table, problems), problems)


def survey_sound(
    root: Path, describe: Callable[[AudioFile, list[str]], dict[str, Any]], *, channel: int
) -> tuple[pd.DataFrame, list[Problem]]:
    """A row for each recording, copies apart, with what ``describe`` says and notes of it."""

    def row(path: Path) -> dict[str, Any]:
        file = sound.scan(path)
        file.check_channel(channel)
        notes = [file.note] * bool(file.note)
        return describe(file, notes) | {
            "path": str(path),
            "folder": site_folder(path, root),
            "seconds": file.seconds,
            "rate_hz": file.rate_hz,
            "audio": file,
            "notes": " ".join(notes),
        }

    paths = find_files(root, sound.SUFFIXES)
    unpacked = {path.stem for path in paths if path.suffix.lower() != ".sud"}
    packed = {path for path in paths if path.suffix.lower() == ".sud" and path.stem in unpacked}
    found, problems = survey(row, [path for path in paths if path not in packed])
    problems += [Problem(str(p), "It is also here unpacked.", "skipped", 0) for p in sorted(packed)]
    table = without_copies(pd.DataFrame(found.values()), problems)
    problems += [Problem(row.path, row.notes, "used") for row in table.itertuples() if row.notes]
    return table.drop(columns="notes"), problems


def with_sites(table: pd.DataFrame, root: Path) -> pd.DataFrame:
    """Name each file's site by its folder, and by its recorder if the folder holds several.

    Folders with a number for a name are sites after all if they recorded at the same time.
    """
    whole = table["path"].map(lambda path: site_folder(Path(path), root, with_dates=True))
    ordered = table.assign(whole=whole).sort_values("start")
    before = ordered.groupby(["folder", "recorder"])[["start", "seconds", "whole"]].shift()
    is_early = (ordered["start"] - before["start"]).dt.total_seconds() < before["seconds"] / 2
    shared = ordered.loc[is_early & (before["whole"] != ordered["whole"]), "folder"]
    folder = whole.where(table["folder"].isin(shared), table["folder"])
    needs_recorder = (table["recorder"].groupby(folder).transform("nunique") > 1) | (folder == "")
    site = (folder + " " + table["recorder"].where(needs_recorder, "")).str.strip()
    return table.assign(site=site.replace("", root.resolve().stem))


def site_folder(path: Path, root: Path, *, with_dates: bool = False) -> str:
    """The folders between root and file, less those named for a format, or for a date."""
    parts = [part for part in path.parts[len(root.parts) : -1] if not FORMAT.fullmatch(part)]
    return " ".join(part for part in parts if with_dates or not DATE.fullmatch(part))


def _on_one_clock(
    table: pd.DataFrame, pattern: str | None, problems: list[Problem]
) -> pd.DataFrame:
    """A file that has lost its log takes the offset from name to UTC that its site's logs show."""
    for site, files in table[table.groupby("site")["clock"].transform("nunique") > 1].groupby(
        "site"
    ):
        offsets, lacking = set(), files.index[files["clock"] != UTC]
        for row in files.drop(lacking).itertuples():
            with suppress(InputError):
                offsets.add(
                    (times.stamp_in(row.audio.path.stem, pattern).time - row.start).round("15min")
                )
        if len(offsets) != 1:
            raise InputError(
                f"At {site}, some files have a time in UTC and others only the time in their name, "
                f"such as {files.at[lacking[0], 'path']}. Set utc_offset_h."
            )
        table.loc[lacking, "start"] -= offsets.pop()
        table.loc[lacking, "clock"] = UTC
        what = "It has no log, so its time is shifted as the site's other logs show."
        problems += [Problem(path, what, "used") for path in table.loc[lacking, "path"]]
    return table


def start_of(
    path: Path, log: times.Log, pattern: str | None, utc_offset_h: float | None, notes: list[str]
) -> tuple[pd.Timestamp, str, str]:
    """A file's start, the clock that it is on, and its recorder's name."""
    if pattern == UNDATED:
        return pd.Timestamp(0), UNDATED, path.stem
    try:
        stamp = times.stamp_in(path.stem, pattern)
    except ValueError:
        if log.start_utc is None:
            raise
        return log.start_utc, UTC, ""
    if stamp.is_utc:
        return stamp.time, UTC, stamp.recorder
    start = stamp.time - pd.Timedelta(hours=utc_offset_h or 0)
    if log.start_utc is not None:
        # A name in local time differs by whole quarters of an hour, which needs no remark.
        apart_s = (start - log.start_utc).total_seconds()
        if abs(apart_s if utc_offset_h is not None else (apart_s + 450) % 900 - 450) > CONTIGUOUS_S:
            notes.append(f"Its name and its log differ by {apart_s:.0f} s.")
        if utc_offset_h is None:
            return log.start_utc, UTC, stamp.recorder
    return start, "recorder" if utc_offset_h is None else UTC, stamp.recorder


def _chained(table: pd.DataFrame, problems: list[Problem]) -> pd.DataFrame:
    gap_s = gaps_s(table, "site")
    kind = table["audio"].map(lambda audio: (audio.rate_hz, audio.n_channels))
    follows = (gap_s.abs() <= CONTIGUOUS_S) & (kind == kind.shift())
    skip_s = np.maximum(table["skip_s"], overlaps_s(table, problems))
    return table.assign(chain=(~follows).cumsum(), skip_s=skip_s).drop(
        columns=["folder", "recorder"]
    )

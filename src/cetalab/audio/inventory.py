"""A folder of recordings as a timeline: sites, start times, duplicates and unbroken chains."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cetalab.audio import names, sound, times
from cetalab.audio.copies import repeats, without_copies
from cetalab.audio.site_table import rows_for, with_site_table
from cetalab.audio.sites import set_apart, site_folder, with_recorders, with_sites
from cetalab.audio.sound import AudioFile
from cetalab.errors import InputError
from cetalab.io.files import Problem, absolute, find_files, survey
from cetalab.io.inventory import CONTIGUOUS_S, RECORDER, UNDATED, UTC, Inventory, gaps_s, overlaps_s

TONES_S = 3
TABLE = ["site", "path", "start", "seconds", "clock", "rate_hz", "audio"]


def take_inventory(
    path: str | Path,
    *,
    time_pattern: str | None = None,
    utc_offset_h: float | None = None,
    sites: pd.DataFrame | None = None,
    skip_start_s: float | None = None,
    channel: int = 1,
    check: Callable[[AudioFile], None] | None = None,
) -> Inventory:
    """Survey a file or folder of recordings, in order of site and time.

    A start comes from a name that states its zone; else from the name less ``utc_offset_h``, if
    that is given; else from a SoundTrap's log, or a header with a zone; else from the name as it
    stands, and the ``clock`` is then "recorder", not "UTC". With the ``time_pattern`` "undated",
    each file is its own site and begins in 1970. ``skip_start_s`` defaults to 3 where a log tells
    of tones. ``check`` may refuse an `AudioFile` by raising.

    ``sites`` is a table from `read_sites`. A site's ``utc_offset_h`` there applies to those of its
    files that state no zone themselves.
    """
    root = absolute(path)
    pattern = None if time_pattern == UNDATED else time_pattern
    check_clock(time_pattern, utc_offset_h, sites)
    if not (skip_start_s or 0) >= 0:
        raise InputError(f"skip_start_s must be 0 or more, not {skip_start_s}.")

    def describe(file: AudioFile, notes: list[str], *, minus_is_zone: bool) -> dict[str, Any]:
        if check:
            check(file)
        log = times.soundtrap_log(file.path)
        if log.dropped_s:
            notes.append(f"Its log counts {log.dropped_s:g} s of dropped samples.")
        timing = times.timing_of(
            file,
            log,
            notes,
            pattern=time_pattern,
            utc_offset_h=utc_offset_h,
            minus_is_zone=minus_is_zone,
        )
        tones_s = TONES_S if log.has_tones else 0
        skip_s = tones_s if skip_start_s is None else skip_start_s
        if skip_s >= file.seconds:
            notes.append(f"It is not searched, since skip_start_s ({skip_s:g} s) covers all of it.")
        return timing._asdict() | {"skip_s": skip_s}

    table, problems = survey_sound(root, partial(describe, minus_is_zone=True), channel=channel)
    if _has_numbers_like_zones(table):
        again = partial(describe, minus_is_zone=False)
        table, problems = survey_sound(root, again, channel=channel)
    if pattern:
        _check_tells_apart(table, pattern)
    table = with_sites(with_recorders(table, channel=channel), root)
    if sites is not None:
        table = in_sites_zones(table, sites)
    table = _on_one_clock(table, problems).sort_values(["site", "start", "path"])
    table = set_apart(table, problems, channel=channel)
    table = table.sort_values(["site", "start", "path"], ignore_index=True)

    pieces = _chained(pieces_of(table[[*TABLE, "skip_s"]]), problems, channel)
    heard_s = (pieces["seconds"] - pieces["skip_s"]).clip(lower=0)
    by_file = pieces.assign(heard_s=heard_s).groupby("path")
    unheard_s = table["seconds"] - table["path"].map(by_file["heard_s"].sum())
    table = table[TABLE].assign(
        skip_s=np.maximum(table["skip_s"], unheard_s),
        chain=table["path"].map(by_file["chain"].first()),
    )
    return with_what_is_known(Inventory(table, problems, pieces=pieces), sites, utc_offset_h)


def with_what_is_known(
    inventory: Inventory, sites: pd.DataFrame | None, utc_offset_h: float | None
) -> Inventory:
    """With each site's row of the user's table, and the offset that she gave for all."""
    inventory = with_site_table(inventory, sites)
    if utc_offset_h is None:
        return inventory
    return replace(inventory, sites=inventory.site_table().assign(utc_offset_h=utc_offset_h))


def check_clock(
    time_pattern: str | None, utc_offset_h: float | None, sites: pd.DataFrame | None
) -> None:
    """Refuse settings of the clock that cannot be used, or not together."""
    if time_pattern and time_pattern != UNDATED:
        names.check_pattern(time_pattern)
    if not -12 <= (utc_offset_h or 0) <= 14:
        raise InputError(f"utc_offset_h must be from -12 to 14 hours, not {utc_offset_h}.")
    if utc_offset_h is not None and sites is not None and sites["utc_offset_h"].notna().any():
        raise InputError("Give utc_offset_h as a parameter or in the table of sites, not as both.")


def survey_sound(
    root: Path, describe: Callable[[AudioFile, list[str]], dict[str, Any]], *, channel: int
) -> tuple[pd.DataFrame, list[Problem]]:
    """A row for each recording, copies apart, with what ``describe`` says and notes of it."""

    def row(path: Path) -> dict[str, Any]:
        file = sound.scan(path)
        file.check_channel(channel)
        notes = [file.note] if file.note else []
        return describe(file, notes) | {
            "path": str(path),
            "folder": site_folder(path, root),
            "seconds": file.seconds,
            "rate_hz": file.rate_hz,
            "audio": file,
            "notes": " ".join(notes),
        }

    paths = find_files(root, sound.SUFFIXES)
    packed = {path for path in paths if path.suffix.lower() in sound.PACKED}
    unpacked = {path.stem for path in paths if path not in packed}
    twins = {path for path in packed if path.stem in unpacked}
    found, problems = survey(row, [path for path in paths if path not in twins])
    problems += [Problem(str(p), "It is also here unpacked.", "skipped", 0) for p in sorted(twins)]
    table = pd.DataFrame(found.values()).astype({"start": "M8[ns]"})
    table = without_copies(table, problems, channel=channel)
    problems += [Problem(row.path, row.notes, "used") for row in table.itertuples() if row.notes]
    return table.drop(columns="notes"), problems


def pieces_of(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each unbroken piece of each file, with its ``first`` and ``stop`` frame there."""
    each = [file.pieces for file in table["audio"]]
    rows = table.loc[table.index.repeat(list(map(len, each)))].reset_index(drop=True)
    pieces = pd.DataFrame([piece for held in each for piece in held])
    rows = rows.assign(
        first=pieces["first"],
        stop=pieces["stop"],
        start=rows["start"] + pd.to_timedelta(pieces["after_s"], "s"),
        seconds=(pieces["stop"] - pieces["first"]) / rows["rate_hz"],
    )
    if "skip_s" in rows:
        rows["skip_s"] = (rows["skip_s"] - pieces["after_s"]).clip(0, rows["seconds"])
    return rows


def _has_numbers_like_zones(table: pd.DataFrame) -> bool:
    """Whether endings such as -0100 were read as zones where others, such as -0101, cannot be.

    Nor are they zones if one recorder has more of them than a winter's and a summer's.
    """
    is_numbered = table["tail"].str.match(r"-\d{4}(?!\d)")
    endings = table["path"].str.extract(r"\d(-\d{4})(?!\d)[^/\\]*$")[0]
    is_zone = endings.notna() & ~is_numbered & (table["clock"] == UTC)
    beside = table["folder"].isin(table.loc[is_numbered, "folder"])
    n_zones = endings.groupby([table["folder"], table["recorder"]]).transform("nunique")
    return bool((is_zone & (beside | (n_zones > 2))).any())


def _check_tells_apart(table: pd.DataFrame, pattern: str) -> None:
    """A pattern that stops short of the seconds must not leave part of the time unread."""
    if re.search("%[Ss]", pattern):
        return
    is_cut = table.duplicated(["folder", "recorder", "start"], keep=False)
    if re.search("%[HI]", pattern):  # files of one time may then be of two recorders
        is_cut &= table["tail"].str.match(r"\D?\d\d(?!\d)")
    for index, file in table["audio"].items():
        with suppress(InputError):
            whole = names.stamp_in(file.path.stem).time
            read = names.stamp_in(file.path.stem, pattern).time
            is_cut[index] |= whole.date() == read.date() and whole.replace(microsecond=0) > read
    if is_cut.any():
        name = table.loc[is_cut, "audio"].iloc[-1].path.name
        raise InputError(
            f"The time_pattern {pattern} reads only part of the time in {name}, so it cannot tell "
            "two times apart. Add %H, %M and %S as far as the names have them."
        )


def in_sites_zones(table: pd.DataFrame, sites: pd.DataFrame) -> pd.DataFrame:
    """Put the files that state no zone into UTC, where the table of sites has their offset."""
    rows, _ = rows_for(sites, table["site"])
    offset_h = table["site"].map(rows["utc_offset_h"]).where(table["clock"] == RECORDER).dropna()
    table.loc[offset_h.index, "start"] -= pd.to_timedelta(offset_h, "h")
    table.loc[offset_h.index, "clock"] = UTC
    return table


def _on_one_clock(table: pd.DataFrame, problems: list[Problem]) -> pd.DataFrame:
    """A file that has lost its log takes the offset from name to UTC that its site's logs show."""
    is_mixed = table.groupby("site")["clock"].transform("nunique") > 1
    for site, files in table[is_mixed].groupby("site"):
        offsets_s = files["logged_offset_s"].dropna().unique()
        lacking = files.index[files["clock"] != UTC]
        if len(offsets_s) != 1:
            raise InputError(
                f"At {site}, some files have a time in UTC and others only the time in their name, "
                f"such as {files.at[lacking[0], 'path']}. Set utc_offset_h."
            )
        table.loc[lacking, "start"] -= pd.Timedelta(seconds=offsets_s[0])
        table.loc[lacking, "clock"] = UTC
        what = "It has no log, so its time is shifted as the site's other logs show."
        problems += [Problem(path, what, "used") for path in table.loc[lacking, "path"]]
    return table


def _chained(pieces: pd.DataFrame, problems: list[Problem], channel: int) -> pd.DataFrame:
    """Number the runs of pieces that follow at once, and skip time that is recorded twice."""
    pieces = pieces.sort_values(["site", "start", "path"], ignore_index=True)
    kind = pieces["audio"].map(lambda audio: (audio.rate_hz, audio.n_channels))
    follows = (gaps_s(pieces, "site").abs() <= CONTIGUOUS_S) & (kind == kind.shift())
    follows &= pieces["first"] == 0  # a pause within a file is real, however short
    end = pieces["start"] + pd.to_timedelta(pieces["seconds"], "s")
    is_latest = end == end.groupby(pieces["site"]).cummax()
    latest_before = pieces.index.to_series().where(is_latest).ffill().shift()

    def is_repeat(index: int) -> bool:
        earlier, later = pieces.loc[[latest_before[index], index]].itertuples()
        return repeats(earlier, later, channel)

    skip_s = np.maximum(pieces["skip_s"], overlaps_s(pieces, problems, is_repeat=is_repeat))
    return pieces.assign(chain=(~follows).cumsum(), skip_s=skip_s)

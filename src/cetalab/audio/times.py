"""When a recording began: from its name, or from a SoundTrap's log."""

import re
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from cetalab.errors import InputError

# Tried in order.
PATTERNS = ["%Y%m%dT%H%M%SZ", "%Y%m%d_%H%M%S_%f", "%Y%m%d_%H%M%S", "%Y%m%d-%H%M%S", "%Y%m%dT%H%M%S"]
PATTERNS += ["%Y-%m-%d_%H-%M-%S", "%Y%m%d%H%M%S", "%y%m%d_%H%M%S", "%y%m%d-%H%M%S", "%y%m%d%H%M%S"]
CODES = {"Y": r"\d{4}", "f": r"\d{3}(?:\d{3})?", "j": r"\d{3}", "b": "[A-Za-z]{3}"}
EARLIEST_YEAR = 1990


class Stamp(NamedTuple):
    time: pd.Timestamp
    is_utc: bool
    recorder: str  # what comes before it in the name


class Log(NamedTuple):
    start_utc: pd.Timestamp | None = None
    has_tones: bool = False  # of calibration, at the start
    dropped_s: float = 0


def stamp_in(name: str, pattern: str | None = None) -> Stamp:
    """The time in a file's name, by a ``strptime`` pattern or by those of common recorders.

    Examples
    --------
    >>> stamp = stamp_in("67416073.190805120000")
    >>> str(stamp.time), stamp.recorder
    ('2019-08-05 12:00:00', '67416073')
    """
    for each in [pattern] if pattern else PATTERNS:
        digits = re.sub(r"%(.)", lambda code: CODES.get(code[1], r"\d\d"), re.escape(each))
        matches = list(re.finditer(rf"(?<!\d){digits}(?!\d)", name))
        # Of two times, the first is the start; but a serial number can pass for a SoundTrap's.
        for match in matches[:: -1 if each == PATTERNS[-1] else 1]:
            try:
                time = datetime.strptime(match[0], each)
            except ValueError:
                continue
            if pattern or EARLIEST_YEAR <= time.year <= datetime.now().year + 1:
                return Stamp(
                    pd.Timestamp(time), each.endswith("Z"), name[: match.start()].strip("._- ")
                )
    raise InputError(
        f"There is no time from {EARLIEST_YEAR} to now in the name {name!r}. Set time_pattern, "
        "such as "
        "%d%m%Y_%H%M, or to undated if the files have no times."
    )


def soundtrap_log(audio: Path) -> Log:
    """What the log beside a recording says, if there is one.

    Real logs hold NUL bytes, which XML parsers refuse, so this reads them as text.
    """
    path = audio.with_suffix(".log.xml")
    if not path.is_file():
        return Log()
    text = path.read_bytes().replace(b"\0", b"").decode("latin-1").upper()
    events = re.findall(r'<PROC_EVENT ID="(\d+)">\s*<WAVFILEHANDLER (\w+)="([^"]*)"', text)
    # The on-board click detector logs a second stream, with other times and counts.
    streams = re.findall(r'<CFG ID="(\d+)"(?:(?!</CFG>).)*?<SUFFIX>\s*WAV\s*<', text, re.DOTALL)
    own = [event for event in events if event[0] in streams] or events
    values = {name: value for _, name, value in reversed(own)}
    stated = values.get("SAMPLINGSTARTTIMEUTC", "").removesuffix(" GMT")
    start = pd.to_datetime(stated, format="ISO8601", errors="coerce")
    subsecond = pd.Timedelta(
        microseconds=int(re.sub(r"\D", "", values.get("SAMPLINGSTARTTIMESUBS", "")) or 0)
    )
    dropped_us = sum(map(int, re.findall(r"SAMPLING GAP (\d+) US", text)))
    return Log(
        None if pd.isna(start) else start.tz_localize(None) + subsecond,
        'CAL="1"' in text,
        dropped_us / 1e6,
    )

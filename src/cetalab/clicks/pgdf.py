"""PAMGuard's binary files of clicks (module version 4)."""

import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cetalab.clicks.clips import Clips
from cetalab.errors import InputError

MODULE_HEADER, FILE_FOOTER, CLICK, OLDEST_VERSION = -3, -2, 1000, 4
# The fields that follow a click's flags, in order, if their flag is set.
OPTIONAL = {0x2: "q", 0x4: "i", 0x8: "q", 0x10: "q", 0x20: "i", 0x40: "ff", 0x80: "f", 0x100: None}
OPTIONAL |= {0x400: "i", 0x800: "f", 0x1000: "f", 0x2000: "f"}
COLUMNS = ["uid", "time", "start_sample", "n_samples", "n_channels", "click_type", "max_abs"]
LATEST_MS, LONGEST_MS = 4e12, 4e10  # the year 2096; over a year
MOST_BYTES = 2e9
OBJECT = struct.Struct(">ii")  # its length and kind


class ClickFile(NamedTuple):
    clicks: pd.DataFrame
    channels: list[Clips]  # the first two; a click that has only one gives it twice
    start: pd.Timestamp  # UTC
    end: pd.Timestamp


class _Cursor:
    def __init__(self, data: bytes | memoryview) -> None:
        self.data, self.at = data, 0

    def take(self, layout: str) -> tuple[Any, ...]:
        values = struct.unpack_from(">" + layout, self.data, self.at)
        self.at += struct.calcsize(">" + layout)
        return values

    def counted(self, count: str, size: int = 1) -> bytes:
        """A count, and then that many items."""
        return self.take(f"{self.take(count)[0] * size}s")[0]


def read_pgdf(path: str | Path, *, sample_rate_hz: float) -> pd.DataFrame:
    """A row for each click: ``uid``, UTC ``time``, ``start_sample``, ``n_samples``, ``click_type``.

    The type is the one that PAMGuard stored. The file does not hold its sampling rate, which
    gives ``start_s`` and is checked against the clicks' own times.
    """
    clicks = read_click_file(path).clicks
    check_rate(clicks, sample_rate_hz, Path(path).name)
    return clicks.assign(start_s=clicks["start_sample"] / sample_rate_hz)


def check_rate(clicks: pd.DataFrame, sample_rate_hz: float, source: str) -> None:
    if not sample_rate_hz >= 1000:
        raise InputError(f"sample_rate_hz is in hertz, such as 144000, not {sample_rate_hz}.")
    steps = clicks[["start_sample", "time"]].diff()
    seconds = steps["time"].dt.total_seconds()
    implied = (steps["start_sample"] / seconds)[(seconds > 0.02) & (steps["start_sample"] > 0)]
    if len(implied) and abs(implied.median() / sample_rate_hz - 1) > 0.1:
        raise InputError(
            f"The clicks in {source} imply about {implied.median():.0f} samples a second, not "
            f"{sample_rate_hz:g}."
        )


def read_times(path: Path) -> tuple[pd.Timestamp, pd.Timestamp, int]:
    """A file's start and end, and a checksum, without the cost of its clicks."""
    raw = _contents(path)
    return *_walk(raw, path.name, lambda _: None), zlib.crc32(raw)


def read_click_file(path: str | Path) -> ClickFile:
    path, rows, waves = Path(path).expanduser(), [], []

    def keep(body: memoryview) -> None:
        row, wave = _click(_Cursor(body))
        rows.append(row)
        waves.append(wave)

    start, end = _walk(_contents(path), path.name, keep)
    clicks = pd.DataFrame(rows, columns=COLUMNS).astype(
        dict.fromkeys(COLUMNS[:-1], "int64") | {"max_abs": float}
    )
    clicks["time"] = pd.to_datetime(clicks["time"], unit="ms")
    channels = [Clips.of([wave[min(i, len(wave) - 1)] for wave in waves]) for i in (0, 1)]
    return ClickFile(clicks, channels, start, end)


def _contents(path: Path) -> memoryview:
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}.")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(
            f"{path.name} is over the limit of 2 GB. Have PAMGuard write hourly files."
        )
    return memoryview(path.read_bytes())


def _walk(
    raw: memoryview, name: str, on_click: Callable[[memoryview], None]
) -> tuple[pd.Timestamp, pd.Timestamp]:
    """Go through a file's objects, and return its start and end."""
    file, end_ms, n_clicks = _Cursor(raw), None, 0
    try:
        _, _, _, magic = file.take("iii12s")  # the length here is 4 too small to seek by
        if magic != b"PAMGUARDDATA":
            raise InputError(f"{name} is not a PAMGuard binary file.")
        file.counted("H"), file.counted("H")
        start_ms, _, _ = file.take("qqq")
        module, _, stream = (file.counted("H").decode("latin-1") for _ in range(3))
        if (module, stream) != ("Click Detector", "Clicks"):
            raise InputError(
                f"{name} holds the {stream!r} of a {module!r}, not a Click Detector's clicks."
            )
        file.counted("i")
        at = file.at
        while end_ms is None:
            length, kind = OBJECT.unpack_from(raw, at)
            if not OBJECT.size <= length <= len(raw) - at:
                raise struct.error("an object runs past the end")
            body, at = raw[at + OBJECT.size : at + length], at + length
            if kind == CLICK:
                on_click(body)
                n_clicks += 1
            elif kind == MODULE_HEADER and (version := _Cursor(body).take("i")[0]) < OLDEST_VERSION:
                raise InputError(
                    f"{name} is from version {version} of the click module. Convert it with "
                    "PAMGuard 2."
                )
            elif kind == FILE_FOOTER:
                end_ms = _Cursor(body).take("iq")[1]
        if not (
            min(start_ms, end_ms) >= 0
            and end_ms - start_ms < LONGEST_MS
            and max(start_ms, end_ms) < LATEST_MS
        ):
            raise struct.error("a time is out of range")
    except struct.error as error:
        raise InputError(f"{name} is cut short or damaged, after {n_clicks} clicks.") from error
    return pd.Timestamp(start_ms, unit="ms"), pd.Timestamp(max(start_ms, end_ms), unit="ms")


def _click(body: _Cursor) -> tuple[tuple[Any, ...], np.ndarray]:
    time_ms, flags = body.take("qH")
    fields: dict[int, Any] = {
        flag: body.take(layout)[0] if layout else body.counted("h", 4)
        for flag, layout in OPTIONAL.items()
        if flags & flag
    }
    _, _, click_type, _ = body.take("iihi")
    body.counted("h", 4), body.counted("h", 4)  # angles and their errors
    n_samples, n_channels, (scale,) = (
        fields.get(0x20, 0),
        int(fields.get(0x4, 0) & 0xFFFFFFFF).bit_count(),
        body.take("f"),
    )
    if not (n_samples > 0 and n_channels and 0 <= scale < 1e6 and 0 <= time_ms < LATEST_MS):
        raise struct.error("a click has no waveform, or no time")
    wave = np.frombuffer(body.take(f"{n_channels * n_samples}s")[0], np.int8).reshape(
        n_channels, -1
    )
    return (
        fields.get(0x8, 0),
        time_ms,
        fields.get(0x10, 0),
        n_samples,
        n_channels,
        click_type,
        scale,
    ), wave[:2] * (scale / 127)

"""Read one sound file, even one whose header a dying recorder never finished."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from cetalab.errors import InputError
from cetalab.files import check_claim

SUFFIXES = {".wav", ".flac", ".aif", ".aiff", ".w64", ".rf64", ".sud"}
BYTES = {"PCM_U8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
SALVAGED = 2**13  # frames at a time, up to the damage in a block that failed
UNKNOWN_LENGTH, FASTEST_HZ = 2**62, 10_000_000


@dataclass(frozen=True)
class AudioFile:
    path: Path
    rate_hz: int
    n_frames: int
    n_channels: int
    subtype: str
    raw_from: int | None = None  # the byte at which samples begin, where the header is wrong
    note: str = ""

    @property
    def seconds(self) -> float:
        return self.n_frames / self.rate_hz

    def check_channel(self, channel: int) -> None:
        if not 1 <= channel <= self.n_channels:
            raise InputError(
                f"{self.path.name} has no channel {channel}; they are 1 to {self.n_channels}."
            )

    def blocks(
        self, start: int, stop: int, *, channel: int = 1, size: int = 2**16
    ) -> Iterator[np.ndarray]:
        """One channel, counted from 1. 16-bit sound stays int16; all else is float."""
        self.check_channel(channel)
        dtype = "int16" if self.subtype == "PCM_16" else "float64"
        with self._open() as file:
            if start:
                file.seek(start)
            for at in range(start, stop, size):
                try:
                    block = file.read(wanted := min(size, stop - at), dtype, always_2d=True)
                except soundfile.LibsndfileError:
                    if size <= SALVAGED:
                        raise
                    yield from self.blocks(at, stop, channel=channel, size=SALVAGED)
                    return
                samples = np.ascontiguousarray(block[:, channel - 1])
                is_spoilt = self.subtype in ("FLOAT", "DOUBLE") and not np.isfinite(samples).all()
                yield np.nan_to_num(samples, posinf=0, neginf=0) if is_spoilt else samples
                if len(block) < wanted:
                    raise EOFError("it ends before its header says")

    def read(self, start: int, stop: int, *, channel: int = 1) -> np.ndarray:
        """Those frames as floats, with silence where they lie outside the file."""
        first, last = (min(max(frame, 0), self.n_frames) for frame in (start, stop))
        samples = np.zeros(stop - start, np.float32)
        try:
            for block in self.blocks(first, last, channel=channel, size=max(last - first, 1)):
                samples[first - start :][: len(block)] = block * np.float32(full_scale(block))
                first += len(block)
        except (soundfile.LibsndfileError, EOFError) as error:
            raise InputError(
                f"{self.path.name} is damaged near {first / self.rate_hz:.1f} s: {error}."
            ) from error
        return samples

    @contextmanager
    def _open(self) -> Iterator[soundfile.SoundFile]:
        if self.raw_from is None:
            with soundfile.SoundFile(self.path) as file:
                yield file
        else:
            with (
                _From(self.path, self.raw_from) as raw,
                soundfile.SoundFile(
                    raw, "r", self.rate_hz, self.n_channels, self.subtype, "LITTLE", "RAW"
                ) as file,
            ):
                yield file


def full_scale(block: np.ndarray) -> float:
    """What brings a block of `AudioFile.blocks` to a full scale of 1."""
    return 1 / 32768 if block.dtype == np.int16 else 1.0


def scan(path: str | Path) -> AudioFile:
    """A file's rate and true length, from its header and its size."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}.")
    if path.suffix.lower() == ".sud":
        raise InputError(
            f"{path.name} is a SoundTrap's compressed file. Unpack it to WAV, and keep its "
            ".log.xml."
        )
    try:
        info = soundfile.info(path)
    except soundfile.LibsndfileError as error:
        raise InputError(
            f"{path.name} is not a sound file that can be read: {error.error_string}"
        ) from error
    n_frames, raw_from, note = info.frames, None, ""
    if n_frames > UNKNOWN_LENGTH:
        raise InputError(
            f"{path.name} does not state its length. Encode it again, or unpack it to WAV."
        )
    check_claim(path, n_frames * info.channels)
    if info.samplerate > FASTEST_HZ:
        raise InputError(
            f"{path.name} claims {info.samplerate:,} samples a second; the limit is {FASTEST_HZ:,}."
        )
    if info.format in ("WAV", "WAVEX") and info.subtype in BYTES:
        begins, stated, is_whole = _data_chunk(path)
        held = (path.stat().st_size - begins) // (info.channels * BYTES[info.subtype])
        if not is_whole and held > n_frames:
            n_frames, raw_from = held, begins
            note = (
                f"Its header says {info.duration:.1f} s; it holds {held / info.samplerate:.1f} s."
            )
        elif begins + stated > path.stat().st_size and stated != 0xFFFFFFFF:
            note = f"It is cut short, at {info.duration:.1f} s."
    if not n_frames:
        raise InputError(f"{path.name} holds no sound.")
    return AudioFile(path, info.samplerate, n_frames, info.channels, info.subtype, raw_from, note)


def _data_chunk(path: Path) -> tuple[int, int, bool]:
    """Where a WAV's samples begin, their stated bytes, and if only whole chunks follow them."""
    size, at, data = path.stat().st_size, 12, (0, 0)
    with path.open("rb") as file:
        while at + 8 <= size:
            file.seek(at)
            name, length = struct.unpack("<4sI", file.read(8))
            if name == b"harp" and _is_duty_cycled(file.read(length)):
                raise InputError(
                    f"{path.name} joins pieces of a HARP's duty cycle, so its times would be "
                    "wrong. Split it into a file for each piece."
                )
            if data[0] and not (all(32 <= c < 127 for c in name) and at + 8 + length <= size):
                return *data, False
            if name == b"data" and not data[0]:
                data = at + 8, length
            at += 8 + length + length % 2
    return *data, True


def _is_duty_cycled(harp: bytes) -> bool:
    """Whether it lists several pieces. We hold no real x.wav to check their times on."""
    header_bytes, piece_bytes = 56, 32
    return len(harp) > header_bytes + piece_bytes


class _From(io.FileIO):
    """A file that seems to begin at some byte."""

    def __init__(self, path: Path, first: int) -> None:
        super().__init__(path)
        self._first = first
        super().seek(first)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return super().seek(offset + self._first * (whence == io.SEEK_SET), whence) - self._first

    def tell(self) -> int:
        return super().tell() - self._first

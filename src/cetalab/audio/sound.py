"""Read one sound file, even one whose header a dying recorder never finished."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile

from cetalab.audio import chunks, headers
from cetalab.audio.headers import Header, Piece
from cetalab.errors import InputError
from cetalab.io.files import check_claim

# Recorders' own compressed formats, and what to do with each.
PACKED = {
    ".sud": "a SoundTrap's compressed file. Unpack it to WAV, and keep its .log.xml",
    ".wac": "a Song Meter's compressed file. Unpack it to WAV in Kaleidoscope",
    ".w4v": "a Song Meter's compressed file. Unpack it to WAV in Kaleidoscope",
    ".dsg": "a Loggerhead recorder's own file. Unpack it to WAV",
}
SUFFIXES = {".wav", ".flac", ".aif", ".aiff", ".aifc", ".w64", ".rf64", *PACKED}
BYTES = {"PCM_S8": 1, "PCM_U8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
SALVAGED = 2**13  # frames at a time, up to the damage in a block that failed
UNKNOWN_LENGTH = 2**62  # frames: libsndfile gives more for a FLAC that states none
FASTEST_HZ = 10_000_000


@dataclass(frozen=True)
class AudioFile:
    """What a sound file holds, from its header. Samples are read when asked for."""

    path: Path
    rate_hz: int
    n_frames: int
    n_channels: int
    subtype: str
    pieces: tuple[Piece, ...]  # several, if the recorder paused within the file
    header: Header
    raw_from: int | None = None  # the byte at which samples begin, where the header is wrong
    endian: str = "LITTLE"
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
                place = samples[first - start :][: len(block)]
                place[:] = block
                place *= np.float32(full_scale(block))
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
                    raw, "r", self.rate_hz, self.n_channels, self.subtype, self.endian, "RAW"
                ) as file,
            ):
                yield file


def full_scale(block: np.ndarray) -> float:
    """What brings a block of `AudioFile.blocks` to a full scale of 1."""
    return 1 / 32768 if block.dtype == np.int16 else 1.0


def scan(path: str | Path) -> AudioFile:
    """A file's rate, true length and pieces, from its header and its size."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}.")
    if advice := PACKED.get(path.suffix.lower()):
        raise InputError(f"{path.name} is {advice}.")
    try:
        info = soundfile.info(path)
    except soundfile.LibsndfileError as error:
        raise InputError(
            f"{path.name} is not a sound file that can be read: {error.error_string}"
        ) from error
    if info.frames > UNKNOWN_LENGTH:
        raise InputError(
            f"{path.name} does not state its length. Encode it again, or unpack it to WAV."
        )
    check_claim(path, info.frames * info.channels)
    samples, metadata = chunks.read_layout(path)
    is_big = info.endian == "BIG" or (info.format == "AIFF" and info.endian != "LITTLE")
    file = AudioFile(
        path,
        info.samplerate,
        info.frames,
        info.channels,
        info.subtype,
        pieces=(),
        header=headers.read_header(metadata),
        endian="BIG" if is_big else "LITTLE",
    )
    if samples:
        file = _at_true_length(file, samples)
    file = _with_pieces(file, samples, metadata)
    if file.rate_hz > FASTEST_HZ:
        raise InputError(
            f"{path.name} claims {file.rate_hz:,} samples a second; the limit is {FASTEST_HZ:,}."
        )
    if not file.n_frames or not file.pieces:
        raise InputError(f"{path.name} holds no sound.")
    return file


def _at_true_length(file: AudioFile, samples: chunks.Samples) -> AudioFile:
    if samples.stated_bytes is None:
        return file
    if samples.held_bytes < samples.stated_bytes:
        return _noting(file, f"It is cut short, at {file.seconds:.1f} s.")
    if file.subtype not in BYTES:
        return file
    frame_bytes = file.n_channels * BYTES[file.subtype]
    n_stated = samples.stated_bytes // frame_bytes
    n_held = samples.held_bytes // frame_bytes
    if n_held > file.n_frames:
        file = replace(file, raw_from=samples.begin)
    file = replace(file, n_frames=n_held)
    if n_held > n_stated:
        stated_s = n_stated / file.rate_hz
        return _noting(file, f"Its header says {stated_s:.1f} s; it holds {file.seconds:.1f} s.")
    return file


def _with_pieces(
    file: AudioFile, samples: chunks.Samples | None, metadata: dict[bytes, bytes]
) -> AudioFile:
    if b"harp" in metadata and file.subtype in BYTES:
        header, rate_hz, pieces = headers.read_harp(
            file.path,
            metadata[b"harp"],
            n_frames=file.n_frames,
            n_channels=file.n_channels,
            frame_bytes=file.n_channels * BYTES[file.subtype],
        )
        return replace(file, header=header, rate_hz=rate_hz, pieces=pieces)
    file = replace(file, pieces=(Piece(0, file.n_frames, 0.0),))
    if file.path.stem.lower().endswith(".x"):
        return _noting(file, "It has lost its table of HARP times, so it is taken as unbroken.")
    if not headers.may_be_triggered(file.path, metadata):
        return file
    if samples is None or (file.subtype, file.n_channels) != ("PCM_16", 1):
        if not file.path.stem.endswith("T"):
            return file
        raise InputError(
            f"{file.path.name} is converted from an AudioMoth's triggered file, so its times would "
            "be wrong. Use the original, or expand that in the AudioMoth Configuration App first."
        )
    pieces = headers.triggered_pieces(file.path, samples, file.rate_hz)
    if pieces == file.pieces:
        return file
    note = "It is triggered: the quiet that the recorder left out does not count as recorded."
    return _noting(replace(file, pieces=pieces), note)


def _noting(file: AudioFile, note: str) -> AudioFile:
    return replace(file, note=f"{file.note} {note}".strip())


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

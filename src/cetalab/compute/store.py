"""Where a batch's finished parts wait: in the cache, or in a temporary folder."""

import shutil
import tempfile
import threading
import uuid
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from cetalab.compute import cache as caching
from cetalab.compute.cache import Lengths, Tables
from cetalab.compute.threads import import_dask_first
from cetalab.errors import InputError
from cetalab.io import files

FAILURES = "failures"  # problems that may pass, so that the result is not cached
MOST_HELD_BYTES = 2**24  # of a batch without a cache, so that small work never waits for a disk


class Stored(NamedTuple):
    """A finished part, in a file or ``held`` in memory."""

    lengths: Lengths
    path: Path | None = None
    held: Tables | None = None

    def load(self, name: str, columns: Sequence[str] | None = None) -> Any:
        if self.held is not None:
            return self.held[name] if columns is None else self.held[name][list(columns)]
        assert self.path is not None
        return caching.load(self.path, name, columns)


@dataclass(frozen=True)
class Writer:
    """Does a part and writes it. It travels to a Dask worker, and only a `Stored` comes back."""

    work: Callable[[Any], Tables]
    scratch: Path

    def __call__(self, part: Any, entry: Path | None) -> Stored:
        if not self.scratch.is_dir():
            raise InputError(
                f"A worker cannot reach {self.scratch.parent}, where it must write what it finds. "
                "Give as out, or as a function's cache, a folder that every machine sees under "
                "the same path."
            )
        return self.write(self.work(part), entry)

    def write(self, tables: Tables, entry: Path | None) -> Stored:
        # A disk that failed once may answer the next time.
        if entry is None or len(tables.get(FAILURES, ())):
            entry = self.scratch / f"{uuid.uuid4().hex}.zip"
        caching.save(tables, entry)
        return Stored(caching.lengths_of(tables), entry)


class Store:
    """The parts of one batch. What is not fit for the cache goes when this object does."""

    def __init__(self, work: Callable[[Any], Tables], cache: str | Path | None) -> None:
        self.cache = files.absolute(cache) if cache else None
        if self.cache:
            caching.prepare(self.cache)
        home = self.cache or Path(tempfile.gettempdir())
        scratch = home / f".cetalab-{uuid.uuid4().hex}{files.UNFINISHED}"
        weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
        self.writer = Writer(work, scratch)
        self._make_scratch()
        self._room_bytes = MOST_HELD_BYTES
        self._lock = threading.Lock()

    def do_here(self, part: Any, entry: Path | None) -> Stored:
        with self._lock:
            import_dask_first()
        tables = self.writer.work(part)
        if entry is None and self._takes_room(tables):
            return Stored(caching.lengths_of(tables), held=tables)
        self._make_scratch()  # the cache may have been deleted
        return self.writer.write(tables, entry)

    def tidy(self) -> None:
        """A kernel that is killed clears nothing away, so no empty folder is left waiting."""
        with suppress(OSError):
            self.writer.scratch.rmdir()

    def _make_scratch(self) -> None:
        self.writer.scratch.mkdir(0o777 if self.cache else 0o700, parents=True, exist_ok=True)

    def _takes_room(self, tables: Tables) -> bool:
        with self._lock:
            self._room_bytes -= sum(map(_n_bytes, tables.values()))
            return self._room_bytes >= 0


def _n_bytes(held: Any) -> int:
    """Roughly: pandas' own count takes a millisecond for a wide table."""
    return len(held) if isinstance(held, bytes) else 8 * held.size + 4096

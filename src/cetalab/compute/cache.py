"""Finished parts of long work, kept on disk. Each is a zip of Parquet tables, and an index.

Only the index is read to learn that a part is there. A table's checksum is tested when it is read.
"""

import json
import shutil
import time
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cetalab.errors import InputError
from cetalab.io import files
from cetalab.io.pieces.disk_table import repeating_columns

Tables = dict[str, Any]  # DataFrames by name, and bytes under a name with a suffix
Lengths = dict[str, int]  # of each of a part's `Tables`

ABANDONED_S = 24 * 3600  # after which what is unfinished is taken for a killed run's
PARQUET = ".parquet"
INDEX = ".index.json"


class Lost(Exception):
    """A part is absent or damaged."""


def prepare(folder: Path) -> None:
    """Make the folder, and clear away what killed runs left in it."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (tag := folder / files.CACHE_TAG).exists():
        tag.write_text("Signature: 8a477f597d28d172789f06886806bc55\n", encoding="utf-8")
    for path in folder.glob(f".*{files.UNFINISHED}"):
        with suppress(OSError):  # another run may have just finished with it
            if time.time() - path.stat().st_mtime > ABANDONED_S:
                _remove(path)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()


def lengths_of(tables: Tables) -> Lengths:
    return {name: len(held) for name, held in tables.items()}


def look_up(path: Path) -> Lengths | None:
    """What a part holds, or None if it is not there."""
    try:
        index = json.loads(_member(path, INDEX)[1])
    except Lost:
        return None
    # The name is checked, so that one result cannot pass for another.
    return index["lengths"] if index["name"] == path.name else None


def load(path: Path, name: str, columns: Sequence[str] | None = None) -> pd.DataFrame | bytes:
    """One of a part's tables or files. It raises `Lost`."""
    member, content = _member(path, name, name + PARQUET)
    if member == name:
        return content
    table = pq.ParquetFile(pa.BufferReader(content)).read(columns, use_threads=False)
    return table.to_pandas(use_threads=False)


def save(tables: Tables, path: Path) -> None:
    index = {"name": path.name, "lengths": lengths_of(tables)}
    with files.replacing(path) as unfinished, zipfile.ZipFile(unfinished, "w") as archive:
        for name, held in tables.items():
            if isinstance(held, bytes):
                archive.writestr(name, held)
            else:
                archive.writestr(name + PARQUET, _as_parquet(held, name))
        archive.writestr(INDEX, json.dumps(index))


def _as_parquet(table: pd.DataFrame, name: str) -> bytes:
    try:
        columns = pa.Table.from_pandas(table, nthreads=1)
    except (ValueError, TypeError, NotImplementedError) as error:
        raise InputError(
            f"The step's table {name!r} cannot be kept on disk: {error}. Each column must have "
            "a name of its own, and hold one kind of number, text or time."
        ) from error
    buffer = pa.BufferOutputStream()
    repeated = repeating_columns(columns.schema)
    pq.write_table(columns, buffer, use_dictionary=repeated, write_statistics=False)
    return buffer.getvalue().to_pybytes()


def _member(path: Path, *names: str) -> tuple[str, bytes]:
    """The first of those that the zip holds, with its content."""
    try:
        with zipfile.ZipFile(path) as archive:
            name = next(name for name in names if name in archive.namelist())
            return name, archive.read(name)
    except MemoryError:
        raise
    except Exception as error:  # zipfile has a different error for each byte that is damaged
        raise Lost(path) from error

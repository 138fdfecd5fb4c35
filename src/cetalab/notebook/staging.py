"""Where a run's files wait until it finishes, and how they then take their places."""

import hashlib
import json
import re
import shutil
import uuid
import weakref
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import BaseFileLock

from cetalab.errors import InputError
from cetalab.io import tables
from cetalab.io.pieces import delimited
from cetalab.io.pieces.disk_table import DiskTable
from cetalab.notebook import results_folder

PREFIX = ".unfinished"
UNSAFE = r'[<>:"/\\|?*%\x00-\x1f]'  # in a file's name on some system, and the escape itself
LONGEST_NAME_BYTES = 200

# What a file is to hold, the file to copy, or the function that writes it.
type Content = bytes | pd.DataFrame | Path | Callable[[Path], None]


class Staging:
    """A hidden folder among the results, which lasts as long as this object does.

    Its files stay after the run has finished, so that any cell can use them again. What killed
    runs left behind is cleared away.
    """

    def __init__(self, folder: Path) -> None:
        clear_abandoned(folder)
        self.folder = folder / f"{PREFIX}-{uuid.uuid4().hex[:8]}"
        self._file_names: dict[str, str] = {}
        weakref.finalize(self, _clear, self.folder, results_folder.hold(self.folder))

    def place(self, name: str) -> Path:
        """A path for each name, which no other name shares on any system."""
        if name not in self._file_names:
            file_name = safe_name(name)
            if file_name.casefold() in map(str.casefold, self._file_names.values()):
                file_name = _with_digest(file_name)
            self._file_names[name] = file_name
        (self.folder / "placed").mkdir(parents=True, exist_ok=True)
        return self.folder / "placed" / self._file_names[name]

    def commit(
        self,
        contents: Mapping[str, Content],
        record: dict[str, Any],
        *,
        marks: Collection[str],
        read: Iterable[Path],
    ) -> list[str]:
        """Replace the earlier results by these, and return notes on what was set aside.

        All is first written beside them, so that a full disk cannot cost those. ``marks`` are of
        the user's data, and ``read`` are the run's inputs.
        """
        results = self.folder.parent
        ready = {name: self._written(name, content) for name, content in contents.items()}
        reasons = results_folder.in_the_way(results, ready, sources=marks, inputs=read)
        shelf = results_folder.new_shelf(results)
        notes = results_folder.describe(reasons, shelf)
        record["data"]["notes"] += notes
        manifest = json.dumps(record, indent=2, ensure_ascii=False, default=repr)
        ready[results_folder.RUN] = self._written(results_folder.RUN, manifest.encode())
        moved = [name for names in reasons.values() for name in names]
        results_folder.replace_all(results, ready, set_aside=moved, shelf=shelf, sources=marks)
        return notes

    def _written(self, name: str, content: Content) -> Path:
        path = self.folder / "ready" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        elif isinstance(content, Path):
            shutil.copyfile(content, path)
        elif isinstance(content, pd.DataFrame):
            tables.write_csv(content, path)
        else:
            content(path)
        return path


def write_rows(table: DiskTable, rows: slice, path: Path) -> None:
    """Those rows of a long table as CSV."""
    delimited.write_pieces(table.pieces(rows=rows), path)


def clear_abandoned(results: Path) -> None:
    """Remove what kernels that have ended left waiting in a notebook's folder."""
    for folder in results.glob(f"{PREFIX}*"):
        with suppress(InputError, OSError):  # it belongs to a notebook that is still open
            _clear(folder, results_folder.hold(folder))


def safe_name(name: str) -> str:
    """With what a file's name cannot hold written as in a web address.

    Examples
    --------
    >>> safe_name("a:b.txt"), safe_name("a_b.txt")
    ('a%3Ab.txt', 'a_b.txt')
    """
    escaped = re.sub(UNSAFE, lambda match: f"%{ord(match[0]):02X}", name)
    return _with_digest(escaped) if len(escaped.encode()) > LONGEST_NAME_BYTES else escaped


def _with_digest(name: str) -> str:
    digest = hashlib.sha256(name.encode()).hexdigest()[:6]
    return f"{digest} {name.encode()[-LONGEST_NAME_BYTES:].decode(errors='ignore')}"


def _clear(folder: Path, lock: BaseFileLock) -> None:
    lock.release()
    shutil.rmtree(folder, ignore_errors=True)

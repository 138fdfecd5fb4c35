"""Work over many files: find them, spread the work, and resume where an earlier run stopped."""

import hashlib
import io
import os
import uuid
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from cetalab.errors import InputError, listing
from cetalab.parallel import thread_map, with_progress

Item = TypeVar("Item")
Tables = dict[str, pd.DataFrame]

FORMAT_VERSION = 1  # of a saved result: a zip of Parquet tables
SYSTEM_FOLDERS = {"__MACOSX", "$RECYCLE.BIN", "System Volume Information"}
CACHE_TAG = "CACHEDIR.TAG"
LFS_PLACEHOLDER = b"version https://git-lfs"


class Problem(NamedTuple):
    """A row of a run's problem table."""

    file: str
    what: str
    action: str
    seconds_lost: float = float("nan")


def problem_table(problems: Iterable[Problem]) -> pd.DataFrame:
    table = pd.DataFrame(problems, columns=Problem._fields)
    return table.astype({"file": "str", "what": "str", "action": "str", "seconds_lost": float})


def find_files(path: str | Path, suffixes: Collection[str]) -> list[Path]:
    """That file, or those under that folder with one of the suffixes in any letter case.

    Hidden files, system folders and cetalab's own results are passed over.
    """
    path = Path(path).expanduser()
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError(f"There is no file or folder {str(path)!r}.")
    found, others, seen = [], set(), set()
    for folder, folders, names in os.walk(path, followlinks=True):
        is_ours = CACHE_TAG in names or {"run.json", "scorecard.csv"} <= set(names)
        if is_ours or (real := os.path.realpath(folder)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(n for n in folders if n[0] != "." and n not in SYSTEM_FOLDERS)
        for file in (Path(folder, name) for name in names if name[0] != "."):
            others.add(file.suffix.lower())
            if file.suffix.lower() in suffixes:
                found.append(file)
    if not found:
        raise InputError(
            f"{path} holds no {listing(sorted(suffixes))} files. "
            f"It holds: {listing(sorted(others - {''})) or 'nothing else'}."
        )
    return sorted(found)


def identity(path: Path) -> tuple[str, int, int]:
    """What changes when a file does, and costs nothing to read."""
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns


def why_unreadable(path: Path, error: Exception) -> str:
    """The cause, in users' words where it is a common one."""
    try:
        with path.open("rb") as file:
            head = file.read(len(LFS_PLACEHOLDER))
    except OSError as cause:
        return f"It cannot be opened: {cause.strerror}."
    if head == LFS_PLACEHOLDER:
        return "It is a Git LFS placeholder, not the data. Run `git lfs pull`."
    if not head:
        return "It is empty."
    return str(error) if isinstance(error, InputError) else f"It cannot be read: {error}"


def survey(
    read: Callable[[Path], Item], files: Sequence[Path]
) -> tuple[dict[Path, Item], list[Problem]]:
    """Call ``read`` on each file; one that fails becomes a problem. None readable is an error."""
    found, problems = {}, []
    for path in with_progress(files, len(files), label="    files"):
        try:
            found[path] = read(path)
        except Exception as error:  # each format's library has its own errors for a damaged file
            problems.append(Problem(str(path), why_unreadable(path, error), "skipped"))
    if not found:
        causes = "".join(f"\n  - {Path(p.file).name}: {p.what}" for p in problems[:5])
        raise InputError(f"None of the {len(files)} file(s) can be used:{causes}")
    return found, problems


def run(
    work: Callable[[Item], Tables],
    items: Sequence[Item],
    *,
    key: Callable[[Item], Any],
    cache: str | Path | None,
    label: str,
    n_jobs: int = -1,
) -> Iterator[Tables]:
    """Yield ``work(item)`` in order, from the folder ``cache`` where an earlier run left it.

    The ``repr`` of ``key(item)`` must hold everything that the result depends on; None means
    that it is not to be saved. Nor is a result with rows in a table called ``failures``, since
    a disk that failed once may answer the next time.
    """
    release = FORMAT_VERSION, version("cetalab")

    def once(item: Item) -> Tables:
        if cache is None or (inputs := key(item)) is None:
            return work(item)
        digest = hashlib.sha256(repr((release, inputs)).encode()).hexdigest()
        path = Path(cache, f"{digest[:32]}.zip")
        if (tables := _load(path)) is None:
            tables = work(item)
            if not len(tables.get("failures", ())):
                _save(tables, path)
        return tables

    return with_progress(thread_map(once, items, n_jobs=n_jobs), len(items), label=label)


def _load(path: Path) -> Tables | None:
    try:
        with zipfile.ZipFile(path) as archive:
            return {
                Path(name).stem: pd.read_parquet(io.BytesIO(archive.read(name)))
                for name in archive.namelist()
            }
    except (FileNotFoundError, zipfile.BadZipFile):  # a power cut can leave a file empty
        return None


def _save(tables: Tables, path: Path) -> None:
    """Write under another name first, so that a result is either whole or absent."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not (tag := path.with_name(CACHE_TAG)).exists():
        tag.write_text("Signature: 8a477f597d28d172789f06886806bc55\n", encoding="utf-8")
    unfinished = path.with_suffix(f".{uuid.uuid4().hex}.part")
    try:
        with zipfile.ZipFile(unfinished, "w") as archive:
            for name, table in tables.items():
                archive.writestr(f"{name}.parquet", table.to_parquet())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)

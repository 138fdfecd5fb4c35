"""Work over many inputs: spread it, keep each result, and resume where an earlier run stopped."""

import hashlib
import io
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from cetalab import cluster, files
from cetalab.files import CACHE_TAG, UNFINISHED, Problem
from cetalab.parallel import one_blas_thread, thread_map, with_progress

Item = TypeVar("Item")
Tables = dict[str, Any]  # DataFrames by name, and bytes under a name with a suffix

FORMAT_VERSION = 1  # of a saved result: a zip, with each table as Parquet
ABANDONED_S = 3600  # after which an unfinished file cannot be another run's


def run(
    work: Callable[[Item], Tables],
    items: Sequence[Item],
    *,
    key: Callable[[Item], Any],
    cache: str | Path | None,
    label: str,
    n_jobs: int = -1,
    scheduler: str | None = None,
) -> Iterator[Tables]:
    """Yield ``work(item)`` in order, from the folder ``cache`` where an earlier run left it.

    The ``repr`` of ``key(item)`` must hold everything that the result depends on; None means
    that it is not to be saved. Nor is a result with rows in a table called ``failures``, since
    a disk that failed once may answer the next time. With a Dask ``scheduler``, ``work`` and
    each item travel to a worker, so they must be small; only this machine touches the cache.
    """
    release = FORMAT_VERSION, version("cetalab")
    for path in Path(cache).glob(f".*{UNFINISHED}") if cache else ():
        if time.time() - path.stat().st_mtime > ABANDONED_S:
            path.unlink()

    def once(item: Item) -> Tables:
        try:
            inputs = key(item) if cache else None
        except OSError:  # a file has gone since the inventory, which ``work`` will report
            inputs = None
        if cache is None or inputs is None:
            return call(item)
        digest = hashlib.sha256(repr((release, inputs)).encode()).hexdigest()
        path = Path(cache, f"{digest[:32]}.zip")
        if (tables := _load(path)) is None:
            tables = call(item)
            if not len(tables.get("failures", ())):
                _save(tables, path)
        return tables

    place = cluster.remotely(work, scheduler) if scheduler else nullcontext((work, n_jobs))
    with place as (call, n_threads), one_blas_thread():
        yield from with_progress(thread_map(once, items, n_jobs=n_threads), len(items), label=label)


def failed(path: Path, error: Exception, seconds: float = float("nan")) -> Tables:
    """The result for a file that had to be skipped."""
    problem = Problem(str(path), files.why_unreadable(path, error), "skipped", seconds)
    return {"failures": files.problem_table([problem])}


def problems_in(results: Iterable[Tables]) -> list[Problem]:
    """The rows of all tables called ``failures`` or ``notes``, each once."""
    tables = (
        result[name] for result in results for name in ("failures", "notes") if name in result
    )
    problems = (
        Problem(*row) for table in tables for row in table[list(Problem._fields)].to_numpy()
    )
    return list({problem[:2]: problem for problem in problems}.values())


def _load(path: Path) -> Tables | None:
    try:
        with zipfile.ZipFile(path) as archive:
            contents = {name: archive.read(name) for name in archive.namelist()}
    except (FileNotFoundError, zipfile.BadZipFile):  # a power cut can leave a file empty
        return None
    return {
        name.removesuffix(".parquet"): pd.read_parquet(io.BytesIO(held))
        if name.endswith(".parquet")
        else held
        for name, held in contents.items()
    }


def _save(tables: Tables, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not (tag := path.with_name(CACHE_TAG)).exists():
        tag.write_text("Signature: 8a477f597d28d172789f06886806bc55\n", encoding="utf-8")
    with files.replacing(path) as unfinished, zipfile.ZipFile(unfinished, "w") as archive:
        for name, held in tables.items():
            if isinstance(held, bytes):
                archive.writestr(name, held)
            else:
                archive.writestr(f"{name}.parquet", held.to_parquet())

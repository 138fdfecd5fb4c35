"""Spread work that releases the GIL over threads, keeping the order of its results."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import cache

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

from cetalab.compute.progress import with_progress

HAS_SPARE_CORE = "CETALAB_HAS_SPARE_CORE"  # set for a kernel that the runner runs alone


def thread_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], *, n_jobs: int | None = -1
) -> Iterator[Result]:
    """Yield ``function(item)`` in order, never running far ahead of the consumer.

    joblib's own threads poll every 10 ms, which is longer than a small forest takes.

    Examples
    --------
    >>> list(thread_map(abs, [-1, 2, -3]))
    [1, 2, 3]
    """
    n_threads = effective_n_jobs(n_jobs)
    if n_threads == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(n_threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * n_threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@cache
def import_dask_first() -> None:
    """Call this before any thread begins to read or write files.

    xarray's netCDF writer and DASCore import Dask when they are first used. xarray in another
    thread then finds it half imported, and fails.
    """
    with suppress(ImportError):  # it is optional
        import dask.array  # noqa: F401


def one_blas_thread() -> AbstractContextManager[object]:
    """For work that fills the cores itself, where threads inside each product only compete."""
    return _libraries().limit(limits=1, user_api="blas")


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  # which brings a BLAS of its own

    return ThreadpoolController()  # looking for them takes longer than a small prediction


def map_with_progress[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], *, label: str
) -> list[Result]:
    """`thread_map` on every core, `with_progress`."""
    return list(with_progress(thread_map(function, items), len(items), label=label))

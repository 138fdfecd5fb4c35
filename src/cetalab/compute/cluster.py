"""Send work to a Dask cluster (the extra ``cluster``)."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cetalab.compute import fingerprints
from cetalab.errors import InputError

CONNECT_S = 10
FEWEST_IN_FLIGHT = 64  # so that workers which join later find work


@contextmanager
def remotely(
    work: Callable[..., Any], step: Callable[..., Any], scheduler: str
) -> Iterator[tuple[Callable[..., Any], int]]:
    """``work`` as a call that waits for a worker to do it, and how many such calls to keep open.

    ``scheduler`` is an address, or the path of the JSON file that a scheduler wrote. Dask gives
    the task of a worker that dies to another. Workers must have the same code for the ``step``
    inside the work.
    """
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            'A scheduler needs Dask: pip install ".[cluster]" in the checkout.'
        ) from None
    where = {"scheduler_file" if scheduler.endswith(".json") else "address": scheduler}
    if "scheduler_file" in where and not Path(scheduler).is_file():  # Dask would wait for it
        raise InputError(f"There is no scheduler file {scheduler!r}.")
    try:
        client = Client(**where, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from error

    home = fingerprints.home_of(step)
    code = fingerprints.of_module(home)

    def call(*items: Any) -> Any:
        try:
            return client.submit(_on_worker, work, list(items), home, code, pure=False).result()
        except KilledWorker as error:
            raise InputError(
                "One task has killed several workers in turn. Give them more memory, and run "
                "again; what is finished is kept."
            ) from error

    with client:
        yield call, max(FEWEST_IN_FLIGHT, 2 * sum(client.nthreads().values()))


def _on_worker(work: Callable[..., Any], items: list[Any], home: str, code: str) -> Any:
    if fingerprints.of_module(home) != code:
        raise InputError(
            "A worker runs other cetalab code than this machine. Install the same on all, and "
            "start the workers again."
        )
    return work(*items)

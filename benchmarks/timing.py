"""What every benchmark shares: fair timing on a fixed number of cores, and the table."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def on_cores(n: int) -> Iterator[None]:
    """Hold this process's libraries, and on Linux its children too, to ``n`` cores."""
    pin = getattr(os, "sched_setaffinity", None)
    before = os.sched_getaffinity(0) if pin else set()
    if pin:
        pin(0, sorted(before)[:n])
    try:
        with threadpool_limits(n):
            yield
    finally:
        if pin:
            pin(0, before)


def timed(work: Callable[[], object]) -> Callable[[], float]:
    def seconds() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return seconds


def compare(title: str, entrants: Mapping[str, Callable[[], float] | None], *, rounds: int) -> None:
    """Print each entrant's best time against the first's. None stands for one not installed.

    They take turns, so that a slow spell of the machine falls on all alike.
    """
    present = {name: seconds for name, seconds in entrants.items() if seconds}
    times = [{name: seconds() for name, seconds in present.items()} for _ in range(rounds)]
    best = {name: min(each[name] for each in times) for name in present}
    ours = next(iter(best.values()))
    print(f"\n{title}")
    for name in entrants:
        result = f"{best[name]:8.3f} s {best[name] / ours:6.1f}x" if name in best else " not run"
        print(f"  {name:<24}{result}", flush=True)

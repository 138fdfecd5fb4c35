"""Do one step for every part of an archive: in parallel, resumably, and listing what fails."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from cetalab.compute import cache as caching
from cetalab.compute import cluster
from cetalab.compute.cache import Tables
from cetalab.compute.keys import Keys
from cetalab.compute.progress import with_progress
from cetalab.compute.store import FAILURES, Store, Stored
from cetalab.compute.threads import one_blas_thread, thread_map
from cetalab.errors import InputError
from cetalab.io import files
from cetalab.io.files import Problem
from cetalab.io.inventory import Inventory
from cetalab.io.pieces import sizes
from cetalab.io.pieces.disk_table import DiskTable, Piece

__all__ = ["Part", "Results", "for_each"]

ROWS = "rows"  # the name of a step's only table
NOTES = "notes"  # problems that are part of the result


@dataclass(frozen=True)
class Part:
    """One piece of work: a file, a stretch of sound or strain, or a tag.

    Attributes
    ----------
    given
        The step's first argument. It travels to a Dask worker, so it should be small.
    files
        The user's files that it reads. Without any, nothing is cached and no error is passed over.
    labels
        Columns to add to its tables, such as the site.
    """

    given: Any
    files: Sequence[Path] = ()
    labels: Mapping[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class _Finished:
    part: Part
    entry: Path | None
    stored: Stored
    store: Store

    def load(self, name: str, columns: Sequence[str] | None = None) -> Any:
        """A part that turns out to be damaged or deleted is done again."""
        try:
            return self.stored.load(name, columns)
        except caching.Lost:
            again = self.store.do_here(self.part, self.entry)
        if again.lengths != self.stored.lengths:
            raise InputError("The cache or the data changed while they were in use. Run again.")
        self.stored = again
        return again.load(name, columns)

    def labelled(self, name: str, columns: Sequence[str] | None = None) -> pd.DataFrame:
        labels = self.part.labels
        if columns is None:
            return self.load(name).assign(**labels)
        table = self.load(name, [column for column in columns if column not in labels])
        table = table.reindex(range(self.stored.lengths[name])) if table.empty else table
        return table.assign(**{key: value for key, value in labels.items() if key in columns})


@dataclass(frozen=True)
class Results:
    """What `for_each` made. It stays on disk until it is asked for.

    Attributes
    ----------
    problems
        The inventory's problems, and then the step's.
    """

    problems: list[Problem]
    _finished: Sequence[_Finished] = field(repr=False)

    def pieces(self, name: str = ROWS) -> Iterator[tuple[Part, Any]]:
        """Each part that made a table or file of that name, with it, in order."""
        for each in self._with(name):
            yield each.part, each.load(name)

    def table(self, name: str = ROWS) -> pd.DataFrame:
        """All parts' tables of that name as one, with their labels. It is empty if none made it."""
        makers = self._with(name)
        filled = [each for each in makers if each.stored.lengths[name]] or makers[:1]
        return sizes.joined(each.labelled(name) for each in filled)

    def on_disk(self, name: str = ROWS) -> DiskTable:
        """`table`, without reading it. Each part that made any rows is one piece."""
        pieces = []
        for each in self._with(name):
            bounds = {key: (value, value) for key, value in each.part.labels.items()}
            pieces.append(Piece(each.stored.lengths[name], partial(each.labelled, name), bounds))
        return DiskTable(pieces)

    def _with(self, name: str) -> list[_Finished]:
        return [each for each in self._finished if name in each.stored.lengths]


def for_each(
    step: Callable[..., pd.DataFrame | Tables],
    parts: Inventory | Sequence[Part],
    *,
    cache: str | Path | None = None,
    scheduler: str | None = None,
    n_jobs: int = -1,
    problems: Sequence[Problem] = (),
    passes_over: tuple[type[Exception], ...] = (InputError, OSError),
    **settings: Any,
) -> Results:
    """Call ``step(input, **settings)`` for every file of an inventory, or for every `Part`.

    Parameters
    ----------
    step
        Any function, from the package or from a cell. It gives a DataFrame, or a dict of them in
        which ``failures`` and ``notes`` are tables of problems.
    parts
        With an inventory, the step is given each file's path, and its rows get the ``file`` and
        its site or other group.
    cache
        A folder in which each finished part is kept. A rerun does only those whose files, settings
        or code have changed.
    scheduler
        The address of a Dask scheduler, or its JSON file, to work on a cluster. Each worker writes
        its own parts, so all must see ``cache`` under the same path.
    problems
        Those known already, which the result lists first.
    passes_over
        The errors that cost only their part's files. If every part fails, the run stops.

    Examples
    --------
    >>> def squared(n, *, plus):
    ...     return pd.DataFrame({"value": [n**2 + plus]})
    >>> parts = [Part(2, labels={"site": "bay"}), Part(3, labels={"site": "fjord"})]
    >>> for_each(squared, parts, plus=1).table()
       value   site
    0      5    bay
    1     10  fjord
    """
    if isinstance(parts, Inventory):
        problems = [*parts.problems, *problems]
        parts = _each_file(parts)
    if scheduler and not all(part.files for part in parts):
        raise InputError("scheduler can only go with your own files. Give their path as data.")
    work = partial(_guarded, step=step, passes_over=passes_over, settings=settings)
    keys = Keys()
    how = keys.of(step, settings) if cache else None
    store = Store(work, cache if any(part.files for part in parts) else None)

    def finish(part: Part) -> _Finished:
        key = keys.of(how, part.given, part.files) if how and part.files else None
        entry = store.cache / f"{key[:32]}.zip" if store.cache and key else None
        lengths = caching.look_up(entry) if entry else None
        stored = do(part, entry) if lengths is None else Stored(lengths, entry)
        return _Finished(part, entry, stored, store)

    here = nullcontext((store.do_here, n_jobs))
    place = cluster.remotely(store.writer, step, scheduler) if scheduler else here
    with place as (do, n_threads), one_blas_thread():
        finished = list(with_progress(thread_map(finish, parts, n_jobs=n_threads), len(parts)))
    store.tidy()
    everything = _once_each([*problems, *_problems_in(finished)])
    if finished and all(set(each.stored.lengths) == {FAILURES} for each in finished):
        raise files.nothing_usable(_once_each([*_problems_in(finished), *problems]))
    return Results(everything, finished)


def failed(paths: Sequence[Path], error: Exception, seconds: float = float("nan")) -> Tables:
    """The result of a step that had to skip those files."""
    skipped = [
        Problem(str(path), files.why_unreadable(path, error), "skipped", seconds) for path in paths
    ]
    return {FAILURES: files.problem_table(skipped)}


def _each_file(inventory: Inventory) -> list[Part]:
    group = inventory.group
    rows = inventory.table[["path", group]].drop_duplicates().itertuples(index=False)
    return [Part(Path(path), [Path(path)], {group: name, "file": path}) for path, name in rows]


def _guarded(
    part: Part,
    *,
    step: Callable[..., Any],
    passes_over: tuple[type[Exception], ...],
    settings: Mapping[str, Any],
) -> Tables:
    try:
        made = step(part.given, **settings)
    except passes_over as error:
        if not part.files:
            raise
        return failed(part.files, error)
    if isinstance(made, pd.DataFrame):
        return {ROWS: made}
    if not isinstance(made, dict):
        raise InputError(f"A step must give a DataFrame or a dict of them, not {made!r:.60}.")
    return made


def _problems_in(finished: Sequence[_Finished]) -> Iterator[Problem]:
    for each in finished:
        for name in (FAILURES, NOTES):
            if each.stored.lengths.get(name):
                table = each.load(name)
                yield from map(Problem._make, table[list(Problem._fields)].to_numpy())


def _once_each(problems: Sequence[Problem]) -> list[Problem]:
    return list({(problem.file, problem.what): problem for problem in problems}.values())

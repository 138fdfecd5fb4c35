"""Run a notebook once for each value of a parameter, and compare the headline results."""

import io
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cetalab import plotting
from cetalab.compute.progress import with_progress
from cetalab.errors import InputError, listing
from cetalab.io import tables
from cetalab.notebook import results_folder
from cetalab.notebook.staging import safe_name
from cetalab.plotting import images
from cetalab.plotting.style import STYLE
from cetalab.runner.execute import run_all
from cetalab.runner.plan import Job, plan

__all__ = ["plot_sweep", "sweep"]

TABLE = "sweep.csv"
FIGURE = "sweep"  # as PNG and as PDF
RUNS = "sweep"
ABOUT_THE_RUN = ["data_origin", "error", "folder"]  # the columns that are no results
LOG_BEYOND = 30  # the ratio of largest to smallest value from which the axis is logarithmic


def sweep(name: str, key: str, values: Sequence[Any], /, **parameters: Any) -> pd.DataFrame:
    """Run a notebook, or a study's two, for each value of one parameter.

    The runs share one cache, so a recording is searched again only if the parameter bears on that.
    Each leaves its results in ``out/sweep/KEY=VALUE``. The table is also saved as
    ``out/sweep.csv``, and drawn as ``out/sweep.png`` and ``.pdf``.

    Parameters
    ----------
    name
        A study, or a notebook without its number.
    key, values
        The parameter, and the values to try.
    parameters
        Any others of the notebook's, such as ``data``, ``out`` and ``quick``.

    Returns
    -------
    table
        A row for each value: the column ``key``, and the notebook's headline results. A run that
        fails has the reason in ``error``.
    """
    given = {each: _as_typed(value) for each, value in parameters.items()}
    return run_sweep(name, key, [_as_typed(value) for value in values], given, step_by_step=False)


def run_sweep(
    name: str, key: str, values: Sequence[Any], given: Mapping[str, Any], *, step_by_step: bool
) -> pd.DataFrame:
    """`sweep`, which with ``step_by_step`` says all that ``cetalab run`` would."""
    out = Path(given.get("out", "results")).expanduser()
    planned = _planned(name, key, values, given, out)
    lock = results_folder.hold(out, f".{RUNS}{results_folder.LOCK}")
    try:
        if step_by_step:
            rows = [_row_of(jobs, key, out) for jobs in planned]
        else:
            each = (_quietly(_row_of, jobs, key, out) for jobs in planned)
            rows = list(with_progress(each, len(planned), label="    runs"))
        table = pd.DataFrame(rows)
        if (table["error"] != "").all():
            raise InputError(f"No run of the sweep finished. {table['error'].iloc[0]}")
        results = [column for column in table if column not in ABOUT_THE_RUN]
        table = table[results + ABOUT_THE_RUN]
        for note in _save(table, out):
            print(f"  Note: {note}")
    finally:
        lock.release()
    return table


def plot_sweep(table: pd.DataFrame) -> Figure | None:
    """A panel for each headline result of a `sweep`, against the parameter in its first column."""
    key, *names = (column for column in table if column not in ABOUT_THE_RUN)
    names = [name for name in names if pd.api.types.is_numeric_dtype(table[name])]
    if not names:
        return None
    is_a_number = table[key].dtype.kind in "if"
    table = table.sort_values(key) if is_a_number else table
    x = table[key] if is_a_number else table[key].map(str)
    figure, axes = plotting.panels(len(names), columns=3, height=1.9)
    for ax, name in zip(axes, names, strict=True):
        ax.plot(x, table[name], "o-" if is_a_number else "o", color=plotting.COLOURS[1])
        ax.set_title(name.replace("_", " "), size=8)
        ax.margins(0.1)
        if table[name].min() >= 0 and table[name].max() > 0:
            ax.set_ylim(0, 1.1 * table[name].max())  # so that a small change looks small
        ax.ticklabel_format(axis="y", useOffset=False)
        if (table[name].dropna() % 1 == 0).all():
            ax.yaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        if not is_a_number:
            ax.tick_params("x", labelrotation=30, labelrotation_mode="xtick")
        elif 0 < LOG_BEYOND * x.min() <= x.max():
            ax.set_xscale("log")
    figure.supxlabel(key)
    plotting.letter_panels(figure)
    plotting.explain(
        figure,
        f"Each panel shows the result in its title against the parameter {key}, with a dot for "
        "each run. A result that is never negative is drawn from zero.",
    )
    return figure


def _quietly[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    with redirect_stdout(io.StringIO()):
        return function(*arguments)


def _as_typed(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _planned(
    name: str, key: str, values: Sequence[Any], given: Mapping[str, Any], out: Path
) -> list[list[Job]]:
    """The jobs for each value, all checked before any runs."""
    if key == "out":
        raise InputError("out is where the sweep is saved, so it cannot be swept.")
    if key in given:
        raise InputError(f"{key} is being swept, so it cannot also be given one value.")
    if not values:
        raise InputError(f"Give the values of {key} to try.")
    planned = []
    folders: dict[str, Any] = {}
    for value in values:
        jobs = plan([name], {**given, key: value, "out": str(out)})
        label = safe_name(f"{key}={_value_in(jobs, key)}")
        if label.casefold() in folders:
            raise InputError(f"{listing([folders[label.casefold()], value])} are the same value.")
        folders[label.casefold()] = value
        own = out / RUNS / label
        planned.append([_moved(job, own, out) for job in jobs])
    return planned


def _moved(job: Job, out: Path, caches: Path) -> Job:
    parameters = job.parameters | {"out": str(out)}
    return replace(job, parameters=parameters, out=out, caches=caches, skips_lessons=True)


def _value_in(jobs: Sequence[Job], key: str) -> Any:
    """As the notebooks take it, and not as it was typed."""
    return next(job.parameters[key] for job in jobs if key in job.parameters)


def _row_of(jobs: Sequence[Job], key: str, out: Path) -> dict[str, Any]:
    value = _value_in(jobs, key)
    print(f"{key} = {value}", flush=True)
    row = {key: value, "error": "", "folder": jobs[0].out.relative_to(out).as_posix()}
    finished: dict[str, bool] = {}
    try:
        if not run_all(jobs, finished=finished):
            row["error"] = "A notebook failed; see its unfinished copy in the folder."
    except InputError as error:
        row["error"] = " ".join(str(error).split())
        print(f"  Error: {row['error']}")
    for job in jobs:
        record = results_folder.read_run(job.folder) if finished.get(job.notebook) else None
        if record:
            headlines = record["headlines"]
            # A result may have the name of the parameter.
            row |= {f"{name}_found" if name == key else name: headlines[name] for name in headlines}
            row["data_origin"] = record["data"]["shows"]
    return row | {"data_origin": row.get("data_origin", "")}


def _save(table: pd.DataFrame, out: Path) -> list[str]:
    text = io.StringIO()
    tables.write_csv(table, text)
    notes = results_folder.put(out, TABLE, text.getvalue().encode(), keep_earlier=True)
    kinds = set(table["data_origin"]) - {""}
    with plt.style.context(STYLE):
        figure = plot_sweep(table)
        if figure is not None:
            kind = "simulated" if "simulated" in kinds else min(kinds)
            drawn = images.draw(images.closed(figure), kind)
            notes += results_folder.put(out, f"{FIGURE}.png", drawn.png, keep_earlier=True)
            if drawn.pdf:
                notes += results_folder.put(out, f"{FIGURE}.pdf", drawn.pdf, keep_earlier=True)
    return notes

"""What users wait for, from start to exit: a script, each notebook, and the command."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click_cases
import das_cases
import feeding_cases
import numpy as np
import pandas as pd
import whistle_cases
from page import FIRST, FUNCTIONS
from timing import run_command

from cetalab.das.review.names import NAME
from cetalab.runner.studies import STUDIES

ARCHIVES = {
    "clicks": click_cases,
    "whistles": whistle_cases,
    "feeding": feeding_cases,
    "das": das_cases,
}
RERUN = "First again, from the cache"
CETALAB = [sys.executable, "-m", "cetalab"]


def on_archives(study: str, folder: Path, seed: int) -> Iterator[dict[str, Any]]:
    """Each interface on a usual archive and on one ten times its size, with nothing cached.

    Notebooks run through the command, with their HTML and the report. The rerun alone has the
    first notebook's cache, and labels that have changed since.
    """
    module = ARCHIVES[study]
    first, second = STUDIES[study]
    for scale in (1, 10):
        here = folder / f"{study} {scale}"
        data, known, size = module.write_archive(here, scale, np.random.default_rng(seed))
        known = {name: str(path) for name, path in known.items()}
        script = f"import {module.__name__} as m; m.first_stage({str(data)!r}, **{known!r})"
        options = [word for pair in known.items() for word in ("-p", *pair)]
        measuring = [*CETALAB, "run", first, "--data", data, *options]
        commands = {
            FUNCTIONS: [sys.executable, "-c", script],
            FIRST: measuring,
            "Second notebook": [*CETALAB, "run", second, "--data", f"results/{first}"],
            RERUN: measuring,
        }
        if scale == 1:  # so that no loop is compiled while the clock runs
            run_command([*measuring, "--out", "warm"], here)
        for name, command in commands.items():
            if name == RERUN:
                command = [*command, *_new_labels(known, here / "results" / first)]
            result = run_command(command, here, PYTHONPATH=_with_benchmarks())
            yield {"stage": study, "input": size, "entrant": name} | result
        shutil.rmtree(here)


def _new_labels(known: dict[str, str], results: Path) -> list[str]:
    """Take back the last label or, where there were none, reject a note. Return any options."""
    if "labels" in known:
        path = Path(known["labels"])
        path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))
        return []
    path = results.parents[1] / "decisions.csv"
    note = pd.read_csv(results / "tables/notes.csv", usecols=[NAME], nrows=1)
    note.assign(label="noise").to_csv(path, index=False)
    return ["-p", "labels", str(path)]


def _with_benchmarks() -> str:
    return os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(Path(__file__).parent)]))


def as_shipped(folder: Path) -> Iterator[dict[str, Any]]:
    uncompiled = {"NUMBA_CACHE_DIR": str(folder / "compiled")}
    for study in STUDIES:
        # Names are imported when they are first used, so the import alone says little.
        for code in (f"import cetalab.{study}", f"from cetalab.{study} import *"):
            yield {"stage": f"`{code}`"} | run_command([sys.executable, "-c", code], folder)
    for name, arguments, environment in [
        ("`cetalab --help`", ["--help"], {}),
        ("`cetalab run --quick`, nothing compiled yet", ["run", "--quick"], uncompiled),
        ("`cetalab run --quick`", ["run", "--quick"], uncompiled),
        ("`cetalab run`", ["run", "--out", "all"], uncompiled),
    ]:
        yield {"stage": name} | run_command([*CETALAB, *arguments], folder, **environment)
    notebooks = [json.loads(path.read_bytes()) for path in folder.glob("results/*/*.ipynb")]
    cells = [cell["metadata"]["papermill"] for each in notebooks for cell in each["cells"]]
    yield {"stage": "The slowest cell of `--quick`", "seconds": max(c["duration"] for c in cells)}

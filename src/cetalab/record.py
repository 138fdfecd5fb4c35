"""What a notebook keeps of its run: parameters, figures, tables, the scorecard and run.json."""

import json
import platform
import re
import shutil
import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import Image, display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cetalab import parameters, plotting, scorecard, tables
from cetalab.datasets import FROM_ELSEWHERE, Origin, check_output, checksum, described_for, read_run
from cetalab.errors import InputError
from cetalab.files import Problem, problem_table
from cetalab.inventory import COLUMNS, UNDATED, Inventory, plot_timeline
from cetalab.resources import STUDY_OF

FORMAT_VERSION = 1
LIBRARIES = ["cetalab", "numpy", "scipy", "pandas", "xarray", "scikit-learn", "numba", "matplotlib"]
MAX_SEED = 2**32 - 1
ROWS_SHOWN = 40
WHOLE_CELLS = "display.max_colwidth", None, "display.expand_frame_repr", False
UNSAFE = r'[<>:"/\\|?*]'  # in a file name on Windows


class Run:
    """Check a notebook's parameters, then collect its results.

    Nothing is replaced before `finish`, so a run that fails leaves the last good one in place.

    Parameters
    ----------
    notebook
        Its name without the number.
    namespace
        The notebook's ``globals()``. Parameters that arrived as text are converted in place.
    quick
        What ``quick = True`` makes of the parameters that are still at their defaults.
    """

    def __init__(
        self, notebook: str, namespace: dict[str, Any], *, quick: Mapping[str, Any]
    ) -> None:
        known = parameters.declared(notebook)
        names = [name for name in [*known, *_only_injected(namespace)] if name in namespace]
        values = parameters.checked({name: namespace[name] for name in names}, known)
        if not 0 <= values["seed"] <= MAX_SEED:
            raise InputError(f"seed must be from 0 to {MAX_SEED}, not {values['seed']}.")
        if values["quick"]:
            values |= {name: quick[name] for name in quick if values[name] == known[name].default}
        namespace.update(values)

        self.notebook, self.parameters = notebook, values
        self.changed = [name for name, value in values.items() if value != known[name].default]
        self.folder = Path(values["out"]).expanduser() / notebook
        self.cache = self.folder / "cache"  # for `batch.run`
        self._waiting = self.folder / ".unfinished"
        self._inventory: Inventory | None = None
        self._kinds_shown: set[str] = set()
        self._datasets: list[str] = []
        self._inputs: dict[str, str] = {}
        self._figures: dict[str, tuple[bytes, str]] = {}
        self._tables: dict[str, pd.DataFrame] = {}
        self._started = time.monotonic()
        if shown := [
            f"{name} = {values[name]!r}" for name in self.changed if name not in ("out", "data")
        ]:
            print("Changed from the defaults:", ", ".join(shown))

    def use(
        self, origin: Origin, *, also: Iterable[str | None] = (), kind: str | None = None
    ) -> None:
        """Say which data this is, and take the checksums of its files and any ``also`` read.

        ``kind`` is what most figures and tables show, where that is not the origin's kind.
        """
        check_output(origin, self.folder)
        origin = described_for(self.notebook, origin)
        self.origin, self._kind = origin, kind or origin.kind
        for path in [*origin.files, *(Path(name).expanduser() for name in also if name)]:
            if path.resolve().is_relative_to(self.folder.resolve()):
                raise InputError(
                    f"{path} is inside the folder that this run replaces. "
                    "Move it elsewhere, or choose another output folder."
                )
            if not path.exists():
                raise InputError(f"There is no file {str(path)!r}.")
            if path.is_file():
                self._inputs[path.name if origin.kind == "published" else str(path)] = checksum(
                    path
                )
        display(
            {"text/markdown": f"**{_escaped(origin.notice)}**", "text/plain": origin.notice},
            raw=True,
        )
        for note in origin.notes:
            print(note)

    def figure(
        self, drawing: Figure | Axes, name: str, caption: str, *, kind: str | None = None
    ) -> None:
        """Keep a figure at print size and show a lighter copy.

        It is stamped with the run's kind of data, or with ``kind`` where it shows another.
        """
        kind = kind or self._kind
        is_other = kind == "published" and self.notebook in FROM_ELSEWHERE
        png = plotting.stamped_png(drawing, "elsewhere" if is_other else kind)
        self._figures[f"figures/{name}.png"] = png, caption
        self._kinds_shown.add(kind)
        display(Image(plotting.for_screen(png), alt=caption))

    def table(
        self,
        table: pd.DataFrame,
        name: str,
        *,
        rows: int = ROWS_SHOWN,
        digits: int = 3,
        kind: str | None = None,
    ) -> None:
        """Keep a table whole, with its kind of data, and show its first ``rows``."""
        flat = (
            table.set_axis([" ".join(map(str, name)) for name in table], axis=1)
            if table.columns.nlevels > 1
            else table
        )
        whole = flat.reset_index(drop=not any(table.index.names))
        self._tables[f"tables/{name}.csv"] = whole.assign(data_origin=kind or self._kind)
        if rows and len(table):
            self.show(table.head(rows), digits=digits, kind=kind)
        if rows and len(table) > rows:
            print(f"The first {rows} of {len(table)} rows; tables/{name}.csv has them all.")

    def show(self, table: pd.DataFrame, *, digits: int = 3, kind: str | None = None) -> None:
        """Show a table, and say if it is simulated where the notebook's data is not."""
        if (kind or self._kind) == "simulated" != self.origin.kind:
            print("SIMULATED DATA")
        with pd.option_context(*WHOLE_CELLS, "display.precision", digits):
            display(table)

    def note(self, *notes: str) -> None:
        """Say something here, in the terminal and in the report."""
        for note in notes:
            print(note)
        self.origin = self.origin.noting(list(notes))

    def inventory(self, inventory: Inventory | None) -> None:
        """Show what the files hold, when they were recorded, and which cannot be used."""
        self._inventory = inventory
        if inventory is None:
            return
        summary = inventory.summary()
        self.table(summary, "inventory", rows=0)
        self.show(summary.round({"hours": 3}).dropna(axis=1, how="all").head(ROWS_SHOWN))
        if (inventory.table["clock"] != UNDATED).any():
            self.figure(plot_timeline(inventory), "timeline", "When the files were recorded.")
        if self.origin.kind == "own":
            self.table(inventory.table[[inventory.group, *COLUMNS]], "files", rows=0)
            self._problems(inventory.problems, rows=10)
            print(inventory.totals())

    def problems(self, problems: Sequence[Problem]) -> None:
        """Keep the table of all problems, and note how many files were used in the end."""
        listed = self._inventory.problems if self._inventory else ()
        self._problems(problems, rows=10 * (len(problems) > len(listed)))
        if self._inventory and self.origin.kind == "own":
            more = f" tables/problems.csv lists {len(problems)} problem(s)." * bool(problems)
            self.note(self._inventory.totals(problems) + more)

    def _problems(self, problems: Sequence[Problem], *, rows: int) -> None:
        self.table(problem_table(problems), "problems", rows=0)
        for file, what, action, _ in problems[:rows]:
            print(f"{Path(file).name} ({action}): {what}")
        if 0 < rows < len(problems):
            print(f"tables/problems.csv has {len(problems) - rows} more.")

    def stop_after_inventory(self) -> None:
        if self._inventory:
            self.problems(self._inventory.problems)
        self.finish({}, ends_here="This was a dry run.")

    def text(self, text: str, name: str) -> None:
        """Keep a page or any other text, under a name that has its suffix."""
        self.place(name).write_text(text, encoding="utf-8", newline="\n")

    def place(self, name: str) -> Path:
        """Where to write a file to be kept among the tables; it waits there for `finish`."""
        self._datasets.append(file := f"tables/{re.sub(UNSAFE, '_', name)}")
        (self._waiting / "tables").mkdir(parents=True, exist_ok=True)
        return self._waiting / file

    def finish(self, ours: Mapping[str, Any], *, ends_here: str = "") -> None:
        """Judge our values against the claims, write everything, and show what differs.

        ``ends_here`` says why the study's next notebook has nothing to work on.
        """
        claims = scorecard.read_claims(self.notebook)
        card = scorecard.judge(claims, ours, kind=self.origin.kind, changed=self.changed)
        totals = scorecard.totals(card)
        self._write(card, totals, ends_here)
        if ends_here:
            print(ends_here)
        if card.empty:
            return
        print(f"{len(card)} published values:", ", ".join(f"{n} {v}" for v, n in totals.items()))
        headline = (claims["headline"] != "") | (card["verdict"] == "differs")
        if self.origin.kind != "published":
            print(self.origin.notice)
            headline = card["ours"] != ""
        if not headline.any():
            return
        with pd.option_context(*WHOLE_CELLS):
            display(card[headline].set_index("claim"))

    def _write(self, card: pd.DataFrame, totals: dict[str, int], ends_here: str) -> None:
        """Write beside the earlier results first, so that a full disk cannot cost those."""
        for folder in ("figures", "tables"):
            (self._waiting / folder).mkdir(parents=True, exist_ok=True)
            (self.folder / folder).mkdir(exist_ok=True)
        for name, (png, _) in self._figures.items():
            (self._waiting / name).write_bytes(png)
        for name, table in {**self._tables, "scorecard.csv": card}.items():
            tables.write_csv(table, self._waiting / name)
        record = {
            "format_version": FORMAT_VERSION,
            "notebook": self.notebook,
            "study": STUDY_OF.get(self.notebook),
            "finished_utc": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(time.monotonic() - self._started, 1),
            "data": {
                "kind": self.origin.kind,
                "has_simulated_figures": "simulated" in self._kinds_shown,
                "notice": self.origin.notice,
                "notes": self.origin.notes,
            },
            "seed": self.parameters["seed"],
            "parameters": self.parameters,
            "changed_parameters": [name for name in self.changed if name not in ("out", "data")],
            "versions": {"python": platform.python_version()} | {n: version(n) for n in LIBRARIES},
            "input_sha256": self._inputs,
            "verdicts": totals,
            "ends_here": ends_here,
            "figures": {name: caption for name, (_, caption) in self._figures.items()},
            "tables": [*self._tables, *sorted(set(self._datasets))],
        }
        manifest = json.dumps(record, indent=2, ensure_ascii=False)
        (self._waiting / "run.json").write_text(manifest, encoding="utf-8")
        self._replace_earlier([*self._figures, *self._tables, *set(self._datasets)])

    def _replace_earlier(self, names: list[str]) -> None:
        earlier = read_run(self.folder) if (self.folder / "run.json").exists() else {}
        for folder in ("figures", "tables"):
            # Only what an earlier run wrote is ours to remove.
            for path in (self.folder / folder).iterdir():
                if f"{folder}/{path.name}" in earlier.get(folder, ()):
                    path.unlink()
        for name in [*names, "scorecard.csv", "run.json"]:
            (self._waiting / name).replace(self.folder / name)
        shutil.rmtree(self._waiting, ignore_errors=True)


def _only_injected(namespace: Mapping[str, Any]) -> list[str]:
    """Names that papermill set and no other cell did. It only warns about a misspelt one."""
    injected: list[str] = []
    written = set()
    for cell in namespace.get("In", []):
        names = re.findall(r"^(\S+) = ", cell, re.MULTILINE)
        if cell.startswith("# Parameters\n"):
            injected += names
        else:
            written.update(names)
    return [name for name in injected if name not in written]


def _escaped(text: str) -> str:
    """A file's name must not be read as Markdown or HTML."""
    return re.sub(r"[<>&*_\[\]$\\]", lambda match: f"&#{ord(match[0])};", text)

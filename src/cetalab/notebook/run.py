"""What a notebook keeps of its run: parameters, figures, tables, the scorecard and run.json."""

import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import BaseFileLock
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cetalab.errors import InputError, listing
from cetalab.io.files import Problem, checksum, problem_table
from cetalab.io.inventory import COLUMNS, UNDATED, Inventory
from cetalab.io.model_file import FILE, Model
from cetalab.io.pieces import delimited, sizes
from cetalab.io.pieces.disk_table import DiskTable
from cetalab.notebook import origins, packaged, parameters, results_folder, run_json, scorecard
from cetalab.notebook.cells import Kept
from cetalab.notebook.live_parameters import LiveParameters
from cetalab.notebook.origins import Origin
from cetalab.notebook.source import Source
from cetalab.notebook.staging import Content, Staging, write_rows
from cetalab.plotting.gallery import Gallery, figure_files
from cetalab.plotting.timelines import plot_timeline

__all__ = ["Run"]

ROWS_SHOWN = 40
PROBLEMS_SHOWN = 10
WHOLE_CELLS = "display.max_colwidth", None, "display.expand_frame_repr", False
LATEST = "_cetalab_run"  # under which a notebook's namespace holds its run
RUN_ALL = "Nothing was saved. Choose Restart Kernel and Run All Cells."


class Run:
    """Check a notebook's parameters, then collect its results in the folder ``out/notebook``.

    It works in any notebook. The parameters are the lines ``name = value`` of the cell that holds
    nothing else. Nothing is replaced before `finish`, so a run that fails leaves the last good one
    in place. Any cell can be run again, but `finish` refuses a mixture of parameters.

    Parameters
    ----------
    notebook
        A name for its results. That of a packaged notebook, without the number, brings its
        defaults and its scorecard.
    namespace
        The notebook's ``globals()``. Parameters that arrived as text are converted in place.
    quick, paper
        What ``quick = True`` and ``paper = True`` make of the parameters that are still at their
        defaults. ``paper`` holds each setting of the published method that is not our default.

    Attributes
    ----------
    parameters, changed
        All values by name, and the names of those that are not at their defaults.
    folder, cache
        Where the results go, and where long work keeps its finished parts.
    """

    def __init__(
        self,
        notebook: str,
        namespace: dict[str, Any],
        *,
        quick: Mapping[str, Any] | None = None,
        paper: Mapping[str, Any] | None = None,
    ) -> None:
        if not re.fullmatch(r"\w[\w -]*", notebook):
            raise InputError(f"Name the run with letters, digits, _ and -, not as {notebook!r}.")
        self._papers = paper or {}
        self._live = LiveParameters(
            notebook, namespace, {"paper": self._papers, "quick": quick or {}}
        )
        self.notebook = notebook
        self.parameters = self._live.values
        self.changed = self._live.changed
        self.folder = Path(self.parameters["out"]).expanduser() / notebook
        caches = os.environ.get(results_folder.CACHES)
        self.cache = (Path(caches, notebook) if caches else self.folder) / "cache"
        self._started = time.monotonic()
        self._lock: BaseFileLock | None = None
        self._staging: Staging | None = None
        self._gallery = Gallery(namespace)
        self._kept = self._take_over(namespace)
        namespace[LATEST] = self
        if shown := [f"{name} = {self.parameters[name]!r}" for name in self._changed_settings]:
            print("Changed from the defaults:", ", ".join(shown))

    def use(self, source: Source[Any] | Origin, *, also: Iterable[str | Path | None] = ()) -> None:
        """Say which data this is, show its inventory, and take the checksums of its files.

        Parameters
        ----------
        source
            What a study's ``load_recordings`` or ``load_measurements`` gave.
        also
            Other files that the notebook reads, such as labels or a model. None is passed over.
        """
        if isinstance(source, Origin):
            source = Source(origin=source, data=None)
        origin = source.origin
        origins.check_output(origin, self.folder)
        self._refuse_parameters_of_a_table(origin)
        self._hold(origin)
        self._keep("data", "source", source)
        for path in [*origin.files, *origins.side_files(also)]:
            name = path.name if origin.kind == "published" else str(path)
            self._keep("input", name, (path, checksum(path)))
        self._kept.outdate_later_cells_if_changed("inputs", self._kept.of_kind("input"))
        notice = {"text/markdown": f"**{_escaped(origin.notice)}**", "text/plain": origin.notice}
        display(notice, metadata={origins.NOTICE: True}, raw=True)
        self.note(*origin.notes)
        self._show_inventory(source.inventory)
        if source.problems:
            self._keep_problems(self._problems_at_loading)

    @property
    def origin(self) -> Origin:
        """Where the data came from."""
        return self._source.origin

    def figure(
        self,
        drawing: Figure | Axes | None,
        name: str,
        caption: str,
        *,
        kind: str | None = None,
        otherwise: str = "",
    ) -> None:
        """Show a figure, and keep it as ``figures/name.png`` and ``.pdf``, with its caption.

        Parameters
        ----------
        drawing
            A figure or its axes. A plot function gives None if it has nothing to draw.
        caption
            Its first sentence. What ``plotting.explain`` has said of the figure follows it.
        kind
            What is stamped inside it: "published", "simulated", "own", or "elsewhere" for real
            data that is not the paper's. None is the kind of the run's data.
        otherwise
            What to say if there is no drawing.
        """
        kind = kind or self._kind
        if drawing is None:
            _say(otherwise)
            return
        is_from_elsewhere = kind == "published" and self.origin.is_from_elsewhere
        shown = self._gallery.show(drawing, "elsewhere" if is_from_elsewhere else kind, caption)
        self._keep("figure", f"figures/{name}.png", shown)

    def table(
        self,
        table: pd.DataFrame | None,
        name: str,
        *,
        rows: int = ROWS_SHOWN,
        digits: int = 3,
        kind: str | None = None,
        otherwise: str = "",
    ) -> None:
        """Keep a table whole as ``tables/name.csv``, and show its first ``rows``.

        An empty table is kept too, and None is not; for both, ``otherwise`` is said.
        """
        kind = kind or self._kind
        if table is not None:
            self._keep("table", f"tables/{name}.csv", _flat(table).assign(data_origin=kind))
        if table is None or not len(table):
            _say(otherwise)
        elif rows:
            self.show(table.head(rows), digits=digits, kind=kind)
            if len(table) > rows:
                print(f"The first {rows} of {len(table)} rows; tables/{name}.csv has them all.")

    def detections(self, pieces: Iterable[pd.DataFrame] | None, name: str) -> DiskTable | None:
        """Keep a table of any length, which comes a piece at a time, and return it as it is kept.

        It becomes ``tables/name.parquet``, and also ``name.csv`` or, beyond the million rows that
        Excel opens, ``name_001.csv`` and so on. None keeps nothing.
        """
        if pieces is None:
            return None
        marked = (piece.assign(data_origin=self._kind) for piece in sizes.gathered(pieces))
        table = DiskTable.write(marked, self.place(f"{name}.parquet"))
        for file_name, rows in delimited.csv_files(name, len(table)).items():
            self._keep("table", f"tables/{file_name}", partial(write_rows, table, rows))
        return table

    def show(self, table: pd.DataFrame, *, digits: int = 3, kind: str | None = None) -> None:
        """Show a table without keeping it, and say if it is simulated where the data is not."""
        if (kind or self._kind) == "simulated" and self.origin.kind != "simulated":
            print("SIMULATED DATA")
        with pd.option_context(*WHOLE_CELLS, "display.precision", digits):
            display(table)

    def note(self, *notes: str) -> None:
        """Say something here, in the terminal and in the report."""
        for note in notes:
            print(note)
            self._keep("note", note, note)

    def headline(self, **results: float | str | None) -> None:
        """Keep the few results that sum up a run in ``run.json``, for a sweep to compare."""
        for name, result in results.items():
            plain = result.item() if isinstance(result, np.generic) else result
            self._keep("headline", name, None if pd.isna(plain) else plain)

    def conclude(self, conclusion: str, *, beyond: Sequence[str] = ()) -> None:
        """Say what this run found, here and in the report.

        Parameters
        ----------
        conclusion
            A few sentences that answer the notebook's question, for the data that it used.
        beyond
            What real data shows that the paper does not say, the most important first.
        """
        self._keep("conclusion", "conclusion", conclusion)
        self._keep("conclusion", "beyond", list(beyond))
        parts = [f"**Conclusion.** {_escaped(conclusion)}"]
        if beyond:
            parts += ["**Beyond the paper:**", *(f"- {_escaped(each)}" for each in beyond)]
        plain = "\n".join([conclusion, *beyond])
        display({"text/markdown": "\n\n".join(parts), "text/plain": plain}, raw=True)

    def text(self, text: str | None, name: str) -> None:
        """Keep a page or any other text among the tables, under a name that has its suffix."""
        if text is not None:
            self.place(name).write_text(text, encoding="utf-8", newline="\n")

    def place(self, name: str) -> Path:
        """Where to write a file to be kept among the tables; it waits there for `finish`."""
        path = self._staged().place(name)
        self._keep("file", f"tables/{path.name}", path)
        return path

    def model(self, model: Model) -> None:
        """Keep a model as ``tables/model.npz``, marked with the kind of data behind it.

        If the file cannot hold its classifier, a note says so and the other results are kept.
        """
        path = self.place(FILE)
        try:
            model.save(path, trained_on=self._kind)
        except InputError as refusal:
            path.unlink(missing_ok=True)  # of an earlier run of this cell
            self._keep("note", FILE, str(refusal))
            print(refusal)

    def problems(self, problems: Sequence[Problem]) -> None:
        """Add to ``tables/problems.csv``, and note how many files were used in the end."""
        everything = self._keep_problems([*self._problems_at_loading, *problems])
        if self._inventory and self.origin.kind == "own":
            totals = self._inventory.totals(everything)
            if everything:
                totals += f" tables/problems.csv lists {len(everything)} problem(s)."
            print(totals)
            self._keep("note", "totals", totals)

    def stop_after_inventory(self) -> None:
        """End a dry run."""
        if self._inventory:
            self.problems([])
        self.finish(ends_here="This was a dry run.")

    def finish(self, ours: Mapping[str, Any] | None = None, *, ends_here: str = "") -> None:
        """Write everything, and show where our values differ from the published ones.

        Parameters
        ----------
        ours
            Our value for each published one, from the study's ``claimed_values``.
        ends_here
            Why the study's next notebook has nothing to work on, if it has not.
        """
        self._check_is_of_one_piece()
        self._gallery.fill()
        claims = scorecard.read_claims(self.notebook)
        unlike = {name for name, value in self._papers.items() if self.parameters[name] != value}
        card = scorecard.judge(
            claims,
            ours or {},
            kind=self.origin.kind,
            changed=[name for name in self.changed if name in unlike or name not in self._papers],
            unlike_the_paper=unlike,
        )
        self._hold(self.origin)
        try:
            self._write(card, ends_here)
        finally:
            self._release()
        _say(ends_here)
        if self.origin.kind == "published":
            print(*scorecard.sums(card.to_dict("records")), sep="\n")
            shown = card[(card["group"] == scorecard.MAIN) | (card["verdict"] == "differs")]
        else:
            shown = card[card["ours"] != ""]
            _say(self.origin.notice if len(card) else "")
        if len(shown):
            with pd.option_context(*WHOLE_CELLS):
                display(shown.set_index("claim").drop(columns="group"))

    @property
    def _source(self) -> Source[Any]:
        if source := self._kept.of_kind("data").get("source"):
            return source
        if self.notebook in packaged.notebook_paths():
            raise InputError("The data is not loaded with these parameters. Choose Run All Cells.")
        # A new notebook need not say where its data is from.
        data = str(self.parameters.get("data", ""))
        origin = Origin("own", "Your own data.")
        if data == "simulated":
            origin = origins.SIMULATED
        elif data and Path(data).expanduser().exists():
            origin = origins.of_path(data)
        return Source(origin=origin, data=None)

    @property
    def _kind(self) -> str:
        return self._source.kind

    @property
    def _inventory(self) -> Inventory | None:
        return self._source.inventory

    @property
    def _problems_at_loading(self) -> list[Problem]:
        return [*(self._inventory.problems if self._inventory else ()), *self._source.problems]

    @property
    def _changed_settings(self) -> list[str]:
        return [name for name in self.changed if name not in ("out", "data")]

    def _take_over(self, namespace: Mapping[str, Any]) -> Kept:
        """Carry on from the last time that this cell ran, unless the parameters have changed."""
        earlier = namespace.get(LATEST)
        if earlier is None:
            return Kept(namespace)
        earlier._release()
        if (earlier.notebook, earlier.parameters) == (self.notebook, self.parameters):
            self._staging = earlier._staging
        else:
            earlier._kept.outdate()
        return earlier._kept

    def _keep(self, kind: str, name: str, result: Any) -> None:
        self._kept.keep(kind, name, result)
        for parameter in self._live.moved():
            self._kept.keep("made with", f"{parameter} for {name}", parameter)

    def _show_inventory(self, inventory: Inventory | None) -> None:
        if inventory is None:
            return
        summary = inventory.summary()
        self.table(summary, "inventory", rows=0)
        self.show(summary.round({"hours": 3}).dropna(axis=1, how="all").head(ROWS_SHOWN))
        if (inventory.table["clock"] != UNDATED).any():
            self.figure(plot_timeline(inventory), "timeline", "When the files were recorded.")
        if self.origin.kind == "own":
            self._kept.outdate_later_cells_if_changed("files", self._marks())
            self.table(inventory.table[[inventory.group, *COLUMNS]], "files", rows=0)
            self._keep_problems(inventory.problems)
            print(inventory.totals())

    def _keep_problems(self, problems: Sequence[Problem]) -> list[Problem]:
        """Show the first few that are new, and return all so far."""
        known = self._kept.of_kind("problem")
        new = {repr(each[:2]): each for each in problems if repr(each[:2]) not in known}
        for key, problem in new.items():
            self._kept.keep("problem", key, problem)
        for file, what, action, _ in list(new.values())[:PROBLEMS_SHOWN]:
            print(f"{Path(file).name} ({action}): {what}")
        if len(new) > PROBLEMS_SHOWN:
            print(f"tables/problems.csv has {len(new) - PROBLEMS_SHOWN} more.")
        self._keep("data", "lists problems", True)
        return [*known.values(), *new.values()]

    def _refuse_parameters_of_a_table(self, origin: Origin) -> None:
        changed = parameters.changed_about("your table:", self.parameters, self._live.known)
        # One that the first notebook had too was given for both.
        idle = [name for name in changed if origin.settings.get(name) != self.parameters[name]]
        if origin.settings and idle:
            raise InputError(
                f"{listing(idle)} can only go with a table of yours, not with the results of "
                "another notebook."
            )

    def _check_is_of_one_piece(self) -> None:
        if moved := sorted({*self._live.edited(), *self._kept.of_kind("made with").values()}):
            raise InputError(f"{listing(moved)} changed after the first cells had run. {RUN_ALL}")
        if n_cells := self._kept.n_cells_owed:
            raise InputError(
                f"{n_cells} cell(s) failed, or have not run in order since the parameters or the "
                f"data changed. {RUN_ALL}"
            )
        self._live.refuse_slips()

    def _hold(self, origin: Origin) -> None:
        results_folder.check_replaceable(self.folder, origin.kind)
        self._lock = self._lock or results_folder.hold(self.folder)

    def _release(self) -> None:
        if self._lock:
            self._lock.release()
        self._lock = None

    def _staged(self) -> Staging:
        if self._staging is None:
            self._hold(self.origin)
            self._staging = Staging(self.folder)
        return self._staging

    def _write(self, card: pd.DataFrame, ends_here: str) -> None:
        contents: dict[str, Any] = figure_files(self._kept.of_kind("figure"))
        contents |= self._tables() | {"scorecard.csv": card}
        contents |= {
            name: path for name, path in self._kept.of_kind("file").items() if path.is_file()
        }
        record = run_json.record_of(
            self._kept,
            self._source,
            notebook=self.notebook,
            parameters=self.parameters,
            changed=self._changed_settings,
            seconds=time.monotonic() - self._started,
            verdicts=scorecard.totals(card),
            ends_here=ends_here,
            names=list(contents),
        )
        for note in self._staged().commit(contents, record, marks=self._marks(), read=self._read()):
            print(note)

    def _tables(self) -> dict[str, Content]:
        kept = self._kept.of_kind("table")
        problems = self._kept.of_kind("problem").values()
        if problems or "lists problems" in self._kept.of_kind("data"):
            kept["tables/problems.csv"] = problem_table(problems).assign(data_origin=self._kind)
        return kept

    def _read(self) -> list[Path]:
        """The files that this notebook read, and the model that the one before it applied."""
        paths = [path for path, _ in self._kept.of_kind("input").values()]
        if model := self.origin.settings.get("model"):
            paths.append(Path(model).expanduser())
        return paths

    def _marks(self) -> set[str]:
        """Marks of the user's data, by which a later run tells if it has the same."""
        origin = self.origin
        if origin.kind != "own" or origin.path is None:
            return set()
        if origin.settings and (earlier := results_folder.Ledger.of(origin.path.parent).sources):
            return set(earlier)
        paths = self._inventory.table["path"] if self._inventory else [origin.path]
        return {results_folder.mark(path) for path in map(Path, paths) if path.exists()}


def _say(text: str) -> None:
    if text:
        print(text)


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """With one row of column names, and any named index as columns."""
    if table.columns.nlevels > 1:
        table = table.set_axis([" ".join(map(str, name)) for name in table], axis=1)
    return table.reset_index(drop=not any(table.index.names))


def _escaped(text: str) -> str:
    """A file's name must not be read as Markdown or HTML."""
    return re.sub(r"[<>&*_`~\[\]$\\]", lambda match: f"&#{ord(match[0])};", text)

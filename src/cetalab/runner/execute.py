"""Execute notebooks under papermill and export them."""

import logging
import sys
import textwrap
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbconvert import HTMLExporter
from nbformat import NotebookNode

from cetalab.datasets import described_for, locate, read_run
from cetalab.errors import InputError
from cetalab.resources import STUDY_OF, notebook_path
from cetalab.runner.plan import Job
from cetalab.runner.report import write_report

PROGRESS_BAR = "\r"  # tqdm begins everything that it writes with this


class OwnKernel(AsyncKernelManager):
    """Use this environment's Python, even if the user has a kernel of the same name."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])


def run_all(jobs: Sequence[Job]) -> bool:
    """Run the jobs in order and report on them. Return whether all of them finished."""
    finished: dict[str, bool] = {}
    try:
        for job in jobs:
            if job.after is None:
                finished[job.notebook] = execute(job)
            elif finished[job.after] and (follower := _following(job)):
                finished[job.notebook] = execute(follower)
    finally:
        if any(finished.values()):
            print(f"Report: {write_report(jobs[0].out)}")
    return all(finished.values())


def _following(job: Job) -> Job | None:
    """The job with the earlier notebook's results as its data, if those can feed it."""
    folder = job.out / str(job.after)
    if why := read_run(folder)["ends_here"]:
        print(f"{notebook_path(job.notebook).stem} is left out. {why}")
        return None
    origin = locate(STUDY_OF[job.notebook], folder)
    return replace(job, parameters=job.parameters | {"data": str(folder)}, origin=origin)


def execute(job: Job) -> bool:
    """Run one notebook and leave it, with its HTML, beside the results that it wrote."""
    source, folder, started = notebook_path(job.notebook), job.out / job.notebook, time.monotonic()
    job.out.mkdir(parents=True, exist_ok=True)
    print(f"{source.stem}: {described_for(job.notebook, job.origin).notice}", flush=True)
    unfinished = job.out / f"{source.stem}.unfinished.ipynb"
    logging.getLogger("papermill").setLevel(logging.ERROR)
    try:
        notebook = papermill.execute_notebook(
            _up_to_inventory(source) if job.is_dry else source,
            unfinished,
            job.parameters,
            progress_bar=False,
            request_save_on_cell_execute=False,
            stderr_file=sys.stderr if sys.stderr.isatty() else None,
            kernel_manager_class=OwnKernel,
            on_cell_start=_show_heading,
            on_cell_executed=_show_inventory if job.origin.kind == "own" else None,
            extra_arguments=["--IPKernelApp.log_level=ERROR"],
        )
    except papermill.PapermillExecutionError as error:
        if error.ename == InputError.__name__:
            unfinished.unlink()
            raise InputError(error.evalue) from None
        print(f"Failed with {error.ename}: {error.evalue}\nSee {unfinished}", file=sys.stderr)
        return False

    _drop_progress_bars(notebook)
    nbformat.write(notebook, folder / source.name)
    (folder / f"{source.stem}.html").write_text(_as_html(notebook, source.stem), encoding="utf-8")
    unfinished.unlink()
    record = read_run(folder)
    for note in record["data"]["notes"]:
        print(f"  Note: {note}")
    verdicts = ", ".join(f"{n} {verdict}" for verdict, n in record["verdicts"].items())
    print(f"  Finished in {time.monotonic() - started:.0f} s: {verdicts}.", flush=True)
    return True


def _up_to_inventory(source: Path) -> NotebookNode:
    notebook = nbformat.read(source, as_version=4)
    end = 1 + next(i for i, cell in enumerate(notebook.cells) if _is_inventory(cell))
    notebook.cells[end:] = [nbformat.v4.new_code_cell("run.stop_after_inventory()")]
    return notebook


def _is_inventory(cell: NotebookNode) -> bool:
    return "inventory" in cell.metadata.get("tags", [])


def _show_inventory(cell: NotebookNode, **_: Any) -> None:
    for output in cell.outputs if _is_inventory(cell) else ():
        is_table = "text/html" in output.get("data", {})
        if is_table or output.get("name") == "stdout":
            text = output.data["text/plain"] if is_table else output.text
            print(textwrap.indent(text.rstrip(), "    "), flush=True)


def _show_heading(cell: NotebookNode, **_: Any) -> None:
    if cell.cell_type == "markdown" and cell.source.startswith("## "):
        print(f"  {cell.source.splitlines()[0][3:]}", flush=True)


def _drop_progress_bars(notebook: NotebookNode) -> None:
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [
                output
                for output in cell.outputs
                if not (output.get("name") == "stderr" and output.text.startswith(PROGRESS_BAR))
            ]


def _as_html(notebook: NotebookNode, title: str) -> str:
    # The notebooks need neither script, and the page must open without a network.
    exporter = HTMLExporter(mathjax_url="", require_js_url="", exclude_anchor_links=True)
    return exporter.from_notebook_node(notebook, {"metadata": {"name": title}})[0]

"""Execute notebooks under papermill and export them."""

import logging
import os
import sys
import textwrap
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import groupby
from multiprocessing.pool import ThreadPool
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill
from joblib import cpu_count
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from cetalab.compute.progress import IN_TERMINAL
from cetalab.compute.threads import HAS_SPARE_CORE
from cetalab.errors import InputError
from cetalab.notebook import results_folder, scorecard, staging
from cetalab.notebook.origins import NOTICE, locate
from cetalab.notebook.packaged import notebook_path
from cetalab.runner import html_pages
from cetalab.runner.plan import Job
from cetalab.runner.report import PAGE, write_report
from cetalab.runner.report.runs import Finished
from cetalab.runner.studies import STUDY_OF

CLOSING = "## Your own", "## Exercises", "## References"  # sections with nothing to wait for
AT_ONCE = 2  # studies
THREAD_LIMITS = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"]
PROGRESS_BAR = "\r"  # tqdm begins everything that it writes with this


class OwnKernel(AsyncKernelManager):
    """Use this environment's Python, even if the user has a kernel of the same name."""

    variables: Mapping[str, str] = {}  # to add to its environment

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        await super().start_kernel(**options, env={**os.environ, **self.variables})


def kernel_options(environment: Mapping[str, str]) -> dict[str, Any]:
    """For papermill or nbclient, which can set a kernel's environment only through a class."""

    class Kernel(OwnKernel):
        variables = environment

    return {
        "kernel_manager_class": Kernel,
        "extra_arguments": ["--IPKernelApp.log_level=CRITICAL"],
        "shutdown_kernel": "immediate",  # it takes seconds to tidy up, so `execute` does that
    }


def run_all(jobs: Sequence[Job], *, finished: dict[str, bool] | None = None) -> bool:
    """Run the jobs and report on them. Return whether all finished, and note each in ``finished``.

    Two studies run at a time, since starting, plotting and exporting use only one core.
    """
    with ExitStack() as held:
        for job in jobs:
            results_folder.check_replaceable(job.folder, job.origin.kind)
        # Between a study's two notebooks, no kernel holds their folders.
        for study in dict.fromkeys(job.study or job.notebook for job in jobs):
            held.callback(
                results_folder.hold(jobs[0].out, f".{study}{results_folder.LOCK}").release
            )
        for job in jobs:
            if job.folder.is_dir():
                results_folder.hold(job.folder).release()
        return _run_by_study(jobs, {} if finished is None else finished)


def _run_by_study(jobs: Sequence[Job], finished: dict[str, bool]) -> bool:
    html_pages.get_ready()
    studies = [list(own) for _, own in groupby(jobs, lambda job: job.study or job.notebook)]
    is_alone = len(studies) == 1 or cpu_count() == 1

    def in_turn(study: list[Job]) -> None:
        for job in study:
            if ready := job if job.after is None else finished[job.after] and _following(job):
                finished[job.notebook] = execute(ready, step_by_step=is_alone)

    try:
        if is_alone:
            for study in studies:
                in_turn(study)
        else:
            with ThreadPool(AT_ONCE) as pool:  # unlike an executor's, its threads end at Ctrl-C
                pool.map(in_turn, studies[::-1], chunksize=1)  # the later ones take longer
    finally:
        if any(finished.values()):
            _say_all(write_report(jobs[0].out))
            print(f"Report: {jobs[0].out / PAGE}")
    return all(finished.values())


def _following(job: Job) -> Job | None:
    """The job with the earlier notebook's results as its data, if those can feed it."""
    folder = job.out / str(job.after)
    if why := _record_in(folder)["ends_here"]:
        print(f"{notebook_path(job.notebook).stem} is left out. {why}")
        return None
    job = replace(job, parameters=job.parameters | {"data": str(folder)})
    if job.origin.kind == "published":
        return job
    return replace(job, origin=locate(STUDY_OF[job.notebook], folder))


def execute(job: Job, *, step_by_step: bool) -> bool:
    """Run one notebook and leave it, with its HTML, beside the results that it wrote."""
    source = notebook_path(job.notebook)
    started = time.monotonic()
    _say(f"{source.stem} started")
    unfinished = f"{source.stem}.unfinished.ipynb"
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        executed = Path(scratch, source.name)
        try:
            notebook = _through_papermill(job, executed, step_by_step=step_by_step)
        except papermill.PapermillExecutionError as error:
            if error.ename == InputError.__name__:
                raise InputError(error.evalue) from None
            failure = f"Failed with {error.ename}: {error.evalue}"
        except DeadKernelError:
            failure = f"{source.stem} was killed, perhaps for lack of memory. Its cache is kept."
        else:
            failure = ""
        finally:
            staging.clear_abandoned(job.folder)
        if failure:
            _say_all(results_folder.put(job.out, unfinished, executed.read_bytes()))
            print(f"{failure}\nSee {job.out / unfinished}", file=sys.stderr)
            return False

    _drop_progress_bars(notebook)
    _end_where_it_stopped(notebook)
    record = _record_in(job.folder)
    notes = record["data"]["notes"]
    notes += results_folder.put(job.folder, source.name, nbformat.writes(notebook).encode())
    html = html_pages.as_html(notebook, source.stem)
    notes += results_folder.put(job.folder, f"{source.stem}.html", html.encode())
    results_folder.remove(job.out, unfinished)
    _say_all(notes)
    done = "Finished" if step_by_step else f"{source.stem} finished"
    _say(f"  {done} in {time.monotonic() - started:.0f} s.")
    if record["conclusion"]:
        _say(textwrap.fill(record["conclusion"], 100, initial_indent="  ", subsequent_indent="  "))
    if job.origin.kind == "published" and not job.is_dry:
        for sentence in scorecard.sums(Finished(job.folder, record).scorecard):
            _say(f"  {sentence}")
    return True


def _through_papermill(job: Job, executed: Path, *, step_by_step: bool) -> NotebookNode:
    notebook = nbformat.read(notebook_path(job.notebook), as_version=4)
    if job.skips_lessons or job.origin.kind == "own":
        notebook.cells = [cell for cell in notebook.cells if not _is_tagged(cell, "lesson")]
    has_spare_core = step_by_step and cpu_count() > 1
    environment = {
        IN_TERMINAL: "1",
        HAS_SPARE_CORE: os.environ.get(HAS_SPARE_CORE, "1" if has_spare_core else ""),
        "TMPDIR": str(executed.parent),
        results_folder.CACHES: str(job.caches.absolute()) if job.caches else "",
    }
    if not step_by_step:  # two kernels' threads inside a matrix product would only compete
        share = str(max(1, cpu_count() // AT_ONCE))
        environment |= {name: os.environ.get(name, share) for name in THREAD_LIMITS}
    logging.getLogger("papermill").setLevel(logging.ERROR)
    return papermill.execute_notebook(
        _up_to_inventory(notebook) if job.is_dry else notebook,
        str(executed).replace("{", "{{").replace("}", "}}"),  # papermill fills in a path's braces
        job.parameters,
        progress_bar=False,
        request_save_on_cell_execute=False,
        stderr_file=sys.stderr if step_by_step and sys.stderr.isatty() else None,
        on_cell_start=_show_heading if step_by_step else None,
        on_cell_executed=partial(_show_data, job),
        **kernel_options(environment),
    )


def _record_in(folder: Path) -> dict[str, Any]:
    record = results_folder.read_run(folder)
    if record is None:
        raise InputError(f"{folder / results_folder.RUN} was removed or changed during the run.")
    return record


def _say_all(notes: Sequence[str]) -> None:
    for note in notes:
        _say(f"  Note: {note}")


def _say(text: str) -> None:
    print(f"{text}\n", end="", flush=True)  # in one write, which another thread cannot split


def _up_to_inventory(notebook: NotebookNode) -> NotebookNode:
    end = 1 + next(i for i, cell in enumerate(notebook.cells) if _is_tagged(cell, "inventory"))
    notebook.cells[end:] = [nbformat.v4.new_code_cell("run.stop_after_inventory()")]
    return notebook


def _is_tagged(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def _show_data(job: Job, cell: NotebookNode, **_: Any) -> None:
    """Say which data a notebook has found and, if it is the user's, what is in it."""
    shows_inventory = job.origin.kind == "own" and _is_tagged(cell, "inventory")
    for output in cell.get("outputs", []):
        if NOTICE in output.get("metadata", {}):
            _say(f"{notebook_path(job.notebook).stem}: {output.data['text/plain']}")
        elif shows_inventory and "text/html" in output.get("data", {}):
            _say(textwrap.indent(output.data.get("text/plain", "").rstrip(), "    "))
        elif shows_inventory and output.get("name") == "stdout":
            _say(textwrap.indent(output.text.rstrip(), "    "))


def _show_heading(cell: NotebookNode, **_: Any) -> None:
    if (
        cell.cell_type == "markdown"
        and cell.source.startswith("## ")
        and not cell.source.startswith(CLOSING)
    ):
        print(f"  {cell.source.splitlines()[0][3:]}", flush=True)


def _drop_progress_bars(notebook: NotebookNode) -> None:
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [
                output
                for output in cell.outputs
                if not (output.get("name") == "stderr" and output.text.startswith(PROGRESS_BAR))
            ]


def _end_where_it_stopped(notebook: NotebookNode) -> None:
    """A notebook with nothing more to do raises SystemExit, which is no error to show."""
    for number, cell in enumerate(notebook.cells):
        names = [output.get("ename") for output in cell.get("outputs", [])]
        if "SystemExit" in names:
            del cell.outputs[names.index("SystemExit") :]
            del notebook.cells[number + 1 :]
            return

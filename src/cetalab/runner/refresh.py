"""Rewrite the committed notebooks, figures and findings from a run on the published data."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from PIL import Image

from cetalab.errors import InputError
from cetalab.notebook.packaged import IN_CHECKOUT, ROOT, notebook_path
from cetalab.plotting import images
from cetalab.runner import reference, verdicts
from cetalab.runner.execute import run_all
from cetalab.runner.plan import plan
from cetalab.runner.report import findings, papers
from cetalab.runner.report.runs import Finished, finished_in
from cetalab.runner.studies import NOTEBOOKS, STUDIES

README_MARKS = "<!-- findings -->\n", "<!-- /findings -->"


def refresh_checkout() -> bool:
    """Change the checkout only once every notebook has finished. Return whether they did."""
    if not IN_CHECKOUT:
        raise InputError(
            "`cetalab refresh` rewrites a git checkout, and this is an installed copy."
        )
    with TemporaryDirectory() as scratch:
        if not run_all(plan([], {"data": "published", "out": scratch})):
            return False
        copy_from(Path(scratch))
    print("Rewrote notebooks/, figures/, the findings and the manual's lists.")
    return True


def copy_from(out: Path) -> None:
    """Take all that is committed from a full run's results."""
    runs = finished_in(out)
    for name in NOTEBOOKS:
        committed = notebook_path(name)
        nbformat.write(_without_run_details(out / name / committed.name), committed)
    for study, names in STUDIES.items():
        _copy_study(papers.read_paper(study), [runs[name] for name in names])
    verdicts.scorecard_of(out).to_csv(verdicts.COMMITTED, index=False, lineterminator="\n")
    _write(ROOT / reference.PAGE, reference.page())
    _write(ROOT / papers.INDEX, papers.index_page())
    begin, end = README_MARKS
    before, _, rest = (ROOT / "README.md").read_text(encoding="utf-8").partition(begin)
    _write(ROOT / "README.md", before + begin + findings.in_brief() + rest[rest.index(end) :])


def _copy_study(paper: papers.Paper, runs: Sequence[Finished]) -> None:
    """Its figures with their captions, the paper's tables, and its findings."""
    folder = ROOT / "figures" / paper.study
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    page = [f"# {paper.topic}: the figures and their captions"]
    for run in runs:
        page.append(f"## {run.title}")
        for name, caption in run.record["figures"].items():
            png = run.folder / name
            pdf = png.with_suffix(".pdf")
            shutil.copy(png, folder)
            shutil.copy(pdf, folder)
            page += [f"### {png.stem}", f"![]({png.name})", f"{caption} [PDF]({pdf.name})"]
        for table in (t for item in paper.items if item.notebook == run.name for t in item.tables):
            shutil.copy(run.folder / "tables" / f"{table}.csv", folder)
    _write(folder / "README.md", "\n\n".join(page) + "\n")
    with Image.open(folder / f"{paper.picture}.png") as picture:
        findings.commit(paper.study, findings.findings_of(paper, runs), images.for_screen(picture))


def _write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="\n")


def _without_run_details(executed: Path) -> nbformat.NotebookNode:
    """Drop the injected cell, paths and timings, so that only results show in a diff."""
    notebook = nbformat.read(executed, as_version=4)
    notebook.metadata = {
        "kernelspec": notebook.metadata.kernelspec,
        "language_info": {"name": "python"},
    }
    notebook.cells = [
        c for c in notebook.cells if "injected-parameters" not in c.metadata.get("tags", [])
    ]
    for cell in notebook.cells:
        cell.metadata = {"tags": tags} if (tags := cell.metadata.get("tags")) else {}
    for count, cell in enumerate((c for c in notebook.cells if c.get("execution_count")), start=1):
        for counted in [cell, *(output for output in cell.outputs if "execution_count" in output)]:
            counted.execution_count = count
    return notebook

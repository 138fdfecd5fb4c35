"""One page with every finished notebook's scorecard and figures."""

import csv
import json
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from cetalab.datasets import read_run
from cetalab.resources import NOTEBOOKS, notebook_path


def write_report(out: Path) -> Path:
    """Write ``index.html`` for all the runs in a folder, this command's or earlier ones."""
    runs = [_read_run(out / name) for name in NOTEBOOKS if (out / name / "run.json").is_file()]
    finished = {run["notebook"]: run["finished_utc"] for run in runs}
    for run in runs:
        source = Path(run["parameters"]["data"]).name
        run["is_outdated"] = finished.get(source, "") > run["finished_utc"]
    templates = Environment(loader=PackageLoader("cetalab.runner", "."), autoescape=True)
    page = out / "index.html"
    page.write_text(templates.get_template("report.html").render(runs=runs), encoding="utf-8")
    return page


def _read_run(folder: Path) -> dict[str, Any]:
    run = read_run(folder)
    source = notebook_path(folder.name)
    first_line = json.loads(source.read_text(encoding="utf-8"))["cells"][0]["source"][0]
    with (folder / "scorecard.csv").open(encoding="utf-8", newline="") as table:
        rows = [
            {k: cell.removeprefix("'") for k, cell in row.items()} for row in csv.DictReader(table)
        ]
    page = f"{source.stem}.html"
    return run | {
        "title": first_line.strip("# \n"),
        "page": page if (folder / page).is_file() else None,
        "scorecard": rows,
    }

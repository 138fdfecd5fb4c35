"""One page for a results folder: a replication report, or a report on the user's own data."""

import base64
import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from cetalab.notebook import results_folder, scorecard
from cetalab.runner.report import findings
from cetalab.runner.report.findings import Findings
from cetalab.runner.report.papers import Paper, read_paper
from cetalab.runner.report.runs import Finished, Row, finished_in
from cetalab.runner.studies import STUDIES, STUDY_OF

PAGE = "index.html"
NUMBER = re.compile(r"-?\d+(\.\d+)?(e-?\d+)?")
UNIT = re.compile(r"\((\S+)\)$")


@dataclass(frozen=True)
class Replication:
    """A paper, and what the page says of it.

    Where this folder's runs could judge less than the project's own run did, ``findings`` are the
    committed ones, and ``not_recomputed`` says why.
    """

    paper: Paper
    runs: dict[str, Finished]
    findings: Findings
    picture: str  # its address
    not_recomputed: str

    def other_figures(self, run: Finished) -> dict[str, str]:
        """Those that stand for none of the paper's."""
        ours = [item for item in self.paper.items if item.notebook == run.name]
        shown = {f"figures/{name}.png" for item in ours for name in item.figures}
        return {name: text for name, text in run.record["figures"].items() if name not in shown}


def write_report(out: Path) -> list[str]:
    """Write the page for all the runs in a folder, this command's or earlier ones.

    Return a note on any page of the user's that was set aside.
    """
    runs = finished_in(out)
    own = [run for run in runs.values() if run.kind == "own"]
    replications = []
    for study, names in STUDIES.items():
        of_study = {name: runs[name] for name in names if name in runs and runs[name] not in own}
        if of_study:
            replications.append(_replication(read_paper(study), of_study))
    templates = Environment(
        loader=PackageLoader("cetalab.runner.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"rounded": _rounded, "pairs": _pairs}
    page = templates.get_template("page.html").render(
        version=version("cetalab"),
        counted=scorecard.COUNTED,
        runs=runs,
        own=own,
        methods={run.name: read_paper(STUDY_OF[run.name]) for run in own if run.name in STUDY_OF},
        replications=replications,
        others=[run for run in runs.values() if run not in own and run.name not in STUDY_OF],
    )
    return results_folder.put(out, PAGE, page.encode())


def _replication(paper: Paper, runs: dict[str, Finished]) -> Replication:
    here = findings.findings_of(paper, list(runs.values()))
    committed = findings.committed(paper.study)
    picture = f"figures/{paper.picture}.png"
    maker = next((name for name, run in runs.items() if picture in run.record["figures"]), None)
    is_quick = any(run.record["parameters"].get("quick") for run in runs.values())
    why = ""
    if any(run.kind != "published" for run in runs.values()):
        why = "this run used simulated data, which earns no verdict"
    elif maker is None or STUDIES[paper.study][-1] not in runs:
        why = "the notebook that computes them has not run"
    elif is_quick or here.n_judged < committed.n_judged:
        why = "this run had quick or changed parameters"
    if why:
        content = base64.b64encode(findings.committed_picture(paper.study).read_bytes()).decode()
        return Replication(paper, runs, committed, f"data:image/png;base64,{content}", why)
    return Replication(paper, runs, here, quote(f"{maker}/{picture}"), "")


def _rounded(cell: object) -> str:
    """A long decimal to four digits or more; anything else as it is.

    Examples
    --------
    >>> [_rounded(cell) for cell in ["0.123456", "1234.5678", "75.5432", "007", "12.0", None]]
    ['0.1235', '1235', '75.54', '007', '12', '']
    """
    text = "" if cell is None else str(cell)
    if not NUMBER.fullmatch(text) or "." not in text:
        return text
    number = float(text)
    return f"{number:.0f}" if abs(number) >= 1000 else f"{number:.4g}"


def _pairs(rows: list[Row]) -> list[tuple[str, list[tuple[str, float]]]]:
    """For each claim with two numbers: the paper's and ours, with their bars' lengths in percent.

    Claims that end in the same unit, or in none, share a scale.

    Examples
    --------
    >>> _pairs([{"claim": "A", "published": "8", "ours": "2 in 9 of 10 seeds"}])
    [('A', [('8', 100.0), ('2', 25.0)])]
    """
    drawn = []
    longest: dict[str, float] = {}
    for row in rows:
        found = [NUMBER.match(row[column]) for column in ("published", "ours")]
        texts = [match[0] for match in found if match]
        if len(texts) == len(found):
            unit = "".join(UNIT.findall(row["claim"]))
            drawn.append((row["claim"], unit, texts))
            longest[unit] = max(longest.get(unit, 0), *(abs(float(text)) for text in texts))
    return [
        (claim, [(text, 100 * abs(float(text)) / (longest[unit] or 1)) for text in texts])
        for claim, unit, texts in drawn
    ]

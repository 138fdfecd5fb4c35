"""What the runs of a study say about its paper, in numbers and in words chosen from them."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from cetalab.notebook import scorecard
from cetalab.notebook.packaged import ROOT
from cetalab.runner.report.papers import Paper, read_paper
from cetalab.runner.report.runs import Finished, Row
from cetalab.runner.studies import STUDIES

COMMITTED = ROOT / "data" / "findings"
FILES = "authors' files"  # the group of values that the paper does not print
ERRATUM = "Erratum: "  # begins the note of a value that the paper has wrong


@dataclass(frozen=True)
class Findings:
    """``errata`` differ by a slip of the paper's; ``differences`` are its others that differ."""

    verdict: str
    main: list[Row]
    sums: list[str]
    errata: list[Row]
    differences: list[Row]
    beyond: list[str]
    caption: str  # of the paper's `picture`

    @property
    def n_judged(self) -> int:
        return sum(row["verdict"] != "not checked" for row in self.main)


def findings_of(paper: Paper, runs: Sequence[Finished]) -> Findings:
    """From those of a study's notebooks that have run. The second holds more of the results."""
    rows = [row for run in reversed(runs) for row in run.scorecard]
    main = [row for row in rows if row["group"] == scorecard.MAIN]
    differing = [row for row in rows if row["verdict"] == "differs"]
    errata = [row for row in differing if row["note"].startswith(ERRATUM)]
    captions = {name: text for run in runs for name, text in run.record["figures"].items()}
    return Findings(
        verdict=verdict(paper, main),
        main=main,
        sums=scorecard.sums(rows),
        errata=[row | {"note": _capital(row["note"].removeprefix(ERRATUM))} for row in errata],
        differences=[row for row in differing if row not in errata and row["group"] != FILES],
        beyond=[each for run in reversed(runs) for each in run.record.get("beyond", [])],
        caption=captions.get(f"figures/{paper.picture}.png", ""),
    )


def verdict(paper: Paper, main: Sequence[Row]) -> str:
    """One sentence, which rests on the paper's main results alone."""
    counts = Counter(row["verdict"] for row in main)
    n_agreeing = counts["reproduced"]
    n_judged = n_agreeing + counts["differs"]
    if 2 * n_judged <= len(main):
        return f"Not tested: we cannot say whether {paper.claim}, because {paper.lacking}."
    numbers = "main numbers" if n_judged == len(main) else "main numbers that we could check"
    if n_agreeing == n_judged:
        return f"Reproduced: {paper.claim}, and all {n_judged} {numbers} agree with ours."
    score = f"{n_agreeing} of the {n_judged} {numbers} agree with ours"
    if 2 * n_agreeing > n_judged:
        return f"Mostly reproduced: the paper finds that {paper.claim}, and {score}."
    return f"Not reproduced: the paper finds that {paper.claim}, but only {score}."


def committed(study: str) -> Findings:
    """Those of the full run on the published files that the project ships."""
    return Findings(**json.loads((COMMITTED / f"{study}.json").read_text(encoding="utf-8")))


def committed_picture(study: str) -> Path:
    return COMMITTED / f"{study}.png"


def commit(study: str, findings: Findings, picture: bytes) -> None:
    COMMITTED.mkdir(exist_ok=True)
    text = json.dumps(asdict(findings), indent=1, ensure_ascii=False)
    (COMMITTED / f"{study}.json").write_text(f"{text}\n", encoding="utf-8", newline="\n")
    committed_picture(study).write_bytes(picture)


def in_brief() -> str:
    """For the README: each paper's committed verdict, and the chief thing found beyond it."""
    lines = []
    for paper in map(read_paper, STUDIES):
        found = committed(paper.study)
        heading = f"**{paper.topic}** ([{paper.short}](https://doi.org/{paper.doi}))."
        lines.append(" ".join(["-", heading, found.verdict, *found.beyond[:1]]) + "\n")
    return "".join(lines)


def _capital(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]

"""What we know of each paper before any run, from ``data/papers/STUDY.toml``."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass

from cetalab.notebook.packaged import ROOT, notebook_path
from cetalab.runner.studies import STUDIES

INDEX = "docs/papers.md"
INTRODUCTION = """# The papers' tables and figures

Where ours of each is, or why there is none. Only those from the authors' data reproduce a paper.
Each figure has a PDF beside it, and its caption in the `README.md` of its folder.
"""


@dataclass(frozen=True)
class Item:
    """One of a paper's tables or figures. ``note`` says what ours is from, or why there is none."""

    name: str
    about: str
    note: str
    notebook: str = ""
    figures: Sequence[str] = ()
    tables: Sequence[str] = ()


@dataclass(frozen=True)
class Paper:
    """data/README.md explains each field."""

    study: str
    topic: str
    short: str
    citation: str
    doi: str
    claim: str
    lacking: str
    picture: str
    slips: Sequence[str]
    untested: Sequence[str]
    items: Sequence[Item]


def read_paper(study: str) -> Paper:
    fields = tomllib.loads((ROOT / "data/papers" / f"{study}.toml").read_text(encoding="utf-8"))
    items = [Item(**item) for item in fields.pop("items")]
    return Paper(study=study, items=items, **fields)


def index_page() -> str:
    """The manual's list of every paper's tables and figures."""
    lines = [INTRODUCTION]
    for paper in map(read_paper, STUDIES):
        lines += [f"## {paper.topic}: {paper.short}", ""]
        lines += ["| In the paper | Ours | Notebook | Note |", "|---|---|---|---|"]
        lines += [_index_row(paper.study, item) for item in paper.items]
        lines.append("")
    return "\n".join(lines)


def _index_row(study: str, item: Item) -> str:
    files = [f"{name}.png" for name in item.figures] + [f"{name}.csv" for name in item.tables]
    ours = ", ".join(f"[`{file}`](../figures/{study}/{file})" for file in files)
    notebook = ""
    if item.notebook:
        path = notebook_path(item.notebook)
        notebook = f"[{path.stem[:2]}](../notebooks/{path.name})"
    return f"| {item.name}: {item.about} | {ours or 'None'} | {notebook} | {item.note} |"

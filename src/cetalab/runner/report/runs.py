"""The finished runs in a results folder, as the report needs them."""

import csv
import json
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from cetalab.notebook import results_folder, scorecard
from cetalab.notebook.packaged import notebook_paths
from cetalab.runner.studies import NOTEBOOKS

type Row = dict[str, str]


@dataclass(frozen=True)
class Finished:
    """One notebook's folder, and its ``run.json`` as ``record``."""

    folder: Path
    record: dict[str, Any]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def kind(self) -> str:
        return self.record["data"]["kind"]

    @property
    def title(self) -> str:
        source = notebook_paths().get(self.record["notebook"])
        if source is None:
            return self.name
        first_line = json.loads(source.read_text(encoding="utf-8"))["cells"][0]["source"][0]
        return first_line.strip("# \n")

    @property
    def page(self) -> str | None:
        """The notebook as a web page, if the runner made one."""
        return next((path.name for path in self.folder.glob("[0-9][0-9]_*.html")), None)

    @property
    def scorecard(self) -> list[Row]:
        """With each row's group, which scorecards of version 0.2 did not state."""
        claims = scorecard.read_claims(self.record["notebook"]).to_dict("records")
        group_of = {(claim["claim"], claim["source"]): claim["group"] for claim in claims}
        return [
            {"group": group_of.get((row["claim"], row["source"]), "result")} | row
            for row in self.rows("scorecard.csv")
        ]

    def rows(self, name: str, *, most: int | None = None) -> list[Row]:
        """A table as the run wrote it. One that someone has edited or removed is not shown."""
        path = self.folder / name
        if not path.is_file() or results_folder.Ledger.of(self.folder).is_edited(self.folder, name):
            return []
        with path.open(encoding="utf-8", newline="") as table:
            rows = list(islice(csv.DictReader(table), most))
        return [{column: cell.removeprefix("'") for column, cell in row.items()} for row in rows]

    def is_outdated_by(self, others: dict[str, Finished]) -> bool:
        """Whether the notebook whose results it read has run again since."""
        earlier = others.get(Path(str(self.record["parameters"].get("data"))).name)
        return earlier is not None and earlier.record["finished_utc"] > self.record["finished_utc"]


def finished_in(out: Path) -> dict[str, Finished]:
    """By name: ours in their order, and then the user's own notebooks."""
    folders = [out / name for name in NOTEBOOKS]
    folders += sorted(set(out.iterdir()) - set(folders))
    records = {folder: results_folder.read_run(folder) for folder in folders}
    return {folder.name: Finished(folder, record) for folder, record in records.items() if record}

"""What analysts know of the recordings: each encounter's population, and Raven selections."""

from pathlib import Path

import pandas as pd

from cetalab import raven, tables
from cetalab.errors import InputError, listing
from cetalab.files import Problem, find_files

BOX = ["begin_s", "end_s", "low_hz", "high_hz"]


def read_labels(path: str, files: pd.DataFrame) -> pd.Series:
    cells = tables.read_cells(
        path,
        expected={
            "encounter": "encounter",
            "EncounterID": "encounter",
            "population": "population",
            "species": "population",
        },
    )
    labels = tables.typed(
        cells, text=["encounter", "population"], may_be_empty=["population"]
    ).query("population != ''")
    known = dict(zip(files["encounter"].str.casefold(), files["encounter"], strict=True))
    labels = labels.assign(
        encounter=labels["encounter"].str.casefold().map(known),
        population=tables.merge_spellings(labels["population"])[0],
    )
    labels = labels.dropna().drop_duplicates()
    if labels.empty or labels["encounter"].duplicated().any():
        raise InputError(
            f"{Path(path).name} must give one population each to some of the encounters: "
            f"{listing(known.values())}."
        )
    return labels.set_index("encounter")["population"]


def read_tables(
    path: str, files: pd.DataFrame, channel: int, problems: list[Problem]
) -> pd.DataFrame:
    """Selections, each with its sound file: the one that it names, or its table's namesake."""
    stems = files.index.to_series().map(lambda held: Path(held).stem.casefold())
    parts = []
    for table in find_files(path, {".txt"}):
        rows, title = (
            raven.read_selections(table, channel=channel),
            table.name.split(".Table.")[0].removesuffix(".txt"),
        )
        for name in rows["file"].unique():
            matches = stems.index[stems == (Path(name).stem if name else title).casefold()]
            if len(matches) > 1:  # encounters that reuse a file name
                matches = matches[
                    (files.loc[matches, "encounter"] == title).to_numpy()
                    | [Path(m).parent == table.parent for m in matches]
                ]
            if len(files) == 1 and not name:
                matches = files.index
            if len(matches) != 1:
                raise InputError(
                    f"{table.name} is of {name or title!r}, which is not exactly one of the sound "
                    f"files: {listing(stems)}."
                )
            parts.append(rows[rows["file"] == name].assign(path=matches[0]))
    if not parts:
        return pd.DataFrame(columns=["path", "whistle", *BOX])
    selections = pd.concat(parts, ignore_index=True)
    if (is_repeat := selections.duplicated(["path", *BOX])).any():
        problems.append(
            Problem(str(path), f"{is_repeat.sum()} selections are in two tables.", "used once")
        )
    selections = selections[~is_repeat]
    names = (
        "sel_" + selections["path"].map(files["name"]) + "_" + selections["selection"].astype(str)
    )
    again = names.groupby(names).cumcount()  # numbers start again in every table
    return selections.assign(whistle=names.where(again == 0, names + "-" + (again + 1).astype(str)))

"""What analysts know of the recordings: each encounter's population, and Raven selections."""

from pathlib import Path

import pandas as pd

from cetalab import raven, tables
from cetalab.errors import InputError, listing
from cetalab.files import Problem, find_files, skipped

BOX = ["begin_s", "end_s", "low_hz", "high_hz"]


def read_labels(path: str, files: pd.DataFrame, problems: list[Problem]) -> pd.Series:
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
    known = files["encounter"].unique()
    found = tables.spelt_as(labels["encounter"], known)
    if found.isna().any():
        what = f"There is no encounter {listing(labels['encounter'][found.isna()])}."
        problems.append(Problem(str(path), what, "label left out"))
    labels = labels.assign(
        encounter=found, population=tables.merge_spellings(labels["population"])[0]
    )
    labels = labels.dropna().drop_duplicates()
    if labels.empty or labels["encounter"].duplicated().any():
        raise InputError(
            f"{Path(path).name} must give one population each to some of the encounters: "
            f"{listing(known)}."
        )
    return labels.set_index("encounter")["population"]


def read_tables(
    path: str, files: pd.DataFrame, channel: int, problems: list[Problem]
) -> pd.DataFrame:
    """Selections, each with its sound file: the one that it names, or its table's namesake."""
    stems = files.index.to_series().map(lambda held: Path(held).stem.casefold())
    lost = {Path(file).stem.casefold() for file in skipped(problems)}
    parts, reviewed, every = [], set(), find_files(path, {".txt"})
    for table in every:
        rows, title = (
            raven.read_selections(table, channel=channel),
            table.name.split(".Table.")[0].removesuffix(".txt"),
        )
        reviewed |= set(stems.index[(stems == title.casefold()) | (files["encounter"] == title)])
        for name in rows["file"].unique():
            stem = (Path(name).stem if name else title).casefold()
            matches = stems.index[stems == stem]
            if len(matches) > 1:  # encounters that reuse a file name
                matches = matches[
                    (files.loc[matches, "encounter"] == title).to_numpy()
                    | [Path(m).parent == table.parent for m in matches]
                ]
            if len(files) == len(every) == 1 and not name and stem not in lost:
                matches = files.index
            if not len(matches) and (stem in lost or len(files) == 1 < len(every)):
                what = f"Its sound, {name or title}, is not among the files in use."
                problems.append(Problem(str(table), what, "selections left out"))
                continue
            if len(matches) != 1:
                raise InputError(
                    f"{table.name} is of {name or title!r}, which is not exactly one of the sound "
                    f"files: {listing(stems)}."
                )
            parts.append(rows[rows["file"] == name].assign(path=matches[0]))
            reviewed.add(matches[0])
    unseen = (file for file in files.index if file not in reviewed)
    problems += [Problem(file, "No selection is in it.", "not searched") for file in unseen]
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

"""Raven selections: those that an analyst gives us, and those that we hand back for review."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from cetalab.errors import InputError, listing
from cetalab.io import raven
from cetalab.io.files import Problem, find_files, skipped, why_unreadable
from cetalab.notebook.source import Source
from cetalab.whistles.io.populations import IN_RAVEN
from cetalab.whistles.io.sound_names import SoundNames, is_named_after

TABLE_SUFFIXES = {".txt", ".tsv", ".csv", ".xlsx"}
OUR_QUALITY = r"([01]\.\d{6})?"  # as `raven_tables` writes it
PLACE = ["path", "channel", *raven.BOX]
SELECTION = [*PLACE, "table", "selection"]
MOST_CAUSES = 5  # that one message lists


class Placed(NamedTuple):
    """Two tables with one index."""

    selections: pd.DataFrame  # with the columns `SELECTION`
    annotations: pd.DataFrame  # the analysts' own columns


def place_selections(
    path: str | Path, files: pd.DataFrame, channel: int, problems: list[Problem]
) -> Placed:
    """Selections by whistle, each in its sound file: the one that it names, or its table's own."""
    read = _readable_tables(path, channel, problems)
    sounds = SoundNames(files)
    lost = [Path(file).stem for file in skipped(problems)]
    is_one_of_each = len(files) == 1 and len(read) == 1
    selections = []
    annotations = []
    reviewed: set[str] = set()
    strays = []
    for table, rows in read.items():
        namesakes = sounds.namesakes_of(table)
        if is_one_of_each and not any(is_named_after(table, stem) for stem in lost):
            namesakes = list(files.index)
        in_encounter = sounds.in_encounter_of(table)
        reviewed.update(in_encounter)
        if len(namesakes) == 1:
            reviewed.update(namesakes)
        for (name, stated_path), own in rows.groupby(["file", "begin_path"]):
            if name:
                matches = sounds.called(Path(name).stem, table, stated_path)
            else:
                matches = namesakes or in_encounter
            if len(matches) != 1:
                strays.append(_stray(table, name, len(own), matches))
                continue
            reviewed.add(matches[0])
            selections.append(own[raven.COLUMNS].assign(path=matches[0]))
            annotations.append(_analysts_columns(own))
    if strays and not selections:
        raise InputError(
            f"No selection belongs to one of the sound files ({listing(files['name'])}). "
            f"{Path(strays[0].file).name}: {strays[0].what}"
        )
    problems += strays
    unseen = [file for file in files.index if file not in reviewed]
    problems += [Problem(file, "No selection is in it.", "not searched") for file in unseen]
    if not selections:
        nothing = pd.DataFrame(index=pd.Index([], dtype="str", name="whistle"))
        return Placed(nothing.reindex(columns=SELECTION), nothing)
    placed = Placed(
        pd.concat(selections, ignore_index=True), pd.concat(annotations, ignore_index=True)
    )
    return _by_whistle(_without_repeats(placed, problems), files)


def raven_tables(
    table: pd.DataFrame, source: Source[pd.DataFrame], votes: pd.DataFrame | None = None
) -> dict[str, str]:
    """For each encounter, the text of a Raven table of its whistles, to review and hand back.

    An analyst's selections keep her own boxes and columns, even those that gave no trace.

    Parameters
    ----------
    table, source
        What `measure_all` gave, and the recordings that it was given.
    votes
        From `name_encounters`. Each row then carries its encounter's ``Population``: the analyst's,
        or else the predicted one. Change that, or mark it as ``Checked``, to make it a label.
    """
    each = _by_encounter(table, source, votes)
    return {encounter: _as_table(boxes, encounter, source) for encounter, boxes in each}


def raven_files(
    table: pd.DataFrame, source: Source[pd.DataFrame], votes: pd.DataFrame | None = None
) -> Iterator[tuple[str, str]]:
    """`raven_tables` one at a time, as a file's name and its text.

    An encounter of over 100,000 whistles has several, so that Raven can open them.
    """
    for encounter, boxes in _by_encounter(table, source, votes):
        for name, some in raven.in_tables(encounter, [boxes.reset_index(names="whistle")]):
            yield name, _as_table(some.set_index("whistle"), encounter, source)


def _as_table(boxes: pd.DataFrame, encounter: str, source: Source[pd.DataFrame]) -> str:
    seconds = source.data.loc[source.data["encounter"] == encounter, "seconds"]
    return raven.selection_table(boxes, seconds, notes=source.given["annotations"])


def _by_encounter(
    table: pd.DataFrame, source: Source[pd.DataFrame], votes: pd.DataFrame | None
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each encounter's boxes in order of time, with the columns that we add."""
    boxes = table[PLACE]
    hers = source.given["selections"]
    if hers is not None and len(hers):
        boxes = pd.concat([hers[PLACE], boxes.drop(hers.index, errors="ignore")])
    boxes = boxes.assign(quality=table["quality"].reindex(boxes.index))
    file_number = source.data.index.get_indexer(boxes["path"])
    boxes = boxes.iloc[np.lexsort((boxes["begin_s"], file_number))]
    encounters = boxes["path"].map(source.data["encounter"]).astype("str")
    if votes is not None:
        labels = encounters.map(source.given["populations"]).astype("str")
        predicted = encounters.map(votes["predicted"]).astype("str")
        boxes = boxes.join(IN_RAVEN.filled(encounters, labels, predicted))
    rows_of = encounters.groupby(encounters).indices
    for encounter in sorted(source.data["encounter"].unique()):
        yield encounter, boxes.iloc[rows_of.get(encounter, [])]


def _readable_tables(
    path: str | Path, channel: int, problems: list[Problem]
) -> dict[Path, pd.DataFrame]:
    read = {}
    unread = []
    for table in find_files(path, TABLE_SUFFIXES):
        try:
            read[table] = raven.read_selections(table, channel=channel)
        except (InputError, OSError) as error:
            unread.append(Problem(str(table), why_unreadable(table, error), "table left out"))
    if not read:
        causes = [f"\n  - {Path(each.file).name}: {each.what}" for each in unread[:MOST_CAUSES]]
        raise InputError(f"selections holds no Raven table that can be read:{''.join(causes)}")
    problems += unread
    return read


def _stray(table: Path, name: str, n_boxes: int, matches: list[str]) -> Problem:
    if matches:
        fault = f"could be any of {listing(matches, most=3)}. Add Begin Path in Raven"
    elif name:
        fault = "is not among the files in use"
    else:
        fault = "is not among the files in use. Name the table after it, or add Begin File in Raven"
    what = f"The sound of {n_boxes} selection(s), {name or table.stem}, {fault}."
    return Problem(str(table), what, "selections left out")


def _analysts_columns(rows: pd.DataFrame) -> pd.DataFrame:
    hers = rows.drop(columns=raven.COLUMNS)
    if "quality" in hers and hers["quality"].str.fullmatch(OUR_QUALITY).all():
        return hers.drop(columns="quality")  # of an earlier run's traces
    return hers


def _without_repeats(placed: Placed, problems: list[Problem]) -> Placed:
    """A box that is given twice is traced once, and keeps what either row says of it."""
    selections, annotations = placed
    place = selections.groupby(PLACE, sort=False).ngroup()
    is_repeat = place.duplicated()
    for (path, table), rows in selections[is_repeat].groupby(["path", "table"]):
        what = f"Selection {listing(rows['selection'])} of {table} repeats an earlier box."
        problems.append(Problem(path, what, "used once"))
    annotations = annotations.fillna("")
    for _, rows in annotations[place.duplicated(keep=False)].groupby(place):
        for name, cells in rows.items():
            annotations.at[rows.index[0], name] = "; ".join(cells[cells != ""].unique())
    return Placed(selections[~is_repeat], annotations[~is_repeat])


def _by_whistle(placed: Placed, files: pd.DataFrame) -> Placed:
    selections, annotations = placed
    sound = selections["path"].map(files["name"])
    names = "sel_" + sound + "_" + selections["selection"].astype(str)
    n_earlier = names.groupby(names).cumcount()  # numbers start again in every table
    names = names.where(n_earlier == 0, names + "-" + (n_earlier + 1).astype(str))
    whistle = pd.Index(names, name="whistle")
    return Placed(selections[SELECTION].set_axis(whistle), annotations.set_axis(whistle))

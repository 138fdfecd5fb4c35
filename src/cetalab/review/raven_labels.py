"""Verdicts in a Raven table, which come back as labels once an analyst has edited them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cetalab.errors import InputError, listing
from cetalab.io import raven
from cetalab.io.files import find_files
from cetalab.io.table_cells import folded

MODEL_CALL = "Model Call"
CHECKED = "Checked"
ENDING = ".selections.txt"


def is_raven(path: Path) -> bool:
    """Whether it is named as Raven names a table, or is a folder that may hold some."""
    return path.is_dir() or path.name.lower().endswith(ENDING)


@dataclass(frozen=True)
class VerdictColumns:
    """The columns for a ``label``, such as Species, that is given to a whole ``group`` of rows."""

    label: str
    group: str

    @property
    def names(self) -> list[str]:
        return [self.label, CHECKED, MODEL_CALL, self.group]

    def filled(self, groups: pd.Series, hers: pd.Series, models: pd.Series) -> pd.DataFrame:
        """For each selection, from the analyst's label and the model's. Either may be missing."""
        hers = hers.fillna("")
        models = models.fillna("")
        columns = [hers.where(hers != "", models), np.where(hers != "", "yes", ""), models, groups]
        return pd.DataFrame(dict(zip(self.names, columns, strict=True)))

    def read(self, path: Path) -> pd.DataFrame:
        """The `labels_in` a table, or in the tables of a folder."""
        paths = [path]
        if path.is_dir():
            paths = [each for each in find_files(path, {".txt"}) if is_raven(each)]
        if not paths:
            raise InputError(f"{path} holds no Raven table, whose name would end in {ENDING}.")
        selections = pd.concat(map(self._distinct_rows, paths), ignore_index=True)
        if lacking := [name for name in self.names if name not in selections]:
            raise InputError(
                f"{path.name} has no column {listing(lacking)}. Of Raven's tables, only those that "
                "cetalab wrote can be labels."
            )
        return self.labels_in(selections, path.name)

    def labels_in(self, selections: pd.DataFrame, source: str) -> pd.DataFrame:
        """The group and the label, under their names in lower case, wherever a row is her own.

        A row is hers if its label is not the model's, or if it has anything under Checked.
        """
        cells = selections[self.names].astype("str").fillna("")
        label = cells[self.label]
        is_changed = label.map(folded) != cells[MODEL_CALL].map(folded)
        hers = cells[(is_changed | (cells[CHECKED] != "")) & (label != "")]
        if (hers[self.group] == "").any():
            raise InputError(
                f"A selection in {source} has a {self.label} but no {self.group}. Copy that from a "
                "neighbouring row."
            )
        hers = hers[
            ~hers.assign(word=hers[self.label].map(folded)).duplicated([self.group, "word"])
        ]
        self._refuse_disputed(hers, source)
        labels = hers[[self.group, self.label]].rename(columns=str.lower)
        labels.index = pd.RangeIndex(1, len(labels) + 1, name="line")
        labels.attrs = {"source": source}
        return labels

    def _distinct_rows(self, path: Path) -> pd.DataFrame:
        """A season's tables would not fit in memory together, but they repeat few verdicts."""
        return raven.read_selections(path).filter(self.names).drop_duplicates()

    def _refuse_disputed(self, hers: pd.DataFrame, source: str) -> None:
        for group, words in hers.groupby(self.group)[self.label]:
            if len(words) > 1:
                raise InputError(
                    f"In {source}, the rows of {group} are labelled {listing(words)}. A label is "
                    f"for a whole {self.group.lower()}, so give all its rows the same."
                )

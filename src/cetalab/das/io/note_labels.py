"""The table of decisions that the review page saves."""

from pathlib import Path

import pandas as pd

from cetalab.das.notes.description import NOTE_TYPES, PLAIN_NOTE
from cetalab.das.review.names import NAME
from cetalab.errors import InputError
from cetalab.io import tables
from cetalab.review.sampling import MODEL_CALL, SAMPLE

LABEL = "label"
NOISE = "noise"  # the label of a rejected note
REJECTIONS = ["reject", "rejected"]  # as she may type it in a spreadsheet
OUR_WORDS = [NOTE_TYPES.flat, NOTE_TYPES.swept, PLAIN_NOTE, NOISE, *REJECTIONS]


def read_note_labels(path: str | Path) -> pd.DataFrame:
    """The ``name``, ``label``, ``model_call`` and ``sample`` of each row that has a label.

    The last two columns may be missing. The index is each row's line in the file.
    """
    cells = tables.read_cells(path, expected=[NAME, LABEL, MODEL_CALL, SAMPLE])
    if NAME not in cells and LABEL not in cells:
        raise InputError(
            f"{Path(path).name} has no columns {NAME!r} and {LABEL!r}. As labels, give the table "
            "that the review page of detect_notes saved. Marked arrivals go in annotations."
        )
    if MODEL_CALL not in cells or SAMPLE not in cells:
        cells = cells.assign(**{MODEL_CALL: "", SAMPLE: ""})
    if cells.empty and {NAME, LABEL} <= set(cells):  # the page saves that if nothing is decided
        labels = cells[[NAME, LABEL, MODEL_CALL, SAMPLE]].astype({SAMPLE: float})
    else:
        labels = tables.typed(
            cells,
            text=[NAME, LABEL, MODEL_CALL],
            numbers=[SAMPLE],
            may_be_empty=[LABEL, MODEL_CALL, SAMPLE],
        )
    labels = labels[labels[LABEL] != ""]
    labels[LABEL] = _spelt_alike(labels[LABEL])
    labels = labels.drop_duplicates([NAME, LABEL])
    if (is_second := labels.duplicated(NAME)).any():
        raise InputError(
            f"{Path(path).name}, line {is_second.idxmax()}, gives a note a second, different label."
        )
    labels.attrs = {"source": str(path)}
    return labels


def _spelt_alike(labels: pd.Series) -> pd.Series:
    merged, _ = tables.merge_spellings(labels)
    ours = tables.spelt_as(merged, OUR_WORDS)
    return merged.mask(ours.notna(), ours).replace(REJECTIONS, NOISE).astype("str")

"""Find the note that each of the analyst's decisions is about, and let her word win."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from cetalab.das.calls import FIN_20HZ, Call
from cetalab.das.io.note_labels import LABEL, NOISE
from cetalab.das.io.periods import ALWAYS, Span
from cetalab.das.io.stored_picks import BASICS, Picks, as_stored
from cetalab.das.notes.description import PLAIN_NOTE, UNTYPED, with_analysts_types
from cetalab.das.picking.pick_table import ANALYST_LABEL, NONE, in_notes
from cetalab.das.review.names import NAME, name_notes, named_points
from cetalab.io.files import Problem
from cetalab.review.sampling import MODEL_CALL, SAMPLE

NEAR_M = 100  # from the place in a name, within which its note must still have a pick
NO_LABELS = pd.DataFrame(columns=[NAME, LABEL, MODEL_CALL], dtype="str").assign(**{SAMPLE: np.nan})


class Reviewed(NamedTuple):
    """What `apply_labels` gives.

    Attributes
    ----------
    picks
        Those of a rejected note are in no note, and those of any other that she decided have its
        ``analyst_label``. No note changes its number.
    notes, rejected
        The notes that stay and those that do not, each with its ``name``, our ``model_call``, and
        whom it was ``decided_by``.
    decisions
        All of hers by ``name``, with the ``note`` that each is about, if there is one.
    problems
        One for each decision that is about no note.
    """

    picks: Picks
    notes: pd.DataFrame
    rejected: pd.DataFrame
    decisions: pd.DataFrame
    problems: list[Problem]

    def remarks(self) -> list[str]:
        """Sentences on what her decisions changed, if she made any."""
        if self.decisions.empty:
            return []
        hers = self.notes[self.notes["decided_by"] == "analyst"]
        n_changed = (_as_label(hers["type"]) != hers[MODEL_CALL]).sum()
        remarks = [
            f"Your labels confirm {len(hers) - n_changed} note(s), give {n_changed} another type, "
            f"and reject {len(self.rejected)}, which are in tables/rejected_notes.csv."
        ]
        if self.problems:
            remarks.append(f"{len(self.problems)} label(s) match no note; see tables/problems.csv.")
        return remarks


def apply_labels(
    picks: Picks,
    notes: pd.DataFrame,
    labels: pd.DataFrame | None,
    *,
    start: pd.Timestamp,
    call: Call = FIN_20HZ,
    period: Span = ALWAYS,
) -> Reviewed:
    """Name the notes, take out those that the analyst rejected, and give the others her types.

    A decision belongs to the note of its name. If other settings have changed that note's picks, it
    belongs to the one note that still passes the time and place in the name, which keeps that name.

    Parameters
    ----------
    picks, notes
        From `associate` and `describe_notes`.
    labels, start
        Her table or None, and the time from which seconds count, as `load_recordings` gives both.
    call
        What was sought. A longer call's picks may move further.
    period
        As `detect` gives it. A decision about another time is no problem.
    """
    labels = NO_LABELS if labels is None else labels
    names = name_notes(picks, start)
    note = labels[NAME].map(pd.Series(names.index, names)).astype(float)
    points = named_points(labels.loc[note.isna(), NAME], start)
    moved = _notes_through(points, picks, near_s=call.matching.near_s / 2)
    # Two notes may have become one, and then neither decision is surely about it.
    moved = moved[~moved.isin(note) & ~moved.duplicated(keep=False)]
    decisions = labels.assign(note=note.fillna(moved).astype("Int64"))
    matched = decisions.dropna(subset="note").astype({"note": int}).set_index("note")

    label = matched[LABEL].reindex(notes.index)
    named = notes.assign(
        **{MODEL_CALL: _as_label(notes["type"])},
        decided_by=np.where(label.notna(), "analyst", "model"),
    )
    named.insert(0, NAME, matched[NAME].reindex(notes.index).fillna(names))
    is_rejected = label == NOISE

    def as_decided(some: pd.DataFrame) -> pd.DataFrame:
        note = some["note"].mask(some["note"].map(label) == NOISE, NONE)
        return some.assign(note=note, **{ANALYST_LABEL: note.map(label).fillna("")})

    if len(matched):
        picks = picks.pipe(as_decided)
    elsewhen = points.index[points["time_s"].notna() & ~period.holds(points["time_s"])]
    unmatched = decisions[decisions["note"].isna() & ~decisions.index.isin(elsewhen)]
    problems = [
        Problem(labels.attrs["source"], f"Line {line}: no note matches {name}.", "label left out")
        for line, name in unmatched[NAME].items()
    ]
    kept = with_analysts_types(named[~is_rejected], matched[LABEL])
    return Reviewed(picks, kept, named[is_rejected], decisions.set_index(NAME), problems)


def _as_label(types: pd.Series) -> pd.Series:
    """Each type as the page words it, since an empty label is no decision."""
    return types.astype("str").replace(UNTYPED, PLAIN_NOTE)


def _notes_through(points: pd.DataFrame, picks: Picks, *, near_s: float) -> pd.Series:
    """For each point that has the picks of just one note near it, that note."""
    points = points.dropna()
    if points.empty:
        return pd.Series([], dtype=float)
    near: dict[int, set[float]] = defaultdict(set)
    for piece in as_stored(in_notes(picks)).pieces(BASICS):
        note, time_s, distance_m = piece.sort_values("time_s")[BASICS].to_numpy(float).T
        firsts = np.searchsorted(time_s, points["time_s"] - near_s)
        ends = np.searchsorted(time_s, points["time_s"] + near_s)
        for i in np.flatnonzero(ends > firsts):
            then = slice(firsts[i], ends[i])
            is_near = np.abs(distance_m[then] - points["distance_m"].iloc[i]) <= NEAR_M
            near[points.index[i]].update(note[then][is_near])
    found = {line: notes.pop() for line, notes in near.items() if len(notes) == 1}
    return pd.Series(found, dtype=float)

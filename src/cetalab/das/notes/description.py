"""A row of measurements for each note, and its type."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cetalab.das.extras.short_sounds import note_durations_s
from cetalab.das.io.stored_picks import Picks, as_stored
from cetalab.das.notes.feature_settings import FEATURES
from cetalab.das.notes.features import FEATURE_COLUMNS
from cetalab.das.notes.hyperbola import FITTING, Fitting, Hyperbola, fit_hyperbola
from cetalab.das.picking.pick_table import (
    ANALYST_LABEL,
    check_picks,
    in_notes,
    median_of_counts,
    times_and_distances,
    whole_notes,
)
from cetalab.das.positions.reach import beyond_route
from cetalab.errors import InputError
from cetalab.io.pieces.sizes import joined

CENTRE = "frequency_F_hz"
SLOPE = "frequency_S_hz_s"
CLEAREST = 5  # picks give a note's type, since noise draws a fainter one's centre upwards
DESCRIBED = ["note_name", "duration_s", ANALYST_LABEL, *FEATURE_COLUMNS]
DIGITS = 3  # after the point, in the table of agreement
UNTYPED = ""
PLAIN_NOTE = "note"  # the label of a note that has no type


@dataclass(frozen=True, kw_only=True)
class NoteTypes:
    """How the two types of note are told apart. The paper gives no threshold, so it is ours.

    Attributes
    ----------
    split_hz
        A note whose centre frequency is this or more is of the higher, swept type.
    sweep_hz_s
        If this is set, a note is swept if its ridge falls faster, whatever its centre. Echoes
        change a real note's slope from one channel to the next, so this is the less stable rule.
    good_snr_db
        Only the picks above this count, as in the paper. False picks can score more.
    flat, swept
        The names of the types. Some authors swap the letters.
    note_hz, widest_s
        The types are those of the 20 Hz note. A call has none if its centre lies outside this
        band, or if its spread in time, ``T_dur_s``, is this or more.
    """

    split_hz: float = 19.5
    sweep_hz_s: float | None = None
    good_snr_db: float = 8.0
    flat: str = "A"
    swept: str = "B"
    note_hz: Sequence[float] = FEATURES.note_hz
    widest_s: float = 1.0

    def __post_init__(self) -> None:
        low_hz, high_hz = self.note_hz
        if not low_hz < self.split_hz < high_hz:
            raise InputError(
                f"split_hz must lie between {low_hz:g} and {high_hz:g} Hz, not at {self.split_hz}."
            )

    def apply_to(self, features: pd.DataFrame) -> pd.Series:
        """Whether each row could be of a 20 Hz note."""
        is_short = features["frequency_T_dur_s"] < self.widest_s
        return is_short & features[CENTRE].between(*self.note_hz)

    def margin(self, centre_hz: pd.Series, slope_hz_s: pd.Series) -> pd.Series:
        """How far each note is on the swept side of the rule; below 0 on the flat side."""
        if self.sweep_hz_s is None:
            return centre_hz - self.split_hz
        return self.sweep_hz_s - slope_hz_s

    def of(self, margin: pd.Series) -> np.ndarray:
        """The type at each `margin`, which is empty where that is NaN."""
        return np.select([margin >= 0, margin < 0], [self.swept, self.flat], UNTYPED)


NOTE_TYPES = NoteTypes()
NO_TYPES = NoteTypes(widest_s=0)  # for any other call, since they apply to nothing


def describe_notes(
    picks: Picks, *, types: NoteTypes = NOTE_TYPES, fitting: Fitting = FITTING
) -> pd.DataFrame:
    """A row for each note: its picks, its hyperbola and, if they were measured, its features.

    A note's feature is the mean over its picks, sum(w x) / sum(w) with w = 10^(SNR_db / 10).

    Parameters
    ----------
    picks
        With a ``note``, as from `associate`. An ``analyst_label`` overrules the type.
    types
        The rule for the ``type``, which is empty if the note has no good pick, or is another call.
    fitting
        The settings of `fit_hyperbola`.

    Returns
    -------
    picks, first_s, near_m, far_m
        How many picks it has, and their extent.
    d0_m, t0_s, v_app_m_s, rmse_s, r2
        Its hyperbola (Diego-Tortosa et al. 2026, Equation 2), whose apex is at ``d0_m``, ``t0_s``.
    picks_before, picks_beyond
        The picks on each arm.
    duration_s
        The median over its clear picks, if they were given one by `measure_duration`.
    type, typing_frequency_hz, typing_slope_hz_s
        Its type, and the two measures that can decide it: the median centre of its five clearest
        good picks, and the mean slope of all good ones. The features of `measure_picks` follow.
    """
    check_picks(picks, "note")
    parts = (_described(some, types, fitting) for some in whole_notes(picks, DESCRIBED))
    return joined(parts, keep_index=True).sort_index()


def _described(picks: pd.DataFrame, types: NoteTypes, fitting: Fitting) -> pd.DataFrame:
    groups = picks.groupby("note")
    notes = groups.agg(
        picks=("time_s", "size"),
        first_s=("time_s", "min"),
        near_m=("distance_m", "min"),
        far_m=("distance_m", "max"),
    )
    if "note_name" in picks:
        notes.insert(0, "note_name", groups["note_name"].first())

    points = times_and_distances(picks)
    no_fit = Hyperbola(np.nan, np.nan, np.nan, np.nan, np.nan)

    def fit(note: int) -> Hyperbola:
        time_s, distance_m = points[:, groups.indices[note]]
        return fit_hyperbola(time_s, distance_m, fitting) or no_fit

    fits = list(map(fit, notes.index))
    notes[list(Hyperbola._fields)] = np.reshape(fits, (-1, len(no_fit)))
    from_apex_m = picks["distance_m"] - picks["note"].map(notes["d0_m"])
    notes["picks_before"] = (from_apex_m < 0).groupby(picks["note"]).sum()
    notes["picks_beyond"] = (from_apex_m > 0).groupby(picks["note"]).sum()
    if "duration_s" in picks:
        notes["duration_s"] = note_durations_s(picks)
    if not _is_measured(picks):
        return with_analysts_types(notes.assign(type=UNTYPED), _labels_of(picks))

    good = picks.loc[picks["SNR_db"] > types.good_snr_db, ["note", "SNR_db", CENTRE, SLOPE]]
    clearest = good.sort_values("SNR_db", kind="stable").groupby("note").tail(CLEAREST)
    centre_hz = clearest.groupby("note")[CENTRE].median().reindex(notes.index)
    slope_hz_s = _weighted_means(good, [SLOPE])[SLOPE].reindex(notes.index)
    features = _weighted_means(picks, FEATURE_COLUMNS)
    margin = types.margin(centre_hz, slope_hz_s)
    notes["type"] = types.of(margin.where(types.apply_to(features)))
    notes["typing_frequency_hz"] = centre_hz
    notes["typing_slope_hz_s"] = slope_hz_s
    return with_analysts_types(notes.join(features), _labels_of(picks))


def _labels_of(picks: pd.DataFrame) -> pd.Series:
    """By ``note``, the analyst's label that its picks carry."""
    if ANALYST_LABEL not in picks:
        return pd.Series([], dtype="str")
    labelled = picks.loc[picks[ANALYST_LABEL] != "", ["note", ANALYST_LABEL]]
    return labelled.groupby("note")[ANALYST_LABEL].first()


def with_analysts_types(notes: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    """With her ``type`` in place of ours, for each note that has one of her ``labels``."""
    hers = labels.replace(PLAIN_NOTE, UNTYPED)
    return notes.assign(type=hers.reindex(notes.index).fillna(notes["type"]))


def remarks_on_notes(
    picks: Picks, notes: pd.DataFrame, cable: pd.DataFrame | None = None
) -> list[str]:
    """Sentences on why there is no note, on notes that are cut off, and on picks off the route."""
    remarks = list(picks.attrs.get("notes", []))
    if "SNR_db" in notes and (n_cut := notes["SNR_db"].isna().sum()):
        remarks.append(
            f"{n_cut} note(s) are cut off by the end of a record, so have no features or type."
        )
    if cable is not None:
        remarks += beyond_route(picks, cable)
    return remarks


def agreement(picks: Picks, types: NoteTypes = NOTE_TYPES) -> pd.DataFrame | None:
    """How far each other estimate of a feature lies from the frequency-oriented one.

    Parameters
    ----------
    picks
        With a ``note`` and the features of `measure_picks`. If no note has them, it gives None.
    types
        Its ``good_snr_db`` parts the good picks, in the first two columns, from the faint ones.
    """
    picks = as_stored(in_notes(picks))
    if not _is_measured(picks) or not len(picks):
        return None
    compared = {}
    for view, label in {"time_": "time-oriented", "instantaneous_": "instantaneous"}.items():
        for column in FEATURE_COLUMNS:
            if column.startswith(view):
                compared[column.removeprefix(view), label] = column
    # Differences are counted to their last digit shown, so that none need be kept.
    good = dict.fromkeys(compared, pd.Series([], dtype=float))
    faint = good.copy()
    for piece in picks.pieces(FEATURE_COLUMNS):
        is_good = piece["SNR_db"] > types.good_snr_db
        for key, column in compared.items():
            gaps = (piece[column] - piece[f"frequency_{key[0]}"]).round(DIGITS)
            good[key] = good[key].add(gaps[is_good].value_counts(sort=False), fill_value=0)
            faint[key] = faint[key].add(gaps[~is_good].value_counts(sort=False), fill_value=0)

    def median_size(counts: pd.Series) -> float:
        return median_of_counts(counts.set_axis(np.abs(counts.index)))

    columns = {
        "median difference": list(map(median_of_counts, good.values())),
        "median |difference|": list(map(median_size, good.values())),
        f"the same below {types.good_snr_db:g} dB": list(map(median_size, faint.values())),
    }
    rows = pd.MultiIndex.from_tuples(compared, names=["feature", "against frequency-oriented"])
    return pd.DataFrame(columns, rows).round(DIGITS)


def _is_measured(picks: Picks) -> bool:
    return set(FEATURE_COLUMNS) <= set(picks.columns)


def _weighted_means(picks: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    weight = 10 ** (picks["SNR_db"] / 10)
    values = picks[names]
    total = values.mul(weight, axis=0).groupby(picks["note"]).sum()
    return total / values.notna().mul(weight, axis=0).groupby(picks["note"]).sum()

"""Precision and recall of picks and of notes, against planted or annotated arrivals."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from cetalab.das.io.stored_picks import BASICS, Picks, as_stored
from cetalab.das.picking.pick_table import (
    NONE,
    in_notes,
    times_and_distances,
    whole_notes,
)

COUNTS = ["true_notes", "reported", "found", "faint"]
SCORES = ["pick_precision", "pick_recall", "note_precision", "note_recall"]
QUARTILES = {"median": 0.5, "lower_quartile": 0.25, "upper_quartile": 0.75}
ONE_MATCH = 1000  # outweighs any sum of shares, so that the most notes are matched
ON_FAINT_NOTE = 0.7  # of a reported note's picks

type ByMethod = Mapping[str, pd.DataFrame | None]


@dataclass(frozen=True, kw_only=True)
class Matching:
    """When a reported note counts as a true one. The paper gives no rule, so this is ours.

    Attributes
    ----------
    near_s, near_m
        How near a pick must lie to a true point.
    share
        Of the true note's points, which must have such a pick.
    """

    near_s: float = 0.75
    near_m: float = 500.0
    share: float = 0.5


MATCHING = Matching()


def match_notes(picks: Picks, truth: pd.DataFrame, matching: Matching = MATCHING) -> pd.Series:
    """For each true note, the reported note that found it, or -1.

    A reported note finds one true note at most. Points that are not ``audible`` do not count.
    """
    truth = truth[truth.get("audible", truth["note"] != NONE)]
    sizes = truth.groupby("note").size()
    found = pd.Series(NONE, sizes.index, name="found_by")
    if truth.empty:
        return found

    scale = [matching.near_s, matching.near_m]
    theirs = KDTree(times_and_distances(truth).T / scale)
    n_hit = []
    for some in whole_notes(picks):
        ours = KDTree(times_and_distances(some).T / scale)
        near = theirs.sparse_distance_matrix(ours, 1, p=np.inf, output_type="ndarray")
        hits = pd.DataFrame({"point": near["i"], "ours": some["note"].to_numpy()[near["j"]]})
        hits = hits.drop_duplicates()
        hits["note"] = truth["note"].to_numpy()[hits["point"]]
        n_hit.append(hits.groupby(["note", "ours"]).size())
    share = pd.concat(n_hit).sort_index().div(sizes, level="note")
    pairs = share[share >= matching.share].rename("share").reset_index()

    # Rivals are few and local, so each knot of them is settled on its own.
    for _, knot in pairs.groupby(_knots(pairs)):
        gain = ONE_MATCH + knot.pivot(index="note", columns="ours", values="share")
        for row, column in zip(*linear_sum_assignment(gain.fillna(0), maximize=True), strict=True):
            if gain.iat[row, column] > 0:
                found[gain.index[row]] = gain.columns[column]
    return found


def _knots(pairs: pd.DataFrame) -> np.ndarray:
    """One number for all pairs that are linked by sharing a true note or a reported one."""
    true = pd.factorize(pairs["note"])[0]
    reported = pd.factorize(pairs["ours"])[0] + len(pairs)
    n_nodes = 2 * len(pairs) + 1
    links = coo_array((np.ones(len(pairs)), (true, reported)), (n_nodes, n_nodes))
    _, knot_of_node = connected_components(links, directed=False)
    return knot_of_node[true]


def on_true_arrival(
    picks: pd.DataFrame, truth: pd.DataFrame, matching: Matching = MATCHING
) -> np.ndarray:
    """Which picks lie near the line through some true note's points."""
    order = np.argsort(picks["time_s"].to_numpy())
    t, d = times_and_distances(picks)[:, order]
    near_s = matching.near_s
    is_true = np.zeros(len(picks), bool)
    true_note = truth["note"].to_numpy()
    points = times_and_distances(truth)
    begun = true_note[points[0] - near_s <= t.max(initial=-np.inf)]
    unfinished = true_note[points[0] + near_s >= t.min(initial=np.inf)]
    near = np.flatnonzero(np.isin(true_note, np.setdiff1d(np.intersect1d(begun, unfinished), NONE)))
    near = near[np.argsort(points[1, near], kind="stable")]
    for own in pd.Series(near).groupby(true_note[near]).indices.values():
        true_s, true_m = points[:, near[own]]
        rows = slice(*np.searchsorted(t, [true_s.min() - near_s, true_s.max() + near_s]))
        expected_s = np.interp(d[rows], true_m, true_s, left=np.nan, right=np.nan)
        is_true[order[rows]] |= np.abs(t[rows] - expected_s) <= near_s
    return is_true


def score(picks: Picks, truth: pd.DataFrame, matching: Matching = MATCHING) -> dict[str, float]:
    """Counts of notes, and the four scores of Diego-Tortosa et al. (2026, Section 4.1).

    Parameters
    ----------
    picks, truth
        Both with ``note``, ``time_s`` and ``distance_m``.
    matching
        How near is near enough.

    Returns
    -------
    true_notes, reported, found
        The notes in ``truth``, those in ``picks``, and the true ones that a reported one matches.
    faint
        Reported notes that lie on a true one with no audible point. They are no mistake, but
        ``note_precision`` does not credit them.
    pick_precision, pick_recall
        The notes' picks that lie on a true arrival, as a share of the notes' picks, and as a share
        of all picks on a true arrival. So both judge the association, not the picker.
    note_precision, note_recall
        found / reported, and found / true_notes.
    """
    n_true = n_taken = n_right = 0
    for piece in as_stored(picks).pieces(BASICS):
        is_true = on_true_arrival(piece, truth, matching)
        is_taken = (piece["note"] != NONE).to_numpy()
        n_true += is_true.sum()
        n_taken += is_taken.sum()
        n_right += (is_true & is_taken).sum()
    matches = match_notes(picks, truth, matching)
    n_found = int((matches != NONE).sum())

    n_reported = n_faint = 0
    inaudible = truth[~truth["note"].isin(matches.index)]
    for some in whole_notes(picks):
        unmatched = some[~some["note"].isin(matches)]
        is_on_faint = pd.Series(on_true_arrival(unmatched, inaudible, matching))
        share_on_faint = is_on_faint.groupby(unmatched["note"].to_numpy()).mean()
        n_reported += some["note"].nunique()
        n_faint += int((share_on_faint > ON_FAINT_NOTE).sum())
    return {
        "true_notes": len(matches),
        "reported": n_reported,
        "found": n_found,
        "faint": n_faint,
        "pick_precision": _share(n_right, n_taken),
        "pick_recall": _share(n_right, n_true),
        "note_precision": _share(n_found, n_reported),
        "note_recall": _share(n_found, len(matches)),
    }


def _share(part: int, whole: int) -> float:
    return part / whole if whole else np.nan


def score_songs(
    picks: Picks, truth: pd.DataFrame | None, matching: Matching = MATCHING
) -> pd.DataFrame | None:
    """`score` for each ``song`` of the truth, over the time from its first point to its last.

    Time that nobody annotated is not scored. Songs that overlap are scored as one. Without any
    ``truth``, it gives None.
    """
    if truth is None:
        return None
    truth = in_notes(truth)
    song = truth.get("song", pd.Series("all", truth.index)).astype(str)
    spans = truth.groupby(song)["time_s"].agg(["min", "max"]).sort_values("min")
    spans += np.array([-matching.near_s, matching.near_s])
    is_after_the_others = spans["min"] > spans["max"].cummax().shift()
    rows = {}
    for _, songs in spans.groupby(is_after_the_others.cumsum()):
        inside = as_stored(picks).during(songs["min"].min(), songs["max"].max())
        rows[" + ".join(songs.index)] = score(inside, truth[song.isin(songs.index)], matching)
    table = pd.DataFrame.from_dict(rows, orient="index", columns=[*COUNTS, *SCORES])
    return table.rename_axis("song")


def score_summary(by_method: ByMethod) -> pd.DataFrame | None:
    """The median and quartiles of each score over songs, as the paper reports them.

    Parameters
    ----------
    by_method
        What `score_songs` gave, under the name of each method.
    """
    tables = {}
    for method, scores in by_method.items():
        if scores is not None:
            quartiles = scores[SCORES].astype(float).quantile(list(QUARTILES.values()))
            tables[method] = quartiles.set_axis(list(QUARTILES)).T
    return pd.concat(tables, names=["method", "score"]) if tables else None


def note_counts(by_method: ByMethod) -> pd.DataFrame | None:
    """The true, reported and found notes of all songs together; see `score_summary`."""
    totals = {
        method: scores[["true_notes", "reported", "found"]].sum()
        for method, scores in by_method.items()
        if scores is not None
    }
    return pd.DataFrame(totals).T.astype(int).rename_axis("method") if totals else None

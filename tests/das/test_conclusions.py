"""The words of a conclusion must change with its numbers."""

import numpy as np
import pandas as pd
import pytest

from cetalab import das
from cetalab.das.extras.oregon import BOXES, CURVES
from cetalab.das.io import published

NOTES = pd.DataFrame({"type": ["A", "B", "B", ""], "song": [0, 0, 0, -1]})
INTERVALS = pd.DataFrame({"interval_s": [12.0, 14.0]})
FITTED = pd.DataFrame({"uncertainty_m": [400, 600], "probability": [0.5, 0.999]})
UNLOCATED = pd.DataFrame({"reason": ["It has fewer than 10 picks."]})


def on_notes(notes=NOTES, scores=None, kind="own", method="curves"):
    return das.conclusion_on_notes(notes, INTERVALS, scores, n_picks=1200, method=method, kind=kind)


def scored(true_notes, found, reported):
    return pd.DataFrame([{"true_notes": true_notes, "found": found, "reported": reported}])


def test_own_notes_are_counted_by_type_and_song_and_not_called_right():
    assert on_notes() == (
        "In your data, 1,200 picks gave 4 notes by our curves. We count 1 of type A, 2 of type B "
        "and 1 without a type. 3 of the 4 are in 1 song, with a median of 13.0 s between notes. "
        "Without annotations of this time, we cannot say how many notes are false or missed."
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"notes": NOTES.iloc[:0]}, "gave no note"),
        ({"notes": NOTES.assign(song=-1)}, "No run of notes"),
        ({"notes": NOTES.assign(type="upsweep")}, "4 of type upsweep."),
        ({"method": "paper"}, "by the paper's boxes"),
        ({"kind": "simulated"}, "tests neither the paper"),
        ({"scores": scored(4, 4, 4)}, "all 4 annotated notes, and reported no others"),
        ({"scores": scored(5, 0, 4)}, "none of the 5 annotated notes, and reported 4 others"),
    ],
)
def test_the_words_on_notes_follow_the_results(options, words):
    assert words in on_notes(**options) and words not in on_notes()


def on_positions(located=FITTED, unlocated=UNLOCATED, speeds=(3.0, np.nan, 6.5), kind="own"):
    courses = pd.DataFrame({"speed_km_h": speeds}, dtype=float)
    return das.conclusion_on_positions(located, unlocated, courses, kind=kind)


def test_own_positions_come_with_their_errors_sides_and_speeds():
    assert on_positions() == (
        "Our fit located 2 of the 3 notes in your data. A note's 95% region reaches a median of "
        "500 m from its centre, and the side of the cable is settled for 1 of the 2. We followed 3 "
        "singers, and have a speed for 2: 3.0 to 6.5 km/h."
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"located": FITTED.iloc[:0]}, "fewer than 10 picks"),
        ({"located": FITTED.iloc[:0], "unlocated": UNLOCATED.iloc[:0]}, "There are no notes"),
        ({"located": pd.DataFrame({"passes": [True, False]})}, "grid search located 2 of the 3"),
        ({"located": FITTED.assign(error_m=[80, 100])}, "90 m from the true place"),
        ({"speeds": [np.nan]}, "too few or scattered"),
        ({"speeds": []}, "No singer has enough"),
        ({"kind": "simulated"}, "simulated notes"),
    ],
)
def test_the_words_on_positions_follow_the_results(options, words):
    assert words in on_positions(**options) and words not in on_positions()


def test_there_is_no_finding_without_real_data():
    assert das.findings_on_notes(None, [], das.pick_as_published([])) == []
    assert das.findings_on_positions({}, None) == []


@pytest.mark.parametrize(("n_found", "word"), [(9, "more"), (5, "as many"), (2, "fewer")])
def test_our_association_is_not_always_called_better(n_found, word):
    scores = pd.concat([scored(10, 5, 20), scored(10, n_found, 12)])
    scores.index = [f"north cable, {BOXES}", f"north cable, {CURVES}"]
    (finding,) = das.findings_on_notes(scores, [], None)
    assert "finds 5 of the 10 marked" in finding and f"finds {word}: {n_found}, among 12" in finding


@pytest.mark.parametrize(("kept", "words"), [(True, "keeps all 2"), (False, "discards 1 of the 2")])
def test_the_band_rule_is_blamed_only_for_what_it_discards(kept, words):
    picked = pd.DataFrame({"n_bands": [3, 4], "is_kept": [True, kept]})
    assert words in das.findings_on_notes(None, [], picked)[0]


@pytest.mark.parametrize(
    ("fit_m", "word"), [(200, "nearer"), (950, "about as near"), (3000, "further")]
)
def test_our_fit_is_compared_with_the_grid_on_the_same_notes(fit_m, word):
    fit = FITTED.assign(note=[0, 1], error_m=fit_m, in_region=[1, 0], right_side=[1, 0])
    grid = pd.DataFrame({"note": [0, 1, 2], "error_m": [400, 1600, 9000]})
    grid["is_known_in_grid"] = [True, False, False]
    singers = pd.DataFrame({"speed_km_h": [4, np.nan, np.nan], "duration_s": 240, "notes": 5})
    compared = {"south: fit": fit, "south: grid": grid}
    distances, regions, speeds = das.findings_on_positions(compared, singers)
    assert "1 of the 2 real notes" in distances and f"no grid, lands {word} " in distances
    assert "against the grid's 1.0 km)" in distances and distances.endswith(
        "against the grid's 0.4 km)."
    )
    assert "less often than" in regions and regions.endswith("on the other side for 1.")
    assert "seldom" in speeds and "1 of the 3" in speeds


def test_real_notes_are_picked_but_for_that_in_the_warm_up(reference):
    picked = das.pick_as_published(published.real_notes(reference / "das"))
    assert picked.index.tolist() == [2, 3, 4, 5]

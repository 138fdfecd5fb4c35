from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cetalab import whistles
from cetalab.whistles.extras.naming.conditions import is_a_clear_majority


def test_clear_encounters_are_named_and_others_say_why_not(distinct):
    model, new = distinct
    a, b = (rows for _, rows in new.groupby("encounter"))
    cases = {
        "few": a[:9],
        "faint": a.assign(quality=0.7),
        "split": pd.concat([a[:18], b[:12]]),
        "steady": a.assign(FREQRANGE=94.0),
        "strange": a.assign(DURATION=20.0),
    }
    table = pd.concat([new, *(rows.assign(EncounterID=name) for name, rows in cases.items())])
    votes, _ = whistles.name_encounters(table, model=model, encounters=["empty"])
    assert votes["predicted"][votes["predicted"] != ""].to_dict() == {"a6": "a", "b6": "b"}
    causes = {"empty": "fewer", "few": "fewer", "faint": "faint", "split": "majority"}
    for name, cause in (causes | {"strange": "DURATION", "steady": "tones"}).items():
        assert cause in votes.at[name, "why_not"]


def test_the_papers_plurality_names_all_but_a_tie_and_an_empty_encounter(distinct):
    model, new = distinct
    likely = model.predict(new)["likely"]
    a, b = new[likely == "a"], new[likely == "b"]
    cases = {
        "few": pd.concat([a[:2], b[:1]]).assign(quality=0.1),
        "tie": pd.concat([a[2:3], b[1:2]]),
    }
    table = pd.concat(rows.assign(EncounterID=name) for name, rows in cases.items())
    naming = whistles.Naming(plurality_only=True)
    votes, _ = whistles.name_encounters(table, model=model, encounters=["empty"], naming=naming)
    assert votes["predicted"].to_dict() == {"empty": "", "few": "a", "tie": ""}
    assert votes["why_not"].tolist() == ["no clear whistle", "", "a tie"]


@pytest.mark.parametrize(
    ("votes", "is_clear"),
    [
        ([9, 1], True),  # luck gives 9 or more of 10 in 11 of 1,024 tries
        ([8, 2], False),  # and 8 or more in 56
        ([60, 30, 10], True),
        ([60, 31, 9], False),
        ([59, 21, 20], False),
    ],
)
def test_a_majority_needs_its_share_its_ratio_and_a_lead_beyond_luck(votes, is_clear):
    assert is_a_clear_majority(pd.Series(votes), whistles.Naming()) == is_clear


def test_a_model_that_may_be_guessing_names_nobody(distinct):
    model, new = distinct
    guessing = replace(model, held_out=model.held_out | {"lowest": 0.5})
    votes, _ = whistles.name_encounters(new, model=guessing)
    assert votes["why_not"].str.contains("guessing").tolist() == [True, True]


def test_real_noise_gets_no_population(reference, two_populations):
    source = whistles.load_recordings(reference / "sound/negatives/vessel")
    every_ridge = whistles.Search(min_score=0)  # since the usual search passes over ships
    contours, _ = whistles.trace_all(source, search=every_ridge)
    noise = whistles.measure_all(contours, source, resolution=whistles.Resolution())
    noise = noise.query("quality >= 0.6").assign(EncounterID="ships")
    model = whistles.fit_model(two_populations(1.5).assign(bin_hz=46.875, hop_ms=10.67), n_trees=51)
    votes, _ = whistles.name_encounters(noise, model=model)
    assert votes["whistles"].item() >= 10 and votes["predicted"].item() == ""


def test_a_table_read_back_from_csv_still_has_its_unlabelled_encounters(distinct):
    model, new = distinct
    votes, _ = whistles.name_encounters(new.assign(population=np.nan), model=model)
    assert votes["predicted"].tolist() == ["a", "b"]


def test_the_held_out_accuracy_stands_beside_every_vote(distinct):
    model, new = distinct
    weak = replace(model, held_out=model.held_out | {"accuracy": 0.58, "lowest": 0.52})
    votes, notes = whistles.name_encounters(new, model=weak, encounters=["empty"])
    assert votes[["held_out_accuracy", "chance"]].to_numpy().tolist() == 3 * [[0.58, 0.5]]
    assert set(weak.predict(new)["held_out_accuracy"]) == {0.58}
    assert "little better than guessing" in notes[0]
    assert "guessing" not in whistles.describe_model(model)


@pytest.mark.parametrize(("accuracy", "named"), [(0.59, ["", ""]), (0.61, ["a", "b"])])
def test_a_model_of_slight_skill_gives_a_plurality_but_no_name(distinct, accuracy, named):
    model, new = distinct  # of two populations, so that 60% right is a kappa of 0.2
    weak = replace(model, held_out=model.held_out | {"accuracy": accuracy, "lowest": 0.55})
    strange = new.assign(EncounterID="strange", DURATION=20.0)
    votes, _ = whistles.name_encounters(pd.concat([new, strange]), model=weak)
    assert votes["plurality"].tolist() == ["a", "b", ""]
    assert votes["predicted"].tolist() == [*named, ""]

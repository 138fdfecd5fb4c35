import pandas as pd
import pytest

from cetalab.notebook import scorecard
from cetalab.notebook.parameters import declared
from cetalab.notebook.scorecard import OverSeeds
from cetalab.runner.studies import STUDY_OF

BLANK = dict.fromkeys(scorecard.read_claims("classify_clicks"), "") | {"group": "result"}


def judged(ours, *, kind="published", changed=(), unlike=(), **claim):
    claims = pd.DataFrame([BLANK | {"key": "k", "published": "0.42", "tolerance": "0.03"} | claim])
    card = scorecard.judge(claims, {"k": ours}, kind=kind, changed=changed, unlike_the_paper=unlike)
    return card.iloc[0]


@pytest.mark.parametrize(
    ("ours", "claim", "verdict"),
    [
        (0.45, {}, "reproduced"),
        (0.451, {}, "differs"),
        (float("nan"), {}, "differs"),
        (None, {}, "not checked"),
        (0.42, {"tolerance": ""}, "not checked"),
        (1, {"published": "at most 2", "tolerance": "0"}, "reproduced"),
        (3, {"published": "at most 2", "tolerance": "0"}, "differs"),
        (3, {"published": "at most 2", "tolerance": "3"}, "differs"),
        ([1, 9], {"published": "1 to 2"}, "differs"),
        (OverSeeds([0.42, 0.42, 0]), {"seed_percent": "50"}, "reproduced"),
        (OverSeeds([0.42, 0, 0]), {"seed_percent": "50"}, "differs"),
    ],
)
def test_verdicts(ours, claim, verdict):
    assert judged(ours, **claim)["verdict"] == verdict


@pytest.mark.parametrize("kind", ["simulated", "own"])
def test_other_data_earns_no_verdict_and_shows_no_value(kind):
    assert judged(0.42, kind=kind)[["ours", "verdict"]].tolist() == ["", "not checked"]


def test_only_a_parameter_that_the_claim_rests_on_takes_its_verdict():
    assert judged(0.42, rests_on="n_trees", changed=["n_trees"])["verdict"] == "not checked"
    assert judged(0.42, rests_on="n_trees", changed=["seed"])["verdict"] == "reproduced"


def test_a_claim_that_needs_the_papers_setting_is_not_judged_at_ours():
    at_ours = judged(0.42, needs_papers="n_rows", unlike=["n_rows"])
    assert at_ours["verdict"] == "not checked" and "--paper" in at_ours["note"]
    assert judged(0.42, needs_papers="n_rows", unlike=["model"])["verdict"] == "reproduced"


def test_the_main_results_lead_and_files_and_counts_are_summed_apart():
    groups = ["authors' files", "count", "result", "main result"]
    claims = pd.DataFrame([BLANK | {"key": each, "group": each} for each in groups])
    claims = claims.assign(published="1", tolerance="0")
    ours = dict.fromkeys(groups, 1) | {"result": 2}
    card = scorecard.judge(claims, ours, kind="published", changed=())
    assert card["group"].tolist() == groups[::-1]
    assert scorecard.sums(card.to_dict("records")) == [
        "Results of the paper: 1 reproduced, 1 differing, 0 not checked.",
        "Counts of its data: 1 reproduced, 0 differing, 0 not checked.",
        "Values in the authors' files: 1 reproduced, 0 differing, 0 not checked.",
    ]


@pytest.mark.parametrize("notebook", STUDY_OF)
def test_claims_are_well_formed(notebook):
    claims = scorecard.read_claims(notebook)
    names = set(" ".join([*claims["rests_on"], *claims["needs_papers"]]).split())
    assert names <= set(declared(notebook))
    assert set(claims["group"]) <= set(scorecard.GROUPS)
    is_a_file = claims["source"].str.contains("authors' files")
    assert (claims["group"] == "authors' files").equals(is_a_file)
    assert set(claims["tolerance"][claims["published"].str.startswith("at most")]) <= {"", "0"}

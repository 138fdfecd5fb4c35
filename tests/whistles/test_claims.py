import math
import re
from dataclasses import replace

import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.svm import SVC

from cetalab import whistles
from cetalab.notebook import origins, scorecard
from cetalab.notebook.source import Source


def claimed(outcome):
    table = pd.DataFrame({"population": list("aaab"), "encounter": ["a1", "a1", "a2", "b1"]})
    tests = pd.DataFrame({"variable": ["x", "y"], "pair": "a / b", "p": [0.5, 0.01]})
    settings = pd.DataFrame({"bin_hz": [46.875, 46.875, 187.5], "hop_ms": [10.67, 2.67, 10.67]})

    def in_iteration(number):
        return replace(outcome, whistles=outcome.whistles.query(f"iteration == {number}"))

    return whistles.claimed_values(
        Source(origin=origins.SIMULATED, data=table, given={"variables": ["x", "y"]}),
        models={"RF": outcome},
        encounter_models={"a": in_iteration(0)},
        reduced={"Those 1": in_iteration(1)},
        tests=tests,
        settings=settings,
    )


def test_each_claim_takes_its_own_result(by_hand):
    ours = claimed(by_hand)
    expected = {
        "whistles a": 3,
        "encounters a": 2,
        "whistles as stated": 1,
        "ks names": "y",
        "training RF oob_accuracy": 0.6,
        "test RF accuracy": 15 / 24,
        "share RF b a": 8 / 12,
        "variance RF b a": 7 / 48,
        "rank RF y": 1,
        "encounter model a accuracy": 4 / 8,
        "reduced RF accuracy": 7 / 8,
        "vote RF b1": 100 / 3,
        "voted RF b1 a": 200 / 3,
        "voted RF a1 b": 0,
        "important everywhere": 3,
        "votes RF": 400 / 6,
        "votes percent b": 100 / 3,
    }
    assert {key: ours[key] for key in expected} == pytest.approx(expected)
    assert ours["oob range RF"] == [0.4, 0.9]


def test_another_classifier_cannot_reproduce_the_forests_scores(by_hand):
    ours = claimed(replace(by_hand, estimator=SVC()))
    assert ours["ks names"] == "y"
    assert {key.split()[0] for key in ours} == {"whistles", "encounters", "variables", "ks"}


def test_one_rule_says_which_shares_of_votes_are_too_few_to_judge():
    """As docs/whistles.md states it, with the tolerance of the others."""
    claims = scorecard.read_claims("classify_whistles")
    is_of_votes = claims["key"].str.startswith("vote")
    assert is_of_votes.sum() > 40 and (claims["tolerance"][~is_of_votes] != "").all()
    for claim in claims[is_of_votes].itertuples():
        n_tests = int(re.search(r"(\d+) tests", claim.note)[1])
        share = float(claim.published) / 100
        low, high = binomtest(round(share * n_tests), n_tests).proportion_ci()
        is_too_few = high - low > 0.4
        two_errors = round(200 * math.sqrt(share * (1 - share) / n_tests))
        assert ("too few to judge" in claim.note) == is_too_few, claim.key
        assert claim.tolerance == ("" if is_too_few else str(two_errors)), claim.key

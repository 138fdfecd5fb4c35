"""What goes to the scorecard, against the paper's own numbers."""

import numpy as np
import pytest

from cetalab import clicks
from cetalab.clicks import extras
from cetalab.notebook import scorecard


@pytest.fixture(scope="module")
def results(published):
    ratios = clicks.tol_ratios(published.data, frequency_axis="pampal")
    given_as = ratios, clicks.event_table(published.data)
    forest = clicks.BalancedForest(2000)
    return {
        "ratios": ratios,
        "repeats": extras.votes_over_seeds(*given_as, n_seeds=10, estimator=forest),
        "importance": clicks.ratio_importance(*given_as, estimator=forest),
        "one_ratio": clicks.one_ratio_accuracy(*given_as, estimator=forest),
        "by_draw": clicks.accuracy_by_draw(*given_as, estimator=forest),
    }


def verdicts(ours):
    claims = scorecard.read_claims("classify_clicks")
    card = scorecard.judge(claims, ours, kind="published", changed=[])
    verdict = card.set_index("claim").loc[claims["claim"], "verdict"]  # the card is sorted by group
    return verdict.set_axis(claims["key"]), claims.set_index("key")


def test_only_the_known_slips_differ(published, results):
    ours = clicks.claimed_values(published, **results)
    verdict, claims = verdicts(ours)
    expected = np.where(claims["why_differs"] == "", "reproduced", "differs")
    is_firm = ~claims["note"].str.contains("5031")  # ten seeds cannot settle a tied vote
    assert verdict[is_firm].tolist() == expected[is_firm].tolist()
    # What the paper should have printed in their place.
    assert (ours["fewest clicks"], ours["positive difference narwhal"]) == (31, 4)
    assert ours["sweep range"] == pytest.approx(100 / 117, abs=0.34)  # one event, at either site
    assert ours["error interval All sites beluga"].values[0] == pytest.approx([0, 20.6], abs=0.05)


def test_every_cell_that_depends_on_the_seed_is_held_to_one_rule():
    claims = scorecard.read_claims("classify_clicks")
    is_a_cell = claims["source"].isin(["Table II", "Table III"])
    assert set(claims.loc[is_a_cell, "seed_percent"]) == {"50"}


def test_another_classifier_earns_no_verdict_on_the_papers_forests(published, results):
    ours = clicks.claimed_values(published, **results | {"importance": None, "by_draw": None})
    verdict, claims = verdicts(ours)
    is_of_forests = claims["rests_on"].str.contains("n_trees")
    assert set(verdict[is_of_forests]) == {"not checked"}
    assert "not checked" not in set(verdict[~is_of_forests])

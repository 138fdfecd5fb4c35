import numpy as np
import pandas as pd
import pytest

from cetalab import clicks


def votes_of(events, **axis):
    ratios, labels = clicks.tol_ratios(events, **axis), clicks.event_labels(events)
    forests = clicks.grow_forests(ratios, labels, clicks.Recipe())
    return clicks.oob_votes(forests, labels), clicks.cross_site_votes(forests, ratios, labels)


def test_votes_agree_with_r_randomforest(reference):
    oob, cross = votes_of(clicks.load_study("published").events, frequency_axis="pampal")
    theirs = pd.read_csv(reference / "clicks/oracle/forest_votes.csv", dtype={"eventId": str})
    is_pooled = oob["model"] == clicks.POOLED
    for column, ours in [
        ("pooled_oob", oob[is_pooled]),
        ("site_oob", oob[~is_pooled]),
        ("cross_site", cross),
    ]:
        shares = ours.set_index("event").loc[theirs["eventId"], "votes_beluga"]
        # Two runs of 5,000 out-of-bag trees differ with a standard error of up to 0.01.
        np.testing.assert_allclose(shares, theirs[f"{column}_beluga_votes"], atol=0.035)


@pytest.mark.parametrize("seed", range(3))
def test_simulated_species_are_about_as_separable_as_the_real_ones(seed):
    scores = clicks.score_votes(votes_of(clicks.simulate_events(seed=seed)[0])[0])
    assert scores.loc[(clicks.POOLED, "overall"), "accuracy"] > 97

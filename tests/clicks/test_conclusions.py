"""The words of a conclusion follow its numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from cetalab import clicks
from cetalab.clicks import extras
from cetalab.notebook.origins import Origin
from cetalab.notebook.source import Source

OWN = Source(origin=Origin("own", "Your own data."), data=None)
FOREST = clicks.BalancedForest(200)


def concluded(*, n_astray=0, sites=("north", "south"), estimator=None):
    """For 40 events of each of two classes, of which some orcas sound just like dolphins."""
    table = pd.DataFrame({"species": np.repeat(["orca", "dolphin"], 40)})
    table["site"] = np.resize(sites, 80)
    ratios = pd.DataFrame({"r": np.repeat([0.0, 10.0], [40 - n_astray, 40 + n_astray])})
    tested = clicks.evaluate(ratios, table, estimator=estimator or LogisticRegression())
    return clicks.classification_conclusion(OWN, tested)


@pytest.mark.parametrize(
    ("n_astray", "words"),
    [
        (0, "apart every time"),
        (2, "apart almost every time"),
        (8, "apart most of the time"),
        (12, "apart only in part"),
        (24, "does not reliably tell"),
    ],
)
def test_the_verdict_follows_the_worst_class(n_astray, words):
    text = concluded(n_astray=n_astray)
    assert text.count(words) == 2  # within the sites, and across them
    assert text.count(f"40 of 40 dolphin and {40 - n_astray} of 40 orca events") == 2
    assert "your 80 events" in text and "paper" not in text and "simulated" not in text


def test_always_naming_one_class_is_no_success():
    assert "does not reliably tell dolphin and orca apart" in concluded(estimator=DummyClassifier())


def test_one_site_is_no_test_across_sites():
    text = concluded(sites=["north"])
    assert "not tested across sites" in text
    assert f"as low as {100 * 0.025 ** (1 / 40):.0f}%" in text  # the exact interval of 40 in 40


def test_a_site_with_one_class_does_not_show_that_classes_are_told_apart():
    text = concluded(sites=["north"] * 70 + ["south"] * 10)
    assert "right for 10 of 10 dolphin events. The tested sites hold only dolphin" in text


def test_an_event_tested_from_two_sites_is_not_counted_as_two_events():
    assert "80 of 80 dolphin and 80 of 80 orca tests" in concluded(sites=["a", "b", "c"])


def beyond(source, estimator=FOREST, *, unseen=None, vote_share=0.501):
    events = source.data
    unseen = source.given["unseen"] | (unseen or {})
    ratios = clicks.tol_ratios(events, frequency_axis="pampal")
    tested = clicks.evaluate(ratios, clicks.event_table(events), estimator=estimator)
    model = clicks.fit_model(events, estimator=estimator, frequency_axis="pampal")
    screened = {"events": 50, "whales": 9, "to_review": 7, "whales_lost": 2, "noise_passed": 3}
    close = {"model": "Bay", "species": "beluga", "sd": 0.01, "seeds_right": 6, "seeds": 10}
    return clicks.findings_beyond(
        source,
        tested,
        called=extras.calls_on_unseen(model, unseen),
        rule_scores=extras.rule_scores(events, unseen),
        screen_scores=pd.DataFrame(screened, ["Kong Oscar, six-hour events"]),
        close_calls=pd.DataFrame([close | {"vote_share": vote_share}]),
    )


def test_the_forest_fails_on_the_authors_other_recorder(published):
    recorder, ice, tie = beyond(published, clicks.BalancedForest(2000))
    # As R's randomForest has it.
    assert "fails on" in recorder and "16 of 19 beluga" in recorder
    assert "does better, with 80 of all 81" in recorder and "in view" in recorder
    assert "passes for narwhal" in ice and "of the 651 hours" in ice
    assert "6 of 10 random seeds" in tie


def test_findings_change_with_the_results_and_need_the_papers_data_and_forest(simulated):
    assert beyond(simulated) == []
    as_published = replace(simulated, origin=Origin("published", ""))
    assert beyond(as_published, LogisticRegression()) == []
    same_recorder = {"Another recorder": simulated.data}
    recorder, _ = beyond(as_published, unseen=same_recorder, vote_share=0.4)
    assert "carries over" in recorder


def detected(deployment, calls, decided_by="model", source=OWN):
    found, _ = deployment
    index = pd.MultiIndex.from_product([["bay"], range(len(calls))], names=["site", "start"])
    hours = pd.DataFrame({"call": calls, "decided_by": decided_by}, index)
    return clicks.detection_conclusion(source, found, hours)


def test_hours_are_counted_by_what_was_assigned_and_by_whom(deployment, simulated):
    calls = ["orca", "orca", "beluga", "review", "noise", "none"]
    text = detected(deployment, calls, ["analyst", *["model"] * 5])
    assert "in 6 hours with some recording at 1 site." in text
    assert "beluga to 1 hour and orca to 2 hours" in text and "look at 1 hour" in text
    assert "labels decide 1 hour" in text and "model alone named 2 hours" in text
    assert "simulated" not in text
    assert "are simulated" in detected(deployment, calls, source=simulated)


@pytest.mark.parametrize(
    ("calls", "words"),
    [
        ([], "nothing can be said"),
        (["none", "noise"], "No whale was found"),
        (["none", "review"], "No hour has a species yet"),
    ],
)
def test_nothing_found_is_told_from_nothing_recorded_and_nothing_decided(deployment, calls, words):
    assert words in detected(deployment, calls)

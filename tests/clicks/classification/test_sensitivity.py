"""One ratio tells the classes apart and the other is noise, so each answer is known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from cetalab import clicks

FOREST = clicks.BalancedForest(200)


@pytest.fixture
def events():
    table = pd.DataFrame({"site": "bay", "species": np.repeat(["a", "b"], [8, 24])})
    noise = np.random.default_rng(0).random((2, 32))
    ratios = pd.DataFrame({"noise": noise[0], "signal": noise[1] + np.repeat([0, 10], [8, 24])})
    return ratios, table


def test_the_ratio_that_carries_the_classes_is_the_important_one(events):
    importance = clicks.ratio_importance(*events, estimator=FOREST).loc["All sites"]
    assert importance.idxmax().tolist() == ["signal"] * 3
    # A tree draws 4 of each class, whose Gini impurity of 8 x 1/2 is all removed by its splits.
    assert importance["gini"].sum() == pytest.approx(4)
    assert importance.loc["signal", "permutation"] < 1 < importance["permutation_scaled"].max()


def test_each_ratio_alone_is_scored_without_the_other(events):
    scores = clicks.one_ratio_accuracy(*events, estimator=FOREST)["accuracy"]
    assert scores["signal alone", "overall"] == 100
    assert scores["noise alone", "overall"] < 75


def test_every_draw_is_tried_and_one_wrong_label_is_one_error(events):
    ratios, table = events
    table.loc[0, "species"] = "b"
    ratios.loc[0, "signal"] = ratios.loc[1:7, "signal"].median()
    by_draw = clicks.accuracy_by_draw(ratios[["signal"]], table, estimator=FOREST).loc["All sites"]
    assert by_draw.index.tolist() == [2, 3, 4, 5, 6]
    assert by_draw.index[by_draw["used"]].tolist() == [4]
    assert by_draw["wrong"].tolist() == [1] * 5
    assert by_draw["accuracy"].tolist() == pytest.approx([100 * 31 / 32] * 5)


def test_a_large_class_has_every_draw_tried_only_on_request(events):
    ratios, table = (pd.concat([each] * 3, ignore_index=True) for each in events)
    some = clicks.accuracy_by_draw(ratios, table, estimator=FOREST)
    every = clicks.accuracy_by_draw(ratios, table, estimator=FOREST, every_draw=True)
    assert len(some.loc["All sites"]) == 15
    assert every.loc["All sites"].index.tolist() == list(range(2, 24))


def test_what_only_a_forest_has_is_none_for_another_classifier(events):
    assert clicks.ratio_importance(*events, estimator=LogisticRegression()) is None
    assert clicks.accuracy_by_draw(*events, estimator=LogisticRegression()) is None

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, LeaveOneGroupOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.svm import LinearSVC

from cetalab import InputError, feeding
from cetalab.feeding.classification import splits, training


@pytest.fixture(scope="module")
def tags():
    return {
        str(seed): feeding.prepare(feeding.simulate_tag(hours=1, seed=seed)) for seed in (3, 4, 5)
    }


def steps(**minutes):
    """Whales that stay shallow with the mouth closed, and then feed lower for so many minutes."""
    tags = {}
    for name, n_open in minutes.items():
        is_open = np.repeat([0.0, 1.0, np.nan], [600, 60 * n_open, 100])
        tag = feeding.make_tag(1 + 10 * (is_open == 1), rate_hz=1, mouth_open=is_open, name=name)
        tags[name] = feeding.prepare(tag, zero_offset=False)
    return tags


def test_a_held_out_whale_and_unfilmed_time_are_never_learnt_from(tags):
    split = feeding.make_splits(tags, LeaveOneGroupOut())[0]
    rows = training.draw_rows(training.labels_of(tags), 500, allowed=split.train)
    assert split.whales == ["3"]
    assert [len(each) > 0 for each in rows.values()] == [False, True, True]
    assert all(tags[name]["mouth_open"][each].notnull().all() for name, each in rows.items())


def test_each_whale_is_judged_by_a_classifier_of_the_others_only():
    """One that always gives the commoner state of its training is wrong about each whale's own."""
    counts = feeding.cross_validate(
        steps(idle=1, hungry=40), estimator=DummyClassifier(), cv=LeaveOneGroupOut()
    )
    assert counts.set_index(["whale", "true", "predicted"])["seconds"].to_dict() == {
        ("idle", False, True): 600,
        ("idle", True, True): 60,
        ("hungry", False, False): 600,
        ("hungry", True, False): 2400,
    }
    assert counts[["model", "scheme"]].iloc[0].tolist() == ["DummyClassifier", splits.WHALE]


def test_one_split_by_hand_is_what_the_batch_counts(tags):
    candidates = feeding.make_candidates(["bagged trees"])
    (split,) = feeding.make_splits(tags, feeding.RandomRows())
    model = feeding.fit(tags, candidates["bagged trees"], rows=split.train, n_rows=300)
    by_hand = feeding.count_seconds(model, tags, split)
    batch = feeding.cross_validate(tags, candidates, cv=feeding.RandomRows(), n_rows=300)
    pd.testing.assert_frame_equal(by_hand, batch, check_dtype=False)
    audited_s = sum(int(tag["mouth_open"].count()) for tag in tags.values()) / 10
    assert batch["seconds"].sum() / audited_s == pytest.approx(0.3, abs=0.015)  # three SD


@pytest.mark.parametrize(
    "estimator", [LogisticRegression(), LinearSVC(), KNeighborsClassifier(), NearestCentroid()]
)
def test_any_classifier_and_any_splitter_will_do(estimator):
    tags = steps(a=5, b=8)
    for tag in tags.values():  # some classifiers need scatter within a class
        tag["depth_m"] += np.linspace(0, 1, tag.sizes["time"], dtype=np.float32)
    counts = feeding.cross_validate(
        tags, estimator=estimator, cv=KFold(2, shuffle=True, random_state=0)
    )
    assert feeding.confusion(counts).values.tolist() == [[1200, 0], [0, 780]]
    assert not hasattr(estimator, "classes_")


def test_the_splitters_work_in_scikit_learn():
    whales = np.repeat(["a", "b"], [6, 4])
    x = np.arange(10.0)[:, None]
    blocks = feeding.BlocksOfTime(block_s=2, rate_hz=1)
    tested = [test.tolist() for _, test in blocks.split(x, groups=whales)]
    assert tested == [[0, 1], [2, 3, 6, 7], [4, 5, 8, 9]]
    y = np.arange(10) % 2
    for cv, n_splits in [(blocks, 3), (feeding.RandomRows(), 1)]:
        scores = cross_val_score(feeding.GaussianSvm(1), y[:, None], y, groups=whales, cv=cv)
        np.testing.assert_array_equal(scores, np.ones(n_splits))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": "SVC"}, "estimator must be a scikit-learn classifier"),
        ({"cv": 5}, "cv must be a scikit-learn splitter"),
        ({"cv": LeaveOneGroupOut()}, "cannot split 1 whale"),
        ({"candidates": feeding.make_candidates(["fine SVM"])}, "a has no acc_x"),
    ],
)
def test_what_cannot_be_tested_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        feeding.cross_validate(steps(a=5), **options)


def test_random_rows_flatter_a_classifier_of_labels_that_mean_nothing(tags):
    rng = np.random.default_rng(0)
    noise = {
        n: t.assign(mouth_open=("time", np.repeat(rng.integers(0, 2, 30), 1200) * 1.0))
        for n, t in tags.items()
    }
    accuracy = feeding.scores(
        feeding.cross_validate(noise, feeding.make_candidates(["bagged trees"])), ["scheme"]
    )["accuracy"]
    assert accuracy["random rows"] > 0.85 and accuracy["whale held out"] < 0.65


def test_the_lstm_learns_and_one_seed_gives_one_network(tags):
    models = feeding.make_candidates(["LSTM"])
    first, again = (
        feeding.fit_all(tags, models, n_rows=2000)["LSTM"].predict(tags["3"]) for _ in range(2)
    )
    assert (first == tags["3"]["true_mouth_open"]).mean() > 0.85
    np.testing.assert_array_equal(first, again)


def test_a_whale_that_never_fed_costs_one_fold(prepared):
    tags = {"fed": prepared, "unfed": prepared.assign(mouth_open=0 * prepared["mouth_open"])}
    models = feeding.make_candidates(["bagged trees"])
    counts = feeding.cross_validate(tags, models, n_rows=300)
    assert counts.attrs["notes"][0].startswith("Holding out fed leaves")
    assert set(counts["scheme"]) == set(splits.SCHEMES)
    # The one whale that can be held out cannot show that feeding is found.
    assert feeding.held_out_score(counts)["scheme"] == splits.BLOCKS
    with pytest.raises(InputError, match="never open in the labels of unfed"):
        feeding.cross_validate({"unfed": tags["unfed"]}, models)


def test_a_third_class_is_neither_learnt_nor_scored(prepared):
    three = prepared["mouth_open"].where(prepared["depth_m"] > 1, 2)
    for learn in (feeding.cross_validate, feeding.fit_all):
        with pytest.raises(InputError, match="also holds 2"):
            learn({"a": prepared.assign(mouth_open=three)}, feeding.make_candidates(), n_rows=500)


@pytest.mark.parametrize("name", ["medium SVM", "context SVM"])
def test_some_rows_are_judged_as_they_are_among_all(tags, name):
    classifier = feeding.fit(tags, feeding.make_candidates([name])[name], n_rows=300).classifier
    inputs = classifier.candidate.inputs_of(tags["3"])
    inputs[500:620] = np.nan
    at = np.r_[0:900:7, 20_003, len(inputs) - 1]
    among_all = classifier.decide(inputs, 10, every_s=1)[at]
    alone = classifier.decide(inputs, 10, every_s=1, at=at)
    np.testing.assert_allclose(alone, among_all, atol=1e-4)  # sums in single precision

import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from cetalab import InputError
from cetalab.forest import Forest
from cetalab.forest.ranking import MOST_EXACT
from cetalab.forest.trees import Trees
from cetalab.forest.voting import permutation_loss, room_for_detours


@pytest.fixture(scope="module")
def data():
    """Three informative columns, then five of noise."""
    return make_classification(
        400, 8, n_informative=3, n_redundant=0, n_classes=3, shuffle=False, random_state=0
    )


@parametrize_with_checks([Forest(15, random_state=0), Forest(15, replace=False, n_jobs=1)])
def test_scikit_learn_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check skips itself
    check(estimator)


def test_works_in_a_pipeline_as_well_as_scikit_learns_forest(data):
    ours = make_pipeline(StandardScaler(), Forest(200, random_state=0))
    theirs = RandomForestClassifier(200, random_state=0)
    # Two seeds of one forest differ by about 0.01 here.
    assert cross_val_score(ours, *data).mean() == pytest.approx(
        cross_val_score(theirs, *data).mean(), abs=0.03
    )


def test_same_seed_gives_the_same_forest_on_any_number_of_threads(data):
    first, *others = (
        Forest(700, importance=True, n_jobs=n, random_state=3).fit(*data) for n in (1, 2, 7)
    )
    for other in others:
        for name in (name for name in vars(first) if name.endswith("_")):
            np.testing.assert_array_equal(getattr(first, name), getattr(other, name))
    assert not np.array_equal(first.nodes_, Forest(700, random_state=4).fit(*data).nodes_)


def test_trace_is_the_error_of_each_smaller_forest(data):
    x, y = data
    trace = Forest(300, random_state=1).fit(x, y).oob_error_trace_
    assert trace.shape == (300, 4)
    for size in (1, 2, 10, 300):
        votes = Forest(size, random_state=1).fit(x, y).oob_decision_function_
        seen = ~np.isnan(votes[:, 0])
        wrong = votes[seen].argmax(axis=1) != y[seen]
        expected = [wrong.mean(), *(wrong[y[seen] == label].mean() for label in range(3))]
        np.testing.assert_allclose(trace[size - 1], expected)


def impurity(y):
    return len(y) - (np.bincount(y) ** 2).sum() / len(y)


@given(st.integers(0, 2**32 - 1), st.integers(2, 200), st.integers(2, 9), st.integers(2, 500))
def test_every_split_is_the_best_that_brute_force_finds(seed, n_rows, n_classes, n_values):
    rng = np.random.default_rng(seed)
    x = rng.integers(n_values, size=(n_rows, 3)).astype(float)
    y = np.unique(rng.integers(min(n_classes, n_rows // 2), size=n_rows), return_inverse=True)[1]
    forest = Forest(1, max_features=None, replace=False, sample_fraction=1.0, random_state=0)
    tree = forest.fit(x, y).nodes_
    pending = [(0, x, y)]
    while pending:
        index, xs, ys = pending.pop()
        node = tree[index]
        if node["child"] == 0:
            assert len(set(ys)) == 1 or len(np.unique(xs, axis=0)) == 1
            assert np.bincount(ys)[node["column"]] == np.bincount(ys).max()
            continue
        sides = [values <= cut for values in xs.T for cut in np.unique(values)[:-1]]
        values = xs[:, node["column"]]
        left = values <= node["threshold"]
        best = min(impurity(ys[side]) + impurity(ys[~side]) for side in sides)
        assert impurity(ys[left]) + impurity(ys[~left]) == pytest.approx(best, abs=1e-9)
        assert node["threshold"] == (values[left].max() + values[~left].min()) / 2
        pending += [(node["child"], xs[left], ys[left]), (node["child"] + 1, xs[~left], ys[~left])]


def test_equally_good_cuts_are_chosen_equally_often():
    forest = Forest(2000, replace=False, sample_fraction=1.0, random_state=0)
    forest.fit([[0], [1], [2], [3]], [0, 1, 1, 0])
    roots = forest.nodes_["threshold"][forest.tree_starts_]
    assert set(roots) == {0.5, 2.5}
    assert (roots == 0.5).mean() == pytest.approx(0.5, abs=0.04)  # 3.5 standard errors


@pytest.mark.parametrize("scale", [2.0**-30, 2.0**-1000, 2.0**1000])
def test_scale_does_not_matter(data, scale):
    x, y = data
    plain, scaled = (Forest(30, random_state=0).fit(x * s, y) for s in (1, scale))
    np.testing.assert_array_equal(plain.oob_decision_function_, scaled.oob_decision_function_)


def test_neighbouring_floats_are_told_apart():
    x = np.repeat([[1 + 2**-52], [1 + 2**-51]], 10, axis=0)
    y = np.repeat([0, 1], 10)
    assert Forest(20, random_state=0).fit(x, y).score(x, y) == 1


def test_constant_columns_change_nothing(data):
    x, y = data
    padded = np.hstack([np.ones((len(x), 30)), x])
    plain, other = (Forest(30, max_features=2, random_state=0).fit(v, y) for v in (x, padded))
    np.testing.assert_array_equal(plain.oob_decision_function_, other.oob_decision_function_)
    assert not other.feature_importances_[:30].any()


def test_identical_rows_give_the_class_shares():
    forest = Forest(2000, random_state=0).fit(np.ones((20, 2)), [0, 1] * 10)
    assert forest.predict_proba([[1, 1]])[0, 0] == pytest.approx(0.5, abs=0.04)
    assert not forest.feature_importances_.any()


def test_hundreds_of_classes():
    x, y = make_blobs(3000, 4, centers=300, cluster_std=0.05, random_state=0)
    assert Forest(30, random_state=0).fit(x, y).oob_score_ > 0.99


def test_more_rows_than_sixteen_bits_hold():
    x = np.random.default_rng(0).random((140_000, 2))
    assert Forest(4, random_state=0).fit(x, x[:, 0] > 0.7).oob_score_ > 0.999


@pytest.mark.parametrize("n_rows", [MOST_EXACT, MOST_EXACT + 1])
def test_only_a_large_table_is_cut_between_bins(n_rows):
    x = np.random.default_rng(0).permutation(n_rows)[:, None]
    forest = Forest(1, replace=False, sample_fraction=1.0, random_state=0).fit(x, x[:, 0] > 802)
    # 1,024 bins of 8,193 rows hold eight each, so 802 lies in the one from 800 to 807.
    cuts = [802.5] if n_rows == MOST_EXACT else [799.5, 807.5]
    assert sorted(forest.nodes_["threshold"][forest.nodes_["child"] > 0]) == cuts


def test_a_large_table_keeps_a_rare_value_and_many_classes_apart():
    # Twelve counts of 14 bits need three words.
    y = np.append(np.arange(10_000) % 11, 11)
    forest = Forest(1, replace=False, sample_fraction=1.0, random_state=0).fit(y[:, None], y)
    assert forest.predict(np.arange(12)[:, None]).tolist() == list(range(12))


@given(st.integers(0, 2**32 - 1), st.integers(1, 300), st.integers(1, 5))
def test_votes_are_those_of_following_each_tree_by_hand(seed, n_rows, n_classes):
    rng = np.random.default_rng(seed)
    forest = Forest(3, random_state=0).fit(rng.random((60, 2)), np.arange(60) % n_classes)
    x = np.where(rng.random((n_rows, 2)) < 0.1, np.nan, rng.random((n_rows, 2)))
    counts = np.zeros((n_rows, n_classes))
    for start, (row, values) in product(forest.tree_starts_, enumerate(x)):
        threshold, column, child = forest.nodes_[start].tolist()
        while child:
            goes_right = int(values[column] > threshold)  # and so NaN goes left
            threshold, column, child = forest.nodes_[int(start) + child + goes_right].tolist()
        counts[row, column] += 1
    np.testing.assert_array_equal(Trees.of(forest).predict_proba(x), counts / 3)


@pytest.mark.parametrize(
    ("options", "drawn"),
    [
        ({"class_sample_size": 4}, [4, 4]),
        ({"class_sample_size": {"a": 2, "b": 30}}, [2, 30]),
        ({"sample_fraction": 0.25}, 25),
        ({}, 64),
    ],
)
def test_rows_drawn_without_replacement(options, drawn):
    y = np.repeat(["a", "b"], [10, 90])
    forest = Forest(1, replace=False, random_state=0, **options).fit(np.arange(100)[:, None], y)
    in_bag = np.isnan(forest.oob_decision_function_[:, 0])
    assert in_bag.sum() == np.sum(drawn)
    if isinstance(drawn, list):
        assert [in_bag[:10].sum(), in_bag[10:].sum()] == drawn


def test_bootstrap_leaves_out_one_row_in_e():
    x = np.arange(20_000)[:, None]
    votes = Forest(1, random_state=0).fit(x, x[:, 0] > 99).oob_decision_function_
    assert (~np.isnan(votes[:, 0])).mean() == pytest.approx(np.exp(-1), abs=0.01)


def test_importance_finds_the_informative_columns(data):
    forest = Forest(300, importance=True, random_state=0).fit(*data)
    for name in ("permutation", "scaled_permutation"):
        scores = getattr(forest, f"{name}_importances_")
        assert scores[:3].min() > 2 * np.abs(scores[3:]).max()
    theirs = RandomForestClassifier(300, random_state=0).fit(*data).feature_importances_
    np.testing.assert_allclose(forest.feature_importances_, theirs, atol=0.02)


@given(st.integers(0, 2**32 - 1), st.integers(1, 600), st.integers(2, 4))
def test_a_permutations_loss_is_that_of_classifying_the_permuted_table(seed, n_rows, n_classes):
    rng = np.random.default_rng(seed)
    x = rng.random((n_rows, 4))
    labels = rng.integers(n_classes, size=n_rows, dtype=np.uint32)
    forest = Forest(1, random_state=seed).fit(rng.random((80, 4)), np.arange(80) % n_classes)
    votes = forest.predict(x).astype(np.int32)
    rows = np.arange(n_rows, dtype=np.uint32)
    donors = np.empty(n_rows, np.uint64)
    per_column = np.empty((4, 4), np.uint64)
    scratch = donors, per_column, room_for_detours(4)
    loss = np.zeros(4)
    state = np.array([seed], np.uint64)
    permutation_loss(state, forest.nodes_, x, labels, rows, votes, *scratch, loss)
    for column, rotation in enumerate(per_column[0].tolist()):
        permuted = x.copy()
        permuted[:, column] = x[np.roll(donors, -rotation), column]
        expected = np.mean(votes == labels) - np.mean(forest.predict(permuted) == labels)
        assert loss[column] == pytest.approx(expected)


def test_permuting_the_only_signal_leaves_chance():
    # Four classes in stripes, so that a path meets the column more than once.
    x = np.random.default_rng(0).random((2000, 2))
    forest = Forest(100, max_features=None, importance=True, random_state=0)
    forest.fit(x, (4 * x[:, 0]).astype(int))
    np.testing.assert_allclose(forest.permutation_importances_, [0.75, 0], atol=0.01)


def test_votes_and_importance_match_r_random_forest(reference):
    r = pd.read_csv(reference / "clicks/oracle/forest_votes.csv")
    forest = Forest(10_000, class_sample_size=8, replace=False, importance=True, random_state=0)
    forest.fit(r[["ratio_16_25_db", "ratio_25_40_db"]], r["species"])
    # The difference of two such runs has a standard error of at most 0.01.
    np.testing.assert_allclose(
        forest.oob_decision_function_[:, 0], r["pooled_oob_beluga_votes"], atol=0.03
    )
    np.testing.assert_allclose(forest.scaled_permutation_importances_, [152, 85], rtol=0.05)
    np.testing.assert_allclose(forest.gini_decrease_, [4.56, 3.44], atol=0.15)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_nan_is_refused_by_column_name(data, bad):
    clean = pd.DataFrame(data[0]).add_prefix("v")
    dirty = clean.assign(v5=clean["v5"].mask(clean.index < 2, bad))
    with pytest.raises(InputError, match=r"'v5' \(2 of 400 rows\)"):
        Forest(5).fit(dirty, data[1])
    with pytest.raises(InputError, match="'v5'"):
        Forest(5).fit(clean, data[1]).predict(dirty)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_estimators": 0}, "number of trees"),
        ({"n_estimators": 10**9}, "1,000,000"),
        ({"max_features": 9}, "n_features=8"),
        ({"replace": "false"}, "True or False"),
        ({"sample_fraction": 1.5}, "at most 1"),
        ({"class_sample_size": 500, "replace": False}, r"0: 13\d"),
        ({"class_sample_size": {0: 5}}, "Each class needs"),
        ({"class_sample_size": 5, "sample_fraction": 0.5}, "not both"),
        ({"replace": False, "sample_fraction": 1.0, "importance": True}, "rows left out"),
    ],
)
def test_impossible_settings_are_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        Forest(**{"n_estimators": 3} | options).fit(*data)


def test_a_copy_predicts_the_same_in_blocks_of_any_size(data):
    forest = Forest(20, random_state=0).fit(*data)
    many = np.tile(data[0], (90, 1))
    copied = pickle.loads(pickle.dumps(forest)).predict_proba(many)
    np.testing.assert_array_equal(copied, np.tile(forest.predict_proba(data[0]), (90, 1)))

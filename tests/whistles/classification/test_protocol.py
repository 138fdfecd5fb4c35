import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from cetalab import InputError, evaluation, whistles
from cetalab.forest import Forest
from cetalab.whistles.classification import paper_forest


def accuracy(table, splits, estimator=None):
    outcome = whistles.evaluate(table, splits, estimator=estimator or whistles.PaperForest(51))
    return whistles.summarise({"": outcome})["accuracy"].item()


def test_identical_populations_fool_only_the_leaky_split():
    table, _ = whistles.simulate_whistles(
        population_effect=0, encounter_effect=1, mixed_settings=False, whistles_per_encounter=40
    )
    splits = whistles.encounter_splits(table, whistles.Design(n_iterations=16))
    chance = 1 / 3
    noise = 0.1  # sixteen encounters are few
    assert accuracy(table, splits) < chance + noise < accuracy(table, whistles.leaky_splits(splits))


def test_distinct_populations_are_told_apart_by_any_classifier():
    table, _ = whistles.simulate_whistles(population_effect=2, whistles_per_encounter=20)
    design = whistles.Design(n_iterations=4)
    assert accuracy(table, design) > 0.9
    always_the_same = DummyClassifier(strategy="most_frequent")
    assert accuracy(table, design, always_the_same) == pytest.approx(1 / 3)
    without_probabilities = make_pipeline(StandardScaler(), SVC())
    assert accuracy(table, design, without_probabilities) > 0.8
    with pytest.raises(InputError, match="must be a scikit-learn classifier"):
        accuracy(table, design, SVC)


def test_one_iteration_by_hand_is_the_first_of_evaluate(simulated):
    table = simulated[0]
    splits = whistles.encounter_splits(table, whistles.Design(n_iterations=2))
    outcome = whistles.evaluate(table, splits, estimator=whistles.PaperForest(21))

    training, held_out = (table.iloc[rows] for rows in splits[0])
    seed = splits[0].seed
    used = whistles.prune(pd.concat([training, held_out])[whistles.VARIABLES])
    forest = evaluation.seeded(whistles.PaperForest(21), seed)
    forest.fit(training[used], training["population"])
    predicted = whistles.classify(forest, held_out[used], like=table["population"], seed=seed)
    assert outcome.whistles.query("iteration == 0")["predicted"].tolist() == predicted.tolist()
    mtry = round(len(used) ** 0.5)
    assert outcome.training.iloc[0].tolist() == [len(used), mtry, 21, forest.oob_score_]


def test_each_encounter_gets_the_plurality_of_its_own_whistles():
    # Each whistle is called after its nearest neighbour: 0 is "z", 10 is "a" and 20 is "m".
    rows = [
        ("z", "known z", [0]),
        ("a", "known a", [10]),
        ("m", "known m", [20]),
        ("z", "second", [11, 11, 11, 1, 1, 19, 19]),
        ("m", "first", [19, 19, 1]),
    ]
    table = pd.DataFrame(rows, columns=["population", "encounter", "x"]).explode("x")
    table["population"] = pd.Categorical(table["population"], ["z", "a", "m"])
    split = ([0, 1, 2], range(3, 13))
    outcome = whistles.evaluate(table, [split], variables=["x"], estimator=KNeighborsClassifier(1))
    assert "".join(outcome.whistles["predicted"]) == "aaazzmmmmz"
    assert outcome.encounters[["encounter", "true", "predicted"]].values.tolist() == [
        ["first", "m", "m"],
        ["second", "z", "a"],
    ]


def test_tied_votes_favour_no_class():
    voted = whistles.vote(pd.Series(["a", "b"] * 400), pd.Series(np.arange(800) // 2))
    assert (voted == "a").mean() == pytest.approx(0.5, abs=0.1)  # four standard errors


def test_a_scikit_learn_splitter_is_given_the_encounters(simulated):
    outcome = whistles.evaluate(simulated[0], LeaveOneGroupOut(), estimator=DummyClassifier())
    assert outcome.encounters["iteration"].tolist() == list(range(16))
    assert whistles.training_table({"": outcome})["oob_accuracy"].isna().all()
    assert whistles.importance_ranges({"": outcome}).empty


def test_a_planted_variable_is_the_most_important(simulated):
    table = simulated[0]
    table = table.assign(planted=table["population"].cat.codes + table["DURATION"] % 0.01)
    variables = ["FREQMIN", "FREQMEAN", "planted", "DURATION"]
    forest = whistles.PaperForest(21, importance=True)
    design = whistles.Design(n_iterations=2)
    outcome = whistles.evaluate(table, design, variables=variables, estimator=forest)
    assert outcome.importance.idxmax(axis=1).tolist() == ["planted", "planted"]
    assert outcome.importance["FREQMIN"].isna().all()  # pruned


def test_the_search_takes_the_smallest_of_the_sizes_with_the_lowest_error():
    errors = np.full(5001, 0.5)
    errors[[700, 1500, 3000]] = [0.1, 0.4, 0.4]  # after 701, 1,501 and 3,001 trees
    assert paper_forest.best_size(errors) == 1501

    x = np.random.default_rng(0).normal(size=(30, 7))
    forest = whistles.PaperForest(search_trees=True, random_state=0).fit(x, ["a", "b"] * 15)
    assert forest.n_estimators_ == 501 + 500 * forest.oob_errors_[500::500].argmin()
    assert forest.forest_.n_estimators == forest.n_estimators_ and forest.max_features_ == 3


def test_the_search_can_judge_each_size_by_a_forest_of_its_own():
    x = np.random.default_rng(0).normal(size=(30, 7))
    y = np.tile([0, 1], 15)
    seeds = [*range(2, 11), 1]  # the largest forest is grown first
    scores = {
        n_trees: Forest(n_trees, max_features=3, random_state=seed).fit(x, y).oob_score_
        for n_trees, seed in zip(range(501, 5002, 500), seeds, strict=True)
    }
    forest = whistles.PaperForest(search_trees=True, random_state=0)
    off_the_largest = forest.fit(x, y).n_estimators_
    forest.set_params(separate_forests=True).fit(x, y)
    assert forest.n_estimators_ == max(scores, key=scores.get) != off_the_largest


def test_the_median_of_the_searched_sizes_is_handed_on(monkeypatch):
    sizes = iter([3, 5, 21])
    monkeypatch.setattr(paper_forest, "SEARCHED_SIZES", (21,))
    monkeypatch.setattr(paper_forest, "best_size", lambda errors: next(sizes))
    table = pd.DataFrame({"population": list("ab") * 10, "encounter": range(20), "x": range(20)})
    splits = 3 * [(range(16), range(16, 20))]
    searching = whistles.PaperForest(search_trees=True, replace=False)
    outcome = whistles.evaluate(table, splits, variables=["x"], estimator=searching)
    assert outcome.estimator.get_params() == whistles.PaperForest(5, replace=False).get_params()


@pytest.mark.parametrize("replace", [True, False])
def test_the_papers_forest_draws_its_whistles_as_asked(replace):
    x = np.random.default_rng(0).normal(size=(40, 9))
    y = np.tile([0, 1], 20)
    ours = whistles.PaperForest(11, replace=replace, random_state=0).fit(x, y)
    plain = Forest(11, max_features=3, replace=replace, random_state=0).fit(x, y)
    np.testing.assert_array_equal(ours.predict_proba(x), plain.predict_proba(x))


def test_table_7_names_the_encounter_and_not_the_population():
    # The test whistle of e2 is nearest to the training whistle of e1.
    table = pd.DataFrame({"encounter": np.repeat(["e1", "e2", "e3"], 2), "x": [0, 0, 5, 1, 9, 9]})
    outcome = whistles.evaluate(
        table.assign(population="a"),
        [([0, 2, 4], [1, 3, 5])],
        variables=["x"],
        estimator=KNeighborsClassifier(1),
        target="encounter",
    )
    assert whistles.confusion(outcome).values.tolist() == [[1, 0, 0], [1, 0, 0], [0, 0, 1]]


@pytest.mark.parametrize(("max_correlation", "n_kept"), [(0.7, 1), (0.72, 2)])
def test_each_iteration_prunes_at_the_limit_that_is_given(max_correlation, n_kept):
    variables = {"x": [1, -1, 0, 0], "y": [-1, 1, -1, 1]}  # r = -0.71
    table = pd.DataFrame({"population": list("abab"), "encounter": range(4), **variables})
    outcome = whistles.evaluate(
        table,
        [([0, 1], [2, 3])],
        variables=list(variables),
        estimator=DummyClassifier(),
        max_correlation=max_correlation,
    )
    assert outcome.training["n_variables"].tolist() == [n_kept]

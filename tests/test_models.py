"""Each study's saved model predicts as the one that was trained, and refuses what does not fit."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesClassifier

from cetalab import InputError, clicks, feeding, whistles
from cetalab.clicks.simulate import simulate_study
from cetalab.forest import Forest
from cetalab.forest.trees import Trees

PAIRS = [[16, 25], [25, 40]]


@pytest.fixture(scope="module")
def clicked(tmp_path_factory):
    events, _, unseen = simulate_study(0)
    ratios = clicks.tol_ratios(events, frequency_axis="pampal")
    forest = Forest(50, random_state=0).fit(ratios, events["species"].to_numpy())
    parts = {
        "rule": clicks.fit_rule([events]),
        "screen": clicks.fit_screen([events, unseen["Ice and other noise"]]),
    }
    path = tmp_path_factory.mktemp("model") / "model.npz"
    clicks.save_model(path, forest, ratios, pairs_khz=PAIRS, frequency_axis="pampal", **parts)
    return path, events, ratios, forest, parts


def edited(path, target, **changes):
    with np.load(path) as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].item()) | changes.pop("header", {})
    np.savez(target, **arrays | changes | {"header": np.array(json.dumps(header))})
    return target


def test_a_click_model_reads_columns_by_name_on_its_own_axis(clicked):
    path, events, ratios, forest, parts = clicked
    model = clicks.load_model(path)
    for given_as in (events, ratios.iloc[:, ::-1].assign(other="x")):
        np.testing.assert_array_equal(
            model.predict(given_as)["probability"], forest.predict_proba(ratios).max(axis=1)
        )
    pd.testing.assert_frame_equal(model.rule.apply(events), parts["rule"].apply(events))
    pd.testing.assert_frame_equal(model.screen.apply(events), parts["screen"].apply(events))
    assert (
        model.predict(ratios + 100)["unusual"].all() and not model.predict(ratios)["unusual"].any()
    )
    with pytest.raises(InputError, match="needs ratio_25_40_db"):
        model.predict(ratios.iloc[:, :1])
    with pytest.raises(InputError, match="finite number"):
        model.predict(ratios * np.nan)


def test_a_model_of_another_study_kind_or_format_is_refused(clicked, tmp_path):
    path, other = clicked[0], tmp_path / "other.npz"
    with pytest.raises(InputError, match="for clicks, not for whistles"):
        whistles.load_model(path)
    with pytest.raises(InputError, match="learnt from simulated"):
        clicks.load_model(edited(path, other, header={"trained_on": "simulated"}))
    with pytest.raises(InputError, match="Upgrade"):
        clicks.load_model(edited(path, other, header={"format_version": 2}))


def test_loading_unpickles_nothing_and_follows_no_wild_index(clicked, tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    with np.load(clicked[0]) as file:
        nodes = file["forest.nodes"]
    nodes["child"][0] = 10**6
    for changes in ({"forest.classes": np.array([Marker()])}, {"forest.nodes": nodes}):
        with pytest.raises(InputError, match="damaged"):
            clicks.load_model(edited(clicked[0], tmp_path / "other.npz", **changes))
    assert not (tmp_path / "ran").exists()


@given(st.integers(0, 1000))
def test_scikit_learns_trees_vote_the_same_as_arrays(seed):
    rng = np.random.default_rng(seed)
    x, new = rng.standard_normal((2, 40, 3)).astype(np.float32)
    theirs = ExtraTreesClassifier(3, random_state=seed).fit(x, rng.integers(3, size=40))
    np.testing.assert_allclose(
        Trees.of_scikit_learn(theirs).predict_proba(new), theirs.predict_proba(new)
    )


def test_a_whistle_model_refuses_other_spectrogram_settings(tmp_path):
    table = whistles.simulate_whistles(whistles_per_encounter=10)[0].assign(
        bin_hz=46.875, hop_ms=10.67
    )
    trained = whistles.fit_model(table, n_trees=30)
    trained.save(tmp_path / "model.npz")
    model = whistles.load_model(tmp_path / "model.npz")
    pd.testing.assert_frame_equal(model.predict(table.iloc[:, ::-1]), trained.predict(table))
    with pytest.raises(InputError, match=r"measured at 93\.75 Hz"):
        model.predict(table.assign(bin_hz=93.75))


@pytest.mark.parametrize("name", ["context SVM", "bagged trees", "two-layer network", "LSTM"])
def test_each_kind_of_feeding_model_reads_back(tmp_path, name):
    tag = feeding.prepare(feeding.simulate_tag(hours=0.7, seed=3))
    held, errors = ["depth_m", "speed_m_s", "jerk"], feeding.Errors(share_errors=(0.1,))
    size = feeding.LstmSize(units=(4, 2), steps=3, epochs=1)
    kinds = feeding.make_models([name], held=held, lstm_size=size)
    fitted = feeding.fit_all({"a": tag}, kinds, n_rows=300)[name]
    feeding.save_model(tmp_path / "m.npz", name, fitted, held=held, rate_hz=10, errors=errors)
    model = feeding.load_model(tmp_path / "m.npz")
    inputs = kinds[name].inputs(tag)
    np.testing.assert_array_equal(model.fitted.decide(inputs, 10), fitted.decide(inputs, 10))
    with pytest.raises(InputError, match="no speed_m_s"):
        model.predict(tag.drop_vars("speed_m_s"))

from dataclasses import asdict, replace

import pytest
from sklearn.linear_model import LogisticRegression

from cetalab import InputError, audio, clicks
from cetalab.clicks import extras
from cetalab.clicks.extras.rule import built_in_rule


@pytest.mark.parametrize("min_clicks", [31, 10])
@pytest.mark.parametrize("folder", ["aplose", "watkins_common"])
def test_no_real_dolphin_or_snap_gets_a_species(reference, folder, min_clicks):
    inventory = audio.take_inventory(reference / "sound/clicks" / folder, time_pattern="undated")
    found = clicks.detect_all(inventory)
    events = clicks.hourly_events(found, min_clicks=min_clicks)
    calls = extras.assign_species(events, found)
    assert len(calls) and set(calls["call"]) <= {"review", "noise"}


def calls_by_planted(deployment, labels=None, model=None):
    """The calls of the events that have no label."""
    found, planted = deployment
    events = clicks.with_labels(clicks.hourly_events(found), labels)
    calls = extras.assign_species(events, found, model=model)
    calls = calls[calls["decided_by"] == "model"].merge(planted)
    return calls.groupby("species")["call"].agg(lambda own: own.value_counts().to_dict()).to_dict()


def test_by_eye_only_the_analyst_names_an_event(deployment):
    found, planted = deployment
    labels = planted.query("species in ['beluga', 'narwhal']").groupby("species").head(6)
    events = clicks.with_labels(clicks.hourly_events(found), labels)
    calls = extras.assign_species(events, found, by_eye=True)
    assert calls["call"].value_counts().to_dict() == {"review": 40, "beluga": 6, "narwhal": 6}
    model = clicks.fit_model(clicks.examples_of_classes(events), estimator=LogisticRegression())
    with pytest.raises(InputError, match="by_eye false"):
        extras.assign_species(events, found, by_eye=True, model=model)


def test_clear_whales_get_firm_names_and_ice_none_without_any_download(
    no_published_files, deployment
):
    calls = calls_by_planted(deployment)
    assert calls["beluga"].get("beluga") >= 11 and calls["narwhal"].get("narwhal") >= 24
    assert set(calls["noise"]) <= {"review", "noise"} and set(calls["both"]) == {"review"}


@pytest.mark.parametrize(
    "names",
    [
        {"noise": "ice"},
        {"narwhal": "dolphin"},
        {"narwhal": "dolphin", "beluga": "risso"},
        {"narwhal": "narwhal", "noise": "ice"},
        {"narwhal": "beluga", "beluga": "narwhal", "noise": "noise"},
    ],
)
def test_no_label_turns_into_another_species(deployment, names):
    planted = deployment[1]
    labels = planted[(planted["site"] == "North bay") & planted["species"].isin(names)]
    calls = calls_by_planted(deployment, labels.assign(species=labels["species"].map(names)))
    for source in ("beluga", "narwhal", "noise"):
        assert set(calls[source]) <= {names.get(source, source), "review"}, source
        if source != "noise" and (source not in names or len(names) > 1):
            assert calls[source][names.get(source, source)] > calls[source].get("review", 0)


def test_a_saved_model_is_its_validated_forest_on_its_own_bands(deployment, tmp_path):
    found, planted = deployment
    whales = planted[
        (planted["site"] == "North bay") & planted["species"].isin(built_in_rule().classes)
    ]
    labels = whales.replace({"beluga": "risso", "narwhal": "dolphin"})
    events = clicks.examples_of_classes(clicks.with_labels(clicks.hourly_events(found), labels))
    trained = clicks.fit_model(events, [[20, 31.5]], estimator=clicks.BalancedForest(200))
    forest = trained.classifier
    backwards = replace(built_in_rule(), classes=("dolphin", "risso"))
    extras.with_safeguards(trained, events, rule=backwards).save(tmp_path / "model.npz")
    model = clicks.load_model(tmp_path / "model.npz")
    n_right = (forest.classes_[forest.oob_decision_function_.argmax(1)] == events["species"]).sum()
    (note,) = extras.assign_species(events, found, model=model).attrs["notes"]
    assert f"{int(n_right)} of 19 events right" in note
    calls = calls_by_planted(deployment, model=model)
    assert calls["beluga"]["risso"] >= 9 and calls["narwhal"]["dolphin"] >= 20
    assert set(calls["noise"]) <= {"review", "noise"}


@pytest.fixture(scope="module")
def whales(deployment):
    """The events of whales with their true labels, and the same without."""
    found, planted = deployment
    labels = planted[planted["species"].isin(["beluga", "narwhal"])]
    events = clicks.hourly_events(found)
    labelled = clicks.examples_of_classes(clicks.with_labels(events, labels))
    return labelled, events.sel(event=labelled["event"])


@pytest.mark.parametrize(("penalty", "named"), [(1, {"beluga", "narwhal"}), (1e4, set())])
def test_a_classifier_that_is_right_but_unsure_names_no_species(deployment, whales, penalty, named):
    labelled, unlabelled = whales
    estimator = LogisticRegression(alpha=penalty, class_weight="balanced")
    model = clicks.fit_model(labelled, estimator=estimator)
    calls = extras.assign_species(unlabelled, deployment[0], model=model)
    assert calls["likely"].tolist() == labelled["species"].to_numpy().tolist()
    assert set(calls["call"]) - {"review"} == named


def test_an_event_of_few_clicks_needs_nine_tenths_of_the_screens_votes(deployment, whales):
    _, unlabelled = whales
    usual = extras.assign_species(unlabelled, deployment[0])
    all_few = extras.assign_species(unlabelled, deployment[0], few_clicks=10**6)
    is_marginal = (usual["call"] != "review") & (usual["whale"] < 0.9)
    assert is_marginal.any()
    assert all_few["call"].tolist() == usual["call"].mask(is_marginal, "review").tolist()


def test_a_trusted_rule_that_disagrees_sends_an_hour_to_review(deployment, whales):
    labelled, unlabelled = whales
    model = clicks.fit_model(labelled, estimator=LogisticRegression())
    backwards = asdict(replace(built_in_rule(), classes=("narwhal", "beluga")))
    doubted = replace(model, settings=model.settings | {"rule": backwards, "is_rule_trusted": True})
    calls = extras.assign_species(unlabelled, deployment[0], model=doubted)
    assert set(calls["call"]) == {"review"}

import pytest

from cetalab import InputError, clicks


def test_the_simulators_refuse_what_they_cannot_make():
    with pytest.raises(InputError, match="but not orca"):
        clicks.simulate_audio(["orca"])
    with pytest.raises(InputError, match="but not orca"):
        clicks.simulate_events(events={"bay": {"orca": 3}})
    with pytest.raises(InputError, match="seconds or more"):
        clicks.simulate_audio(["narwhal"], seconds=0.1)
    assert len(clicks.simulate_audio(["narwhal"], seconds=0.3)[1])


@pytest.mark.parametrize("seed", range(3))
def test_simulated_species_are_about_as_separable_as_the_real_ones(seed):
    events, _ = clicks.simulate_events(seed=seed)
    tested = clicks.evaluate(clicks.tol_ratios(events), clicks.event_table(events))
    assert clicks.accuracy_table(tested.within_sites).loc[("All sites", "overall"), "accuracy"] > 97


def test_the_survey_has_one_wrong_label_which_its_order_does_not_give_away():
    survey, name = clicks.simulate.survey_with_a_wrong_label(seed=3)
    honest, _ = clicks.simulate_events(seed=3)
    truth = clicks.event_table(honest).set_index(honest["spectrum_db"][:, 100].to_numpy())
    species = truth.loc[survey["spectrum_db"][:, 100].to_numpy(), "species"].to_numpy()
    is_wrong = survey["species"].to_numpy() != species
    assert survey["event"][is_wrong].to_numpy().tolist() == [name]
    assert (species[1:] != species[:-1]).sum() > 10

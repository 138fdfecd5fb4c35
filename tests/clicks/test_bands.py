import numpy as np
import pandas as pd
import pytest

from cetalab import InputError, clicks


def test_ratios_equal_the_authors_own_columns(reference):
    study = clicks.load_study("published")
    theirs = pd.read_csv(reference / "clicks/events/fisher_events_1h.csv", dtype={"eventId": str})
    theirs = theirs.set_index("eventId")[["TOL_16to25_sum_dB", "TOL_25to40_sum_dB"]]
    ours = clicks.tol_ratios(study.events, frequency_axis="pampal")
    shared = ours.index.intersection(theirs.index)
    assert len(shared) == 117
    np.testing.assert_allclose(ours.loc[shared], theirs.loc[shared], atol=1e-9)


def test_a_flat_spectrum_gives_the_ratio_of_the_numbers_of_bins():
    events = clicks.simulate_events()[0]
    events["spectrum_db"][:] = -80
    ratios = clicks.tol_ratios(events, frequency_axis="pampal").iloc[0]
    assert ratios.tolist() == pytest.approx(10 * np.log10([13 / 21, 21 / 32]))


def test_gain_cancels():
    events = clicks.simulate_events()[0]
    louder = events.assign(spectrum_db=events["spectrum_db"] + 37)
    pd.testing.assert_frame_equal(clicks.tol_ratios(events), clicks.tol_ratios(louder))


@pytest.mark.parametrize(
    ("pairs", "message"),
    [([[16, 23]], "nearest is 25"), ([[40, 80]], "spectra stop"), ([[16, 16]], "different bands")],
)
def test_unusable_bands_are_refused(pairs, message):
    with pytest.raises(InputError, match=message):
        clicks.tol_ratios(clicks.simulate_events()[0], pairs)

"""Each way in which the paper's method differs from our defaults."""

import numpy as np
import pytest
from scipy.signal import firwin, lfilter

from cetalab import InputError, feeding
from cetalab.feeding.classification import lstm
from cetalab.feeding.motion import filters
from cetalab.feeding.motion.preparation import is_prepared_as_paper, preparation_from
from cetalab.notebook.origins import SIMULATED
from cetalab.notebook.source import Source


def source_of(tag):
    return Source(origin=SIMULATED, data={"a": feeding.Deployment(name="a", reader=lambda: tag)})


def test_the_authors_fluking_rate_counts_only_the_half_minute_that_an_end_has():
    t = np.arange(3000) / 10
    tag = feeding.make_tag(np.full(3000, 10), rate_hz=10, pitch=0.1 * np.cos(2 * np.pi * 0.2 * t))
    for scale_ends, at_start in {True: 24, False: 12}.items():
        settings = feeding.Fluking(band_hz=(0.05, 0.5), scale_ends=scale_ends)
        rate = feeding.add_fluking(tag, settings)["fluking_rate"].values
        assert rate[[0, 1500]] == pytest.approx([at_start, 24])


def test_late_dive_ends_are_those_of_a_causal_filter():
    depth_m = np.interp(np.arange(3000) / 10, [50, 110, 190, 250], [0, 60, 60, 0])
    sinking = lfilter(firwin(161, 0.25, fs=10), 1, 10 * np.diff(depth_m, prepend=0))
    ((_, regains),) = filters.runs(depth_m >= 1)
    end = regains + np.argmax(sinking[regains:] > -0.25)
    dives = feeding.find_dives(feeding.make_tag(depth_m, rate_hz=10), feeding.Dives(late_ends=True))
    assert dives["end_s"].item() == pytest.approx((end + 1) / 10)


def test_unfilmed_time_is_closed_only_when_asked(prepared):
    audit = prepared["mouth_open"].values
    assert np.isnan(audit).any()
    for unfilmed, expected in {"unknown": audit, "closed": np.nan_to_num(audit)}.items():
        tags = feeding.select_tags(source_of(prepared), unfilmed=unfilmed)
        np.testing.assert_array_equal(tags.labelled["a"]["mouth_open"], expected)
    with pytest.raises(InputError, match="'unknown' or 'closed'"):
        feeding.select_tags(source_of(prepared), unfilmed="open")


def test_a_tag_that_was_prepared_our_way_does_not_pass_for_the_papers(whale, prepared):
    assert feeding.select_tags(source_of(whale), prepare_as_paper=True).prepared_otherwise == []
    tags = feeding.select_tags(source_of(prepared), prepare_as_paper=True)
    assert tags.prepared_otherwise == ["a"] and "--paper" in tags.notes[0]
    short = whale.isel(time=slice(3000))
    for name in feeding.PAPERS_PREPARATION:
        ours = {name: 0.85 if name == "bottom_fraction" else None}
        settings = preparation_from(feeding.PAPERS_PREPARATION | ours)
        assert not is_prepared_as_paper(feeding.prepare(short, settings)), name


def test_the_model_can_decide_audited_time_too(prepared):
    model = feeding.fit({"a": prepared}, n_rows=200)
    rows = feeding.predict_all({"a": lambda: prepared}, model, audit_decides=False).rows
    assert (rows["predicted"] != rows["mouth_open"].fillna(rows["predicted"])).any()
    assert rows["feeding"].equals(rows["predicted"]) and set(rows["decided_by"]) == {"model"}
    assert feeding.disagreement(rows)[0].startswith("The model decides throughout")


@pytest.mark.skipif(not lstm.is_installed(), reason="needs the extra lstm")
def test_the_lstm_slows_down_and_stops_as_the_papers_does(monkeypatch):
    size = feeding.LstmSize(units=(2, 2), steps=2, epochs=200, learning_rate=0.01, patience=12)
    windows = np.zeros((82, 2, 1), np.float32)  # 18 are set aside, and a batch is an epoch
    losses = iter([3, 1, *[2] * 99])
    monkeypatch.setattr(lstm, "_loss", lambda *_: next(losses))
    lstm.Lstm(size).fit(windows, np.arange(82) % 2)
    network, untrained = lstm._network(size, 1, 0)
    assert int(network.optimizer.iterations.value) == 5 * (2 + 12)
    assert float(network.optimizer.learning_rate.value) == pytest.approx(0.001)
    lstm._restore(network, untrained)  # as the next fit does
    assert float(network.optimizer.learning_rate.value) == pytest.approx(0.01)

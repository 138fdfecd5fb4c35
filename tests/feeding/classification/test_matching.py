"""A model sees each tag prepared as its own were."""

import json

import numpy as np
import pytest

from cetalab import InputError, feeding
from cetalab.feeding import simulate
from cetalab.feeding.classification import splits
from cetalab.feeding.motion import fluking

BAND_HZ = [0.2, 1.0]
TREES = feeding.make_candidates(["bagged trees"])["bagged trees"]


def fit(tags):
    return feeding.fit(tags, TREES, n_rows=500)


def test_slip_periods_are_filtered_in_the_users_band(whale, monkeypatch):
    tag = feeding.prepare(whale, band_hz=BAND_HZ)
    model = fit({"a": tag})
    bands = []
    split_pitch = fluking.split_pitch

    def watched(pitch, rate_hz, band_hz, **options):
        bands.append(list(band_hz))
        return split_pitch(pitch, rate_hz, band_hz, **options)

    monkeypatch.setattr(fluking, "split_pitch", watched)
    assert feeding.slip_agreement(tag, model)["periods"] == 2
    assert bands == [BAND_HZ, BAND_HZ]


def test_a_saved_model_prepares_tags_as_its_own_were(whale, tmp_path):
    settings = feeding.Preparation(
        fluking=feeding.Fluking(band_hz=BAND_HZ),
        effort=feeding.Effort(above_hz=0.1),
        daylight="clock",
    )
    own = feeding.prepare(whale, settings)
    score = {"scheme": splits.WHALE, "whales": 2, "accuracy": 0.875, "recall": 0.9}
    errors = feeding.Errors(share_errors=(0.2, -0.2), speed=0)
    trained = feeding.with_record(
        fit({"a": own}), held_out=score, errors=errors, gape_units="published"
    )
    trained.save(tmp_path / "m.npz")
    model = feeding.load_model(tmp_path / "m.npz")
    unplaced = feeding.prepare(whale.assign_attrs(latitude=np.nan))
    np.testing.assert_array_equal(model.predict(unplaced), model.predict(own))
    assert "87.5%" in feeding.describe_model(model)[0]
    assert feeding.budget_options(model) == {"errors": errors, "gape_units": "published"}
    assert feeding.settings_for(model, feeding.Preparation()) == settings
    with pytest.raises(InputError, match=r"band_hz = \[0.2, 1.0\]"):
        feeding.settings_for(model, feeding.Preparation().changed(band_hz=[0.1, 0.4]))
    with pytest.raises(InputError, match="not prepared"):
        model.predict(whale)


def test_a_stored_run_gives_its_settings_to_tags_that_lack_them(whale, tmp_path):
    tag = feeding.prepare(whale.assign_attrs(latitude=np.nan), band_hz=BAND_HZ, daylight="clock")
    newer = ("band_from", "daylight_by", "settings_")
    tag.attrs = {name: value for name, value in tag.attrs.items() if not name.startswith(newer)}
    (tmp_path / "tables").mkdir()
    tag.to_netcdf(tmp_path / "tables/a.nc", engine="h5netcdf")
    run = {
        "format_version": 1,
        "study": "feeding",
        "notebook": "prepare_tags",
        "data": {"kind": "own"},
        "parameters": {"fluking_band_hz": BAND_HZ, "daylight": "sun"},
        "figures": {},
        "tables": ["tables/a.nc"],
    }
    (tmp_path / "run.json").write_text(json.dumps(run))
    model = fit(feeding.select_tags(feeding.load_measurements(tmp_path)).labelled)
    assert feeding.settings_for(model, feeding.Preparation()) == feeding.Preparation().changed(
        band_hz=BAND_HZ, daylight="clock"
    )


def test_a_saved_model_keeps_the_posture_and_jiggle_of_its_raw_tags(whale, prepared, tmp_path):
    raw = simulate.as_recorded(whale.isel(time=slice(12_000)).drop_dims("slip"))
    settings = feeding.Preparation(
        posture=feeding.Posture(steep_m_s=0.4), jiggle=feeding.Jiggle(band_hz=(20, 80))
    )
    own = feeding.prepare(raw, settings)
    fit({"raw": own, "came with its speed": prepared}).save(tmp_path / "m.npz")
    model = feeding.load_model(tmp_path / "m.npz")
    assert feeding.settings_for(model, feeding.Preparation()) == settings
    assert feeding.settings_for(model, settings) == settings
    assert np.isfinite(model.predict(own)).any() and np.isfinite(model.predict(prepared)).any()
    with pytest.raises(InputError, match=r"posture = \{\}.*'steep_m_s': 0.4"):
        model.predict(feeding.prepare(raw))
    with pytest.raises(InputError, match=r"jiggle = .*20"):
        feeding.settings_for(model, feeding.Preparation(jiggle=feeding.Jiggle(window_s=1)))

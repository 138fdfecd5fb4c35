"""The scorecard's values, on made-up tags that bear the authors' names."""

import numpy as np
import pandas as pd
import pytest

from cetalab import feeding
from cetalab.feeding.classification import splits
from cetalab.feeding.io.published import AUDITED
from cetalab.notebook import scorecard

NAMES = [*sorted(AUDITED), "rw24071044", *(f"rw230701{number:02d}" for number in range(17))]
COLUMNS = ["daylight", "hour", "depth_m", "speed_m_s", "fluking_rate", "predicted", "mouth_open"]
# Each whale has these five hours. The model misses the last one's feeding.
HOURS = pd.DataFrame(
    [
        ("day", 10, 50, 1.0, 20, 1, 1),
        ("day", 11, 2, 2.0, 10, 0, 0),
        ("twilight", 4, 30, 3.0, 12, 0, 0),
        ("night", 22, 24, 1.4, 16, 1, 1),
        ("night", 23, 3, 1.6, 8, 0, 1),
    ],
    columns=COLUMNS,
).assign(seconds=3600, phase="bottom", shape_feeding=[True, False, True, False, False])
HOURS["dive"] = [0, -1, 1, 2, -1]
COUNTS = pd.DataFrame(
    {
        "model": "medium SVM",
        "scheme": [splits.RANDOM, splits.RANDOM, splits.WHALE],
        "true": [True, False, False],
        "predicted": True,
        "seconds": [19, 1, 50],
    }
)


def rows_of(names):
    rows = pd.concat([HOURS.assign(whale=name) for name in names], ignore_index=True)
    rows["mouth_open"] = rows["mouth_open"].where(rows["whale"].isin(AUDITED))
    rows["daylight"] = rows["daylight"].astype("category")
    return rows.assign(feeding=rows["mouth_open"].fillna(rows["predicted"]))


def supplied(names, **options):
    predictions = feeding.Predictions(
        rows=rows_of(names),
        columns={},
        whales=pd.DataFrame({"age": 30.0}, names),
        slips=pd.DataFrame({"agreement": [0.9, 1.0]}),
        notes=[],
    )
    errors = feeding.Errors(share_errors=[0.1])
    return feeding.classification_values(
        COUNTS, predictions, errors, gape_units="published", **options
    )


def values_of(names):
    return {key: each.value for key, each in supplied(names).items()}


def judged(ours, unlike_the_paper):
    """The keys of the claims that get a verdict."""
    claims = scorecard.read_claims("classify_feeding")
    card = scorecard.judge(claims, ours, kind="own", changed=[], unlike_the_paper=unlike_the_paper)
    with_verdict = card["claim"][card["verdict"] != "not checked"]
    return set(claims["key"][claims["claim"].isin(with_verdict)])


def test_the_budgets_are_the_models_and_the_audits_values_the_audits():
    rate_m3_h = 1.9438 * 1.2 * 0.4 * 3600  # the authors' gape at 30 years, to five digits
    expected = {
        "accuracy medium SVM": 95,
        "audited deep day": 100,
        "audited surface day": 0,
        "audited surface night": 100,
        "predicted deep day": 100,
        "predicted deep twilight": 0,
        "predicted surface night": 0,
        "shape audit all": 200 / 3,
        "shape classifier all": 100,
        "missed audit night": 100,
        "hours a day": 2,
        "share": 40,
        "speed all": 1.8,
        "speed deep night": 1.4,
        "depth day": 50,
        "depth early night": 24,
        "rate": rate_m3_h,
        "rate adults": rate_m3_h,
        "slips": 95,
        "unfed": 22,
    }
    ours = values_of(NAMES)
    assert {key: ours[key] for key in expected} == pytest.approx(expected, rel=1e-4)
    pairs = [ours[key] for key in ("speed", "fluking day", "fluking night", "EG5245")]
    np.testing.assert_allclose(pairs, [[1.2, 2.2], [20, 10], [16, 8], [rate_m3_h, 40]], rtol=1e-4)


def test_a_claim_is_judged_only_at_the_papers_value_of_what_it_needs():
    ours = supplied(NAMES)
    everything = judged(ours, [])
    rates = {"rate", "rate range", "rate adults", "EG5245"}
    assert everything > {"accuracy medium SVM", "hours a day", "audited deep day", *rates}
    assert everything - judged(ours, ["gape_units"]) == rates
    assert everything - judged(ours, ["n_rows"]) == {"accuracy medium SVM"}
    assert "hours a day" not in judged(ours, ["model"]) | judged(ours, ["n_final_rows"])
    assert not judged(ours, ["unfilmed"]) and not judged(ours, ["prepare_as_paper"])
    assert supplied(NAMES, prepared_otherwise=NAMES[:1]) == {}


def test_the_audits_hours_and_the_deep_dives_are_counted():
    dives = pd.DataFrame({"max_depth_m": [8, 20, 21, 77]})
    ours = feeding.preparation_values(rows_of(NAMES), dives)
    assert {key: np.ravel(supplied.value).tolist() for key, supplied in ours.items()} == {
        "audit minutes": [1200],
        "audit share": [60],
        "audit range": [60, 60],
        "audit daylight": [40, 40, 20],
        "deep dives": [2],
        "deepest": [77],
    }


def test_other_whales_earn_no_verdict_and_some_of_the_authors_only_the_audits():
    assert values_of(["a", "b"]) == {}
    assert "missed audit twilight" not in values_of(NAMES)  # no whale fed then
    assert "rate" not in values_of(NAMES[:-1]) and "audited deep day" in values_of(NAMES[:-1])

from dataclasses import replace

import pandas as pd
import pytest

from cetalab import das
from cetalab.notebook import scorecard

PUBLISHED = {"d0_m": 18060.93, "t0_s": 40.0969, "v_app_m_s": 183.654, "rmse_s": 0.103, "r2": 0.6728}


@pytest.fixture
def verdicts(scene):
    """Of the five rows on the authors' note, for fits to strain that begins as theirs does."""

    def judge(fits):
        theirs = replace(scene, start="2024-01-13 07:57:44.92").record()
        claims = scorecard.read_claims("detect_notes")
        card = scorecard.judge(claims, das.claimed_values([theirs], fits), kind="own", changed=[])
        return card["verdict"][claims["key"].str.startswith("example")].tolist()

    return judge


def test_the_authors_own_picks_reproduce_all_five_rows(reference, verdicts):
    picks = pd.read_csv(reference / "das/estepona/note_picks.csv")
    boxes = das.merge_boxes(das.bounding_boxes(picks, picks["in_cluster_box"] - 1))
    _, fits = das.fit_boxes(picks[picks["in_cluster_box"] == 1], boxes)
    assert verdicts(fits) == ["reproduced"] * 5


@pytest.mark.parametrize("wrong", PUBLISHED)
def test_the_nearest_note_is_judged_and_one_wrong_value_differs_alone(verdicts, wrong):
    neighbour = PUBLISHED | {"t0_s": 40.6, "r2": 0.1}
    fits = pd.DataFrame([neighbour, PUBLISHED | {wrong: PUBLISHED[wrong] + 0.01}])
    assert verdicts(fits) == ["differs" if name == wrong else "reproduced" for name in PUBLISHED]


def test_other_strain_and_other_notes_fill_no_row(scene, verdicts):
    assert not das.claimed_values([scene.record()], pd.DataFrame([PUBLISHED]))
    theirs = replace(scene, start="2024-01-13 07:57:44.92").record()
    assert not das.claimed_values([theirs], pd.DataFrame([PUBLISHED]), as_in_demo=False)
    assert verdicts(pd.DataFrame([PUBLISHED | {"t0_s": 53.0}])) == ["not checked"] * 5


def test_the_authors_raw_picks_fill_the_five_rows_and_no_other_picks_do(reference, tmp_path):
    def verdicts_of(path):
        source = das.load_recordings(path)
        picks = das.detect(source.data).picks
        boxes = das.merge_boxes(das.bounding_boxes(picks, das.find_clusters(picks)))
        ours = das.claimed_values(source.data, das.fit_boxes(picks, boxes)[1])
        card = scorecard.judge(scorecard.read_claims("detect_notes"), ours, kind="own", changed=[])
        return scorecard.totals(card)

    path = reference / "das/estepona/raw_picks_16-20km.csv"
    assert verdicts_of(path) == {"reproduced": 5, "differs": 0, "not checked": 10}
    theirs = pd.read_csv(path)
    renamed = theirs.rename(columns={"time_s": "time_rel"}).sample(frac=1, random_state=0)
    renamed.to_csv(tmp_path / "renamed.csv", index=False)
    assert verdicts_of(tmp_path / "renamed.csv")["reproduced"] == 5
    theirs.eval("time_s = time_s + 0.01").to_csv(tmp_path / "other.csv", index=False)
    assert verdicts_of(tmp_path / "other.csv")["not checked"] == 15

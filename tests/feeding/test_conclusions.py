"""The words follow the numbers."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from cetalab import feeding
from cetalab.feeding.classification.splits import RANDOM, WHALE
from cetalab.feeding.extras import dive_rules

WHALES = pd.DataFrame({"share": [0.2, 0.6], "rate_m3_h": [1004.0, 3996.0]})
HOURS = pd.Series({"hours_feeding": 9.6, "low": 8.0, "high": 11.0, "hours_covered": 24})


def counts_of(random, held_out, model="medium SVM"):
    """Half of 200 s are feeding, and that percentage of each half is right."""
    rows = [
        (model, scheme, "a", true, true == is_right, right if is_right else 100 - right)
        for scheme, right in {RANDOM: random, WHALE: held_out}.items()
        for true in (True, False)
        for is_right in (True, False)
    ]
    return pd.DataFrame(rows, columns=["model", "scheme", "whale", "true", "predicted", "seconds"])


def concluded(random=95, held_out=80, whales=WHALES, hours=HOURS, kind="own"):
    counts = counts_of(random, held_out)
    return feeding.classification_conclusion(counts, counts, whales, hours, kind=kind)


def test_a_conclusion_on_own_data_gives_its_numbers_and_leaves_out_the_paper():
    words = concluded()
    for part in [
        "80.0% of the time on whales",
        "by 15.0 percentage",
        "20 to 60%",
        "1,000 to 4,000",
    ]:
        assert part in words
    assert "9.6 hours a day (95% interval 8.0 to 11.0)" in words
    assert not any(word in words for word in ("paper", "simulated", "guessing"))


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"kind": "simulated"}, "These whales are simulated"),
        ({"held_out": 95}, "did not flatter it"),
        ({"held_out": 52}, "no better than guessing"),
        ({"whales": WHALES.assign(share=0.0)}, "No feeding was found"),
        ({"whales": WHALES.assign(rate_m3_h=np.nan)}, "none has both"),
        ({"whales": WHALES.assign(rate_m3_h=[np.nan, 500])}, "the 1 with a gape and a speed"),
        ({"hours": HOURS.replace(24, 12)}, "in the 12 clock hours covered"),
    ],
)
def test_other_numbers_get_other_words(changes, said):
    assert said in concluded(**changes) and said not in concluded()


def test_the_unit_error_is_reported_only_of_gapes_that_hold_it():
    whales = pd.DataFrame({"age": [1, 30], "authors_gape_m2": [0.7384781011, 1.9437925257]})
    (finding,) = feeding.classification_findings(whales)
    # 4241 × 0.6884 / 0.7385, and 4241 × 1.8501 / 1.9438
    assert "All 2 are 5 to 7% too large" in finding and "3,950 to 4,040" in finding
    assert feeding.classification_findings(whales.assign(authors_gape_m2=[0.6884, 1.8501])) == []
    assert feeding.classification_findings(None) == []


@pytest.mark.parametrize(("held_out", "said"), [(90, "does, overstates"), (97, "need not")])
def test_random_rows_are_blamed_only_if_they_flatter(held_out, said):
    counts = counts_of(95, held_out)
    (finding,) = feeding.classification_findings(None, counts=counts, n_rows=2000)
    assert said in finding and f"from 95.0% to {held_out}.0%" in finding


def test_the_codes_bottom_phase_makes_a_u_of_a_dive_that_was_just_square():
    # Of its 200 s, 104 are below 80 m and 98 below 85 m.
    depth_m = np.interp(np.arange(3000) / 10, [50, 110, 190, 250], [0, 100, 100, 0])
    tag = feeding.make_tag(depth_m, rate_hz=10)
    rules = feeding.compare_dive_rules({"a": lambda: tag})
    assert rules.at[dive_rules.TEXT, "feeding_min"] == pytest.approx(104 / 60, abs=0.01)
    deeper, later = feeding.preparation_findings(rules)
    assert "gives 1 of them another shape, and takes 6% off" in deeper
    assert "a median of 8 s" in later and "hardly changes" in later
    assert feeding.preparation_findings(None) == []


def test_a_record_without_dives_or_labels_still_has_a_conclusion():
    columns = {"hours": [2.0], "species": "bowhead whale", "hours_open": 0, "hours_closed": 0}
    tags = SimpleNamespace(
        summary=pd.DataFrame(columns | {"dives": 0}), dives=pd.DataFrame(), audits=pd.DataFrame()
    )
    words = feeding.preparation_conclusion(tags, kind="own")
    assert "1 tag, with 2.0 hours of record (bowhead whale). No whole dive" in words

    dive = {"shape": ["U", "V"], "bottom_start_s": 0, "bottom_end_s": 720, "max_depth_m": [31, 8]}
    tags.dives = pd.DataFrame(dive)
    tags.summary[["hours_open", "hours_closed"]] = 0.25, 0.75
    words = feeding.preparation_conclusion(tags, kind="simulated")
    assert "1 would count as feeding, for 10%" in words and "feeding for 25%" in words
    assert "simulated" in words

"""The words must follow the numbers. The scores of ``by_hand`` are worked out in test_scores.py."""

from dataclasses import replace

import pandas as pd
import pytest

from cetalab import whistles
from cetalab.notebook.origins import SIMULATED, Origin
from cetalab.notebook.source import Source
from cetalab.whistles.extras.comparisons import change_in_accuracy

PUBLISHED = Origin("published", "")
OWN = Origin("own", "")
ALIKE = pd.DataFrame({"bin_hz": [46.875] * 3, "hop_ms": [2.67] * 3})
MIXED = ALIKE.assign(bin_hz=[46.875, 187.5, None])
NO_VOTES = pd.DataFrame({"predicted": []})


def outcome(by_hand, right_in_a, right_in_b):
    """With so many of ten whistles right in each encounter of "a" and of "MHI"."""
    rows = []
    for true, other, counts in [("a", "MHI", right_in_a), ("MHI", "a", right_in_b)]:
        for number, n in enumerate(counts):
            rows += [(0, f"{true}{number}", true, true if i < n else other) for i in range(10)]
    tests = pd.DataFrame(rows, columns=["iteration", "encounter", "true", "predicted"])
    return replace(by_hand, classes=["a", "MHI"], whistles=tests, encounters=tests[4::10])


def conclusion(result, origin=OWN, settings=ALIKE):
    models = {"RF": result}
    return whistles.classifying_conclusion(
        Source(origin=origin, data=None),
        models=models,
        intervals=whistles.resampled_intervals(models),
        settings=settings,
        by_settings={},
    )


def beyond(fair, other, *, origin=PUBLISHED, settings=MIXED, cruises="xy", corrected=(0.01, 0.5)):
    table = pd.DataFrame({"population": ["a", "MHI", "c"], "cruise": [*cruises, "x"]})
    tests = pd.DataFrame({"variable": ["FREQCOFM", "DURATION"], "pair": "a / MHI", "p": 0.01})
    return whistles.classifying_beyond(
        Source(origin=origin, data=table),
        fair_and_leaky={"fair": fair, "leaky": other},
        tests=tests.assign(p_bonferroni=corrected),
        settings=settings,
        by_settings={"any": fair, "uniform": other},
    )


@pytest.mark.parametrize(
    ("right", "words"),
    [
        ([2, 3], "no better than guessing"),
        ([4, 10], "no better than guessing"),  # 70%, but two encounters could give 40%
        ([6, 6], "only a little better than guessing"),
        ([7, 7], "with many mistakes"),
        ([8, 8], "apart moderately well"),
        ([10, 10], "apart well"),
    ],
)
def test_the_answer_follows_the_accuracy_and_its_interval(by_hand, right, words):
    said = conclusion(outcome(by_hand, right, right))
    assert words in said and f"got {5 * sum(right)}% of whistles right" in said
    assert "the 4 tested encounters" in said
    assert ("mattered most" in said) == ("no better" not in words)


def test_the_conclusion_is_about_the_data_that_was_used(by_hand):
    named = replace(by_hand, importance=by_hand.importance.rename(columns={"y": "FREQCOFM"}))
    own = conclusion(named, settings=MIXED)
    assert "In your table" in own and "paper" not in own and "authors" not in own
    assert "62% of whistles right, where guessing gets 50% (kappa 0.25)" in own
    assert "only one encounter of some population" in own
    assert "right in 67% of tests" in own and "coefficient of frequency modulation" in own
    assert "mix 2 spectrogram settings. Too few" in own
    assert "simulated" in conclusion(by_hand, SIMULATED)
    plain = conclusion(replace(by_hand, importance=by_hand.importance * float("nan")))
    assert "mattered" not in plain and "spectrogram" not in plain


def test_findings_beyond_the_paper_follow_their_numbers(by_hand):
    better = outcome(by_hand, [6, 6], [9, 9])
    worse = outcome(by_hand, [6, 6], [5, 5])
    settings, cruises, careless, tests = beyond(better, worse)
    assert "not confirmed" in settings and "accuracy falls from 75% to 55%" in settings
    assert "main Hawaiian Islands population it falls from 90% to 50%" in settings
    assert "could be chance" not in settings
    assert "recorded the main Hawaiian Islands population recorded" in cruises
    assert "gains nothing" in careless
    assert "only 1: coefficient of frequency modulation." in tests

    settings, careless, tests = beyond(worse, better, cruises="xx", corrected=0.5)
    assert "rises from 55% to 75%" in settings and "The gain comes" in careless
    assert "holds for none" in tests
    assert "could be chance" in beyond(better, outcome(by_hand, [6, 6], [1, 9]))[0]
    assert "stays near 75%" in beyond(better, better)[0]
    assert "spectrogram" not in " ".join(beyond(better, worse, settings=ALIKE))


@pytest.mark.parametrize("origin", [OWN, SIMULATED])
def test_only_the_published_files_give_findings_beyond_the_paper(by_hand, origin):
    assert beyond(by_hand, by_hand, origin=origin) == []
    assert whistles.measuring_beyond(Source(origin=origin, data=None)) == []


def test_measuring_says_what_was_found_and_named(record, sweep, measured):
    record("a.wav", sweep())
    record("quiet.wav", sweep(seed=1)[:48_000])
    source, contours, table, _ = measured()

    def said(rows, votes):
        return whistles.measuring_conclusion(source, contours=contours, table=rows, votes=votes)

    found = said(table, NO_VOTES)
    assert "your recordings, 1 whistle " in found and "1 of 2 encounters" in found
    assert "6.5 kHz" in found and "unlabelled" not in found
    named = pd.DataFrame({"predicted": ["north", ""], "held_out_accuracy": 0.7, "chance": 0.5})
    assert "gets 70% of held-out" in said(table, named)
    assert "could not be tested" in said(table, named.assign(held_out_accuracy=None))
    assert "none is given" in said(table, pd.DataFrame({"predicted": ["", ""]}))
    assert "assign 1 to north" in said(table, named)
    assert said(table[:0], NO_VOTES).startswith("No whistle was found")


def test_a_change_has_welchs_interval_only_where_each_class_has_two_encounters(by_hand):
    before = outcome(by_hand, [6, 6], [9, 9])
    change = change_in_accuracy(before, outcome(by_hand, [6, 6], [1, 9]))
    # One class changes by -0.4, with a standard error of 0.4 and one degree of freedom.
    assert change.tolist() == pytest.approx([-0.2, -0.2 - 12.706 * 0.2, -0.2 + 12.706 * 0.2], 1e-3)
    lone = change_in_accuracy(outcome(by_hand, [6], [9, 9]), outcome(by_hand, [2], [5, 5]))
    assert lone.isna().tolist() == [False, True, True]

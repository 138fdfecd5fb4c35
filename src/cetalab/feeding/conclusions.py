"""What each notebook found, in words that are chosen from its numbers."""

import numpy as np
import pandas as pd

from cetalab.errors import listing
from cetalab.feeding.budgets.gape import gape_m2
from cetalab.feeding.classification.accuracy import scores, strictest
from cetalab.feeding.classification.splits import BLOCKS, RANDOM, WHALE
from cetalab.feeding.classification.svm.machine import MOST_ROWS
from cetalab.feeding.extras.behaviours.records import Found
from cetalab.feeding.extras.behaviours.scoring import behaviour_in_words
from cetalab.feeding.extras.dive_rules import DEEPER_BOTTOM, LATER_ENDS, TEXT
from cetalab.feeding.marks import EVENTS
from cetalab.feeding.motion.all_tags import PreparedTags
from cetalab.io.model_file import Model
from cetalab.words import counted

PAPERS_RATE_M3_H = 4241  # the mean over its whales, in Section 4.3
NOTABLE = 0.01  # a difference in accuracy that is worth a sentence
SOME_SKILL = 0.2  # the kappa below which agreement is usually called slight
TESTS = {
    WHALE: "on whales that it had not learnt from",
    BLOCKS: "on blocks of time that it had not learnt from",
    RANDOM: "on random rows",
}
WHOSE = {"simulated": "simulated ", "published": "real "}
SIMULATED = "These whales are simulated, so none of this is a finding about real ones."


def preparation_conclusion(
    tags: PreparedTags,
    *,
    kind: str,
    whales: pd.DataFrame | None = None,
    found: Found | None = None,
) -> str:
    """What the tags hold, and what a saved model made of them.

    Parameters
    ----------
    kind
        Of the data: "published", "simulated" or "own".
    whales, found
        From `filtration` and `find_behaviours`, if a model was given.
    """
    summary = tags.summary
    sentences = [
        f"We prepared {counted(len(summary), WHOSE.get(kind, '') + 'tag')}, with "
        f"{summary['hours'].sum():.1f} hours of record ({listing(summary['species'].unique())}).",
        _on_dives(tags.dives, hours=summary["hours"].sum()),
        _on_audits(summary, tags.audits),
    ]
    if whales is not None:
        sentences += _on_budgets(whales)
    if found:
        sentences += _on_behaviours(found)
    if kind == "published":
        sentences.append(
            "None of these is a right whale, so they test the steps and not the paper."
        )
    return _paragraph(sentences, kind)


def preparation_findings(rules: pd.DataFrame | None) -> list[str]:
    """What `compare_dive_rules` shows on the published tags, whose dives are humpbacks'."""
    if rules is None or not rules.at[TEXT, "feeding_min"]:
        return []
    n_dives = rules.at[TEXT, "dives"]
    change = rules["feeding_min"] / rules["feeding_min"][TEXT] - 1

    def consequence(rule: str) -> str:
        return (
            f"gives {rules.at[rule, 'reshaped']} of them another shape, and "
            f"{_effect(change[rule])} the feeding time that dive shape implies."
        )

    return [
        "The paper begins a dive's bottom phase at 80% of its depth, and its code at 85%. On "
        f"{n_dives} real humpback dives, the code's value {consequence(DEEPER_BOTTOM)} A right "
        "whale's dives may be more or less sensitive.",
        f"The authors' code finds the ends of a dive with a filter that lags. On {n_dives} real "
        f"humpback dives, that moves the end by a median of "
        f"{rules.at[LATER_ENDS, 'median_delay_s']:.0f} s, {consequence(LATER_ENDS)}",
    ]


def behaviours_conclusion(model: Model | None, found: Found | None, *, kind: str) -> str:
    """For labels without feeding: how well each behaviour was learnt, and how much there was.

    Parameters
    ----------
    model, found
        From `fit_behaviours` and `find_behaviours`; None if nothing could be learnt or listed.
    """
    sentences = ["The labels hold no feeding to learn, so there is no estimate of water filtered."]
    if model is None:
        sentences.append("No other behaviour could be learnt either, so only the marks are listed.")
    return _paragraph([*sentences, *_on_finders(model), *_on_behaviours(found)], kind)


def classification_conclusion(
    counts: pd.DataFrame,
    tested: pd.DataFrame,
    whales: pd.DataFrame,
    hours: pd.Series,
    *,
    kind: str,
    others: Model | None = None,
) -> str:
    """How far to trust the chosen classifier, and how much the whales fed and filtered.

    Parameters
    ----------
    counts, tested
        From `cross_validate`: all of it, and the test of the model that makes the budgets.
    whales, hours
        From `filtration` and `daily_hours`.
    kind
        Of the tags: "simulated" or "own".
    others
        From `fit_behaviours`, if other behaviours were learnt too.
    """
    (name, scheme), score = next(scores(strictest(tested), ["model", "scheme"]).iterrows())
    test = TESTS.get(scheme, f"under {scheme}")
    sentences = [
        f"The {name} was right about feeding for {score['accuracy']:.1%} of the time {test}, where "
        f"always saying the commoner state scores {score['baseline']:.1%}."
    ]
    if not score["kappa"] >= SOME_SKILL:
        sentences.append(
            "That is little or no better than guessing, so do not rely on what it predicts."
        )
    sentences += _on_random_rows(counts[counts["model"] == name])
    sentences += [*_on_budgets(whales), *_on_a_day(hours), *_on_finders(others)]
    return _paragraph(sentences, kind)


def classification_findings(
    authors_whales: pd.DataFrame | None,
    *,
    counts: pd.DataFrame | None = None,
    n_rows: int = 0,
    lunges: pd.DataFrame | None = None,
) -> list[str]:
    """What the published files show that the paper does not say, the most important first.

    Parameters
    ----------
    authors_whales
        Their ages and gapes, from `load_measurements`.
    counts, n_rows
        Of `cross_validate` on the blue whales.
    lunges
        Their `behaviour_scores`.
    """
    findings = [] if authors_whales is None else _on_gapes(authors_whales)
    if counts is not None:
        findings.append(_on_blue_whales(counts, n_rows))
    if lunges is not None:
        ((_, score),) = lunges.iterrows()
        findings.append(
            f"On {score['whales']} real blue whales, each held out in turn, a forest found "
            f"{score['hits']} of {score['hits'] + score['missed']} feeding lunges from motion "
            f"alone, with {score['false']} false. The lunges were probably marked from that same "
            "motion, which flatters the score."
        )
    return findings


def _on_gapes(whales: pd.DataFrame) -> list[str]:
    ratios = whales["authors_gape_m2"] / gape_m2(whales["age"])
    if not np.allclose(whales["authors_gape_m2"], gape_m2(whales["age"], units="published")):
        return []  # they are not what the slip gives
    # Whatever each whale's rate was, their mean shrinks by a factor between these two.
    low, high = (round(PAPERS_RATE_M3_H / ratio, -1) for ratio in (ratios.max(), ratios.min()))
    return [
        "The authors' gapes (mouth areas) hold a unit error: a line fitted in metres is used in "
        f"centimetres. All {len(whales)} are {100 * (ratios.min() - 1):.0f} to "
        f"{ratios.max() - 1:.0%} too large, so the paper's mean of {PAPERS_RATE_M3_H:,} m³ of "
        f"water filtered an hour should be {low:,.0f} to {high:,.0f}. Its hours of feeding are "
        "not affected."
    ]


def _on_blue_whales(counts: pd.DataFrame, n_rows: int) -> str:
    accuracy = scores(counts, ["model", "scheme"])["accuracy"].unstack(sort=False)
    is_flattered = accuracy[RANDOM] - accuracy[WHALE] >= NOTABLE
    does = "overstates" if is_flattered.all() else "need not overstate"
    pairs = [
        f"from {row[RANDOM]:.1%} to {row[WHALE]:.1%} for the {name}"
        for name, row in accuracy.iterrows()
    ]
    return (
        f"Scoring on random rows, as the paper does, {does} how well a classifier does on a new "
        f"whale. On {counts['whale'].nunique()} real blue whales, with {n_rows:,} rows to learn "
        f"from, holding out a whale took the accuracy {', and '.join(pairs)}. Beyond {MOST_ROWS:,} "
        "rows the SVM learns from a weighted sample. Right whales may differ, since here the "
        "minute after each lunge stood in for feeding."
    )


def _on_dives(dives: pd.DataFrame, *, hours: float) -> str:
    if dives.empty:
        return "No whole dive was recorded, so dive shape says nothing about feeding."
    fed = dives[dives["shape"] != "V"]
    share = (fed["bottom_end_s"] - fed["bottom_start_s"]).sum() / 3600 / hours
    return (
        f"The record holds {counted(len(dives), 'whole dive')}, down to "
        f"{dives['max_depth_m'].max():.0f} m. By dive shape alone, {len(fed)} would count as "
        f"feeding, for {share:.0%} of the recorded time."
    )


def _on_audits(summary: pd.DataFrame, audits: pd.DataFrame) -> str:
    watched_h = summary["hours_open"] + summary["hours_closed"]
    if watched_h.any():
        share = summary["hours_open"].sum() / watched_h.sum()
        return (
            f"Labels cover {watched_h.sum():.1f} hours of {counted((watched_h > 0).sum(), 'tag')}, "
            f"and show feeding for {share:.0%} of that time."
        )
    if len(audits):
        marks = audits.groupby("behaviour")["marks"].sum()
        return f"The labels hold these marks: {listing(f'{n} of {of}' for of, n in marks.items())}."
    return "No tag has labels to check that against." if summary["dives"].any() else ""


def _on_random_rows(counts: pd.DataFrame) -> list[str]:
    accuracy = scores(counts, ["scheme"])["accuracy"]
    strict = strictest(counts)["scheme"].iloc[0]
    if strict == RANDOM or RANDOM not in accuracy:
        return []
    gain = accuracy[RANDOM] - accuracy[strict]
    if gain < NOTABLE:
        return [f"A test on random rows did not flatter it, and gave {accuracy[RANDOM]:.1%}."]
    return [f"A test on random rows flattered it by {100 * gain:.1f} percentage points."]


def _on_budgets(whales: pd.DataFrame) -> list[str]:
    shares = whales["share"].dropna()
    rates = whales["rate_m3_h"].dropna()
    if not shares.any():
        return ["No feeding was found."]
    fed = f"{counted(len(shares), 'whale')} fed for {_span(100 * shares)}% of the time"
    if rates.empty:
        return [f"The {fed}.", "A rate of filtration needs a gape and a speed, and none has both."]
    who = "" if len(rates) == len(shares) else f"the {len(rates)} with a gape and a speed "
    return [f"The {fed}, and {who}filtered {_span(rates.round(-1))} m³ of water an hour."]


def _on_a_day(hours: pd.Series) -> list[str]:
    n_covered = int(hours["hours_covered"])
    if not n_covered:
        return []
    within = "a day" if n_covered == 24 else f"in the {counted(n_covered, 'clock hour')} covered"
    interval = f" (95% interval {hours['low']:.1f} to {hours['high']:.1f})"
    if np.isnan(hours["low"]):
        interval = ""
    return [f"Feeding adds up to {hours['hours_feeding']:.1f} hours {within}{interval}."]


def _on_finders(model: Model | None) -> list[str]:
    if model is None:
        return []
    within_s = model.settings["within_s"]
    return [behaviour_in_words(name, model.held_out.get(name), within_s) for name in model.classes]


def _on_behaviours(found: Found | None) -> list[str]:
    if found is None:
        return []
    sentences = []
    for (name, kind), own in found.budgets.groupby(["behaviour", "kind"], sort=False):
        total = counted(own["count"].sum(), "event" if kind == EVENTS else "bout")
        sentences.append(f"In all we list {total} of {name} in {own['hours'].sum():.1f} hours.")
    return sentences


def _paragraph(sentences: list[str], kind: str) -> str:
    if kind == "simulated":
        sentences = [*sentences, SIMULATED]
    return " ".join(filter(None, sentences))


def _span(values: pd.Series) -> str:
    low, high = (f"{value:,.0f}" for value in (values.min(), values.max()))
    return low if low == high else f"{low} to {high}"


def _effect(change: float) -> str:
    if round(change, 2) == 0:
        return "hardly changes"
    return f"adds {change:.0%} to" if change > 0 else f"takes {-change:.0%} off"

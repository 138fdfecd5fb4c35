"""What a run found, in sentences whose numbers and words both come from its results."""

import pandas as pd
import xarray as xr

from cetalab.clicks.classification.accuracy import OVERALL, accuracy_table
from cetalab.clicks.classification.balanced_forest import BalancedForest
from cetalab.clicks.classification.protocol import Evaluation
from cetalab.clicks.classification.splits import POOLED
from cetalab.clicks.detection.archive import Detection
from cetalab.clicks.events import NO_EVENT, NOISE, REVIEW
from cetalab.clicks.io.measurements import ICE, KONG_SIX_HOURS, OTHER_RECORDER
from cetalab.io.inventory import Inventory
from cetalab.notebook.source import Source
from cetalab.words import counted, joined

# The percentage of its events that the worst class must have right, to earn those words.
ALMOST_ALL = 90
MOST = 75
TIE_SD = 3  # a vote within so many standard deviations of one half is a tie
PAPERS_RATIOS = ["ratio_16_25_db", "ratio_25_40_db"]
SIMULATED = "These {} are simulated, so this shows the method and says nothing about real whales."
WHOSE = {"published": "the authors'", "simulated": "these", "own": "your"}


def detection_conclusion(source: Source[Inventory], found: Detection, hours: pd.DataFrame) -> str:
    """What ``detect_clicks`` found in these recordings, in a few sentences.

    Parameters
    ----------
    source, found, hours
        From `load_recordings`, `detect_all` and `hourly_presence`.
    """
    sentences = [SIMULATED.format("recordings")] if source.kind == "simulated" else []
    if hours.empty:
        sentences.append("No usable sound was recorded, so nothing can be said about whales.")
        return " ".join(sentences)

    minutes = found.method.event_minutes
    unit = "hour" if minutes == 60 else f"{minutes}-minute period"
    n_sites = hours.index.unique("site").size
    sentences.append(
        f"The detector kept {counted(found.n_clicks, 'click')} of "
        f"{counted(found.n_triggers, 'trigger')}, in {counted(len(hours), unit)} with some "
        f"recording at {counted(n_sites, 'site')}."
    )
    sentences += _on_calls(hours, unit)
    return " ".join(sentences)


def classification_conclusion(source: Source[xr.Dataset], tested: Evaluation) -> str:
    """Whether the ratios tell these events' classes apart, and whether that holds across sites.

    The words follow the class that fares worst, so that a common class cannot hide a rare one.

    Parameters
    ----------
    source, tested
        From `load_measurements` and `evaluate`.
    """
    sentences = [SIMULATED.format("events")] if source.kind == "simulated" else []
    within = _by_class(tested.within_sites[tested.within_sites["model"] == POOLED])
    n_ratios = tested.classifiers[POOLED].n_features_in_
    sentences.append(
        f"In {WHOSE[source.kind]} {within['events'].sum():,} events, a classifier on "
        f"{counted(n_ratios, 'band ratio')} {_how_well(within, joined(list(within.index)))}. "
        f"Tested on events that it had not learnt from, it was right for {_scores(within)}."
    )
    if tested.across_sites is None:
        sentences.append(
            "It was not tested across sites, which takes two sites, one with two events of every "
            "class. Events of one site are alike, so expect it to do worse elsewhere."
        )
    else:
        sentences.append(_across_sites(tested.across_sites, n_classes=len(within)))
    least_sure = within["low"].idxmin()
    sentences.append(
        f"The least certain class is {least_sure}: with {within.at[least_sure, 'events']:,} "
        f"events, its true accuracy could be as low as {within.at[least_sure, 'low']:.0f}% "
        "(the lower end of its 95% interval)."
    )
    return " ".join(sentences)


def findings_beyond(
    source: Source[xr.Dataset],
    tested: Evaluation,
    *,
    called: pd.DataFrame | None,
    rule_scores: pd.DataFrame | None,
    screen_scores: pd.DataFrame | None,
    close_calls: pd.DataFrame,
) -> list[str]:
    """What the authors' files show that the paper does not say, the most important first.

    There is none from other data, or from another classifier or other ratios than the paper's.

    Parameters
    ----------
    source, tested
        From `load_measurements` and `evaluate`.
    called, rule_scores, screen_scores, close_calls
        From the `extras` of those names; ``called`` is from `extras.calls_on_unseen`.
    """
    classifier = tested.classifiers[POOLED]
    if source.kind != "published" or not isinstance(classifier, BalancedForest):
        return []
    if list(classifier.feature_names_in_) != PAPERS_RATIOS:
        return []
    assert called is not None and rule_scores is not None and screen_scores is not None
    return [
        _on_another_recorder(called.loc[OTHER_RECORDER], rule_scores.loc[OTHER_RECORDER]),
        _on_ice(called.loc[ICE].sum(), screen_scores.loc[KONG_SIX_HOURS]),
        *_on_ties(close_calls),
    ]


def _on_calls(hours: pd.DataFrame, unit: str) -> list[str]:
    is_labelled = hours["decided_by"] == "analyst"
    counts = hours["call"].value_counts().sort_index()
    named = counts.drop([NO_EVENT, NOISE, REVIEW], errors="ignore")
    n_doubtful = counts.get(REVIEW, 0)
    shares = [f"{name} to {counted(n, unit)}" for name, n in named.items()]
    sentences = []
    if shares:
        sentences.append(f"We assign {joined(shares)}.")
    elif n_doubtful:
        sentences.append(f"No {unit} has a species yet.")
    else:
        sentences.append(
            "No whale was found, though one that was silent, far off or clicking outside the kept "
            "bands would be missed."
        )
    if NOISE in counts:
        sentences.append(f"We put {counted(counts[NOISE], unit)} down to noise.")
    if n_doubtful:
        sentences.append(
            f"An analyst must still look at {counted(n_doubtful, unit)}, which may hold whales."
        )
    if is_labelled.any():
        sentences.append(f"Your labels decide {counted(is_labelled.sum(), unit)}.")
    if n_unchecked := (hours["call"].isin(named.index) & ~is_labelled).sum():
        sentences.append(f"The model alone named {counted(n_unchecked, unit)}, so check a sample.")
    return sentences


def _across_sites(votes: pd.DataFrame, *, n_classes: int) -> str:
    across = _by_class(votes)
    # With three sites or more, an event is tested once for each of the others.
    scores = _scores(across, "tests" if votes["event"].duplicated().any() else "events")
    if len(across) < n_classes:
        return (
            f"Trained at one site and tested at another, it was right for {scores}. The tested "
            f"sites hold only {joined(list(across.index))}, so that does not show that it tells "
            "all the classes apart there."
        )
    return (
        f"Trained at one site and tested at another, it {_how_well(across, 'them')}: "
        f"it was right for {scores}."
    )


def _by_class(votes: pd.DataFrame) -> pd.DataFrame:
    """The `accuracy_table` of all those votes together, with the accuracy of a guess."""
    table = accuracy_table(votes.assign(model=POOLED))
    assert table is not None
    n_classes = table.columns.str.startswith("called ").sum()
    return table.droplevel("model").drop(OVERALL).assign(chance=100 / n_classes)


def _how_well(by_class: pd.DataFrame, classes: str) -> str:
    worst = by_class["accuracy"].min()
    if worst == 100:
        return f"tells {classes} apart every time"
    if worst >= ALMOST_ALL:
        return f"tells {classes} apart almost every time"
    if worst >= MOST:
        return f"tells {classes} apart most of the time"
    # One class is not enough: always naming it would get that one right.
    if (by_class["low"] > by_class["chance"]).sum() > 1:
        return f"tells {classes} apart only in part"
    return f"does not reliably tell {classes} apart"


def _scores(by_class: pd.DataFrame, things: str = "events") -> str:
    scores = [f"{row.right:,} of {row.events:,} {row.Index}" for row in by_class.itertuples()]
    return f"{joined(scores)} {things}"


def _on_another_recorder(called: pd.DataFrame, by_rule: pd.DataFrame) -> str:
    """``called`` counts each true class, in rows, by the forest's verdict."""
    right = pd.Series({name: row.get(name, 0) for name, row in called.iterrows()})
    events = called.sum(axis=1)
    worst = (right / events).idxmin()
    n_wrong = events[worst] - right[worst]
    carries_over = 100 * right[worst] / events[worst] >= ALMOST_ALL
    verdict = "carries over to" if carries_over else "fails on"
    n_by_rule = by_rule["right"].sum()
    comparison = "does better" if n_by_rule > right.sum() else "does no better"
    caveat = "" if carries_over else " (we cannot tell whether the recorder itself is the cause)"
    return (
        f"The paper's forest {verdict} another recorder: in the authors' earlier recordings it "
        f"misnames {n_wrong} of {events[worst]} {worst} events{caveat}. One threshold on the "
        f"difference of the two ratios {comparison}, with {n_by_rule} of all {events.sum()} events "
        f"right against the forest's {right.sum()}, but we chose it with those events in view."
    )


def _on_ice(called: pd.Series, screened: pd.Series) -> str:
    counts = screened[["events", "whales", "to_review", "whales_lost", "noise_passed"]].astype(int)
    return (
        f"Noise passes for {called.idxmax()}: the forest gives that name to {called.max()} of the "
        f"{called.sum()} hours of ice and other noise that the authors removed by hand at one "
        f"site. We trained a screen for noise there, and tried it on {counts['events']} six-hour "
        f"events of the other site. It leaves {counts['to_review']} for an analyst, but loses "
        f"{counts['whales_lost']} of the {counts['whales']} with whales and takes "
        f"{counts['noise_passed']} noise events for whales."
    )


def _on_ties(close_calls: pd.DataFrame) -> list[str]:
    """The nearest to a coin toss, if any vote is a tie."""
    close = close_calls.reset_index()
    from_a_tie = (close["vote_share"] - 0.5).abs() / close["sd"]
    if not (from_a_tie <= TIE_SD).any():
        return []
    tie = close.loc[from_a_tie.idxmin()]
    return [
        f"The paper reports confident votes, but one {tie['species']} hour is a coin toss. It gets "
        f"{tie['vote_share']:.1%} of the votes of one forest ({tie['model']}), and is named "
        f"right under {tie['seeds_right']} of {tie['seeds']} random seeds."
    ]

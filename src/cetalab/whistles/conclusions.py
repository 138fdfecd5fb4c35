"""What each notebook found, in words that are chosen from its numbers."""

from typing import Any

import pandas as pd

from cetalab.notebook.source import Source
from cetalab.whistles.classification import scores
from cetalab.whistles.classification.distributions import differing_everywhere
from cetalab.whistles.classification.protocol import Outcome
from cetalab.whistles.classification.scores import Outcomes
from cetalab.whistles.extras.comparisons import change_in_accuracy, recall_table
from cetalab.whistles.extras.contour_accuracy import score_contours, score_traces
from cetalab.whistles.extras.naming.carry_over import compare_with_analysts
from cetalab.whistles.io.published import real_clips
from cetalab.whistles.measurement.contours import Contours
from cetalab.whistles.wording import counted, joined, meaning_of, population_in_words

WHOSE = {"published": "the authors'", "simulated": "the simulated", "own": "your"}
# For Landis and Koch's grades of kappa. Those above them are "well".
HOW_WELL = {
    "slight": "only a little better than guessing",
    "fair": "better than guessing, but with many mistakes",
    "moderate": "moderately well",
}
LEAST_CHANGE = 0.01  # in a share; a smaller one would not show in whole percentages
FAR_APART = 0.25  # of the larger of two measurements of one whistle


def measuring_conclusion(
    source: Source[pd.DataFrame], *, contours: Contours, table: pd.DataFrame, votes: pd.DataFrame
) -> str:
    """The conclusion of the notebook ``measure_whistles``.

    Parameters
    ----------
    contours, table, votes
        From `trace_all`, `measure_all` and `name_encounters`.
    """
    recordings = f"{WHOSE[source.kind]} recordings"
    is_boxed = source.given["selections"] is not None
    if table.empty:
        if is_boxed:
            return f"No selection in {recordings} gave a whistle to measure."
        return f"No whistle was found in {recordings}. One too faint for the search may be there."
    how = "traced in the selections" if is_boxed else "found and traced without an analyst"
    verb = "was" if len(table) == 1 else "were"
    encounters = counted(source.data["encounter"].nunique(), "encounter")
    sentences = [
        f"In {recordings}, {counted(len(table), 'whistle')} {verb} {how}, in "
        f"{table['EncounterID'].nunique()} of {encounters}.",
        f"The median whistle lasts {table['DURATION'].median():.2f} s and has a mean frequency of "
        f"{table['FREQMEAN'].median() / 1000:.1f} kHz.",
    ]
    planted = score_contours(contours, source.truth.get("contours"))
    if planted is not None:
        precision, recall = planted.loc[0, ["precision", "recall"]]
        sentences.append(
            f"Of the contours, {precision:.0%} lie on a planted whistle, and {recall:.0%} of the "
            "planted whistles were found. Simulated sound is kinder than the sea."
        )
    if len(votes):
        sentences.append(_names_given(votes))
    return " ".join(sentences)


def measuring_beyond(source: Source[pd.DataFrame]) -> list[str]:
    """What the real clips among the published files show; nothing for any other data."""
    clips: dict[Any, pd.DataFrame | None] = real_clips(source.origin)
    errors = score_traces(clips)
    side_by_side = compare_with_analysts(clips)
    if errors is None or side_by_side is None:
        return []
    return [_nearness_to_analysts(errors["mean_error_hz"]), _unlike_analysts(side_by_side)]


def classifying_conclusion(
    source: Source[pd.DataFrame],
    *,
    models: Outcomes,
    intervals: pd.DataFrame,
    settings: pd.DataFrame,
    by_settings: Outcomes,
) -> str:
    """The conclusion of the notebook ``classify_whistles``, from the model of all populations.

    Parameters
    ----------
    models, by_settings
        The outcomes of `model_classes` and of `matched_splits`.
    intervals, settings
        From `resampled_intervals` and `infer_settings`.
    """
    main = next(iter(models))
    outcome = models[main]
    overall = scores.summarise({main: outcome}).loc[main]
    interval = intervals.loc[main].loc["whistles"]
    may_be_guessing = interval["low"] <= interval["chance"] or overall["kappa"] <= 0
    how_well = HOW_WELL.get(overall["agreement"], "well")
    if may_be_guessing:
        how_well = "no better than guessing, as far as these encounters can show"
    voted_right = scores.is_right(outcome.encounters).mean()
    sentences = [
        f"In {WHOSE[source.kind]} table, whistles tell the {len(outcome.classes)} populations "
        f"apart {how_well}.",
        f"In encounters that it had not met, the classifier got {overall['accuracy']:.0%} of "
        f"whistles right, where guessing gets {overall['chance']:.0%} "
        f"(kappa {overall['kappa']:.2f}).",
        _how_sure(outcome, interval),
        f"The vote of a whole encounter was right in {voted_right:.0%} of tests.",
    ]
    if not may_be_guessing:
        sentences += _most_important(outcome)
    if source.kind != "published":  # or else it leads the findings beyond the paper
        sentences += _mixed_settings(settings, by_settings, source.kind)
    return " ".join(sentences)


def classifying_beyond(
    source: Source[pd.DataFrame],
    *,
    fair_and_leaky: Outcomes,
    tests: pd.DataFrame,
    settings: pd.DataFrame,
    by_settings: Outcomes,
) -> list[str]:
    """What the authors' table shows that their paper does not say; nothing for any other data.

    Parameters
    ----------
    fair_and_leaky, by_settings
        The outcomes of some splits and of their `leaky_splits`; and those of `matched_splits`.
    tests, settings
        From `ks_tests` and `infer_settings`.
    """
    if source.kind != "published":
        return []
    return [
        *_mixed_settings(settings, by_settings, source.kind),
        *_cruises_of_their_own(source.data),
        _careless_split(fair_and_leaky),
        *_after_correction(tests),
    ]


def _names_given(votes: pd.DataFrame) -> str:
    n_named = votes["predicted"][votes["predicted"] != ""].value_counts()
    unlabelled = counted(len(votes), "unlabelled encounter")
    if n_named.empty:
        return f"Of {unlabelled}, none is given a population; new_encounters.csv says why."
    names = joined(f"{n} to {name}" for name, n in n_named.items())
    accuracy, chance = votes[["held_out_accuracy", "chance"]].iloc[0]
    trust = "could not be tested on encounters that it had not met"
    if pd.notna(accuracy):
        trust = f"gets {accuracy:.0%} of held-out whistles right, where guessing gets {chance:.0%}"
    return f"Of {unlabelled}, the votes assign {names}. The model {trust}."


def _nearness_to_analysts(errors_hz: pd.Series) -> str:
    errors = joined(f"{error:.0f}" for error in errors_hz)
    return (
        f"Given an analyst's box, our automatic trace lies on average {errors} Hz from hers, once "
        f"aligned in time, on the {counted(len(errors_hz), 'real whistle')} for which we have both "
        "sound and trace. They come from other studies, and were in view when the tracer was made."
    )


def _unlike_analysts(side_by_side: pd.DataFrame) -> str:
    hers = side_by_side.xs("analyst", axis=1, level=1)
    ours = side_by_side.xs("ours", axis=1, level=1)
    larger = hers.abs().where(hers.abs() > ours.abs(), ours.abs())
    gap = ((ours - hers).abs() / larger).max(axis=1)
    n_apart = (gap > FAR_APART).sum()
    lesson = (
        "So tables from different tracers should not be pooled unchecked."
        if n_apart
        else "That is too few whistles to show that tracers can be exchanged."
    )
    return (
        f"Between an analyst's trace and ours of the same {counted(hers.shape[1], 'whistle')}, "
        f"mean frequency differs by at most {gap['FREQMEAN']:.1%}, and {n_apart} of the "
        f"{len(gap)} whistle measurements differ by more than {FAR_APART:.0%} on at least one. "
        f"{lesson}"
    )


def _how_sure(outcome: Outcome, interval: pd.Series) -> str:
    n_tested = outcome.encounters.groupby("true")["encounter"].nunique()
    if n_tested.min() < 2:
        return "That is unsure, since only one encounter of some population was tested."
    return (
        f"Resampling the {n_tested.sum()} tested encounters, each counting equally within its "
        f"population, gives a 95% interval of {interval['low']:.0%} to {interval['high']:.0%}."
    )


def _most_important(outcome: Outcome) -> list[str]:
    ranked = scores.importance_ranges({"": outcome}).index.get_level_values("variable")
    return [f"The variable that mattered most is {meaning_of(name)}." for name in ranked[:1]]


def _mixed_settings(settings: pd.DataFrame, by_settings: Outcomes, kind: str) -> list[str]:
    n_settings = len(settings.value_counts())
    if n_settings < 2:
        return []
    finding = f"{WHOSE[kind].capitalize()} table appears to mix {n_settings} spectrogram settings"
    if kind == "published":
        finding += ", where the paper states one (our inference, which they have not confirmed)"
    recalls = recall_table(by_settings)
    if recalls is None:
        return [f"{finding}. Too few whistles were measured alike to test what that does."]
    mixed, uniform = (row for _, row in recalls.iterrows())
    changes = (uniform - mixed).filter(regex=" right$")
    most_moved = str(changes.abs().idxmax())
    change = change_in_accuracy(*by_settings.values())
    is_clear = change["low"] > 0 or change["high"] < 0
    doubt = "" if is_clear else " With so few encounters, the overall change could be chance."
    return [
        f"{finding}. On whistles measured alike, accuracy "
        f"{_moves(mixed['accuracy'], uniform['accuracy'])} (guessing gets "
        f"{uniform['chance']:.0%}), and for "
        f"{population_in_words(most_moved.removesuffix(' right'))} it "
        f"{_moves(mixed[most_moved], uniform[most_moved])}.{doubt}"
    ]


def _cruises_of_their_own(whistles: pd.DataFrame) -> list[str]:
    n_populations = whistles.groupby("cruise")["population"].transform("nunique")
    shares_a_cruise = (n_populations > 1).groupby(whistles["population"]).any()
    alone = [population_in_words(name) for name in shares_a_cruise.index[~shares_a_cruise]]
    if not alone:
        return []
    return [
        f"In the authors' table, no cruise that recorded {' or '.join(alone)} recorded any other. "
        "Surveys used different hydrophone arrays, so a classifier could recognise the equipment "
        "in place of the whales, and these data cannot tell which it does."
    ]


def _careless_split(fair_and_leaky: Outcomes) -> str:
    fair, leaky = scores.summarise(fair_and_leaky)["accuracy"]
    lesson = (
        "The gain comes from recognising encounters, and would not hold for a new one."
        if leaky - fair >= LEAST_CHANGE
        else "So the classifier gains nothing from recognising encounters."
    )
    return (
        "The paper tests on whole encounters that its classifier has not met. If single whistles "
        f"are held out at random instead, accuracy {_moves(fair, leaky)}. {lesson}"
    )


def _after_correction(tests: pd.DataFrame) -> list[str]:
    uncorrected = differing_everywhere(tests)
    if not uncorrected:
        return []
    left = [meaning_of(name) for name in differing_everywhere(tests, corrected=True)]
    outcome = "that holds for none"
    if left:
        how_many = "all" if len(left) == len(uncorrected) else f"only {len(left)}"
        outcome = f"that holds for {how_many}: {joined(left)}"
    return [
        "Read one by one, as in the paper, the tests find every pair of populations to differ in "
        f"{counted(len(uncorrected), 'whistle measurement')}. With Bonferroni's correction for "
        f"{len(tests)} tests, {outcome}. Both treat the whistles of an encounter as independent."
    ]


def _moves(before: float, after: float) -> str:
    if abs(after - before) < LEAST_CHANGE:
        return f"stays near {after:.0%}"
    verb = "rises" if after > before else "falls"
    return f"{verb} from {before:.0%} to {after:.0%}"

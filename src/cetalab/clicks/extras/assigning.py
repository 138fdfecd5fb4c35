"""Give each event a species, or call it noise, or leave it for review. The analyst's word wins."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.clicks.classification import model as models
from cetalab.clicks.classification.balanced_forest import BalancedForest
from cetalab.clicks.detection.archive import Detection
from cetalab.clicks.detection.click_types import type_clicks
from cetalab.clicks.detection.settings import check_suit_model
from cetalab.clicks.detection.spectra import click_spectra
from cetalab.clicks.events import (
    EVENT_KEYS,
    NO_EVENT,
    NOISE,
    REVIEW,
    events_where,
    examples_of_classes,
)
from cetalab.clicks.extras import mixtures, safeguards
from cetalab.clicks.extras import screen as screens
from cetalab.clicks.extras.likeness import LabelledShapes
from cetalab.clicks.extras.rule import SpeciesRule, built_in_rule
from cetalab.clicks.extras.screen import FEWEST_TO_LEARN, WHALE, Screen
from cetalab.clicks.extras.shapes import FINE_BANDS, wide_bands
from cetalab.errors import InputError
from cetalab.io.model_file import Model

SURE = 0.9  # the probability at which a species is named
N_TREES = 1000  # of a forest on the analyst's labels
BY_EYE = "As in the paper, only your labels name an event. All others are left for review."
NO_BUILT_INS = (
    "These events were not measured with the paper's settings, so the built-in rule and screen for "
    "belugas and narwhals are not used. To name them, fill in the column species of events.csv for "
    f"{FEWEST_TO_LEARN} events or more of each class and give it as labels, or give a model."
)


@dataclass(frozen=True)
class _Judge:
    """What decides an event without an analyst. None stands for the built-in rule or screen."""

    model: Model | None
    screen: Screen | None


def assign_species(
    events: xr.Dataset,
    found: Detection,
    *,
    model: Model | None = None,
    by_eye: bool = False,
    few_clicks: int = 31,
    seed: int = 0,
) -> pd.DataFrame:
    """Give each event a ``call``: a species, "noise" or "review".

    An event's label is its call. Otherwise it gets a species only if the screen is sure of a whale,
    the classifier is 90% sure which, and the event is neither ``unusual`` nor ``mixed``, nor like
    one that has another label. Without a ``model``, five labels of each of two classes train a
    forest or a screen, which decide only events that sound like a labelled one.

    The built-in rule and screen know only events with the paper's bands, spectrum and length. Any
    others are left for review, unless a ``model`` or your labels name them. Their forest learns
    from all bands, and "noise" is a class like the rest.

    Parameters
    ----------
    events
        From `hourly_events`, and `with_labels` if you have any.
    found
        From `detect_all`. Its single clicks show whether an event is mixed.
    model
        From `load_model`, in place of the built-in rule.
    by_eye
        Leave every event without a label for review, as the paper did. The evidence stays, as a
        suggestion to the analyst.
    few_clicks
        The screen learnt from no event with fewer, so it must be 90% sure of those.
    seed
        For what learns from the labels.

    Returns
    -------
    calls
        A row for each event: its ``call``, whom it was ``decided_by``, the ``model_call`` that it
        would have had without its label, and the evidence. ``attrs["notes"]`` says what was used.
    """
    if by_eye and model:
        raise InputError(
            "by_eye, which --paper sets, leaves every event to you, so the model would name none. "
            "Add -p by_eye false, or leave out the model."
        )
    labels = events["species"].to_pandas()
    is_labelled = labels != ""
    judge = _Judge(model, None)
    notes = []
    is_papers = _is_papers(found)
    if model is None and not is_papers and not is_labelled.any():
        notes.append(NO_BUILT_INS)
    if model:
        check_suit_model(found.method.settings, model)
        judge = _Judge(model, safeguards.screen_of(model))
        notes.append(
            f"The calls come from the saved model's forest. {models.held_out_score(model)}"
        )
    verdicts = _verdicts(judge, events, found, few_clicks)

    labelled = examples_of_classes(events)
    if by_eye:
        verdicts["call"] = REVIEW
        notes.append(BY_EYE)
    elif labelled.sizes["event"]:
        bands = FINE_BANDS if is_papers else wide_bands(events)
        alike = LabelledShapes.of(labelled, bands).alike(events)
        is_contradicted = _contradicts(alike, verdicts["call"], is_papers) & ~is_labelled
        verdicts["call"] = verdicts["call"].mask(is_contradicted, REVIEW)
        if model is None:
            pupil = _taught_by(labelled, is_papers, seed)
            notes += _what_was_learnt(pupil)
            if pupil.model or pupil.screen:
                taught = _verdicts(pupil, events, found, few_clicks)
                # Not on the labelled events themselves, where it would only repeat the labels.
                is_taught = (taught["call"] == alike) & ~is_labelled & ~verdicts["mixed"]
                verdicts.update(taught[is_taught])

    model_call = verdicts.pop("call")
    calls = events[EVENT_KEYS].to_dataframe()
    calls["call"] = labels.where(is_labelled, model_call)
    calls["decided_by"] = np.where(is_labelled, "analyst", "model")
    calls["model_call"] = model_call
    calls["n_clicks"] = events["n_clicks"].to_numpy().astype(int)
    calls = calls.join(verdicts)
    calls.attrs = {"notes": notes}
    return calls


def whale_events(calls: pd.DataFrame) -> pd.DataFrame:
    """The rows of `assign_species` that have a species or, if none has, those left for review."""
    possible = calls[~calls["call"].isin([NOISE, NO_EVENT])]
    named = possible[possible["call"] != REVIEW]
    return named if len(named) else possible


def _is_papers(found: Detection) -> bool:
    """Whether the events are of the kind that the built-in rule and screen learnt from."""
    method = found.method
    has_own_steps = (
        method.type_clicks is not type_clicks or method.click_spectra is not click_spectra
    )
    return method.settings.is_papers and not has_own_steps


def _verdicts(judge: _Judge, events: xr.Dataset, found: Detection, few_clicks: int) -> pd.DataFrame:
    """Each event's ``call``, and the evidence for it."""
    if not _is_papers(found):
        return _verdicts_without_screen(judge.model, events, found)
    screen = judge.screen or screens.built_in_screen()
    votes = screen.apply(events)
    screen_says = screen.verdicts(votes)
    named = _named(judge.model, events, found)
    is_screened = _is_for_the_screen(judge, named["likely"])

    is_clear = (named["probability"] >= SURE) & ~named["unusual"] & ~named["mixed"]
    is_enough = (events["n_clicks"].to_numpy() >= few_clicks) | (votes["whale"] >= SURE)
    is_whale = (screen_says == WHALE) & is_enough
    is_sure = is_clear & (is_whale | ~is_screened)
    is_noise = (screen_says == NOISE) & (is_screened | ~is_sure)

    # A species is no likelier than that the sound is a whale's at all.
    whale = votes["whale"].where(is_screened | is_noise, 1)
    is_likely_whale = whale >= 0.5
    return named.assign(
        call=np.select([is_noise, is_sure], [NOISE, named["likely"]], REVIEW),
        likely=named["likely"].where(is_likely_whale, NOISE),
        probability=(whale * named["probability"]).where(is_likely_whale, 1 - whale),
        unusual=(named["unusual"] & ~is_noise) | (votes["unusual"] & is_screened),
        whale=votes["whale"],
    )


def _verdicts_without_screen(
    model: Model | None, events: xr.Dataset, found: Detection
) -> pd.DataFrame:
    if model is None or not events.sizes["event"]:
        unknown = {"likely": "", "probability": np.nan, "unusual": False, "mixed": False}
        return pd.DataFrame(unknown, events.indexes["event"]).assign(call=REVIEW, whale=np.nan)
    named = _named(model, events, found)
    is_clear = (named["probability"] >= SURE) & ~named["unusual"] & ~named["mixed"]
    return named.assign(call=named["likely"].where(is_clear, REVIEW), whale=np.nan)


def _named(model: Model | None, events: xr.Dataset, found: Detection) -> pd.DataFrame:
    """Each event's ``likely`` class, as if it were a whale's."""
    if model is None:
        built_in = built_in_rule()
        return built_in.apply(events).assign(mixed=_is_mixed(built_in, events, found))
    named = model.predict(events).assign(mixed=False)
    training = safeguards.shapes_of_training(model)
    if training:
        if not model.settings["pairs_khz"]:
            # A narrow click that moves over a band's edge moves its ratios far, but not its shape.
            named["unusual"] = False
        named["unusual"] |= training.alike(events) != named["likely"]
    rule = safeguards.second_opinion(model)
    if rule:
        # On another recorder the forest can be sure and wrong, where the rule is right.
        by_rule = rule.apply(events)
        named["unusual"] |= by_rule["likely"] != named["likely"]
        named["mixed"] = _is_mixed(rule, events, found)
        named.insert(0, "difference_db", by_rule["difference_db"])
    elif safeguards.is_for_any_whale(model) and events.sizes["event"]:
        named["mixed"] = mixtures.is_mixed(model, events, found)
    return named


def _is_for_the_screen(judge: _Judge, likely: pd.Series) -> np.ndarray:
    """The built-in screen knows two species. Any other class is known by its training shapes."""
    if judge.screen is None and judge.model and safeguards.shapes_of_training(judge.model):
        return _is_built_in_species(likely)
    return np.ones(len(likely), bool)


def _is_mixed(rule: SpeciesRule, events: xr.Dataset, found: Detection) -> np.ndarray:
    keys = events[EVENT_KEYS].to_dataframe().itertuples(index=False, name=None)
    of_each = (found.stored.of_event(site, start, ["difference_db"]) for site, start in keys)
    return np.array([rule.is_mixed(own["difference_db"].to_numpy()) for own in of_each], bool)


def _taught_by(labelled: xr.Dataset, is_papers: bool, seed: int) -> _Judge:
    if not is_papers:
        return _Judge(_forest_on(labelled, seed, pairs_khz=[]), None)
    whales = events_where(labelled, labelled["species"] != NOISE)
    return _Judge(_forest_on(whales, seed), screens.fit_screen([labelled], seed=seed))


def _forest_on(labelled: xr.Dataset, seed: int, **features: Any) -> Model | None:
    species = labelled["species"].to_pandas()
    is_learnt = species.map(species.value_counts()) >= FEWEST_TO_LEARN
    if species[is_learnt].nunique() < 2:
        return None
    events = events_where(labelled, is_learnt)
    model = models.fit_model(events, estimator=BalancedForest(N_TREES), seed=seed, **features)
    return safeguards.with_safeguards(model, events)


def _what_was_learnt(pupil: _Judge) -> list[str]:
    notes = []
    if pupil.model:
        notes.append(f"A forest learnt from your labels. {models.held_out_score(pupil.model)}")
    if pupil.screen:
        score = screens.held_out_score(pupil.screen)
        notes.append(f"A screen for noise learnt from your labels. {score}")
    if not notes:
        notes.append(
            f"Nothing was retrained: that takes {FEWEST_TO_LEARN} labels of each of two classes."
        )
    return notes


def _contradicts(labels: np.ndarray, calls: pd.Series, is_papers: bool) -> pd.Series:
    """Where a label says otherwise than a firm call. Her word for noise, such as ice, does not."""
    differs = (labels != "") & (calls != REVIEW) & (calls.str.casefold() != labels)
    if not is_papers:  # any of her words may be a whale
        return differs
    return differs & ((calls != NOISE) | _is_built_in_species(pd.Series(labels)))


def _is_built_in_species(names: pd.Series) -> np.ndarray:
    return names.astype("str").str.casefold().isin(built_in_rule().classes).to_numpy()

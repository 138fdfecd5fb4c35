"""Our value for each published one, keyed as in ``data/claims/classify_whistles.csv``."""

from typing import Any

import pandas as pd

from cetalab.notebook.source import Source
from cetalab.whistles.classification import scores
from cetalab.whistles.classification.distributions import differing_everywhere
from cetalab.whistles.classification.paper_forest import PaperForest
from cetalab.whistles.classification.scores import Outcomes
from cetalab.whistles.measurement.spectrograms import PAPERS_RESOLUTION
from cetalab.whistles.wording import meaning_of

SAME_SETTING = 0.1  # Hz or ms; an inferred hop is good to a few hundredths of a millisecond


def claimed_values(
    source: Source[pd.DataFrame],
    *,
    models: Outcomes,
    encounter_models: Outcomes,
    reduced: Outcomes,
    tests: pd.DataFrame,
    settings: pd.DataFrame,
) -> dict[str, Any]:
    """Collect the results of the notebook ``classify_whistles`` for its scorecard.

    The scores of another classifier than `PaperForest` are left out, since they cannot reproduce
    the paper's, however near they come.

    Parameters
    ----------
    models, encounter_models, reduced
        The outcomes of `model_classes`, of `within_encounter_splits` and of `reduced_models`.
    tests, settings
        From `ks_tests` and `infer_settings`.
    """
    ours = _of_the_table(source, settings) | _of_ks_tests(tests)
    if not all(isinstance(outcome.estimator, PaperForest) for outcome in models.values()):
        return ours
    ours |= _of_votes(models)
    training = scores.training_table(models)
    cells = scores.confusion_table(models)
    ours |= _keyed("training", training.stack())
    ours |= _keyed("oob range", training[["lowest", "highest"]].apply(list, axis=1))
    ours |= _keyed("test", scores.summarise(models).stack())
    ours |= _keyed("share", cells["share"])
    ours |= _keyed("variance", cells["variance"])
    ranks = scores.importance_ranges(models)["rank"]
    ours |= _keyed("rank", ranks)
    ours["important everywhere"] = (ranks.groupby("variable").size() == len(models)).sum()
    ours |= _keyed("encounter model", scores.summarise(encounter_models).stack())
    # The reduced model is the first one, on fewer variables.
    first = next(iter(models))
    for _, summary in scores.summarise(reduced).iterrows():
        ours |= _keyed(f"reduced {first}", summary)
    return ours


def _of_the_table(source: Source[pd.DataFrame], settings: pd.DataFrame) -> dict[str, Any]:
    populations = source.data.groupby("population")
    stated = [PAPERS_RESOLUTION.bin_hz, PAPERS_RESOLUTION.hop_ms]
    is_as_stated = ((settings - stated).abs() < SAME_SETTING).all(axis=1)
    return {
        "whistles": len(source.data),
        "variables": len(source.given["variables"]),
        "whistles as stated": is_as_stated.sum(),
        **_keyed("whistles", populations.size()),
        **_keyed("encounters", populations["encounter"].nunique()),
    }


def _of_ks_tests(tests: pd.DataFrame) -> dict[str, Any]:
    differing = differing_everywhere(tests)
    return {
        "ks variables": tests["variable"].nunique(),
        "ks everywhere": len(differing),
        "ks names": ", ".join(sorted(map(meaning_of, differing))),
        **_keyed("ks tests", tests.groupby("pair").size()),
    }


def _of_votes(models: Outcomes) -> dict[str, Any]:
    votes = scores.encounter_scores(models)
    pooled = votes.groupby("model")[["right", "tested"]].sum()
    percent = 100 * votes.groupby(["population", "model"])["share"].mean()
    return {
        **_keyed("vote", 100 * votes["share"]),
        **_keyed("voted", _percent_given_to_each_class(models)),
        **_keyed("votes", 100 * pooled["right"] / pooled["tested"]),
        **_keyed("votes percent", percent),
        **_keyed("votes percent", percent.groupby("population").mean()),
    }


def _percent_given_to_each_class(models: Outcomes) -> pd.Series:
    """Of each encounter's tests, by model, encounter and class."""
    shares = {}
    for name, outcome in models.items():
        votes = outcome.encounters
        crossed = pd.crosstab(votes["encounter"], votes["predicted"], normalize="index")
        shares[name] = crossed.reindex(columns=outcome.classes, fill_value=0).stack()
    return 100 * pd.concat(shares)


def _keyed(prefix: str, values: pd.Series) -> dict[str, Any]:
    """Each value under the prefix and its labels, such as "share RF_PNM MHI MHI"."""
    keyed = {}
    for labels, value in values.items():
        words = labels if isinstance(labels, tuple) else (labels,)
        keyed[" ".join([prefix, *words])] = value
    return keyed

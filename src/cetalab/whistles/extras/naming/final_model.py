"""One classifier on all labelled whistles, to save and to apply to new encounters."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from cetalab import evaluation
from cetalab.errors import InputError, listing
from cetalab.forest import Forest
from cetalab.io import model_file
from cetalab.io.model_file import Arrays, Header, Model
from cetalab.whistles.classification.paper_forest import PaperForest
from cetalab.whistles.classification.protocol import variables_of
from cetalab.whistles.classification.pruning import prune
from cetalab.whistles.extras.inferred_settings import infer_settings, is_uniform
from cetalab.whistles.extras.naming import likeness
from cetalab.whistles.extras.naming.carry_over import (
    CARRIED_IN_BULK,
    CARRIED_OVER,
    are_our_traces,
    not_carried_over,
)
from cetalab.whistles.extras.naming.conditions import USUAL_NAMING, Naming, is_a_clear_majority
from cetalab.whistles.extras.naming.like_training import (
    ANALYST,
    SEARCH,
    learnt_from_analysts,
    predict_whistles,
    resolution_of,
)
from cetalab.whistles.io.populations import is_unfilled
from cetalab.whistles.measurement.rocca import unit_of

SUBSAMPLED = 0.632  # of the rows, for a tree that draws without replacement, as in R
MOST_FOLDS = 8  # with more encounters of a class, several are held out together, to save time
CONFIDENCE = 0.95  # of the lower bound of the held-out accuracy


def fit_model(
    whistles: pd.DataFrame,
    *,
    variables: Sequence[str] = (),
    for_recordings: bool = True,
    estimator: Any = None,
    n_trees: int = 501,
    replace: bool = True,
    max_correlation: float = 0.8,
    whistles_per_encounter: int | None = None,
    search: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> Model:
    """Learn the ``population`` from all labelled whistles, and score that on held-out encounters.

    Whistles without the commonest spectrogram settings are left out, unless that loses a
    population. The populations count equally: each tree of the forest draws as many whistles from
    each, and another classifier learns from one such draw.

    Parameters
    ----------
    variables
        The columns to learn from, before `prune`; by default ROCCA's.
    for_recordings
        Whether the model is to judge our traces. If the table holds an analyst's, the default
        ``variables`` are then only those that are `CARRIED_OVER`.
    estimator
        Any scikit-learn classifier, in place of the forest. `Model.save` refuses one that plain
        arrays cannot hold. A `PaperForest` only lends the forest its size and its way of drawing.
    n_trees, replace
        Of the forest, if there is no ``estimator``.
    whistles_per_encounter
        At most this many are drawn from each.
    search
        The parameters by which the whistles were found; see `search_like_training`.

    Returns
    -------
    model
        As `load_model` describes.
    """
    if estimator is None:
        estimator = PaperForest(n_trees, replace=replace)
    whistles, resolution = _measured_alike(_labelled(whistles))
    is_ours = are_our_traces(whistles)
    watched = []
    if for_recordings and not is_ours and not len(variables):
        variables = [name for name in CARRIED_OVER if name in whistles]
        watched = [name for name in CARRIED_IN_BULK if name in whistles]
    if whistles_per_encounter:
        shuffled = whistles.sample(frac=1, random_state=seed)
        whistles = shuffled.groupby("encounter").head(whistles_per_encounter).sort_index()
    x = variables_of(whistles, list(variables) or None)
    learn = partial(_learn, estimator=estimator, max_correlation=max_correlation, seed=seed)
    classifier, kept = learn(x, whistles["population"])
    seen = variables_of(whistles, list(dict.fromkeys([*x, *watched])))
    compared = seen[[name for name in seen if name in kept or name in watched]]
    settings = resolution | {
        "familiar": likeness.familiar_ranges(seen),
        "traced_by": "cetalab" if is_ours else ANALYST,
        "search": {name: value for name, value in (search or {}).items() if name in SEARCH},
    }
    spread = likeness.spread_of_encounters(compared, whistles["encounter"])
    return Model(
        study="whistles",
        classifier=classifier,
        features={name: unit_of(name) for name in kept},
        classes=[str(name) for name in classifier.classes_],
        settings=settings,
        held_out=_held_out(learn, x, whistles["population"], whistles["encounter"]),
        arrays=model_file.ranges_of(x[kept]) | spread,
        method=predict_whistles,
    )


def load_model(path: str | Path, *, for_kind: str = "own") -> Model:
    """Read the ``model.npz`` of the notebook ``classify_whistles``.

    ``model.predict(table)`` gives each whistle's ``likely`` class, its ``probability``, whether it
    is ``unusual``, and the model's ``held_out_accuracy``. It refuses a table that was mostly
    measured at another resolution.

    Parameters
    ----------
    for_kind
        The kind of data that it is for. A model of simulated data is refused for any other.

    Returns
    -------
    model.settings
        ``bin_hz`` and ``hop_ms``, if they are known; the ``familiar`` range of each variable; the
        ``search`` that found its whistles; and whether they were ``traced_by`` an "analyst" or by
        "cetalab".
    model.held_out
        If it was tested: the ``accuracy`` on whistles, its ``lowest`` likely value, ``chance``,
        ``encounters_right`` of ``encounters`` by the plurality, and ``majorities_right`` of the
        ``majorities`` that were clear enough to name one.
    """
    return model_file.load(
        path,
        study="whistles",
        for_kind=for_kind,
        method=predict_whistles,
        from_version_1=_from_version_1,
        check=_check_parts,
    )


def describe_model(model: Model, naming: Naming = USUAL_NAMING) -> str:
    """A model's score on held-out encounters, in words."""
    score = model.held_out
    if not score:
        return (
            "The model is untested on held-out encounters. Training tests it if each "
            "population has two or more."
        )
    sentences = [
        f"On held-out encounters, the model's accuracy is {score['accuracy']:.0%} of whistles "
        f"(chance is {score['chance']:.0%})."
    ]
    if weakness := too_weak(model, naming):
        so = "doubt its names" if naming.plurality_only else "it names no encounter"
        sentences.append(f"That is {weakness}, so {so}.")
    sentences.append(
        f"The plurality is right for {score['encounters_right']} of {score['encounters']} "
        "encounters."
    )
    n_clear = score.get("majorities")  # which a model of cetalab 0.2.0 did not count
    if n_clear == 0:
        sentences.append("None of them had a clear majority.")
    elif n_clear:
        sentences.append(f"A clear majority is right for {score['majorities_right']} of {n_clear}.")
    return " ".join(sentences)


def describe_variables(model: Model) -> str:
    """Which variables a model uses, and whose traces it can judge."""
    uses = f"The model uses {listing(model.features)}."
    if not learnt_from_analysts(model):
        return uses
    if not_carried_over(model.features):
        return f"{uses} Some do not carry over to our traces, so it suits only tables like its own."
    return (
        f"{uses} These carry over from an analyst's traces to ours. Its score is on hers, and may "
        "be lower on ours."
    )


def may_be_guessing(model: Model) -> bool:
    """Whether it was tested, and did not clearly beat chance."""
    return bool(model.held_out) and not model.held_out["lowest"] > model.held_out["chance"]


def too_weak(model: Model, naming: Naming) -> str:
    """How its held-out score falls short of what it takes to name an encounter, or ""."""
    score = model.held_out
    if not score:
        return ""
    if may_be_guessing(model):
        return "not clearly better than guessing"
    kappa = (score["accuracy"] - score["chance"]) / (1 - score["chance"])
    return "little better than guessing" if kappa <= naming.least_kappa else ""


def score_held_out(
    predicted: pd.Series, population: pd.Series, encounter: pd.Series
) -> dict[str, Any]:
    """The ``held_out`` of a model, from the class given to each whistle while it was held out.

    Classes count equally, and so do the encounters in a class. The lower bound is that of a t test
    over encounters.
    """
    population_of = population.groupby(encounter).first()
    votes = pd.crosstab(encounter, predicted).reindex(columns=population_of.unique(), fill_value=0)
    shares = votes.div(votes.sum(axis=1), axis=0)
    is_own = pd.get_dummies(population_of)[shares.columns]
    share_right = shares.where(is_own).max(axis=1)
    best_rival = shares.mask(is_own).max(axis=1)
    is_right = share_right > best_rival
    is_clear = votes.apply(is_a_clear_majority, axis=1)

    by_class = share_right.groupby(population_of).agg(["mean", "sem"])
    n_classes = len(by_class)
    accuracy = by_class["mean"].mean()
    standard_error = np.linalg.norm(by_class["sem"]) / n_classes
    margin = stats.t.ppf(CONFIDENCE, len(shares) - n_classes) * standard_error
    return {
        "accuracy": float(accuracy),
        "lowest": float(accuracy - margin),
        "chance": 1 / n_classes,
        "encounters_right": int(is_right.sum()),
        "majorities": int(is_clear.sum()),
        "majorities_right": int((is_clear & is_right).sum()),
        "encounters": len(shares),
    }


def _labelled(whistles: pd.DataFrame) -> pd.DataFrame:
    """The rows with a ``population``, as text. Without ids, each population is one encounter."""
    if "population" not in whistles:
        raise InputError(f"The table has no column population. It has: {listing(whistles)}.")
    population = whistles["population"].astype("str").fillna("")
    ids = whistles.get("encounter", whistles.get("EncounterID", population))
    table = whistles.assign(population=population, encounter=population + "/" + ids.astype("str"))
    table = table[(population != "") & ~is_unfilled(population)].reset_index(drop=True)
    classes = table["population"].unique()
    if len(classes) < 2:
        raise InputError(
            f"A model needs labelled whistles of two populations or more. There are "
            f"{len(table)}, of: {listing(classes) or 'none'}."
        )
    return table


def _measured_alike(whistles: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The whistles with the commonest settings, and those settings if they are known."""
    settings = infer_settings(whistles)
    uniform = whistles[is_uniform(settings)]
    if uniform["population"].nunique() < whistles["population"].nunique():
        return whistles, {}
    known = settings.loc[uniform.index].dropna()
    return uniform, known.iloc[0].to_dict() if len(known) else {}


def _learn(
    x: pd.DataFrame, population: pd.Series, *, estimator: Any, max_correlation: float, seed: int
) -> tuple[Any, list[str]]:
    """A fitted classifier, and the variables that it takes."""
    kept = prune(x, max_correlation=max_correlation)
    fewest = int(population.value_counts().min())
    if isinstance(estimator, PaperForest):
        n_drawn = fewest if estimator.replace else math.ceil(SUBSAMPLED * fewest)
        estimator = Forest(
            estimator.n_estimators,
            class_sample_size=n_drawn,
            replace=estimator.replace,
            random_state=estimator.random_state,
        )
    else:
        population = population.groupby(population).sample(fewest, random_state=seed).sort_index()
    classifier = evaluation.seeded(estimator, seed)
    classifier.fit(x.loc[population.index, kept], population.to_numpy(object))
    return classifier, kept


def _held_out(
    learn: Callable[..., tuple[Any, list[str]]],
    x: pd.DataFrame,
    population: pd.Series,
    encounter: pd.Series,
) -> dict[str, Any]:
    """Test each encounter once. There is no score if some population has only one."""
    population_of = population.groupby(encounter).first()
    if population_of.value_counts().min() < 2:
        return {}
    fold = encounter.map(population_of.groupby(population_of).cumcount() % MOST_FOLDS)
    predicted = pd.Series("", x.index)
    for number in fold.unique():
        is_tested = fold == number
        classifier, kept = learn(x[~is_tested], population[~is_tested])
        predicted[is_tested] = classifier.predict(x.loc[is_tested, kept])
    return score_held_out(predicted, population, encounter)


def _from_version_1(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    settings = dict(header["settings"])
    held_out = settings.pop("held_out", None) or {}
    ranges = arrays["ranges"].reshape(2, len(header["features"]))
    settings.setdefault("familiar", dict(zip(header["features"], ranges.T.tolist(), strict=True)))
    settings.setdefault("search", {})
    header = header | {
        model_file.CLASSIFIER: "Trees",
        "classes": arrays["classes"].tolist(),
        "settings": settings,
        "held_out": held_out,
    }
    trees = {name: arrays[name] for name in ("nodes", "starts")}
    return header, {model_file.RANGES: ranges} | model_file.under(model_file.CLASSIFIER, trees)


def _check_parts(model: Model) -> None:
    """Use each part once, so that a damaged one is reported now, and not after the search."""
    describe_model(model)
    resolution_of(model)
    dict(model.settings["search"])
    np.array(list(model.settings["familiar"].values()), float).reshape(-1, 2)
    model.arrays[model_file.RANGES].astype(float)
    if spread := model.part(likeness.PART):
        likeness.distances(np.zeros((1, len(spread["variables"]))), spread)

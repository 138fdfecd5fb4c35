"""The paper's checks on its forests: which ratio they need, and whether the draw matters."""

from typing import Any

import numpy as np
import pandas as pd

from cetalab.clicks.classification.accuracy import accuracy_table
from cetalab.clicks.classification.balanced_forest import BalancedForest, usual_draw
from cetalab.clicks.classification.protocol import fitted, held_out_shares, or_papers, votes_table
from cetalab.clicks.classification.splits import training_sets
from cetalab.compute.threads import map_with_progress
from cetalab.evaluation import seeded
from cetalab.forest import Forest

MOST_SIZES = 15  # of draws that are tried for one forest
SMALLEST_DRAW = 2  # events of each class, as in the paper


def ratio_importance(
    ratios: pd.DataFrame, table: pd.DataFrame, *, estimator: Any = None, seed: int = 0
) -> pd.DataFrame | None:
    """How much each forest of `evaluate` relies on each ratio (Breiman 2001).

    Parameters
    ----------
    ratios, table, estimator, seed
        As for `evaluate`. An estimator that is not one of cetalab's forests gives None.

    Returns
    -------
    importance
        ``permutation`` is the mean out-of-bag accuracy that a tree loses when the ratio is
        shuffled, and ``permutation_scaled`` that in standard errors. ``gini`` is the mean decrease
        in Gini impurity at its splits.
    """
    estimator = seeded(or_papers(estimator), seed)
    if not isinstance(estimator, Forest):
        return None
    estimator.set_params(importance=True)
    by_model = {}
    for name, rows in training_sets(table).items():
        forest = fitted(estimator, ratios.iloc[rows], table["species"].iloc[rows], seed)
        columns = {
            "permutation": forest.permutation_importances_,
            "permutation_scaled": forest.scaled_permutation_importances_,
            "gini": forest.gini_decrease_,
        }
        by_model[name] = pd.DataFrame(columns, ratios.columns)
    return pd.concat(by_model, names=["model", "ratio"])


def one_ratio_accuracy(
    ratios: pd.DataFrame, table: pd.DataFrame, *, estimator: Any = None, seed: int = 0
) -> pd.DataFrame:
    """The `accuracy_table` of classifiers on all events that each see a single ratio.

    Parameters
    ----------
    ratios, table, estimator, seed
        As for `evaluate`.
    """
    votes = []
    for name in ratios:
        classifier = fitted(estimator, ratios[[name]], table["species"], seed)
        shares = held_out_shares(classifier, ratios[[name]], table["species"], seed)
        votes.append(votes_table(f"{name} alone", table, classifier.classes_, shares))
    return accuracy_table(pd.concat(votes))


def accuracy_by_draw(
    ratios: pd.DataFrame,
    table: pd.DataFrame,
    *,
    estimator: Any = None,
    every_draw: bool = False,
    seed: int = 0,
) -> pd.DataFrame | None:
    """The out-of-bag accuracy of each forest of `evaluate`, for other sizes of its trees' draw.

    As in Zahn et al. (2024), the draw runs from 2 to one less than the rarest class has.

    Parameters
    ----------
    ratios, table, estimator, seed
        As for `evaluate`. An estimator that is not a `BalancedForest` gives None.
    every_draw
        Try every size, as the paper did. Otherwise at most 15 are tried, evenly spaced, which is
        every size unless the rarest class has over 17 events.

    Returns
    -------
    table
        By ``model`` and ``sample_size``: the ``accuracy`` in percent, the number ``wrong``, and
        whether that is the size ``used`` by the estimator.
    """
    estimator = or_papers(estimator)
    if not isinstance(estimator, BalancedForest):
        return None
    sets = training_sets(table)
    species = {name: table["species"].iloc[rows] for name, rows in sets.items()}
    trials = [(name, size) for name in sets for size in _sizes_to_try(species[name], every_draw)]

    def score(trial: tuple[str, int]) -> dict[str, Any]:
        name, size = trial
        forest = seeded(estimator, seed).set_params(sample_size=size, n_jobs=1)
        accuracy = fitted(forest, ratios.iloc[sets[name]], species[name], seed).oob_score_
        used = estimator.sample_size or usual_draw(species[name], estimator.sample_share, ratios)
        return {
            "accuracy": 100 * accuracy,
            "wrong": round((1 - accuracy) * len(sets[name])),
            "used": size == used,
        }

    index = pd.MultiIndex.from_tuples(trials, names=["model", "sample_size"])
    return pd.DataFrame(map_with_progress(score, trials, label="    sizes"), index)


def _sizes_to_try(species: pd.Series, every_draw: bool) -> list[int]:
    largest = species.astype(str).value_counts().min() - 1
    n_sizes = largest if every_draw else MOST_SIZES
    sizes = np.linspace(min(SMALLEST_DRAW, largest), largest, n_sizes)
    return np.unique(sizes.round().astype(int)).tolist()

"""Scores that the studies share: confusion matrices, kappa and exact intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from cetalab.errors import InputError, listing

LANDIS_KOCH = [(0, "poor"), (0.2, "slight"), (0.4, "fair"), (0.6, "moderate"), (0.8, "substantial")]


def confusion(true: ArrayLike, predicted: ArrayLike, *, classes: Sequence[str]) -> pd.DataFrame:
    """Counts with a row for each true class and a column for each predicted one.

    Examples
    --------
    >>> confusion(["a", "a", "b"], ["a", "b", "b"], classes=["a", "b"]).to_numpy().tolist()
    [[1, 1], [0, 1]]
    """
    names = pd.Index(classes)
    counts = np.zeros((len(names), len(names)), int)
    if np.size(true):
        codes = [names.get_indexer(labels) for labels in (true, predicted)]
        if min(each.min() for each in codes) < 0:
            raise InputError(f"Some labels are not among the classes {listing(names)}.")
        np.add.at(counts, (codes[0], codes[1]), 1)
    return pd.DataFrame(counts, names.rename("true"), names.rename("predicted"))


def accuracy(counts: ArrayLike) -> float:
    """The share of a confusion matrix that lies on its diagonal."""
    return float(np.trace(np.asarray(counts)) / np.asarray(counts).sum())


def chance_accuracy(counts: ArrayLike) -> float:
    """The accuracy of guesses that use each class as often as the predictions did."""
    shares = np.asarray(counts) / np.asarray(counts).sum()
    return float(shares.sum(axis=0) @ shares.sum(axis=1))


def kappa(counts: ArrayLike) -> float:
    """Cohen's (1960) kappa: (accuracy - chance) / (1 - chance).

    Examples
    --------
    >>> round(kappa([[20, 5], [10, 15]]), 3)
    0.4
    """
    chance = chance_accuracy(counts)
    return (accuracy(counts) - chance) / (1 - chance) if chance < 1 else np.nan


def agreement(kappa: float) -> str:
    """Landis and Koch's (1977) word for a kappa, whose scale is in steps of 0.01.

    Examples
    --------
    >>> agreement(0.15), agreement(0.24)
    ('slight', 'fair')
    """
    if np.isnan(kappa):
        return "undefined"
    return next((word for top, word in LANDIS_KOCH if round(kappa, 2) <= top), "almost perfect")


def clopper_pearson(right: ArrayLike, total: ArrayLike, *, level: float = 0.95) -> np.ndarray:
    """The exact binomial interval, as an array of lower and upper ends.

    Examples
    --------
    >>> clopper_pearson(4, 4).round(3).tolist()
    [0.398, 1.0]
    """
    right = np.asarray(right)
    tail = (1 - level) / 2
    wrong = np.asarray(total) - right
    low = np.where(right == 0, 0, betaincinv(right, wrong + 1, tail))
    high = np.where(wrong == 0, 1, betaincinv(right + 1, wrong, 1 - tail))
    return np.array([low, high])


def seeded(estimator: Any, seed: int) -> Any:
    """An untrained copy of a scikit-learn classifier, with ``seed`` wherever it has none."""
    from sklearn.base import clone  # slow to import, and most first notebooks train nothing

    if not hasattr(estimator, "get_params") or isinstance(estimator, type):
        raise InputError(
            "estimator must be a scikit-learn classifier, such as LogisticRegression(), not "
            f"{estimator!r}."
        )
    copy = clone(estimator)
    options = copy.get_params()
    unset = [name for name in options if name.endswith("random_state") and options[name] is None]
    return copy.set_params(**dict.fromkeys(unset, seed))


def class_shares(classifier: Any, x: np.ndarray, *, n_classes: int) -> np.ndarray:
    """Each row's probability of each class; all or nothing from a classifier that gives none."""
    if not len(x):
        return np.empty((0, n_classes))
    rows = x
    if hasattr(classifier, "feature_names_in_"):
        rows = pd.DataFrame(x, columns=classifier.feature_names_in_)
    if hasattr(classifier, "predict_proba"):
        return classifier.predict_proba(rows)
    return (classifier.predict(rows)[:, None] == classifier.classes_).astype(float)


def plurality(votes: ArrayLike, rng: np.random.Generator) -> np.ndarray:
    """The column with most votes in each row. Ties fall at random, so no class is favoured."""
    votes = np.asarray(votes)
    is_top = votes == votes.max(axis=1, keepdims=True)
    return (is_top * (1 + rng.random(votes.shape))).argmax(axis=1)

"""Trained classifiers as plain arrays, so that loading one runs no code."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from scipy.special import expit, softmax

from cetalab.errors import InputError
from cetalab.forest import Forest
from cetalab.forest.trees import Trees

CAN_BE_SAVED = (
    "cetalab's own classifiers, scikit-learn's fully grown random forests and extra trees, and its "
    "LogisticRegression and LinearDiscriminantAnalysis, alone or after a StandardScaler"
)


@runtime_checkable
class HasArrays(Protocol):
    def arrays(self) -> dict[str, np.ndarray]: ...


@dataclass(frozen=True)
class Linear:
    """Scores that are weighted sums of the features: one for two classes, or else one for each."""

    weights: np.ndarray
    offsets: np.ndarray

    def arrays(self) -> dict[str, np.ndarray]:
        return {"weights": self.weights, "offsets": self.offsets}

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        scores = x @ self.weights.T + self.offsets
        if scores.shape[1] > 1:
            return softmax(scores, axis=1)
        return np.hstack([expit(-scores), expit(scores)])


def as_plain(classifier: Any) -> HasArrays:
    """A classifier of arrays that predicts as this one does, or an error if there can be none."""
    if isinstance(classifier, HasArrays):
        return classifier
    if isinstance(classifier, Forest):
        return Trees.of(classifier)
    return _from_scikit_learn(classifier)


def _from_scikit_learn(classifier: Any) -> HasArrays:
    # These are slow to import, and only a user's own choice of classifier needs them.
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler

    if isinstance(classifier, RandomForestClassifier | ExtraTreesClassifier) and _votes(classifier):
        return Trees.of_scikit_learn(classifier)
    if isinstance(classifier, LogisticRegression | LinearDiscriminantAnalysis):
        return Linear(classifier.coef_, classifier.intercept_)
    if isinstance(classifier, Pipeline):
        match [step for _, step in classifier.steps]:
            case [StandardScaler() as scaler, LogisticRegression() | LinearDiscriminantAnalysis()]:
                return _after(scaler, classifier[-1])
    raise InputError(
        f"This {type(classifier).__name__} cannot be saved, because a model file holds only plain "
        f"arrays. These can: {CAN_BE_SAVED}. Any other can still be scored, and used until Python "
        "exits."
    )


def restored(kind: str, arrays: Mapping[str, np.ndarray], n_features: int, n_classes: int) -> Any:
    """The inverse of `as_plain`, by the name of its class."""
    if kind == Trees.__name__:
        return Trees.from_arrays(arrays, n_features, n_classes)
    if kind != Linear.__name__:
        raise KeyError(kind)
    n_scores = 1 if n_classes == 2 else n_classes
    weights = arrays["weights"].reshape(n_scores, n_features)
    return Linear(weights, arrays["offsets"].reshape(n_scores))


def _votes(ensemble: Any) -> bool:
    """Whether each leaf holds one class, so that its probabilities are shares of votes."""
    trees = (each.tree_ for each in ensemble.estimators_)
    return not any((tree.impurity[tree.children_left < 0] > 1e-9).any() for tree in trees)


def _after(scaler: Any, linear: Any) -> Linear:
    weights = linear.coef_ / scaler.scale_ if scaler.with_std else linear.coef_
    shift = weights @ scaler.mean_ if scaler.with_mean else 0
    return Linear(weights, linear.intercept_ - shift)

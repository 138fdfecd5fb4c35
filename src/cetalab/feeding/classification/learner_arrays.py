"""A trained learner as plain arrays, with a recipe that says what it is and what it is given."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier

from cetalab.errors import InputError
from cetalab.feeding.classification.candidates import Candidate
from cetalab.feeding.classification.lstm import Lstm, LstmSize
from cetalab.feeding.classification.network import Network
from cetalab.feeding.classification.predictors import lstm_inputs, paper_inputs
from cetalab.feeding.classification.svm.machine import GaussianSvm
from cetalab.feeding.extras.context import context_and_trends, context_inputs
from cetalab.forest import Forest
from cetalab.io import classifier_arrays
from cetalab.io.model_file import Arrays, part_of, under

INPUTS = {
    each.__name__: each for each in (paper_inputs, lstm_inputs, context_inputs, context_and_trends)
}
LEARNER = "learner"
RECIPE = "recipe"


def pack(candidate: Candidate, learner: Any) -> Arrays:
    """Refuses a learner that arrays cannot hold, and inputs that only the user's code can make."""
    if candidate.inputs not in INPUTS.values():
        raise InputError(
            f"The {candidate.name} cannot be saved, because a model file holds only plain arrays "
            "and its inputs come from a function of yours."
        )
    if type(learner) is GaussianSvm:
        arrays = _numbered([learner.support_vectors_, learner.dual_coef_, learner.intercept_])
    elif type(learner) is Lstm:
        arrays = _numbered(learner.state_)
    elif type(learner) in (MLPClassifier, Network):
        arrays = _numbered([*learner.coefs_, *learner.intercepts_])
    else:
        learner = classifier_arrays.as_plain(learner)
        arrays = learner.arrays()
    return under(LEARNER, arrays) | recipe_of(candidate, learner)


def recipe_of(candidate: Candidate, learner: Any) -> Arrays:
    recipe: dict[str, Any] = {
        "learner": "Trees" if isinstance(learner, Forest) else type(learner).__name__,
        "inputs": candidate.inputs.__name__,
        "every_s": candidate.every_s,
        "smooth_s": candidate.smooth_s,
    }
    if isinstance(learner, GaussianSvm):
        recipe["gamma"] = learner.gamma
    elif isinstance(learner, Lstm):
        recipe["size"] = asdict(learner.size)
    elif isinstance(learner, MLPClassifier):
        recipe["learner"] = MLPClassifier.__name__
        recipe["activation"] = learner.activation
    return {RECIPE: np.array(json.dumps(recipe, default=float))}


def unpack(
    arrays: Mapping[str, np.ndarray], name: str, predictors: Sequence[str], n_inputs: int
) -> Candidate:
    """The inverse of `pack`, with the trained learner as the candidate's estimator."""
    recipe = json.loads(arrays[RECIPE].item())
    return Candidate(
        name=name,
        estimator=_restored(recipe, part_of(arrays, LEARNER), n_inputs),
        predictors=predictors,
        inputs=INPUTS[recipe["inputs"]],
        every_s=recipe["every_s"],
        smooth_s=recipe["smooth_s"],
    )


def _numbered(parts: Sequence[Any]) -> Arrays:
    return {str(number): np.asarray(part) for number, part in enumerate(parts)}


def _restored(recipe: Mapping[str, Any], arrays: Arrays, n_inputs: int) -> Any:
    kind = recipe["learner"]
    if kind not in (GaussianSvm.__name__, Lstm.__name__, MLPClassifier.__name__):
        return classifier_arrays.restored(kind, arrays, n_inputs, 2)
    parts = [arrays[str(number)] for number in range(len(arrays))]
    if kind == GaussianSvm.__name__:
        vectors, weights, intercept = parts
        svm = GaussianSvm(recipe["gamma"], n_jobs=1)
        svm.support_vectors_ = vectors
        svm.dual_coef_ = weights.reshape(len(vectors))
        svm.intercept_ = float(intercept)
        return svm
    if kind == Lstm.__name__:
        lstm = Lstm(LstmSize(**recipe["size"]))
        lstm.state_ = parts
        return lstm
    n_weights = len(parts) // 2
    network = MLPClassifier(activation=recipe["activation"])
    network.coefs_ = parts[:n_weights]
    network.intercepts_ = parts[n_weights:]
    network.n_layers_ = n_weights + 1
    network.n_outputs_ = 1
    network.out_activation_ = "logistic"
    return network

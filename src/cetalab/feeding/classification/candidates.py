"""The classifiers to compare: the paper's, the context SVM, and any of scikit-learn's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from cetalab.errors import InputError, nearest
from cetalab.feeding.classification import lstm
from cetalab.feeding.classification.network import Network
from cetalab.feeding.classification.predictors import PAPER, lstm_inputs, paper_inputs
from cetalab.feeding.classification.svm.machine import MOST_ROWS, GaussianSvm
from cetalab.feeding.extras.context import context_and_trends
from cetalab.forest import Forest

PAPERS_CHOICE = "medium SVM"
LSTM = "LSTM"
CONTEXT = "context SVM"
BEST = "best"  # which names no candidate, and asks for `choose_model`
FEWEST_SVM_ROWS = 1000  # below which its first, rough fit may miss the rarer state
NETWORKS = {
    "medium network": (25,),
    "wide network": (100,),
    "two-layer network": (10, 10),
    "three-layer network": (10, 10, 10),
}
PAPERS_MODELS = [PAPERS_CHOICE, "fine SVM", "bagged trees", *NETWORKS, LSTM]


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """An untrained classifier, and how it gets its inputs from a prepared tag.

    Attributes
    ----------
    estimator
        Any scikit-learn classifier. It is given standardised inputs.
    predictors
        Which of the paper's 18 it may use.
    inputs
        Makes a row for each sample from a tag and those names. The paper's is z-scores within the
        tag of all but depth, hour and daylight.
    every_s
        It decides this often, and the samples between follow.
    smooth_s
        Its decisions are averaged over this long.
    """

    name: str
    estimator: Any
    predictors: Sequence[str] = tuple(PAPER)
    inputs: Callable[[xr.Dataset, Sequence[str]], np.ndarray] = paper_inputs
    every_s: float = 0
    smooth_s: float = 0

    def inputs_of(self, tag: xr.Dataset) -> np.ndarray:
        """What its estimator is given for a tag, before that is standardised."""
        return self.inputs(tag, self.predictors)


def make_candidates(
    names: Sequence[str] = (),
    *,
    predictors: Sequence[str] = PAPER,
    estimator: Any = None,
    lstm_size: lstm.LstmSize | None = None,
    svm_rows: int = MOST_ROWS,
    including: str = BEST,
    seed: int = 0,
) -> dict[str, Candidate]:
    """The named classifiers, or all that can run here, each as a `Candidate` under its name.

    Those of Kirkham et al. (2026) follow the presets of MATLAB's Classification Learner: "medium
    SVM" (gamma = 1 / predictors), "fine SVM" (16 times that), "bagged trees", "medium network",
    "wide network", "two-layer network" and "three-layer network"; and their "LSTM". The "context
    SVM" is ours.

    Parameters
    ----------
    predictors
        Those that the tags hold.
    estimator
        Any scikit-learn classifier, to add to them under the name of its class.
    lstm_size
        An `LstmSize`.
    svm_rows
        The most rows that an SVM solves exactly; see `GaussianSvm`.
    including
        A name to add to ``names``.
    """
    if svm_rows < FEWEST_SVM_ROWS:
        raise InputError(f"svm_rows must be {FEWEST_SVM_ROWS} or more, not {svm_rows}.")
    known = _built_in(predictors, lstm_size or lstm.LstmSize(), seed, svm_rows)
    asked = list(names)
    if estimator is not None:
        own = of_estimator(estimator, predictors)
        known[own.name] = own
        asked.append(own.name)
    if including != BEST:
        asked.append(including)
    for name in asked:
        if name not in known:
            raise InputError(
                f"There is no model {name!r}. The nearest is {nearest(name, known)!r}."
            )
    if LSTM in asked:
        lstm.check_is_installed()
    elif not lstm.is_installed():
        del known[LSTM]
    return {name: known[name] for name in asked} if names else known


def of_estimator(estimator: Any, predictors: Sequence[str]) -> Candidate:
    """A scikit-learn classifier on the paper's inputs; without one, the paper's own choice."""
    if estimator is None:
        return _built_in(predictors, lstm.LstmSize(), seed=0)[PAPERS_CHOICE]
    return Candidate(name=type(estimator).__name__, estimator=estimator, predictors=predictors)


def _built_in(
    predictors: Sequence[str], size: lstm.LstmSize, seed: int, svm_rows: int = MOST_ROWS
) -> dict[str, Candidate]:
    # Each has one thread, since the folds fill the cores.
    svm = partial(GaussianSvm, most_rows=svm_rows, n_jobs=1, random_state=seed)
    network = partial(Network, random_state=seed)
    trees = Forest(30, max_features=None, n_jobs=1, random_state=seed)
    candidate = partial(Candidate, predictors=predictors)
    everyone = [
        candidate(name=PAPERS_CHOICE, estimator=svm(1 / len(predictors))),
        candidate(name="fine SVM", estimator=svm(16 / len(predictors))),
        candidate(name="bagged trees", estimator=trees),
        *(candidate(name=name, estimator=network(layers)) for name, layers in NETWORKS.items()),
        candidate(name=LSTM, estimator=lstm.Lstm(size, seed), inputs=lstm_inputs, every_s=5),
        candidate(
            name=CONTEXT, estimator=svm(0.02), inputs=context_and_trends, every_s=1, smooth_s=15
        ),
    ]
    return {each.name: each for each in everyone}

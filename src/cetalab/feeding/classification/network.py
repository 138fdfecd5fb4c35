"""The paper's small networks, which learn in single precision."""

from itertools import pairwise
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.neural_network import MLPClassifier

from cetalab.errors import InputError

ROWS_AT_ONCE = 1024  # whose activations stay in the processor's cache
FLAT = 1e-4  # a gradient at which learning stops, as in scikit-learn


class Network(MLPClassifier):
    """scikit-learn's network of rectifiers for two classes, learnt by L-BFGS with no penalty.

    It starts from the same weights, and follows the same loss several times as fast.

    Examples
    --------
    >>> x, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> Network((10,), random_state=0).fit(x, y).predict(x).tolist()
    [0, 1, 1, 0]
    """

    activation = "relu"
    out_activation_ = "logistic"
    n_outputs_ = 1

    def __init__(
        self, hidden_layer_sizes: tuple[int, ...], *, max_iter: int = 150, random_state: int = 0
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Learn from rows of two classes."""
        x = np.asarray(X, np.float32)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise InputError(f"A network needs rows of two classes, not {len(self.classes_)}.")
        sizes = [x.shape[1], *self.hidden_layer_sizes, 1]
        rng = np.random.RandomState(self.random_state)
        start = [
            rng.uniform(-1, 1, (n_in + 1) * n_out) * np.sqrt(6 / (n_in + n_out))
            for n_in, n_out in pairwise(sizes)
        ]
        found = minimize(
            _loss_and_gradient,
            np.concatenate(start),
            (sizes, x, codes.astype(np.float32)),
            method="L-BFGS-B",
            jac=True,
            options={"maxiter": self.max_iter, "gtol": FLAT},
        )
        layers = _layers(found.x, sizes)
        self.coefs_ = [layer[:-1] for layer in layers]
        self.intercepts_ = [layer[-1] for layer in layers]
        self.n_layers_ = len(sizes)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The likelier class of each row."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def _layers(flat: np.ndarray, sizes: list[int]) -> list[np.ndarray]:
    """Views of each layer's weights, with its intercepts as the last row."""
    ends = np.cumsum([(n_in + 1) * n_out for n_in, n_out in pairwise(sizes)])
    parts = np.split(flat, ends[:-1])
    return [part.reshape(-1, n_out) for part, n_out in zip(parts, sizes[1:], strict=True)]


def _loss_and_gradient(
    flat: np.ndarray, sizes: list[int], x: np.ndarray, y: np.ndarray
) -> tuple[float, np.ndarray]:
    """Of the mean cross-entropy."""
    layers = _layers(flat.astype(np.float32), sizes)
    gradient = np.zeros(len(flat))
    slopes = _layers(gradient, sizes)
    loss = 0.0
    n_at_once = ROWS_AT_ONCE * max(1, 100 // max(sizes))
    for start in range(0, len(x), n_at_once):
        truth = y[start : start + n_at_once]
        # Each unit has a row, since numpy is quickest along long ones.
        inputs = [x[start : start + n_at_once].T]
        for layer in layers:
            sums = layer[:-1].T @ inputs[-1]
            sums += layer[-1][:, None]
            inputs.append(sums if layer is layers[-1] else np.maximum(sums, 0, out=sums))
        logits = inputs.pop()
        softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
        loss += (softplus - truth * logits).sum(dtype=float)
        errors = expit(logits) - truth
        for layer, slope in zip(layers[::-1], slopes[::-1], strict=True):
            given = inputs.pop()
            slope[:-1] += given @ errors.T
            slope[-1] += errors.sum(axis=1)
            if inputs:
                errors = np.dot(layer[:-1], errors)
                errors *= given > 0
    return loss / len(x), gradient / len(x)

"""The paper's small networks, which learn in single precision."""

from itertools import pairwise
from typing import Self

import numpy as np
from scipy.optimize import minimize
from sklearn.neural_network import MLPClassifier

from cetalab.compute.lanes import load, repeated, store
from cetalab.errors import InputError
from cetalab.feeding.classification.svm.loops import in_blocks, in_lanes

ROWS_AT_ONCE = 256  # whose activations stay in the processor's cache
WIDTH = 64  # rows whose sums stay in its registers
FLAT = 1e-4  # a gradient at which learning stops, as in scikit-learn

f32 = np.float32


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
            (np.array(sizes), in_blocks(x, ROWS_AT_ONCE), codes.astype(f32)),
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
    flat: np.ndarray, sizes: np.ndarray, blocks: np.ndarray, y: np.ndarray
) -> tuple[float, np.ndarray]:
    """Of the mean cross-entropy."""
    gradient = np.zeros(len(flat))
    outputs, errors = np.empty((2, sizes.sum(), ROWS_AT_ONCE), f32)
    loss = _propagate(flat.astype(f32), sizes, blocks, y, outputs, errors, gradient)
    return loss / len(y), gradient / len(y)


@in_lanes
def _propagate(
    weights: np.ndarray,
    sizes: np.ndarray,
    blocks: np.ndarray,
    y: np.ndarray,
    outputs: np.ndarray,
    errors: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """The summed loss. ``outputs`` and ``errors`` are room for each unit's, layer after layer."""
    loss = 0.0
    for block in range(len(blocks)):
        for unit in range(sizes[0]):
            for row in range(ROWS_AT_ONCE):
                outputs[unit, row] = blocks[block, unit, row]
        first_unit = 0
        first_weight = 0
        for layer in range(len(sizes) - 1):
            n_in = sizes[layer]
            least = f32(0 if layer < len(sizes) - 2 else -np.inf)
            _forward(weights[first_weight:], n_in, sizes[layer + 1], outputs[first_unit:], least)
            first_unit += n_in
            first_weight += (n_in + 1) * sizes[layer + 1]
        loss += _cross_entropy(outputs[first_unit], y[block * ROWS_AT_ONCE :], errors[first_unit])
        for layer in range(len(sizes) - 2, -1, -1):
            n_in = sizes[layer]
            n_out = sizes[layer + 1]
            first_unit -= n_in
            first_weight -= (n_in + 1) * n_out
            given = outputs[first_unit:]
            _add_slopes(gradient[first_weight:], n_in, n_out, given, errors[first_unit + n_in :])
            if layer:
                _backward(weights[first_weight:], n_in, n_out, given, errors[first_unit:])
    return loss


@in_lanes
def _forward(
    weights: np.ndarray, n_in: int, n_out: int, outputs: np.ndarray, least: np.float32
) -> None:
    """From the first ``n_in`` units' outputs, those of the next ``n_out``."""
    for j in range(n_out):
        own = outputs[n_in + j]
        for start in range(0, ROWS_AT_ONCE, WIDTH):
            sums = repeated(weights[n_in * n_out + j], WIDTH)
            for i in range(n_in):
                given = load(outputs, i * ROWS_AT_ONCE + start, WIDTH)
                sums = sums + given * weights[i * n_out + j]
            store(own, start, sums)
        for row in range(ROWS_AT_ONCE):
            own[row] = max(own[row], least)


@in_lanes
def _backward(
    weights: np.ndarray, n_in: int, n_out: int, outputs: np.ndarray, errors: np.ndarray
) -> None:
    """The errors of the first ``n_in`` units, from those of the next ``n_out``."""
    for i in range(n_in):
        own = errors[i]
        for start in range(0, ROWS_AT_ONCE, WIDTH):
            sums = repeated(f32(0), WIDTH)
            for j in range(n_out):
                later = load(errors, (n_in + j) * ROWS_AT_ONCE + start, WIDTH)
                sums = sums + later * weights[i * n_out + j]
            store(own, start, sums)
        for row in range(ROWS_AT_ONCE):
            own[row] *= f32(outputs[i, row] > 0)


@in_lanes
def _add_slopes(
    slopes: np.ndarray, n_in: int, n_out: int, given: np.ndarray, errors: np.ndarray
) -> None:
    for j in range(n_out):
        for i in range(n_in):
            total = f32(0)
            for row in range(ROWS_AT_ONCE):
                total += given[i, row] * errors[j, row]
            slopes[i * n_out + j] += total
        total = f32(0)
        for row in range(ROWS_AT_ONCE):
            total += errors[j, row]
        slopes[n_in * n_out + j] += total


@in_lanes
def _cross_entropy(logits: np.ndarray, y: np.ndarray, errors: np.ndarray) -> float:
    """Its sum, and in ``errors`` its slopes. Rows beyond the last of ``y`` have none."""
    loss = 0.0
    product = 1.0  # of factors from 1 to 2, so that one logarithm serves the block
    errors[:] = 0
    for row in range(min(len(y), ROWS_AT_ONCE)):
        logit = logits[row]
        odds = np.exp(-abs(logit))
        product *= 1.0 + odds
        loss += max(logit, f32(0)) - y[row] * logit
        errors[row] = (f32(1) if logit > 0 else odds) / (f32(1) + odds) - y[row]
    return loss + np.log(product)

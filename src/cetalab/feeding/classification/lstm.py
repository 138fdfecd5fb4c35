"""The paper's two-layer LSTM on 30 s windows, in Keras on JAX (the extra ``lstm``)."""

import math
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
from scipy.linalg import polar
from sklearn.base import BaseEstimator

from cetalab.compute.compilation import inner
from cetalab.errors import InputError

BATCH = 64  # windows in a step of training
PREDICT_BATCH = 512
DROPOUTS = 0.3, 0.2  # after each layer
EPOCHS_AT_A_RATE = 50  # after which the paper's learning rate falls to a tenth
CHECK_EVERY = 5  # steps of training, between looks at the validation windows
VALIDATION_SHARE = 2 / 9  # the paper learns from 70% of its windows, and validates on 20%
_LENT = threading.Lock()


def is_installed() -> bool:
    return bool(find_spec("keras") and find_spec("jax"))


def check_is_installed() -> None:
    if not is_installed():
        raise InputError('The LSTM needs Keras and JAX: pip install ".[lstm]" in the checkout.')


@dataclass(frozen=True, kw_only=True)
class LstmSize:
    """How large an LSTM is, and how long it learns.

    The paper's is ``units=(256, 128), steps=300, epochs=200, learning_rate=1e-4,
    rows_per_window=300, patience=100``.

    Attributes
    ----------
    units
        In its two layers.
    window_s, steps
        It reads a window in that many steps, each the mean of the samples in it.
    rows_per_window
        It learns from one window for every so many rows that are drawn.
    patience
        It stops once its loss on some windows that are set aside has not fallen in that many
        checks. With 0, it learns from every window for all its ``epochs``.
    """

    units: Sequence[int] = (32, 16)
    window_s: float = 30
    steps: int = 30
    epochs: int = 3
    learning_rate: float = 3e-3
    rows_per_window: int = 1
    patience: int = 0

    def __post_init__(self) -> None:
        if len(self.units) != len(DROPOUTS):
            raise InputError(f"lstm_units needs a number for each of two layers, not {self.units}.")
        if min(self.steps, self.epochs, self.rows_per_window) < 1 or self.patience < 0:
            raise InputError(
                "lstm_steps, lstm_epochs and lstm_rows_per_window must be 1 or more, and "
                "lstm_patience 0 or more."
            )
        object.__setattr__(self, "units", tuple(self.units))


class Lstm(BaseEstimator):
    """Classifies the middle of each window. One network is compiled, and lent to each fit."""

    def __init__(self, size: LstmSize, seed: int = 0) -> None:
        self.size = size
        self.seed = seed

    def windows(self, inputs: np.ndarray, rows: np.ndarray, rate_hz: float) -> np.ndarray:
        """(row, step, variable) about each row. Gaps and time beyond the ends are the mean, 0."""
        edges = (np.linspace(-0.5, 0.5, self.size.steps + 1) * self.size.window_s * rate_hz).round()
        at = (rows[:, None] + edges.astype(int)).clip(0, len(inputs))
        sums = np.zeros((len(rows), self.size.steps, inputs.shape[1]))
        _sum_between(np.ascontiguousarray(inputs), at, sums)
        sums /= np.diff(edges).clip(min=1)[:, None]
        return sums.astype(np.float32)

    def fit(self, windows: np.ndarray, y: np.ndarray) -> Self:
        with _LENT:
            return self._fit(windows, y)

    def decision_function(self, windows: np.ndarray) -> np.ndarray:
        with _LENT:
            return self._decide(windows)

    def _fit(self, windows: np.ndarray, y: np.ndarray) -> Self:
        network, untrained = _network(self.size, windows.shape[2], self.seed)
        _restore(network, untrained)
        rng = np.random.default_rng(self.seed)
        n_aside = int(VALIDATION_SHARE * len(y)) if self.size.patience else 0
        rows = rng.permutation(len(y)) if n_aside else np.arange(len(y))
        aside, taught = np.split(rows, [n_aside])
        order = np.concatenate([rng.permutation(taught) for _ in range(self.size.epochs)])
        losses = []
        for step, batch in enumerate(_in_batches(order, BATCH)):
            n_drops = step * BATCH // len(taught) // EPOCHS_AT_A_RATE
            if n_drops:
                network.optimizer.learning_rate = self.size.learning_rate / 10**n_drops
            network.train_on_batch(windows[batch], y[batch].astype(np.int32))
            if n_aside and (step + 1) % CHECK_EVERY == 0:
                losses.append(_loss(_leaning(network, windows[aside]), y[aside]))
                if len(losses) - 1 - np.argmin(losses) >= self.size.patience:
                    break
        self.state_ = _state(network)
        return self

    def _decide(self, windows: np.ndarray) -> np.ndarray:
        network, _ = _network(self.size, windows.shape[2], self.seed)
        _restore(network, self.state_)
        return _leaning(network, windows)


def _leaning(network: Any, windows: np.ndarray) -> np.ndarray:
    """The log odds of feeding."""
    batches = _in_batches(np.arange(len(windows)), PREDICT_BATCH)
    logits = np.concatenate([network.predict_on_batch(windows[batch]) for batch in batches])
    return (logits[:, 1] - logits[:, 0])[: len(windows)]


def _loss(log_odds: np.ndarray, y: np.ndarray) -> float:
    """Cross-entropy."""
    return float(np.logaddexp(0, np.where(y == 1, -log_odds, log_odds)).mean())


@inner
def _sum_between(inputs: np.ndarray, edges: np.ndarray, sums: np.ndarray) -> None:
    """Add up the rows between each window's neighbouring edges, NaN apart."""
    for window in range(len(sums)):
        for step in range(sums.shape[1]):
            total = sums[window, step]
            for row in range(edges[window, step], edges[window, step + 1]):
                values = inputs[row]
                for i in range(len(total)):
                    total[i] += 0 if np.isnan(values[i]) else values[i]


def _in_batches(rows: np.ndarray, size: int) -> np.ndarray:
    """The last is filled up from the first, since a batch of another shape is compiled afresh."""
    return np.resize(rows, (math.ceil(len(rows) / size), size))


@cache
def _network(size: LstmSize, n_inputs: int, seed: int) -> tuple[Any, list[np.ndarray]]:
    os.environ.setdefault("KERAS_BACKEND", "jax")
    import keras

    # Keras's own initialisers would each be compiled, which takes longer than a fit.
    rng = np.random.default_rng(seed)

    def glorot(shape: tuple[int, int], dtype: str) -> np.ndarray:
        return (rng.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape))).astype(dtype)

    def orthogonal(shape: tuple[int, int], dtype: str) -> np.ndarray:
        return polar(rng.standard_normal(shape))[0].astype(dtype)

    layers = keras.layers
    decay = keras.regularizers.L2(1e-4)
    start = {"kernel_initializer": glorot, "recurrent_initializer": orthogonal}
    stack = [keras.Input((size.steps, n_inputs))]
    for i, (units, dropout) in enumerate(zip(size.units, DROPOUTS, strict=True)):
        stack += [
            layers.LSTM(units, return_sequences=i == 0, kernel_regularizer=decay, **start),
            layers.Dropout(dropout, seed=seed + i),
        ]
    network = keras.Sequential([*stack, layers.Dense(2, kernel_initializer=glorot)])
    network.compile(
        keras.optimizers.Adam(size.learning_rate),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
    )
    network.optimizer.build(network.trainable_variables)
    return network, _state(network)


def _state(network: Any) -> list[np.ndarray]:
    return [
        np.array(variable.value) for variable in [*network.variables, *network.optimizer.variables]
    ]


def _restore(network: Any, state: list[np.ndarray]) -> None:
    for variable, value in zip(
        [*network.variables, *network.optimizer.variables], state, strict=True
    ):
        variable.assign(value)

"""A Gaussian support vector machine that trains on many rows, and predicts quickly."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from cetalab.compute.threads import one_blas_thread, thread_map
from cetalab.errors import InputError
from cetalab.feeding.classification.svm.loops import LOG2_E, solve, sum_powers

MOST_ROWS = 20_000  # that are solved exactly, unless more are asked for
KERNEL_AT_ONCE = 2**16  # values, which then stay in the processor's cache
ROWS_PER_TASK = 2**12


class GaussianSvm(ClassifierMixin, BaseEstimator):
    """scikit-learn's two-class ``SVC`` with the kernel exp(-gamma |x - x'|^2).

    Up to ``most_rows`` it solves the same problem, more quickly. Beyond, it learns from a weighted
    sample that favours rows near the boundary of a first fit, since only those shape the solution.

    Examples
    --------
    >>> x, y = [[0.0], [0.2], [2.0], [2.2]], [0, 0, 1, 1]
    >>> GaussianSvm(gamma=1).fit(x, y).predict([[0.1], [1.9]]).tolist()
    [0, 1]
    """

    def __init__(
        self,
        gamma: float = 1 / 18,
        *,
        most_rows: int = MOST_ROWS,
        n_jobs: int = -1,
        random_state: int = 0,
    ) -> None:
        self.gamma = gamma
        self.most_rows = most_rows
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Learn from rows of two classes."""
        x = np.asarray(X)
        rng = np.random.default_rng(self.random_state)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise InputError(f"An SVM needs rows of two classes, not {len(self.classes_)}.")
        if not 0 < self.gamma < np.inf:
            raise InputError(f"gamma must be above 0, not {self.gamma}.")
        if not np.isfinite(x).all():
            raise InputError("An SVM cannot learn from rows that hold NaN or infinity.")
        if len(x) <= self.most_rows:
            return self._fit(x, codes, np.ones(len(x)))
        # Each class is sure of its place in the first fit, however rare it is.
        worth = np.maximum(1, 0.05 * len(x) / np.bincount(codes))[codes]
        budget = self.most_rows / 3
        for is_last in (False, True):
            chance = _chances(worth, budget)
            rows = rng.random(len(x)) < chance
            self._fit(x[rows], codes[rows], 1 / chance[rows])
            if not is_last:
                margin = (2 * codes - 1) * self.decision_function(x)
                worth = 0.003 + np.exp(-((margin - 1).clip(min=0) ** 2) / 2)
                budget = self.most_rows
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """Positive for the second class. Single precision keeps it within 1e-3 of ``SVC``'s."""
        x = np.asarray(X)
        # 2 ** (these two multiplied) is the kernel, with both squared norms inside the product.
        scale = self.gamma * LOG2_E
        centre = self.support_vectors_.mean(axis=0)
        vectors = self.support_vectors_ - centre
        right = np.vstack(
            [
                2 * scale * vectors.T,
                -scale * (vectors**2).sum(axis=1),
                np.full(len(vectors), -scale),
            ]
        )
        right = right.astype(np.float32)
        weights = self.dual_coef_.astype(np.float32)
        step = max(16, KERNEL_AT_ONCE // len(vectors))

        def on_rows(start: int) -> np.ndarray:
            rows = x[start : start + ROWS_PER_TASK] - centre
            left = np.column_stack([rows, np.ones(len(rows)), (rows**2).sum(axis=1)])
            left = left.astype(np.float32)
            sums = np.empty(len(rows))
            buffer = np.empty((step, len(vectors)), np.float32)
            for at in range(0, len(rows), step):
                exponents = np.matmul(left[at : at + step], right, out=buffer[: len(rows) - at])
                sum_powers(exponents, weights, sums[at : at + step])
            return sums

        with one_blas_thread():
            starts = range(0, len(x), ROWS_PER_TASK)
            parts = list(thread_map(on_rows, starts, n_jobs=self.n_jobs if starts[1:] else 1))
        return np.concatenate([[], *parts]) + self.intercept_

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The class on whose side each row lies."""
        return self.classes_[(self.decision_function(X) > 0).astype(int)]

    def _fit(self, x: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> Self:
        coefficients, self.intercept_ = solve(x, codes, weights, self.gamma)
        self.support_vectors_ = x[coefficients != 0].astype(float)
        self.dual_coef_ = coefficients[coefficients != 0]
        return self


def _chances(worth: np.ndarray, total: float) -> np.ndarray:
    """Proportional to ``worth`` but at most 1, and adding up to about ``total``."""
    factor = total / worth.sum()
    for _ in range(20):
        factor *= total / np.minimum(factor * worth, 1).sum()
    return np.minimum(factor * worth, 1)

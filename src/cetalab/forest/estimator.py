"""The scikit-learn face of the forest."""

import math
from collections.abc import Iterable, Mapping
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from cetalab.compute.threads import thread_map
from cetalab.errors import InputError, listing
from cetalab.forest.growing import Batch, Sampling, Training, grow_batch, join_nodes
from cetalab.forest.ranking import MOST_EXACT, rank_column
from cetalab.forest.voting import count_votes, tally, wide_enough

MAX_TREES = 1_000_000
# Row-trees in a batch: enough to hide Python's overhead, few enough to keep threads level.
BATCH_WORK = 40_000
ROWS_PER_BLOCK = 2**15  # enough that fetching a large tree costs little beside using it


class Forest(ClassifierMixin, BaseEstimator):
    """A random forest of fully grown Gini trees with one vote each (Breiman 2001).

    The same seed gives the same forest on any number of threads, and a larger forest begins
    with the trees of a smaller one. Every cut is tried in a table of up to 8,192 rows; in a larger
    one, only those between 1,024 bins of each column.

    Parameters
    ----------
    n_estimators
        Number of trees.
    max_features
        Columns tried at each split: ``"sqrt"`` or ``"log2"`` of their number (rounded down), a
        count, a fraction, or None for all. More are tried while none of them can split.
    class_sample_size
        Rows that each tree draws from each class: one number, or a mapping from class to
        number. None draws from all rows together.
    replace
        Draw with replacement.
    sample_fraction
        Share of the rows drawn when ``class_sample_size`` is None. The default is all of them
        with replacement and 0.632 without, rounded up.
    importance
        Also measure permutation importance.
    n_jobs
        Threads; -1 uses every core.
    random_state
        Seed.

    Attributes
    ----------
    oob_decision_function_
        Each training row's vote shares from the trees that did not draw it; NaN if all did.
    oob_score_
        Accuracy of those votes.
    oob_error_trace_
        Out-of-bag error after each tree: overall in column 0, then for each of ``classes_``.
    gini_decrease_, feature_importances_
        Mean decrease in Gini impurity per tree, as R reports it, and as shares of their sum.
    permutation_importances_, scaled_permutation_importances_
        With ``importance=True``: the mean over trees of the out-of-bag accuracy lost when a
        column is permuted, and that mean divided by its standard error.

    Examples
    --------
    >>> x, y = [[0.1], [0.2], [0.3], [1.1], [1.2], [1.3]], list("aaabbb")
    >>> forest = Forest(50, class_sample_size=2, replace=False, random_state=0).fit(x, y)
    >>> forest.predict([[0.0], [2.0]]).tolist(), forest.oob_score_
    (['a', 'b'], 1.0)
    """

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        max_features: str | int | float | None = "sqrt",
        class_sample_size: int | Mapping[Any, int] | None = None,
        replace: bool = True,
        sample_fraction: float | None = None,
        importance: bool = False,
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.class_sample_size = class_sample_size
        self.replace = replace
        self.sample_fraction = sample_fraction
        self.importance = importance
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Grow the trees and score them out of bag."""
        if not _is_count(self.n_estimators, MAX_TREES):
            raise InputError(
                f"The number of trees must be a whole number from 1 to {MAX_TREES:,}, "
                f"not {self.n_estimators!r}."
            )
        for name in ("replace", "importance"):
            if not isinstance(flag := getattr(self, name), bool | np.bool_):
                raise InputError(f"{name} must be True or False, not {flag!r}.")
        x, y = validate_data(self, X, y, dtype=np.float64, order="C", ensure_all_finite=False)
        x = self._finite(x)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        labels = codes.astype(np.uint32)
        n_tried = self._n_tried()
        by_class = np.argsort(labels, kind="stable").astype(np.uint32)
        sampling = self._sampling(labels, by_class)

        ranked = thread_map(rank_column, x.T, n_jobs=self.n_jobs if len(x) > MOST_EXACT else 1)
        ranks, lowest, highest = map(np.stack, zip(*ranked, strict=True))
        varying = np.flatnonzero(ranks.any(axis=1))
        x = wide_enough(x, len(self.classes_))
        training = Training(x, ranks, lowest, highest, labels, by_class, varying)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        seeds = np.random.SeedSequence(seed).generate_state(self.n_estimators, np.uint64)
        grow = partial(grow_batch, training, sampling, n_tried, bool(self.importance))
        per_batch = math.ceil(BATCH_WORK / (len(x) / 16 + int(sampling.sizes.sum())))
        batches = (seeds[start : start + per_batch] for start in range(0, len(seeds), per_batch))
        self._collect(thread_map(grow, batches, n_jobs=self.n_jobs), labels)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The share of trees that vote for each of ``classes_``."""
        check_is_fitted(self)
        x = self._finite(
            validate_data(
                self, X, reset=False, dtype=np.float64, order="C", ensure_all_finite=False
            )
        )
        n_blocks = math.ceil(len(x) / ROWS_PER_BLOCK)
        if len(x) * len(self.tree_starts_) > BATCH_WORK:
            n_blocks = max(n_blocks, effective_n_jobs(self.n_jobs))
        count = partial(count_votes, self.nodes_, self.tree_starts_, len(self.classes_))
        n_jobs = self.n_jobs if n_blocks > 1 else 1
        counts = thread_map(count, np.array_split(x, n_blocks), n_jobs=n_jobs)
        return np.concatenate(list(counts)) / len(self.tree_starts_)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class with most votes; a tie goes to the first of ``classes_``."""
        shares = self.predict_proba(X)
        return self.classes_[shares.argmax(axis=1)]

    def _finite(self, x: np.ndarray) -> np.ndarray:
        if not np.isfinite(x).all():
            n_bad = len(x) - np.isfinite(x).sum(axis=0)
            names = getattr(self, "feature_names_in_", range(x.shape[1]))
            found = [
                f"{name!r} ({n} of {len(x)} rows)"
                for name, n in zip(names, n_bad, strict=True)
                if n
            ]
            raise InputError(
                f"NaN or infinity in column {listing(found)}. Fill in or remove those rows."
            )
        # numba would compile everything a second time for a read-only array.
        return np.require(x, requirements="W")

    def _n_tried(self) -> int:
        wanted = self.max_features
        n_columns = self.n_features_in_
        named = {"sqrt": math.isqrt(n_columns), "log2": int(math.log2(n_columns)), None: n_columns}
        if isinstance(wanted, str | None) and wanted in named:
            return max(1, named[wanted])
        if _is_count(wanted, n_columns):
            return int(wanted)  # type: ignore[arg-type]
        if isinstance(wanted, float) and 0 < wanted <= 1:
            return max(1, int(wanted * n_columns))
        raise InputError(
            "max_features must be 'sqrt', 'log2', None, a fraction, or a count from 1 to "
            f"n_features={n_columns}, not {wanted!r}."
        )

    def _sampling(self, labels: np.ndarray, by_class: np.ndarray) -> Sampling:
        if self.class_sample_size is None:
            rows = np.arange(len(labels))
            available = np.array([len(labels)])
            fraction = self.sample_fraction
            if fraction is None:
                fraction = 1 if self.replace else 0.632
            if not (isinstance(fraction, Real) and 0 < float(fraction) <= 1):
                raise InputError(
                    f"sample_fraction must be above 0 and at most 1, not {fraction!r}."
                )
            sizes = [max(1, math.ceil(round(fraction * len(labels), 6)))]
        else:
            rows = by_class
            available = np.bincount(labels)
            sizes = self._class_sizes(available)
        return Sampling(
            rows.astype(np.uint32),
            np.cumsum(available, dtype=np.uint64),
            np.array(sizes, np.uint64),
            bool(self.replace),
        )

    def _class_sizes(self, available: np.ndarray) -> list[Any]:
        if self.sample_fraction is not None:
            raise InputError("Give class_sample_size or sample_fraction, not both.")
        wanted = self.class_sample_size
        classes = self.classes_.tolist()
        sizes = [wanted.get(name) if isinstance(wanted, Mapping) else wanted for name in classes]
        most = np.full_like(available, 2**30 // len(classes)) if self.replace else available
        if not all(map(_is_count, sizes, most, strict=True)):
            counts = listing(f"{name}: {n}" for name, n in zip(classes, available, strict=True))
            raise InputError(
                f"class_sample_size={wanted!r} cannot be drawn. Each class needs a whole number "
                f"from 1 up, and without replacement at most its rows ({counts})."
            )
        return sizes

    def _collect(self, batches: Iterable[Batch], labels: np.ndarray) -> None:
        """Take the batches in order, letting go of each one's votes once they are counted."""
        n_classes = len(self.classes_)
        counts = np.zeros((len(labels), n_classes), np.int32)
        leader = np.full(len(labels), -1, np.int32)
        running = np.zeros((2, n_classes), np.int64)
        parts = []
        for nodes, n_nodes, oob_votes, gini, accuracy in batches:
            history = np.empty((len(n_nodes), 2, n_classes), np.int64)
            tally(oob_votes, labels, counts, leader, running, history)
            parts.append((nodes, n_nodes, history, gini, accuracy))
        trees, *found = zip(*parts, strict=True)
        self.nodes_ = join_nodes(trees)
        n_nodes, history, gini, accuracy = map(np.concatenate, found)
        self.tree_starts_ = np.cumsum(n_nodes) - n_nodes

        history = np.concatenate([history.sum(axis=2, keepdims=True), history], axis=2)
        with np.errstate(invalid="ignore"):
            self.oob_decision_function_ = counts / counts.sum(axis=1, keepdims=True)
            self.oob_error_trace_ = history[:, 1] / history[:, 0]
        self.oob_score_ = float(1 - self.oob_error_trace_[-1, 0])
        self.gini_decrease_ = gini.mean(axis=0)
        self.feature_importances_ = self.gini_decrease_ / (self.gini_decrease_.sum() or 1)
        for stale in ("permutation_importances_", "scaled_permutation_importances_"):
            self.__dict__.pop(stale, None)
        if self.importance:
            self._summarise_permutations(accuracy[~np.isnan(accuracy[:, 0])])

    def _summarise_permutations(self, losses: np.ndarray) -> None:
        if not len(losses):
            raise InputError("Permutation importance needs rows left out, but each tree drew all.")
        mean = losses.mean(axis=0)
        error = losses.std(axis=0) / math.sqrt(len(losses))
        self.permutation_importances_ = mean
        # Like R, leave the mean unscaled where the trees all agree.
        self.scaled_permutation_importances_ = mean / np.where(np.ptp(losses, axis=0), error, 1)


def _is_count(value: object, most: int) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and 1 <= int(value) <= most

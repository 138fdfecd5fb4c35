"""The paper's classifier, as a scikit-learn estimator."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from cetalab.forest import Forest

SEARCHED_SIZES = tuple(range(501, 5002, 500))  # trees, as in the authors' code


class PaperForest(ClassifierMixin, BaseEstimator):
    """The random forest of Barkley et al. (2019).

    Its trees are grown out, and each split tries mtry = round(sqrt(number of variables)) of them.

    Parameters
    ----------
    n_estimators
        Trees. 201 give the paper's results, in a fraction of the time that its search takes.
    search_trees
        Choose the number as the paper does: the lowest out-of-bag error among 501, 1,001 ... 5,001
        trees, read off one forest as it grows, and then a new forest of that size.
    separate_forests
        In that search, grow a forest of each size, as the authors' code does. It takes five times
        as many trees.
    replace
        Bootstrap each tree's whistles, or draw 63.2% of them without replacement.
    importance
        Also measure each variable's mean decrease in accuracy.

    Attributes
    ----------
    n_estimators_, max_features_
        The number of trees, and mtry.
    oob_score_
        The accuracy of each training whistle's votes from the trees that did not draw it.
    oob_errors_
        The out-of-bag error after each tree; of the largest forest, if there was a search.
    scaled_permutation_importances_
        With ``importance``: the mean decrease in accuracy, over its standard error.
    """

    def __init__(
        self,
        n_estimators: int = 201,
        *,
        search_trees: bool = False,
        separate_forests: bool = False,
        replace: bool = True,
        importance: bool = False,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.search_trees = search_trees
        self.separate_forests = separate_forests
        self.replace = replace
        self.importance = importance
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Grow the forest, on one core: the protocol runs its iterations side by side."""
        validate_data(self, X, skip_check_array=True)
        x = np.asarray(X, float)
        # A tie within a tree goes to the first class, in the table's own order if it has one.
        labels = pd.Categorical(y)
        self.max_features_ = round(math.sqrt(x.shape[-1]))
        self.n_estimators_ = self.n_estimators
        if self.search_trees:
            self.oob_errors_, self.n_estimators_ = self._search(x, labels.codes)

        forest = self._forest(self.n_estimators_, self.random_state, importance=self.importance)
        self.forest_ = forest.fit(x, labels.codes)
        self.oob_score_ = forest.oob_score_
        if not self.search_trees:
            self.oob_errors_ = forest.oob_error_trace_[:, 0]
        if self.importance:
            self.scaled_permutation_importances_ = forest.scaled_permutation_importances_
        names = labels.categories.to_numpy()[forest.classes_]
        self._sorted_columns = np.argsort(names)
        self.classes_ = names[self._sorted_columns]
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The share of trees that vote for each of ``classes_``."""
        check_is_fitted(self)
        validate_data(self, X, reset=False, skip_check_array=True)
        return self.forest_.predict_proba(np.asarray(X, float))[:, self._sorted_columns]

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class with most votes; a tie goes to the first of ``classes_``."""
        shares = self.predict_proba(X)
        return self.classes_[shares.argmax(axis=1)]

    def _search(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, int]:
        """The largest forest's out-of-bag error after each tree, and the best size."""

        def errors_of(n_trees: int, number: int) -> np.ndarray:
            seed = None if self.random_state is None else self.random_state + number
            return self._forest(n_trees, seed).fit(x, y).oob_error_trace_[:, 0]

        *smaller, largest = SEARCHED_SIZES
        trace = errors_of(largest, 1)
        compared = trace.copy()
        if self.separate_forests:
            for number, n_trees in enumerate(smaller, start=2):
                compared[n_trees - 1] = errors_of(n_trees, number)[-1]
        return trace, best_size(compared)

    def _forest(self, n_trees: int, seed: int | None, *, importance: bool = False) -> Forest:
        return Forest(
            n_trees,
            max_features=self.max_features_,
            replace=self.replace,
            importance=importance,
            n_jobs=1,
            random_state=seed,
        )


def best_size(oob_errors: np.ndarray, sizes: Sequence[int] = SEARCHED_SIZES) -> int:
    """The number of trees with the lowest error; on a tie, the smallest."""
    return min(sizes, key=lambda n_trees: oob_errors[n_trees - 1])

"""Grown trees as plain arrays: all that a saved model needs of a forest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cetalab.forest.estimator import Forest
from cetalab.forest.voting import NODE, count_votes


@dataclass(frozen=True)
class Trees:
    nodes: np.ndarray
    starts: np.ndarray
    n_classes: int

    @classmethod
    def of(cls, forest: Forest) -> Self:
        return cls(forest.nodes_, forest.tree_starts_, len(forest.classes_))

    @classmethod
    def of_scikit_learn(cls, ensemble: Any) -> Self:
        """Each leaf votes for its commonest class."""
        parts = []
        for tree in (each.tree_ for each in ensemble.estimators_):
            splits = tree.children_left >= 0
            place = np.zeros(tree.node_count, int)
            child = 1 + 2 * np.arange(splits.sum())
            place[tree.children_left[splits]] = child
            place[tree.children_right[splits]] = child + 1
            nodes = np.zeros(tree.node_count, NODE)
            nodes["threshold"][place] = tree.threshold
            nodes["column"][place] = np.where(splits, tree.feature, tree.value[:, 0].argmax(axis=1))
            nodes["child"][place[splits]] = child
            parts.append(nodes)
        sizes = np.array([len(nodes) for nodes in parts])
        return cls(np.concatenate(parts), np.cumsum(sizes) - sizes, len(ensemble.classes_))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], n_columns: int, n_classes: int) -> Self:
        """Check every index first, since compiled code follows them blindly."""
        nodes = np.array(arrays["nodes"], NODE, ndmin=1)
        starts = arrays["starts"].astype(np.int64)
        sizes = np.diff(starts, append=len(nodes))
        if nodes.ndim != 1 or starts[0] or (sizes < 1).any():
            raise ValueError("trees out of order")
        at = np.arange(len(nodes)) - starts.repeat(sizes)
        child = nodes["child"].astype(np.int64)
        splits = (child > at) & (child + 1 < sizes.repeat(sizes)) & (nodes["column"] < n_columns)
        if not np.where(child > 0, splits, nodes["column"] < n_classes).all():
            raise ValueError("a node points outside its tree")
        return cls(nodes, starts, n_classes)

    def arrays(self) -> dict[str, np.ndarray]:
        return {"nodes": self.nodes, "starts": self.starts}

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        x = np.fmax(x, -np.inf, dtype=float, order="C")  # NaN goes left
        return count_votes(self.nodes, self.starts, self.n_classes, x) / len(self.starts)

"""A random forest with the sampling and out-of-bag diagnostics of R's randomForest."""

from cetalab.forest.estimator import Forest

__all__ = ["Forest"]

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from cetalab.compute.lanes import lane, larger, largest, load, pushed, store, viewed, widened


@njit
def exercise(reals, wholes, real_results, whole_results):
    x = load(reals, 1, 4)
    store(real_results, 0, larger((x - 2) / (x * x + 1), 0))
    store(real_results, 4, pushed(lane(x, 2), x))
    k = load(wholes, 1, 4)
    store(whole_results, 0, widened((k >= 50) & (k >> 1 ^ 5) | 64))
    store(whole_results, 4, viewed(x, np.uint64))
    return largest(x)


@given(st.integers(0, 2**32 - 1))
def test_lanes_work_as_numpy_does(seed):
    rng = np.random.default_rng(seed)
    reals = rng.normal(2, 5, 6)
    wholes = rng.integers(100, size=6, dtype=np.uint32)
    real_results = np.empty((2, 4))
    whole_results = np.empty((2, 4), np.uint64)
    x = reals[1:5]
    k = wholes[1:5]
    assert exercise(reals, wholes, real_results, whole_results) == x.max()
    # A fused multiplication and addition rounds once where numpy rounds twice.
    np.testing.assert_allclose(real_results[0], np.maximum((x - 2) / (x * x + 1), 0), rtol=1e-15)
    assert real_results[1].tolist() == [x[2], *x[:3]]
    assert whole_results[0].tolist() == (np.where(k >= 50, k // 2 ^ 5, 0) | 64).tolist()
    assert whole_results[1].tolist() == x.view(np.uint64).tolist()

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

from cetalab import feeding


def blobs(n, seed=0):
    x = np.random.default_rng(seed).standard_normal((n, 5))
    return x, (x[:, 0] ** 2 + x[:, 1] + 0.3 * np.sin(1e4 * x[:, 4]) > 1).astype(int)


@given(st.integers(0, 1000), st.floats(0.01, 2), st.sampled_from([0, 100]))
def test_decision_values_equal_svcs(seed, gamma, shift):
    x, y = blobs(300, seed)
    new = 3 * blobs(50)[0] + shift
    ours, theirs = (
        model.fit(x + shift, y).decision_function(new)
        for model in (feeding.GaussianSvm(gamma), SVC(gamma=gamma, tol=1e-7))  # at its optimum
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_training_on_a_sample_is_within_half_a_point_of_exact():
    train = blobs(12_000)
    test = blobs(8000, 1)
    sampled = feeding.GaussianSvm(0.2, most_rows=3000).fit(*train)
    assert sampled.score(*test) == pytest.approx(SVC(gamma=0.2).fit(*train).score(*test), abs=0.005)

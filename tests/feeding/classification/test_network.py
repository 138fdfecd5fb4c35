from itertools import pairwise

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.datasets import make_classification
from sklearn.neural_network import MLPClassifier

from cetalab.feeding.classification import network
from cetalab.feeding.classification.network import Network


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("layers", [(100,), (10, 10, 10)])
def test_a_network_takes_the_steps_that_scikit_learns_does(layers):
    x, y = make_classification(1500, 6, random_state=0)
    theirs = MLPClassifier(layers, solver="lbfgs", alpha=0, max_iter=2, random_state=3).fit(x, y)
    ours = Network(layers, max_iter=2, random_state=3).fit(x, y)
    # Single precision rounds at 1e-7. The paths part later, once that turns some rectifier off.
    np.testing.assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), atol=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_the_loss_and_its_gradient_are_those_of_plain_arithmetic(seed):
    rng = np.random.default_rng(seed)
    sizes = [*rng.integers(1, 12, rng.integers(2, 5)), 1]
    x = rng.normal(size=(rng.integers(1, 700), sizes[0]))
    y = rng.integers(2, size=len(x))
    flat = rng.normal(size=sum((n_in + 1) * n_out for n_in, n_out in pairwise(sizes)))

    def plain(weights):
        given = x
        for layer in network._layers(weights, sizes):
            sums = given @ layer[:-1] + layer[-1]
            given = sums.clip(min=0)
        return np.mean(np.logaddexp(0, sums[:, 0]) - y * sums[:, 0])

    blocks = network.in_blocks(x, network.ROWS_AT_ONCE)
    loss, gradient = network._loss_and_gradient(flat, np.array(sizes), blocks, np.float32(y))
    # Single precision, and differences over steps of 1e-8.
    assert loss == pytest.approx(plain(flat), rel=1e-5)
    np.testing.assert_allclose(gradient, approx_fprime(flat, plain), atol=1e-4)

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.neural_network import MLPClassifier

from cetalab.feeding.classification.network import Network


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("layers", [(100,), (10, 10, 10)])
def test_a_network_takes_the_steps_that_scikit_learns_does(layers):
    x, y = make_classification(1500, 6, random_state=0)
    theirs = MLPClassifier(layers, solver="lbfgs", alpha=0, max_iter=2, random_state=3).fit(x, y)
    ours = Network(layers, max_iter=2, random_state=3).fit(x, y)
    # Single precision rounds at 1e-7. The paths part later, once that turns some rectifier off.
    np.testing.assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), atol=1e-6)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from cetalab import evaluation


@given(st.integers(0, 200), st.integers(1, 200))
def test_intervals_equal_scipys(right, wrong):
    expected = binomtest(right, right + wrong).proportion_ci()
    assert evaluation.clopper_pearson(right, right + wrong) == pytest.approx(expected, abs=1e-9)


def test_kappa_equals_scikit_learns():
    true, predicted = np.random.default_rng(0).choice(list("abc"), (2, 200), p=[0.6, 0.3, 0.1])
    counts = evaluation.confusion(true, predicted, classes=list("abc"))
    assert evaluation.kappa(counts) == pytest.approx(cohen_kappa_score(true, predicted))


def test_a_tied_vote_favours_neither_class():
    winners = evaluation.plurality(np.tile([5, 1, 5], (2000, 1)), np.random.default_rng(0))
    assert np.bincount(winners) / 2000 == pytest.approx([0.5, 0, 0.5], abs=0.04)  # 3.5 s.e.

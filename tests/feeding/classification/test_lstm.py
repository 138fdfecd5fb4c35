import numpy as np
import pytest

from cetalab.feeding.classification.lstm import Lstm, LstmSize


@pytest.mark.parametrize("seed", range(5))
def test_each_step_of_a_window_is_a_mean_in_which_gaps_and_ends_count_as_0(seed):
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(rng.integers(5, 90), rng.integers(1, 5)))
    inputs[rng.random(inputs.shape) < 0.2] = np.nan
    rows = rng.integers(len(inputs), size=10)
    padded = np.pad(np.nan_to_num(inputs), [(12, 12), (0, 0)])
    expected = [padded[row : row + 24].reshape(6, 4, -1).mean(axis=1) for row in rows]
    found = Lstm(LstmSize(window_s=12, steps=6)).windows(inputs, rows, 2)
    np.testing.assert_allclose(found, expected, atol=1e-6)  # single precision

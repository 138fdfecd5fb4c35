import pytest

from cetalab import feeding


@pytest.fixture(scope="session")
def whale():
    return feeding.simulate_tag(hours=1, n_slips=1, seed=3)


@pytest.fixture(scope="session")
def prepared(whale):
    return feeding.prepare(whale)

import os
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

REFERENCE = Path(__file__).parents[2] / "shared" / "data"
if REFERENCE.is_dir():
    os.environ["CETALAB_DATA"] = str(REFERENCE)


@pytest.fixture(scope="session")
def reference():
    """The folder of published files and reference programs' output, which is not in git."""
    if not REFERENCE.is_dir():
        pytest.skip("needs the reference data in ../shared/data")
    return REFERENCE


@pytest.fixture
def no_published_files(tmp_path, monkeypatch):
    folder = tmp_path / "cache"
    monkeypatch.setenv("CETALAB_DATA", str(folder))
    return folder

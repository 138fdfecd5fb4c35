import os
import shutil
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright
from typer.testing import CliRunner

from cetalab.runner.cli import app

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

os.environ["CETALAB_MIRROR"] = "http://127.0.0.1:1"  # so that no test can reach the real host
# Two tests run at a time, and draw hundreds of figures. .ci/run's wheel runs as users' would.
os.environ["CETALAB_HAS_SPARE_CORE"] = ""
os.environ["CETALAB_NO_PDF"] = "1"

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


@pytest.fixture(scope="session")
def fixtures():
    """Reference programs' output on synthetic input; tests/data/README.md describes it."""
    return Path(__file__).parent / "data"


@pytest.fixture
def write(tmp_path):
    """Save text or bytes under a name, and return the path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def cetalab():
    """Call the command line, and return its exit code and everything that it printed."""

    def call(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        return result.exit_code, result.output

    return call


@pytest.fixture
def browser():
    """A tab of Chromium, on which a script's error or any use of the network fails the test."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("needs Chromium")
    faults = []
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=chromium).new_context(offline=True)
        tab = context.new_page()
        tab.on("pageerror", faults.append)
        tab.on("request", lambda asked: asked.url.startswith("http") and faults.append(asked.url))
        yield tab
    assert not faults


@pytest.fixture
def save_decisions(browser, tmp_path):
    """Press the review page's key for saving, and return the file's path."""

    def save():
        with browser.expect_download() as download:
            browser.keyboard.press("s")
        download.value.save_as(path := tmp_path / download.value.suggested_filename)
        return path

    return save

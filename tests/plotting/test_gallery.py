"""Figures that a second process draws are those that the notebook would have drawn."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from cetalab.compute.threads import HAS_SPARE_CORE
from cetalab.plotting.gallery import Gallery
from cetalab.plotting.style import STYLE


@pytest.fixture
def shell():
    yield InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    InteractiveShell.clear_instance()


def picture(levels):
    _, ax = plt.subplots(figsize=(2, 1.5))
    ax.imshow(levels)
    ax.xaxis.set_major_formatter(lambda x, _: f"${x:g}$")
    return ax


def test_a_figure_drawn_aside_is_the_same_and_fills_its_place_when_a_cell_fails(shell, monkeypatch):
    levels = np.arange(12.0).reshape(3, 4)
    with plt.style.context(STYLE), capture_output():
        here = Gallery(shell.user_ns).show(picture(levels), "simulated", "Levels.").files.result()
    monkeypatch.setenv(HAS_SPARE_CORE, "1")
    gallery = Gallery(shell.user_ns)
    with plt.style.context(STYLE), capture_output() as shown:
        ax = picture(levels)
        aside = gallery.show(ax, "simulated", "Levels.").files
        ax.images[0].set_data(0 * levels)
        shell.run_cell("raise SystemError")
    assert aside.done()
    assert aside.result() == here
    assert ["image/png" in output.data for output in shown.outputs] == [False, True]
    assert len({output.transient["display_id"] for output in shown.outputs}) == 1


def test_a_figure_that_cannot_be_copied_is_drawn_in_place(shell, monkeypatch):
    monkeypatch.setenv(HAS_SPARE_CORE, "1")
    gallery = Gallery(shell.user_ns)
    _, ax = plt.subplots(figsize=(2, 1.5))
    ax.bar(["beluga", "narwhal"], [1, 2])
    with capture_output():
        shown = gallery.show(ax, "simulated", "Counts.")
        gallery.fill()
    assert shown.files.result().png.startswith(b"\x89PNG")

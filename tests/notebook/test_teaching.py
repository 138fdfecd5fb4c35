"""Exercises, sliders and sounds. Batch runs skip their cells, so these tests run them."""

import base64
import io
import re
import symtable
from collections import Counter

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest
import soundfile

from cetalab.notebook import teaching
from cetalab.notebook.packaged import notebook_path
from cetalab.runner.studies import NOTEBOOKS, STUDY_OF

SOLUTION = re.compile(r"<details>.*```python\n(.*)```", re.DOTALL)


def cells_of(notebook):
    return nbformat.read(notebook_path(notebook), as_version=4).cells


def after_imports(cells):
    """The names that a reader has after the notebook's imports."""
    first = [cell.source for cell in cells if cell.cell_type == "code"][1]
    exec("\n".join(re.findall(r"^(?:from|import) .*", first, re.MULTILINE)), namespace := {})
    return namespace


@pytest.mark.parametrize("notebook", STUDY_OF)
def test_each_solution_holds_after_all_the_exercises_have_run(notebook, no_published_files):
    cells = cells_of(notebook)
    solved = [i for i, cell in enumerate(cells) if SOLUTION.search(cell.source)]
    namespace = after_imports(cells)
    for at in solved:
        exec(cells[at - 1].source, namespace)
    for at in solved:
        solution = SOLUTION.search(cells[at].source)[1]
        assert "assert " in solution
        exec(solution, namespace)
    plt.close("all")
    assert len(solved) == 3


def names_set_by(source):
    """Those of the notebook itself, and not of a function or a comprehension in it."""
    symbols = symtable.symtable(source, "cell", "exec").get_symbols()
    own = [symbol for symbol in symbols if symbol.is_assigned() and not symbol.is_comp_iter()]
    return {symbol.get_name() for symbol in own} - {"_"}


@pytest.mark.parametrize("notebook", NOTEBOOKS)
def test_no_two_cells_set_one_name(notebook):
    """A cell that is run again would otherwise read another's value."""
    counts = Counter()
    for cell in cells_of(notebook):
        sources = [cell.source] if cell.cell_type == "code" else SOLUTION.findall(cell.source)
        counts.update(names_set_by("\n".join(sources)))
    assert {name for name, n in counts.items() if n > 1} <= {"figure", "ax", "caption"}


@pytest.mark.parametrize("notebook", ["detect_clicks", "detect_notes", "locate_singers"])
def test_a_slider_draws_another_figure_at_each_end(notebook, monkeypatch):
    cells = cells_of(notebook)
    shown = []

    def at_both_ends(show, **sliders):
        ((name, slider),) = sliders.items()
        assert slider.min < slider.value < slider.max
        show(**{name: slider.min}), show(**{name: slider.max})

    monkeypatch.setattr("ipywidgets.interact", at_both_ends)
    monkeypatch.setattr(teaching, "display", lambda image: shown.append(image.data))
    (source,) = [cell.source for cell in cells if "teaching.slider" in cell.source]
    exec(source, after_imports(cells))
    assert len(set(shown)) == 2


@pytest.mark.parametrize(("tone_hz", "rate_hz", "speed"), [(36e3, 144e3, 1 / 12), (20, 100, 10)])
def test_a_sound_is_shifted_into_hearing_range(tone_hz, rate_hz, speed, monkeypatch):
    tone = 1e-9 * np.sin(2 * np.pi * tone_hz * np.arange(5000) / rate_hz)
    pages = []
    monkeypatch.setattr(teaching, "display", lambda shown, **_: pages.append(shown["text/html"]))
    teaching.play(tone, rate_hz, speed=speed)
    mp3 = base64.b64decode(re.search(r'base64,(.*?)"', pages[0])[1])
    played, _ = soundfile.read(io.BytesIO(mp3))
    heard_hz = np.abs(np.fft.rfft(played)).argmax() * teaching.PLAYED_HZ / len(played)
    assert heard_hz == pytest.approx(tone_hz * speed, rel=0.01) and 0.5 < played.max() < 1

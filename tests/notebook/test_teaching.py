"""Exercises, sliders and sounds. Batch runs skip their cells, so these tests run them."""

import base64
import io
import re
import symtable
from collections import Counter
from types import SimpleNamespace

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pytest
import soundfile

from cetalab import evaluation
from cetalab.notebook import teaching
from cetalab.notebook.packaged import ROOT, notebook_path
from cetalab.runner.studies import NOTEBOOKS, RECIPES, STUDY_OF, TOUR

SOLUTION = re.compile(r"<details>.*```python\n(.*)```", re.DOTALL)
CORE_PATH = re.compile(r"^\*\*Core path, (\d+) minutes:\*\*", re.MULTILINE)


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


def plans():
    return (ROOT / "docs/teaching.md").read_text(encoding="utf-8")


def slots():
    """The minutes, the notebooks and the question of each row of the plans."""
    rows = re.findall(r"^\| (\d+) \|(.*)\|(.*)\|$", plans(), re.MULTILINE)
    return [
        (int(minutes), re.findall(r"`\d\d_(\w+)`", task), question.strip())
        for minutes, task, question in rows
    ]


@pytest.mark.parametrize("notebook", [TOUR, *STUDY_OF])
def test_a_notebooks_core_path_fits_its_slot_in_the_plans(notebook):
    ((minutes, sharing),) = [(minutes, names) for minutes, names, _ in slots() if notebook in names]
    (needed,) = CORE_PATH.findall(cells_of(notebook)[0].source)
    assert 0 < int(needed) <= minutes / len(sharing)


def test_each_question_of_the_plans_has_an_answer():
    questions = [question for _, _, question in slots() if question]
    answered = re.findall(r"^### (.*\?)\n\n[^#]", plans(), re.MULTILINE)
    assert questions and answered == questions


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [(0.01, 0.05, "did better"), (-0.05, -0.01, "did worse"), (-0.01, 0.05, "could not be told")],
)
def test_the_recipes_conclusion_follows_its_interval(low, high, words):
    (source,) = [cell.source for cell in cells_of(RECIPES) if "run.conclude(\n" in cell.source]
    said = []
    results = {
        "run": SimpleNamespace(conclude=said.append),
        "evaluation": evaluation,
        "gains": pd.DataFrame({"gain": (low + high) / 2, "low": low, "high": high}, ["logistic"]),
        "measured": SimpleNamespace(kind="simulated"),
        "toothed": ["porpoise"],
        "verdicts": pd.DataFrame({"call": ["porpoise", "review", "review"]}),
        "located": pd.DataFrame({"x_m": [3000, np.nan]}),
        "scene": SimpleNamespace(notes=range(4)),
        "swept": pd.DataFrame({"clicks": [9, 7]}),
        "counts": [[2, 1], [0, 1]],
    }
    exec(source, results)
    for part in [words, "simulated whistles", "1 of 3 events", "1 of 4 planted", "7 to 9", "75%"]:
        assert part in said[0]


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

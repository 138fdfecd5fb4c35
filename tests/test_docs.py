"""The manual's examples run, and what it names exists."""

import inspect
import re
import shlex
from importlib import import_module

import pandas as pd
import pytest

from cetalab.notebook.packaged import ROOT
from cetalab.runner import reference
from cetalab.runner.studies import STUDIES


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("study", STUDIES)
def test_a_worked_example_gives_what_it_says(cetalab, study, tmp_path, monkeypatch):
    example = page(f"own-{study}.md").partition("## A worked example")[2]
    script, command = re.findall(r"```\w+\n(.*?)```", example, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec(script, {})
    code, output = cetalab(*shlex.split(command)[1:])
    assert code == 0, output
    promised = dict(re.findall(r"`(results/\S+)` has (\d+) row", example))
    assert promised and {path: str(len(pd.read_csv(path))) for path in promised} == promised


def test_each_listed_function_has_those_arguments():
    calls = re.findall(r"`([\w.]+)\.(\w+)\((.*?)\)`", page("functions.md"))
    assert len(calls) > 30
    for module, name, arguments in calls:
        known = inspect.signature(getattr(import_module(f"cetalab.{module}"), name)).parameters
        assert set(re.findall(r"\w+", arguments)) <= set(known), name


def test_the_reference_is_current_and_explains_every_name():
    assert reference.page() == page("reference.md"), "make refresh"
    for module, names in reference.names_in_notebooks().items():
        for name in names:
            thing = getattr(import_module(module), name)
            if callable(thing):
                # A dataclass or a named tuple without one shows its signature.
                assert not (thing.__doc__ or f"{name}(").startswith(f"{name}("), name


def test_links_lead_somewhere():
    for path in [ROOT / "README.md", ROOT / "data/README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", path.read_text(encoding="utf-8")):
            assert (path.parent / target).exists(), f"{path.name}: {target}"

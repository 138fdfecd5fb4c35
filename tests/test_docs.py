"""The manual's examples run, and what it names exists."""

import ast
import inspect
import re
import shlex
import textwrap
from functools import cache, reduce
from importlib import import_module

import nbformat
import numpy as np
import pandas as pd
import pytest
import soundfile

from cetalab import audio
from cetalab.notebook.packaged import ROOT
from cetalab.notebook.run import Run
from cetalab.runner import reference
from cetalab.runner.studies import STUDIES

PAGES = sorted(ROOT.glob("docs/*.md"))
PACKAGES = [*STUDIES, "audio", "evaluation", "forest", "plotting", "presence"]
FENCED = re.compile(r"```.*?```", re.DOTALL)
DOTTED = re.compile(r"[\w.]+")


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


def printed_calls(text):
    """Each call in a page's code: its name, its node, and what that name stands for if it is ours.

    Beside our packages, a name can be one that the page imports from them.
    """
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    inline = re.findall(r"`([^`\n]*\w\([^`\n]*)`", FENCED.sub("", text))
    known = {name: import_module(f"cetalab.{name}") for name in PACKAGES}
    for line in re.findall(r"^from cetalab.* import [\w, ]+$", "\n".join(blocks), re.MULTILINE):
        exec(line, known)
    known["run"] = Run.__new__(Run)
    for code in [*blocks, *inline]:
        if not known.keys() & set(re.findall(r"(\w+)[.(]", code)):
            continue
        for node in ast.walk(ast.parse(textwrap.dedent(code))):
            if isinstance(node, ast.Call) and DOTTED.fullmatch(name := ast.unparse(node.func)):
                first, *rest = name.split(".")
                # An example's own table may be called whistles, and its own forest forest.
                if first in known and not re.search(rf"^ *{first} = ", code, re.MULTILINE):
                    yield name, node, reduce(getattr, rest, known[first])


def misfits(text):
    """The calls in a page that Python would refuse. One with ``...`` may leave arguments out."""
    for name, call, function in printed_calls(text):
        given = [argument for argument in call.args if ast.unparse(argument) != "..."]
        named = {each.arg: each.value for each in call.keywords if each.arg}
        signature = inspect.signature(function)
        bind = signature.bind if given == call.args else signature.bind_partial
        try:
            bind(*given, **named)
        except TypeError as error:
            yield f"{name}: {error}"


@pytest.mark.parametrize("name", sorted({path.name for path in PAGES} - {"reference.md"}))
def test_each_printed_call_fits_its_signature(name):
    assert list(misfits(page(name))) == []


def test_a_call_that_would_fail_when_copied_is_caught():
    assert len(list(printed_calls(page("functions.md")))) > 70
    assert not list(misfits("`clicks.detect(path, channel=1)` or `clicks.detect(...).start`"))
    for wrong in ["detect(path, channel)", "detect(path, chanel=1)", "detect()"]:
        assert list(misfits(f"`clicks.{wrong}`")), wrong
        assert list(misfits(f"```python\nfrom cetalab.clicks import detect\n{wrong}\n```")), wrong


def test_the_example_of_sound_files_gives_the_sites_and_the_time_that_it_says(tmp_path):
    tree = re.search(r"```text\n(.*?)```", page("sound-files.md"), re.DOTALL)[1]
    folders = []
    for number, (indent, name) in enumerate(re.findall(r"^(.*── )(\S+)$", tree, re.MULTILINE)):
        folders[len(indent) // 4 - 1 :] = [name]
        path = tmp_path.joinpath(*folders)
        if name.endswith("/"):
            path.mkdir()
        else:
            soundfile.write(path, np.random.default_rng(number).normal(0, 0.1, 8000), 8000)
    files = audio.take_inventory(tmp_path, utc_offset_h=-2).table
    assert files["site"].tolist() == ["north", "north", "north", "south"]
    assert files["start"].iloc[0] == pd.Timestamp("2019-08-05 14:00")


def test_the_reference_is_current_and_explains_every_name():
    assert reference.page() == page("reference.md"), "make refresh"
    for module, names in reference.names_in_notebooks().items():
        for name in names:
            thing = getattr(import_module(module), name)
            if callable(thing):
                # A dataclass or a named tuple without one shows its signature.
                assert not (thing.__doc__ or f"{name}(").startswith(f"{name}("), name


def prose_of(path):
    """The Markdown of a page or a notebook, without its blocks of code."""
    if path.suffix == ".md":
        return FENCED.sub("", path.read_text(encoding="utf-8"))
    cells = nbformat.read(path, as_version=4).cells
    return FENCED.sub("", "\n".join(cell.source for cell in cells if cell.cell_type == "markdown"))


@cache
def anchors_of(path):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_so_do_their_anchors():
    others = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "data/README.md"]
    broken = []
    for path in [*others, *PAGES, *ROOT.glob("notebooks/*.ipynb")]:
        for link in re.findall(r"\]\((?!http)([^)]+)\)", prose_of(path)):
            file, _, anchor = link.partition("#")
            target = path.parent / file if file else path
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{path.name}: {link}")
    assert not broken, "\n".join(broken)


def test_the_glossary_is_in_alphabetical_order_with_each_term_once():
    terms = re.findall(r"^## (.*)", page("glossary.md"), re.MULTILINE)
    keys = [term.casefold().replace("-", " ") for term in terms]
    assert keys == sorted(set(keys))
    assert {"nwhi", "odba", "prh", "kvp", "f2", "mtry", "out of bag"} <= set(keys)

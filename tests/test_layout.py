"""Imports point one way: runner, then studies, then the shared modules."""

import ast
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import cetalab
from cetalab.runner.studies import STUDIES

PACKAGE = Path(cetalab.__file__).parent
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imported_by(path):
    names = set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            for full in (f"{node.module}.{alias.name}" for alias in node.names):
                names.add(full if full.removeprefix("cetalab.") in MODULES else node.module)
    return {name.removeprefix("cetalab.") for name in names if name.startswith("cetalab.")}


IMPORTS = {name: imported_by(path) for name, path in MODULES.items()}


def test_only_a_study_imports_that_study_and_only_the_runner_the_runner():
    wrong = [
        (name, other)
        for name, others in IMPORTS.items()
        for other in others
        if (part := other.partition(".")[0]) in [*STUDIES, "runner"]
        and name.partition(".")[0] not in (part, "__main__")
    ]
    assert "compute.batch" in IMPORTS["das.picking.detection"] and not wrong


def test_no_module_imports_itself_by_way_of_others():
    assert set(TopologicalSorter(IMPORTS).static_order()) == set(MODULES)


def test_no_folder_is_much_wider_than_a_dozen_files():
    folders = Counter(path.parent for path in MODULES.values() if path.stem != "__init__")
    assert max(folders.values()) <= 13, folders.most_common(1)


def test_no_function_hides_a_module_of_its_name():
    """%autoreload, and ``import a.b``, would get the function."""
    for name in (name for name in MODULES if "." in name):
        module = import_module(f"cetalab.{name}")
        parent, _, child = module.__name__.rpartition(".")
        assert getattr(import_module(parent), child) is module


def test_importing_a_study_imports_no_library_yet_offers_every_name():
    script = f"import sys; from cetalab import {', '.join(STUDIES)}; print(*sys.modules)"
    assert "numpy" not in subprocess.check_output([sys.executable, "-c", script], text=True).split()
    for name in (name for name, path in MODULES.items() if path.stem == "__init__"):
        package = import_module(f"cetalab.{name}".removesuffix(".__init__"))
        for exported in getattr(package, "__all__", []):
            assert exported in dir(package) and hasattr(package, exported)
        assert not hasattr(package, "misspelt")

"""The reference page, written from the docstrings of all that the notebooks can call."""

import ast
import inspect
import re
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import Any

import nbformat

from cetalab.notebook.packaged import notebook_paths
from cetalab.notebook.parameters import parsed

PAGE = "docs/reference.md"
HEADING = """# Reference

Every name that the notebooks use, with the rest of each study's steps. `make refresh` writes this page from the docstrings, which `help()` shows too.
Arguments after `*` must be given by name. The names in [Functions](functions.md) stay the same from release to release.
"""  # noqa: E501
SOLUTION = re.compile(r"```python\n(.*?)```", re.DOTALL)
SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
LONGEST_DEFAULT = 40  # characters
# What a notebook reaches through an object, and so never imports.
THROUGH_OBJECTS = [
    "cetalab.compute.batch",
    "cetalab.io.inventory",
    "cetalab.io.model_file",
    "cetalab.io.period",
    "cetalab.io.pieces.disk_table",
    "cetalab.notebook.source",
]


def names_in_notebooks() -> dict[str, set[str]]:
    """By module, the package's names in any cell or solution."""
    names = defaultdict(set)
    for path in notebook_paths().values():
        nodes = [node for cell in _code_of(nbformat.read(path, 4)) for node in ast.walk(cell)]
        modules = {}
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and str(node.module).startswith("cetalab"):
                for alias in node.names:
                    if module := _as_module(f"{node.module}.{alias.name}"):
                        modules[alias.asname or alias.name] = module.__name__
                    else:
                        names[str(node.module)].add(alias.name)
        for node in nodes:
            match node:
                case ast.Attribute(ast.Name(owner), name) if owner in modules:
                    names[modules[owner]].add(name)
    return names


def page() -> str:
    used = names_in_notebooks()
    modules = sorted({*used, *THROUGH_OBJECTS})
    contents = " · ".join(f"[{_short(name)}](#{name.replace('.', '')})" for name in modules)
    parts = [HEADING, contents + "\n"]
    for module in map(import_module, modules):
        parts.append(f"## {module.__name__}\n\n{_as_markdown(inspect.getdoc(module) or '')}\n")
        exported = getattr(module, "__all__", [])
        for name in dict.fromkeys([*exported, *sorted(used[module.__name__])]):
            parts += _entries(f"{_short(module.__name__)}.{name}", getattr(module, name))
    return "\n".join(parts)


def _code_of(notebook: Any) -> Iterator[ast.Module]:
    for cell in notebook.cells:
        sources = [cell.source] if cell.cell_type == "code" else SOLUTION.findall(cell.source)
        yield from map(parsed, sources)


def _as_module(name: str) -> ModuleType | None:
    try:
        return import_module(name)
    except ModuleNotFoundError:
        return None


def _short(module: str) -> str:
    return module.removeprefix("cetalab.")


def _entries(name: str, thing: Any) -> Iterator[str]:
    if not callable(thing):
        in_order = sorted(thing) if isinstance(thing, set | frozenset) else thing
        value = re.sub(r"\s+", " ", repr(in_order))
        yield f"### {name}\n\n```python\n{value}\n```\n"
        return
    call = name.rpartition(".")[2] + _signature(thing)
    yield f"### {name}\n\n```python\n{call}\n```\n\n{_as_markdown(thing.__doc__ or '')}\n"
    if isinstance(thing, type):
        for member, method in vars(thing).items():
            if inspect.isfunction(method) and method.__doc__ and not member.startswith("_"):
                yield from _entries(f"{name}.{member}", method)


class _Shown:
    """A default in few words, and without the address of a function."""

    def __init__(self, default: Any) -> None:
        self.text = getattr(default, "__name__", repr(default))
        if len(self.text) > LONGEST_DEFAULT:
            self.text = f"{type(default).__name__}(...)"

    def __repr__(self) -> str:
        return self.text


def _signature(thing: Any) -> str:
    if isinstance(thing, type) and issubclass(thing, Exception):
        return ""
    arguments = []
    for each in inspect.signature(thing).parameters.values():
        if each.name != "self" and not each.name.startswith("_"):
            default = each.empty if each.default is each.empty else _Shown(each.default)
            arguments.append(each.replace(annotation=each.empty, default=default))
    return str(inspect.Signature(arguments))


def _as_markdown(docstring: str) -> str:
    summary, *sections = SECTION.split(inspect.cleandoc(docstring).replace("``", "`"))
    parts = [summary.strip().replace("::\n", ":\n")]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            parts.append(f"```python\n{body.strip()}\n```")
        elif title in ("Parameters", "Attributes", "Returns"):
            items = re.findall(r"^(\S.*)\n?((?:^ +.*\n?)*)", body, re.MULTILINE)
            rows = [f"- `{name}`: {' '.join(text.split())}" for name, text in items]
            parts.append(f"{title}:\n\n" + "\n".join(rows))
        else:
            parts.append(f"{title}: {body.strip()}")
    return "\n\n".join(parts)

"""Digests of the code behind a result, so that nothing cached outlives a change to that code."""

import hashlib
import re
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]
IMPORT = re.compile(r"^\s*from (cetalab[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# Those whose next release could change a measurement.
LIBRARIES = ["numpy", "scipy", "pandas", "xarray", "numba", "soundfile", "dascore", "mat-io"]


def _name_of(path: Path) -> str:
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


PATHS = {_name_of(path): path for path in PACKAGE.rglob("*.py")}
# Python goes on running what it imported, whatever happens to the files afterwards.
IMPORTED = {name: path.read_bytes() for name, path in PATHS.items()}


@cache
def modules_behind(module: str) -> list[str]:
    """That module of the package, and all that it imports, directly or not."""
    found = set()
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name in found or name not in IMPORTED:
            continue
        found.add(name)
        for parent, children in IMPORT.findall(IMPORTED[name].decode()):
            for child in re.findall(r"(\w+)(?: as \w+)?", children):
                is_module = f"{parent}.{child}" in IMPORTED
                waiting.append(f"{parent}.{child}" if is_module else parent)
    return sorted(found)


@cache
def of_module(module: str) -> str:
    """A digest of the source of the `modules_behind` a module."""
    digest = hashlib.sha256()
    for name in modules_behind(module):
        digest.update(IMPORTED[name].replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def of_code(module: str) -> str | None:
    """A digest of what a module's functions do, or None if that cannot be known.

    For one of the package's, it covers the source, the constants as they are now, and the
    numerical libraries. It cannot be known once a file has changed, or a function has been
    replaced, since the import. A library's is its version.
    """
    if is_library(module):
        top = sys.modules[module.partition(".")[0]]
        return f"{module} {getattr(top, '__version__', sys.version)}"
    if module not in IMPORTED:
        return None
    modules = modules_behind(module)
    if any(_on_disk(name) != IMPORTED[name] or _is_patched(name) for name in modules):
        return None
    parts = [of_module(module), *map(_version, LIBRARIES)]
    for name in modules:
        parts += _constants(name)
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def is_library(module: str) -> bool:
    """Whether a module is Python's own or installed, and not ours."""
    top = module.partition(".")[0]
    file = Path(getattr(sys.modules.get(top), "__file__", None) or "")
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
    return (
        top != "cetalab" and (top in sys.stdlib_module_names or is_installed) and top != "__main__"
    )


def home_of(step: Callable[..., Any]) -> str:
    """The module in which a function, perhaps with some arguments filled in, is defined."""
    return home_of(step.func) if isinstance(step, partial) else getattr(step, "__module__", "")


def _on_disk(module: str) -> bytes | None:
    try:
        return PATHS[module].read_bytes()
    except OSError:
        return None


_version = cache(version)


def _constants(module: str) -> list[str]:
    members = vars(import_module(module))  # whether or not anything has used it yet
    return [
        f"{name}={value!r}"
        for name, value in members.items()
        if name.isupper() and _is_plain(value)
    ]


def _is_plain(value: Any) -> bool:
    """Whether its ``repr`` is the same in every process."""
    if isinstance(value, dict):
        return _is_plain(list(value.items()))
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return isinstance(value, int | float | str)


def _is_patched(module: str) -> bool:
    """Whether a notebook has put a function of its own into the module."""
    members = vars(sys.modules[module]) if module in sys.modules else {}
    homes = [getattr(value, "__module__", "") for value in members.values() if callable(value)]
    return "__main__" in homes

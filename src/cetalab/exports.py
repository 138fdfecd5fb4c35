"""A study's names are imported when they are first used, since no notebook needs them all.

Its ``__init__.py`` lists them once, as ordinary imports under ``if TYPE_CHECKING``. Editors and
mypy read those lines, and so does `on_first_use`.
"""

import ast
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any


def on_first_use(package: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The ``__getattr__`` and ``__dir__`` of that package."""
    module = sys.modules[package]
    statements = ast.walk(ast.parse(Path(str(module.__file__)).read_bytes()))
    homes = {
        alias.name: str(statement.module)
        for statement in statements
        if isinstance(statement, ast.ImportFrom)
        for alias in statement.names
    }

    # Nothing is remembered, so that %autoreload's new functions are the ones found.
    def look_up(name: str) -> Any:
        if name in homes:
            return getattr(import_module(homes[name]), name)
        if name.isidentifier() and find_spec(f"{package}.{name}"):
            return import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}", name=name, obj=module)

    def names() -> list[str]:
        return sorted({*vars(module), *homes})

    return look_up, names

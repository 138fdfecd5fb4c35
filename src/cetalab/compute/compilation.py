"""How loops that numpy cannot vectorise are compiled: cached on disk, and free of the GIL."""

import os
import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba.extending
from platformdirs import user_cache_path

from cetalab.compute import fingerprints

# numba's own annotations know neither ``_nrt`` nor how an intrinsic is called.
_njit: Any = numba.njit
_config: Any = numba.config
intrinsic: Any = numba.extending.intrinsic


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """``numba.njit``, with a cache that also notices a change in another file.

    numba looks only at a function's own file, and would keep a stale copy of what it calls.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        folder = _cache_folder(function.__module__)
        usual = _config.CACHE_DIR
        _config.CACHE_DIR = str(folder)
        try:
            return _njit(cache=folder is not None, nogil=True, **options)(function)
        finally:
            _config.CACHE_DIR = usual

    return decorate


@cache
def _cache_folder(module: str) -> Path | None:
    """The first place that can be written to. With none, each process compiles for itself."""
    homes = [fingerprints.PACKAGE / "__pycache__", user_cache_path("cetalab") / "compiled"]
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        homes.insert(0, Path(chosen))
    for home in homes:
        folder = home / module / fingerprints.of_module(module)[:12]
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        if home.is_relative_to(fingerprints.PACKAGE):  # other homes may serve other installations
            for outdated in set(folder.parent.iterdir()) - {folder}:
                shutil.rmtree(outdated, ignore_errors=True)
        return folder
    return None


kernel = compiled(error_model="numpy")
# For code that allocates nothing: counting references to its arrays would cost more than its work.
inner = compiled(error_model="numpy", _nrt=False)
# For small steps of a hot loop, where passing the arrays would cost as much as the step.
step = _njit(error_model="numpy", _nrt=False, forceinline=True)

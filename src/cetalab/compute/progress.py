"""A bar with the time left, which appears after a second and then clears."""

import io
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from tqdm import tqdm

IN_TERMINAL = "CETALAB_PROGRESS_IN_TERMINAL"  # set for a kernel whose stderr someone is watching


def with_progress[Item](items: Iterable[Item], total: int, *, label: str = "") -> Iterator[Item]:
    is_in_notebook = "ipykernel" in sys.modules and IN_TERMINAL not in os.environ
    shown_in = _NotebookLine() if is_in_notebook else sys.stderr
    options = {"leave": False, "delay": 1, "mininterval": 0.5, "ncols": 80}
    return iter(_Bar(items, label, total, file=shown_in, **options))


class _Bar(tqdm):
    """tqdm's own lock is a semaphore of the system's, which a killed kernel would leave behind."""


_Bar.set_lock(threading.RLock())


class _NotebookLine(io.StringIO):
    """One output that is rewritten. Text on stderr would leave an empty red band behind."""

    _output: Any = None

    def write(self, text: str) -> int:
        from IPython.display import display

        line = {"text/plain": text.strip()} if text.strip() else {}
        if self._output is not None:
            self._output.update(line or {"text/html": ""}, raw=True)
        elif line:
            self._output = display(line, raw=True, display_id=True)
        return len(text)

"""Show a notebook's figures, which a second process may draw while the notebook goes on.

Drawing holds the GIL and is half of a short run. Nobody watches the cells of ``cetalab run``, so
there a figure's place is kept, and filled when it is ready.
"""

import os
from collections.abc import Mapping
from concurrent.futures import Future
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import cloudpickle
import matplotlib.pyplot as plt
from IPython.display import DisplayHandle, Image, display
from joblib.externals.loky import ProcessPoolExecutor
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cetalab.compute.threads import HAS_SPARE_CORE
from cetalab.plotting import captions, images
from cetalab.plotting.images import Drawn

CAPTIONS = "figures/captions.txt"
MOST_UNDRAWN = 2  # beyond which the notebook would only wait for them at its end
IDLE_S = 60  # after which the second process ends, so that a killed notebook leaves none behind


class Shown(NamedTuple):
    files: Future[Drawn]
    caption: str
    kind: str


class Gallery:
    """``namespace`` is the notebook's ``globals()``."""

    def __init__(self, namespace: Mapping[str, Any]) -> None:
        self._waiting: list[tuple[Future[Drawn], DisplayHandle, str]] = []
        self._helper: ProcessPoolExecutor | None = None
        if os.environ.get(HAS_SPARE_CORE) and "get_ipython" in namespace:
            self._helper = ProcessPoolExecutor(1, timeout=IDLE_S)
            self._helper.submit(images.warm_up)
            namespace["get_ipython"]().events.register("post_run_cell", self._fill_if_stopped)

    def show(self, drawing: Figure | Axes, kind: str, title: str) -> Shown:
        """Close a figure, and show it with its panels lettered and its kind of data inside it."""
        figure = images.closed(drawing)
        captions.letter_panels(figure)
        sentences = [title, captions.explanation(figure), images.SENTENCES[kind]]
        caption = " ".join(filter(None, sentences))
        return Shown(self._draw(figure, kind, caption), caption, kind)

    def fill(self) -> None:
        """Wait for the figures that are still being drawn, and put each in its place."""
        if self._helper:
            self._helper.shutdown()
            self._helper = None
        while self._waiting:
            drawn, place, caption = self._waiting.pop(0)
            place.update(Image(drawn.result().for_screen, alt=caption))

    def _draw(self, figure: Figure, kind: str, caption: str) -> Future[Drawn]:
        copy = _pickled(figure) if self._has_room() else None
        if self._helper is None or copy is None:
            drawn: Future[Drawn] = Future()
            drawn.set_result(images.draw(figure, kind))
            display(Image(drawn.result().for_screen, alt=caption))
            return drawn
        style = {key: value for key, value in plt.rcParams.items() if key != "backend"}
        drawn = self._helper.submit(images.draw_copy, copy, kind, style)
        self._waiting.append((drawn, display(caption, display_id=True), caption))
        return drawn

    def _has_room(self) -> bool:
        n_undrawn = sum(not drawn.done() for drawn, _, _ in self._waiting)
        return self._helper is not None and n_undrawn < MOST_UNDRAWN

    def _fill_if_stopped(self, outcome: Any) -> None:
        if not outcome.success:
            self.fill()


def _pickled(figure: Figure) -> bytes | None:
    """At once, before the notebook can change the arrays in it."""
    try:
        return cloudpickle.dumps(figure)
    except TypeError:  # matplotlib cannot pickle an axis of categories
        return None


def figure_files(figures: Mapping[str, Shown]) -> dict[str, bytes]:
    """By name: each figure's PNG, a PDF beside it, and one text file of all the captions."""
    files = {}
    paragraphs = []
    for name, shown in figures.items():
        path = PurePosixPath(name)
        files[name] = shown.files.result().png
        if pdf := shown.files.result().pdf:
            files[str(path.with_suffix(".pdf"))] = pdf
        paragraphs.append(f"{path.stem}\n{shown.caption}\n")
    if paragraphs:
        files[CAPTIONS] = "\n".join(paragraphs).encode()
    return files
